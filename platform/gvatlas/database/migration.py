"""Bringing a database to this version's schema. `alembic/env.py` holds the Alembic side."""

from dataclasses import replace
from importlib.metadata import version
from typing import cast

import alembic.command
import psycopg
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from sqlalchemy import Connection

from gvatlas import settings
from gvatlas.database.stamp import Stamp, schema_digest
from gvatlas.errors import DatabaseError
from gvatlas.progress import log

VERSION_SCHEMA = "gvatlas"


def migrate(connection: Connection) -> None:
    """Run the set-up and the migrations in the caller's transaction, and stamp the result."""
    log.info("Setting up the schema")
    run_script(connection, "SELECT pg_advisory_xact_lock(hashtext('gvatlas schema'))")
    # Waiting longer for a table would make every new reader of it queue behind this upgrade.
    run_script(connection, "SET LOCAL lock_timeout = '10s'")
    setup = settings.bundled("sql") / "setup.sql"
    try:
        run_script(connection, setup.read_text(encoding="utf-8"))
    except psycopg.errors.InsufficientPrivilege as error:
        raise DatabaseError(
            f"This login cannot set gvatlas up: {error.diag.message_primary}. A superuser can run "
            "`gvatlas db upgrade` once, then `GRANT gvatlas_owner TO` this login."
        ) from error
    run_script(connection, "SET LOCAL ROLE gvatlas_owner")
    run_script(connection, f"CREATE SCHEMA IF NOT EXISTS {VERSION_SCHEMA}")
    if installed := Stamp.read(cast(psycopg.Connection, connection.connection.driver_connection)):
        # Alembic's own command moves the revision but not the stamp.
        replace(installed, revision=_revision(connection)).refuse_newer()
    alembic.command.upgrade(alembic_config(connection), "head")
    stamp = Stamp(version("gvatlas"), _revision(connection), schema_digest())
    run_script(connection, stamp.statement)


def alembic_config(connection: Connection) -> Config:
    """Return the configuration under which Alembic's commands use this connection."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(settings.bundled("alembic")).replace("%", "%%"))
    return config


def run_script(connection: Connection, script: str) -> None:
    """Run SQL as written, with no placeholders and any number of statements."""
    connection.connection.cursor().execute(script)


def _revision(connection: Connection) -> str:
    context = MigrationContext.configure(connection, opts={"version_table_schema": VERSION_SCHEMA})
    return context.get_current_revision() or ""
