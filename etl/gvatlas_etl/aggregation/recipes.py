"""Making a measure from its options, storing both, and making again what depends on it."""

from collections.abc import Collection
from dataclasses import fields, replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
import polars as pl
from sqlalchemy import Connection

from gvatlas.api.measures import AggregateOptions, DeriveOptions, MadeMeasure
from gvatlas.errors import InputError
from gvatlas.tables import core
from gvatlas_etl.aggregation.counts import count
from gvatlas_etl.derive.columns import Columns
from gvatlas_etl.derive.expression import calculate
from gvatlas_etl.measures import Measure, lock_dataset, write_measures

Recipe = AggregateOptions | DeriveOptions


def make(connection: Connection, recipe: Recipe) -> MadeMeasure:
    """Make and store a measure, in the caller's transaction."""
    # The shared order keeps two commands from each waiting for the other.
    for dataset in sorted({recipe.tracts, getattr(recipe, "dataset", recipe.tracts)}):
        lock_dataset(connection, dataset)
    made = _make_one(connection, recipe)
    if again := remake_dependents(connection, recipe.tracts, [made.name]):
        return replace(made, notes=(*made.notes, f"Made again from it: {', '.join(again)}."))
    return made


def remake_dependents(connection: Connection, tracts: str, changed: Collection[str]) -> list[str]:
    """Make again the measures that rest on changed ones, and return their names."""
    stored = {
        row.measure: row
        for row in connection.execute(core.measure.select().filter_by(dataset=tracts))
    }
    sources = {name: row.source_measures for name, row in stored.items()}
    try:
        order = list(TopologicalSorter(sources).static_order())
    except CycleError as error:
        circle = " → ".join(error.args[1])
        raise InputError(
            f"A measure cannot be made from itself: {circle}. Choose another name."
        ) from None
    again: list[str] = []
    for name in order:
        if not {*changed, *again}.isdisjoint(sources.get(name, ())):
            kind = DeriveOptions if stored[name].origin == "derived" else AggregateOptions
            keys = {field.name for field in fields(kind)}
            definition = {
                key: value for key, value in stored[name].definition.items() if key in keys
            }
            try:
                _make_one(connection, kind(**definition))
            except InputError as error:
                raise InputError(f"The measure {name!r} must be made again, but: {error}") from None
            again.append(name)
    return again


def _make_one(connection: Connection, recipe: Recipe) -> MadeMeasure:
    columns = Columns(connection, recipe.tracts)
    if isinstance(recipe, DeriveOptions):
        made, measure = _derive(columns, recipe)
    else:
        made, measure = _aggregate(connection, columns, recipe)
    values = pl.DataFrame(
        list(made.by_geoid.items()), {"geoid": pl.String, "value": pl.Float64}, orient="row"
    )
    write_measures(connection, recipe.tracts, [measure], values)
    return made


def _derive(columns: Columns, recipe: DeriveOptions) -> tuple[MadeMeasure, Measure]:
    values = calculate(recipe.expression, columns.measure, len(columns.geoids))
    if np.isnan(values).all():
        raise InputError(
            "The expression has no value in any tract: an operand is null in each, or the result "
            "is undefined, as in a division by zero."
        )
    measure = Measure(
        recipe.as_,
        "derived",
        label=recipe.label,
        source=recipe.expression,
        definition=vars(recipe),
        source_measures=columns.used,
    )
    return MadeMeasure(recipe.tracts, recipe.as_, columns.by_geoid(values)), measure


def _aggregate(
    connection: Connection, columns: Columns, recipe: AggregateOptions
) -> tuple[MadeMeasure, Measure]:
    counts = count(connection, recipe)
    values = np.array([counts.by_tract.get(geoid) for geoid in columns.geoids], dtype=float)
    label, notes = f"{counts.unit.capitalize()} of {recipe.dataset}", counts.notes
    if recipe.per:
        name = recipe.population
        residents = columns.measure(name) if name else columns.of_the_tract("population")
        counted, peopled = ~np.isnan(values), residents > 0
        if not (counted & peopled).any():
            raise InputError(
                f"The tracts of {recipe.tracts!r} have no {name or 'population'} to divide by. "
                "Name a measure with --population."
            )
        if unpeopled := (counted & ~peopled).sum():
            notes.append(f"{unpeopled:,} tracts have no residents, and so no rate.")
        values = recipe.per * values / np.where(peopled, residents, np.nan)
        label += f" per {recipe.per:,g} {name or 'residents'}"
    period = f"{recipe.start or 'the start'} to {recipe.end or 'the end'}"
    label = ", ".join([label, *recipe.where, *([period] if recipe.start or recipe.end else [])])
    sources = {recipe.dataset, recipe.within, recipe.coverage} - {recipe.tracts}
    measure = Measure(
        recipe.as_,
        "aggregated",
        label=recipe.label or label,
        source=recipe.dataset,
        definition=vars(recipe) | {"counts": counts.totals},
        source_datasets=sorted(filter(None, sources)),
        source_measures=columns.used,
    )
    by_geoid = columns.by_geoid(values)
    return MadeMeasure(recipe.tracts, recipe.as_, by_geoid, counts.totals, tuple(notes)), measure
