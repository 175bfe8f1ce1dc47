-- How do I get one row a tract, with chosen measures as columns?
SELECT tract_id, geoid,
       max(value) FILTER (WHERE measure = 'events') AS events,
       max(value) FILTER (WHERE measure = 'outlet_density') AS outlet_density,
       geom
FROM core.tract JOIN core.tract_measure USING (dataset, geoid)
WHERE dataset = 'demo_tracts'
GROUP BY tract_id, geoid ORDER BY geoid;
