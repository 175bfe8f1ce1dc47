import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest
from hypothesis import settings

from gvatlas.cli import main
from gvatlas.database import connection, server

settings.register_profile("gvatlas", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("gvatlas")


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """Keep every test away from the developer's database."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("GVATLAS_DATABASE_URL", raising=False)
        patch.setenv("GVATLAS_HOME", str(tmp_path_factory.mktemp("home")))
        yield
        server.stop()


@pytest.fixture(scope="session")
def cluster(own_home):
    """The secrets of a real server whose gvatlas database is the template for each test's."""
    connection.upgrade()
    return server.Secrets.read()


def new_database(cluster):
    """A migrated, empty database that GVATLAS_DATABASE_URL names. Yields its name."""
    name = f"test_{secrets.token_hex(4)}"
    with psycopg.connect(cluster.url(server.ADMIN, "postgres"), autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE gvatlas OWNER gvatlas_owner")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GVATLAS_DATABASE_URL", cluster.url("gvatlas_owner", name))
            yield name
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def database(cluster):
    yield from new_database(cluster)


@pytest.fixture(scope="module")
def module_database(cluster):
    yield from new_database(cluster)


@dataclass
class Printed:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a gvatlas command in this process."""

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Printed(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def real_data():
    """The folder of real public files, which the repository does not hold."""
    folder = os.environ.get("GVATLAS_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("GVATLAS_TEST_DATA does not name the folder of real files")
    return Path(folder)
