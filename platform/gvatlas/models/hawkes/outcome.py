"""Fits one selection of events, and turns the fit into tables."""

import numpy as np
import polars as pl
import shapely
from scipy.stats import kstest

from gvatlas.models.hawkes import checks, residuals, surface
from gvatlas.models.hawkes.attribution import Attribution, attribute
from gvatlas.models.hawkes.finding import describe, verdict
from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.posterior import Fit, explore, tolerance
from gvatlas.models.hawkes.preparation import Prepared, prepare
from gvatlas.models.hawkes.start import Start, fit_background
from gvatlas.models.points.catalog import DAY, HOUR, totals
from gvatlas.models.points.cleaning import Cleaned
from gvatlas.models.points.selection import Selection
from gvatlas.models.registry import Outcome
from gvatlas.progress import waiting
from gvatlas.tables import hawkes


def fit_selection(selection: Selection, options: HawkesOptions, *, brief: bool = False) -> Outcome:
    """Fit and check the model. A brief fit has no rows by event, and no residuals."""
    prepared = prepare(selection, options)
    study, cleaned = prepared.study, prepared.cleaned
    with waiting(f"Estimating the background of {len(study.events):,} events"):
        start = fit_background(study, options)
    fit = explore(study, start, options)
    metrics = _metrics(prepared, start, fit)
    tables = {
        hawkes.cleaning_step: cleaned.steps(),
        hawkes.coverage_gap: prepared.gaps,
        hawkes.hawkes_day: _days(selection, cleaned, start, fit),
    }
    if not brief:
        with waiting("Checking the fit"):
            random = np.random.default_rng(options.seed)
            causes = attribute(study, start.background, fit.cut.pairs, fit.sample)
            gaps = residuals.rescaled_gaps(study, start, fit.sample, random)
            background = surface.by_cell(study, start, fit.sample, random)
            cells = residuals.by_cell(study, background, fit.sample, random)
            tables |= {
                hawkes.event_trigger: _events(cleaned, causes).with_columns(rescaled_gap=gaps),
                hawkes.residual_cell: _cells(cleaned, cells, residuals.CELL_M),
                hawkes.background_cell: _cells(cleaned, background, surface.CELL_M),
                hawkes.background_zone: surface.by_hour(study, start),
                hawkes.placebo: checks.placebos(study, options),
            }
            uniform = kstest(gaps, "expon")
            metrics |= checks.held_out_gain(study, start) | {
                "triggered_share": causes.triggered_probability.mean(),
                "rescaled_gap_ks": uniform.statistic,
                "rescaled_gap_p_value": uniform.pvalue,
            }
        if tables[hawkes.placebo].height:
            metrics["placebo_theta"] = max(tables[hawkes.placebo]["theta"])
    posterior = fit.posterior
    return Outcome(
        finding=describe(posterior.summary, metrics, prepared, options),
        parameters=posterior.summary,
        draws=posterior.draws,
        diagnostics=posterior.diagnostics
        | {
            "verdict": verdict(posterior.summary, metrics, prepared),
            "pruning_error_bound": fit.error,
            "pruning_error_bound_max": fit.error_bound.max(),
            "pruning_tolerance": tolerance(len(study.events)),
        },
        metrics=metrics,
        tables=tables,
        versions=posterior.versions,
        options=options,
    )


def _metrics(prepared: Prepared, start: Start, fit: Fit) -> dict[str, float]:
    study = prepared.study
    kinds = np.array([name.split("_")[0] for name in start.terms.names])
    observed = np.any([zone.period.observed for zone in study.zones], axis=0)
    return {
        "events": len(study.events),
        "zones": len(study.zones),
        "pairs_kept": len(fit.cut.pairs.lag),
        "observed_days": observed.sum() * HOUR / DAY,
        "time_precision_seconds": study.precision.tick,
        "precision_east_m": study.precision.step_x,
        "precision_north_m": study.precision.step_y,
        "log_likelihood_gain": fit.posterior.variables["log_likelihood"].mean(),
        **{
            f"background_share_{kind}": start.shares[kinds == kind].sum()
            for kind in np.unique(kinds)
        },
    }


def _days(selection: Selection, cleaned: Cleaned, start: Start, fit: Fit) -> pl.DataFrame:
    period, n = cleaned.period, len(cleaned.events)
    day, dates = period.day, period.local.dt.date().unique().sort()
    selected = (selection.rows.drop_nulls("lon")["epoch"].to_numpy() - period.origin) // HOUR
    hourly = n * fit.sample.m0.mean() * (start.shares @ start.terms.hourly)
    return pl.DataFrame(
        {
            "day": dates,
            "selected": np.bincount(day[selected], minlength=len(dates)),
            "events": np.bincount(day[cleaned.events.hour], minlength=len(dates)),
            "background": totals(day, hourly, len(dates)),
        }
    )


def _events(cleaned: Cleaned, causes: Attribution) -> pl.DataFrame:
    parent = pl.Series(causes.parent).replace(-1, None)
    root, generation = causes.cascades()
    lon, lat = pl.col("lon"), pl.col("lat")
    start = lon.gather(parent), lat.gather(parent)
    # A line of no length is not a valid shape.
    linked = pl.lit(pl.Series(generation > 0)) & ((start[0] != lon) | (start[1] != lat))
    return cleaned.rows.select(
        "event_id",
        "source_key",
        "merged_count",
        "local_time",
        geom=pl.format("SRID=4326;POINT({} {})", "lon", "lat"),
        triggered_probability=np.minimum(causes.triggered_probability, 1),
        parent_event_id=pl.col("event_id").gather(parent),
        parent_source_key=pl.col("source_key").gather(parent),
        parent_probability=causes.parent_probability,
        cascade_id=pl.col("event_id").gather(root),
        generation=generation,
        occurred_at=pl.from_epoch("epoch").dt.replace_time_zone("UTC"),
        link=pl.when(linked).then(pl.format("SRID=4326;LINESTRING({} {},{} {})", *start, lon, lat)),
    )


def _cells(cleaned: Cleaned, cells: pl.DataFrame, side: int) -> pl.DataFrame:
    x, y = (cells[axis].to_numpy() * float(side) for axis in ("east", "north"))
    squares = shapely.box(x, y, x + side, y + side)
    degrees = shapely.transform(
        squares, lambda xy: np.transpose(cleaned.plane(xy[:, 0], xy[:, 1], inverse=True))
    )
    geom = shapely.to_wkb(shapely.set_srid(degrees, 4326), hex=True, include_srid=True)
    return cells.with_columns(geom=pl.Series(geom, dtype=pl.String))
