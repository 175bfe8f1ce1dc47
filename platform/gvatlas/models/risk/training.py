"""Tuning the forest, and the simpler models that it is measured against."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from gvatlas.models.diagnostics import Floats
from gvatlas.models.risk.accuracy import Tally
from gvatlas.models.risk.forest import Forest, Rows, Values, grow, in_blocks
from gvatlas.models.risk.labels import Classes

_VALIDATION_SHARE = 0.25
_TUNING_TREES = 60
_VALIDATION_SALES = 30_000
_YARDSTICK_SALES = 100_000


def tune(
    values: Values,
    train: Classes,
    columns: Rows,
    *,
    trees: Sequence[int],
    split_predictors: Sequence[int],
    at_random: bool,
    seed: int,
) -> pl.DataFrame:
    """Return each setting with its AUC on a quarter of the training sales, the best first.

    That quarter is the latest unless the split is random. With one setting there is no AUC.
    """
    root = len(columns) ** 0.5
    widths = sorted({*split_predictors} or {max(round(root * factor), 1) for factor in (0.5, 1, 2)})
    if len(widths) == len(trees) == 1:
        return pl.DataFrame({"split_predictors": widths, "trees": trees, "auc": np.nan})
    random = np.random.default_rng(seed)
    recovered, others = (
        np.split(
            random.permutation(rows) if at_random else rows, [-int(len(rows) * _VALIDATION_SHARE)]
        )
        for rows in (train.recovered, train.others)
    )
    held = Classes(recovered[1], others[1]).thinned(_VALIDATION_SALES, seed)
    # With only the width to choose, a small forest ranks the candidates well enough.
    grown_sizes = {size: size if len(trees) > 1 else min(size, _TUNING_TREES) for size in trees}
    tried = []
    for width in widths:
        settings = {"trees": max(grown_sizes.values()), "split_predictors": width, "seed": seed}
        forest = grow(values, recovered[0], others[0], columns, **settings).forest
        for size, grown in grown_sizes.items():
            scores = Forest(forest.trees[:grown]).score(values, held.rows)
            tried.append((width, size, float(Tally.of(scores, held.truth).auc())))
    table = pl.DataFrame(tried, ["split_predictors", "trees", "auc"], orient="row")
    return table.sort("auc", descending=True, maintain_order=True)


def yardsticks(
    values: Values, train: Classes, test: Rows, columns: Rows, seed: int
) -> Iterator[tuple[str, Floats]]:
    """Yield the name and the test scores of logistic regression and of gradient boosting."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    models: dict[str, Any] = {
        "logistic regression": make_pipeline(
            SimpleImputer(add_indicator=True),
            StandardScaler(),
            LogisticRegression(C=0.05, solver="newton-cholesky"),
        ),
        "gradient boosting": HistGradientBoostingClassifier(
            learning_rate=0.05,
            max_iter=150,
            max_leaf_nodes=12,
            l2_regularization=10,
            early_stopping=False,
            random_state=seed,
        ),
    }
    # Dropping most of the other sales shifts the odds but hardly the ranking.
    sample = train.thinned(_YARDSTICK_SALES, seed)
    known = values[sample.rows]
    usable = columns[~np.isnan(known[:, columns]).all(axis=0)]
    # OpenMP and BLAS threads spin as they wait for each other, which is very slow on shared cores.
    pools = ThreadpoolController()

    def decide(model: Any, block: Values) -> Floats:
        with pools.select(user_api="openmp").limit(limits=1):  # each thread has its own limit
            return np.asarray(model.decision_function(block[:, usable]))

    for name, model in models.items():
        with pools.limit(limits=1):
            model.fit(known[:, usable].astype(float), sample.truth)
            scores = np.concatenate(in_blocks(partial(decide, model), values, test, 50_000))
        yield name, scores
