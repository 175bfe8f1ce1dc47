import os
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

import gvatlas
from gvatlas.database import account, server
from gvatlas.tools import Tool


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A second embedded database, made by three commands that race to be the first."""
    folder = tmp_path_factory.mktemp("closed") / "a home"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GVATLAS_HOME", str(folder))
        with ThreadPoolExecutor(3) as pool:
            answers = list(pool.map(gvatlas.sql, ["SELECT count(*) FROM core.shot"] * 3))
        assert [answer.iloc[0, 0] for answer in answers] == [0, 0, 0]
        yield folder
        server.stop()


def test_two_homes_run_side_by_side(cluster, home):
    with psycopg.connect(cluster.url(server.ADMIN, "postgres")) as first:
        assert first.info.port != urlsplit(gvatlas.database_url()).port


def test_the_server_takes_only_scram_logins_on_loopback(home):
    with psycopg.connect(server.Secrets.read().url(server.ADMIN)) as admin:
        assert admin.execute("SHOW listen_addresses").fetchall() == [("127.0.0.1",)]
        methods = admin.execute("SELECT DISTINCT auth_method FROM pg_hba_file_rules").fetchall()
    assert methods == [("scram-sha-256",)]
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(gvatlas.database_url(), password="wrong")


def test_only_the_owner_can_read_the_secrets(home):
    assert stat.S_IMODE((home / "secrets.json").stat().st_mode) == 0o600


def test_an_analyst_login_cannot_become_another_role(home):
    with pytest.raises(gvatlas.DatabaseError, match="permission denied to set role"):
        gvatlas.sql("SET ROLE gvatlas_steward")


def test_data_survives_a_stop_and_the_next_command_starts_the_server(home, cli):
    gvatlas.sql("CREATE TABLE note AS SELECT 7 AS n")
    assert cli("db", "stop").out == "Stopped.\n"
    stopped = cli("db", "status")
    assert (stopped.status, "not running" in stopped.err) == (1, True)
    assert cli("sql", "SELECT n FROM note", "--format", "csv").out == "n\n7\n"
    assert "PostGIS 3." in cli("db", "status").out


def test_the_server_moves_when_its_port_is_taken(home):
    port = server.Secrets.read().port
    server.stop()
    with socket.socket() as squatter:
        squatter.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        squatter.bind(("127.0.0.1", port))
        squatter.listen()
        assert server.start().port != port
    assert gvatlas.sql("SELECT 1 AS n").n[0] == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root hands the server to another account")
def test_a_closed_folder_lets_the_server_pass_but_not_list(tmp_path):
    tmp_path.chmod(0o700)
    account.admit(tmp_path)
    assert account.run(["test", "-x", tmp_path]).returncode == 0
    assert account.run(["ls", tmp_path]).returncode != 0
    assert not tmp_path.stat().st_mode & stat.S_IRWXO


def test_a_failed_install_names_the_cause_and_is_not_marked_complete(tmp_path, monkeypatch):
    monkeypatch.setenv("GVATLAS_CACHE", str(tmp_path))
    with pytest.raises(gvatlas.SetupError, match="Could not install Broken"):
        Tool("Broken", ("not a valid [spec",)).install()
    assert not list(Path(tmp_path).rglob(".complete"))
