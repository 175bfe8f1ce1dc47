-- How does the latest fit of a name differ from the first?
SELECT * FROM results.compare_runs(
    (SELECT min(run_id) FROM results.run
     WHERE model = 'hawkes' AND name = 'demo_shots' AND status = 'succeeded'),
    results.latest_run_id('hawkes', 'demo_shots')
);
