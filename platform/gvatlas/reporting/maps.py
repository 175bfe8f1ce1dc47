"""Maps in classes of colour, with hatching where a value is uncertain."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gvatlas.reporting.areas import Areas
from gvatlas.reporting.blocks import Panel, number
from gvatlas.reporting.charts import rounded
from gvatlas.reporting.reading import column

# Brewer's red-blue and yellow-brown schemes, both safe for colour-blind readers.
_DIVERGING = "#2166ac", "#67a9cf", "#d1e5f0", "#f7f3ee", "#fddbc7", "#ef8a62", "#b2182b"
_SEQUENTIAL = "#fff7bc", "#fee391", "#fec44f", "#fe9929", "#d95f0e", "#993404"
_DARK = _DIVERGING[0], _DIVERGING[-1], _SEQUENTIAL[-1]
_UNKNOWN = "#bfc5cb"


@dataclass(frozen=True)
class Scale:
    """Classes of values. Each holds its upper break, and the two ends are open."""

    breaks: Sequence[float]
    colours: Sequence[str] = _DIVERGING
    form: str = "g"
    step: int = 0
    """1 for counts, whose classes begin at the next whole number."""

    @staticmethod
    def rising(breaks: Sequence[float], form: str = ",g") -> "Scale":
        """Return a scale from light to dark, for up to five breaks."""
        return Scale(breaks, _SEQUENTIAL[: len(breaks) + 1], form)

    @staticmethod
    def fitting(values: Sequence[float], form: str = ",g") -> "Scale":
        """Return a rising scale for skewed values, with round breaks that part the highest."""
        quantiles = np.quantile([v for v in values if v] or [0], [0.3, 0.55, 0.75, 0.9, 0.97])
        return Scale.rising(sorted({float(f"{each:.1g}") for each in quantiles}), form)

    def place(self, value: float | None) -> int:
        """Return a value's class. The class after the last is for unknown values."""
        return len(self.colours) if value is None else bisect_left(self.breaks, value)

    def key(self, *, hatched: str = "", unknown: str = "") -> list[tuple[str, str]]:
        """Return the legend, with the meanings of hatching and of grey if they are given."""
        ends = [number(each, self.form) for each in self.breaks]
        starts = [number(each + self.step, self.form) for each in self.breaks]
        inner = (
            high if low == high else f"{low} to {high}"
            for low, high in zip(starts, ends[1:], strict=False)
        )
        words = f"up to {ends[0]}", *inner, f"over {ends[-1]}"
        entries = *zip(self.colours, words, strict=True), ("hatched", hatched), (_UNKNOWN, unknown)
        return [(colour, meaning) for colour, meaning in entries if meaning]


RATIO = Scale((0.25, 0.5, 0.8, 1.25, 2, 4))
EFFECT = Scale((-0.6, -0.3, -0.1, 0.1, 0.3, 0.6))
RESIDUAL = Scale((-3, -2, -1, 1, 2, 3))
PROBABILITY = Scale((0.05, 0.2, 0.8, 0.95), [_DIVERGING[at] for at in (0, 2, 3, 4, 6)], ".0%")


def draw(
    label: str,
    areas: Areas,
    value: str,
    scale: Scale,
    hover: Mapping[str, str],
    *,
    hatch: str | None = None,
    borders: Areas | None = None,
) -> Panel:
    """Return a map of one column, hatched where the column `hatch` is true.

    `hover` gives the words and the column of each line that a pointer brings up. Three columns,
    with spaces between, are a value and its interval. Words that end in % take a share.
    """
    rows = areas.rows
    lines = {
        words: [
            [rounded(each and each * (100 if words[-1] == "%" else 1), 3) for each in values]
            for values in (column(rows, name) for name in names.split())
        ]
        for words, names in hover.items()
    }
    spec = {
        "outlines": areas.outlines,
        "borders": borders and borders.outlines,
        "labels": None if areas.side_m else column(rows, "label"),
        "colours": [*scale.colours, _UNKNOWN],
        "dark": "".join(str(at) for at, colour in enumerate(scale.colours) if colour in _DARK),
        "classes": "".join(str(scale.place(row[value])) for row in rows),
        "hatched": "".join("1" if row[hatch] else "0" for row in rows) if hatch else "",
        "hover": list(lines.items()),
    }
    return Panel(label, spec, 420)
