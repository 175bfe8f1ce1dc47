"""Writing a load's rows: COPY to a staging table, then a merge that skips unchanged rows."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, Table, TableClause, func, select
from sqlalchemy.dialects.postgresql import REGCLASS

from gvatlas.database.bulk import copy_batches, refresh_statistics
from gvatlas_etl.job import Job

Condition = ColumnElement[bool]


def upsert(job: Job, table: Table, batches: Iterable[pl.DataFrame], key: Sequence[str]) -> None:
    """Store rows in the job's dataset, and count them. --replace removes its other rows.

    The batches have columns of the table, without `dataset`, and each `key` once.
    """
    if job.partition:
        fill_partition(job, table, batches)
    else:
        staged = stage(job, table, batches)
        merge(job, table, staged, key, mirror=sa.true() if job.options.replace else None)


def stage(job: Job, table: Table, batches: Iterable[pl.DataFrame]) -> TableClause:
    """Copy rows into a temporary table with the same types as a table's columns."""
    job.refuse_if_unreadable(*job.reasons())
    remaining = iter(batches)
    first = next(remaining)
    columns = [sa.column(name, table.c[name].type) for name in first.columns]
    staged = sa.table(f"staged_{table.name}", *columns)
    names = ", ".join(f'"{name}"' for name in first.columns)
    job.connection.exec_driver_sql(
        f"DROP TABLE IF EXISTS pg_temp.{staged.name};"
        f"CREATE TEMPORARY TABLE {staged.name} ON COMMIT DROP AS "
        f"SELECT {names} FROM {table.fullname} WITH NO DATA"
    )
    copy_batches(job.connection, staged, chain([first], remaining))
    job.connection.exec_driver_sql(
        f"SET LOCAL default_statistics_target = 10; ANALYZE {staged.name};"
        "SET LOCAL work_mem = '256MB'"
    )
    return staged


def merge(
    job: Job,
    table: Table,
    staged: TableClause,
    key: Sequence[str],
    *,
    within: Sequence[Condition] = (),
    mirror: Condition | None = None,
    updates: Mapping[str, ColumnElement[Any]] | None = None,
) -> None:
    """Update the stored rows that differ from staged ones, insert the new, and count each.

    `within` narrows the stored rows that take part. Of those, the ones that meet `mirror` are
    deleted if they are not staged. `updates` gives a column a value other than the staged one.
    """
    execute = job.connection.execute
    ours = [table.c.dataset == job.dataset, *within]
    same = [*ours, *(table.c[name] == staged.c[name] for name in key)]
    total = execute(select(func.count()).select_from(staged)).scalar_one()
    matched = execute(select(func.count()).select_from(staged).where(*same)).scalar_one()
    if mirror is not None:
        absent = ~sa.exists().select_from(staged).where(*same).correlate(table)
        job.deleted += execute(sa.delete(table).where(*ours, mirror, absent)).rowcount
    values: dict[str, ColumnElement[Any]] = {c.name: c for c in staged.c if c.name not in key}
    values |= updates or {}
    updated = 0
    if matched and values:
        changed = sa.or_(*(table.c[name].is_distinct_from(new) for name, new in values.items()))
        updated = execute(sa.update(table).where(*same, changed).values(values)).rowcount
    if matched < total:
        # A plain column, because GeoAlchemy wraps a selected geometry in ST_AsEWKB.
        new: sa.Select[*tuple[Any, ...]] = select(
            sa.literal(job.dataset), *(sa.column(c.name) for c in staged.c)
        )
        new = new.select_from(staged)
        if matched:
            new = new.where(~sa.exists().select_from(table).where(*same).correlate(staged))
        first = is_empty(job, table)
        execute(sa.insert(table).from_select(["dataset", *staged.c.keys()], new))
        if first:
            refresh_statistics(job.connection, table, total)
    job.inserted += total - matched
    job.updated += updated
    job.unchanged += matched - updated


def is_empty(job: Job, table: Table) -> bool:
    """Return whether a table has no row of the job's dataset."""
    return not job.connection.scalar(select(sa.exists().where(table.c.dataset == job.dataset)))


def is_partitioned(table: Table) -> bool:
    """Return whether a table has a partition for each dataset."""
    return bool(table.dialect_options["postgresql"]["partition_by"])


def create_partition(connection: Connection, table: Table, dataset: str) -> str | None:
    """Make an unattached partition for a new dataset, if its table wants one; return its name."""
    if not is_partitioned(table):
        return None
    name: str | None = connection.scalar(func.core.create_partition(_oid(table), dataset))
    return name


def fill_partition(job: Job, table: Table, batches: Iterable[pl.DataFrame]) -> None:
    """Copy a new dataset's rows straight into its partition, which has no index yet."""
    partition = sa.table(
        str(job.partition), *(sa.column(c.name, c.type) for c in table.c), schema="core_partitions"
    )
    named = (batch.with_columns(dataset=pl.lit(job.dataset)) for batch in batches)
    job.inserted += copy_batches(job.connection, partition, named, freeze=True)


def attach_partition(connection: Connection, table: Table, dataset: str) -> None:
    """Index a new partition and make it part of its table."""
    connection.execute(select(func.core.attach_partition(_oid(table), dataset)))


def drop_partition(connection: Connection, table: Table, dataset: str) -> None:
    """Drop a deleted dataset's empty partition, unless that would make a reader wait."""
    if is_partitioned(table):
        connection.execute(select(func.core.drop_partition(_oid(table), dataset)))


def _oid(table: Table) -> ColumnElement[Any]:
    return sa.cast(table.fullname, REGCLASS)
