"""Which events were triggered, and by which."""

from dataclasses import dataclass

import numpy as np

from gvatlas.models.diagnostics import Floats
from gvatlas.models.hawkes.kernel import Kernel
from gvatlas.models.hawkes.pruning import Sample
from gvatlas.models.hawkes.study import Study
from gvatlas.models.points.catalog import Ints, totals
from gvatlas.models.points.neighbors import Pairs

_DRAWS = 100


@dataclass(frozen=True)
class Attribution:
    """Posterior mean probabilities, by event. `parent` is a row of the catalog, or -1 for none."""

    triggered_probability: Floats
    parent: Ints
    parent_probability: Floats

    def cascades(self) -> tuple[Ints, Ints]:
        """Return the row that began each event's chain, and the steps back to it.

        An event hangs from its likeliest parent if it is more likely triggered than not.
        """
        linked = self.triggered_probability > 0.5
        root = np.where(linked, self.parent, np.arange(len(linked)))
        generation = linked.astype(np.int64)
        while (root != root[root]).any():
            root, generation = root[root], generation + generation[root]
        return root, generation


def attribute(study: Study, background: Floats, pairs: Pairs, sample: Sample) -> Attribution:
    """Share each event's intensity among its background and its kept parents, over the draws."""
    n = len(study.events)
    thinned = range(0, len(sample.theta), max(len(sample.theta) // _DRAWS, 1))
    probability = np.zeros(len(pairs.lag))
    for draw in thinned:
        kernel = Kernel(sample.sigma[draw], sample.timescale[draw], study.precision)
        term = sample.theta[draw] * kernel.density(pairs)
        intensity = sample.m0[draw] * background + totals(pairs.target, term, n)
        probability += term / intensity[pairs.target] / len(thinned)
    ranked = np.lexsort((-probability, pairs.target))
    children, first = np.unique(pairs.target[ranked], return_index=True)
    parent, parent_probability = np.full(n, -1), np.full(n, np.nan)
    parent[children] = pairs.source[ranked[first]]
    parent_probability[children] = probability[ranked[first]]
    return Attribution(totals(pairs.target, probability, n), parent, parent_probability)
