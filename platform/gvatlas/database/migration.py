"""Bringing a database to this version's schema. `alembic/env.py` holds the Alembic side."""

import alembic.command
import psycopg
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from gvatlas import settings
from gvatlas.errors import DatabaseError
from gvatlas.progress import log

VERSION_SCHEMA = "gvatlas"


def migrate(connection: Connection, digest: str) -> None:
    """Run the set-up and the migrations in the caller's transaction, and record the digest."""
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
    config = alembic_config(connection)
    _refuse_newer(connection, config)
    alembic.command.upgrade(config, "head")
    comment = f"The version of the gvatlas schema. Digest: {digest}"
    run_script(connection, f"COMMENT ON SCHEMA {VERSION_SCHEMA} IS '{comment}'")


def alembic_config(connection: Connection) -> Config:
    """Return the configuration under which Alembic's commands use this connection."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(settings.bundled("alembic")).replace("%", "%%"))
    return config


def run_script(connection: Connection, script: str) -> None:
    """Run SQL as written, with no placeholders and any number of statements."""
    connection.connection.cursor().execute(script)


def _refuse_newer(connection: Connection, config: Config) -> None:
    context = MigrationContext.configure(connection, opts={"version_table_schema": VERSION_SCHEMA})
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if (current := context.get_current_revision()) and current not in known:
        raise DatabaseError(
            f"The database is at revision {current}, newer than this gvatlas. Upgrade gvatlas."
        )
