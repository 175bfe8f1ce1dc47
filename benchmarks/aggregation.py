"""`gvatlas aggregate` beside GeoPandas' read and `sjoin`, each as a whole process.

The points are synthetic: the same number at random in each of Washington's tracts.
"""

import sys
from operator import attrgetter

import geopandas as gpd
import numpy as np
import polars as pl

from benchmarks.harness import gvatlas, measure, real_file, scratch_home
from gvatlas import database_url, sql

_RUNS = 2
_SECONDS = attrgetter("seconds")
_PEER = """
import sys, geopandas as gpd, sqlalchemy
source, tracts, out = sys.argv[1:]
if source.endswith(".parquet"):
    points = gpd.read_parquet(source)
else:
    engine = sqlalchemy.create_engine(source.replace("postgresql:", "postgresql+psycopg:", 1))
    points = gpd.read_postgis("SELECT geom FROM core.shot", engine)
# With the polygons on the left, GeoPandas prepares them, which is its faster way round.
joined = gpd.read_file(tracts)[["GEOID", "geometry"]].sjoin(points)
joined["GEOID"].value_counts().sort_index().to_csv(out)
"""


def main(size: int = 1_000_000) -> None:
    """Print each one's best cost, after checking that their counts agree."""
    tracts = real_file("dc/tracts_2010.geojson")
    shapes = gpd.GeoSeries(gpd.read_file(tracts).geometry)
    drawn = shapes.sample_points(-(-size // len(shapes)), rng=1).get_coordinates()
    lon, lat = drawn.sample(size, random_state=1).to_numpy().T
    points = gpd.GeoDataFrame(geometry=gpd.points_from_xy(lon, lat), crs=4326)
    with scratch_home() as folder:
        points.to_parquet(folder / "points.parquet", index=False)
        times = np.datetime64("2020-01-01", "ms") + np.arange(size) * 30_000
        columns = {"id": np.arange(size), "time": times, "lon": lon, "lat": lat}
        pl.DataFrame(columns).write_csv(folder / "shots.csv")
        gvatlas("load", "tracts", tracts, "--name", "tracts")
        gvatlas("load", "shots", folder / "shots.csv", "--name", "shots")

        command = "aggregate", "shots", "--tracts", "tracts", "--as", "shots"
        ours = min((gvatlas(*command) for _ in range(_RUNS)), key=_SECONDS)
        print(f"{size:,} points\ngvatlas aggregate: {ours}")
        counts = sql("SELECT value FROM core.tract_measure WHERE measure = 'shots' ORDER BY geoid")
        for label, source in (
            ("PostGIS", database_url()),
            ("GeoParquet", folder / "points.parquet"),
        ):
            script = sys.executable, "-c", _PEER, source, tracts, folder / "counts.csv"
            peer = min((measure(*script) for _ in range(_RUNS)), key=_SECONDS)
            if pl.read_csv(folder / "counts.csv")["count"].to_list() != counts["value"].tolist():
                sys.exit("The counts differ.")
            print(
                f"GeoPandas from {label}: {peer}, {peer.seconds / ours.seconds:.1f} times as long"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
