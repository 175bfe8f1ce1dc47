"""Time `gvatlas fit hawkes` on the DC shots beside one gradient of the all-pairs Stan program."""

import re
import tempfile
from datetime import date
from pathlib import Path

from benchmarks.harness import Cost, gvatlas, real_file, scratch_home
from gvatlas.database.connection import session
from gvatlas.models import stan
from gvatlas.models.hawkes.fit import fit_background
from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.preparation import prepare
from gvatlas.models.hawkes.runner import HawkesRunner
from gvatlas.models.points.catalog import DAY

PAPER = HawkesOptions(events="dc", start=date(2010, 1, 1), end=date(2012, 12, 31), preset="paper")
DC = ("fit", "hawkes", "--events", "dc", "--start", PAPER.start, "--end", PAPER.end)
REPEATS = 3


def all_pairs_gradient() -> float:
    """Return the least of several timings that Stan itself reports for one gradient."""
    with session() as connection:
        selection = HawkesRunner(PAPER).read(connection)
    _, study = prepare(selection, PAPER)
    events, background = study.events, fit_background(study, PAPER)[1][0].background
    data = {
        "n": len(events),
        "x": events.x / 1000,
        "y": events.y / 1000,
        "t": events.t / DAY,
        "background": background * 1e6 * DAY,
        "duration": len(study.period.observed) / 24,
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


def main() -> None:
    """Print the timings."""
    with scratch_home():
        gvatlas("load", "shots", real_file("dc/shots_2006_2013.csv"), "--name", "dc")
        gradient = all_pairs_gradient()
        print(f"One all-pairs gradient: {gradient:.2f} s")
        for label, flags in {"paper preset": ("--preset", "paper"), "default": ()}.items():
            cost = best(*DC, *flags)
            print(f"DC, {label}: {cost}, {cost.seconds / gradient:.1f} gradients")
        for events in (1000, 10_000, 100_000):
            gvatlas("simulate", "shots", "--name", f"n{events}", "--events", events)
            cost = gvatlas("fit", "hawkes", "--events", f"n{events}")
            print(f"{events:,} synthetic shots in one city and three years, default: {cost}")


if __name__ == "__main__":
    main()
