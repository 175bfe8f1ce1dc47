"""Queries, connection URLs and recorded runs."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gvatlas.options import Role
from gvatlas.runs import LIST_RUNS, Run

if TYPE_CHECKING:
    import pandas as pd


def sql(
    query: str,
    parameters: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    role: Role = "analyst",
) -> "pd.DataFrame":
    """Run SQL and return its rows, as a GeoDataFrame if a column holds geometry.

    `parameters` fill the query's `%s` or `%(name)s` placeholders.
    """
    from gvatlas.database.query import read_frame

    return read_frame(query, parameters, role=role)


def database_url(role: Role = "analyst") -> str:
    """Return a connection URL for a role, starting the embedded server if need be."""
    from gvatlas.database.connection import url

    return url(role)


def list_runs() -> "pd.DataFrame":
    """Return every run, oldest first."""
    return sql(LIST_RUNS)


def get_run(run: int | str) -> Run:
    """Return the run with this number, or the latest successful one with this name."""
    return Run.find(run)
