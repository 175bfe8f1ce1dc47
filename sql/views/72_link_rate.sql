CREATE OR REPLACE VIEW restricted.link_rate AS
SELECT r.dataset AS recoveries_dataset, s.dataset AS sales_dataset, held.recoveries, link.linked,
    link.within_365_days, held.unidentified, held.sold - link.linked AS other_make
FROM core.dataset r
JOIN core.dataset s ON r.kind = 'recoveries' AND s.kind = 'sales' AND s.synthetic = r.synthetic
CROSS JOIN LATERAL (
    SELECT count(*) AS linked,
        count(*) FILTER (WHERE recovery_date - sale_date <= 365) AS within_365_days
    FROM restricted.linked_recovery
    WHERE dataset = r.dataset AND sales_dataset = s.dataset
) link
CROSS JOIN LATERAL (
    SELECT count(*) AS recoveries,
        count(*) FILTER (WHERE make IS NULL OR serial_hash IS NULL) AS unidentified,
        count(*) FILTER (WHERE make IS NOT NULL AND EXISTS (
            SELECT FROM restricted.sale
            WHERE serial_hash = recovery.serial_hash AND dataset || '' = s.dataset
                AND sale_date <= recovery_date AND transaction_type <> 'denial'
        )) AS sold
    FROM restricted.recovery
    WHERE dataset = r.dataset
) held
WHERE held.recoveries > 0;

COMMENT ON VIEW restricted.link_rate IS
    'How many recoveries link to a sale, for each pair of datasets, both real or both synthetic.';
COMMENT ON COLUMN restricted.link_rate.recoveries_dataset IS 'The recoveries dataset.';
COMMENT ON COLUMN restricted.link_rate.sales_dataset IS 'The sales dataset.';
COMMENT ON COLUMN restricted.link_rate.recoveries IS 'The recoveries.';
COMMENT ON COLUMN restricted.link_rate.linked IS 'Those that link to a sale.';
COMMENT ON COLUMN restricted.link_rate.within_365_days IS 'Those linked to a sale that recent.';
COMMENT ON COLUMN restricted.link_rate.unidentified IS 'Those with no make or no serial.';
COMMENT ON COLUMN restricted.link_rate.other_make IS
    'Those whose serial was sold only under other makes: by chance, or by a spelling not in the table.';
