-- What the analysts' functions share. A slip in a name is an error, because an empty answer would
-- read as "none".

CREATE OR REPLACE FUNCTION core.require_dataset(name text, VARIADIC kinds text[]) RETURNS void
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM core.dataset WHERE dataset = name AND kind = ANY (kinds)) THEN
        RAISE EXCEPTION 'There is no dataset of % named %.',
            array_to_string(kinds, ' or '), quote_nullable(name);
    END IF;
END
$$;

COMMENT ON FUNCTION core.require_dataset IS 'Fails unless a dataset of one of the kinds exists.';


CREATE OR REPLACE FUNCTION results.require_run(run integer, wanted text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM results.run r
        WHERE r.run_id = run AND r.status = 'succeeded' AND r.model = coalesce(wanted, r.model)
    ) THEN
        RAISE EXCEPTION 'There is no successful % numbered %.', concat_ws(' ', wanted, 'run'), run;
    END IF;
END
$$;

COMMENT ON FUNCTION results.require_run IS 'Fails unless a run succeeded and is of the model.';


CREATE OR REPLACE FUNCTION results.latest_run_id(model text, name text) RETURNS integer
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    latest integer := (
        SELECT r.run_id FROM results.latest_run r
        WHERE r.model = latest_run_id.model AND r.name = latest_run_id.name
    );
BEGIN
    IF latest IS NULL THEN
        RAISE EXCEPTION 'No % run has succeeded under the name %.', model, quote_nullable(name);
    END IF;
    RETURN latest;
END
$$;

COMMENT ON FUNCTION results.latest_run_id IS
    'The number of the latest successful run of a model and name.';


CREATE OR REPLACE FUNCTION core.point_at(lon double precision, lat double precision)
RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
BEGIN
    IF NOT (abs(lon) <= 180 AND abs(lat) <= 90) THEN
        RAISE EXCEPTION '%, % is not a longitude and a latitude, in that order.', lon, lat;
    END IF;
    RETURN ST_Point(lon, lat, 4326);
END
$$;

COMMENT ON FUNCTION core.point_at IS 'The point at a longitude and a latitude, in EPSG:4326.';


-- The spatial indexes are in degrees, so a search in metres first asks them for this box.
CREATE OR REPLACE FUNCTION core.box_around(point geometry, radius_m double precision)
RETURNS geometry
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
AS $$
DECLARE
    -- No degree of latitude is shorter than this.
    north double precision := radius_m / 110500;
    east double precision := north / cosd(least(abs(ST_Y(point)) + north, 89.999));
BEGIN
    IF radius_m < 0 THEN
        RAISE EXCEPTION 'The radius, % m, is negative.', radius_m;
    END IF;
    RETURN ST_Expand(point, CASE WHEN abs(ST_X(point)) + east > 180 THEN 360 ELSE east END, north);
END
$$;

COMMENT ON FUNCTION core.box_around IS
    'A box in degrees that holds every place within a distance of a point, for use with &&.';
