-- Which tracts' residents bought the most firearms for their number, in the last published year?
-- Hidden counts are null, so a sum over tracts is too low.
SELECT year, geoid, sales, sales_per_1000
FROM gis.tract_sales
WHERE dataset = 'demo_sales' AND sales IS NOT NULL
    AND year = (SELECT max(year) FROM core.tract_sales WHERE dataset = 'demo_sales')
ORDER BY sales_per_1000 DESC NULLS LAST LIMIT 10;
