-- At what hours of the local day are shots fired?
SELECT extract(hour FROM local_time) AS hour, count(*) AS shots,
       round(100 * count(*) / sum(count(*)) OVER (), 1) AS percent
FROM core.shot
WHERE dataset = 'demo_shots' AND time_precision_seconds <= 3600
GROUP BY hour ORDER BY hour;
