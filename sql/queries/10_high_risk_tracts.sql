-- Which tracts are almost surely at raised risk?
SELECT geoid, observed, expected, relative_risk, q025, q975, geom
FROM gis.tract_risk
WHERE run_name = 'demo_tracts' AND exceedance_probability > 0.95
ORDER BY relative_risk DESC;
