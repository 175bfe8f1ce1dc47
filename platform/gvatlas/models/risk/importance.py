"""What each predictor does: its mean in each class, and the accuracy lost without it."""

import numpy as np

from gvatlas.models.diagnostics import Floats
from gvatlas.models.risk.forest import Forest, Rows, Values, in_blocks
from gvatlas.models.risk.labels import Classes

_SALES_PER_CLASS = 1000


def means(values: Values, rows: Rows) -> tuple[Floats, Floats]:
    """Return each column's mean over some rows, and the number of values that are not missing."""

    def totals(block: Values) -> Floats:
        return np.stack([np.nansum(block, axis=0, dtype=float), (~np.isnan(block)).sum(axis=0)])

    sums, counts = np.sum(in_blocks(totals, values, rows), axis=0)
    return sums / np.where(counts, counts, np.nan), counts


def permutation_importance(
    forest: Forest, values: Values, test: Classes, columns: Rows, seed: int
) -> tuple[Floats, Floats]:
    """Return the fall in the trees' mean accuracy when each column is shuffled among test sales.

    The first array is for all sales, and the second for the recovered ones. A sale's score is the
    share of trees that call it recovered, so the fall follows from the scores.
    """
    random, sample = np.random.default_rng(seed), test.thinned(_SALES_PER_CLASS, seed)
    sales, truth, everyone = values[sample.rows], sample.truth, test.rows
    before, falls = forest.score(sales), []
    for column in columns:
        shuffled = sales.copy()
        shuffled[:, column] = values[random.choice(everyone, len(sales)), column]
        fall = before - forest.score(shuffled)
        falls.append((fall[truth].mean(), -fall[~truth].mean()))
    recovered, others = np.transpose(falls)
    share = len(test.recovered) / len(everyone)
    return share * recovered + (1 - share) * others, recovered
