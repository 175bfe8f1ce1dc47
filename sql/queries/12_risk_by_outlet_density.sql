-- How does risk differ between the quarters of tracts with the fewest and the most outlets?
WITH quarter AS (
    SELECT geoid, ntile(4) OVER (ORDER BY value, geoid) AS quarter
    FROM core.tract_measure
    WHERE dataset = 'demo_tracts' AND measure = 'outlet_density' AND value IS NOT NULL
)
SELECT quarter, risk.*
FROM (SELECT quarter, array_agg(geoid) AS geoids FROM quarter GROUP BY quarter) grouped
CROSS JOIN results.group_risk(results.latest_run_id('bym', 'demo_tracts'), geoids) risk
ORDER BY quarter;
