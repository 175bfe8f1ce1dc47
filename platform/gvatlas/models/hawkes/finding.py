"""A fit's result in plain words."""

import polars as pl

from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.study import Study
from gvatlas.models.points.catalog import MINUTE

# Hot spots that only drift, with no contagion, can give a theta of up to about this.
LEAST_THETA = 0.03


def describe(summary: pl.DataFrame, study: Study, options: HawkesOptions) -> str:
    """Return the finding, and on a second line what a reader must know to quote it."""
    rows = summary.rows_by_key("name", named=True, unique=True)
    theta, sigma, timescale = rows["theta"], rows["sigma_m"], rows["timescale_minutes"]
    finding = (
        f"Among {len(study.events):,} events, each brings on {theta['mean']:.3f} further events "
        f"directly (95% interval {theta['q025']:.3f} to {theta['q975']:.3f})"
    )
    notes = []
    if theta["mean"] < LEAST_THETA:
        finding += (
            f". Under {LEAST_THETA}, that cannot be told from hot spots that come and go, so the "
            "fit shows no contagion and its distance and time scales mean little."
        )
    else:
        finding += (
            f", over a distance scale of {sigma['mean']:,.0f} m ({sigma['q025']:,.0f} to "
            f"{sigma['q975']:,.0f}) and a mean delay of {timescale['mean']:,.1f} minutes "
            f"({timescale['q025']:,.1f} to {timescale['q975']:,.1f})."
        )
        notes.append("The two scales move with the prior and with how ties are merged.")
        if theta["q025"] < LEAST_THETA / 3:
            notes.append("The interval reaches nearly to zero, so contagion is not established.")
        if theta["q975"] >= 1:
            notes.append("At 1 or more a cascade never ends, so the model may not suit the data.")
        for flag, row, cap in (
            ("--max-sigma-m", sigma, study.max_sigma),
            ("--max-timescale-minutes", timescale, study.max_timescale / MINUTE),
        ):
            if row["q500"] > 0.8 * cap:
                notes.append(f"A scale presses on its cap ({flag}), so the result depends on it.")
    if options.merge:
        notes.append(
            f"Events within {options.merge_seconds} s and {options.merge_m:g} m were merged, so "
            "the count is of distinct incidents."
        )
    if options.preset == "paper":
        notes.append("The paper's smooth background reads some hot spots as contagion.")
    return f"{finding}\n{' '.join(notes)}".strip()
