-- The relative risk of several tracts together: their fitted counts over their expected counts,
-- taken draw by draw, so that the interval allows for the tracts' correlation. A tract that
-- expects no event has no weight. One that the run has no estimate for is an error.
CREATE OR REPLACE FUNCTION results.group_risk(
    run integer, geoids text[], threshold double precision DEFAULT 1
)
RETURNS TABLE (
    tracts integer, expected double precision, relative_risk double precision,
    q025 double precision, q975 double precision, exceedance_probability double precision
)
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    unknown text;
BEGIN
    SELECT given INTO unknown
    FROM unnest(geoids) AS given
    LEFT JOIN results.tract_risk AS risk ON risk.run_id = run AND risk.geoid = given
    WHERE risk.geoid IS NULL OR (risk.expected > 0 AND risk.relative_risk IS NULL);
    IF FOUND THEN
        RAISE EXCEPTION 'Run % has no estimate for the tract %.', run, unknown;
    END IF;

    RETURN QUERY
    WITH pooled AS (
        SELECT count(*) AS members, sum(risk.expected) AS total,
               sum(risk.expected * drawn.value) / sum(risk.expected) AS value
        FROM results.tract_risk AS risk
        JOIN results.tract_draw USING (run_id, geoid)
        CROSS JOIN unnest(draws) WITH ORDINALITY AS drawn(value, position)
        WHERE run_id = run AND geoid = ANY (geoids) AND risk.expected > 0
        GROUP BY drawn.position
    )
    SELECT coalesce(max(members), 0)::integer, max(total), avg(value),
           percentile_cont(0.025) WITHIN GROUP (ORDER BY value),
           percentile_cont(0.975) WITHIN GROUP (ORDER BY value),
           avg((value > threshold)::integer)::double precision
    FROM pooled;
END
$$;

COMMENT ON FUNCTION results.group_risk IS
    'The relative risk of a group of tracts in a BYM run, with its 95% interval.';
