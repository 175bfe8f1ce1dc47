"""The risk model's predictors, as they were known on each sale's date.

`catalog` defines them, `reading` fetches the records that they need, and `build` joins the two.
"""

from gvatlas.models.risk.features.build import Features, build_features
from gvatlas.models.risk.features.catalog import Predictor
from gvatlas.models.risk.features.reading import Sources

__all__ = ["Features", "Predictor", "Sources", "build_features"]
