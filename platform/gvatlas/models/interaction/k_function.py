"""Diggle's space-time K function, which is the Knox table corrected for edges and summed.

K(s, t) is the expected number of further events within s and t of an event, over the intensity.
Without interaction it is the product of the K functions of space and of time.
"""

from dataclasses import dataclass

import numpy as np

from gvatlas.models.diagnostics import Floats
from gvatlas.models.interaction.knox import Knox
from gvatlas.models.interaction.pattern import Bands
from gvatlas.models.interaction.permutation import standardized, upper_p
from gvatlas.models.points.area import Area
from gvatlas.models.points.catalog import DAY, HOUR, Flags, Ints

_LEAST_SHARE = 0.01  # a band that reaches almost wholly outside is not scaled up without bound
_TAIL = 0.025


@dataclass(frozen=True)
class KFunction:
    """K in square metres times days, at the bands' ends. Table 0 is observed; shuffles follow."""

    tables: Floats
    in_space: Floats
    in_time: Floats

    @property
    def independent(self) -> Floats:
        """K without interaction, which is its mean over all shuffles."""
        return np.outer(self.in_space, self.in_time)

    def envelope(self) -> tuple[Floats, Floats]:
        """Return the values between which a shuffle's K lies with a chance of 95% or more."""
        null = np.sort(self.tables[1:], axis=0)
        rank = int(_TAIL * len(self.tables))
        if rank == 0:
            return np.nan * null[0], np.nan * null[0]
        return null[rank - 1], null[-rank]

    def test(self) -> tuple[Floats, float]:
        """Return the standardised residuals, and the one-sided p-value of their sum."""
        z = standardized(self.tables)
        sums = z.sum(axis=(1, 2))
        return z[0], float(upper_p(sums[0], sums[1:]))


def k_function(counts: Knox, bands: Bands, area: Area, observed_hours: Flags) -> KFunction:
    """Weigh each band by the inverse of the share of it that could be seen, and add them up."""
    pairs = counts.margins.all_pairs
    by_distance = area.size / np.maximum(_share_inside(area, bands.metres), _LEAST_SHARE)
    days = observed_hours.sum() * HOUR / DAY
    by_lag = days / np.maximum(_share_observed(observed_hours, bands.seconds), _LEAST_SHARE)
    return KFunction(
        (counts.tables * np.outer(by_distance, by_lag)).cumsum(axis=1).cumsum(axis=2) / pairs,
        np.cumsum(counts.margins.space_pairs * by_distance) / pairs,
        np.cumsum(counts.margins.time_pairs * by_lag) / pairs,
    )


def _share_inside(area: Area, metres: Floats) -> Floats:
    """Return the share of each ring around an event that lies in the area, on average."""
    discs = metres**2
    outside = np.maximum(discs[:, None] - area.radius**2, 0) @ area.loss.mean(axis=0)
    rings = np.diff(discs, prepend=0)
    return np.asarray(1 - np.diff(outside, prepend=0) / np.where(rings > 0, rings, 1))


def _share_observed(observed: Flags, seconds: Ints) -> Floats:
    """Return the chance that a time one band's lag from an observed time is observed too."""
    spectrum = np.fft.rfft(observed, 2 * len(observed))
    overlap = np.fft.irfft(np.abs(spectrum) ** 2)[: len(observed) + 1] / observed.sum()
    lags = np.linspace(np.r_[0, seconds[:-1]], seconds, 1000) / HOUR
    return np.asarray(np.interp(lags, np.arange(len(overlap)), overlap).mean(axis=0))
