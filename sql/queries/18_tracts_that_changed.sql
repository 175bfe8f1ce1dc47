-- Which ten tracts' relative risks moved most between the first fit of a name and the latest?
SELECT * FROM results.compare_tract_risk(
    (SELECT min(run_id) FROM results.run
     WHERE model = 'bym' AND name = 'demo_tracts' AND status = 'succeeded'),
    results.latest_run_id('bym', 'demo_tracts')
)
ORDER BY abs(ln(ratio)) DESC NULLS LAST, geoid LIMIT 10;
