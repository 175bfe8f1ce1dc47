CREATE OR REPLACE VIEW results.job_history AS
SELECT job_id, project, job.status AS job_status, step, step.status, reason,
       CASE WHEN step IS NULL THEN error ELSE message END AS message, run_id,
       coalesce(step.started_at, job.started_at) AS started_at,
       extract(epoch FROM step.finished_at - step.started_at)::double precision AS seconds
FROM results.job LEFT JOIN results.job_step AS step USING (job_id)
ORDER BY job_id, step.started_at;

COMMENT ON VIEW results.job_history IS
    'Each step that `gvatlas run` did or skipped. A job that found all fresh has one row, with no step.';
COMMENT ON COLUMN results.job_history.job_id IS 'The job.';
COMMENT ON COLUMN results.job_history.project IS 'The project''s name.';
COMMENT ON COLUMN results.job_history.job_status IS 'The job''s: running, succeeded or failed.';
COMMENT ON COLUMN results.job_history.step IS 'The step''s label.';
COMMENT ON COLUMN results.job_history.status IS 'The step''s: running, succeeded, failed or skipped.';
COMMENT ON COLUMN results.job_history.reason IS 'Why it was stale, or why it was skipped.';
COMMENT ON COLUMN results.job_history.message IS 'What it did, or why it failed.';
COMMENT ON COLUMN results.job_history.run_id IS 'The run that it made.';
COMMENT ON COLUMN results.job_history.started_at IS 'When it began.';
COMMENT ON COLUMN results.job_history.seconds IS 'How long it took.';
