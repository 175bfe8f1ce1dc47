"""Yearly crime counts and populations, by place or by police agency."""

import polars as pl

from gvatlas.errors import InputError
from gvatlas.tables.sales import place_crime
from gvatlas_etl import storing
from gvatlas_etl.cities import CITY_SPELLINGS, place_keys
from gvatlas_etl.columns import SPELLINGS, Columns, Spellings
from gvatlas_etl.job import Job, Kind, reason
from gvatlas_etl.reading import ROW, open_sources
from gvatlas_etl.values import numbers

_SPELLINGS = [CITY_SPELLINGS, SPELLINGS / "place_crime.toml"]
_COUNTS = ("violent", "property", "firearm", "firearm_robbery", "firearm_assault")
_NUMBERS = ("year", "population", "months", *_COUNTS)
_UNLISTED = "the agency is not in the crosswalk"
_LEAST_MONTHS = 3


def _load(job: Job) -> None:
    crosswalk = _read_crosswalk(job)
    every = pl.concat(_read(job, columns, crosswalk) for columns in job.sources)
    job.refuse_if_unreadable(_UNLISTED)
    rivals = every.unique().filter(pl.struct("file", "source_key").is_duplicated())
    if rivals.height:
        name, key = rivals.select("file", "source_key").row(0)
        raise InputError(
            f"{name} has several rows for {key} that differ. It needs one row a year for each "
            "place, or a column that names each row's agency."
        )
    rows = every.drop("file").unique("source_key", keep="last", maintain_order=True)
    job.duplicate += every.height - rows.height
    storing.upsert(job, place_crime, [rows], ["source_key"])


def _read(job: Job, columns: Columns, crosswalk: dict[str, str] | None) -> pl.DataFrame:
    source, rows = columns.source, job.rows(columns)
    if crosswalk is not None and "agency" not in columns:
        raise columns.lacking("the agency that --crosswalk looks up", "agency")
    if crosswalk is None and "geoid" not in columns:
        raise InputError(f"{source.name} names agencies but no places. Give --crosswalk FILE.")
    listed = _agency(columns).replace_strict(crosswalk or {}, default=None, return_dtype=pl.String)
    texts = [columns.values(field, rows) for field in _NUMBERS]
    values = [numbers(text, source.decimal_mark).alias(text.name) for text in texts]
    unread = (t.is_not_null() & v.is_null() for t, v in zip(texts, values, strict=True))
    geoid = place_keys(columns, rows) if crosswalk is None else listed
    sound = job.sift(
        source,
        rows.select(ROW, *values, agency=_agency(columns), geoid=geoid),
        reason(pl.col("geoid").is_null(), "no place" if crosswalk is None else _UNLISTED),
        reason(pl.any_horizontal(unread), "a number cannot be read"),
        reason(~pl.col("year").is_between(1900, 2200).fill_null(False), "no year"),
        reason(~(pl.col("population") >= 0).fill_null(False), "no population"),
    )
    months, year = pl.col("months").fill_null(12), pl.col("year").cast(pl.Int16)
    if partial := sound.select((months < 12).sum()).item():
        job.note(
            f"{partial:,} rows of {source.name} cover part of a year. Their counts are scaled to "
            f"12 months, or left empty if they cover fewer than {_LEAST_MONTHS}."
        )
    counts = pl.col("violent", "property", "firearm")
    parts = pl.col("firearm_robbery") + pl.col("firearm_assault")
    return sound.with_columns(firearm=pl.coalesce("firearm", parts)).select(
        "geoid",
        "agency",
        year,
        "population",
        pl.when((months >= _LEAST_MONTHS) & (counts >= 0)).then(counts * 12 / months.clip(0, 12)),
        source_key=pl.format("{} {}", pl.coalesce("agency", "geoid"), year),
        file=pl.lit(source.name),
    )


def _agency(columns: Columns) -> pl.Expr:
    """Return ORIs, with the nine-character form of a seven-character one shortened."""
    return columns.text("agency").str.to_uppercase().str.replace(r"^(\w{7})00$", "${1}")


def _read_crosswalk(job: Job) -> dict[str, str] | None:
    """Return each agency's place, if a crosswalk is given."""
    if job.options.crosswalk is None:
        return None
    spellings = Spellings.read(_SPELLINGS)
    with open_sources([job.options.crosswalk], spellings.recognize) as (source, *_):
        columns, rows = spellings.map(source), source.read()
    if "agency" not in columns or "geoid" not in columns:
        raise InputError(
            f"The crosswalk {source.name} needs a column ORI, and either GEOID or both FSTATE and "
            "FPLACE."
        )
    pairs = rows.select(_agency(columns), place_keys(columns, rows)).drop_nulls().unique()
    return dict(pairs.unique("agency", keep="none").rows())


KIND = Kind(
    tables=[place_crime],
    spellings=_SPELLINGS,
    load=_load,
    needs=[("geoid", "agency"), ("year",), ("population",), _COUNTS],
    options=["crosswalk"],
)
