"""Streets: centre lines with address ranges, or address points, for the geocoder."""

import hashlib

import numpy as np
import polars as pl
import shapely

from gvatlas.tables.streets import street
from gvatlas_etl import storing
from gvatlas_etl.columns import SPELLINGS, Columns
from gvatlas_etl.geocoding.names import joined
from gvatlas_etl.geometry import points_as_ewkb, read_shapes, shapes_as_ewkb, shapes_in_degrees
from gvatlas_etl.job import Job, Kind, reason
from gvatlas_etl.places import REASONS, Places
from gvatlas_etl.reading import ROW
from gvatlas_etl.values import whole

_SIDES = ("left", "right")
_NAME_PARTS = ("prefix", "pre_type", "name", "street_type", "suffix")
_LINEAR = (shapely.GeometryType.LINESTRING, shapely.GeometryType.MULTILINESTRING)
_NUMBER_AND_STREET = r"^(\d\S*)(?:\s+1/2)?\s+([^,#]+?)(?:\s+(?i:apt|unit|ste|suite)\b|\s*[,#]|$)"
_NAMELESS = reason(pl.col("name").is_null(), "no street name")


def _load(job: Job) -> None:
    parts = []
    for columns in job.sources:
        read = _lines if _holds_lines(columns) else _points
        parts += [read(job, columns, batch).drop(ROW) for batch in job.batches(columns)]
    job.refuse_if_unreadable(*job.reasons())
    rows = pl.concat(parts, how="diagonal")
    distinct = rows.unique().sort(pl.all())
    job.duplicate += rows.height - distinct.height
    storing.upsert(job, street, [distinct.with_columns(_keys(distinct))], ["source_key"])


def _holds_lines(columns: Columns) -> bool:
    if not (columns.source.spatial or "geometry" in columns):
        return False
    shapes = read_shapes(columns, columns.source.sample)
    return bool(np.isin(shapely.get_type_id(shapes), _LINEAR).any())


def _lines(job: Job, columns: Columns, batch: pl.DataFrame) -> pl.DataFrame:
    ranges = {
        f"{side}_{end}": f"{side}_{end}" if f"{side}_{end}" in columns else end
        for side in _SIDES
        for end in ("from", "to")
    }
    for field, found in ranges.items():
        if found not in columns:
            raise columns.lacking(f"the {field.replace('_', ' ')} house number", field)
    shapes = shapes_in_degrees(job, columns, batch)
    shapes[~np.isin(shapely.get_type_id(shapes), _LINEAR) | ~shapely.is_valid(shapes)] = None
    # A multi-line's parts need not be stored in order, but the numbers follow their direction.
    shapes = shapely.line_merge(shapes, directed=True)
    shapes[shapely.is_empty(shapes)] = None
    rows = batch.select(
        ROW,
        _name(columns, batch),
        *(columns.code(found).alias(field) for field, found in ranges.items()),
        *_places(columns),
        shapes_as_ewkb(shapes),
    )
    rows = job.sift(columns.source, rows, _NAMELESS, reason(pl.col("geom").is_null(), "no line"))
    bare = pl.all_horizontal(~pl.col(*ranges).str.contains("^0*[1-9]").fill_null(False))
    kinds = pl.when(bare).then(pl.lit("without")).otherwise(pl.lit("with"))
    job.tally("Lines", rows.select(kinds + " house numbers").to_series())
    return rows


def _points(job: Job, columns: Columns, batch: pl.DataFrame) -> pl.DataFrame:
    if "number" not in columns and "full_address" not in columns:
        raise columns.lacking("the house numbers of its points", "number")
    places = Places(job)
    found = places.read(places.choose(columns), batch)
    number, name = (columns.text("full_address").str.extract(_NUMBER_AND_STREET, n) for n in (1, 2))
    # A column called NAME beside a whole address is a building's or an owner's.
    if "full_address" in columns and "number" not in columns:
        columns = columns.without("name", "full_name")
    rows = batch.select(
        ROW,
        pl.coalesce(_name(columns, batch), name).alias("name"),
        pl.coalesce(columns.code("number"), number).alias("number"),
        *_places(columns),
        points_as_ewkb(found["lon"], found["lat"]).bin.encode("hex"),
    )
    return job.sift(
        columns.source,
        rows.hstack(found),
        _NAMELESS,
        reason(~pl.col("number").str.contains(r"^\d").fill_null(False), "no house number"),
        reason(pl.col("geom").is_null(), "no coordinates"),
        *REASONS,
    ).select(rows.columns)


def _name(columns: Columns, batch: pl.DataFrame) -> pl.Expr:
    """Return each row's whole street name, from its own column or else from its parts."""
    parts = batch.select(whole(columns.text(part)) for part in _NAME_PARTS)
    distinct = parts.unique()
    names = pl.Series("joined", [joined(*row) for row in distinct.iter_rows()], pl.String)
    from_parts = parts.join(
        distinct.with_columns(names), _NAME_PARTS, "left", nulls_equal=True, maintain_order="left"
    )["joined"]
    choices = [columns.text("full_name"), pl.lit(from_parts)]
    return pl.coalesce(choices[::-1] if columns.chosen("name") else choices).alias("name")


def _places(columns: Columns) -> list[pl.Expr]:
    return [
        whole(pl.coalesce(columns.text(f"{side}_{part}"), columns.text(part))).alias(
            f"{side}_{part}"
        )
        for side in _SIDES
        for part in ("city", "zip")
    ] + [columns.text("state")]


def _keys(rows: pl.DataFrame) -> pl.Series:
    """Key a row by its name and shape, so that a reload updates a segment's numbers."""
    same = [name for name in ("name", "number", "geom") if name in rows.columns]
    occurrence = pl.int_range(pl.len()).over(same)
    texts = rows.select(pl.concat_str(*same, occurrence, separator="|", ignore_nulls=True))
    keys = [
        hashlib.blake2b(text.encode(), digest_size=12).hexdigest() for text in texts.to_series()
    ]
    return pl.Series("source_key", keys, pl.String)


KIND = Kind(
    tables=[street],
    spellings=[SPELLINGS / "places.toml", SPELLINGS / "streets.toml"],
    load=_load,
    needs=[("name", "full_name", "full_address"), ("geometry", "lon", "x")],
    options=["crs"],
)
