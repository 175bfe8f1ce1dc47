CREATE OR REPLACE VIEW results.prior_sensitivity AS
SELECT main.run_id, parameter.name, fit.prior, parameter.mean, parameter.sd, parameter.q025,
       parameter.q975
FROM results.bym_model AS main
JOIN results.run ON main.run_id = coalesce(run.parent_run_id, run.run_id)
JOIN results.bym_model AS fit ON fit.run_id = run.run_id AND fit.effects = main.effects
JOIN results.parameter ON parameter.run_id = fit.run_id;

COMMENT ON VIEW results.prior_sensitivity IS
    'The parameters of a BYM run''s main model, under each prior that the command tried.';
COMMENT ON COLUMN results.prior_sensitivity.run_id IS 'The command''s main run.';
COMMENT ON COLUMN results.prior_sensitivity.name IS 'The parameter.';
COMMENT ON COLUMN results.prior_sensitivity.prior IS 'The prior of the random effects.';
COMMENT ON COLUMN results.prior_sensitivity.mean IS 'The posterior mean.';
COMMENT ON COLUMN results.prior_sensitivity.sd IS 'The posterior standard deviation.';
COMMENT ON COLUMN results.prior_sensitivity.q025 IS 'The lower end of the central 95% interval.';
COMMENT ON COLUMN results.prior_sensitivity.q975 IS 'The upper end of the central 95% interval.';
