"""The Python API. Each function does what the command of the same name does.

Heavy modules are imported inside the functions, so that importing gvatlas stays quick.
"""

import functools
import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from pydantic import ValidationError

from gvatlas.errors import InputError
from gvatlas.options import explain

P = ParamSpec("P")
Options = TypeVar("Options")
Result = TypeVar("Result")


def takes(
    options: Callable[P, Options],
) -> Callable[[Callable[[Options], Result]], Callable[P, Result]]:
    """Turn a function of an options object into a function of that class's fields."""

    def decorate(function: Callable[[Options], Result]) -> Callable[P, Result]:
        @functools.wraps(function)
        def call(*args: P.args, **keywords: P.kwargs) -> Result:
            try:
                checked = options(*args, **keywords)
            except ValidationError as error:
                raise InputError(explain(error)) from None
            return function(checked)

        call.__signature__ = inspect.signature(options).replace(  # type: ignore[attr-defined]
            return_annotation=inspect.signature(function).return_annotation
        )
        return call

    return decorate
