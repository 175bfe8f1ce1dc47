-- What is known about the tract at a place, and how do its neighbours compare?
SELECT * FROM results.tract_profile('demo_tracts', core.tract_at('demo_tracts', -98.266, 38.875));
