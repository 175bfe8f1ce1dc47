-- What is the risk, with its interval, of all the tracts within 2 km of a place?
SELECT * FROM results.group_risk(
    results.latest_run_id('bym', 'demo_tracts'),
    ARRAY(
        SELECT geoid FROM core.tract, core.point_at(-98.266, 38.875) AS here
        WHERE dataset = 'demo_tracts' AND geom && core.box_around(here, 2000)
            AND ST_DWithin(geom::geography, here::geography, 2000)
    )
);
