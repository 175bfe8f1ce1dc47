"""Programs from conda-forge, installed into the cache on first use."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from gvatlas import settings
from gvatlas.errors import SetupError
from gvatlas.progress import waiting


@dataclass(frozen=True)
class Tool:
    """A set of conda-forge packages with a folder of its own."""

    name: str
    packages: tuple[str, ...]

    def install(self) -> Path:
        """Return the tool's folder, installing the packages first if they are not there."""
        digest = hashlib.sha256(repr(self.packages).encode()).hexdigest()[:8]
        prefix = settings.cache() / f"{self.name.lower()}-{digest}"
        complete = prefix / ".complete"
        if not complete.exists():
            with FileLock(prefix.with_suffix(".lock")):
                if not complete.exists():
                    self._install(prefix, complete)
        return prefix

    def environment(self) -> dict[str, str]:
        """Return this process's environment variables as the activation scripts leave them."""
        prefix = self.install()
        scripts = sorted(prefix.glob("etc/conda/activate.d/*.sh"))
        dump = [sys.executable, "-I", "-c", "import json, os; print(json.dumps(dict(os.environ)))"]
        lines = [f". {shlex.quote(str(script))} >&2" for script in scripts] + [shlex.join(dump)]
        path = f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        base = os.environ | {"CONDA_PREFIX": str(prefix), "PATH": path}
        shell = subprocess.run(["bash", "-c", "\n".join(lines)], env=base, capture_output=True)
        if shell.returncode:
            raise SetupError(f"Could not activate {self.name}: {shell.stderr.decode().strip()}")
        return dict(json.loads(shell.stdout))

    def _install(self, prefix: Path, complete: Path) -> None:
        shutil.rmtree(prefix, ignore_errors=True)
        # py-rattler can crash at interpreter exit after a good install, so it gets a process of
        # its own, and the marker decides whether it worked.
        command = [sys.executable, "-m", "gvatlas.conda_install", str(complete), *self.packages]
        with waiting(f"Installing {self.name} from conda-forge into {prefix} (first use only)"):
            child = subprocess.run(command, capture_output=True, text=True, umask=0o022)
        if not complete.exists():
            raise SetupError(f"Could not install {self.name}: {child.stderr.strip()}")


# A data directory opens only with the major version of PostgreSQL that made it.
POSTGIS = Tool("PostGIS", ("postgresql 18.*", "postgis 3.6.*"))
CMDSTAN = Tool("CmdStan", ("cmdstan 2.39.*", "cxx-compiler", "make"))
