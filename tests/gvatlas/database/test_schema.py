import alembic.command
import psycopg
import pytest

import gvatlas
from gvatlas.database import connection, server
from gvatlas.database.migration import alembic_config


def test_autogenerate_finds_nothing_to_change_after_an_upgrade(database):
    gvatlas.sql("CREATE TABLE mine (n int)")
    with connection.transaction("owner") as owner:
        alembic.command.check(alembic_config(owner))
    gvatlas.sql("ALTER TABLE results.run ADD stray int", role="owner")
    with connection.transaction("owner") as owner, pytest.raises(Exception, match="stray"):
        alembic.command.check(alembic_config(owner))


def test_every_table_view_and_column_has_a_comment(database):
    columns = gvatlas.sql("""
        SELECT relname, attname, obj_description(c.oid), col_description(c.oid, attnum)
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
        WHERE relnamespace::regnamespace::text IN ('core', 'results', 'restricted', 'gis')
            AND relkind IN ('r', 'p', 'v') AND NOT relispartition
    """)
    assert len(columns) > 50
    assert columns[columns.isna().any(axis=1)].empty


def test_an_upgrade_keeps_an_analysts_view_of_our_view(database, cli):
    gvatlas.sql("CREATE VIEW mine AS SELECT name FROM results.latest_run")
    assert cli("db", "upgrade").status == 0
    assert list(gvatlas.sql("SELECT * FROM mine")) == ["name"]


def test_a_users_own_server_is_upgraded_only_on_request(database, cli):
    gvatlas.sql("COMMENT ON SCHEMA gvatlas IS 'Digest: other'", role="owner")
    assert "gvatlas db upgrade" in cli("sql", "SELECT 1").err
    cli("db", "upgrade")
    assert cli("sql", "SELECT 1").status == 0


def test_a_database_newer_than_the_code_is_refused(database, cli):
    gvatlas.sql("UPDATE gvatlas.alembic_version SET version_num = '9999'", role="owner")
    refused = cli("db", "upgrade")
    assert (refused.status, "newer than this gvatlas" in refused.err) == (1, True)


def test_no_command_puts_older_views_over_a_later_versions(database, cli):
    later = "COMMENT ON SCHEMA gvatlas IS 'Version: 99.0, Revision: 0001, Digest: other'"
    gvatlas.sql(later, role="owner")
    for command in (["sql", "SELECT 1"], ["db", "upgrade"]):
        assert "(gvatlas 99.0, revision" in cli(*command).err


def test_an_empty_database_needs_no_superuser_once_postgis_and_the_roles_exist(
    cluster, cli, monkeypatch
):
    with psycopg.connect(cluster.url(server.ADMIN, "postgres"), autocommit=True) as admin:
        admin.execute("CREATE ROLE plain LOGIN PASSWORD 'secret' IN ROLE gvatlas_owner")
        admin.execute("CREATE DATABASE empty OWNER plain")
    url = f"postgresql+psycopg://plain:secret@127.0.0.1:{cluster.port}/empty"
    monkeypatch.setenv("GVATLAS_DATABASE_URL", url)
    refused = cli("sql", "SELECT 1")
    assert (refused.status, "superuser" in refused.err) == (1, True)

    with psycopg.connect(cluster.url(server.ADMIN, "empty"), autocommit=True) as admin:
        admin.execute("CREATE EXTENSION postgis")
    assert gvatlas.sql("SELECT count(*) FROM core.shot").iloc[0, 0] == 0
    with psycopg.connect(gvatlas.database_url("gis")) as reader:
        assert reader.execute("SELECT current_user").fetchall() == [("gvatlas_gis",)]


def test_a_wrong_password_gives_one_message_that_does_not_repeat_it(cluster, cli, monkeypatch):
    url = f"postgresql://gvatlas_etl:hunter2@127.0.0.1:{cluster.port}/postgres"
    monkeypatch.setenv("GVATLAS_DATABASE_URL", url)
    printed = cli("sql", "SELECT 1")
    assert printed.status == 1
    assert "password authentication failed" in printed.err
    assert "hunter2" not in printed.err


@pytest.mark.parametrize(
    ("statement", "allowed"),
    [
        ("SELECT * FROM gis.probe", {"gis", "analyst", "steward", "etl", "owner"}),
        ("SELECT * FROM core.shot, results.run", {"analyst", "steward", "etl", "owner"}),
        ("SELECT * FROM restricted.probe", {"steward", "etl", "owner"}),
        ("DELETE FROM core.shot; DELETE FROM restricted.probe", {"etl", "owner"}),
        ("CREATE TABLE scratch (n int); DROP TABLE scratch", {"analyst", "steward", "owner"}),
        ("CREATE TABLE core.other (n int)", {"owner"}),
    ],
)
def test_each_role_can_do_only_its_duty(database, cli, statement, allowed):
    probes = "CREATE TABLE restricted.probe (n int); CREATE VIEW gis.probe AS SELECT 1 AS n"
    gvatlas.sql(probes, role="owner")
    connection.upgrade()
    roles = ("gis", "analyst", "steward", "etl", "owner")
    assert {role for role in roles if cli("sql", statement, "--role", role).status == 0} == allowed
