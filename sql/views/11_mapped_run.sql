CREATE OR REPLACE VIEW results.mapped_run AS
SELECT run_id, model, name AS run_name, datasets[1] AS dataset, synthetic
FROM results.run
WHERE parent_run_id IS NULL AND run_id IN (SELECT run_id FROM results.latest_run);

CALL gvatlas.describe_view(
    'results.mapped_run', 'The runs that the gis layers show: the latest ones, less child runs.',
    '{results.latest_run}', '{
    "run_name": "The run''s name.",
    "dataset": "The events or tracts that it was fitted to."
}');
