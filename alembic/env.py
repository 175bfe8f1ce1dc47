"""Runs the revisions and then, at head, the files of `sql/`, all in one transaction."""

from collections.abc import Mapping

from alembic import context
from geoalchemy2.alembic_helpers import render_item
from sqlalchemy import Connection

from gvatlas import settings
from gvatlas.database.connection import transaction
from gvatlas.database.migration import VERSION_SCHEMA, run_script
from gvatlas.tables import metadata


def is_ours(name: str | None, kind: str, parents: Mapping[str, str | None]) -> bool:
    """Keep autogenerate away from PostGIS's tables and from analysts' own."""
    return kind != "schema" or name in {"core", "results", "restricted"}


def run(connection: Connection) -> None:
    """Run Alembic's current command on a connection that is in a transaction."""
    context.configure(
        connection=connection,
        target_metadata=metadata,
        version_table_schema=VERSION_SCHEMA,
        include_schemas=True,
        include_name=is_ours,  # type: ignore[arg-type]
        render_item=render_item,
    )
    context.run_migrations()
    if context.get_context().get_current_revision() == context.get_head_revision():
        sql = settings.bundled("sql")
        scripts = [*sorted(sql.glob("functions/*.sql")), *sorted(sql.glob("views/*.sql"))]
        for script in [*scripts, sql / "grants.sql"]:
            run_script(connection, script.read_text(encoding="utf-8"))


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with transaction("owner") as own:
        run(own)
