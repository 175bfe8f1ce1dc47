"""Fitting many simulated datasets side by side, on a Dask cluster if one is named."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from threadpoolctl import threadpool_limits

from gvatlas.database.connection import session
from gvatlas.executor import spread
from gvatlas.models.registry import Outcome, Runner

Item = TypeVar("Item")
Inputs = TypeVar("Inputs")
Result = TypeVar("Result")


def fit_each(
    simulate: Callable[[Item], Runner[Inputs]],
    items: Iterable[Item],
    keep: Callable[[Outcome], Result],
) -> list[Result]:
    """Return what is kept of each item's fit. Only this machine simulates, loads and reads."""

    def read(item: Item) -> tuple[Runner[Inputs], Inputs]:
        runner = simulate(item)
        with session() as connection:
            return runner, runner.read(connection)

    def fit(task: tuple[Runner[Inputs], Inputs]) -> Result:
        runner, inputs = task
        return keep(runner.fit(inputs))

    with threadpool_limits(1):
        return spread(fit, items, fetch=read, sales=False)
