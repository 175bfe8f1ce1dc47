import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import psycopg
import pytest
from hypothesis import settings

import gvatlas
from gvatlas.cli import main
from gvatlas.database import connection, server
from gvatlas.options import Role
from gvatlas.settings import bundled

settings.register_profile("gvatlas", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("gvatlas")

# `make test-debian` sets this, inside pg_virtualenv, whose PG variables name a throwaway server.
DEBIAN = "GVATLAS_TEST_DEBIAN" in os.environ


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
    if DEBIAN:
        return debian_cluster()
    connection.upgrade()
    return server.Secrets.read()


def debian_cluster():
    """Do the superuser's one step, and leave the rest to gvatlas_owner, which is none."""
    roles = {server.login_name(role): secrets.token_hex(16) for role in get_args(Role)}
    superuser = {server.ADMIN: os.environ["PGPASSWORD"]}
    known = server.Secrets(int(os.environ["PGPORT"]), superuser | roles)
    with psycopg.connect(known.url(server.ADMIN, "postgres"), autocommit=True) as admin:
        admin.execute("CREATE DATABASE gvatlas")
    with psycopg.connect(known.url(server.ADMIN)) as admin:
        admin.execute((bundled("sql") / "setup.sql").read_text())
        for role, password in roles.items():
            admin.execute(f"ALTER ROLE {role} LOGIN PASSWORD '{password}'")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GVATLAS_DATABASE_URL", known.url("gvatlas_owner"))
        connection.upgrade()
    return known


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


@pytest.fixture
def example(real_data, tmp_path):
    """Run a copy of a project in examples/, with its tract model fitted by the quick method."""

    def run(name, **options):
        text = (Path(__file__).parents[1] / "examples" / f"{name}.toml").read_text()
        copy = tmp_path / f"{name}.toml"
        copy.write_text(text.replace("[[fit.bym]]", '[[fit.bym]]\nmethod = "laplace"'))
        gvatlas.run(copy, **options)
        assert {step.status for step in gvatlas.run(copy, **options).steps} == {"fresh"}

    return run
