"""A comparison in plain words."""

import calendar
import math
from collections.abc import Mapping
from typing import Any

import polars as pl

from gvatlas.models.comparison.options import CompareOptions
from gvatlas.models.comparison.shared_days import SharedDays

_VAGUE_HOURS = 8  # a lag's interval as wide as this says nothing


def describe(
    tables: Mapping[str, pl.DataFrame],
    pairs: pl.DataFrame,
    shared: SharedDays,
    options: CompareOptions,
) -> str:
    """Return a line on the period, a line for each source and a line for each pair."""
    days, sparse = shared.days, shared.sparse_months
    places = f"the tracts of {options.tracts}" if options.tracts else f"{options.cell_m:g} m cells"
    period = f"Compared on {len(days):,} shared days from {days[0]} to {days[-1]}, in {places}."
    if len(sparse):
        period += (
            f" Months left out because a dataset has almost no events in them: {len(sparse):,}, "
            f"from {sparse[0]:%Y-%m} to {sparse[-1]:%Y-%m} (--keep-sparse-months)."
        )
    sources = (_source(name, tables) for name in options.datasets)
    return "\n".join([period, *sources, *map(_pair, pairs.iter_rows(named=True))])


def _source(name: str, tables: Mapping[str, pl.DataFrame]) -> str:
    own = {unit: table.filter(dataset=name) for unit, table in tables.items()}
    events, placed, timed = (int(own[unit]["events"].sum()) for unit in ("month", "place", "hour"))
    weekday = own["weekday"].sort(pl.col("events") / pl.col("days"), "weekday")["weekday"][-1]
    line = f"{name}: {events:,} events, most often on {calendar.day_name[weekday - 1]}s"
    if timed:
        line += f" and in the hour from {own['hour'].sort('events', 'hour')['hour'][-1]:02}:00."
    else:
        line += ". It has dates only, and so no hourly profile."
    if 0 < timed < events:
        line += f" Without an hour: {events - timed:,}."
    return line + (f" Not on the map: {events - placed:,}." if placed < events else "")


def _pair(pair: Mapping[str, Any]) -> str:
    first, second = pair["dataset"], pair["other_dataset"]
    line = f"{first} and {second}:"
    if math.isnan(pair["place_overlap"]):
        line += " the maps cannot be compared."
    else:
        line += (
            f" the maps overlap by {pair['place_overlap']:.0%}, where two samples of one map "
            f"would by {pair['place_overlap_by_chance']:.0%}."
        )
    values = {unit: pair[f"{unit}_correlation"] for unit in ("place", "month", "weekday", "hour")}
    if known := [f"{r:.2f} by {unit}" for unit, r in values.items() if not math.isnan(r)]:
        line += f" Correlations: {', '.join(known)}."
    lag, low, high = pair["lag_hours"], pair["lag_q025_hours"], pair["lag_q975_hours"]
    if high - low >= _VAGUE_HOURS:
        line += " The hourly profiles are too flat or too sparse to show a lag."
    elif low <= 0 <= high:
        line += f" The hourly profiles show no clear lag ({low:.1f} to {high:.1f} hours)."
    elif not math.isnan(lag):
        low, high = (low, high) if lag > 0 else (-high, -low)
        line += (
            f" By hour of day, {second} runs {abs(lag):.1f} hours "
            f"{'behind' if lag > 0 else 'ahead of'} {first} (95% interval {low:.1f} to {high:.1f})."
        )
    return line
