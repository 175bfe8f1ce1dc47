"""A calculator for columns of numbers. It has its own grammar, and never runs text as code."""

import re
from collections.abc import Callable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from gvatlas.errors import InputError

MAX_CHARACTERS = 20_000
MAX_DEPTH = 50

Column = NDArray[np.float64]

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))
        | (?P<name>\w[\w.]*)
        | (?P<quoted>"(?:[^"]|"")+"|'(?:[^']|'')+'|`[^`]+`)
        | (?P<sign>\*\*|\S)
    )""",
    re.VERBOSE,
)
_OPERATORS: dict[str, tuple[int, np.ufunc]] = {
    "+": (1, np.add),
    "-": (1, np.subtract),
    "*": (2, np.multiply),
    "/": (2, np.divide),
    "^": (3, np.power),
    "**": (3, np.power),
}
_POWER = 3
_OF_ONE: dict[str, np.ufunc] = {
    "abs": np.abs,
    "exp": np.exp,
    "ln": np.log,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
}
_OF_SEVERAL: dict[str, Callable[[Column, Column], Column]] = {
    "coalesce": lambda first, second: np.where(np.isnan(first), second, first),
    "max": np.maximum,
    "min": np.minimum,
}


def calculate(text: str, column: Callable[[str], Column], rows: int) -> Column:
    """Work out an expression whose names `column` looks up.

    NaN stands for null. A step gives it when an operand is null or the result is not finite.
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The expression is longer than {MAX_CHARACTERS:,} characters.")
    calculator = _Calculator(text, column, rows)
    with np.errstate(all="ignore"):
        result = calculator.expression(0)
    calculator.expect("")
    return result


def names_in(text: str) -> list[str]:
    """Return the words of an expression that could name measures, without working it out."""
    tokens = [token for token in _TOKEN.finditer(text) if token["name"] or token["quoted"]]
    return [token["name"] or _unquoted(token["quoted"]) for token in tokens]


def _unquoted(text: str) -> str:
    return text[1:-1].replace(2 * text[0], text[0])


class _Calculator:
    """Precedence climbing, which works out each part as it reads it."""

    def __init__(self, text: str, column: Callable[[str], Column], rows: int) -> None:
        self._column, self._rows, self._depth = column, rows, 0
        tokens = [
            (t.lastgroup or "", t[0].strip(), t.end()) for t in _TOKEN.finditer(text.rstrip())
        ]
        self._tokens = [("end", "", 0), *reversed(tokens)]

    def expression(self, least_precedence: int) -> Column:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"The expression is nested more than {MAX_DEPTH} deep.")
        left = self._operand()
        while self._next in _OPERATORS and _OPERATORS[self._next][0] >= least_precedence:
            precedence, operator = _OPERATORS[self._tokens.pop()[1]]
            right = self.expression(min(precedence + 1, _POWER))  # 2^3^2 is 2^(3^2)
            left = _finite(np.where(np.isnan(left + right), np.nan, operator(left, right)))
        self._depth -= 1
        return left

    def expect(self, sign: str) -> None:
        if not self._accept(sign):
            raise self._unexpected(repr(sign) if sign else "an operator (+ - * / ^)")

    @property
    def _next(self) -> str:
        return self._tokens[-1][1]

    def _accept(self, sign: str) -> bool:
        return self._next == sign and bool(self._tokens.pop())

    def _operand(self) -> Column:
        if self._accept("-"):
            return 0 - self.expression(_POWER)
        if self._accept("+"):
            return self.expression(_POWER)
        if self._accept("("):
            inner = self.expression(0)
            self.expect(")")
            return inner
        if self._tokens[-1][0] in ("sign", "end"):
            raise self._unexpected("a number, a measure or '('")
        kind, text, _ = self._tokens.pop()
        if kind == "number":
            return _finite(np.full(self._rows, float(text)))
        if kind == "quoted":
            return self._column(_unquoted(text))
        return self._call(text.lower()) if self._accept("(") else self._column(text)

    def _call(self, name: str) -> Column:
        if name not in _OF_ONE and name not in _OF_SEVERAL:
            known = ", ".join(sorted([*_OF_ONE, *_OF_SEVERAL]))
            raise InputError(f"There is no function {name!r}. The functions are {known}.")
        arguments = [self.expression(0)]
        while self._accept(","):
            arguments.append(self.expression(0))
        self.expect(")")
        if (len(arguments) == 1) != (name in _OF_ONE):
            wanted = "one argument" if name in _OF_ONE else "two or more arguments"
            raise InputError(f"The function {name} takes {wanted}.")
        if name in _OF_ONE:
            return _finite(_OF_ONE[name](arguments[0]))
        return reduce(_OF_SEVERAL[name], arguments)

    def _unexpected(self, wanted: str) -> InputError:
        _, text, end = self._tokens[-1]
        where = f"has {text!r} at character {end - len(text) + 1}" if text else "ends"
        return InputError(f"The expression {where}, where it needs {wanted}.")


def _finite(values: Column) -> Column:
    return np.where(np.isfinite(values), values, np.nan)
