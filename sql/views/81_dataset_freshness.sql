CREATE OR REPLACE VIEW core.dataset_freshness AS
SELECT d.dataset, d.kind, d.synthetic,
       (SELECT max(loaded_at) FROM core.load WHERE dataset = d.dataset) AS loaded_at,
       d.changed_at,
       extract(epoch FROM now() - d.changed_at)::double precision / 86400 AS unchanged_days,
       CASE d.kind
           WHEN 'shots' THEN (SELECT max(occurred_at) FROM core.shot WHERE dataset = d.dataset)
           WHEN 'crimes' THEN (SELECT max(occurred_at) FROM core.crime WHERE dataset = d.dataset)
       END AS latest_event_at,
       last_step.status AS step_status, last_step.message AS step_message
FROM core.dataset AS d
LEFT JOIN LATERAL (
    SELECT status, message FROM results.job_step WHERE dataset = d.dataset
    ORDER BY job_id DESC, status = 'succeeded', started_at DESC LIMIT 1
) AS last_step ON true;

COMMENT ON VIEW core.dataset_freshness IS 'How current each dataset is.';
COMMENT ON COLUMN core.dataset_freshness.dataset IS 'The dataset''s name.';
COMMENT ON COLUMN core.dataset_freshness.kind IS 'What its rows are.';
COMMENT ON COLUMN core.dataset_freshness.synthetic IS 'Whether gvatlas simulated it.';
COMMENT ON COLUMN core.dataset_freshness.loaded_at IS 'When its last load began.';
COMMENT ON COLUMN core.dataset_freshness.changed_at IS 'When a load or a deletion last changed it.';
COMMENT ON COLUMN core.dataset_freshness.unchanged_days IS 'The days since then.';
COMMENT ON COLUMN core.dataset_freshness.latest_event_at IS 'The time of its latest shot or crime.';
COMMENT ON COLUMN core.dataset_freshness.step_status IS
    'How the last job that tried to load it fared; null if none has.';
COMMENT ON COLUMN core.dataset_freshness.step_message IS 'What that step did, or why it failed.';
