"""What a nightly job costs: with nothing changed, and with one more day of a million shots.

    python -m benchmarks.pipeline [daily] [archive]

The project loads synthetic shots and Washington's tracts, counts the shots by tract and derives a
rate. `daily` has a file for each of 1,000 days; `archive` has them in one file. Each job is a whole
process. It fits no model, since a refit costs the same whatever was added.
"""

import sys
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

from benchmarks.harness import gvatlas, real_file, scratch_home
from benchmarks.loading import settled

DAYS, SHOTS_A_DAY, REPEATS = 1000, 1000, 3

PROJECT = """
[[load]]
kind = "shots"
files = "in/*.csv"
name = "shots"

[[load]]
kind = "tracts"
files = "{tracts}"
name = "dc"

[[aggregate]]
dataset = "shots"
tracts = "dc"
coverage = "dc"
as = "shots"

[[derive]]
tracts = "dc"
as = "rate"
expression = "100 * shots / population"
"""


def shots_of(day: int) -> pl.DataFrame:
    """Return one day's synthetic shots, around fixed hot spots."""
    random = np.random.default_rng(day)
    spots = np.random.default_rng(0).normal([-77.0, 38.9], 0.025, (500, 2))
    lon, lat = random.normal(spots[random.integers(500, size=SHOTS_A_DAY)], 0.003).T.round(6)
    seconds = 86_400 * (18_000 + day) + random.integers(86_400, size=SHOTS_A_DAY)
    times = pl.Series(1000 * seconds).cast(pl.Datetime("ms")).dt.to_string("%m/%d/%Y %T")
    keys = [f"S{day}-{number}" for number in range(SHOTS_A_DAY)]
    return pl.DataFrame({"Incident ID": keys, "Date Time": times, "Lon": lon, "Lat": lat})


def drop(folder: Path, *days: int) -> None:
    """Write some days' shots as one file."""
    pl.concat(map(shots_of, days)).write_csv(folder / "in" / f"{days[0]:04}.csv")


def time_jobs(folder: Path) -> None:
    """Time the first job, jobs with nothing to do, and jobs with one more day."""
    settled()
    full = gvatlas("run", folder).seconds
    print(f"{folder.name}: the first job takes {full:.1f} s")
    idle = median(gvatlas("run", folder).seconds for _ in range(REPEATS))
    print(f"  nothing changed: {idle:.2f} s")
    for label, flags, first in (
        ("one more day", [], 0),
        ("its load alone", ["--step=load"], REPEATS),
    ):
        times = []
        for day in range(DAYS + first, DAYS + first + REPEATS):
            drop(folder, day)
            times.append(gvatlas("run", folder, *flags).seconds)
        print(f"  {label}: {median(times):.2f} s, {median(times) / full:.1%} of the first job")


def main(layouts: list[str]) -> None:
    """Run the benchmark for each layout of the files."""
    for layout in layouts:
        with scratch_home() as scratch:
            folder = scratch / layout
            (folder / "in").mkdir(parents=True)
            tracts = real_file("dc/tracts_2010.geojson")
            (folder / "gvatlas.toml").write_text(PROJECT.format(tracts=tracts))
            for days in [[day] for day in range(DAYS)] if layout == "daily" else [[*range(DAYS)]]:
                drop(folder, *days)
            time_jobs(folder)


if __name__ == "__main__":
    main(sys.argv[1:] or ["daily", "archive"])
