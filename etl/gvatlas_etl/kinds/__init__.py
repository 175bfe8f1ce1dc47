"""The kinds of input. To add one, write a module that declares `KIND`, and name it here."""

from importlib import import_module
from typing import TYPE_CHECKING

from gvatlas.errors import InputError

if TYPE_CHECKING:
    from gvatlas_etl.job import Kind

KINDS = (
    *("shots", "crimes", "outlets", "tracts", "measures", "neighbors", "streets"),
    *("sales", "recoveries", "purchaser-arrests", "dealers", "places", "place-crime"),
)


def find_kind(name: str) -> "Kind":
    """Return a kind by its name, importing its module on first use."""
    if name not in KINDS:
        raise InputError(f"There is no kind {name!r}. The kinds are: {', '.join(KINDS)}.")
    kind: Kind = import_module(f"{__name__}.{name.replace('-', '_')}").KIND
    return kind
