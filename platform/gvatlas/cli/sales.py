"""`gvatlas simulate sales` and `gvatlas predictors`."""

from typing import Annotated

from cyclopts import Parameter

from gvatlas.api.sales import simulate_sales, store_predictors
from gvatlas.models.risk.options import PredictorOptions
from gvatlas.models.risk.simulation.options import SalesOptions


def simulate(options: Annotated[SalesOptions | None, Parameter(name="*")] = None) -> None:
    """Simulate a synthetic state's firearm sales, as an agency would hand them over."""
    options = options or SalesOptions()
    made = simulate_sales(**vars(options))
    if made.files:
        names = ", ".join(path.name for path in made.files.values())
        print(f"The synthetic files are in {options.out}: {names}.")
    for done in made.loads.values():
        print(f"{done.dataset}: {done.rows_read:,} rows of synthetic {done.kind}.")


def predictors(options: Annotated[PredictorOptions, Parameter(name="*")]) -> None:
    """Store the risk model's predictors of some sales, for stewards to query."""
    stored = store_predictors(**vars(options))
    print(
        f"restricted.sale_predictor has {stored.predictors} predictors of {stored.sales:,} sales.",
        *stored.dropped,
        sep="\n",
    )
