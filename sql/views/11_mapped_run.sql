-- Not built on results.latest_run, whose joins would be planned again for every map window.
CREATE OR REPLACE VIEW results.mapped_run AS
SELECT DISTINCT ON (model, name) run_id, model, name AS run_name, datasets[1] AS dataset, synthetic
FROM results.run
WHERE status = 'succeeded' AND parent_run_id IS NULL
ORDER BY model, name, run_id DESC;

CALL gvatlas.describe_view(
    'results.mapped_run', 'The runs that the gis layers show: the latest ones, less child runs.',
    '{results.latest_run}', '{
    "run_name": "The run''s name.",
    "dataset": "The events or tracts that it was fitted to."
}');
