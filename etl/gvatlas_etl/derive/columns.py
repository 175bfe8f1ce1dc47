"""A tracts dataset's measures as columns of numbers, in the order of its GEOIDs."""

from difflib import get_close_matches
from typing import Any

import numpy as np
from geoalchemy2 import Geography
from sqlalchemy import ColumnElement, Connection, cast, func, select

from gvatlas.errors import InputError
from gvatlas.events import find_dataset
from gvatlas.tables import core
from gvatlas_etl.derive.expression import Column

_OF_THE_TRACT: dict[str, ColumnElement[Any]] = {
    "population": core.tract.c.population,
    "area_km2": func.ST_Area(cast(core.tract.c.geom, Geography(geometry_type=None))) / 1e6,
}


class Columns:
    """Reads measures by name, and remembers which it read."""

    def __init__(self, connection: Connection, tracts: str) -> None:
        """Read a tracts dataset's GEOIDs and the names of its measures."""
        find_dataset(connection, tracts, "tracts")
        self._connection, self._tracts = connection, tracts
        self.geoids: list[str] = list(connection.scalars(self._by_tract(core.tract.c.geoid)))
        self.used: list[str] = []
        named = select(core.measure.c.measure).where(core.measure.c.dataset == tracts)
        self._measures = set(connection.scalars(named))

    def measure(self, written: str) -> Column:
        """Return a measure, or else `population` or `area_km2`, with NaN for null."""
        name = self._resolve(written)
        if name not in self._measures:
            return self.of_the_tract(name)
        if name not in self.used:
            self.used.append(name)
        stored = core.tract_measure
        rows = select(stored.c.geoid, stored.c.value).filter_by(dataset=self._tracts, measure=name)
        values = dict(self._connection.execute(rows).all())
        return np.array([values.get(geoid) for geoid in self.geoids], dtype=float)

    def of_the_tract(self, name: str) -> Column:
        """Return the tracts' own `population` or `area_km2`."""
        values = self._connection.scalars(self._by_tract(_OF_THE_TRACT[name])).all()
        return np.array(values, dtype=float)

    def by_geoid(self, values: Column) -> dict[str, float | None]:
        """Return a column's values by GEOID, with None for NaN."""
        pairs = zip(self.geoids, values.tolist(), strict=True)
        return {geoid: None if np.isnan(value) else value for geoid, value in pairs}

    def _by_tract(self, column: ColumnElement[Any]) -> Any:
        tract = core.tract
        return select(column).where(tract.c.dataset == self._tracts).order_by(tract.c.geoid)

    def _resolve(self, written: str) -> str:
        names = sorted({*self._measures, *_OF_THE_TRACT})
        if written in names:
            return written
        same = [name for name in names if name.casefold() == written.casefold()]
        if len(same) == 1:
            return same[0]
        ending = [name for name in names if name.casefold().endswith(written.casefold())]
        close = same or ending[:5] or get_close_matches(written, names, n=5)
        hint = f"The nearest names: {', '.join(close)}." if close else "core.measure lists them."
        raise InputError(f"The dataset {self._tracts!r} has no measure {written!r}. {hint}")
