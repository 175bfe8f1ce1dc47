-- A Hawkes run's intensity at its posterior means, in events per square kilometre and hour.
--
-- `triggered` is the model's own sum, as models/hawkes/kernel.py has it, over the fitted events of
-- earlier ticks of the clock. It is null outside the fitted period.
--
-- `background` is coarser than the model's: its mean over the 250 m cell and the period, times its
-- zone's level in that hour. It is null where and when the run observed nothing.
CREATE OR REPLACE FUNCTION results.hawkes_intensity(
    run integer, lon double precision, lat double precision, at timestamptz,
    OUT background double precision, OUT triggered double precision, OUT intensity double precision
)
LANGUAGE plpgsql STABLE STRICT
AS $$
DECLARE
    here geometry := core.point_at(lon, lat);
    origin timestamptz;
    hours integer;
    hour integer;
    theta double precision;
    sigma double precision;
    timescale double precision;
    tick double precision;
    variance_x double precision;
    variance_y double precision;
    this_tick timestamptz;
    reach geometry;
BEGIN
    SELECT starts_at, cardinality(hourly) INTO origin, hours
    FROM results.background_zone WHERE run_id = run AND zone = 1;
    IF NOT FOUND THEN
        PERFORM results.require_run(run, 'hawkes');
        RAISE EXCEPTION 'Run % is a sensitivity analysis, which stores no events.', run;
    END IF;
    IF at < origin OR at >= origin + hours * interval '1 hour' THEN
        RETURN;
    END IF;

    hour := floor(extract(epoch FROM at - origin) / 3600) + 1;
    SELECT nullif(sum(part.events * z.hourly[hour]), 0) INTO background
    FROM (
        SELECT zones, zone_events_per_km2 FROM results.background_cell
        WHERE run_id = run AND ST_Intersects(geom, here) ORDER BY expected LIMIT 1
    ) cell
    CROSS JOIN unnest(zones, zone_events_per_km2) AS part(zone, events)
    JOIN results.background_zone z ON (z.run_id, z.zone) = (run, part.zone);

    SELECT max(mean) FILTER (WHERE name = 'theta'), max(mean) FILTER (WHERE name = 'sigma_m'),
           max(mean) FILTER (WHERE name = 'timescale_minutes') * 60
    INTO theta, sigma, timescale
    FROM results.parameter WHERE run_id = run;
    SELECT max(value) FILTER (WHERE name = 'time_precision_seconds'),
           sigma ^ 2 + max(value) FILTER (WHERE name = 'precision_east_m') ^ 2 / 6,
           sigma ^ 2 + max(value) FILTER (WHERE name = 'precision_north_m') ^ 2 / 6
    INTO tick, variance_x, variance_y
    FROM results.metric WHERE run_id = run;
    this_tick := date_bin(tick * interval '1 second', at, origin);
    -- Beyond 8 standard deviations or 32 time scales, the kernel is under 1e-13 of its peak.
    reach := core.box_around(here, 8 * sqrt(greatest(variance_x, variance_y)));

    -- An exponent is capped because PostgreSQL makes an error of an underflow.
    SELECT coalesce(sum(exp(-least(
               (metres * sin(bearing)) ^ 2 / (2 * variance_x)
               + (metres * cos(bearing)) ^ 2 / (2 * variance_y) + (lag - tick) / timescale, 100
           ))), 0)
           * theta / (2 * pi() * sqrt(variance_x * variance_y))
           * ((1 - exp(-least(tick / timescale, 100))) * timescale / tick) ^ 2 / timescale
           * 1e6 * 3600
    INTO triggered
    FROM (
        SELECT ST_Distance(geom::geography, here::geography) AS metres,
               coalesce(ST_Azimuth(geom::geography, here::geography), 0) AS bearing,
               ceil(extract(epoch FROM this_tick - occurred_at) / tick) * tick AS lag
        FROM results.event_trigger
        WHERE run_id = run AND geom && reach AND occurred_at < this_tick
            AND occurred_at >= this_tick - (tick + 32 * timescale) * interval '1 second'
    ) earlier;
    intensity := background + triggered;
END
$$;

COMMENT ON FUNCTION results.hawkes_intensity IS
    'A Hawkes run''s events per km² and hour at a place and time. The background is by 250 m cell.';
