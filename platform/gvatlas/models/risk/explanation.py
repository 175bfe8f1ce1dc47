"""Exact SHAP values of a forest, in time linear in the trees' depth.

For one leaf and predictor, let z be the share of the cover that the predictor's splits pass on to
the leaf, o be 1 if the sale passes them all, and f(t) = z + t (o - z). The predictor's Shapley
value is the leaf's vote times the integral over 0 < t < 1 of (o - z) / f(t) times the product of
all predictors' f(t). The integrand is a polynomial, so Gauss-Legendre quadrature is exact, and the
products are of positive numbers, so depth costs no precision.
"""

import numba
import numpy as np
from scipy.special import roots_sh_legendre

from gvatlas.executor import in_threads
from gvatlas.models.diagnostics import Floats
from gvatlas.models.risk.forest import Forest, Rows, Tree, Values

_LANES = 64  # sales that go through a tree side by side, in vector instructions
_TREES_PER_TASK = 10


def base_value(forest: Forest) -> float:
    """Return the score of a sale of which nothing is known. Contributions add to it."""
    return float(np.mean([tree["vote"][0] for tree in forest.trees]))


def contributions(forest: Forest, values: Values) -> Floats:
    """Return each predictor's SHAP value for each sale, with absent predictors following cover."""
    padded = np.pad(values, ((0, -len(values) % _LANES), (0, 0)))
    blocks = np.ascontiguousarray(padded.reshape(-1, _LANES, values.shape[1]).swapaxes(1, 2))
    totals = np.zeros(blocks.shape)

    def explain(tree: Tree) -> Floats:
        depth, same, distinct = _paths(tree)
        return _explain(tree, depth, same, *roots_sh_legendre(distinct // 2 + 1), blocks)

    for first in range(0, len(forest.trees), _TREES_PER_TASK):
        totals += sum(in_threads(explain, forest.trees[first : first + _TREES_PER_TASK]))
    return totals.swapaxes(1, 2).reshape(padded.shape)[: len(values)] / len(forest.trees)


@numba.njit(cache=True, nogil=True)
def _paths(tree: Tree) -> tuple[Rows, Rows, int]:
    """Describe the step into each node: its depth, and that of the last step on its predictor.

    The second is zero if there is none. Also returns the most distinct predictors on one path.
    """
    depth, same, distinct, path = np.zeros((4, len(tree)), np.intp)
    for number, node in enumerate(tree):
        if node.right:
            here = depth[number]
            path[here] = node.predictor
            last = here
            while last and path[last - 1] != node.predictor:
                last -= 1
            for child in (number + 1, np.intp(node.right)):
                depth[child], same[child] = here + 1, last
                distinct[child] = distinct[number] + (last == 0)
    return depth, same, distinct.max()


@numba.njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _explain(
    tree: Tree, depth: Rows, same: Rows, t: Floats, weight: Floats, blocks: Values
) -> Floats:
    """Walk one tree depth first. The arrays below hold the current path, a row for each depth."""
    levels = depth.max() + 1
    path, z, o = np.zeros(levels, np.intp), np.ones(levels), np.ones((levels, _LANES))
    product, below = np.ones((levels, len(t), _LANES)), np.zeros((levels, len(t), _LANES))
    shap = np.zeros(blocks.shape)
    for block in range(len(blocks)):
        top = 0
        for number in range(1, len(tree) + 1):
            d = depth[number] if number < len(tree) else 1
            # Leaving a node: credit its predictor for the leaves below, less the credit that the
            # last step on the same predictor will give for them.
            while top >= d:
                p, predictor = same[path[top]], tree[path[top - 1]].predictor
                for q in range(len(t)):
                    before = (1 - z[p]) / (z[p] + t[q] * (1 - z[p]))
                    passed = weight[q] * ((1 - z[top]) / (z[top] + t[q] * (1 - z[top])) - before)
                    failed = weight[q] * (-1 / (1 - t[q]) - before)
                    for s in range(_LANES):
                        credit = o[top, s] * passed + (o[p, s] - o[top, s]) * failed
                        shap[block, predictor, s] += below[top, q, s] * credit
                    for s in range(_LANES):
                        below[top - 1, q, s] += below[top, q, s]
                top -= 1
            if number == len(tree) or tree[number].vote == 0:
                continue  # a node with no votes is a leaf, and adds nothing
            # Entering a node: its predictor's new f(t) replaces the old one in the product.
            node, parent, p = tree[number], tree[path[d - 1]], same[number]
            top, path[d], z[d] = d, number, z[p] * node.cover / parent.cover
            is_right, vote = number == parent.right, 0.0 if node.right else node.vote
            predictor, threshold = parent.predictor, parent.threshold
            for s in range(_LANES):
                o[d, s] = o[p, s] * ((blocks[block, predictor, s] > threshold) == is_right)
            for q in range(len(t)):
                old = z[p] + t[q] * (1 - z[p])
                passed, failed = (z[d] + t[q] * (1 - z[d])) / old, z[d] * (1 - t[q]) / old
                gone = z[d] / z[p]
                for s in range(_LANES):
                    ratio = o[d, s] * passed + (o[p, s] - o[d, s]) * failed + (1 - o[p, s]) * gone
                    product[d, q, s] = product[d - 1, q, s] * ratio
                for s in range(_LANES):
                    below[d, q, s] = vote * product[d, q, s]
    return shap
