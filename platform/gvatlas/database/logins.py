"""People's own logins. PostgreSQL's catalogue is the only record of them.

A login's comment names its role. A former login, removed or not yet made again after a restore,
is a role that cannot connect and only owns that person's tables.
"""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import get_args
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

from gvatlas import settings
from gvatlas.database import connection, server
from gvatlas.errors import DatabaseError, InputError
from gvatlas.options import Role

_ROLES: tuple[Role, ...] = get_args(Role)  # each may do all that those before it may
_PUBLIC = "gis", "analyst"
_READERS = *_PUBLIC, "steward"
_WITH_SCRATCH = "analyst", "steward"
_FORMER = server.login_comment("former")
_NAME = re.compile(r"(?!gvatlas|pg_)[a-z][a-z0-9_]{0,39}")


@dataclass(frozen=True)
class Login:
    """A person's login."""

    name: str
    role: str
    """One of gvatlas's roles, or `former`."""
    statement_timeout: str | None
    sessions: int


def create(name: str, role: Role, *, timeout_seconds: int) -> str:
    """Make a login, or bring back a former one with its tables. Return its URL."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot be a login. Use up to 40 lower-case letters, digits and underscores, "
            "starting with a letter but not with gvatlas or pg_."
        )
    if not 0 <= timeout_seconds <= 86_400:
        raise InputError("The timeout must be from 0 (none) to 86,400 seconds.")
    with _administration() as admin, admin.transaction():
        known = _find(admin, name)
        if known is None:
            if _schema_comment(admin, name) is not None:
                raise InputError(f"{name} is the name of a schema. Choose another.")
            _execute(admin, "CREATE ROLE {}", name)
        elif known.role != "former":
            raise InputError(f"The login {name} exists, in the role {known.role}.")
        elif _schema_comment(admin, name) == _scratch_comment("steward") and role in _PUBLIC:
            raise InputError(
                f"{name} was a steward or more, so their tables may hold restricted rows. "
                f"First run `gvatlas db login remove {name} --drop-tables`."
            )
        _execute(admin, "REVOKE {} FROM gvatlas_owner", name)
        for duty in _ROLES[: _ROLES.index(role) + 1]:
            _execute(admin, "GRANT {} TO {}", server.login_name(duty), name)
        _execute(admin, "COMMENT ON ROLE {} IS {text}", name, text=server.login_comment(role))
        if role in _READERS:
            timeout = f"{timeout_seconds}s"
            _execute(admin, "ALTER ROLE {} SET statement_timeout = {text}", name, text=timeout)
        if role == "owner":  # so that what this person makes belongs to the role
            _execute(admin, "ALTER ROLE {} SET role = gvatlas_owner", name)
        else:  # so that a backup can read their tables
            _execute(admin, "GRANT {} TO gvatlas_owner", name)
        provide_schemas(admin)
        if role not in _READERS and _schema_comment(admin, name) is not None:
            # A schema kept from an earlier role can now take restricted rows, as a steward's can.
            _execute(
                admin, "COMMENT ON SCHEMA {} IS {text}", name, text=_scratch_comment("steward")
            )
        return _set_password(admin, name)


def reset(name: str) -> str:
    """Give a login a new password, end its sessions, and return its URL."""
    with _administration() as admin:
        if _require(admin, name).role == "former":
            raise InputError(f"{name} is a former login. `gvatlas db login create` brings it back.")
        url = _set_password(admin, name)
        _disconnect(admin, name)
        return url


def remove(name: str, *, drop_tables: bool) -> bool:
    """End a login and its sessions. Return whether it stays, as a former one that owns tables."""
    with _administration() as admin:
        _require(admin, name)
        with admin.transaction():
            _execute(admin, "ALTER ROLE {0} NOLOGIN PASSWORD NULL; ALTER ROLE {0} RESET ALL", name)
            _execute(admin, f"REVOKE {', '.join(map(server.login_name, _ROLES))} FROM {{}}", name)
            _execute(admin, "GRANT {} TO gvatlas_owner", name)
            _execute(admin, "COMMENT ON ROLE {} IS {text}", name, text=_FORMER)
        _disconnect(admin, name)
        clear = "DROP OWNED BY {0}" if drop_tables else "DROP SCHEMA IF EXISTS {0}"
        try:
            _execute(admin, f"{clear}; DROP ROLE {{0}}", name)
        except psycopg.errors.DependentObjectsStillExist as error:
            if drop_tables:
                raise DatabaseError(
                    f"{name} can no longer connect, but their tables stay, because others depend "
                    f"on them: {error.diag.message_detail}"
                ) from error
            return True
        return False


def everyone() -> list[Login]:
    """Return the logins, by name."""
    with _administration() as admin:
        return _logins(admin)


def provide_schemas(admin: psycopg.Connection) -> None:
    """Give each analyst and steward a schema of their name, which is first on their search path."""
    for login in _logins(admin):
        if login.role in _WITH_SCRATCH:
            create = (
                "CREATE SCHEMA IF NOT EXISTS AUTHORIZATION {0}; COMMENT ON SCHEMA {0} IS {text}"
            )
            _execute(admin, create, login.name, text=_scratch_comment(login.role))


def refuse_demoted(admin: psycopg.Connection, backup_script: str) -> None:
    """Refuse a backup that would hand a steward's tables to a login that is not one now."""
    for login in _logins(admin):
        mark = f"""^COMMENT ON SCHEMA "?{login.name}"? IS '{_scratch_comment("steward")}"""
        if login.role in _PUBLIC and re.search(mark, backup_script, re.MULTILINE):
            raise InputError(
                f"In the backup {login.name} is a steward, whose tables may hold restricted rows. "
                "Remove that login first."
            )


def stand_ins(admin: psycopg.Connection, owners: set[str]) -> str:
    """Return the SQL that makes a former login of each owner whom the server does not know."""
    known = {name for (name,) in admin.execute("SELECT rolname FROM pg_roles")}
    create = sql.SQL("CREATE ROLE {0}; COMMENT ON ROLE {0} IS {1}; GRANT {0} TO gvatlas_owner;\n")
    missing = sorted(owners - known - set(map(server.login_name, _ROLES)))
    return "".join(create.format(sql.Identifier(name), _FORMER).as_string() for name in missing)


@contextmanager
def _administration() -> Iterator[psycopg.Connection]:
    connection.connect("owner").close()
    with connection.administration() as admin:
        try:
            yield admin
        except psycopg.errors.InsufficientPrivilege as error:
            raise DatabaseError(
                f"This login cannot manage logins: {error.diag.message_primary}. It needs "
                "CREATEROLE, and gvatlas's roles WITH ADMIN OPTION."
            ) from error


def _execute(admin: psycopg.Connection, statement: str, *names: str, **literals: str) -> None:
    admin.execute(sql.SQL(statement).format(*map(sql.Identifier, names), **literals))


def _logins(admin: psycopg.Connection) -> list[Login]:
    roles = {server.login_comment(role): role for role in (*_ROLES, "former")}
    rows = admin.execute("""
        SELECT rolname, shobj_description(oid, 'pg_authid'),
            (SELECT option_value FROM pg_options_to_table(rolconfig)
             WHERE option_name = 'statement_timeout'),
            (SELECT count(*) FROM pg_stat_activity WHERE usename = rolname)
        FROM pg_roles ORDER BY rolname
    """)
    return [Login(name, roles[comment], *rest) for name, comment, *rest in rows if comment in roles]


def _find(admin: psycopg.Connection, name: str) -> Login | None:
    return next((login for login in _logins(admin) if login.name == name), None)


def _require(admin: psycopg.Connection, name: str) -> Login:
    if (login := _find(admin, name)) is None:
        raise InputError(f"gvatlas made no login {name!r}. `gvatlas db login list` shows them.")
    return login


def _scratch_comment(role: str) -> str:
    return f"The own tables of a person in the role {role}."


def _schema_comment(admin: psycopg.Connection, name: str) -> str | None:
    query = "SELECT obj_description(oid, 'pg_namespace') FROM pg_namespace WHERE nspname = %s"
    found = admin.execute(query, [name]).fetchone()
    return (found[0] or "") if found else None


def _disconnect(admin: psycopg.Connection, name: str) -> None:
    query = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = %s"
    admin.execute(query, [name])


def _set_password(admin: psycopg.Connection, name: str) -> str:
    password = secrets.token_hex(16)
    # Hashed here, so that the server's log cannot hold it.
    hashed = admin.pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256")
    _execute(admin, "ALTER ROLE {} LOGIN PASSWORD {text}", name, text=hashed.decode())
    host, query = admin.info.host, ""
    if settings.database_url():
        parameters = urlsplit(connection.admin_url()).query.split("&")
        query = "&".join(each for each in parameters if each.startswith("sslmode="))
    elif sharing := server.start().sharing:
        host, query = sharing["host"], "sslmode=verify-full"
    place = f"[{host}]" if ":" in host else host.replace("/", "%2F")
    url = f"postgresql://{name}:{password}@{place}:{admin.info.port}/{admin.info.dbname}"
    return f"{url}?{query}" if query else url
