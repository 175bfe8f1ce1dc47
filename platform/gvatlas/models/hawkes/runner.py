"""Reads a dataset's events for the Hawkes model, and turns its fit into tables."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
import shapely
from numpy.typing import ArrayLike
from sqlalchemy import BigInteger, Connection, cast, extract, func, select

from gvatlas.events import EVENT_TABLES, conditions, find_dataset
from gvatlas.models.hawkes.catalog import DAY, HOUR
from gvatlas.models.hawkes.cleaning import Cleaned, clean
from gvatlas.models.hawkes.finding import describe
from gvatlas.models.hawkes.fit import Result, fit_study
from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.posterior import tolerance
from gvatlas.models.registry import Outcome
from gvatlas.tables import core, hawkes

_COLUMNS = {
    "event_id": pl.Int64,
    "source_key": pl.String,
    "epoch": pl.Int64,
    "time_precision_seconds": pl.Int64,
    "lon": pl.Float64,
    "lat": pl.Float64,
}


@dataclass(frozen=True)
class Selection:
    """The filtered events in order of time, and the outline of `--within`."""

    rows: pl.DataFrame
    timezone: str
    outline: shapely.Geometry | None
    stored: int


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
        name = self.options.events
        dataset = find_dataset(connection, name, *EVENT_TABLES)
        table = EVENT_TABLES[dataset.kind]
        key = table.c.source_key
        query = (
            select(
                table.c[f"{table.name}_id"],
                key,
                cast(func.floor(extract("epoch", table.c.occurred_at)), BigInteger),
                table.c.time_precision_seconds,
                func.ST_X(table.c.geom),
                func.ST_Y(table.c.geom),
            )
            .where(*conditions(connection, table, name, self.options))
            # Publishers number events as they happen, so a key orders those in the same minute.
            .order_by(table.c.occurred_at, func.length(key), key.collate("C"))
        )
        batches = connection.execute(query, execution_options={"yield_per": 100_000}).partitions()
        frames = [pl.DataFrame(map(tuple, batch), _COLUMNS, orient="row") for batch in batches]
        union = select(func.ST_AsBinary(func.ST_Union(core.tract.c.geom)))
        outline = connection.scalar(union.where(core.tract.c.dataset == self.options.within))
        stored = connection.execute(select(func.count()).where(table.c.dataset == name))
        return Selection(
            pl.concat([pl.DataFrame(schema=_COLUMNS), *frames]),
            dataset.timezone,
            shapely.from_wkb(bytes(outline)) if outline else None,
            stored.scalar_one(),
        )

    def identify(self, inputs: Selection) -> Iterable[ArrayLike]:
        """Return the times, places, zone and outline."""
        yield from (column.to_numpy() for column in inputs.rows.drop("event_id", "source_key"))
        yield inputs.timezone
        yield shapely.get_coordinates(shapely.normalize(inputs.outline))

    def fit(self, inputs: Selection) -> Outcome:
        """Clean the events and fit them."""
        cleaned = clean(inputs.rows, inputs.timezone, inputs.outline, self.options)
        result = fit_study(cleaned.study, self.options)
        posterior, bound = result.fit.posterior, result.fit.error_bound
        left = {"stored": inputs.stored} | cleaned.events_left
        steps = pl.DataFrame({"step": list(left), "events_left": list(left.values())})
        pruning = {
            "pruning_error_bound": result.fit.error,
            "pruning_error_bound_max": bound.max(),
            "pruning_tolerance": tolerance(len(cleaned.rows)),
        }
        return Outcome(
            finding=describe(posterior.summary, cleaned.study, self.options),
            parameters=posterior.summary,
            draws=posterior.draws,
            diagnostics=posterior.diagnostics | pruning,
            metrics=_metrics(cleaned, result),
            tables={
                hawkes.cleaning_step: steps.with_row_index("position", offset=1),
                hawkes.event_trigger: _event_triggers(cleaned.rows, result),
            },
            versions=posterior.versions,
        )


def _metrics(cleaned: Cleaned, result: Result) -> dict[str, float]:
    study, shares = cleaned.study, result.pilot.shares[:-1]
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
