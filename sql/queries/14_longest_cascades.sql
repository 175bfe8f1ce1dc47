-- Which were the ten largest chains of shots that set one another off?
SELECT started_at, ended_at - started_at AS duration, events, generations, geom
FROM results.cascade
WHERE run_id = results.latest_run_id('hawkes', 'demo_shots')
ORDER BY events DESC, started_at LIMIT 10;
