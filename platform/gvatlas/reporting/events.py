"""What the models of events share: the series of events, and the steps that cleaned them."""

from datetime import date, timedelta

import numpy as np
from sqlalchemy import Date, cast, func, select

from gvatlas.errors import InputError
from gvatlas.events import EVENT_TABLES, conditions, find_dataset
from gvatlas.options import Filters
from gvatlas.reporting import charts
from gvatlas.reporting.blocks import Figure, Panel, Table, number
from gvatlas.reporting.charts import axis, chart
from gvatlas.reporting.reading import Reader

_MOST_STEPS = 3000
_DAY_MS = 86_400_000


def time_series(reader: Reader) -> Figure:
    """Return the events by local date: as they are stored now, and as they were fitted."""
    query = """
        SELECT local_time::date AS day, count(*) FROM results.event_trigger
        WHERE run_id = :run GROUP BY 1
    """
    fitted = {row["day"]: row["count"] for row in reader.rows(query)}
    stored = _stored_by_day(reader)
    days = [*stored, *fitted]
    if not fitted:
        return Figure("", "", [])
    first, length = min(days), (max(days) - min(days)).days + 1
    step = -(-length // _MOST_STEPS)

    def binned(counts: dict[date, int]) -> np.ndarray:
        places = np.array([(day - first).days // step for day in counts], int)
        return np.bincount(places, list(counts.values()), -(-length // step))

    def panel(label: str, counts: np.ndarray, colour: str) -> Panel:
        trace = charts.line(None, counts, colour, width=1, x0=first, dx=step * _DAY_MS)
        title = "Events a day" if step == 1 else f"Events in {step} days"
        span = [first, first + timedelta(length)]
        x = axis(type="date", range=span)
        return chart(label, [trace], x=x, y=axis(title, rangemode="tozero"), height=200)

    before, after = binned(stored), binned(fitted)
    kept = "kept" if reader.run["options"]["keep_holidays"] else "removed"
    panels = [
        *[panel("As stored, with holidays", before, charts.GREY)] * bool(stored),
        panel(
            f"As fitted, with holidays {kept}",
            np.where((after == 0) & (before > 0), np.nan, after),
            charts.BLUE,
        ),
    ]
    note = (
        "Gunfire around July 4 and New Year is mostly celebration. The line breaks at days that "
        "were removed. Each panel has its own scale."
    )
    return Figure("Events over time", note, panels, columns=1)


def cleaning(reader: Reader) -> Table:
    """Return the events left after each step."""
    steps = reader.table("cleaning_step")
    rows = [
        {
            "Step": step["step"].capitalize(),
            "Taken out": number(before["events_left"] - step["events_left"]),
            "Events left": number(step["events_left"]),
        }
        for before, step in zip(steps[:1] + steps, steps, strict=False)
    ]
    return Table("From stored events to those that were used", "", rows)


def _stored_by_day(reader: Reader) -> dict[date, int]:
    options, connection = reader.run["options"], reader.connection
    filters = Filters(**{name: options[name] for name in ("start", "end", "within", "where")})
    try:
        table = EVENT_TABLES[find_dataset(connection, options["events"], *EVENT_TABLES).kind]
        picked = conditions(connection, table, options["events"], filters)
    except InputError:  # a reload took away a value or an area that the run's filters name
        return {}
    day = cast(table.c.local_time, Date)
    query = select(day, func.count()).where(*picked).group_by(day)
    return dict(connection.execute(query).all())
