import polars as pl
import pytest

from gvatlas.models import city
from gvatlas.models.hawkes.options import HawkesOptions, ShotsOptions
from gvatlas.models.hawkes.preparation import prepare
from gvatlas.models.hawkes.simulate import simulate_shots
from gvatlas.models.points.selection import Selection


@pytest.fixture(scope="session")
def simulated():
    """Simulate shots and clean them with merging off. Returns them with the fit's options."""

    def make(*, preset=None, **shots):
        rows = simulate_shots(ShotsOptions(**shots)).with_columns(
            epoch=pl.col("time").str.to_datetime(time_zone="UTC").dt.epoch("s"),
            lon="longitude",
            lat="latitude",
            time_precision_seconds=1,
        )
        options = HawkesOptions(events="synthetic", merge=False, preset=preset, draws=300)
        return prepare(Selection(rows, city.TIMEZONE), options), options

    return make
