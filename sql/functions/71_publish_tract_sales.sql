-- The summaries are stored, and no open view reads `restricted`: EXPLAIN ANALYZE on such a view
-- would count the hidden rows for anyone.

-- A count is shown if at least 11 purchasers stand behind it. A reader may know the total, so the
-- hidden tracts together must hold 11 too, or the smallest of the others joins them. A null geoid
-- stands for the sales with no tract, whose number a load reports; so they give no cover.
CREATE OR REPLACE FUNCTION restricted.shown_counts(
    geoids text[], counts bigint[], purchasers bigint[]
) RETURNS TABLE (geoid text, shown bigint)
LANGUAGE sql IMMUTABLE
AS $$
    WITH cell AS (
        SELECT *, geoid IS NOT NULL AND people >= 11 AS safe
        FROM unnest(geoids, counts, purchasers) AS given(geoid, n, people)
    )
    SELECT geoid, n FROM cell WHERE safe
    ORDER BY n, geoid
    OFFSET (
        SELECT (count(*) > 0 AND coalesce(sum(people) FILTER (WHERE geoid IS NOT NULL), 0) < 11)::int
        FROM cell WHERE NOT safe AND n > 0
    )
$$;

COMMENT ON FUNCTION restricted.shown_counts IS 'Those of a year''s counts by tract that may be shown.';


-- A mistyped date must not pass for years of records, so thin months at either end do not count.
CREATE OR REPLACE FUNCTION restricted.usual_span(
    days date[], counts bigint[], OUT first_day date, OUT last_day date
) LANGUAGE sql IMMUTABLE
AS $$
    WITH monthly AS (
        SELECT min(day) AS earliest, max(day) AS latest, sum(n) AS n
        FROM unnest(days, counts) AS given(day, n) GROUP BY date_trunc('month', day::timestamp)
    )
    SELECT min(earliest), max(latest) FROM monthly
    WHERE n >= (SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY n) / 10 FROM monthly)
$$;

COMMENT ON FUNCTION restricted.usual_span IS
    'The first and last days of the months with at least a tenth of the median month''s records.';


-- A year is published once, because two versions of it would differ by a few sales. It must have
-- ended, and the sales must run from its January through its last day. With recoveries, it waits
-- until they cover its last sale's 365 days.
CREATE OR REPLACE FUNCTION restricted.publish_tract_sales(
    sales_dataset text, recoveries_dataset text DEFAULT NULL
) RETURNS TABLE (published_year integer, tracts_shown integer, tracts_hidden integer)
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    areas text := (SELECT tracts FROM restricted.sale_source WHERE dataset = sales_dataset);
    first_sale date;
    last_sale date;
    first_recovery date;
    last_recovery date;
BEGIN
    PERFORM core.require_dataset(sales_dataset, 'sales');
    IF areas IS NULL THEN
        RAISE EXCEPTION 'The sales % were loaded without --tracts.', quote_literal(sales_dataset);
    END IF;
    SELECT (restricted.usual_span(array_agg(day), array_agg(n))).* INTO first_sale, last_sale
    FROM (
        SELECT sale_date, count(*) FROM restricted.sale WHERE dataset = sales_dataset GROUP BY 1
    ) AS daily(day, n);
    IF recoveries_dataset IS NOT NULL THEN
        PERFORM core.require_dataset(recoveries_dataset, 'recoveries');
        SELECT (restricted.usual_span(array_agg(day), array_agg(n))).*
        INTO first_recovery, last_recovery
        FROM (
            SELECT recovery_date, count(*) FROM restricted.recovery
            WHERE dataset = recoveries_dataset GROUP BY 1
        ) AS daily(day, n);
        last_recovery := least(last_recovery, current_date - 1);
    END IF;

    RETURN QUERY
    WITH due AS (
        SELECT year FROM generate_series(
            extract(year FROM first_sale - 31)::integer + 1,
            extract(year FROM least(last_sale, last_recovery - 365, current_date - 1) + 1)::integer - 1
        ) AS year
        EXCEPT SELECT year FROM core.tract_sales WHERE dataset = sales_dataset
    ), hit AS MATERIALIZED (
        SELECT DISTINCT l.sale_id FROM restricted.linked_recovery l
        WHERE l.dataset = recoveries_dataset AND l.sales_dataset = publish_tract_sales.sales_dataset
            AND l.recovery_date <= l.sale_date + 365
    ), cell AS (
        SELECT due.year, t.geoid, count(*) AS sales, count(DISTINCT purchaser_hash) AS purchasers,
               count(hit.sale_id) AS recovered,
               count(DISTINCT purchaser_hash) FILTER (WHERE hit.sale_id IS NOT NULL) AS traced
        FROM restricted.sale s
        JOIN due ON due.year = extract(year FROM s.sale_date)::integer
        LEFT JOIN core.tract t ON t.dataset = areas AND t.geoid = s.purchaser_tract
        LEFT JOIN hit USING (sale_id)
        WHERE s.dataset = sales_dataset AND s.transaction_type <> 'denial'
        GROUP BY due.year, t.geoid
    ), sold AS (
        SELECT year, (restricted.shown_counts(
            array_agg(geoid), array_agg(sales), array_agg(purchasers)
        )).*
        FROM cell GROUP BY year
    ), returned AS (
        -- Only beside a shown count of sales, and only if the difference is safe too.
        SELECT year, (restricted.shown_counts(
            array_agg(geoid), array_agg(recovered),
            array_agg(CASE WHEN sold.shown - recovered >= 11 THEN traced ELSE 0 END)
        )).*
        FROM cell LEFT JOIN sold USING (year, geoid)
        WHERE year > extract(year FROM first_recovery - 31)
        GROUP BY year
    ), added AS (
        INSERT INTO core.tract_sales (dataset, year, geoid, tracts, recoveries, sales, recovered)
        SELECT sales_dataset, year, geoid, areas, recoveries_dataset, sold.shown, returned.shown
        FROM due CROSS JOIN (SELECT geoid FROM core.tract WHERE dataset = areas) t
        LEFT JOIN sold USING (year, geoid)
        LEFT JOIN returned USING (year, geoid)
        -- The keys, and the order on disk, then say nothing about the counts.
        ORDER BY year, geoid
        RETURNING year, sales
    )
    SELECT year::integer, count(sales)::integer, (count(*) - count(sales))::integer
    FROM added GROUP BY year ORDER BY year;
END
$$;

COMMENT ON FUNCTION restricted.publish_tract_sales IS
    'Adds a sales dataset''s closed years to core.tract_sales, with small counts hidden.';
