"""Reading a dataset's filtered events."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
import shapely
from numpy.typing import ArrayLike
from sqlalchemy import BigInteger, Connection, cast, extract, func, select

from gvatlas.events import EVENT_TABLES, conditions, field_text, find_dataset
from gvatlas.options import Filters
from gvatlas.tables import core

_COLUMNS = {
    "event_id": pl.Int64,
    "source_key": pl.String,
    "epoch": pl.Int64,
    "time_precision_seconds": pl.Int64,
    "lon": pl.Float64,
    "lat": pl.Float64,
}


@dataclass(frozen=True)
class Selection:
    """The filtered events in order of time, with `epoch` in whole seconds since 1970 UTC."""

    rows: pl.DataFrame
    timezone: str
    outline: shapely.Geometry | None = None
    """The polygon of `--within`, in EPSG:4326."""
    stored: int = 0
    """The dataset's events before the filters."""
    areas: dict[str, shapely.Geometry] = field(default_factory=dict)
    """The polygon of each name in the rows' `area` column, where areas are polygons."""

    def identify(self) -> Iterator[ArrayLike]:
        """Return the values for a run's fingerprint."""
        yield from (column.to_numpy() for column in self.rows.drop("event_id", "source_key"))
        yield self.timezone
        for shape in (self.outline, *self.areas.values()):
            yield shapely.get_coordinates(shapely.normalize(shape))


def read_events(
    connection: Connection, name: str, filters: Filters, *, area_field: str | None = None
) -> Selection:
    """Read the events of a dataset of shots or crimes, with a field as their `area` if asked."""
    dataset = find_dataset(connection, name, *EVENT_TABLES)
    table = EVENT_TABLES[dataset.kind]
    key = table.c.source_key
    query = (
        select(
            table.c[f"{table.name}_id"],
            key,
            cast(func.floor(extract("epoch", table.c.occurred_at)), BigInteger),
            table.c.time_precision_seconds,
            func.ST_X(table.c.geom),
            func.ST_Y(table.c.geom),
        )
        .where(*conditions(connection, table, name, filters))
        # Publishers number events as they happen, so a key orders those in the same minute.
        .order_by(table.c.occurred_at, func.length(key), key.collate("C"))
    )
    columns = dict(_COLUMNS)
    if area_field:
        query = query.add_columns(field_text(connection, table, name, area_field.lower()))
        columns["area"] = pl.String
    batches = connection.execute(query, execution_options={"yield_per": 100_000}).partitions()
    frames = [pl.DataFrame(map(tuple, batch), columns, orient="row") for batch in batches]
    union = select(func.ST_AsBinary(func.ST_Union(core.tract.c.geom)))
    outline = connection.scalar(union.where(core.tract.c.dataset == filters.within))
    stored = connection.execute(select(func.count()).where(table.c.dataset == name))
    return Selection(
        pl.concat([pl.DataFrame(schema=columns), *frames]),
        dataset.timezone,
        shapely.from_wkb(bytes(outline)) if outline else None,
        stored.scalar_one(),
    )


def with_areas(connection: Connection, selection: Selection, dataset: str) -> Selection:
    """Give each event the first polygon of a tracts dataset that holds it, as its `area`."""
    find_dataset(connection, dataset, "tracts")
    tract = core.tract.c
    query = select(tract.geoid, func.ST_AsBinary(tract.geom)).where(
        tract.dataset == dataset, tract.geom.is_not(None)
    )
    areas: dict[str, shapely.Geometry] = {
        name: shapely.from_wkb(bytes(shape))
        for name, shape in sorted(map(tuple, connection.execute(query)))
    }
    points = np.asarray(shapely.points(selection.rows.select("lon", "lat").to_numpy()))
    area, event = shapely.STRtree(points).query(list(areas.values()), predicate="intersects")
    first = np.full(len(points), len(areas))
    np.minimum.at(first, event, area)
    names = pl.Series([*areas, None], dtype=pl.String)[first]
    return replace(selection, rows=selection.rows.with_columns(area=names), areas=areas)
