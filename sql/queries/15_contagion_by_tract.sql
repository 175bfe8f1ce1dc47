-- In which tracts is the largest share of shots triggered by earlier ones?
SELECT geoid, events, triggered_share
FROM results.triggered_by_tract
WHERE run_id = results.latest_run_id('hawkes', 'demo_shots') AND dataset = 'demo_city'
    AND events >= 30
ORDER BY triggered_share DESC LIMIT 10;
