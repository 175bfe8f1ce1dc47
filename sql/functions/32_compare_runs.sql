-- Two runs usually share data, so their errors are related and a difference has no interval here.

CREATE OR REPLACE FUNCTION results.compare_runs(a integer, b integer)
RETURNS TABLE (
    kind text, name text,
    a_value double precision, a_q025 double precision, a_q975 double precision,
    b_value double precision, b_q025 double precision, b_q975 double precision,
    difference double precision
)
LANGUAGE sql STABLE
AS $$
    SELECT results.require_run(a), results.require_run(b);
    WITH number AS (
        SELECT run_id, 'parameter' AS kind, name, mean AS value, q025, q975
        FROM results.parameter WHERE run_id IN (a, b)
        UNION ALL
        SELECT run_id, 'metric', name, value, NULL, NULL FROM results.metric WHERE run_id IN (a, b)
    )
    SELECT kind, name, x.value, x.q025, x.q975, y.value, y.q025, y.q975, y.value - x.value
    FROM (SELECT * FROM number WHERE run_id = a) x
    FULL JOIN (SELECT * FROM number WHERE run_id = b) y USING (kind, name)
    ORDER BY kind DESC, name
$$;

COMMENT ON FUNCTION results.compare_runs IS
    'The parameters and metrics of two runs, side by side. The difference is b less a.';


CREATE OR REPLACE FUNCTION results.compare_tract_risk(a integer, b integer)
RETURNS TABLE (
    geoid text,
    a_risk double precision, a_q025 double precision, a_q975 double precision,
    b_risk double precision, b_q025 double precision, b_q975 double precision,
    ratio double precision
)
LANGUAGE sql STABLE
AS $$
    SELECT results.require_run(a, 'bym'), results.require_run(b, 'bym');
    SELECT geoid, x.relative_risk, x.q025, x.q975, y.relative_risk, y.q025, y.q975,
           y.relative_risk / nullif(x.relative_risk, 0)
    FROM (SELECT * FROM results.tract_risk WHERE run_id = a) x
    FULL JOIN (SELECT * FROM results.tract_risk WHERE run_id = b) y USING (geoid)
    ORDER BY geoid
$$;

COMMENT ON FUNCTION results.compare_tract_risk IS
    'Each tract''s relative risk in two BYM runs. The ratio is b over a.';
