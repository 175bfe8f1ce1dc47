"""The map as a graph, and the intrinsic CAR prior on it."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gvatlas.models.bym.cholesky import Field


class Graph:
    """Tracts 0 to size − 1, and weighted pairs of neighbours given in one or both directions."""

    def __init__(
        self, size: int, first: ArrayLike, second: ArrayLike, weight: ArrayLike = 1.0
    ) -> None:
        rows, columns, values = np.broadcast_arrays(first, second, weight)
        kept = (rows != columns) & (values > 0)
        pairs = rows[kept].astype(np.int32), columns[kept].astype(np.int32)
        given = sparse.csr_array((values[kept].astype(float), pairs), shape=(size, size))
        self.size = size
        self.weights = sparse.csr_array(given.maximum(given.T))
        self.component = connected_components(self.weights, directed=False)[1]
        self.component_size = np.bincount(self.component)[self.component]
        self.island = self.component_size == 1

    @cached_property
    def groups(self) -> sparse.csr_array:
        """A row of ones for each component that is no island. Its spatial effects sum to zero."""
        members = np.flatnonzero(~self.island)
        labels, row = np.unique(self.component[members], return_inverse=True)
        return sparse.csr_array((np.ones(len(members)), (row, members)), (len(labels), self.size))

    @cached_property
    def structure(self) -> sparse.csr_array:
        """The precision of an intrinsic CAR, in which an island is a standard normal."""
        degrees = self.weights.sum(axis=1) + self.island
        return sparse.csr_array(sparse.diags_array(degrees) - self.weights)

    @cached_property
    def scaled_structure(self) -> sparse.csr_array:
        """That precision, scaled so that each component's variances have geometric mean 1."""
        log_variances = np.log(Field(self.structure, self.groups).variances())
        totals = np.bincount(self.component, log_variances)[self.component]
        scale = sparse.diags_array(np.exp(totals / self.component_size))
        return sparse.csr_array(scale @ self.structure)


def lattice(size: int) -> Graph:
    """Return the queen graph of cells that fill a square row by row."""
    side = lattice_side(size)
    cell = np.arange(size)
    first, second = [], []
    for up, across in ((0, 1), (1, -1), (1, 0), (1, 1)):
        other = cell + up * side + across
        inside = (other < size) & (cell % side + across >= 0) & (cell % side + across < side)
        first.append(cell[inside])
        second.append(other[inside])
    return Graph(size, np.concatenate(first), np.concatenate(second))


def lattice_side(size: int) -> int:
    """Return the number of cells in a full row of a lattice."""
    return int(np.ceil(np.sqrt(size)))
