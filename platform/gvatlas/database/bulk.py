"""The one bulk writer: a Polars frame into a table, by COPY."""

import io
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
    names = connection.dialect.identifier_preparer
    columns = ", ".join(names.quote(column) for column in frame.columns)
    statement = f"COPY {names.format_table(table)} ({columns}) FROM STDIN (FORMAT csv)"
    arrays = [
        pl.format("{{{}}}", pl.col(name).cast(pl.List(pl.String)).list.join(",")).alias(name)
        for name, dtype in frame.schema.items()
        if isinstance(dtype, pl.List | pl.Array)
    ]
    raw = cast(psycopg.Connection, connection.connection.driver_connection)
    with raw.cursor().copy(statement.encode()) as stream:
        for batch in frame.iter_slices(_BATCH_ROWS):
            text = io.BytesIO()
            batch.with_columns(arrays).write_csv(text, include_header=False)
            stream.write(text.getbuffer())
