-- Only a table's owner can analyse it, and the queries that follow a first load need statistics.
CREATE OR REPLACE FUNCTION restricted.refresh_statistics(table_name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    EXECUTE format('ANALYZE (SKIP_LOCKED) restricted.%I', table_name);
END
$$;

COMMENT ON FUNCTION restricted.refresh_statistics IS 'Analyses a table of restricted.';
