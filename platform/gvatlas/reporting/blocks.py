"""What a page is made of. Text in a block is plain, and is escaped when the page is written."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Row = Mapping[str, Any]

MISSING = "–"
MOST_ROWS = 120


@dataclass(frozen=True)
class Panel:
    """One drawing: a chart for Plotly, or a map for the page's own script."""

    label: str
    spec: Mapping[str, Any]
    height: int = 280


@dataclass(frozen=True)
class Figure:
    """Panels that share a caption. They stand side by side where the page is wide enough."""

    title: str
    note: str
    panels: Sequence[Panel]
    columns: int = 2
    key: Sequence[tuple[str, str]] = ()
    """The colour, or `hatched`, and the meaning of each entry in a map's legend."""


@dataclass(frozen=True)
class Cell:
    """A table's cell that is more than its text."""

    text: str
    detail: str = ""
    colour: str = ""
    strong: bool = False


@dataclass(frozen=True)
class Table:
    """Rows of text by heading. The first `labels` columns hold words, and the rest numbers."""

    title: str
    note: str
    rows: Sequence[Mapping[str, str | Cell]]
    labels: int = 1


@dataclass(frozen=True)
class Card:
    """A document in Markdown."""

    title: str
    markdown: str


Block = Figure | Table | Card


@dataclass(frozen=True)
class Section:
    """All that the page says about one run."""

    question: str
    answer: str = ""
    numbers: Sequence[tuple[str, str]] = ()
    """The few figures to remember, each with its meaning."""
    results: Sequence[Block] = ()
    checks: Sequence[Block] = ()
    method: str = ""
    """The model in a sentence or two, with its source."""


def number(value: float | None, form: str = "") -> str:
    """Return a number in a given format, or else with three digits or all of its whole ones."""
    if value is None:
        return MISSING
    usual = ",.0f" if abs(value) >= 99.95 or isinstance(value, int) else "#.3g"
    return format(value, form or usual).replace("-", "−")


def span(low: float | None, high: float | None, form: str = "") -> str:
    """Return an interval's two ends."""
    return MISSING if low is None else f"{number(low, form)} to {number(high, form)}"


def estimate(row: Row, value: str, ends: str = "{}", form: str = "") -> Cell:
    """Return a column's value above its 95% interval, whose columns fit the pattern `ends`."""
    low, high = row[ends.format("q025")], row[ends.format("q975")]
    return Cell(number(row[value], form), "" if low is None else span(low, high, form))


def pairs(title: str, note: str, values: Iterable[tuple[str, object]]) -> Table:
    """Return a table of named values of any type."""
    rows = [{"Name": name, "Value": _words(value)} for name, value in values]
    return Table(title, note, rows, labels=2)


def _words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_words, value)) or MISSING
    if isinstance(value, float):
        return number(value, ",.0f" if abs(value) >= 1000 else ".4g")
    return MISSING if value is None else str(value)
