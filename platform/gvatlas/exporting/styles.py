"""How the QGIS project draws each map, as `styles.toml` describes it."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from psycopg.sql import SQL, Identifier

from gvatlas.exporting.sources import Source

_STYLES = tomllib.loads(files(__package__).joinpath("styles.toml").read_text(encoding="utf-8"))
_QUANTILES = [0.4, 0.7, 0.9, 0.97]  # rates are skewed, and the top is what readers look for
_MISSING = "#bdbdbd"

Symbol = tuple[str, str, dict[str, str]]
"""A QGIS symbol's type, and its one layer's class and properties."""


@dataclass(frozen=True)
class Map:
    """One entry of `styles.toml`."""

    title: str
    view: str
    by: list[str]
    where: str | None = None
    color: str = ""
    field: str | None = None
    colors: str = ""
    breaks: list[float] | None = None
    missing: str = "unknown"
    hatch: dict[str, str] | None = None
    shown: int = 9

    def renderer(self, source: Source) -> Element:
        """Return the style for a layer. Its end classes are open, so a later run's values fit."""
        renderer = Element("renderer-v2", type="RuleRenderer")
        rules, symbols = SubElement(renderer, "rules"), SubElement(renderer, "symbols")
        for number, (condition, label, symbol) in enumerate(self._rules(source)):
            SubElement(rules, "rule", filter=condition, label=label, symbol=str(number))
            kind, layer_class, properties = symbol
            named = SubElement(symbols, "symbol", name=str(number), type=kind, alpha="1")
            options = SubElement(SubElement(named, "layer", {"class": layer_class}), "Option")
            options.set("type", "Map")
            for name, value in properties.items():
                SubElement(options, "Option", name=name, value=value, type="QString")
        return renderer

    def _rules(self, source: Source) -> Iterator[tuple[str, str, Symbol]]:
        shape = str(source.shape)
        if self.field is None:
            yield "", self.title, _symbol(shape, self.color)
            return
        field, palette = f'"{self.field}"', _STYLES["colors"][self.colors]
        breaks = self.breaks or _quantiles(source, self.field)
        classes = [
            (f"{field} < {breaks[0]}", f"under {breaks[0]:,g}"),
            *(
                (f"{field} >= {a} AND {field} < {b}", f"{a:,g} to {b:,g}")
                for a, b in pairwise(breaks)
            ),
            (f"{field} >= {breaks[-1]}", f"{breaks[-1]:,g} or more"),
        ]
        shades = np.linspace(0, len(palette) - 1, len(classes)).round().astype(int)
        for (condition, label), shade in zip(classes, shades, strict=True):
            yield condition, label, _symbol(shape, palette[shade])
        yield f"{field} IS NULL", self.missing, _symbol(shape, _MISSING)
        if self.hatch:
            lines = {"style": "diagonal_x", "color": "#c8c8c8", "outline_style": "no"}
            yield self.hatch["where"], self.hatch["label"], ("fill", "SimpleFill", lines)


MAPS = [Map(**entry) for entry in _STYLES["map"]]


def _quantiles(source: Source, field: str) -> list[float]:
    """Return breaks of three digits, fewer of them where values are tied."""
    # The least value is left out: where nearly all are zero, one class would hold every row.
    ((least,),) = source.select(SQL("min({})").format(Identifier(field)))
    above = source.where(SQL("{} > {}").format(Identifier(field), least))
    quantiles = SQL("percentile_cont({}::float8[]) WITHIN GROUP (ORDER BY {})")
    ((values,),) = above.select(quantiles.format(_QUANTILES, Identifier(field)))
    return sorted({float(f"{value:.3g}") for value in values or [0]})


def _symbol(shape: str, color: str) -> Symbol:
    if shape == "Point":
        return "marker", "SimpleMarker", {"color": color, "size": "1.2", "outline_style": "no"}
    if shape == "LineString":
        return "line", "SimpleLine", {"line_color": color, "line_width": "0.25"}
    edge = {"outline_color": "#969696", "outline_width": "0.1"}
    # Squares of a grid read better as a surface.
    return (
        "fill",
        "SimpleFill",
        {"color": color} | ({"outline_style": "no"} if shape == "Polygon" else edge),
    )
