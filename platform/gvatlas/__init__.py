"""A PostGIS database for gun-violence research, with its loading jobs and its models."""

from gvatlas.api.database import database_url, get_run, list_runs, sql
from gvatlas.api.hawkes import fit_hawkes, simulate_shots
from gvatlas.api.load import delete, load
from gvatlas.api.measures import aggregate, derive
from gvatlas.api.risk import fit_risk, score
from gvatlas.errors import DatabaseError, FitError, GvatlasError, InputError, SetupError
from gvatlas.runs import Run

__all__ = [
    "DatabaseError",
    "FitError",
    "GvatlasError",
    "InputError",
    "Run",
    "SetupError",
    "aggregate",
    "database_url",
    "delete",
    "derive",
    "fit_hawkes",
    "fit_risk",
    "get_run",
    "list_runs",
    "load",
    "score",
    "simulate_shots",
    "sql",
]
