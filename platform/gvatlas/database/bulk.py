"""The one bulk writer: Polars frames into a table, by COPY."""

import io
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import cast

import polars as pl
import psycopg
from sqlalchemy import Connection, TableClause

_BATCH_ROWS = 50_000


def copy(connection: Connection, table: TableClause, frame: pl.DataFrame) -> None:
    """Append a frame's rows to the columns of the same names, in the caller's transaction.

    Geometry goes in as hexadecimal EWKB or as EWKT, and JSON as text. A list of numbers becomes
    an array.
    """
    copy_batches(connection, table, [frame])


def copy_batches(
    connection: Connection,
    table: TableClause,
    frames: Iterable[pl.DataFrame],
    *,
    freeze: bool = False,
) -> int:
    """Append frames that have the same columns, as `copy` does, and return the number of rows.

    The next frame is made in another thread while the server reads this one, so making it must not
    use the connection. `freeze` spares a table that was made in this transaction its first vacuum.
    """
    remaining = iter(frames)
    if (first := next(remaining, None)) is None:
        return 0
    names = connection.dialect.identifier_preparer
    columns = ", ".join(names.quote(column) for column in first.columns)
    statement = (
        f"COPY {names.format_table(table)} ({columns}) FROM STDIN (FORMAT csv, FREEZE {freeze})"
    )
    texts = (text for frame in chain([first], remaining) for text in _as_csv(frame))
    cursor = cast(psycopg.Connection, connection.connection.driver_connection).cursor()
    with cursor.copy(statement.encode()) as stream, ThreadPoolExecutor(1) as maker:
        coming = maker.submit(next, texts, None)
        while (text := coming.result()) is not None:
            coming = maker.submit(next, texts, None)
            stream.write(text)
    return cursor.rowcount


def _as_csv(frame: pl.DataFrame) -> Iterator[bytes]:
    arrays = [
        pl.format("{{{}}}", pl.col(name).cast(pl.List(pl.String)).list.join(",")).alias(name)
        for name, dtype in frame.schema.items()
        if isinstance(dtype, pl.List | pl.Array)
    ]
    for batch in frame.iter_slices(_BATCH_ROWS):
        text = io.BytesIO()
        batch.with_columns(arrays).write_csv(text, include_header=False)
        yield text.getvalue().replace(b"\0", b"")  # PostgreSQL's text cannot hold NUL
