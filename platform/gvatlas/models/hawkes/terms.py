"""The background's terms over all of a study's zones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gvatlas.executor import in_threads
from gvatlas.models.diagnostics import Floats
from gvatlas.models.hawkes.background import Background, Term
from gvatlas.models.hawkes.study import Study


@dataclass(frozen=True)
class Terms:
    """A row for each named term, which shares its mass among the zones as their events do."""

    names: list[str]
    densities: Floats
    hourly: Floats
    sources: Floats
    radii: list[list[dict[float, float]]]
    """By zone and then by term. `Term` describes each field."""
    zone_hourly: list[NDArray[np.float32]]
    """`hourly` for each zone alone, with the zone's share of the mass."""


class Backgrounds:
    """Builds a study's terms. What does not depend on the events' weights is worked out once."""

    def __init__(self, study: Study) -> None:
        """Start with nothing worked out."""
        self._events = len(study.events)
        self._zones = [Background(zone, study.precision.step) for zone in study.zones]

    def paper(self, radius: float, days: float) -> Terms:
        """Return the paper's one term."""
        return self._join(np.ones(self._events), lambda own: own.paper_terms(radius, days))

    def default(self, background_probability: Floats | None = None) -> Terms:
        """Return the default terms, taking every event for background unless told otherwise."""
        weights = (
            np.ones(self._events) if background_probability is None else background_probability
        )
        return self._join(weights, lambda own: own.default_terms(weights[own.zone.rows]))

    def _join(self, weights: Floats, build: Callable[[Background], dict[str, Term]]) -> Terms:
        built = in_threads(build, self._zones)
        names = list(built[0])
        densities, sources = np.empty((2, len(names), self._events))
        hourly = np.zeros((len(names), len(built[0]["stable"].hourly)))
        zone_hourly = []
        for own, terms in zip(self._zones, built, strict=True):
            rows = own.zone.rows
            share = weights[rows].sum() / weights.sum()
            for k, term in enumerate(terms.values()):
                densities[k, rows], sources[k, rows] = share * term.density, share * term.sources
                hourly[k] += share * term.hourly
            zone_hourly.append(
                np.array([share * term.hourly for term in terms.values()], np.float32)
            )
        radii = [[term.radii for term in terms.values()] for terms in built]
        return Terms(names, densities, hourly, sources, radii, zone_hourly)
