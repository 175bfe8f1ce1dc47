"""Each sale's true risk, and the recoveries and thefts that follow from it."""

import numpy as np
import polars as pl
from numpy.random import Generator

from gvatlas.models.risk.simulation import guns
from gvatlas.models.risk.simulation.draws import labels, with_mean
from gvatlas.models.risk.simulation.market import CHARGES, FIRST_DAY, LAST_DAY, Market
from gvatlas.models.risk.simulation.region import LOTS, Region

# The paper's counts, among 7,818,362 sales.
RECOVERED = 15_945 / 7_818_362
VIOLENT = 2_132 / 15_945
_RECOVERIES = 380_619 / 7_818_362
_LOST_OR_STOLEN, _LOST_OR_STOLEN_IF_RECOVERED = 0.008, 0.069

_VIOLENT_CRIMES = {"ASSAULT": 45.5, "HOMICIDE": 26.0, "ROBBERY": 15.6, "CRIMINAL THREATS": 9.8}
_VIOLENT_CRIMES |= {"KIDNAPPING": 1.8, "SEXUAL ASSAULT": 1.2}
_OTHER_CRIMES = {"WEAPON OFFENSE": 55, "NARCOTICS": 17, "BURGLARY": 6, "FOUND PROPERTY": 14}
_OTHER_CRIMES |= {"ASSAULT WEAPON POSSESSION": 2, "PROBATION VIOLATION": 6}

_age, _class, _race = pl.col("age"), pl.col("class"), pl.col("race")
# Terms of the log odds of recovery within a year. The weights are set so that recovered guns
# differ from the rest as in the paper's Table 3; they are no estimate of any real effect.
TERMS = {
    "youth": (2.75, (-(_age - 21) / 14).exp()),
    "medium": (0.85, _class == "medium"),
    "large": (0.8, _class == "large"),
    "black": (1.55, _race == "Black"),
    "hispanic": (0.7, _race == "Hispanic"),
    "svi": (0.7, pl.col("RPL_THEME1")),
    "city crime": (0.15, pl.col("crime") * pl.col("in_city")),
    "violent": (1.0, pl.col("violent")),
    "property": (0.3, pl.col("property")),
    "firearm": (0.75, pl.col("firearm")),
    "alcohol": (0.45, pl.col("alcohol")),
    "drug": (1.05, pl.col("drug")),
    "female": (0.5, pl.col("female")),
    "revolver": (-0.7, pl.col("revolver")),
    "inexpensive": (1.2, pl.col("maker") >= guns.FIRST_INEXPENSIVE),
    "purchases": (-0.8, pl.col("purchases").log1p()),
    "denied before": (1.2, pl.col("denials") > 0),
    "pawn": (0.6, pl.col("kind") == "pawn"),
    "police": (-1.5, pl.col("kind").is_in(["police", "registration"])),
    "dealer": (0.25, pl.col("laxity")),
}


def circumstances(region: Region, market: Market) -> pl.LazyFrame:
    """Return the sales with all that their risk depends on."""
    sales = market.sales
    known = market.arrests.group_by("purchaser").agg(
        pl.col("recorded").filter(charge=charge).min().cast(pl.Int32).alias(charge)
        for charge in CHARGES
    )
    people = (
        market.purchasers.with_columns(purchaser=pl.int_range(pl.len(), dtype=pl.Int32))
        .join(known, "purchaser", "left", maintain_order="left")
        .select("born", "female", "race", "lot", *CHARGES)[sales["purchaser"]]
    )
    homes = region.tracts.select("RPL_THEME1", "crime", "in_city")[people["lot"] // LOTS]
    dealers = market.dealers.select("laxity")[sales["dealer"]]
    denied = pl.col("denied").cast(pl.Int32)
    return (
        pl.concat([sales, people, homes, dealers], how="horizontal")
        .lazy()
        .with_columns(
            (pl.col(*CHARGES) < pl.col("day")).fill_null(False),
            age=(pl.col("day") - pl.col("born")) // 365.25,
            denials=denied.cum_sum().over("purchaser") - denied,
            purchases=(1 - denied).cum_sum().over("purchaser") - (1 - denied),
        )
    )


def with_risk(region: Region, market: Market, *, coin_flips: bool) -> pl.DataFrame:
    """Return the sales with `risk` and `violent_risk`, which are 0 for a denial."""
    sales, made = market.sales, ~market.sales["denied"].to_numpy()
    log_odds = np.zeros(sales.height)
    if not coin_flips:
        total = pl.sum_horizontal(weight * term.cast(pl.Float32) for weight, term in TERMS.values())
        log_odds += circumstances(region, market).select(total).collect().to_series().to_numpy()
    risk = np.zeros(sales.height)
    risk[made] = with_mean(log_odds[made], RECOVERED)
    return sales.with_columns(risk=risk, violent_risk=risk * VIOLENT)


def draw_outcomes(rng: Generator, sales: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
    """Return the day on which each gun is reported lost or stolen, if any, and the recoveries."""
    risk, days = sales["risk"].to_numpy(), sales["day"].to_numpy()
    luck = rng.random(len(risk))
    soon = luck < risk
    # Police recover other sold guns in later years, unless they have been sold on by then.
    rows = np.flatnonzero(luck < 6 * risk)
    wait = np.where(
        soon[rows], rng.integers(1, 366, len(rows)), 365 + rng.geometric(1 / 1200, len(rows))
    )
    recovered = days[rows] + wait
    traced = (
        sales[rows]
        .with_columns(day=recovered)
        .filter(pl.col("day") >= FIRST_DAY, pl.col("day") < pl.col("resold"))
        .select("maker", "serial", "day")
    )
    recent = int((days >= FIRST_DAY).sum())
    untraced = _untraced(rng, sales, max(2, round(_RECOVERIES * recent) - traced.height))
    found = pl.concat([traced, untraced], how="vertical_relaxed").sort("day", maintain_order=True)
    crimes = {name: VIOLENT * share for name, share in _VIOLENT_CRIMES.items()}
    crimes |= {name: (1 - VIOLENT) * share for name, share in _OTHER_CRIMES.items()}
    found = found.with_columns(
        crime=labels(rng, crimes, found.height),
        recorded=pl.col("day") + rng.geometric(1 / 15, found.height),
    )

    chance = np.where(soon, _LOST_OR_STOLEN_IF_RECOVERED, _LOST_OR_STOLEN * (risk > 0))
    held = np.full(len(risk), 365)
    held[rows] = np.minimum(wait, 365)
    gone = pl.Series(rng.random(len(risk)) < chance)
    lost = pl.select(pl.when(gone).then(pl.Series(days + rng.integers(1, held + 1))))
    return lost.to_series(), found


def _untraced(rng: Generator, sales: pl.DataFrame, count: int) -> pl.DataFrame:
    """Draw guns that were sold elsewhere. Another maker's gun may have the same serial."""
    maker = sales["maker"].to_numpy()[rng.integers(sales.height, size=count)]
    last = np.zeros(guns.MAKERS, int)
    np.maximum.at(last, sales["maker"].to_numpy(), sales["serial"].to_numpy())
    days = rng.integers(FIRST_DAY, LAST_DAY + 1, count)
    days[:2] = FIRST_DAY, LAST_DAY
    serial = last[maker] + 1 + rng.permutation(count)
    return pl.DataFrame({"maker": maker, "serial": serial, "day": days})
