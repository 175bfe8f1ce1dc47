"""What the benchmarks and studies share: a scratch database, real files and a stopwatch."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from gvatlas.database import connection, server

_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    """A command's wall time, and the peak resident memory of it and its children together."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def real_file(name: str) -> Path:
    """Return a file in the folder of real public data."""
    if "GVATLAS_TEST_DATA" not in os.environ:
        sys.exit("Set GVATLAS_TEST_DATA to the folder of real files.")
    return Path(os.environ["GVATLAS_TEST_DATA"]) / name


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Point gvatlas at a new embedded database, and yield a folder that goes away with it."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("GVATLAS_DATABASE_URL", None)
        os.environ["GVATLAS_HOME"] = str(Path(folder) / "home")
        try:
            connection.upgrade()
            yield Path(folder)
        finally:
            server.stop()


def gvatlas(*arguments: object) -> Cost:
    """Run the installed command, and return what it cost."""
    return measure(Path(sys.executable).with_name("gvatlas"), *arguments)


def measure(*command: object) -> Cost:
    """Run a command to its end, and return what it cost."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=subprocess.STDOUT)
        peak = 0
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(_SAMPLE_SECONDS)
        seconds = time.perf_counter() - start
        if process.returncode:
            output.seek(0)
            sys.exit(output.read())
    return Cost(seconds, peak / 1e6)
