"""A streets dataset in memory. A street's geometry is unpacked when an address first needs it."""

from collections import defaultdict
from functools import cache

import polars as pl
import shapely

from gvatlas_etl.geocoding.addresses import house_number
from gvatlas_etl.geocoding.names import Street, StreetIndex, readings
from gvatlas_etl.geocoding.places import Places, from_columns
from gvatlas_etl.geocoding.roads import Line, Road
from gvatlas_etl.geocoding.words import clean, split

NUMBERS = ("number", "left_from", "left_to", "right_from", "right_to")
PLACES = ("left_city", "left_zip", "right_city", "right_zip", "state")


class Reference:
    """The streets that addresses are matched to."""

    def __init__(self, streets: pl.DataFrame) -> None:
        """Index a frame with the columns of `core.street`; `geom` holds WKB in EPSG:4326."""
        absent = [name for name in (*NUMBERS, *PLACES) if name not in streets.columns]
        self._rows = (
            streets.with_columns(pl.lit(None).alias(name) for name in absent)
            .select("name", "geom", pl.col(*NUMBERS, *PLACES).cast(pl.String))
            .drop_nulls(["name", "geom"])
            .sort("name", maintain_order=True)
            .rechunk()
        )
        self._slices: dict[Street, list[tuple[int, int]]] = defaultdict(list)
        start = 0
        for name, count in self._rows.group_by("name", maintain_order=True).len().iter_rows():
            if street := next(readings(split(clean(name))), None):
                self._slices[street].append((start, count))
            start += count
        cities = pl.concat([self._rows["left_city"], self._rows["right_city"]]).unique()
        self.names = StreetIndex(self._slices)
        self.places = Places(from_columns(city, None, None).city for city in cities)
        self.road = cache(self._road)

    def _road(self, street: Street) -> Road:
        road = Road()
        for start, count in self._slices[street]:
            rows = self._rows[start : start + count].rows()
            shapes = shapely.from_wkb([row[1] for row in rows])
            points = list(map(tuple, shapely.get_coordinates(shapes).tolist()))
            ends = shapely.get_num_coordinates(shapes).cumsum().tolist()
            for row, begin, end in zip(rows, [0, *ends], ends, strict=False):
                number, left_from, left_to, right_from, right_to = map(house_number, row[2:7])
                left_city, left_zip, right_city, right_zip, state = row[7:]
                left = from_columns(left_city, state, left_zip)
                right = from_columns(right_city, state, right_zip)
                if end - begin > 1:
                    line = Line(points[begin:end], (left, right))
                    road.add_line(line, (left_from, left_to), (right_from, right_to))
                elif end > begin and number is not None:
                    road.add_house(Line(points[begin:end], (left,)), number)
        return road
