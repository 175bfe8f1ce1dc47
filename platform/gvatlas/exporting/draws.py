"""A run's posterior draws as netCDF, in the layout that ArviZ reads."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import h5netcdf
import h5py
import numpy as np
from psycopg import Connection

from gvatlas.errors import InputError

_WITH_DRAWS = """
    SELECT run_id, name, run_id IN (SELECT run_id FROM results.latest_run), parent_run_id IS NULL
    FROM results.run r WHERE EXISTS (SELECT FROM results.draw WHERE run_id = r.run_id) ORDER BY 1
"""
_ABOUT = "SELECT run_id, model, name, synthetic::integer, seed FROM results.run WHERE run_id = %s"
_PARAMETERS = """
    SELECT name, max(chain), array_agg(value ORDER BY chain, draw)
    FROM results.draw WHERE run_id = %s GROUP BY name ORDER BY name
"""
_TRACTS = "SELECT geoid, draws FROM results.tract_draw WHERE run_id = %s ORDER BY geoid"
_INDEXED = re.compile(r"(\w+)\[(.*)\]", re.DOTALL)


def choose(connection: Connection, wanted: Sequence[str]) -> dict[int, str]:
    """Return the names, by number, of the wanted runs; by default the latest main runs."""
    runs = connection.execute(_WITH_DRAWS).fetchall()
    chosen = {} if wanted else {run: name for run, name, latest, main in runs if latest and main}
    for given in wanted:
        found = {run: name for run, name, latest, _ in runs if latest and name == given}
        found = {run: name for run, name, *_ in runs if str(run) == given} or found
        if not found:
            raise InputError(f"No run with draws has the number or the name {given!r}.")
        chosen |= found
    if not chosen:
        raise InputError("No run has draws. `gvatlas fit hawkes` and `gvatlas fit bym` make them.")
    return chosen


def write(connection: Connection, run: int, path: Path) -> None:
    """Write the group `posterior`, and for a BYM run `tracts`, whose draws are thinned."""
    about = connection.execute(_ABOUT, [run])
    names = [column.name for column in about.description or ()]
    attributes = dict(zip(names, next(about), strict=True))
    draws = {
        name: np.reshape(values, (chains, -1))
        for name, chains, values in connection.execute(_PARAMETERS, [run], binary=True)
    }
    vectors: dict[str, dict[str, np.ndarray]] = {}
    for match in filter(None, map(_INDEXED.fullmatch, list(draws))):
        vectors.setdefault(match[1], {})[match[2]] = draws.pop(match[0])
    cursor = connection.execute(_TRACTS, [run], binary=True)
    risks = {geoid: np.array([values], np.float32) for geoid, values in cursor}

    with h5netcdf.File(path, "w") as file:
        posterior = _group(file, "posterior", next(iter(draws.values())).shape, attributes)
        for name, values in draws.items():
            posterior.create_variable(name, ("chain", "draw"), data=values)
        for name, elements in vectors.items():
            _add_vector(posterior, name, f"{name}_measure", elements)
        if risks:
            tracts = _group(file, "tracts", next(iter(risks.values())).shape, attributes)
            _add_vector(tracts, "relative_risk", "geoid", risks)


def _group(
    file: h5netcdf.File, name: str, shape: tuple[int, ...], attributes: dict[str, object]
) -> h5netcdf.Group:
    group = file.create_group(name)
    group.attrs.update(attributes)
    for dimension, size in zip(("chain", "draw"), shape, strict=True):
        group.dimensions[dimension] = size
        group.create_variable(dimension, (dimension,), data=np.arange(size))
    return group


def _add_vector(
    group: h5netcdf.Group, name: str, dimension: str, elements: Mapping[str, np.ndarray]
) -> None:
    group.dimensions[dimension] = len(elements)
    labels = np.array(list(elements), object)
    group.create_variable(dimension, (dimension,), h5py.string_dtype(), data=labels)
    values = np.stack(list(elements.values()), axis=-1)
    group.create_variable(name, ("chain", "draw", dimension), data=values)
