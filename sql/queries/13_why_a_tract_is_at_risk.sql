-- By what factor does each part of the model multiply the risk of the highest-risk tract?
-- The factors multiply to exp(log_risk), which is a little under the mean, relative_risk.
WITH top AS (
    SELECT * FROM results.tract_risk
    WHERE run_id = results.latest_run_id('bym', 'demo_tracts') AND status = 'fitted'
    ORDER BY relative_risk DESC LIMIT 1
)
SELECT geoid, measure AS part, exp(effect) AS factor
FROM top JOIN results.tract_effect USING (run_id, geoid)
UNION ALL SELECT geoid, 'shared with neighbours', exp(spatial_effect) FROM top
UNION ALL SELECT geoid, 'its own', exp(unstructured_effect) FROM top
UNION ALL SELECT geoid, 'the baseline', exp(mean)
FROM top JOIN results.parameter USING (run_id) WHERE name = 'intercept'
ORDER BY factor DESC;
