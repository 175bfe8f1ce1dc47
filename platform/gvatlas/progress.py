"""Progress messages. They go to the `gvatlas` logger, which the command line sends to stderr."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("gvatlas")


@contextmanager
def waiting(message: str) -> Iterator[None]:
    """Announce a long step and, on a terminal, show a clock while it runs."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    log.info(message)
    console = Console(stderr=True)
    columns = SpinnerColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        bar.add_task(message, total=None)
        yield
