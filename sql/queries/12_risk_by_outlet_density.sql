-- How does risk differ between the quarters of tracts with the fewest and the most outlets?
-- Tracts with equal values, such as all those with none, stay together, so a quarter can be larger.
WITH quarter AS (
    SELECT geoid, 1 + 4 * (rank() OVER (ORDER BY value) - 1) / count(*) OVER () AS quarter
    FROM core.tract_measure
    WHERE dataset = 'demo_tracts' AND measure = 'outlet_density' AND value IS NOT NULL
)
SELECT quarter, risk.*
FROM (SELECT quarter, array_agg(geoid) AS geoids FROM quarter GROUP BY quarter) grouped
CROSS JOIN results.group_risk(results.latest_run_id('bym', 'demo_tracts'), geoids) risk
ORDER BY quarter;
