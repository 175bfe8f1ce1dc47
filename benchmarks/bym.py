"""`fit bym` against the textbook Stan BYM2.

`python -m benchmarks.bym [harris] [new_york] [nation]`

The textbook's time is that of sampling alone, with 1,000 warm-up iterations and 1,000 draws in each
of four chains. gvatlas's times include reading, the pilot, every summary and writing the tables.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks import bym_maps
from benchmarks.harness import Cost, gvatlas, scratch_home
from gvatlas import Run
from gvatlas.api.bym import fit_bym, simulate_tracts
from gvatlas.database.connection import session
from gvatlas.models import stan
from gvatlas.models.bym import nuts
from gvatlas.models.bym.options import BymOptions
from gvatlas.models.bym.runner import BymRunner
from gvatlas.models.bym.study import prepare
from gvatlas.models.diagnostics import summarize

TEXTBOOK = Path(__file__).with_name("bym_textbook.stan")
NATION = 85_000


def textbook(given: dict[str, Any]) -> tuple[float, float]:
    """Return the baseline's seconds and its least effective sample size."""
    options = BymOptions(**given)
    with session() as connection:
        study = prepare(BymRunner(options).read(connection), options)
    model = study.model(study.design())
    pairs = sparse.coo_array(sparse.triu(model.graph.weights))
    data = {
        "N": model.graph.size,
        "K": len(study.names),
        "E": pairs.nnz,
        "first": pairs.row + 1,
        "second": pairs.col + 1,
        "count": model.everywhere(model.count).astype(int),
        # A count of zero with nothing expected takes a tract out of the likelihood.
        "log_expected": np.log(model.everywhere(model.expected) + 1e-12),
        "covariates": model.design[:, 1:],
        "scaling": model.structure[0, 0] / model.graph.structure[0, 0],
    }
    program = stan.load(TEXTBOOK)
    start = time.perf_counter()
    fit = program.sample(data, chains=stan.CHAINS, seed=1, show_progress=False)
    seconds = time.perf_counter() - start
    draws = {
        name: fit.draws()[..., index].T
        for index, name in enumerate(fit.column_names)
        if name.startswith(("intercept", "slopes", "sigma", "rho"))
    }
    return seconds, summarize(draws)["ess_bulk"].to_numpy().min()


def command(given: dict[str, Any], method: str) -> Cost:
    """Fit through the installed command."""
    flags = [
        f"--{name.replace('_', '-')}={value}"
        for name, values in given.items()
        for value in (values if isinstance(values, tuple) else [values])
    ]
    return gvatlas("fit", "bym", *flags, "--method", method)


def call(given: dict[str, Any]) -> float:
    """Return the seconds of a Laplace fit through the API, once the libraries are imported."""
    fit_bym(**given, method="laplace")
    start = time.perf_counter()
    fit_bym(**given, method="laplace")
    return time.perf_counter() - start


def race(given: dict[str, Any]) -> None:
    """Print both methods beside the baseline on one map."""
    name = given["tracts"]
    stan.load(nuts.PROGRAM)
    seconds, ess = textbook(given)
    print(f"{name}, textbook: ESS {ess:.0f} in {seconds:.1f} s, {ess / seconds:.1f} a second")
    warm, cold = call(given), command(given, "laplace")
    print(f"{name}, Laplace call: {warm:.2f} s, {seconds / warm:.1f} times as fast")
    print(f"{name}, Laplace command: {cold}, {seconds / cold.seconds:.1f} times as fast")
    cost = command(given, "nuts")
    own = Run.find(name).parameters["ess_bulk"].drop("spatial_share").min()
    print(
        f"{name}, NUTS command: ESS {own:.0f} in {cost}, {own / cost.seconds:.1f} a second, "
        f"{own / cost.seconds / (ess / seconds):.1f} times the textbook's"
    )


def nation(new_york: dict[str, Any]) -> None:
    """Print how the Laplace method grows from New York to a lattice of 85,000 areas."""
    warm, cold = call(new_york), command(new_york, "laplace")
    print(f"new_york, Laplace: call {warm:.2f} s, command {cold}")
    for size in NATION // 10, NATION:
        made = simulate_tracts(name=f"synthetic_{size}", size=size, events=8)
        given = {"tracts": made.dataset, "outcome": "events", "log": bym_maps.COVARIATES}
        cost = command(given, "laplace")
        print(
            f"{size:,} areas, Laplace command: {cost}; {cost.seconds / cold.seconds:.1f} times New "
            f"York's command and {cost.seconds / warm:.1f} times its call"
        )


if __name__ == "__main__":
    with scratch_home() as folder:
        for part in sys.argv[1:] or ["harris", "new_york", "nation"]:
            loaded = bym_maps.harris() if part == "harris" else bym_maps.new_york(folder)
            (nation if part == "nation" else race)(loaded)
