import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import get_args

import psycopg
import pytest

import gvatlas
from gvatlas.database import connection, server
from gvatlas.options import Role


@pytest.fixture(autouse=True)
def embedded(move_in):
    move_in()


@pytest.fixture
def login(cli):
    def create(name, role, *flags):
        printed = cli("db", "login", "create", name, "--role", role, *flags)
        assert printed.status == 0, printed.err
        return printed.out.strip()

    return create


def ask(url, query, **settings):
    with psycopg.connect(url, **settings) as link:
        cursor = link.execute(query).set_result(-1)
        return cursor.fetchone()[0] if cursor.description else None


def may(url, query):
    with suppress(psycopg.errors.InsufficientPrivilege):
        ask(url, query)
        return True
    return False


def test_each_roles_url_connects_as_that_role(cli):
    for role in get_args(Role):
        url = cli("db", "url", "--role", role).out.strip()
        assert ask(url, "SELECT current_user") == f"gvatlas_{role}"


def test_a_person_has_their_roles_rights_and_no_more(login, cli):
    urls = {role: login(f"the_{role}", role) for role in get_args(Role)}

    def who(query):
        return " ".join(role for role, url in urls.items() if may(url, query))

    assert who("SELECT count(*) FROM core.shot") == "analyst steward etl owner"
    assert who("SELECT count(*) FROM restricted.sale") == "steward etl owner"
    assert who("SET ROLE gvatlas_steward") == "steward etl owner"
    assert who("DELETE FROM core.shot") == "etl owner"
    assert who("CREATE TABLE core.other (); DROP TABLE core.other") == "owner"
    for role in ("analyst", "steward"):
        ask(urls[role], "CREATE TABLE notes AS SELECT 1")
        assert who(f"SELECT * FROM the_{role}.notes") == f"{role} owner"
    assert not may(urls["gis"], "CREATE TABLE public.notes ()")
    rows = [line.split() for line in cli("db", "login", "list").out.splitlines()]
    assert ["the_gis", "gis", "300s", "0"] in rows
    assert ["the_etl", "etl", "0"] in rows


def test_a_persons_url_serves_the_commands_too(login, monkeypatch):
    url = login("remote", "steward")
    ask(url, "CREATE TABLE notes AS SELECT 7 AS n")
    monkeypatch.setenv("GVATLAS_DATABASE_URL", url)
    assert gvatlas.sql("SELECT n FROM notes", role="steward").n[0] == 7
    assert gvatlas.list_runs().empty
    with pytest.raises(gvatlas.DatabaseError, match="permission denied"):
        gvatlas.sql("SELECT * FROM restricted.sale")


def test_a_person_who_changes_their_roles_password_locks_no_command_out(login):
    ask(login("hasty", "analyst"), "SET ROLE gvatlas_analyst; ALTER ROLE CURRENT_USER PASSWORD 'x'")
    assert gvatlas.list_runs().empty


def test_a_readers_statement_times_out(login):
    with pytest.raises(psycopg.errors.QueryCanceled):
        ask(login("slow", "gis", "--timeout-seconds", 1), "SELECT pg_sleep(30)")


def test_a_reset_or_a_removal_ends_the_sessions_and_the_password(login, cli):
    url = login("leaver", "analyst")
    for command in ("reset", "remove"):
        with psycopg.connect(url, autocommit=True) as session:
            session.execute("CREATE TEMP TABLE open ()")
            printed = cli("db", "login", command, "leaver").out.strip()
            with pytest.raises(psycopg.OperationalError):
                session.execute("SELECT 1")
        with pytest.raises(psycopg.OperationalError, match="authentication failed"):
            psycopg.connect(url)
        url = printed
    assert "leaver" not in cli("db", "login", "list").out


def test_a_removal_keeps_tables_and_a_stewards_go_to_no_analyst(login, cli):
    ask(login("keeper", "steward"), "CREATE TABLE notes AS SELECT 7")
    assert "tables stay" in cli("db", "login", "remove", "keeper").out
    assert "was a steward" in cli("db", "login", "create", "keeper").err
    assert ask(login("keeper", "steward"), "SELECT * FROM notes") == 7
    assert cli("db", "login", "remove", "keeper", "--drop-tables").out == "Removed keeper.\n"
    assert ask(login("keeper", "analyst"), "SELECT to_regclass('notes')") is None


def test_an_analyst_keeps_no_restricted_row_from_a_spell_in_etl(login, cli):
    ask(login("mover", "analyst"), "CREATE TABLE notes ()")
    cli("db", "login", "remove", "mover")
    ask(login("mover", "etl"), "CREATE TABLE copied AS TABLE restricted.sale")
    cli("db", "login", "remove", "mover")
    assert "may hold restricted rows" in cli("db", "login", "create", "mover").err


@pytest.mark.parametrize(
    ("command", "name", "cause"),
    [
        ("create", 'x"; DROP ROLE gvatlas_gis; --', "cannot be a login"),
        ("create", "gvatlas_gis", "cannot be a login"),
        ("create", "restricted", "name of a schema"),
        ("create", "postgres", "already exists"),
        ("remove", "gvatlas_gis", "made no login"),
        ("reset", "postgres", "made no login"),
    ],
)
def test_a_bad_name_is_refused(cli, command, name, cause):
    printed = cli("db", "login", command, name)
    assert (printed.status, cause in printed.err) == (1, True)


def test_managing_logins_on_ones_own_server_takes_no_superuser(login, cli, monkeypatch):
    duties = ", ".join(map(server.login_name, get_args(Role)))
    connection.connect("owner").close()
    admin = connection.admin_url()
    ask(admin, f"CREATE ROLE boss LOGIN PASSWORD 'boss'; GRANT {duties} TO boss WITH ADMIN OPTION")
    monkeypatch.setenv("GVATLAS_DATABASE_URL", f"postgresql://boss:boss@{admin.split('@')[1]}")
    assert "needs CREATEROLE" in cli("db", "login", "create", "hired").err
    ask(admin, "ALTER ROLE boss CREATEROLE")
    assert ask(login("hired", "analyst"), "SELECT current_schema") == "hired"
    assert cli("db", "login", "remove", "hired").out == "Removed hired.\n"


@contextmanager
def desk(address):
    """Relay one connection, which the server at 127.0.0.2 sees as from this loopback address."""

    def pump(source, sink):
        with suppress(OSError):
            while block := source.recv(2**16):
                sink.sendall(block)
            sink.shutdown(socket.SHUT_WR)

    def relay(door):
        target = "127.0.0.2", server.Secrets.read().port
        with door.accept()[0] as near, socket.create_connection(target, 10, (address, 0)) as far:
            back = pool.submit(pump, far, near)
            pump(near, far)
            back.result()

    with socket.create_server(("127.0.0.2", 0)) as door, ThreadPoolExecutor(2) as pool:
        door.settimeout(10)
        pool.submit(relay, door)
        yield door.getsockname()[1]


def test_other_desks_need_tls_an_allowed_network_and_a_login_of_their_own(login, cli, second_home):
    shared = cli("db", "share", "127.0.0.2", "--allow", "127.0.5.0/24")
    assert "Shared over TLS at 127.0.0.2 with 127.0.5.0/24" in shared.out
    certificate = (second_home / "server.crt").read_text()
    assert "PRIVATE" not in certificate
    assert stat.S_IMODE((second_home / "server/data/server.key").stat().st_mode) == 0o600
    url, trust = login("visitor", "analyst"), {"sslrootcert": second_home / "server.crt"}
    assert "@127.0.0.2:" in url
    assert url.endswith("sslmode=verify-full")

    def encrypted(address, url, **settings):
        with desk(address) as port:
            query = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
            return ask(url, query, host="127.0.0.2", port=port, **trust | settings)

    assert encrypted("127.0.5.9", url)
    for address, refused, settings in [
        ("127.0.6.9", url, {}),
        ("127.0.5.9", url, {"sslmode": "disable"}),
        ("127.0.5.9", url, {"dbname": "postgres"}),
        ("127.0.5.9", connection.admin_url(), {"sslmode": "require"}),
        ("127.0.5.9", gvatlas.database_url("steward"), {"sslmode": "require"}),
    ]:
        with pytest.raises(psycopg.OperationalError, match=r"pg_hba\.conf"):
            encrypted(address, refused, **settings)

    # Another network changes no desk's certificate, and the setting outlasts a stop.
    cli("db", "share", "127.0.0.2", "--allow", "127.0.6.9")
    cli("db", "stop")
    cli("db", "start")
    assert (second_home / "server.crt").read_text() == certificate
    assert encrypted("127.0.6.9", url)

    cli("db", "unshare")
    with pytest.raises(psycopg.OperationalError, match="Connection refused"):
        psycopg.connect(url, **trust)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["127.0.0.2"], "allow"),
        (["127.0.0.2", "--allow", "127.0.5.1/24"], "host bits"),
        (["127.0.0.2", "--allow", "127.0.5.0/24 trust"], "does not appear to be"),
        (["127.0.0.1", "--allow", "127.0.5.0/24"], "network addresses"),
        (
            ["127.0.0.2", "--allow", "127.0.5.9", "--certificate", __file__, "--key", __file__],
            "PEM",
        ),
    ],
)
def test_a_bad_way_to_share_changes_nothing(cli, arguments, cause):
    printed = cli("db", "share", *arguments)
    assert (printed.status != 0, cause in printed.err) == (True, True)
    assert server.start().sharing is None
