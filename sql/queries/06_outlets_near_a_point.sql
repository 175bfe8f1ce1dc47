-- Which alcohol outlets lie within a mile of a place?
-- The demo has no outlets: load some with `--name outlets`.
SELECT name, class, round(distance_m) AS distance_m, geom
FROM core.outlets_near('outlets', -98.3, 38.9, 1609)
WHERE class IN ('on-premise', 'off-premise', 'both');
