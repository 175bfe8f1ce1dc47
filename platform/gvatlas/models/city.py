"""The synthetic city of the simulators and the demo. It stands on Kansas farmland."""

from typing import TYPE_CHECKING

import numpy as np
import shapely
from numpy.random import Generator
from pyproj import Proj

from gvatlas.models.diagnostics import Floats

if TYPE_CHECKING:
    import geopandas as gpd

TIMEZONE = "America/Chicago"

_PLANE = Proj(proj="stere", lon_0=-98.3, lat_0=38.9, ellps="WGS84")
_OUTLINE = shapely.Polygon(
    1000
    * np.array([(-6, -4), (-1, -6), (4, -5.5), (6.5, -1), (5.5, 4), (1, 6), (-4.5, 4.5), (-6.5, 1)])
)
shapely.prepare(_OUTLINE)
# Each district's centre east and north, its spread, and its share. The first is the whole city.
_DISTRICTS = np.array(
    [
        (0, 0, 5000, 0.25),
        (3000, -2800, 1300, 0.35),
        (-2500, 1500, 1100, 0.25),
        (2500, 2800, 900, 0.15),
    ]
)


def holds(places: Floats) -> np.ndarray:
    """Return which places, in metres from the centre, lie in the city."""
    return np.asarray(shapely.contains_xy(_OUTLINE, places[:, 0], places[:, 1]))


def scatter(random: Generator, count: int) -> Floats:
    """Return random places in the city, most of them in three dense districts."""
    places = np.empty((count, 2))
    pending = np.arange(count)
    while len(pending):
        district = random.choice(_DISTRICTS, len(pending), p=_DISTRICTS[:, 3])
        places[pending] = random.normal(district[:, :2], district[:, 2:3])
        pending = pending[~holds(places[pending])]
    return places


def tracts(random: Generator, count: int) -> "gpd.GeoDataFrame":
    """Return tracts that tile the city, smaller where it is dense, with their populations."""
    import geopandas as gpd

    centres = scatter(random, count)
    for _ in range(3):  # moving each centre to its cell's middle evens out the shapes
        cells = shapely.voronoi_polygons(shapely.multipoints(centres), extend_to=_OUTLINE)
        shapes = gpd.GeoSeries(shapely.get_parts(cells), crs=_PLANE.crs).intersection(_OUTLINE)
        centres = shapes.centroid.get_coordinates().to_numpy()
    columns = {
        "geoid": [f"S{number:03}" for number in range(1, count + 1)],
        "population": random.gamma(9, 400, count).round(),
        "synthetic": True,
    }
    return gpd.GeoDataFrame(columns, geometry=shapes.to_crs(4326))


def degrees(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return the longitudes and latitudes of places in metres from the centre."""
    return _PLANE(x, y, inverse=True)
