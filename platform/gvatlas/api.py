"""The Python API. Each function does what the command of the same name does.

Heavy modules are imported inside the functions, so that importing gvatlas stays quick.
"""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from pydantic import ValidationError

from gvatlas.errors import InputError
from gvatlas.options import Role
from gvatlas.runs import LIST_RUNS, Run

if TYPE_CHECKING:
    import pandas as pd

P = ParamSpec("P")
Options = TypeVar("Options")
Result = TypeVar("Result")


def _takes(
    options: Callable[P, Options],
) -> Callable[[Callable[[Options], Result]], Callable[P, Result]]:
    """Turn a function of an options object into a function of that class's fields."""

    def decorate(function: Callable[[Options], Result]) -> Callable[P, Result]:
        @functools.wraps(function)
        def call(*args: P.args, **keywords: P.kwargs) -> Result:
            try:
                checked = options(*args, **keywords)
            except ValidationError as error:
                faults = (": ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors())
                raise InputError("; ".join(faults)) from None
            return function(checked)

        call.__signature__ = inspect.signature(options).replace(  # type: ignore[attr-defined]
            return_annotation=inspect.signature(function).return_annotation
        )
        return call

    return decorate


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
