CREATE OR REPLACE VIEW core.event AS
SELECT shot_id AS event_id, dataset, source_key, occurred_at, local_time, type,
       NULL::text AS offense, NULL::text AS class, geom
FROM core.shot
UNION ALL
SELECT crime_id, dataset, source_key, occurred_at, local_time, type, offense, class, geom
FROM core.crime;

CALL gvatlas.describe_view('core.event', 'A shot or a crime.', '{core.crime}', '{
    "event_id": "Its shot_id or crime_id; unique within its dataset."
}');
