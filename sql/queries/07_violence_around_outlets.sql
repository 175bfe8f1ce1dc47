-- Which ten premises had the most violent crimes within 150 m in 2021?
-- The demo has neither: load them with `--name outlets` and `--name crimes`. A crime near two
-- premises counts for both.
SELECT o.name, p.class, count(*) AS violent_crimes
FROM core.active_premises('outlets', '2021-01-01', '2021-12-31') p
JOIN core.outlet o USING (outlet_id)
CROSS JOIN core.events_near('crimes', ST_X(p.geom), ST_Y(p.geom), 150, '2021-01-01', '2021-12-31') e
WHERE e.class = 'violent'
GROUP BY p.premises_key, o.name, p.class
ORDER BY violent_crimes DESC, p.premises_key LIMIT 10;
