"""Using every core for work that releases the interpreter's lock, as NumPy, Numba and Stan do."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map a function over some items, and return the results in their order."""
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(function, items))
