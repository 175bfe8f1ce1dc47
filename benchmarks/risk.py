"""Run the whole risk job on synthetic sales, then time the forest beside its peers.

The argument is the number of sales; by default California's 7.8 million.
"""

import logging
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
import shap
from imblearn.ensemble import BalancedRandomForestClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.harness import gvatlas, scratch_home
from gvatlas import Run, fit_risk, sql
from gvatlas.database.connection import session
from gvatlas.models.risk import explanation, labels
from gvatlas.models.risk.design import Design
from gvatlas.models.risk.features import Sources, build_features
from gvatlas.models.risk.forest import MISSING, Forest, from_scikit_learn, grow
from gvatlas.progress import log

Result = TypeVar("Result")

DATASETS: dict[str, Any] = {
    name: name for name in ("sales", "recoveries", "arrests", "place_crime")
}
DAY_SALES = 2000
PEER_TREES = 50  # every step takes time in proportion to the trees
GEOCODED = ("--geocode-with", "streets")
PLACED = (*GEOCODED, "--tracts", "tracts", "--places", "places", "--dealers", "dealers")
LOADS = {
    "tracts": ("tracts",),
    "places": ("places",),
    "streets": ("streets",),
    "place_crime": ("place-crime",),
    "dealers": ("dealers", *GEOCODED),
    "sales": ("sales", *PLACED),
    "arrests": ("purchaser-arrests",),
    "recoveries": ("recoveries",),
}


def job(folder: Path) -> Run:
    """Load the files and fit, and print each stage's cost."""
    for name, (kind, *flags) in LOADS.items():
        (file,) = folder.glob(f"{name}.*")
        print(f"Load {name}: {gvatlas('load', kind, file, '--name', name, *flags)}", flush=True)
    stages = logging.StreamHandler(sys.stdout)
    stages.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.addHandler(stages)
    log.setLevel(logging.INFO)
    seconds, run = timed(lambda: fit_risk(**DATASETS))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"Fit: {seconds:.0f} s, {megabytes:.0f} MB\n{run.finding}")
    return run


def one_day(folder: Path, run: Run) -> None:
    """Load and score a day's further sales: the last ones again, under new numbers."""
    last = pl.scan_csv(folder / "sales.csv", infer_schema=False).tail(DAY_SALES)
    last.with_columns(pl.nth(0) + "N").sink_csv(folder / "day.csv")
    print(f"Load a day: {gvatlas('load', 'sales', folder / 'day.csv', '--name', 'sales')}")
    print(f"Score a day: {gvatlas('score', run.run_id, '--sales', 'sales')}", flush=True)


def accuracy(folder: Path, run: Run) -> None:
    """Print the test AUC beside that of the true risk, and the calibration."""
    query = "SELECT sale_id FROM restricted.sale_score WHERE tested"
    recovered = """
        SELECT sale_id FROM restricted.linked_recovery WHERE recovery_date <= sale_date + 365
    """
    tested, hits = (sql(text, role="steward")["sale_id"].tolist() for text in (query, recovered))
    truth = pl.read_csv(folder / "true_risk.csv", schema_overrides={"sale_id": pl.String})
    truth = truth.filter(pl.col("sale_id").is_in(tested))
    best = roc_auc_score(truth["sale_id"].is_in(hits), truth["risk"])
    found = run.metrics
    print(f"Test AUC {found['auc']:.3f}; that of the true risk {best:.3f}")
    print(f"Test recoveries: {found['test_recoveries']:.0f}, {found['test_expected']:.0f} expected")
    print(run.table("risk_comparison")[["outcome", "model", "auc"]].to_string(index=False))


def peers() -> None:
    """Time training, scoring and SHAP beside the libraries, on a random 70% of the sales."""
    with session() as connection:
        features = build_features(connection, Sources(**DATASETS), start=None, end=None)
    split = labels.split(features.sales, features.recovery_range, at_random=True, seed=1)
    task = Design(True, False, False, False).task(features, split, "any")
    values = features.values[np.ix_(task.train.rows, task.columns)]
    del features
    np.fmax(values, MISSING, out=values)
    truth, columns = task.train.truth, np.arange(values.shape[1])
    print(f"{len(values):,} training sales, {truth.sum():,} recovered, {len(columns)} predictors")

    peer = BalancedRandomForestClassifier(
        PEER_TREES,
        max_features=9,
        sampling_strategy="all",
        replacement=True,
        bootstrap=False,
        n_jobs=-1,
    )
    classes = np.flatnonzero(truth), np.flatnonzero(~truth)
    compare(
        f"Training {PEER_TREES} trees, beside imbalanced-learn",
        lambda: grow(values, *classes, columns, trees=PEER_TREES, split_predictors=9, seed=1),
        lambda: peer.fit(values, truth),
    )
    forest = Forest([from_scikit_learn(tree.tree_, columns) for tree in peer.estimators_])
    many, few = values[-1_000_000:], values[-128:]
    forest.score(few), explanation.contributions(forest, few[:1])  # loads the compiled code
    compare(
        f"Scoring {len(many):,} sales, beside scikit-learn",
        lambda: forest.score(many),
        lambda: peer.predict_proba(many),
    )
    explainer = shap.TreeExplainer(peer)
    ours, theirs = compare(
        f"SHAP for {len(few)} sales, beside shap (which uses one core)",
        lambda: explanation.contributions(forest, few),
        lambda: explainer.shap_values(few)[..., 1],
    )
    print(f"Largest difference in SHAP values: {np.abs(ours - theirs).max():.1e}")


def compare(
    label: str, ours: Callable[[], Result], theirs: Callable[[], Result]
) -> tuple[Result, Result]:
    """Print the two times and their ratio, and return the two results."""
    (quick, found), (slow, known) = timed(ours), timed(theirs)
    print(f"{label}: {quick:.2f} s and {slow:.2f} s, {slow / quick:.1f} times as fast", flush=True)
    return found, known


def timed(function: Callable[[], Result]) -> tuple[float, Result]:
    """Return a call's seconds and its result."""
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


if __name__ == "__main__":
    with scratch_home() as scratch:
        size = sys.argv[1] if sys.argv[1:] else 7_800_000
        print(
            f"Simulate: {gvatlas('simulate', 'sales', '--sales', size, '--out', scratch / 'files')}"
        )
        fitted = job(scratch / "files")
        accuracy(scratch / "files", fitted)
        one_day(scratch / "files", fitted)
        peers()
