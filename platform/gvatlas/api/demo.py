"""The demo: a synthetic city, from files to results."""

from collections.abc import Iterator

from gvatlas.api.hawkes import fit_hawkes, simulate_shots
from gvatlas.api.synthetic import load_synthetic
from gvatlas.progress import log
from gvatlas.runs import Run


def demo() -> Iterator[Run]:
    """Load a synthetic city into the datasets `demo_*`, and yield each model's run in turn."""
    import numpy as np

    from gvatlas.models import city

    log.info("Simulating a city's tracts, and three years of its gunshots")
    tracts = city.tracts(np.random.default_rng(1), 150)
    load_synthetic("tracts", tracts.to_file, name="demo_tracts", suffix=".gpkg")
    simulate_shots(name="demo_shots", drift=True, noise=True)
    yield fit_hawkes(events="demo_shots", within="demo_tracts")
