-- How did shots near a place change in the 90 days from a date, beside the rest of the city?
-- This describes a change. It does not show what caused it.
WITH near AS (SELECT event_id FROM core.events_near('demo_shots', -98.266, 38.875, 1000))
SELECT CASE WHEN near.event_id IS NULL THEN 'elsewhere' ELSE 'within 1 km' END AS area,
       count(*) FILTER (WHERE local_time < '2021-04-01') AS before,
       count(*) FILTER (WHERE local_time >= '2021-04-01') AS after
FROM core.shot LEFT JOIN near ON near.event_id = shot_id
WHERE dataset = 'demo_shots' AND geom IS NOT NULL
    AND local_time >= date '2021-04-01' - 90 AND local_time < date '2021-04-01' + 90
GROUP BY area ORDER BY area;
