"""`gvatlas db` and `gvatlas sql`."""

import os
import sys
from typing import Annotated

from cyclopts import App, Parameter
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from gvatlas import settings
from gvatlas.database import connection, query, server
from gvatlas.errors import DatabaseError, InputError
from gvatlas.options import Role

db = App(name="db", help="Start, stop and reach the database.")


def sql(
    statements: Annotated[str, Parameter(name="query", allow_leading_hyphen=True)],
    /,
    *,
    format: query.Format = "table",
    role: Role = "analyst",
) -> None:
    """Run SQL and print its rows.

    Parameters
    ----------
    statements
        One or more statements, run as one transaction, or - to read them from standard input.
    format
        How to print the last statement's rows.
    role
        The role to act as.
    """
    text = sys.stdin.read() if statements == "-" else statements
    query.write(text, sys.stdout, role=role, format=format)


@db.command
def start() -> None:
    """Start the database, setting it up on first use."""
    connection.connect("analyst").close()
    status()


@db.command
def stop() -> None:
    """Stop the embedded server."""
    if settings.database_url():
        raise InputError("GVATLAS_DATABASE_URL names your own server, which gvatlas does not stop.")
    print("Stopped." if server.stop() else "The server was not running.")


@db.command
def status() -> None:
    """Say where the database runs. Fails if it does not."""
    embedded = not settings.database_url()
    if embedded and not server.is_running():
        raise DatabaseError(f"The server in {settings.home()} is not running.")
    with connection.connect("analyst") as link:
        ((postgis,),) = link.execute("SELECT postgis_lib_version()")
        print(
            f"Running: PostgreSQL {link.info.parameter_status('server_version')} with PostGIS "
            f"{postgis}, database {link.info.dbname} at {link.info.host}:{link.info.port}"
            + (f", stored in {settings.home()}" if embedded else "")
        )


@db.command
def url(*, role: Role = "analyst") -> None:
    """Print a connection URL, with its password, for psql, QGIS, R or pandas.

    Parameters
    ----------
    role
        The role to connect as.
    """
    print(connection.url(role))


@db.command
def upgrade() -> None:
    """Bring the schema, views, functions and grants to this version of gvatlas."""
    connection.upgrade()
    print("The database is up to date.")


@db.command
def shell(*, role: Role = "analyst") -> None:
    """Open psql on the database.

    Parameters
    ----------
    role
        The role to connect as.
    """
    parts = conninfo_to_dict(connection.url(role))
    # Other users of the machine can read a process's arguments, but not its environment.
    password = {"PGPASSWORD": str(parts.pop("password"))} if "password" in parts else {}
    psql = server.program("psql")
    os.execve(psql, [psql, make_conninfo(**parts)], os.environ | password)  # type: ignore[arg-type]
