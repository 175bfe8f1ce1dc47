-- Drops the schemas in gvatlas.schemas to make way for a backup, in the restore's transaction.
-- It refuses to lose anything unless gvatlas.replace is true, and to touch any other schema.

SELECT pg_advisory_xact_lock(hashtext('gvatlas schema'));
SET LOCAL lock_timeout = '10s';

DO $$
DECLARE
    schemas text[] := current_setting('gvatlas.schemas');
    relation record;
    in_use boolean;
    others text[];
    name text;
BEGIN
    -- A fit holds no table while it computes, and would publish into the restored database.
    IF EXISTS (
        SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE locktype = 'advisory' AND datname = current_database() AND pid <> pg_backend_pid()
    ) THEN
        RAISE 'A load, a fit or an upgrade is running. Wait for it to end.';
    END IF;

    FOR relation IN
        SELECT oid::regclass AS name, relkind, relowner <> 'gvatlas_owner'::regrole AS personal
        FROM pg_class
        WHERE relnamespace IN (SELECT oid FROM pg_namespace WHERE nspname = ANY (schemas))
            AND relkind IN ('r', 'v', 'm') AND relname <> 'alembic_version'
            AND NOT current_setting('gvatlas.replace')::boolean
    LOOP
        in_use := relation.personal;
        IF relation.relkind = 'r' AND NOT in_use THEN
            EXECUTE format('LOCK TABLE %s', relation.name);
            EXECUTE format('SELECT EXISTS (SELECT FROM %s)', relation.name) INTO in_use;
        END IF;
        IF in_use THEN
            RAISE 'The database already holds data, such as %. Restore into a new GVATLAS_HOME, '
                'or give --replace to discard all that it holds.', relation.name;
        END IF;
    END LOOP;

    others := ARRAY(
        SELECT format('%I.%I', nspname, relname)
        FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname <> ALL (schemas) AND nspname !~ '^pg_'
    );
    FOREACH name IN ARRAY schemas LOOP
        EXECUTE format('DROP SCHEMA %I CASCADE', name);
    END LOOP;
    FOR name IN
        SELECT unnest(others) EXCEPT
        SELECT format('%I.%I', nspname, relname)
        FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
    LOOP
        RAISE '% depends on gvatlas''s tables, and no backup holds it. Drop it first.', name;
    END LOOP;
END
$$;
