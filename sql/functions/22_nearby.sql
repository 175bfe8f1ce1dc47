-- Distances are on the ellipsoid and include the radius. Days are local, and both are included.
-- Each call is planned afresh, so that it reads only its dataset's partition.

CREATE OR REPLACE FUNCTION core.events_near(
    dataset text, lon double precision, lat double precision, radius_m double precision,
    first_day date DEFAULT NULL, last_day date DEFAULT NULL
) RETURNS TABLE (
    event_id integer, source_key text, occurred_at timestamptz, local_time timestamp, type text,
    offense text, class text, distance_m double precision, geom geometry
)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    here geometry := core.point_at(lon, lat);
    box geometry := core.box_around(here, radius_m);
BEGIN
    PERFORM core.require_dataset(dataset, 'shots', 'crimes');
    RETURN QUERY
    WITH boxed AS MATERIALIZED (
        SELECT e.event_id, e.source_key, e.occurred_at, e.local_time, e.type, e.offense, e.class,
               ST_Distance(e.geom::geography, here::geography) AS metres, e.geom
        FROM core.event e
        WHERE e.dataset = events_near.dataset AND e.geom && box
            AND (first_day IS NULL OR e.local_time >= first_day)
            AND (last_day IS NULL OR e.local_time < last_day + interval '1 day')
    )
    SELECT * FROM boxed b WHERE b.metres <= radius_m ORDER BY b.occurred_at, b.event_id;
END
$$;

COMMENT ON FUNCTION core.events_near IS
    'A dataset''s shots or crimes within a distance of a point, in order of time.';


CREATE OR REPLACE FUNCTION core.outlets_near(
    dataset text, lon double precision, lat double precision, radius_m double precision,
    first_day date DEFAULT NULL, last_day date DEFAULT NULL
) RETURNS TABLE (
    outlet_id integer, name text, address text, class text, distance_m double precision,
    geom geometry
)
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    here geometry := core.point_at(lon, lat);
    box geometry := core.box_around(here, radius_m);
    -- A premises takes its class and place from all of its licences, wherever each of them lies.
    candidates text[] := ARRAY(
        SELECT o.premises_key FROM core.outlet o
        WHERE o.dataset = outlets_near.dataset AND o.geom && box
    );
BEGIN
    PERFORM core.require_dataset(dataset, 'outlets');
    RETURN QUERY
    SELECT o.outlet_id, o.name, o.address, p.class, d.metres, p.geom
    FROM core.active_premises(outlets_near.dataset, first_day, last_day) p
    JOIN core.outlet o ON o.outlet_id = p.outlet_id
    CROSS JOIN ST_Distance(p.geom::geography, here::geography) AS d(metres)
    WHERE p.premises_key = ANY (candidates) AND d.metres <= radius_m
    ORDER BY d.metres, o.outlet_id;
END
$$;

COMMENT ON FUNCTION core.outlets_near IS
    'The premises within a distance of a point that were active in a period, nearest first.';
