CREATE OR REPLACE VIEW results.hawkes_comparison AS
SELECT main.run_id AS main_run_id, run.run_id,
       CASE WHEN run.run_id = main.run_id THEN 'main' ELSE substr(run.name, length(main.name) + 2) END
           AS analysis,
       events.value::integer AS events,
       theta.mean AS theta, theta.q025 AS theta_q025, theta.q975 AS theta_q975, m0.mean AS m0,
       sigma.mean AS sigma_m, timescale.mean AS timescale_minutes
FROM results.run
JOIN results.run main ON main.run_id = coalesce(run.parent_run_id, run.run_id)
JOIN results.metric events ON (events.run_id, events.name) = (run.run_id, 'events')
JOIN results.parameter theta ON (theta.run_id, theta.name) = (run.run_id, 'theta')
JOIN results.parameter m0 ON (m0.run_id, m0.name) = (run.run_id, 'm0')
JOIN results.parameter sigma ON (sigma.run_id, sigma.name) = (run.run_id, 'sigma_m')
JOIN results.parameter timescale
    ON (timescale.run_id, timescale.name) = (run.run_id, 'timescale_minutes')
WHERE run.model = 'hawkes';

COMMENT ON VIEW results.hawkes_comparison IS
    'Each Hawkes run beside its sensitivity analyses.';
COMMENT ON COLUMN results.hawkes_comparison.main_run_id IS 'The main run.';
COMMENT ON COLUMN results.hawkes_comparison.run_id IS 'The main run, or one of its children.';
COMMENT ON COLUMN results.hawkes_comparison.analysis IS 'main, or what the child changed.';
COMMENT ON COLUMN results.hawkes_comparison.events IS 'The events fitted.';
COMMENT ON COLUMN results.hawkes_comparison.theta IS 'The posterior mean of theta.';
COMMENT ON COLUMN results.hawkes_comparison.theta_q025 IS 'The lower end of its 95% interval.';
COMMENT ON COLUMN results.hawkes_comparison.theta_q975 IS 'The upper end.';
COMMENT ON COLUMN results.hawkes_comparison.m0 IS 'The posterior mean of the background''s weight.';
COMMENT ON COLUMN results.hawkes_comparison.sigma_m IS 'The posterior mean of the distance scale.';
COMMENT ON COLUMN results.hawkes_comparison.timescale_minutes IS
    'The posterior mean of the time scale.';
