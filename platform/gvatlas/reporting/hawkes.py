"""A Hawkes run, with the figures of Loeffler and Flaxman."""

from collections.abc import Iterator

import numpy as np

from gvatlas.reporting import areas, charts, events, maps, posterior
from gvatlas.reporting.blocks import Block, Figure, Section, Table, estimate, number
from gvatlas.reporting.charts import axis, chart
from gvatlas.reporting.reading import Reader, column

_METHOD = (
    "A Bayesian Hawkes process divides the events between a background, which holds lasting hot "
    "spots and daily rhythms, and those that an earlier event brought on. It follows Loeffler and "
    "Flaxman, “Is Gun Violence Contagious? A Spatiotemporal Test”."
)
_MEANINGS = {
    "theta": "Further events that one event brings on directly",
    "m0": "The background's weight",
    "sigma_m": "The distance scale, in metres",
    "timescale_minutes": "The mean delay, in minutes",
}
_FEW_EVENTS = 20
# The fit passes the verdict, and its finding quotes the scales only if it shows contagion.
_CONTAGIOUS = "over a distance scale of"


def section(reader: Reader) -> Section:
    """Return the finding, the figures and the checks."""
    theta, sigma, delay = (reader.parameters[n] for n in ("theta", "sigma_m", "timescale_minutes"))
    numbers = [(number(reader.metrics["events"], ",.0f"), "events fitted")]
    if _CONTAGIOUS in reader.run["finding"]:
        mean, low, high = (f"{100 * theta[name]:.0f}" for name in ("mean", "q025", "q975"))
        answer = (
            f"The fit finds contagion: every 100 events directly bring on about {mean} more "
            f"(95% interval {low} to {high})."
        )
        numbers += [
            (f"{sigma['mean']:,.0f} m", "distance scale"),
            (f"{delay['mean']:,.1f} min", "mean delay"),
        ]
    else:
        answer = "The fit shows no contagion beyond what clustering alone can produce."
    draws = posterior.read_draws(reader)
    results = [
        events.time_series(reader),
        *_triggered(reader),
        posterior.summary(reader, _MEANINGS),
        posterior.distributions(reader, draws),
        _scales(draws),
        *_sensitivity(reader),
    ]
    checks = [events.cleaning(reader), *_checks(reader), posterior.traces(reader, draws)]
    return Section("Is gunfire contagious?", answer, numbers, results, checks, _METHOD)


def _triggered(reader: Reader) -> Iterator[Block]:
    months = reader.table("triggered_by_month")
    if not months:  # a sensitivity analysis keeps no rows by event
        return
    cells = areas.squares(
        reader,
        "SELECT geom, triggered_probability AS p FROM results.event_trigger WHERE run_id = :run",
        {"events": "count(*)", "share": "avg(p)", "few": f"count(*) < {_FEW_EVENTS}"},
    )
    around, hover = areas.borders(reader, cells), {"Events": "events", "Triggered, %": "share"}
    counts = maps.Scale.fitting(column(cells.rows, "events"))
    yield Figure(
        "Where the events were",
        f"The fitted events.{cells.note}",
        [maps.draw("", cells, "events", counts, hover, borders=around)],
        key=counts.key(),
    )
    shares = maps.Scale.rising((0.02, 0.05, 0.1, 0.2, 0.4), ".0%")
    yield Figure(
        "Where they were triggered",
        f"The share that the model puts down to an earlier event.{cells.note}",
        [maps.draw("", cells, "share", shares, hover, hatch="few", borders=around)],
        key=shares.key(hatched=f"under {_FEW_EVENTS} events"),
    )
    when, triggered = column(months, "month"), np.array(column(months, "triggered"))
    stack = [
        charts.bars(when, column(months, "events") - triggered, charts.SKY, name="Background"),
        charts.bars(when, triggered, charts.RED, name="Triggered"),
    ]
    x = axis(type="date", hoverformat="%B %Y")
    yield Figure(
        "Background and triggered events",
        "Each event is divided between the two by its probability of having been triggered.",
        [chart("", stack, x=x, y=axis("Events a month"), barmode="stack")],
    )


def _scales(draws: posterior.Draws) -> Figure:
    step = -(-draws["sigma_m"].size // 1000)
    delay, sigma = (draws[name].ravel()[::step] for name in ("timescale_minutes", "sigma_m"))
    cloud = charts.dots(delay, sigma, size=4, opacity=0.4)
    return Figure(
        "How soon and how near",
        f"{len(sigma):,} draws from the posterior. Both scales move with the prior and with how "
        "ties are merged, by more than this cloud shows.",
        [chart("", [cloud], x=axis("Mean delay (minutes)"), y=axis("Distance scale (m)"))],
    )


def _sensitivity(reader: Reader) -> Iterator[Block]:
    fits = reader.rows(
        "SELECT * FROM results.hawkes_comparison WHERE main_run_id = :run ORDER BY run_id"
    )
    if len(fits) < 2:
        return
    thetas = [(f["analysis"], f["theta"], f["theta_q025"], f["theta_q975"]) for f in fits]
    x = axis("Further events for each event", rangemode="tozero")
    yield Figure(
        "Contagion under other choices",
        "Each row changes the main fit as it says. Lines are 95% intervals.",
        [charts.intervals("", thetas, x, mark=fits[0]["theta"])],
    )
    rows = [
        {
            "Analysis": fit["analysis"],
            "Events": number(fit["events"]),
            "theta": estimate(fit, "theta", "theta_", ".3f"),
            "m0": number(fit["m0"]),
            "Distance (m)": number(fit["sigma_m"]),
            "Delay (minutes)": number(fit["timescale_minutes"]),
        }
        for fit in fits
    ]
    yield Table("Sensitivity analyses", "Posterior means, with theta's 95% interval.", rows)


def _checks(reader: Reader) -> Iterator[Block]:
    gaps = [
        {"Area": gap["area"], "From": str(gap["first_date"]), "Through": str(gap["last_date"])}
        for gap in reader.table("coverage_gap", "first_date, area")
    ]
    yield Table("Gaps taken as unobserved", "Runs of empty days, too long for chance.", gaps, 3)
    placebos = [
        {
            "Placebo": str(fit["placebo"]),
            "theta": number(fit["theta"], ".3f"),
            "Distance (m)": number(fit["sigma_m"]),
            "Delay (minutes)": number(fit["timescale_minutes"]),
        }
        for fit in reader.table("placebo")
    ]
    note = "The same model with the days shuffled, which leaves no contagion to find."
    yield Table("Placebo fits", note, placebos)
    if "rescaled_gap_ks" in reader.metrics:
        yield _waits(reader)
        yield _residuals(reader)


def _waits(reader: Reader) -> Figure:
    shares = np.arange(1, 100) / 100
    query = """
        SELECT percentile_cont(CAST(:shares AS float8[])) WITHIN GROUP (ORDER BY rescaled_gap) AS at
        FROM results.event_trigger WHERE run_id = :run
    """
    observed, expected = reader.rows(query, shares=shares.tolist())[0]["at"], -np.log1p(-shares)
    ends = [0, expected[-1]]
    traces = [
        charts.line(ends, ends, charts.GREY, dash="dot", width=1, hoverinfo="skip"),
        charts.dots(expected, observed, size=5),
    ]
    return Figure(
        "Waits between events",
        "Percentiles of the waits, in expected events. They follow the line if the model fits. "
        "Merging duplicates removes the shortest.",
        [chart("", traces, x=axis("Under the model"), y=axis("Observed"), height=420)],
    )


def _residuals(reader: Reader) -> Figure:
    cells = areas.polygons(
        reader,
        "SELECT NULL AS label, * FROM results.residual_cell WHERE run_id = :run",
        {
            "observed": "sum(observed)",
            "expected": "sum(expected)",
            "residual": "2 * (sqrt(sum(observed) + 0.375) - sqrt(sum(expected) + 0.375))",
        },
    )
    hover = {"Observed": "observed", "Expected": "expected", "Residual": "residual"}
    around = areas.borders(reader, cells)
    return Figure(
        "Residual map",
        f"Observed less expected events, in standard deviations.{cells.note}",
        [maps.draw("", cells, "residual", maps.RESIDUAL, hover, borders=around)],
        key=maps.RESIDUAL.key(),
    )
