"""Time the interaction tests beside pointpats, and the whole command up to a million events.

Name the parts to run: knox, mantel, sizes or nation. By default all of them run.
"""

import sys
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from pointpats import spacetime  # type: ignore[import-untyped, unused-ignore]

from benchmarks.harness import gvatlas, real_file, scratch_home
from gvatlas import get_run, load, simulate_shots
from gvatlas.database.connection import session
from gvatlas.models.hawkes import simulate
from gvatlas.models.hawkes.options import ShotsOptions
from gvatlas.models.interaction.cleaning import Study, prepare
from gvatlas.models.interaction.knox import knox
from gvatlas.models.interaction.mantel import mantel
from gvatlas.models.interaction.options import InteractionOptions
from gvatlas.models.points.catalog import DAY
from gvatlas.models.points.selection import read_events

DC = InteractionOptions(
    events="dc", start=date(2010, 1, 1), end=date(2012, 12, 31), distance_m=(200,), days=(7,)
)
RANDOM = np.random.default_rng(1)


def dc_study() -> tuple[Study, np.ndarray, np.ndarray]:
    """Return the cleaned DC shots, and their places and times as pointpats takes them."""
    load("shots", [real_file("dc/shots_2006_2013.csv")], name="dc")
    with session() as connection:
        study = prepare(read_events(connection, "dc", DC), DC)
    events = study.pattern.events
    return study, np.c_[events.x, events.y], events.t[:, None].astype(float)


def race(label: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    """Print both times and both answers. The first call of ours loads its compiled code."""
    ours()
    seconds, answers = [], []
    for function in (ours, theirs):
        start = time.perf_counter()
        answers.append(function())
        seconds.append(time.perf_counter() - start)
    print(
        f"{label}: {seconds[0]:.3f} s, pointpats {seconds[1]:.1f} s, "
        f"{seconds[1] / seconds[0]:.0f}x; answers {answers[0]} and {answers[1]}"
    )


def time_knox(_: Path) -> None:
    """Time one Knox cell on the DC shots."""
    study, places, times = dc_study()
    race(
        f"Knox, {len(times):,} events, 99 permutations",
        lambda: knox(study.pattern, study.bands, 99, RANDOM, "permutation").observed.item(),
        lambda: spacetime.Knox(places, times, 200, 7 * DAY, 99).nst,
    )


def time_mantel(_: Path) -> None:
    """Time Mantel's test on the DC shots, with as few permutations as pointpats needs."""
    study, places, times = dc_study()
    race(
        f"Mantel, {len(times):,} events, 3 permutations",
        lambda: mantel(study.pattern, 100.0, float(DAY), 3, RANDOM).correlation,
        lambda: spacetime.mantel(places, times, 3, scon=100, tcon=DAY)["stat"],
    )


def time_command(label: str, name: str, *flags: object) -> None:
    """Time the command with its default bands."""
    cost = gvatlas("fit", "interaction", "--events", name, *flags)
    print(f"{label}: {cost}, by {get_run(name).table('interaction_test').method.min()}", flush=True)


def time_sizes(_: Path) -> None:
    """Time the command on the DC shots, and on ever more synthetic shots in one city."""
    dc_study()
    time_command("DC", "dc", "--start", DC.start, "--end", DC.end)
    for events in (1000, 100_000, 1_000_000):
        simulate_shots(name=f"n{events}", events=events)
        time_command(f"{events:,} synthetic shots in one city", f"n{events}")


def time_nation(folder: Path) -> None:
    """Time the command, and a comparison, on a hundred synthetic cities with unrounded places."""
    cities = (
        simulate.simulate_shots(ShotsOptions(seed=city, rounded=False)).select(
            "time",
            "synthetic",
            longitude=pl.col("longitude") + 2.5 * (city % 10 - 5),
            latitude=pl.col("latitude") + city // 10 - 5,
        )
        for city in range(100)
    )
    pl.concat(cities).write_csv(folder / "nation.csv")
    load("shots", [folder / "nation.csv"], name="nation", timezone="America/Chicago")
    time_command("A million synthetic shots in 100 cities", "nation")
    simulate_shots(name="city")
    print(f"Compared with 10,000 others: {gvatlas('compare', 'nation', 'city')}")


PARTS = {
    "knox": time_knox,
    "mantel": time_mantel,
    "sizes": time_sizes,
    "nation": time_nation,
}

if __name__ == "__main__":
    with scratch_home() as scratch:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](scratch)
