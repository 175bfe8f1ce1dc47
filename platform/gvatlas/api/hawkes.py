"""The Hawkes model, and synthetic gunshots."""

from typing import TYPE_CHECKING

from gvatlas.api import takes
from gvatlas.api.synthetic import load_synthetic
from gvatlas.models.hawkes.options import HawkesOptions, ShotsOptions
from gvatlas.runs import Run

if TYPE_CHECKING:
    import geopandas as gpd


@takes(HawkesOptions)
def fit_hawkes(options: HawkesOptions) -> Run:
    """Fit a Hawkes process to a dataset of events, and store the results."""
    from gvatlas.models.hawkes.runner import HawkesRunner
    from gvatlas.models.registry import execute

    return execute(HawkesRunner(options))


@takes(ShotsOptions)
def simulate_shots(options: ShotsOptions) -> "gpd.GeoDataFrame":
    """Simulate gunshots, and return them with each one's true parent.

    They are written to `out`, and replace the rows of the synthetic dataset `name`.
    """
    import geopandas as gpd

    from gvatlas.models.hawkes import simulate

    shots = simulate.simulate_shots(options)
    if options.out:
        shots.write_csv(options.out)
    if options.dataset:
        load_synthetic("shots", shots.write_csv, name=options.dataset)
    points = gpd.points_from_xy(shots["longitude"], shots["latitude"], crs=4326)
    return gpd.GeoDataFrame(shots.to_pandas(), geometry=points)
