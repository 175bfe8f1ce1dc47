"""Time `gvatlas fit hawkes` beside the all-pairs Stan program. Arguments pick from `PARTS`."""

import re
import sys
import tempfile
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

from benchmarks.harness import Cost, gvatlas, real_file, scratch_home
from gvatlas.database.connection import session
from gvatlas.models import stan
from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.preparation import prepare
from gvatlas.models.hawkes.runner import HawkesRunner
from gvatlas.models.hawkes.start import fit_background
from gvatlas.models.points.catalog import DAY

PAPER = HawkesOptions(events="dc", start=date(2010, 1, 1), end=date(2012, 12, 31), preset="paper")
DC = ("fit", "hawkes", "--events", "dc", "--start", PAPER.start, "--end", PAPER.end)
REPEATS = 2


def all_pairs_gradient() -> float:
    """Return the least of several timings that Stan itself reports for one gradient."""
    with session() as connection:
        selection = HawkesRunner(PAPER).read(connection)["dc"]
    study = prepare(selection, PAPER).study
    events, background = study.events, fit_background(study, PAPER).background
    data = {
        "n": len(events),
        "x": events.x / 1000,
        "y": events.y / 1000,
        "t": events.t / DAY,
        "background": background * 1e6 * DAY,
        "duration": study.hours / 24,
    }
    model = stan.load(Path(__file__).with_name("all_pairs.stan"))
    with tempfile.TemporaryDirectory() as folder:
        fit = model.sample(
            data,
            chains=REPEATS,
            parallel_chains=1,
            inits={"m0": 0.86, "theta": 0.14, "sigma": 0.16, "omega": 100},
            iter_warmup=0,
            iter_sampling=1,
            adapt_engaged=False,
            max_treedepth=1,
            step_size=1e-4,
            output_dir=folder,
            show_progress=False,
        )
        console = "".join(Path(name).read_text() for name in fit.stdout_files or ())
    return min(map(float, re.findall(r"Gradient evaluation took (\S+) seconds", console)))


def best(*arguments: object) -> Cost:
    """Return the quickest of several runs; the first may have to compile."""
    return min((gvatlas(*arguments) for _ in range(REPEATS)), key=lambda cost: cost.seconds)


def dc() -> None:
    """Time the two DC fits and the bandwidth grid."""
    gvatlas("load", "shots", real_file("dc/shots_2006_2013.csv"), "--name", "dc")
    gradient = all_pairs_gradient()
    print(f"One all-pairs gradient: {gradient:.2f} s")
    paper = ("--preset", "paper")
    grid = (*paper, "--sensitivity", "bandwidth")
    for label, flags in {"paper preset": paper, "default": (), "bandwidth grid": grid}.items():
        cost = best(*DC, *flags)
        print(f"DC, {label}: {cost}, {cost.seconds / gradient:.1f} gradients")


def synthetic(events: int, cities: int) -> None:
    """Time the default fit on three years of synthetic shots."""
    gvatlas("simulate", "shots", "--name", "shots", "--events", events, "--cities", cities)
    cost = gvatlas("fit", "hawkes", "--events", "shots")
    print(f"{events:,} synthetic shots in {cities} cities, default: {cost}")


PARTS: dict[str, Callable[[], None]] = {
    "dc": dc,
    "small": partial(synthetic, 1000, 1),
    "dense": partial(synthetic, 100_000, 1),
    "nation": partial(synthetic, 1_000_000, 100),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with scratch_home():
            PARTS[part]()
