"""The exact mean and covariance of the Knox counts over all shuffles, and draws that match them.

A count is Σ A[i, j] · B[π(i), π(j)] over pairs, where A and B say which pairs lie in a distance
band and in a time band. Each splits into a constant, a term for either end and a remainder, and
the three are uncorrelated over the shuffles π. So the moments need only each event's number of
neighbours in each band (Mantel, 1967).
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gvatlas.models.diagnostics import Floats


@dataclass(frozen=True)
class Margins:
    """Each event's neighbours in each band of distance, and in each band of time."""

    in_space: Floats
    in_time: Floats

    @property
    def all_pairs(self) -> float:
        """The number of pairs of events."""
        return len(self.in_space) * (len(self.in_space) - 1) / 2

    @property
    def space_pairs(self) -> Floats:
        """The pairs in each distance band, at any lag."""
        return np.asarray(self.in_space.sum(axis=0) / 2)

    @property
    def time_pairs(self) -> Floats:
        """The pairs in each time band, at any distance."""
        return np.asarray(self.in_time.sum(axis=0) / 2)

    @property
    def expected(self) -> Floats:
        """The mean count in each distance band and time band."""
        return np.outer(self.space_pairs, self.time_pairs) / self.all_pairs

    def covariance(self) -> Floats:
        """Return the covariance of the flattened counts. It needs four events."""
        n = len(self.in_space)
        (space_ends, space_rest), (time_ends, time_rest) = map(
            _split, (self.in_space, self.in_time)
        )
        from_ends = np.kron(space_ends, time_ends) * (n - 2) ** 2 / (n - 1)
        return np.asarray(from_ends + np.kron(space_rest, time_rest) / (2 * n * (n - 3)))

    def draw(self, count: int, random: Generator) -> Floats:
        """Return tables of counts with these moments, each count skewed as a gamma variable is."""
        from scipy.special import gammaincinv, ndtr

        covariance, mean = self.covariance(), self.expected.ravel()
        varies = np.diag(covariance) > 1e-9 * np.maximum(mean, 1)
        sd = np.sqrt(np.diag(covariance)[varies])
        tables = np.tile(mean, (count, 1))
        if varies.any():
            correlation = covariance[np.ix_(varies, varies)] / np.outer(sd, sd)
            z = random.multivariate_normal(
                0 * sd, correlation, count, method="eigh", check_valid="ignore"
            )
            shape = (mean[varies] / sd) ** 2
            tables[:, varies] *= gammaincinv(shape, ndtr(z)) / shape
        return tables.round().reshape(count, *self.expected.shape)


def _split(neighbors: Floats) -> tuple[Floats, Floats]:
    """Return the bands' sums of products: of the terms for the ends, and of the remainders."""
    n, total = len(neighbors), neighbors.sum(axis=0)
    terms = (neighbors - total / n) / (n - 2)
    ends = terms.T @ terms
    return ends, np.diag(total) - np.outer(total, total) / (n * (n - 1)) - 2 * (n - 2) * ends
