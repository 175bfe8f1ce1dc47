CREATE OR REPLACE FUNCTION core.tract_at(dataset text, lon double precision, lat double precision)
RETURNS text
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    here geometry := core.point_at(lon, lat);
BEGIN
    PERFORM core.require_dataset(dataset, 'tracts');
    -- Sorted after the search, or the planner may walk the keys in order and test each tract.
    RETURN (
        SELECT min(t.geoid || '') FROM core.tract t
        WHERE t.dataset = tract_at.dataset AND ST_Intersects(t.geom, here)
    );
END
$$;

COMMENT ON FUNCTION core.tract_at IS
    'The tract that holds a point; the lesser key on an edge, and null outside them all.';


CREATE OR REPLACE FUNCTION results.tract_profile(dataset text, geoid text)
RETURNS TABLE (
    kind text, name text, label text, value double precision, q025 double precision,
    q975 double precision, neighbor_mean double precision, synthetic boolean
)
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    neighbors text[] := ARRAY(
        SELECT n.neighbor_geoid FROM core.tract_neighbor n
        WHERE (n.dataset, n.geoid) = (tract_profile.dataset, tract_profile.geoid)
    );
BEGIN
    IF NOT EXISTS (
        SELECT FROM core.tract t
        WHERE (t.dataset, t.geoid) = (tract_profile.dataset, tract_profile.geoid)
    ) THEN
        PERFORM core.require_dataset(dataset, 'tracts');
        RAISE EXCEPTION 'The dataset % has no tract %.', quote_literal(dataset), quote_nullable(geoid);
    END IF;
    RETURN QUERY
    SELECT 'measure', m.measure, m.label,
           (SELECT v.value FROM core.tract_measure v
            WHERE (v.dataset, v.measure, v.geoid) = (m.dataset, m.measure, tract_profile.geoid)),
           NULL, NULL,
           (SELECT avg(v.value) FROM core.tract_measure v
            WHERE (v.dataset, v.measure) = (m.dataset, m.measure) AND v.geoid = ANY (neighbors)),
           m.synthetic
    FROM core.measure m
    WHERE m.dataset = tract_profile.dataset
    UNION ALL
    SELECT 'risk', run.run_name, risk.status, risk.relative_risk, risk.q025, risk.q975,
           (SELECT avg(v.relative_risk) FROM results.tract_risk v
            WHERE v.run_id = run.run_id AND v.geoid = ANY (neighbors)),
           run.synthetic
    FROM results.mapped_run run
    JOIN results.tract_risk risk ON (risk.run_id, risk.geoid) = (run.run_id, tract_profile.geoid)
    WHERE run.dataset = tract_profile.dataset
    ORDER BY 1, 2;
END
$$;

COMMENT ON FUNCTION results.tract_profile IS
    'A tract''s measures and its latest relative risks, each beside the mean of its neighbours.';
