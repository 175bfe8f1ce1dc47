"""Loading shots from a CSV file into an indexed table, beside GeoPandas and ogr2ogr.

    python -m benchmarks.loading [new] [append] [large]

Each program runs as a whole process, on the same synthetic file and the same server. The peers
build a primary key or nothing, and a spatial index; gvatlas also validates and keeps keys unique.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Cost, gvatlas, measure, scratch_home
from gvatlas.database import connection, server
from gvatlas.tools import Tool

GDAL = Tool("GDAL", ("libgdal-core 3.13.*", "libgdal-pg 3.13.*"))
MILLION = 1_000_000

TO_POSTGIS = """
import sys, geopandas, pandas, sqlalchemy
rows = pandas.read_csv(sys.argv[1])
times = pandas.to_datetime(rows.pop("Date Time"), format="%m/%d/%Y %H:%M:%S")
rows["occurred_at"] = times.dt.tz_localize(
    "America/New_York", ambiguous=True, nonexistent="shift_forward")
points = geopandas.points_from_xy(rows.pop("Longitude"), rows.pop("Latitude"), crs=4326)
engine = sqlalchemy.create_engine(sys.argv[2].replace("postgresql", "postgresql+psycopg", 1))
geopandas.GeoDataFrame(rows, geometry=points).to_postgis("peer", engine, if_exists="append")
"""


def write_shots(path: Path, millions: int, first: int = 0) -> Path:
    """Write synthetic shots in no order, around hot spots, with one bad row in 10,000."""
    random = np.random.default_rng(first)
    spots = np.random.default_rng(0).normal([-77.0, 38.9], 0.04, (500, 2))
    with path.open("wb") as file:
        for million in range(first, first + millions):
            lon, lat = random.normal(spots[random.integers(500, size=MILLION)], 0.003).T.round(6)
            lon[::10_000] = lat[::10_000] = 0
            milliseconds = 1000 * random.integers(1_262_304_000, 1_577_836_800, MILLION)
            columns = {
                "Incident ID": "S"
                + pl.Series(million * MILLION + random.permutation(MILLION)).cast(pl.String),
                "Date Time": pl.Series(milliseconds)
                .cast(pl.Datetime("ms"))
                .dt.to_string("%m/%d/%Y %T"),
                "Type": pl.Series(["Single Gunshot", "Multiple Gunshots"])[
                    random.integers(2, size=MILLION)
                ],
                "Longitude": lon,
                "Latitude": lat,
            }
            pl.DataFrame(columns).write_csv(file, include_header=million == first)
    return path


def settled() -> str:
    """Write out what the last program left in memory, and return a superuser's URL."""
    import psycopg

    url = server.start().url(server.ADMIN)
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute("VACUUM ANALYZE")
        admin.execute("CHECKPOINT")
    return url


def load(path: Path, name: str) -> Cost:
    """Load a file with gvatlas."""
    settled()
    return gvatlas("load", "shots", path, "--name", name)


def to_postgis(path: Path) -> Cost:
    """Load a file with GeoPandas."""
    return measure(sys.executable, "-c", TO_POSTGIS, path, settled())


def ogr2ogr(path: Path) -> Cost:
    """Load a file with GDAL, which leaves the times as text."""
    prefix = GDAL.install()
    return measure(
        *("env", f"PROJ_DATA={prefix}/share/proj", prefix / "bin" / "ogr2ogr", "-f", "PostgreSQL"),
        *(
            settled(),
            path,
            "-nln",
            "ogr_peer",
            "-a_srs",
            "EPSG:4326",
            "--config",
            "PG_USE_COPY",
            "YES",
        ),
        *("-oo", "X_POSSIBLE_NAMES=Longitude", "-oo", "Y_POSSIBLE_NAMES=Latitude"),
        *("-oo", "KEEP_GEOM_COLUMNS=NO"),
    )


def main(parts: list[str]) -> None:
    """Run the named parts of the benchmark."""
    GDAL.install()
    with scratch_home() as folder:
        first = write_shots(folder / "first.csv", 1)
        # A new server's first writes also create its log files, which later programs reuse.
        print(f"1 million, on a new server: gvatlas {load(first, 'warm-up')}")
        ours = load(first, "first")
        print(f"1 million, new dataset: gvatlas {ours}")
        if "new" in parts or "append" in parts:
            peer = to_postgis(first)
            print(f"  to_postgis {peer} ({peer.seconds / ours.seconds:.2f} times as long)")
        if "new" in parts:
            peer = ogr2ogr(first)
            print(f"  ogr2ogr {peer} ({peer.seconds / ours.seconds:.2f} times as long)")
        if "append" in parts:
            print(f"1 million, loaded again: gvatlas {load(first, 'first')}")
            second = write_shots(folder / "second.csv", 1, first=1)
            more, peer = load(second, "first"), to_postgis(second)
            print(f"1 million more, appended: gvatlas {more}")
            print(f"  to_postgis {peer} ({peer.seconds / more.seconds:.2f} times as long)")
        if "large" in parts:
            large = load(write_shots(folder / "large.csv", 10), "large")
            print(f"10 million, new dataset: gvatlas {large}")
            print(f"  {large.seconds / ours.seconds:.1f} times as long as 1 million")
        with connection.connect("analyst") as link:
            print(
                "Rows stored:",
                dict(link.execute("SELECT dataset, count(*) FROM core.shot GROUP BY 1")),
            )


if __name__ == "__main__":
    main(sys.argv[1:] or ["new", "append", "large"])
