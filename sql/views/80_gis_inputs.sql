-- What GIS clients need of a view:
--
-- * first, a unique integer from a stored key, by which they fetch features;
-- * one geometry, straight from an indexed column, so that a map window uses that index;
-- * short lower-case names, and only integer, double precision, text, date and timestamp.

CREATE OR REPLACE VIEW gis.shot AS
SELECT shot_id, dataset, source_key, local_time, occurred_at AT TIME ZONE 'UTC' AS utc_time,
       time_precision_seconds, type, victim_count, fatal::integer, address, match_type,
       synthetic::integer, geom
FROM core.shot JOIN core.dataset USING (dataset)
WHERE geom IS NOT NULL;

CALL gvatlas.describe_view(
    'gis.shot', 'A shot that has a place. gis.event_trigger adds what a Hawkes run found.',
    '{core.shot, core.dataset}', '{"utc_time": "When it happened, in UTC."}'
);


CREATE OR REPLACE VIEW gis.crime AS
SELECT crime_id, dataset, source_key, local_time, occurred_at AT TIME ZONE 'UTC' AS utc_time,
       time_precision_seconds, type, offense, class, firearm::integer, premise, offense_count,
       victim_count, fatal::integer, address, match_type, synthetic::integer, geom
FROM core.crime JOIN core.dataset USING (dataset)
WHERE geom IS NOT NULL;

CALL gvatlas.describe_view(
    'gis.crime', 'An offence or an arrest that has a place.',
    '{core.crime, gis.shot}'
);


-- in_force is the rule of core.active_licenses, which the gis role cannot call.
CREATE OR REPLACE VIEW gis.outlet AS
SELECT outlet_id, dataset, source_key, premises_key, name, type, class, status, active::integer,
       active_from, active_until, as_of, address, match_type, synthetic::integer, geom,
       (active IS TRUE AND (
           active_from > as_of OR active_until < as_of OR (ended AND as_of IS NULL)
       ) IS NOT TRUE)::integer AS in_force
FROM core.outlet JOIN core.dataset USING (dataset)
WHERE geom IS NOT NULL;

CALL gvatlas.describe_view(
    'gis.outlet', 'An alcohol licence that has a place. One premises may hold several.',
    '{core.outlet, core.dataset}',
    '{"in_force": "Whether it was trading on its list''s date; with no date, whether it had not ended."}'
);


CREATE OR REPLACE VIEW gis.place AS
SELECT place_id, dataset, geoid, name, synthetic::integer, geom
FROM core.place JOIN core.dataset USING (dataset);

CALL gvatlas.describe_view(
    'gis.place', 'A city or another census place.', '{core.place, core.dataset}'
);


CREATE OR REPLACE VIEW gis.tract AS
SELECT tract_id, dataset, geoid, population, synthetic::integer, geom
FROM core.tract JOIN core.dataset USING (dataset)
WHERE geom IS NOT NULL;

CALL gvatlas.describe_view('gis.tract', 'A tract that has a polygon.', '{core.tract, core.dataset}');


CREATE OR REPLACE VIEW gis.tract_measure AS
SELECT feature_id, dataset, geoid, measure, label, origin, value, population,
       m.synthetic::integer, geom
FROM core.tract
JOIN core.measure m USING (dataset)
JOIN core.tract_measure USING (dataset, measure, geoid)
WHERE geom IS NOT NULL;

CALL gvatlas.describe_view(
    'gis.tract_measure', 'One measure of one tract. Filter on measure to map it.',
    '{core.tract_measure, core.measure, core.tract}'
);


CREATE OR REPLACE VIEW gis.tract_neighbor AS
SELECT feature_id, dataset, geoid, neighbor_geoid, weight, synthetic::integer, geom
FROM core.tract_neighbor JOIN core.dataset USING (dataset)
WHERE geom IS NOT NULL;

CALL gvatlas.describe_view(
    'gis.tract_neighbor', 'A pair of neighbouring tracts, once.',
    '{core.tract_neighbor, core.dataset}', '{"geom": "A line between points inside the two."}'
);


CREATE OR REPLACE VIEW gis.tract_sales AS
SELECT feature_id, s.dataset, s.geoid, year::integer, sales, recovered, population,
       1000 * sales / nullif(population, 0) AS sales_per_1000, d.synthetic::integer, geom
FROM core.tract_sales s
JOIN core.dataset d USING (dataset)
JOIN core.tract t ON (t.dataset, t.geoid) = (s.tracts, s.geoid)
WHERE geom IS NOT NULL;

CALL gvatlas.describe_view(
    'gis.tract_sales', 'A closed year''s sales to a tract''s residents, with small counts hidden.',
    '{core.tract_sales, gis.tract}', '{"sales_per_1000": "Sales for each 1,000 residents."}'
);
