"""Loading what a simulator made, on the same path as any file."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from gvatlas.api.load import Load, load
from gvatlas.errors import InputError


def load_synthetic(
    kind: str, write: Callable[[Path], object], *, name: str, suffix: str = ".csv"
) -> Load:
    """Make a dataset mirror the file that `write` writes, which has a `synthetic` column."""
    refuse_real(name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"synthetic_{kind}{suffix}"
        write(path)
        return load(kind, [path], name=name, replace=True)


def refuse_real(name: str) -> None:
    """Keep a simulation from overwriting real rows."""
    from gvatlas.database.connection import connect

    with connect("analyst") as connection:
        query = "SELECT FROM core.dataset WHERE dataset = %s AND NOT synthetic"
        if connection.execute(query, [name]).rowcount:
            raise InputError(f"The dataset {name!r} holds real data. Simulate into another name.")
