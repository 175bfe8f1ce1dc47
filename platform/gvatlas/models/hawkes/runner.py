"""Reads a dataset's events for the Hawkes model, and turns its fit into tables."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sqlalchemy import Connection

from gvatlas.models.hawkes.finding import describe
from gvatlas.models.hawkes.fit import Result, fit_study
from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.posterior import tolerance
from gvatlas.models.hawkes.preparation import prepare
from gvatlas.models.hawkes.study import Study
from gvatlas.models.points.catalog import DAY, HOUR
from gvatlas.models.points.selection import Selection, read_events
from gvatlas.models.registry import Outcome
from gvatlas.tables import hawkes


@dataclass(frozen=True)
class HawkesRunner:
    """The Hawkes model, as the run registry calls it."""

    options: HawkesOptions
    model: str = "hawkes"

    @property
    def datasets(self) -> list[str]:
        """The events, and the area if one is given."""
        return [name for name in (self.options.events, self.options.within) if name]

    def read(self, connection: Connection) -> Selection:
        """Read the filtered events."""
        return read_events(connection, self.options.events, self.options)

    def identify(self, inputs: Selection) -> Iterable[ArrayLike]:
        """Return the times, places, zone and outline."""
        return inputs.identify()

    def fit(self, inputs: Selection) -> Outcome:
        """Clean the events and fit them."""
        cleaned, study = prepare(inputs, self.options)
        result = fit_study(study, self.options)
        posterior, bound = result.fit.posterior, result.fit.error_bound
        pruning = {
            "pruning_error_bound": result.fit.error,
            "pruning_error_bound_max": bound.max(),
            "pruning_tolerance": tolerance(len(cleaned.rows)),
        }
        return Outcome(
            finding=describe(posterior.summary, study, self.options),
            parameters=posterior.summary,
            draws=posterior.draws,
            diagnostics=posterior.diagnostics | pruning,
            metrics=_metrics(study, result),
            tables={
                hawkes.cleaning_step: cleaned.steps(),
                hawkes.event_trigger: _event_triggers(cleaned.rows, result),
            },
            versions=posterior.versions,
        )


def _metrics(study: Study, result: Result) -> dict[str, float]:
    shares = result.pilot.shares[:-1]
    weights = dict(zip(result.terms.densities, shares / shares.sum(), strict=True))
    return {
        "events": len(study.events),
        "pairs_kept": len(result.fit.cut.pairs.lag),
        "observed_days": study.period.observed.sum() * HOUR / DAY,
        "time_precision_seconds": study.precision.tick,
        "precision_east_m": study.precision.step_x,
        "precision_north_m": study.precision.step_y,
        "log_likelihood_gain": result.fit.posterior.variables["log_likelihood"].mean(),
        "triggered_share": result.attribution.triggered_probability.mean(),
        **{
            f"background_share_{kind}": sum(
                w for name, w in weights.items() if name.startswith(kind)
            )
            for kind in ("stable", "citywide", "drift")
        },
        **result.terms.choices,
    }


def _event_triggers(rows: pl.DataFrame, result: Result) -> pl.DataFrame:
    found = result.attribution
    parent = pl.Series(found.parent).replace(-1, None)
    return rows.select(
        "event_id",
        "source_key",
        "merged_count",
        triggered_probability=np.minimum(found.triggered_probability, 1),
        parent_event_id=pl.col("event_id").gather(parent),
        parent_source_key=pl.col("source_key").gather(parent),
        parent_probability=found.parent_probability,
    )
