"""The polygons of a map with their values, few and simple enough for one page."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from gvatlas.reporting.blocks import Row
from gvatlas.reporting.reading import Reader, column

_DEGREE_M = 111_195
_LEAST_SIDE_M = 1000
_POINTS_PER_AREA = 12
_MOST_BORDERS = 1500


@dataclass(frozen=True)
class Areas:
    """Polygons in EPSG:4326, each with a row of values."""

    rows: list[Row]
    shapes: NDArray[np.object_]
    most_points: int
    side_m: int | None = None
    """The squares' side, if the rows were pooled into squares."""

    @cached_property
    def outlines(self) -> dict[str, Any]:
        """Each area's rings as whole steps of `unit` degrees, from the corner or point before."""
        sizes, share = np.sqrt(shapely.area(self.shapes)), 0.004
        shapes = shapely.simplify(self.shapes, sizes * share)
        while shapely.count_coordinates(shapes) > self.most_points and share < 1:
            share *= 2
            shapes = shapely.simplify(shapes, sizes * share)
        unit = max(float(np.quantile(sizes, 0.1)) / 200, 1e-7)
        west, south, _, north = shapely.total_bounds(shapes)
        # Holes wind the other way, which is how a browser tells that they are empty.
        parts, owners = shapely.get_parts(shapely.orient_polygons(shapes), return_index=True)
        rings, part = shapely.get_rings(parts, return_index=True)
        steps: list[list[list[int]]] = [[] for _ in shapes]
        for ring, owner in zip(rings, owners[part], strict=True):
            points = np.rint((shapely.get_coordinates(ring)[:-1] - (west, south)) / unit)
            steps[owner].append(np.diff(points, axis=0, prepend=0).astype(int).ravel().tolist())
        stretch = 1 / math.cos(math.radians((south + north) / 2))
        return {"corner": [west, south], "unit": unit, "stretch": stretch, "steps": steps}

    @property
    def note(self) -> str:
        """A sentence on the pooling, if there was any."""
        return f" Pooled in squares about {self.side_m:,} m wide." if self.side_m else ""


def polygons(reader: Reader, source: str, pooling: Mapping[str, str], /, **given: object) -> Areas:
    """Read a query's `label`, `geom` and values. If it has too many rows, pool them in squares.

    `pooling` names each value, with the SQL aggregate that gives it for a square.
    """
    mapped = f"FROM ({source}) AS area WHERE geom IS NOT NULL"
    if reader.rows(f"SELECT count(*) {mapped}", **given)[0]["count"] > reader.most_areas:
        return squares(reader, source, pooling, _LEAST_SIDE_M, **given)
    values = ", ".join(pooling)
    rows = reader.rows(f"SELECT label, ST_AsBinary(geom), {values} {mapped} ORDER BY 1", **given)
    return Areas(rows, _shapes(rows), reader.most_areas * _POINTS_PER_AREA)


def squares(
    reader: Reader, source: str, pooling: Mapping[str, str], least_m: int, **given: object
) -> Areas:
    """Pool a query's rows by their centres, in the smallest squares that a map has room for."""
    placed = f"""
        (SELECT *, ST_X(spot) AS lon, ST_Y(spot) AS lat
         FROM ({source}) AS area, ST_Centroid(geom) AS spot WHERE geom IS NOT NULL) AS placed
    """
    latitude = reader.rows(f"SELECT avg(lat) FROM {placed}", **given)[0]["avg"] or 0
    least = least_m / _DEGREE_M / np.array([math.cos(math.radians(latitude)), 1])

    def pool(factor: int, *values: str) -> list[Row]:
        width, height = (least * factor).tolist()
        place = "floor(lon / :width) AS x", "floor(lat / :height) AS y"
        query = f"SELECT {', '.join([*place, *values])} FROM {placed} GROUP BY 1, 2 ORDER BY 1, 2"
        return reader.rows(query, width=width, height=height, **given)

    occupied, factor = _corners(pool(1)), 1
    while len(np.unique(occupied // factor @ [1, 1j])) > reader.most_areas // 3:
        factor = math.ceil(factor * 1.25)
    rows = pool(factor, *(f"{aggregate} AS {name}" for name, aggregate in pooling.items()))
    low, high = ((_corners(rows) + step) * least * factor for step in (0, 1))
    boxes = np.asarray(shapely.box(*low.T, *high.T))
    return Areas(rows, boxes, 5 * len(rows), least_m * factor)


def borders(reader: Reader, areas: Areas) -> Areas | None:
    """Return the tracts around some squares, if any are loaded, so a reader can tell the place."""
    rows = reader.rows(
        """
        WITH near AS (
            SELECT dataset, geoid, geom FROM core.tract JOIN core.dataset USING (dataset)
            WHERE synthetic = :synthetic AND geom && ST_MakeEnvelope(:w, :s, :e, :n, 4326)
        )
        SELECT ST_AsBinary(geom) FROM near WHERE dataset = (
            SELECT dataset FROM near GROUP BY 1 HAVING count(*) <= :most
            ORDER BY count(*) DESC, dataset LIMIT 1
        ) ORDER BY geoid
        """,
        synthetic=reader.run["synthetic"],
        most=min(_MOST_BORDERS, reader.most_areas),
        **dict(zip("wsen", shapely.total_bounds(areas.shapes).tolist(), strict=True)),
    )
    return Areas(rows, _shapes(rows), _MOST_BORDERS * _POINTS_PER_AREA) if rows else None


def _shapes(rows: list[Row]) -> NDArray[np.object_]:
    return np.asarray(shapely.from_wkb([bytes(each) for each in column(rows, "st_asbinary")]))


def _corners(rows: list[Row]) -> NDArray[np.float64]:
    return np.array([column(rows, "x"), column(rows, "y")], float).T
