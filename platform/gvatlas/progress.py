"""Progress messages. They go to the `gvatlas` logger, which the command line sends to stderr."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("gvatlas")
_hushed = ContextVar("hushed", default=False)
log.addFilter(lambda record: not _hushed.get())


@contextmanager
def hushed() -> Iterator[None]:
    """Silence this thread's progress, for one of many steps that run side by side."""
    token = _hushed.set(True)
    try:
        yield
    finally:
        _hushed.reset(token)


@contextmanager
def waiting(message: str) -> Iterator[None]:
    """Announce a long step and, on a terminal, show a clock while it runs."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    log.info(message)
    console = Console(stderr=True)
    columns = SpinnerColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=_hushed.get() or not console.is_terminal
    ) as bar:
        bar.add_task(message, total=None)
        yield
