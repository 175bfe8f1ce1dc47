-- Comments on a view and its columns. A column takes its comment from `own`, or else from the
-- column of the same name in the first of `sources` that has one.
CREATE OR REPLACE PROCEDURE gvatlas.describe_view(
    target regclass, summary text, sources regclass[], own jsonb DEFAULT '{}'
)
LANGUAGE plpgsql
AS $$
DECLARE
    field name;
BEGIN
    EXECUTE format('COMMENT ON VIEW %s IS %L', target, summary);
    FOR field IN SELECT attname FROM pg_attribute WHERE attrelid = target LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', target, field, coalesce(own ->> field, (
            SELECT col_description(attrelid, attnum) FROM pg_attribute
            WHERE attrelid = ANY (sources) AND attname = field
            ORDER BY array_position(sources, attrelid::regclass) LIMIT 1
        )));
    END LOOP;
END
$$;
