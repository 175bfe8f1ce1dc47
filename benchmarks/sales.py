"""Simulating sales, loading them and computing their predictors. Usage: sales.py [SALES]."""

import sys

from benchmarks.harness import gvatlas, measure, scratch_home

_PLACED = ("--geocode-with", "streets", "--tracts", "tracts", "--places", "places")
_LOADS = {
    "tracts": ("tracts",),
    "places": ("places",),
    "streets": ("streets",),
    "place_crime": ("place-crime",),
    "dealers": ("dealers", *_PLACED[:2]),
    "sales": ("sales", *_PLACED, "--dealers", "dealers"),
    "arrests": ("purchaser-arrests",),
    "recoveries": ("recoveries",),
}
_FEATURES = """
import sys
from datetime import date
from gvatlas.database.connection import session
from gvatlas.models.risk.features import Sources, build_features

with session() as connection:
    sources = Sources("sales", "recoveries", "arrests", "place_crime")
    build_features(connection, sources, start=date.fromisoformat(sys.argv[1]), end=None)
"""


def main(sales: int) -> None:
    """Print what each stage costs."""
    with scratch_home() as folder:
        cost = gvatlas("simulate", "sales", "--sales", sales, "--out", folder / "files")
        print(f"simulate {sales:,} sales: {cost}", flush=True)
        for stem, (kind, *options) in _LOADS.items():
            cost = gvatlas("load", kind, folder / "files" / f"{stem}.csv", "--name", stem, *options)
            print(f"load {stem}: {cost}", flush=True)
        for words, start in {"every sale": "2010-01-01", "the last day": "2020-12-31"}.items():
            cost = measure(sys.executable, "-c", _FEATURES, start)
            print(f"predictors of {words}: {cost}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
