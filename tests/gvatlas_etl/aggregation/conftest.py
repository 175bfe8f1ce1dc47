"""Synthetic tracts and events on a grid, written straight into the tables."""

import itertools

import pytest
import shapely
from sqlalchemy import insert

from gvatlas.database.connection import transaction
from gvatlas.tables import core

TABLES = {"shots": core.shot, "crimes": core.crime, "outlets": core.outlet, "tracts": core.tract}


class Grid:
    """One unit is 0.01 degrees: 866 m east and 1,110 m north."""

    def __init__(self):
        self.keys = itertools.count()

    def ewkt(self, shape):
        if shape is not None:
            return f"SRID=4326;{shapely.transform(shape, lambda xy: xy / 100 + (-77, 38.9)).wkt}"
        return None

    def store(self, name, kind, rows):
        with transaction() as connection:
            connection.execute(insert(core.dataset).values(dataset=name, kind=kind))
            columns = dict.fromkeys(key for row in rows for key in row)
            connection.execute(
                insert(TABLES[kind]), [columns | row | {"dataset": name} for row in rows]
            )

    def areas(self, name, shapes, population=lambda geoid: 200):
        rows = [
            {
                "geoid": geoid,
                "population": population(geoid),
                "geom": self.ewkt(shapely.multipolygons(shapely.get_parts(shape))),
            }
            for geoid, shape in shapes.items()
        ]
        self.store(name, "tracts", rows)

    def tracts(self, columns, rows, **keywords):
        """Make the dataset t, in which the tract 'xy' has its corner at x, y."""
        cells = itertools.product(range(columns), range(rows))
        self.areas("t", {f"{x}{y}": shapely.box(x, y, x + 1, y + 1) for x, y in cells}, **keywords)

    def row(self, x, y, **fields):
        point = None if x is None else shapely.Point(x, y)
        return {"source_key": str(next(self.keys)), "geom": self.ewkt(point), **fields}

    def crime(self, x, y, time="2020-06-15 12:00", class_="violent", **fields):
        times = {"occurred_at": f"{time}-04", "local_time": time, "time_precision_seconds": 60}
        return self.row(x, y, **{"class": class_, "offense_count": 1} | times | fields)

    def outlet(self, x, y, premises, class_, **fields):
        return self.row(
            x, y, **{"premises_key": premises, "class": class_, "active": True} | fields
        )


@pytest.fixture
def grid(database):
    return Grid()
