CREATE OR REPLACE VIEW results.cascade AS
SELECT run_id, cascade_id, count(*)::integer AS events, max(generation) AS generations,
       min(local_time) AS started_at, max(local_time) AS ended_at,
       ST_Collect(geom ORDER BY local_time, generation)::geometry(MultiPoint, 4326) AS geom
FROM results.event_trigger
GROUP BY run_id, cascade_id;

COMMENT ON VIEW results.cascade IS
    'A chain of events, each more likely triggered than not, with the event that began it.';
COMMENT ON COLUMN results.cascade.run_id IS 'The run.';
COMMENT ON COLUMN results.cascade.cascade_id IS 'The event_id of its first event.';
COMMENT ON COLUMN results.cascade.events IS 'Its size; 1 for an event that stands alone.';
COMMENT ON COLUMN results.cascade.generations IS 'The steps in its longest branch.';
COMMENT ON COLUMN results.cascade.started_at IS 'The local time of its first event.';
COMMENT ON COLUMN results.cascade.ended_at IS 'The local time of its last event.';
COMMENT ON COLUMN results.cascade.geom IS 'Its events'' places, in order of time.';

CREATE OR REPLACE VIEW results.triggered_by_month AS
SELECT run_id, date_trunc('month', local_time)::date AS month, count(*)::integer AS events,
       sum(triggered_probability) AS triggered, avg(triggered_probability) AS triggered_share
FROM results.event_trigger
GROUP BY run_id, month;

COMMENT ON VIEW results.triggered_by_month IS
    'The share of a month''s events that earlier events triggered.';
COMMENT ON COLUMN results.triggered_by_month.run_id IS 'The run.';
COMMENT ON COLUMN results.triggered_by_month.month IS 'The month''s first local date.';
COMMENT ON COLUMN results.triggered_by_month.events IS 'The fitted events.';
COMMENT ON COLUMN results.triggered_by_month.triggered IS
    'The sum of their probabilities of having been triggered.';
COMMENT ON COLUMN results.triggered_by_month.triggered_share IS
    'That sum as a share of the events.';

CREATE OR REPLACE VIEW results.triggered_by_tract AS
SELECT run_id, dataset, geoid, count(*)::integer AS events,
       sum(triggered_probability) AS triggered, avg(triggered_probability) AS triggered_share
FROM (
    -- An event on a shared edge counts once.
    SELECT e.run_id, t.dataset, min(t.geoid) AS geoid, e.triggered_probability
    FROM results.event_trigger e
    JOIN core.tract t ON ST_Intersects(t.geom, e.geom)
    GROUP BY e.run_id, t.dataset, e.event_id, e.triggered_probability
) placed
GROUP BY run_id, dataset, geoid;

COMMENT ON VIEW results.triggered_by_tract IS
    'The share of a tract''s events that earlier events triggered, for every tracts dataset.';
COMMENT ON COLUMN results.triggered_by_tract.run_id IS 'The run.';
COMMENT ON COLUMN results.triggered_by_tract.dataset IS 'The tracts dataset''s name.';
COMMENT ON COLUMN results.triggered_by_tract.geoid IS 'The tract.';
COMMENT ON COLUMN results.triggered_by_tract.events IS 'The fitted events.';
COMMENT ON COLUMN results.triggered_by_tract.triggered IS
    'The sum of their probabilities of having been triggered.';
COMMENT ON COLUMN results.triggered_by_tract.triggered_share IS
    'That sum as a share of the events.';
