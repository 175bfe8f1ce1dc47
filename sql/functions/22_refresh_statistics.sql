-- Until a table is analysed, the planner takes a new dataset for one row, and joins on it take
-- quadratic time. Only a table's owner can analyse it.
CREATE OR REPLACE FUNCTION core.refresh_statistics(target text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    EXECUTE format('ANALYZE (SKIP_LOCKED) %s', target::regclass);
END
$$;

COMMENT ON FUNCTION core.refresh_statistics IS 'Analyses a table that has gained a dataset or a run.';
