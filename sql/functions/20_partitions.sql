-- Each dataset of core.shot or core.crime is a partition in the schema core_partitions. Only a
-- table's owner can add one, so these functions do it for the etl role. Attaching a partition
-- takes no lock that a reader waits for.

CREATE OR REPLACE FUNCTION core.partition_name(parent regclass, dataset text) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT relname || '_' || left(encode(sha256(convert_to(dataset, 'UTF8')), 'hex'), 16)
    FROM pg_class WHERE oid = parent AND relkind = 'p' AND relnamespace = 'core'::regnamespace
$$;

COMMENT ON FUNCTION core.partition_name IS 'The name of a dataset''s partition of a core table.';


CREATE OR REPLACE FUNCTION core.create_partition(parent regclass, dataset text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    name text := core.partition_name(parent, dataset);
    id text := (SELECT attname FROM pg_attribute WHERE attrelid = parent AND attidentity <> '');
BEGIN
    IF to_regclass(format('core_partitions.%I', name)) IS NOT NULL THEN
        RETURN NULL;
    END IF;
    -- The check spares the scan that attaching would make.
    EXECUTE format(
        'CREATE TABLE core_partitions.%1$I (LIKE %2$s INCLUDING DEFAULTS INCLUDING COMMENTS,
             CONSTRAINT own_dataset CHECK (dataset = %3$L));
         ALTER TABLE core_partitions.%1$I ALTER %4$I SET DEFAULT nextval(%5$L);
         COMMENT ON TABLE core_partitions.%1$I IS %6$L;
         GRANT INSERT ON core_partitions.%1$I TO gvatlas_etl',
        name, parent, dataset, id, pg_get_serial_sequence(parent::text, id),
        format('The rows of %s in the dataset %s.', parent, dataset)
    );
    RETURN name;
END
$$;

COMMENT ON FUNCTION core.create_partition IS
    'Makes a dataset''s partition, unattached and unindexed. Returns its name, or null if it exists.';


CREATE OR REPLACE FUNCTION core.attach_partition(parent regclass, dataset text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET default_statistics_target = 30 SET max_parallel_maintenance_workers = 0
AS $$
BEGIN
    EXECUTE format(
        'ALTER TABLE core_partitions.%1$I ALTER %4$I DROP DEFAULT;
         ALTER TABLE %2$s ATTACH PARTITION core_partitions.%1$I FOR VALUES IN (%3$L);
         ALTER TABLE core_partitions.%1$I DROP CONSTRAINT own_dataset;
         ANALYZE core_partitions.%1$I',
        core.partition_name(parent, dataset), parent, dataset,
        (SELECT attname FROM pg_attribute WHERE attrelid = parent AND attidentity <> '')
    );
END
$$;

COMMENT ON FUNCTION core.attach_partition IS 'Indexes a new partition and attaches it.';


-- Dropping a partition needs the whole table for an instant. Waiting for it would make readers
-- queue, so a partition whose table is in use stays, empty, and a later load fills it again.
CREATE OR REPLACE FUNCTION core.drop_partition(parent regclass, dataset text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    EXECUTE format('LOCK TABLE ONLY %s NOWAIT', parent);
    IF NOT EXISTS (SELECT FROM core.dataset d WHERE d.dataset = drop_partition.dataset) THEN
        EXECUTE format('LOCK TABLE core_partitions.%1$I NOWAIT; DROP TABLE core_partitions.%1$I',
                       core.partition_name(parent, dataset));
    END IF;
EXCEPTION WHEN lock_not_available OR undefined_table THEN
    NULL;
END
$$;

COMMENT ON FUNCTION core.drop_partition IS
    'Drops the partition of a deleted dataset, unless its table is in use.';


-- A dataset that is inserted with plain SQL can take rows at once.
CREATE OR REPLACE FUNCTION core.provide_partition() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    parent regclass := CASE NEW.kind WHEN 'shots' THEN 'core.shot' ELSE 'core.crime' END;
BEGIN
    IF core.create_partition(parent, NEW.dataset) IS NOT NULL THEN
        PERFORM core.attach_partition(parent, NEW.dataset);
    END IF;
    RETURN NULL;
END
$$;

COMMENT ON FUNCTION core.provide_partition IS 'Gives a new dataset of events its partition.';

CREATE OR REPLACE TRIGGER provide_partition AFTER INSERT ON core.dataset
FOR EACH ROW WHEN (NEW.kind IN ('shots', 'crimes')) EXECUTE FUNCTION core.provide_partition();
