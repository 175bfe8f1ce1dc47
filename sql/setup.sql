-- The one step that may need a superuser: the extension and the roles. Each statement runs only
-- if its work is still to do, so a member of gvatlas_owner can run the file again.

CREATE EXTENSION IF NOT EXISTS postgis;

DO $$
DECLARE
    duty text;
BEGIN
    FOREACH duty IN ARRAY
        '{gvatlas_owner, gvatlas_etl, gvatlas_steward, gvatlas_analyst, gvatlas_gis}'::text[]
    LOOP
        IF to_regrole(duty) IS NULL THEN
            EXECUTE format('CREATE ROLE %I', duty);
        END IF;
        -- The owner can act in every other role.
        IF NOT pg_has_role('gvatlas_owner', duty, 'USAGE') THEN
            EXECUTE format('GRANT %I TO gvatlas_owner', duty);
        END IF;
    END LOOP;

    IF NOT pg_has_role('gvatlas_owner', 'USAGE') THEN
        GRANT gvatlas_owner TO CURRENT_USER;
    END IF;
    IF NOT has_database_privilege('gvatlas_owner', current_database(), 'CREATE') THEN
        EXECUTE format('GRANT CREATE ON DATABASE %I TO gvatlas_owner', current_database());
    END IF;
END
$$;
