"""The real maps that the BYM benchmarks and studies load."""

from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from benchmarks.harness import real_file
from gvatlas.api.bym import simulate_tracts
from gvatlas.api.load import load
from gvatlas.api.measures import derive

COVARIATES = "outlet_density", "drug_density", "young_male_share"


def scotland() -> dict[str, Any]:
    """Load the lip cancer counts, and return the options of the published fit."""
    counts = real_file("disease_mapping/scotland_lip.csv")
    load("tracts", [counts], name="scotland", column=["geoid=area"])
    load("neighbors", [counts.with_name("scotland_adjacency.csv")], name="scotland")
    derive("0.1 * x", tracts="scotland", as_="outdoor")
    return {
        "tracts": "scotland",
        "outcome": "y",
        "expected": "E",
        "covariate": ("outdoor",),
        "standardize": False,
        "coefficient_sd": 1,
    }


def new_york(folder: Path) -> dict[str, Any]:
    """Load the 1,921 tracts of the Stan case study, and return the options of its fit."""
    counts = pd.read_csv(real_file("disease_mapping/nyc_subset.csv"), dtype={"nyc_tractIDs": str})
    shapes = gpd.read_file(real_file("disease_mapping/nycTracts10.shp")).set_index("GEOID10")
    rows = {
        "geoid": counts["nyc_tractIDs"],
        "exposure": counts["pop_2001"].clip(lower=10),
        "events": counts["events_2001"],
        "geometry": [shape.wkt for shape in shapes.loc[counts["nyc_tractIDs"]].geometry],
    }
    pd.DataFrame(rows).to_csv(folder / "new_york.csv", index=False)
    load("tracts", [folder / "new_york.csv"], name="new_york")
    return {"tracts": "new_york", "outcome": "events", "expected": "exposure", "coefficient_sd": 1}


def harris() -> dict[str, Any]:
    """Simulate the paper's coefficients on the 439 central tracts of Harris County."""
    load("tracts", [real_file("houston/harris_tracts_2010.geojson")], name="harris")
    load("measures", [real_file("census/svi_texas.csv")], name="harris")
    simulate_tracts(name="synthetic_harris", tracts="harris", size=439, events=50)
    return {"tracts": "synthetic_harris", "outcome": "events", "log": COVARIATES}
