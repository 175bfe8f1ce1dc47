"""A fit's result in plain words."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.preparation import Prepared

# Hot spots that only drift, with no contagion, can give a theta of up to about this.
LEAST_THETA = 0.03

Row = Mapping[str, Any]


def describe(
    summary: pl.DataFrame, metrics: Mapping[str, float], prepared: Prepared, options: HawkesOptions
) -> str:
    """Return the finding with its verdict, and on a second line what a reader must know."""
    rows = summary.rows_by_key("name", named=True, unique=True)
    theta, sigma, timescale = rows["theta"], rows["sigma_m"], rows["timescale_minutes"]
    finding = (
        f"Among {metrics['events']:,} events, each brings on {theta['mean']:.3f} further events "
        f"directly (95% interval {theta['q025']:.3f} to {theta['q975']:.3f})"
    )
    notes = list(_cleaning_notes(prepared, options))
    if doubt := _doubt(theta, metrics.get("placebo_theta")):
        finding += f". {doubt}, so the fit shows no contagion, and its two scales mean little."
    else:
        finding += (
            f", over a distance scale of {sigma['mean']:,.0f} m ({sigma['q025']:,.0f} to "
            f"{sigma['q975']:,.0f}) and a mean delay of {timescale['mean']:,.1f} minutes "
            f"({timescale['q025']:,.1f} to {timescale['q975']:,.1f})."
        )
        if "placebo_theta" in metrics:
            finding += (
                " With the days shuffled, the same model finds at most "
                f"{metrics['placebo_theta']:.3f}, so this is more than clustering."
            )
        notes[:0] = _scale_notes(rows, options)
    if metrics.get("rescaled_gap_p_value", 1) < 0.01:
        notes.append(
            "The waits between events depart from the model's, by up to "
            f"{metrics['rescaled_gap_ks']:.0%} of their distribution."
        )
    return f"{finding}\n{' '.join(notes)}".strip()


def _doubt(theta: Row, placebo: float | None) -> str | None:
    """Return why theta is no evidence of contagion, if it is none."""
    if theta["mean"] < LEAST_THETA:
        return f"Under {LEAST_THETA}, that cannot be told from hot spots that come and go"
    if theta["q025"] < LEAST_THETA / 3:
        return "The interval reaches nearly to zero"
    if placebo is not None and theta["q025"] <= placebo:
        return f"With the days shuffled, the same model finds up to {placebo:.3f}"
    return None


def _scale_notes(rows: Mapping[str, Row], options: HawkesOptions) -> Iterator[str]:
    yield "The two scales move with the prior and with how ties are merged."
    if rows["theta"]["q975"] >= 1:
        yield "At 1 or more a cascade never ends, so the model may not suit the data."
    for name in ("sigma_m", "timescale_minutes"):
        if rows[name]["q500"] > 0.8 * getattr(options, f"max_{name}"):
            yield f"The result depends on the cap --max-{name.replace('_', '-')}, which it nears."


def _cleaning_notes(prepared: Prepared, options: HawkesOptions) -> Iterator[str]:
    if options.merge:
        yield (
            f"Events within {options.merge_seconds} s and {options.merge_m:g} m were merged, so "
            "the count is of distinct incidents."
        )
    if gaps := len(prepared.gaps):
        yield f"Long gaps, {gaps} in all, were taken as unobserved (results.coverage_gap)."
    if options.preset == "paper":
        yield "The paper's smooth background reads some hot spots as contagion."
