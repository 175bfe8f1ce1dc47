"""`python -m gvatlas.provision` fills the cache now, for an image or a machine with no network."""

import logging
from pathlib import Path

from gvatlas.models import stan
from gvatlas.tools import POSTGIS

if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    POSTGIS.install()
    for program in sorted(Path(stan.__file__).parent.rglob("*.stan")):
        stan.load(program)
