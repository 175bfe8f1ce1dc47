-- Which shots fell within 500 m of a place in the first half of 2021?
SELECT local_time, round(distance_m) AS distance_m, source_key, geom
FROM core.events_near('demo_shots', -98.266, 38.875, 500, '2021-01-01', '2021-06-30');
