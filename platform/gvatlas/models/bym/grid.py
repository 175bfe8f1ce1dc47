"""The hyperparameters' posterior on a grid that grows from its mode until the density is spent."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from gvatlas.errors import FitError
from gvatlas.models.bym.gaussian import Approximation, Point
from gvatlas.models.bym.model import Model
from gvatlas.models.diagnostics import Floats

Cell = tuple[int, ...]

# The trapezoid rule integrates a normal density to 1 part in 3,000 with steps of 1.5 SD.
_STEP_SDS = 1.5
# In log σ and logit ρ: a broad posterior still bends over distances like these.
_LONGEST_STEPS = np.array([0.4, 1.2])
_LOG_DENSITY_DROP = 6.5
_MOST_POINTS = 3000
_SUBDIVISIONS = 32


@dataclass(frozen=True)
class Grid:
    """The points that carry the posterior's mass."""

    approximation: Approximation
    points: list[Point]
    steps: Floats
    """A column for each axis: the move from one point to the next."""
    sides: Floats
    """The log density of each point's neighbours less its own, shaped (point, axis, 2)."""

    @cached_property
    def weights(self) -> Floats:
        """Each point's share of the mass."""
        log_density = np.array([point.log_density for point in self.points])
        weights = np.exp(log_density - log_density.max())
        return np.asarray(weights / weights.sum())

    def mean(self, name: str) -> Floats:
        """Return the posterior mean of one of the points' arrays."""
        return np.asarray(
            sum(w * getattr(p, name) for w, p in zip(self.weights, self.points, strict=True))
        )

    def covariance(self, name: str) -> Floats:
        """Return the covariance, across the points, of one of their short arrays."""
        centred = np.array([getattr(point, name) for point in self.points]) - self.mean(name)
        return np.asarray((centred.T * self.weights) @ centred)

    def draw(self, count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Return the index of each draw's point, in order, and the draws of the hyperparameters.

        Within a point's cell, the log density along each axis is the parabola through that point
        and its two neighbours.
        """
        offsets = (np.arange(_SUBDIVISIONS) + 0.5) / _SUBDIVISIONS - 0.5
        below, above = self.sides[..., :1], self.sides[..., 1:]
        # A cliff on one side would make the parabola overshoot on the other.
        parabola = (above - below) / 2 * offsets + (above + below) / 2 * offsets**2
        ceiling = np.maximum(0, np.maximum(below, above)) + _STEP_SDS**2 / 4
        mass = np.exp(np.minimum(parabola, ceiling)).cumsum(axis=-1)
        cells = np.cumsum(self.weights * mass[..., -1].prod(axis=-1))
        index = np.searchsorted(cells, (np.arange(count) + 0.5) / count * cells[-1])
        levels = random.random((count, len(self.steps), 1)) * mass[index, :, -1:]
        within = offsets[(mass[index] < levels).sum(axis=-1)]
        within += (random.random(within.shape) - 0.5) / _SUBDIVISIONS
        centres = np.array([point.hyper for point in self.points])
        return index, centres[index].T + self.steps @ within.T


def explore(model: Model) -> Grid:
    """Find the hyperparameters' mode, and fill the grid around it."""
    approximation = Approximation(model)
    mode, steps = _find_mode(approximation)
    moves = np.eye(model.dimension, dtype=int)

    def neighbours(cell: Cell) -> list[Cell]:
        return [tuple(cell + sign * move) for move in moves for sign in (-1, 1)]

    origin = (0,) * model.dimension
    waiting, log_density = {origin: mode}, {origin: mode.log_density}
    inner: dict[Cell, Point] = {}
    while waiting:
        cell = max(waiting, key=log_density.__getitem__)
        if log_density[cell] < max(log_density.values()) - _LOG_DENSITY_DROP:
            break
        if len(inner) > _MOST_POINTS:
            raise FitError("The posterior of the two effects' scales is too diffuse to integrate.")
        inner[cell] = waiting.pop(cell)
        for other in neighbours(cell):
            if other not in log_density:
                waiting[other] = approximation.at(mode.hyper + steps @ other, inner[cell])
                log_density[other] = waiting[other].log_density
    sides = [[log_density[other] - log_density[c] for other in neighbours(c)] for c in inner]
    shape = len(inner), model.dimension, 2
    return Grid(approximation, list(inner.values()), steps, np.reshape(sides, shape))


def _find_mode(approximation: Approximation) -> tuple[Point, Floats]:
    """Climb by Newton's method to within a step of the mode, and return the grid's steps there."""
    dimension = approximation.model.dimension
    longest = _LONGEST_STEPS[:dimension]
    point = approximation.at(np.array([np.log(0.5), 0.0])[:dimension])
    steps = np.diag(np.minimum(longest, 5 * longest / np.sqrt(len(point.left_out)) ** 0.75))
    for _ in range(30 if dimension else 0):
        gradient, curvature = _derivatives(approximation, point, steps)
        # Flat or convex directions get the curvature that the longest steps stand for.
        values, vectors = np.linalg.eigh(curvature * np.outer(longest, longest))
        vectors *= longest[:, None]
        covariance = vectors / np.maximum(np.abs(values), _STEP_SDS**2) @ vectors.T
        # Upper triangular, so that one axis moves σ alone and the other follows the ridge in ρ.
        root = _STEP_SDS * np.linalg.cholesky(covariance[::-1, ::-1])[::-1, ::-1]
        move = covariance @ gradient
        settled = np.all(np.abs(np.log(np.diag(root) / np.diag(steps))) < np.log(2.5))
        steps = root
        if move @ gradient < 0.5:
            if settled:
                break
            continue
        move /= max(1, np.abs(move / longest).max() / 2)
        for fraction in (1, 0.3, 0.1):
            trial = approximation.at(point.hyper + fraction * move, point)
            if trial.log_density > point.log_density:
                point = trial
                break
        else:
            break
    return point, steps


def _derivatives(
    approximation: Approximation, point: Point, steps: Floats
) -> tuple[Floats, Floats]:
    """Return the log density's gradient and negative Hessian, by differences over half a step."""

    def rise(move: Floats) -> float:
        return approximation.at(point.hyper + move, point).log_density - point.log_density

    moves = steps.T / 2
    up, down = np.array([[rise(move), rise(-move)] for move in moves]).T
    hessian = np.diag(up + down)
    for i, j in combinations(range(len(moves)), 2):
        hessian[i, j] = hessian[j, i] = rise(moves[i] + moves[j]) - up[i] - up[j]
    inverse = np.linalg.inv(moves)
    return inverse @ (up - down) / 2, -inverse @ hessian @ inverse.T
