"""Writing the simulated records as an agency would hand them over."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

from gvatlas.models.risk.simulation import guns
from gvatlas.models.risk.simulation.market import MOVING_DAY, Market, make_market
from gvatlas.models.risk.simulation.options import SalesOptions
from gvatlas.models.risk.simulation.outcomes import draw_outcomes, with_risk
from gvatlas.models.risk.simulation.region import Region

_BATCH_ROWS = 500_000
_TRANSACTIONS = {
    "sale": "DEALER SALE",
    "private": "PRIVATE PARTY TRANSFER",
    "registration": "VOLUNTARY REGISTRATION",
    "police": "LAW ENFORCEMENT ACQUISITION",
    "pawn": "PAWN REDEMPTION",
}
_CHARGES = {
    "violent": ["ASSAULT", "BATTERY", "ROBBERY", "245(A)(1) PC"],
    "property": ["PETTY THEFT", "BURGLARY", "VANDALISM", "459 PC"],
    "firearm": ["CARRY CONCEALED WEAPON", "LOADED FIREARM IN PUBLIC", "Firearm", "25400 PC"],
    "alcohol": ["DUI", "DRUNK IN PUBLIC", "Alcohol", "23152(B) VC"],
    "drug": ["POSSESS CONTROLLED SUBSTANCE", "NARCOTICS", "Drug", "11350 HS"],
    "other": ["TRESPASSING", "FAILURE TO APPEAR", "TRAFFIC", "Other"],
}


def write_files(options: SalesOptions, folder: Path) -> dict[str, Path]:
    """Simulate, and return the path of each CSV file that was written, by its stem."""
    rng = np.random.default_rng(options.seed)
    region = Region.make(rng, options.sales + options.earlier)
    market = make_market(rng, region, options.sales, options.earlier)
    sales = with_risk(region, market, coin_flips=options.coin_flips)
    lost, recoveries = draw_outcomes(rng, sales)
    sales = sales.with_columns(lost=lost).with_row_index("row")
    truth = sales.filter(~pl.col("denied")).select(_sale_id(), "risk", "violent_risk")
    tables: dict[str, Iterable[pl.DataFrame]] = {
        "tracts": [region.tract_file()],
        "places": [region.place_file()],
        "streets": [region.street_file()],
        "place_crime": [region.crime_file(rng)],
        "dealers": [_dealers(region, market.dealers)],
        "sales": _sales(rng, region, market, sales),
        "recoveries": [_recoveries(rng, recoveries)],
        "arrests": [_arrests(rng, market.arrests)],
        "true_risk": [truth],
    }
    folder.mkdir(parents=True, exist_ok=True)
    paths = {stem: folder / f"{stem}.csv" for stem in tables}
    for stem, batches in tables.items():
        with paths[stem].open("wb") as file:
            for number, rows in enumerate(batches):
                rows.with_columns(synthetic=True).write_csv(file, include_header=not number)
    return paths


def _sales(
    rng: Generator, region: Region, market: Market, sales: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    purchasers = market.purchasers.with_columns(habit=rng.random(market.purchasers.height))
    for rows in sales.iter_slices(_BATCH_ROWS):
        people = purchasers[rows["purchaser"]]
        homes = region.addresses(people["lot"].to_numpy())
        kind = rows["class"].to_physical().cast(pl.Int32)
        maker = rows["maker"].cast(pl.Int32) * guns.SPELLINGS
        action = pl.when("revolver").then(pl.lit("REVOLVER")).otherwise(pl.lit("SEMI-AUTOMATIC"))
        columns = {
            "DROS Number": _sale_id(),
            "Transaction Date": _date("day"),
            "Transaction Type": pl.col("kind").replace_strict(_TRANSACTIONS),
            "DROS Status": _either("denied", "DENIED", "APPROVED"),
            "Gun Show": _either("gun_show", "Y", "N"),
            "Dealer ID": _dealer_id(),
            "Purchaser ID": _purchaser_id(),
            "Purchaser Name": pl.format("PURCHASER {}", "purchaser"),
            "Date of Birth": _date("born"),
            "Sex": _either("female", "F", "M"),
            "Race": pl.col("race"),
            "Purchaser Address": _as_typed(pl.col("address"), pl.col("habit")),
            "Purchaser City": pl.col("city"),
            "Purchaser ZIP": pl.col("zip"),
            "Make": pl.lit(guns.MAKES.gather(maker + (rng.random(rows.height) < 0.2))),
            "Model": pl.format("M{}", 10 * kind + pl.col("caliber")),
            "Serial Number": _serial(),
            "Caliber": pl.lit(guns.CALIBERS.gather(guns.CALIBERS_EACH * kind + rows["caliber"])),
            "Gun Type": pl.lit(guns.TYPES.gather(kind)),
            "Gun Category": pl.when(pl.col("class").is_in(guns.HANDGUNS)).then(action),
            "Lost or Stolen Date": _date("lost"),
        }
        yield rows.hstack(people).hstack(homes).select(**columns)


def _as_typed(address: pl.Expr, habit: pl.Expr) -> pl.Expr:
    """Spell an address in its owner's way. The first two ways cannot be geocoded."""
    return (
        pl.when(habit < 0.015)
        .then(address.str.replace(r"^(\d+).*", "PO BOX ${1}"))
        .when(habit < 0.02)
        .then(None)
        .when(habit < 0.035)
        .then(address.str.replace(r"( [A-Z][a-z]{2})[a-z]", "${1}"))
        .when(habit < 0.15)
        .then(address + " Apt " + (habit * 1000).cast(pl.Int32).cast(pl.String))
        .when(habit < 0.3)
        .then(address.str.replace(" St$", " Street").str.replace(" Ave$", " Avenue"))
        .when(habit < 0.7)
        .then(address.str.to_uppercase())
        .otherwise(address)
    )


def _dealers(region: Region, dealers: pl.DataFrame) -> pl.DataFrame:
    moves = pl.col("lot") != pl.col("later_lot")
    dealers = dealers.with_row_index("dealer")
    first = dealers.select("dealer", "lot", end=pl.when(moves).then(MOVING_DAY - 1))
    second = dealers.filter(moves).select("dealer", lot="later_lot", start=MOVING_DAY)
    rows = pl.concat([first, second], how="diagonal").sort("dealer", maintain_order=True)
    columns = {
        "Dealer ID": _dealer_id(),
        "Premises Address": pl.col("address"),
        "Premises City": pl.col("city"),
        "Premises ZIP": pl.col("zip"),
        "Start Date": _date("start"),
        "End Date": _date("end"),
    }
    return rows.hstack(region.addresses(rows["lot"].to_numpy())).select(**columns)


def _recoveries(rng: Generator, rows: pl.DataFrame) -> pl.DataFrame:
    spelling = rng.integers(guns.SPELLINGS, size=rows.height)
    dashed = _serial().str.replace(r"(\d)", "-${1}").str.to_lowercase()
    untidy = pl.Series(rng.random(rows.height) < 0.1)
    columns = {
        "Recovery Date": _date("day"),
        "Entry Date": _date("recorded"),
        "Make": pl.lit(guns.MAKES.gather(rows["maker"].to_numpy() * guns.SPELLINGS + spelling)),
        "Serial Number": pl.when(untidy).then(dashed).otherwise(_serial()),
        "Crime Category": pl.col("crime"),
    }
    return rows.select(**columns)


def _arrests(rng: Generator, rows: pl.DataFrame) -> pl.DataFrame:
    wordings = pl.col("charge").replace_strict(_CHARGES, return_dtype=pl.List(pl.String))
    columns = {
        "Purchaser ID": _purchaser_id(),
        "Arrest Date": _date("day"),
        "Entry Date": _date("recorded"),
        "Offense": wordings.list.get(pl.lit(rng.integers(4, size=rows.height))),
    }
    return rows.select(**columns)


def _either(flag: str, yes: str, no: str) -> pl.Expr:
    return pl.when(flag).then(pl.lit(yes)).otherwise(pl.lit(no))


def _date(days: str) -> pl.Expr:
    return pl.col(days).cast(pl.Int32).cast(pl.Date).dt.to_string("%m/%d/%Y")


def _sale_id() -> pl.Expr:
    return pl.format("S{}", pl.col("row") + 100_000_001).alias("sale_id")


def _dealer_id() -> pl.Expr:
    return pl.format("D{}", pl.col("dealer").cast(pl.Int32) + 10_001)


def _purchaser_id() -> pl.Expr:
    return _scrambled("purchaser", "ID")


def _serial() -> pl.Expr:
    return _scrambled("serial", "SN")


def _scrambled(column: str, prefix: str) -> pl.Expr:
    """Give each number a code of its own that does not show its order."""
    mixed = (pl.col(column).cast(pl.Int64) * 48_271_009 + 31_415_926) % 10**8
    return prefix + mixed.cast(pl.String).str.zfill(8)
