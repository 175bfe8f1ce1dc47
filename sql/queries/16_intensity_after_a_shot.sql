-- How does the rate of gunfire at a shot's place rise and fade, in shots per km² and hour?
WITH shot AS (
    SELECT run_id, occurred_at, geom FROM results.event_trigger
    WHERE run_id = results.latest_run_id('hawkes', 'demo_shots')
    ORDER BY occurred_at OFFSET 100 LIMIT 1
)
SELECT minutes, rate.*
FROM shot
CROSS JOIN unnest('{-10, 1, 5, 10, 20, 40, 80}'::integer[]) AS minutes
CROSS JOIN results.hawkes_intensity(
    run_id, ST_X(geom), ST_Y(geom), occurred_at + minutes * interval '1 minute'
) rate
ORDER BY minutes;
