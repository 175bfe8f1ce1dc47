"""Purchasers, their arrests, dealers, and the sales between them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator

from gvatlas.models.risk.simulation.draws import Ints, day, labels, pick, with_mean
from gvatlas.models.risk.simulation.guns import new_guns
from gvatlas.models.risk.simulation.region import LOTS, Region

FIRST_DAY, LAST_DAY = day(2010), day(2021, 12, 31)
"""The period that the recoveries cover."""

MOVING_DAY = day(2015, 7)

_YEARLY_SALES = {2010: 22, 2011: 27, 2012: 37, 2013: 41, 2014: 90, 2015: 86, 2016: 128}
_YEARLY_SALES |= {2017: 85, 2018: 78, 2019: 77, 2020: 113}
_LONG_GUNS_FROM = day(2014)
# Each group's share of purchasers, and its pull towards hard-up and towards segregated tracts.
_GROUPS = {
    "White": (0.64, -0.35, -0.45),
    "Hispanic": (0.17, 0.45, 0.6),
    "Black": (0.04, 0.9, 1.8),
    "Asian": (0.11, -0.4, 0.3),
    "American Indian": (0.008, 0.3, 0),
    "Pacific Islander": (0.007, 0, 0.3),
    "Other": (0.025, 0, 0),
}
# The share of purchasers who are ever arrested on each kind of charge.
CHARGES = {"violent": 0.06, "property": 0.05, "firearm": 0.021, "alcohol": 0.092, "drug": 0.037}


@dataclass(frozen=True)
class Market:
    """The records before they are spelled out. Dates are days since 1970; IDs are row numbers."""

    purchasers: pl.DataFrame
    arrests: pl.DataFrame
    dealers: pl.DataFrame
    sales: pl.DataFrame


def make_market(rng: Generator, region: Region, sales: int, earlier: int) -> Market:
    """Draw `sales` records of 2010 to 2020 and `earlier` ones of 1996 to 2009."""
    days = _sale_days(rng, sales, earlier)
    appetite = rng.lognormal(0, 1.1, int(0.7 * len(days)))
    drawn = pick(rng, appetite, len(days))
    purchaser = (np.cumsum(np.bincount(drawn) > 0) - 1)[drawn]
    first_day = np.full(purchaser.max() + 1, LAST_DAY)
    np.minimum.at(first_day, purchaser, days)
    purchasers = _purchasers(rng, region, first_day)
    dealers = _dealers(rng, region, len(days))
    home = purchasers["lot"].to_numpy()[purchaser] // LOTS
    dealer = _choose_dealers(rng, region, dealers, home)

    laxity, pawnshop = (dealers[name].to_numpy()[dealer] for name in ("laxity", "pawnshop"))
    trouble = purchasers["trouble"].to_numpy()[purchaser]
    denied = rng.random(len(days)) < with_mean(0.9 * trouble + 0.6 * laxity, 0.012)
    kinds = {"sale": 82, "private": 13, "registration": 3, "police": 2, "pawn": 0}
    kind = labels(rng, kinds, len(days))
    kind.scatter(np.flatnonzero(pawnshop & (rng.random(len(days)) < 0.3)), "pawn")
    second_hand = kind.is_in(["private", "pawn"]).to_numpy()
    gun, resold = _resales(rng, days, second_hand & ~denied, denied)
    guns = new_guns(rng, np.flatnonzero(days < _LONG_GUNS_FROM), len(days))
    records = {
        "day": days.astype(np.int32),
        "purchaser": purchaser.astype(np.int32),
        "dealer": dealer.astype(np.int16),
        "kind": kind,
        "denied": denied,
        "gun_show": rng.random(len(days)) < 0.02,
        "resold": resold.astype(np.int32),
    }
    frame = pl.DataFrame(records).hstack(guns[gun])
    return Market(purchasers, _arrests(rng, purchasers, first_day), dealers, frame)


def _sale_days(rng: Generator, sales: int, earlier: int) -> Ints:
    starts = np.array([day(year) for year in (*_YEARLY_SALES, 2021)])
    year = pick(rng, list(_YEARLY_SALES.values()), sales)
    recent = rng.integers(starts[year], starts[year + 1])
    return np.sort(np.concatenate([rng.integers(day(1996), FIRST_DAY, earlier), recent]))


def _purchasers(rng: Generator, region: Region, first_day: Ints) -> pl.DataFrame:
    count, tracts = len(first_day), region.tracts
    race = labels(rng, {name: share for name, (share, _, _) in _GROUPS.items()}, count)
    hardship, segregation = tracts["hardship"].to_numpy(), tracts["segregation"].to_numpy()
    tract = np.empty(count, int)
    for name, (_, to_hardship, to_segregation) in _GROUPS.items():
        members = (race == name).to_numpy()
        pull = np.exp(to_hardship * hardship + to_segregation * segregation)
        tract[members] = pick(rng, tracts["residents"].to_numpy() * pull, members.sum())
    age = 21.01 + 66 * rng.beta(1.2, 2.6, count)
    return pl.DataFrame(
        {
            "born": (first_day - 365.25 * age).astype(np.int32),
            "female": rng.random(count) < 0.12,
            "race": race,
            "lot": tract * LOTS + rng.integers(LOTS, size=count),
            "trouble": rng.normal(0.25 * hardship[tract]),
        }
    )


def _arrests(rng: Generator, purchasers: pl.DataFrame, first_day: Ints) -> pl.DataFrame:
    parts = []
    for charge, share in {**CHARGES, "other": 0.08}.items():
        chance = with_mean(1.1 * purchasers["trouble"].to_numpy(), share)
        arrested = np.flatnonzero(rng.random(len(chance)) < chance)
        who = np.repeat(arrested, rng.geometric(0.7, len(arrested)))
        adult = purchasers["born"].to_numpy()[who] + 18 * 365
        since = np.maximum(adult, np.maximum(day(1981), first_day[who] - 25 * 365))
        days = rng.integers(since, LAST_DAY)
        recorded = days + rng.geometric(1 / 20, len(who))
        columns = {"purchaser": who, "charge": charge, "day": days, "recorded": recorded}
        parts.append(pl.DataFrame(columns))
    return pl.concat(parts).sort("day", maintain_order=True)


def _dealers(rng: Generator, region: Region, records: int) -> pl.DataFrame:
    """Draw dealers. A few move to `later_lot`, in the same tract, on `MOVING_DAY`."""
    count = max(30, records // 3500)
    tract = pick(rng, region.tracts["residents"].to_numpy(), count)
    laxity = rng.normal(0.3 * region.tracts["hardship"].to_numpy()[tract])
    lot, other = tract * LOTS + rng.integers(LOTS, size=(2, count))
    return pl.DataFrame(
        {
            "lot": lot,
            "later_lot": np.where(rng.random(count) < 0.1, other, lot),
            "laxity": laxity,
            "pawnshop": laxity > np.quantile(laxity, 0.88),
            "size": rng.lognormal(0, 0.7, count),
        }
    )


def _choose_dealers(rng: Generator, region: Region, dealers: pl.DataFrame, home: Ints) -> Ints:
    """Send each purchaser to a dealer, the nearer and the larger the likelier."""
    premises, size = dealers["lot"].to_numpy() // LOTS, dealers["size"].to_numpy()
    chosen = np.empty(len(home), int)
    ends = np.cumsum(np.bincount(home))
    for tract, rows in enumerate(np.split(np.argsort(home, kind="stable"), ends[:-1])):
        km = region.distance_km(np.full(len(premises), tract), premises)
        chosen[rows] = pick(rng, size / (5 + km) ** 3, len(rows))
    return chosen


def _resales(
    rng: Generator, days: Ints, wanted: np.ndarray, denied: np.ndarray
) -> tuple[Ints, Ints]:
    """Return the row in which each sale's gun was first sold, and the day when it is next sold.

    A gun is held for over a year, so a recovery within the year is its own sale's.
    """
    rows = np.flatnonzero(wanted & (days > days[0] + 365))
    before = rng.integers(np.searchsorted(days, days[rows] - 365))
    before, first = np.unique(before, return_index=True)
    rows, before = rows[first][~denied[before]], before[~denied[before]]
    origin, resold = np.arange(len(days)), np.full(len(days), LAST_DAY + 1)
    origin[rows], resold[before] = before, days[rows]
    while (origin != (earlier := origin[origin])).any():
        origin = earlier
    return origin, resold
