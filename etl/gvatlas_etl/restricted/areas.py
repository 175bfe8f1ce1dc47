"""Finding the polygon that holds a point, or lies close to it."""

import numpy as np
import polars as pl
import shapely
from pyproj import Transformer
from sqlalchemy import Connection, Table, func, select

from gvatlas_etl.geometry import Floats

_ECCENTRICITY_SQUARED = 0.00669438  # of WGS 84


class Areas:
    """The polygons of a dataset of tracts or places, or of none."""

    def __init__(
        self, connection: Connection, table: Table, dataset: str | None, reach_m: float
    ) -> None:
        query = select(table.c.geoid, func.ST_AsBinary(table.c.geom)).filter_by(dataset=dataset)
        rows = sorted(connection.execute(query))
        self.geoids = pl.Series([geoid for geoid, _ in rows], dtype=pl.String)
        shapes = shapely.from_wkb(np.array([binary for _, binary in rows], object))
        middles = shapely.point_on_surface(shapes)
        self.middles = pl.DataFrame(
            {"geoid": self.geoids, "lon": shapely.get_x(middles), "lat": shapely.get_y(middles)}
        ).fill_nan(None)
        """A point inside each polygon."""
        # Mercator keeps shapes true, so one scale factor gives metres around a point anywhere.
        self._project = Transformer.from_crs(4326, 3395, always_xy=True).transform
        self._shapes = shapely.transform(shapes, lambda xy: np.column_stack(self._project(*xy.T)))
        self._tree = shapely.STRtree(self._shapes)
        self._reach_m = reach_m
        shapely.prepare(self._shapes)

    def find(self, lon: pl.Series, lat: pl.Series) -> pl.Series:
        """Return the key of the polygon that holds each point, or else of the nearest in reach."""
        none = len(self.geoids)
        found = np.full(len(lon), none)
        rows = (lon.is_not_null() & bool(none)).arg_true().to_numpy()
        x, y = self._project(lon.gather(rows).to_numpy(), lat.gather(rows).to_numpy())
        points = shapely.points(x, y)
        point, shape = self._tree.query(points)
        inside = shapely.intersects_xy(self._shapes[shape], x[point], y[point])
        np.minimum.at(found, rows[point[inside]], shape[inside])
        if (outside := found[rows] == none).any():
            rows = rows[outside]
            reach = self._reach_m * _scale(lat.gather(rows).to_numpy())
            (point, shape), distance = self._tree.query_nearest(
                points[outside], max_distance=reach.max(), return_distance=True
            )
            near = distance <= reach[point]
            np.minimum.at(found, rows[point[near]], shape[near])
        return self.geoids.extend_constant(None, 1).gather(found)


def _scale(lat: Floats) -> Floats:
    angle = np.radians(lat)
    return np.asarray(np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(angle) ** 2) / np.cos(angle))
