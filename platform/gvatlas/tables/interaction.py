"""The tables of the space-time interaction tests, and of comparisons between sources."""

from typing import Any

from sqlalchemy import BigInteger, Column, Date, Double, Index, Integer, SmallInteger, Table, Text

from gvatlas.tables.base import feature_key, geometry, metadata, optional, required
from gvatlas.tables.results import run_key

knox_cell = Table(
    "knox_cell",
    metadata,
    run_key(),
    required("distance_min_m", Double, "The band's lower end; only the first band holds it."),
    required("distance_max_m", Double, "Its upper end, included.", primary_key=True),
    required("days_min", Double, "The time band's lower end; only the first band holds it."),
    required("days_max", Double, "Its upper end, included.", primary_key=True),
    required("observed", BigInteger, "The pairs of events in both bands."),
    required("expected", Double, "Their exact mean over all shuffles of the times."),
    optional("ratio", Double, "observed / expected; null if no pair is expected."),
    required("p_value", Double, "The chance of so many pairs or more, for this cell alone."),
    required("adjusted_p_value", Double, "The chance of so high a z_score in any of the cells."),
    required("z_score", Double, "The excess, in standard deviations over the shuffles."),
    schema="results",
    comment="One cell of the Knox near-repeat table. An excess is interaction of any cause.",
)

k_function = Table(
    "k_function",
    metadata,
    run_key(),
    required("distance_m", Double, "The distance s, included.", primary_key=True),
    required("days", Double, "The lag t, included.", primary_key=True),
    required("k", Double, "K(s, t), corrected for edges, in square metres times days."),
    required("k_space_m2", Double, "K(s) of the places alone."),
    required("k_time_days", Double, "K(t) of the times alone."),
    required("d", Double, "K(s, t) less K(s) K(t); zero without interaction."),
    optional("d_lower", Double, "The low end of d's 95% envelope; null under 39 permutations."),
    optional("d_upper", Double, "The high end of that envelope, which holds for one row alone."),
    optional("excess", Double, "d / (K(s) K(t)), Diggle's D0: 0.1 is a tenth more near pairs."),
    required("z_score", Double, "d in standard deviations over the shuffles."),
    schema="results",
    comment="Diggle's space-time K function at one distance and lag.",
)

interaction_test = Table(
    "interaction_test",
    metadata,
    run_key(),
    required("test", Text, "knox, mantel or k_function.", primary_key=True),
    optional("statistic", Double, "The largest z_score, the correlation, or the z_scores' sum."),
    optional("p_value", Double, "The chance of so high a statistic; null if it is undefined."),
    required("events", Integer, "The events that it used."),
    required("permutations", Integer, "The shuffles of the times."),
    required("method", Text, "permutation, or moments if the shuffles' counts were drawn."),
    schema="results",
    comment="One overall test of space-time interaction.",
)


def _dataset() -> Column[Any]:
    return required("dataset", Text, "The dataset of events.", primary_key=True)


def _profile(unit: str, *columns: Column[Any] | Index) -> Table:
    return Table(
        f"comparison_{unit}",
        metadata,
        run_key(),
        _dataset(),
        *columns,
        required("events", Integer, f"The dataset's events in this {unit}."),
        optional("share", Double, "Their share of the dataset's events in this table."),
        schema="results",
        comment=f"One dataset's events in one {unit}, over the period that a comparison covers.",
    )


comparison_place = _profile(
    "place",
    required("place", Text, "A tract's GEOID, or a grid cell's column and row.", primary_key=True),
    required("geom", geometry("MULTIPOLYGON"), "The tract or the cell."),
    feature_key(),
    Index(None, "geom", postgresql_using="gist"),
)
comparison_month = _profile(
    "month",
    required("month", Date, "The month's first day.", primary_key=True),
    required("days", Integer, "How many of its days the shared period has."),
)
comparison_weekday = _profile(
    "weekday",
    required("weekday", SmallInteger, "The local date's day, from 1 on Monday.", primary_key=True),
    required("days", Integer, "How many such days the shared period has."),
)
comparison_hour = _profile(
    "hour", required("hour", SmallInteger, "The local hour, from 0 to 23.", primary_key=True)
)

comparison_pair = Table(
    "comparison_pair",
    metadata,
    run_key(),
    _dataset(),
    required("other_dataset", Text, "A dataset named after it in the command.", primary_key=True),
    optional("place_overlap", Double, "The sum over places of the lesser share; 1 if alike."),
    optional("place_overlap_by_chance", Double, "Its mean if both were samples of one map."),
    optional("place_correlation", Double, "Pearson's correlation of the counts by place."),
    optional("month_correlation", Double, "That of the events a day, by month."),
    optional("weekday_correlation", Double, "That of the events a day, by weekday."),
    optional("hour_correlation", Double, "That of the counts by hour; null without hours."),
    optional("lag_hours", Double, "How much later in the day the other's profile runs, ±12."),
    optional("lag_q025_hours", Double, "The lower end of the lag's 95% bootstrap interval."),
    optional("lag_q975_hours", Double, "Its upper end."),
    schema="results",
    comment="How alike two of a comparison's datasets are.",
)
