CREATE OR REPLACE VIEW results.latest_run AS
SELECT DISTINCT ON (model, name) run_id, model, name, synthetic, finding, finished_at
FROM results.run
WHERE status = 'succeeded'
  -- A sensitivity analysis of older data or options must not stand beside the new main run.
  AND NOT EXISTS (
      SELECT FROM results.run parent
      JOIN results.run newer USING (model, name)
      WHERE parent.run_id = run.parent_run_id
        AND newer.run_id > parent.run_id AND newer.status = 'succeeded'
  )
ORDER BY model, name, run_id DESC;

COMMENT ON VIEW results.latest_run IS
    'The latest successful run of each model and name. Child runs leave with their main run.';
COMMENT ON COLUMN results.latest_run.run_id IS 'The run.';
COMMENT ON COLUMN results.latest_run.model IS 'The model that was fitted.';
COMMENT ON COLUMN results.latest_run.name IS 'The run''s name.';
COMMENT ON COLUMN results.latest_run.synthetic IS 'Whether any of its input is simulated.';
COMMENT ON COLUMN results.latest_run.finding IS 'The result in plain words.';
COMMENT ON COLUMN results.latest_run.finished_at IS 'When it ended.';
