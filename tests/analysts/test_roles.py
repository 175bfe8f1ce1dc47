"""What each role can reach, tried on every table, view and function with its own login."""

import psycopg
import pytest

from gvatlas.database import server

READS = {
    "gis": {"gis"},
    "analyst": {"gis", "core", "results"},
    "steward": {"gis", "core", "results", "restricted"},
    "etl": {"gis", "core", "results", "restricted"},
}
# A function that is not listed here is for loads and fits alone.
FOR_READERS = {
    "core.active_licenses",
    "core.active_premises",
    "core.box_around",
    "core.events_near",
    "core.outlets_near",
    "core.point_at",
    "core.require_dataset",
    "core.tract_at",
    "results.compare_runs",
    "results.compare_tract_risk",
    "results.fail_abandoned_runs",
    "results.group_risk",
    "results.hawkes_intensity",
    "results.latest_run_id",
    "results.require_run",
    "results.tract_profile",
}
RELATIONS = """
    SELECT nspname, nspname || '.' || relname, relkind, (
        SELECT attname FROM pg_attribute
        WHERE attrelid = c.oid AND attnum > 0 AND attidentity = '' ORDER BY attnum LIMIT 1
    )
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm')
        AND nspname IN ('gis', 'core', 'core_partitions', 'results', 'restricted', 'gvatlas')
"""
FUNCTIONS = """
    SELECT nspname || '.' || proname, prosecdef, prosrc, ARRAY(
        SELECT 'NULL::' || format_type(type, NULL) FROM unnest(proargtypes) AS type
    ), provariadic <> 0
    FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace
    WHERE nspname IN ('gis', 'core', 'results', 'restricted') AND prorettype <> 'trigger'::regtype
"""


@pytest.fixture(params=READS)
def login(request, cluster, atlas_template):
    url = cluster.url(server.login_name(request.param), atlas_template)
    with psycopg.connect(url, autocommit=True) as connection:
        yield request.param, connection


def allowed(connection, statement):
    """Try a statement and undo it. A refusal for any reason but rights counts as allowed."""
    try:
        with connection.transaction(force_rollback=True):
            connection.execute(statement)
    except psycopg.errors.InsufficientPrivilege:
        return False
    except (psycopg.errors.RaiseException, psycopg.DataError):
        pass
    return True


def test_a_role_reads_its_schemas_and_only_etl_writes(login):
    role, connection = login
    relations = connection.execute(RELATIONS).fetchall()
    assert len(relations) > 80
    for schema, name, kind, column in relations:
        assert allowed(connection, f"SELECT * FROM {name} LIMIT 0") == (schema in READS[role]), name
        if kind != "v" and schema != "core_partitions":
            writes = role == "etl" and schema in READS[role]
            for statement in (
                f"DELETE FROM {name} WHERE false",
                f'UPDATE {name} SET "{column}" = NULL WHERE false',
                f'INSERT INTO {name} ("{column}") SELECT NULL WHERE false',
            ):
                assert allowed(connection, statement) == writes, statement
            assert not allowed(connection, f"TRUNCATE {name}"), name
    # Some views could pass a write on to their table.
    writable = """
        SELECT relname FROM pg_class WHERE relkind = 'v' AND relowner = 'gvatlas_owner'::regrole
            AND has_table_privilege(oid, 'INSERT, UPDATE, DELETE')
    """
    assert role == "etl" or not connection.execute(writable).fetchall()
    for schema in ("gis", "core", "results", "restricted", "public"):
        assert not allowed(connection, f"CREATE TABLE {schema}.mine ()")
    assert not allowed(connection, "SET ROLE gvatlas_owner")


def test_a_role_calls_only_its_functions(login):
    role, connection = login
    functions = connection.execute(FUNCTIONS).fetchall()
    called = set()
    for name, _, _, arguments, variadic in functions:
        if variadic:
            arguments[-1] = f"VARIADIC {arguments[-1]}"
        if allowed(connection, f"SELECT {name}({', '.join(arguments)})"):
            called.add(name)
    assert called == {"gis": set(), "etl": {row[0] for row in functions}}.get(role, FOR_READERS)


def test_nothing_open_to_an_analyst_reads_restricted(cluster, atlas_template):
    with psycopg.connect(cluster.url("gvatlas_owner", atlas_template)) as owner:
        views = owner.execute("""
            SELECT schemaname, definition ~ 'restricted\\.' FROM pg_views
            WHERE schemaname IN ('gis', 'core', 'results', 'restricted')
        """).fetchall()
        functions = [row for row in owner.execute(FUNCTIONS) if row[0] in FOR_READERS]
    assert {schema for schema, reads in views if reads} == {"restricted"}
    assert not [name for name, _, body, *_ in functions if "restricted" in body]
    assert [name for name, definer, *_ in functions if definer] == ["results.fail_abandoned_runs"]
