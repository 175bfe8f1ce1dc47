"""An analyst's own SQL, run in a given role and returned as text or as a data frame."""

import csv
import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, TextIO

import psycopg
from psycopg.types.numeric import FloatLoader
from psycopg.types.string import TextLoader

from gvatlas.database.connection import connect, database_errors
from gvatlas.options import Role

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["table", "csv", "json"]

_TABLE_ROWS = 1000
_CONTROL_CHARACTER = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"(?![-+]?([\d.]+(e[-+]?\d+)?|Infinity)$)[=+\-@\t\r]")


def read_frame(query: str, parameters: Any = None, *, role: Role) -> "pd.DataFrame":
    """Return the last statement's rows; as a GeoDataFrame if a column holds geometry."""
    import pandas as pd

    with _execute(query, parameters, role) as cursor:
        if cursor.description is None:
            return pd.DataFrame()
        cursor.adapters.register_loader("numeric", FloatLoader)
        frame = pd.DataFrame(cursor.fetchall(), columns=_names(cursor))
        spatial = "SELECT oid FROM pg_type WHERE typname IN ('geometry', 'geography')"
        oids = {oid for (oid,) in cursor.connection.execute(spatial)}
        named = zip(frame.columns, cursor.description, strict=True)
        shapes = [name for name, column in named if column.type_code in oids]
    return _with_geometry(frame, shapes) if shapes else frame


def write(query: str, out: TextIO, *, role: Role, format: Format) -> None:
    """Print the last statement's rows, or its status if it returns none."""
    with _execute(query, None, role) as cursor:
        if cursor.description is None:
            print(cursor.statusmessage or "", file=out)
        elif format == "json":
            _write_json(cursor, out)
        else:
            for column in cursor.description:
                cursor.adapters.register_loader(column.type_code, TextLoader)
            (_write_csv if format == "csv" else _write_table)(cursor, out)


@contextmanager
def _execute(query: str, parameters: Any, role: Role) -> Iterator[psycopg.Cursor]:
    with database_errors(), connect(role) as connection:
        yield connection.execute(query.encode(), parameters).set_result(-1)


def _names(cursor: psycopg.Cursor) -> list[str]:
    """Return the column names, with a number added to each that repeats an earlier one."""
    names: list[str] = []
    for column in cursor.description or ():
        name, number = column.name, 1
        while name in names:
            number += 1
            name = f"{column.name}_{number}"
        names.append(name)
    return names


def _with_geometry(frame: "pd.DataFrame", columns: list[str]) -> "pd.DataFrame":
    import geopandas as gpd
    import shapely

    for name in columns:
        shapes = gpd.GeoSeries.from_wkb(frame[name])
        srids = set(shapely.get_srid(shapes.to_numpy()).tolist()) - {0, -1}
        frame[name] = shapes.set_crs(srids.pop()) if len(srids) == 1 else shapes
    return gpd.GeoDataFrame(frame, geometry=columns[0])


def spreadsheet_text(value: str | None) -> str | None:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if value and _FORMULA.match(value) else value


def _write_csv(cursor: psycopg.Cursor, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(spreadsheet_text, _names(cursor)))
    writer.writerows(map(spreadsheet_text, row) for row in cursor)


def _write_json(cursor: psycopg.Cursor, out: TextIO) -> None:
    def plain(value: object) -> object:
        if isinstance(value, list):
            return [plain(item) for item in value]
        if isinstance(value, float | Decimal) and not math.isfinite(value):
            return None
        if isinstance(value, Decimal):
            return int(value) if value == int(value) else float(value)
        return value.isoformat() if hasattr(value, "isoformat") else value

    names = _names(cursor)
    rows = [dict(zip(names, map(plain, row), strict=True)) for row in cursor]
    print(json.dumps(rows, default=str, ensure_ascii=False), file=out)


def _write_table(cursor: psycopg.Cursor, out: TextIO) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: str | None) -> Text:
        return Text(_CONTROL_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", value or ""))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in _names(cursor):
        table.add_column(cell(name), overflow="fold")
    for row in cursor.fetchmany(_TABLE_ROWS):
        table.add_row(*map(cell, row))
    Console(file=out, width=None if out.isatty() else 10_000).print(table)
    if cursor.rowcount > _TABLE_ROWS:
        print(f"{_TABLE_ROWS:,} of {cursor.rowcount:,} rows; --format csv prints all.", file=out)
