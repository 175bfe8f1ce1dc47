"""The Dask side of `executor.spread`.

Functions, items, results and errors all travel as bytes that Dask does not open, so none of their
values reaches its logs or its dashboard.
"""

import io
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import cloudpickle
import dask.config
from distributed import Client, Future, KilledWorker, Security
from sqlalchemy import Table
from threadpoolctl import threadpool_limits

from gvatlas.errors import SetupError
from gvatlas.executor import ClusterOptions, in_threads
from gvatlas.progress import log
from gvatlas.tables import metadata

_DECIDE_RESULTS = ("gvatlas", "numba", "numpy", "polars", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Remote:
    """A function that a cluster holds."""

    client: Client
    function: "Future[bytes]"
    capacity: int
    """How many batches to keep under way, so that no worker waits for its next one."""

    def map(self, items: list[Any]) -> list[Any]:
        """Apply the function to a batch of items on one worker, and wait for the results."""
        with _cluster_errors():
            task = self.client.submit(_work, self.function, _pack(items), _versions(), pure=False)
            while not task.done():
                with suppress(TimeoutError):
                    task.exception(timeout=1)
                _await_worker(self.client)
            answer = pickle.loads(task.result())
        if isinstance(answer, Exception):
            raise answer
        return list(answer)


@contextmanager
def connect(cluster: ClusterOptions, function: Callable[[Any], object]) -> Iterator[Remote]:
    """Hand a function to a cluster for the length of the block."""
    with _cluster_errors():
        client = Client(cluster.scheduler, security=_security(cluster), set_as_default=False)
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        with _cluster_errors():
            _await_worker(client)
            threads = client.nthreads()
        if cluster.encrypted and not all(worker.startswith("tls://") for worker in threads):
            raise SetupError(f"Some workers of {cluster.scheduler} do not use TLS.")
        log.info("Using %d Dask workers at %s", len(threads), cluster.scheduler)
        # The scheduler can run a task again after a worker is lost. Scattered data would be gone.
        held = client.submit(bytes, _pack(function), pure=False)
        yield Remote(client, held, 2 * sum(threads.values()))


def _security(cluster: ClusterOptions) -> Security:
    files = {
        "tls_ca_file": cluster.tls_ca,
        "tls_client_cert": cluster.tls_cert,
        "tls_client_key": cluster.tls_key,
    }
    # Dask takes the files that are not given from its own configuration.
    given = {name: str(path) for name, path in files.items() if path}
    security = Security(require_encryption=cluster.encrypted, **given)
    found = security.get_tls_config_for_role("client")
    if cluster.encrypted and not (found["ca_file"] and found["cert"]):
        raise SetupError(f"{cluster.scheduler} needs TLS files: an authority and a certificate.")
    if missing := [str(path) for path in files.values() if path and not path.is_file()]:
        raise SetupError(f"The cluster's TLS file {missing[0]} does not exist.")
    return security


def _await_worker(client: Client) -> None:
    try:
        client.wait_for_workers(1, dask.config.get("distributed.comm.timeouts.connect"))
    except TimeoutError:
        raise SetupError("The Dask cluster has no workers.") from None


@contextmanager
def _cluster_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, CancelledError, KilledWorker) as error:
        raise SetupError(f"The Dask cluster failed: {error}") from error


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sends a table as its name: results are keyed by the tables themselves, not by copies."""

    def reducer_override(self, value: object) -> object:
        if isinstance(value, Table):
            return _table, (value.key,)
        return super().reducer_override(value)


def _table(key: str) -> Table:
    return metadata.tables[key]


def _pack(value: object) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return buffer.getvalue()


@cache
def _versions() -> str:
    return ", ".join(f"{name} {version(name)}" for name in _DECIDE_RESULTS)


def _work(function: bytes, items: bytes, versions: str) -> bytes:
    """Run on a worker. A run records the sender's versions, so the worker's must be the same."""
    answer: object
    try:
        if versions != _versions():
            raise SetupError(f"A Dask worker has {_versions()}, but this machine has {versions}.")
        loaded = pickle.loads(function)
        threadpool_limits(1)  # Dask already runs a task on each core
        answer = in_threads(loaded, pickle.loads(items), threads=1)
    except Exception as error:
        answer = error
    return _pack(answer)
