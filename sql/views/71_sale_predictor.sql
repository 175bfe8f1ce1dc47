CREATE OR REPLACE VIEW restricted.sale_predictor AS
SELECT dataset, v.sale_id, p.predictor, nullif(v.vector[p.position], 'NaN') AS value,
    p.family, p.description
FROM restricted.sale_vector v
JOIN restricted.predictor p USING (dataset);

COMMENT ON VIEW restricted.sale_predictor IS
    'Each predictor of each sale, as `gvatlas predictors` last stored them.';
COMMENT ON COLUMN restricted.sale_predictor.dataset IS 'The sales dataset.';
COMMENT ON COLUMN restricted.sale_predictor.sale_id IS 'The sale.';
COMMENT ON COLUMN restricted.sale_predictor.predictor IS 'The predictor''s name.';
COMMENT ON COLUMN restricted.sale_predictor.value IS 'Its value on the sale date; null if unknown.';
COMMENT ON COLUMN restricted.sale_predictor.family IS 'The group of predictors that it belongs to.';
COMMENT ON COLUMN restricted.sale_predictor.description IS 'What it measures.';
