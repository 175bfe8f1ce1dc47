CREATE OR REPLACE VIEW restricted.sale_reason AS
SELECT e.run_id, e.outcome, e.sale_id, e.dataset, r.rank, r.predictor, p.description,
       nullif(r.value, 'NaN') AS value, r.contribution
FROM restricted.sale_explanation e
JOIN restricted.forest f USING (run_id, outcome)
CROSS JOIN LATERAL (
    SELECT *, (row_number() OVER (ORDER BY contribution DESC, predictor))::integer AS rank
    FROM unnest(f.predictors, e.predictor_values, e.contributions) AS u (predictor, value, contribution)
) r
JOIN restricted.risk_predictor p
    ON (p.run_id, p.outcome, p.predictor) = (e.run_id, e.outcome, r.predictor);

COMMENT ON VIEW restricted.sale_reason IS 'What one predictor adds to one explained sale''s score.';
COMMENT ON COLUMN restricted.sale_reason.run_id IS 'The run.';
COMMENT ON COLUMN restricted.sale_reason.outcome IS 'any or violent.';
COMMENT ON COLUMN restricted.sale_reason.sale_id IS 'The sale.';
COMMENT ON COLUMN restricted.sale_reason.dataset IS 'The sale''s dataset.';
COMMENT ON COLUMN restricted.sale_reason.rank IS '1 for the predictor that raises the score most.';
COMMENT ON COLUMN restricted.sale_reason.predictor IS 'The predictor''s name.';
COMMENT ON COLUMN restricted.sale_reason.description IS 'What it is, in words.';
COMMENT ON COLUMN restricted.sale_reason.value IS 'The sale''s value of it; null if missing.';
COMMENT ON COLUMN restricted.sale_reason.contribution IS 'Its SHAP value, on the scale of the score.';
