"""A PostGIS database for gun-violence research, with its loading jobs and its models."""

from gvatlas.api.bym import fit_bym, simulate_tracts
from gvatlas.api.compare import compare
from gvatlas.api.database import backup, database_url, get_run, list_runs, restore, sql
from gvatlas.api.demo import demo
from gvatlas.api.export import export
from gvatlas.api.geocode import geocode
from gvatlas.api.hawkes import fit_hawkes, simulate_shots
from gvatlas.api.interaction import fit_interaction
from gvatlas.api.load import delete, load
from gvatlas.api.measures import aggregate, derive
from gvatlas.api.project import init, prune, run, schedule
from gvatlas.api.report import report
from gvatlas.api.risk import fit_risk, score
from gvatlas.api.sales import simulate_sales, store_predictors
from gvatlas.api.synthetic import simulate_city
from gvatlas.errors import (
    BusyError,
    DatabaseError,
    FitError,
    GvatlasError,
    InputError,
    JobError,
    ProjectError,
    SetupError,
)
from gvatlas.runs import Run

__all__ = [
    "BusyError",
    "DatabaseError",
    "FitError",
    "GvatlasError",
    "InputError",
    "JobError",
    "ProjectError",
    "Run",
    "SetupError",
    "aggregate",
    "backup",
    "compare",
    "database_url",
    "delete",
    "demo",
    "derive",
    "export",
    "fit_bym",
    "fit_hawkes",
    "fit_interaction",
    "fit_risk",
    "geocode",
    "get_run",
    "init",
    "list_runs",
    "load",
    "prune",
    "report",
    "restore",
    "run",
    "schedule",
    "score",
    "simulate_city",
    "simulate_sales",
    "simulate_shots",
    "simulate_tracts",
    "sql",
    "store_predictors",
]
