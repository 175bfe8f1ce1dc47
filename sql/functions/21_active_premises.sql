-- The licences that were in force at some time from first_day to last_day, both included.
--
-- Of a dataset's dated lists, it reads those dated in the period; if there are none, the nearest;
-- and with no period, the latest. With no period, a list is read as of its own date, and one with
-- no date gives the licences that had not ended.
CREATE OR REPLACE FUNCTION core.active_licenses(
    dataset text, first_day date DEFAULT NULL, last_day date DEFAULT NULL
) RETURNS SETOF integer
LANGUAGE sql STABLE
AS $$
    -- No WITH here: it would keep a search for a few premises from using the index.
    SELECT o.outlet_id
    FROM core.outlet o,
         LATERAL (SELECT CASE WHEN num_nulls(first_day, last_day) = 2 THEN o.as_of END) d(day)
    WHERE o.dataset = active_licenses.dataset AND o.active
        AND (o.as_of IS NULL OR o.as_of = ANY (ARRAY(
            SELECT list.as_of FROM core.outlet list
            WHERE list.dataset = active_licenses.dataset AND list.as_of IS NOT NULL
            GROUP BY list.as_of
            ORDER BY greatest(first_day - list.as_of, list.as_of - last_day, 0),
                     CASE WHEN num_nulls(first_day, last_day) = 2 THEN list.as_of END DESC
            FETCH FIRST ROW WITH TIES
        )))
        AND (o.active_from > coalesce(last_day, d.day)) IS NOT TRUE
        AND (o.active_until < coalesce(first_day, d.day)) IS NOT TRUE
        AND (o.ended AND num_nulls(first_day, last_day, o.as_of) = 3) IS NOT TRUE
$$;

COMMENT ON FUNCTION core.active_licenses IS
    'The outlet_id of each licence of an outlets dataset that was in force in a period.';


-- The premises of those licences. A premises is in the class of its licences together, so an
-- on-premise and an off-premise licence make 'both'. outlet_id names one of its licences, a retail
-- and placed one if it has any.
CREATE OR REPLACE FUNCTION core.active_premises(
    dataset text, first_day date DEFAULT NULL, last_day date DEFAULT NULL
) RETURNS TABLE (outlet_id integer, premises_key text, class text, geom geometry)
LANGUAGE sql STABLE
AS $$
    WITH licence AS (
        SELECT o.*, o.geom IS NULL AS unplaced,
               coalesce(o.class, 'not retail') = 'not retail' AS aside
        FROM core.active_licenses(active_premises.dataset, first_day, last_day) AS held(outlet_id)
        JOIN core.outlet o USING (outlet_id)
    )
    SELECT (array_agg(l.outlet_id ORDER BY aside, unplaced, l.outlet_id))[1],
           l.premises_key,
           CASE
               WHEN count(DISTINCT l.class) FILTER (WHERE NOT aside) > 1 THEN 'both'
               WHEN bool_or(NOT aside) THEN min(l.class) FILTER (WHERE NOT aside)
               WHEN count(l.class) = count(*) THEN 'not retail'
           END,
           (array_agg(l.geom ORDER BY unplaced, aside, l.outlet_id))[1]
    FROM licence l
    GROUP BY l.premises_key
$$;

COMMENT ON FUNCTION core.active_premises IS
    'One row for each premises of an outlets dataset that was active in a period.';
