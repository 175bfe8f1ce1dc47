-- A live run's process holds an advisory lock on its run_id. A running run whose lock is free
-- has lost its process, and will never finish.
CREATE OR REPLACE FUNCTION results.fail_abandoned_runs() RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    UPDATE results.run
    SET status = 'failed', error = 'The process ended before the run did.'
    WHERE status = 'running' AND run_id NOT IN (
        SELECT objid::bigint FROM pg_locks
        WHERE locktype = 'advisory' AND classid = hashtext('gvatlas run')::oid AND objsubid = 2
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    )
$$;

COMMENT ON FUNCTION results.fail_abandoned_runs IS
    'Marks as failed each running run whose process has ended.';
