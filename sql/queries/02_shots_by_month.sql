-- How many shots were there in each month, counting months with none?
WITH counted AS (
    SELECT date_trunc('month', local_time) AS month, count(*) AS shots
    FROM core.shot WHERE dataset = 'demo_shots' GROUP BY 1
)
SELECT month::date, coalesce(shots, 0) AS shots
FROM generate_series((SELECT min(month) FROM counted), (SELECT max(month) FROM counted), '1 month') month
LEFT JOIN counted USING (month)
ORDER BY month;
