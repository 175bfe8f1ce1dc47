"""A PostGIS database for gun-violence research, with its loading jobs and its models."""

from gvatlas.api.database import database_url, get_run, list_runs, sql
from gvatlas.api.hawkes import fit_hawkes
from gvatlas.errors import DatabaseError, FitError, GvatlasError, InputError, SetupError
from gvatlas.runs import Run

__all__ = [
    "DatabaseError",
    "FitError",
    "GvatlasError",
    "InputError",
    "Run",
    "SetupError",
    "database_url",
    "fit_hawkes",
    "get_run",
    "list_runs",
    "sql",
]
