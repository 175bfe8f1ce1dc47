"""The keys of census places, which the kinds places and place-crime share."""

import polars as pl

from gvatlas.errors import InputError
from gvatlas_etl.columns import SPELLINGS, Columns
from gvatlas_etl.geoids import clean_keys
from gvatlas_etl.values import whole

CITY_SPELLINGS = SPELLINGS / "cities.toml"


def place_keys(columns: Columns, rows: pl.DataFrame) -> pl.Series:
    """Return each row's place. A census place gets its seven digits; any other key is kept."""
    key = clean_keys(columns.text("geoid"))
    code, state = key.str.contains(r"^\d{1,5}$"), whole(columns.text("state_code"))
    if "state_code" in columns:
        key = pl.when(code).then(state.str.zfill(2) + key.str.zfill(5)).otherwise(key)
    elif rows.height and rows.select(code.all() & key.str.contains(r"^\d{5}$").any()).item():
        raise InputError(
            f"The keys of {columns.headers['geoid']!r} in {columns.source.name} are place codes "
            "without their state. Name the full GEOID with --column geoid=HEADER, or the state's "
            "code with --column state_code=HEADER."
        )
    return rows.select(key.str.replace(r"^(\d{6})$", "0${1}").alias("geoid")).to_series()
