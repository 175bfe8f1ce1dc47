"""Finding a dataset's events. One set of filters serves every command that selects events."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, Text, cast, exists, func, select

from gvatlas.errors import InputError
from gvatlas.options import Filters
from gvatlas.tables import core

EVENT_TABLES = {"shots": core.shot}
_FIELDS = ("type", "class", "firearm", "premise")


def find_dataset(connection: Connection, name: str, *kinds: str) -> Row[Any]:
    """Return a dataset's row of `core.dataset`, which must be of one of the given kinds."""
    datasets = connection.execute(select(core.dataset).order_by(core.dataset.c.dataset)).all()
    wanted = " or ".join(kinds)
    found = next((row for row in datasets if row.dataset == name), None)
    if found is None:
        names = ", ".join(row.dataset for row in datasets if row.kind in kinds) or "none"
        raise InputError(f"There is no dataset named {name!r}. Datasets of {wanted}: {names}.")
    if found.kind not in kinds:
        raise InputError(f"The dataset {name!r} holds {found.kind}, not {wanted}.")
    return found


def conditions(
    connection: Connection, table: Table, dataset: str, filters: Filters
) -> list[ColumnElement[bool]]:
    """Return the WHERE conditions that pick a dataset's filtered rows from its table."""
    picked = [table.c.dataset == dataset]
    if filters.start:
        picked.append(table.c.local_time >= filters.start)
    if filters.end:
        picked.append(table.c.local_time < filters.end + timedelta(days=1))
    if filters.within:
        find_dataset(connection, filters.within, "tracts")
        area = core.tract.alias("area")
        inside = func.ST_Intersects(area.c.geom, table.c.geom)
        picked.append(exists().where(area.c.dataset == filters.within, inside))
    alternatives = defaultdict(list)
    for condition in filters.where:
        field, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where takes FIELD=VALUE, not {condition!r}.")
        alternatives[field.strip().lower()].append(func.lower(value.strip()))
    for field, values in alternatives.items():
        picked.append(func.lower(_field(connection, table, dataset, field)).in_(values))
    return picked


def _field(connection: Connection, table: Table, dataset: str, name: str) -> ColumnElement[str]:
    own = [field for field in _FIELDS if field in table.c]
    if name in own:
        return cast(table.c[name], Text)
    headers = select(func.jsonb_object_keys(table.c.kept)).where(table.c.dataset == dataset)
    kept = {header.lower(): header for header in connection.scalars(headers.distinct())}
    if name not in kept:
        raise InputError(
            f"The dataset {dataset!r} has no field {name!r}. It has: "
            f"{', '.join([*own, *sorted(kept.values())])}. `load --keep` stores other columns."
        )
    return cast(table.c.kept[kept[name]].astext, Text)
