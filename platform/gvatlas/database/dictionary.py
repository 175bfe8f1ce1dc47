"""The data dictionary, from the database's own comments. `make dictionary` writes its page."""

from itertools import groupby

from gvatlas.database.connection import connect

_SCHEMAS = ["gis", "core", "results", "restricted"]
_HEAD = """# Data dictionary

`make dictionary` writes this page from the comments in the database, which psql shows with `\\d+`.
Geometry is in EPSG:4326. In `gis`, yes is 1 and no is 0. [SQL](sql.md) lists the functions.
"""
_COLUMNS = """
    SELECT nspname, obj_description(n.oid, 'pg_namespace'),
           relname, relkind = 'v', obj_description(c.oid, 'pg_class'),
           attname, format_type(atttypid, atttypmod), col_description(c.oid, attnum)
    FROM pg_namespace n
    JOIN pg_class c ON relnamespace = n.oid AND relkind IN ('r', 'p', 'v')
    JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    WHERE nspname = ANY (%(schemas)s)
    ORDER BY array_position(%(schemas)s::text[], nspname::text), relname, attnum
"""
_SHORTER = {
    "timestamp without time zone": "timestamp",
    "timestamp with time zone": "timestamptz",
}


def markdown() -> str:
    """Return a section for each schema, and in it a table for each table and view."""
    with connect("analyst") as connection:
        rows = connection.execute(_COLUMNS, {"schemas": _SCHEMAS}).fetchall()
    lines = [_HEAD.rstrip()]
    for (schema, purpose), in_schema in groupby(rows, lambda row: row[:2]):
        lines += ["", f"## {schema}", "", purpose]
        for (table, is_view, summary), columns in groupby(in_schema, lambda row: row[2:5]):
            lines += ["", f"### {schema}.{table}{' (view)' if is_view else ''}", "", summary, ""]
            lines += ["| column | type | meaning |", "|---|---|---|"]
            for *_, name, kind, comment in columns:
                meaning = str(comment).replace("|", "\\|")
                lines.append(f"| `{name}` | {_SHORTER.get(kind, kind)} | {meaning} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(markdown(), end="")
