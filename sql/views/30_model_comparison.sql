CREATE OR REPLACE VIEW results.model_comparison AS
SELECT coalesce(run.parent_run_id, run.run_id) AS run_id, fit.model, fit.effects, fit.prior,
       fit.run_id AS fit_run_id, criteria.*
FROM results.bym_model AS fit
JOIN results.run USING (run_id)
CROSS JOIN LATERAL (
    SELECT max(value) FILTER (WHERE name = 'mean_deviance') AS mean_deviance,
           max(value) FILTER (WHERE name = 'p_d') AS p_d,
           max(value) FILTER (WHERE name = 'dic') AS dic,
           max(value) FILTER (WHERE name = 'waic') AS waic,
           max(value) FILTER (WHERE name = 'loo') AS loo,
           max(value) FILTER (WHERE name = 'loo_se') AS loo_se
    FROM results.metric WHERE metric.run_id = fit.run_id
) AS criteria;

COMMENT ON VIEW results.model_comparison IS
    'Each model that one `fit bym` command fitted. Lower criteria are better.';
COMMENT ON COLUMN results.model_comparison.run_id IS 'The command''s main run.';
COMMENT ON COLUMN results.model_comparison.model IS 'I, II, III or IV, as in the paper.';
COMMENT ON COLUMN results.model_comparison.effects IS 'The model''s random effects.';
COMMENT ON COLUMN results.model_comparison.prior IS 'Their prior.';
COMMENT ON COLUMN results.model_comparison.fit_run_id IS 'The run that holds this model''s results.';
COMMENT ON COLUMN results.model_comparison.mean_deviance IS 'The mean of -2 times the log likelihood.';
COMMENT ON COLUMN results.model_comparison.p_d IS 'The effective number of parameters.';
COMMENT ON COLUMN results.model_comparison.dic IS 'The deviance information criterion.';
COMMENT ON COLUMN results.model_comparison.waic IS 'The widely applicable information criterion.';
COMMENT ON COLUMN results.model_comparison.loo IS '-2 times the leave-one-out log predictive density.';
COMMENT ON COLUMN results.model_comparison.loo_se IS 'The standard error of loo.';
