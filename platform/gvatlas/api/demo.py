"""The demo: a synthetic city, from files to results."""

from collections.abc import Iterator

from gvatlas.api.bym import fit_bym, simulate_tracts
from gvatlas.api.database import sql
from gvatlas.api.hawkes import fit_hawkes, simulate_shots
from gvatlas.api.risk import fit_risk
from gvatlas.api.sales import simulate_sales
from gvatlas.api.synthetic import load_synthetic
from gvatlas.progress import log
from gvatlas.runs import Run


def demo() -> Iterator[Run]:
    """Load synthetic data into the datasets `demo_*`, and yield each model's run in turn."""
    import numpy as np

    from gvatlas.models import city

    log.info("Simulating a city, and three years of its gunshots")
    tracts = city.tracts(np.random.default_rng(1), 150)
    load_synthetic("tracts", tracts.to_file, name="demo_city", suffix=".gpkg")
    simulate_shots(name="demo_shots", drift=True, noise=True)
    yield fit_hawkes(events="demo_shots", within="demo_city")

    log.info("Simulating violent crime, alcohol outlets and drug arrests in its tracts")
    truth = simulate_tracts(name="demo_tracts", tracts="demo_city")
    yield fit_bym(tracts="demo_tracts", outcome="events", log=tuple(truth.slopes))

    simulate_sales(name="demo_sales")
    sql("SELECT restricted.publish_tract_sales('demo_sales', 'demo_sales_recoveries')", role="etl")
    yield fit_risk(
        sales="demo_sales",
        recoveries="demo_sales_recoveries",
        arrests="demo_sales_arrests",
        place_crime="demo_sales_place_crime",
    )
