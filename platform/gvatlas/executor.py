"""Running independent tasks side by side: in threads, or on a Dask cluster if one is named.

Threads suit work that releases the interpreter's lock, as NumPy, Numba and Stan do.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic import ValidationError

from gvatlas.errors import InputError, SetupError
from gvatlas.options import explain, options

Item = TypeVar("Item")
Result = TypeVar("Result")


@options
class ClusterOptions:
    """A Dask cluster, and what may go to it."""

    scheduler: str
    """The Dask scheduler's address: tls://HOST:PORT or tcp://HOST:PORT."""

    tls_ca: Path | None = None
    """The certificate of the cluster's authority, in PEM."""

    tls_cert: Path | None = None
    """This machine's certificate, in PEM."""

    tls_key: Path | None = None
    """This machine's private key, unless the certificate's file holds it."""

    allow_sales: bool = False
    """Let the predictors of single sales go to the cluster. It needs a tls:// address."""

    def __post_init__(self) -> None:
        address = urlsplit(self.scheduler)
        if address.scheme not in ("tcp", "tls") or not (address.hostname and address.port):
            raise ValueError(
                f"the scheduler, {self.scheduler}, must read tls://HOST:PORT or tcp://…"
            )
        if not self.encrypted and (self.allow_sales or self.tls_ca or self.tls_cert):
            raise ValueError("allow_sales and the TLS files need a scheduler at a tls:// address")

    @property
    def encrypted(self) -> bool:
        """Whether the connection uses TLS."""
        return self.scheduler.startswith("tls://")


# Unset, the environment decides. None keeps the work here, as it is inside a task.
_cluster: ContextVar[ClusterOptions | None] = ContextVar("cluster")


@contextmanager
def use_cluster(cluster: ClusterOptions | None) -> Iterator[None]:
    """Send this thread's `spread` work to a cluster. With None, GVATLAS_DASK_SCHEDULER decides.

    Nothing connects until there is work to send.
    """
    token = _cluster.set(cluster or _from_environment())
    try:
        yield
    finally:
        _cluster.reset(token)


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> list[Result]:
    """Map a function over some items on this machine, and return the results in their order."""
    from joblib import cpu_count

    with ThreadPoolExecutor(threads or cpu_count(), initializer=lambda: _cluster.set(None)) as pool:
        return list(pool.map(function, items))


def spread(
    function: Callable[[Any], Result],
    items: Iterable[Item],
    *,
    sales: bool,
    fetch: Callable[[Item], object] = lambda item: item,
    batch: int = 1,
) -> list[Result]:
    """Return `function(fetch(item))` for each item, in order, using the cluster if there is one.

    Parameters
    ----------
    function
        It travels with all that it refers to. A lost worker's items run again, so it must have no
        side effects, and must seed its own random numbers.
    sales
        Whether the function or its input holds anything about single sales. If so, the work stays
        here unless the cluster allows sales.
    fetch
        Runs on this machine, just before an item is sent, so that a large array need not travel.
    batch
        How many items travel together. Work that fits one batch stays here.
    """
    work = list(items)
    try:
        cluster = _cluster.get()
    except LookupError:
        cluster = _from_environment()
    if cluster is None or len(work) <= batch or (sales and not cluster.allow_sales):
        return in_threads(lambda item: function(fetch(item)), work)
    try:
        from gvatlas.cluster import connect
    except ModuleNotFoundError as error:
        raise SetupError(
            f"A cluster needs Dask ({error}). Install gvatlas with its `cluster` extra."
        ) from None
    batches = [work[first : first + batch] for first in range(0, len(work), batch)]
    with connect(cluster, function) as remote:
        done = in_threads(lambda some: remote.map([*map(fetch, some)]), batches, remote.capacity)
    return [result for results in done for result in results]


def _from_environment() -> ClusterOptions | None:
    address = os.environ.get("GVATLAS_DASK_SCHEDULER")
    try:
        return ClusterOptions(scheduler=address) if address else None
    except ValidationError as error:
        raise InputError(f"GVATLAS_DASK_SCHEDULER: {explain(error)}") from None
