-- What is the risk, with its interval, of all the tracts within 2 km of a place?
SELECT * FROM results.group_risk(
    results.latest_run_id('bym', 'demo_tracts'),
    ARRAY(
        SELECT geoid FROM core.tract
        WHERE dataset = 'demo_tracts'
            AND ST_DWithin(geom::geography, core.point_at(-98.266, 38.875)::geography, 2000)
    )
);
