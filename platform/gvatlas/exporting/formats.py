"""GeoPackage, GeoParquet and CSV, each written a batch at a time."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
from psycopg.sql import SQL, Composable, Identifier
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from gvatlas.database.query import spreadsheet_text
from gvatlas.errors import GvatlasError
from gvatlas.exporting.sources import Source

_TYPES = {
    "bool": pa.bool_(),
    "int2": pa.int16(),
    "int4": pa.int32(),
    "int8": pa.int64(),
    "float8": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}

Fields = dict[str, tuple[Composable, pa.DataType]]


def write_geopackage(sources: list[Source], path: Path) -> None:
    """Write a layer for each source."""
    causes: list[BaseException] = []

    def watched(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        # GDAL reports only that the stream failed, and not why.
        try:
            yield from reader
        except BaseException as cause:
            causes.append(cause)
            raise

    for source in sources:
        reader = _reader(source)
        try:
            pyogrio.write_arrow(
                pa.RecordBatchReader.from_batches(reader.schema, watched(reader)),
                path,
                layer=source.name,
                driver="GPKG",
                geometry_name=source.shape and "geom",
                geometry_type="Unknown" if source.shape == "Geometry" else source.shape,
                crs=source.shape and "EPSG:4326",
                # The GDAL in many installed clients warns of any newer version.
                dataset_options={"VERSION": "1.2"},
                layer_options={"DESCRIPTION": source.comment},
            )
        except (DataLayerError, DataSourceError, RuntimeError) as error:
            if causes:
                raise causes[0] from None
            raise GvatlasError(f"The layer {source.name} was not written: {error}") from error


def write_parquet(source: Source, path: Path) -> None:
    """Write GeoParquet 1.1, or plain Parquet for a table with no geometry."""
    reader = _reader(source)
    with pq.ParquetWriter(path, reader.schema, compression="zstd", store_schema=False) as writer:
        for batch in reader:
            writer.write_batch(batch)
        if source.shape:
            geom = {
                "encoding": "WKB",
                "geometry_types": [] if source.shape == "Geometry" else [source.shape],
                "crs": CRS(4326).to_json_dict(),
            }
            geo = {"version": "1.1.0", "primary_column": "geom", "columns": {"geom": geom}}
            writer.add_key_value_metadata({"geo": json.dumps(geo)})


def write_csv(source: Source, path: Path) -> None:
    """Write points as `lon` and `lat`, other shapes as `wkt`, and no text that is a formula."""
    items = {name: item for name, (item, _) in _attributes(source).items()}
    if source.shape == "Point":
        items |= {"lon": SQL("ST_X(geom)"), "lat": SQL("ST_Y(geom)")}
    elif source.shape:
        items["wkt"] = SQL("ST_AsText(geom)")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(items)
        for rows in source.batches(list(items.values())):
            writer.writerows(
                [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row]
                for row in rows
            )


def _attributes(source: Source) -> Fields:
    """Return each column but `geom`. Arrays, JSON and further shapes become text."""
    fields: Fields = {}
    for name, kind in source.columns.items():
        if kind in _TYPES:
            fields[name] = Identifier(name), _TYPES[kind]
        elif name != "geom":
            as_text = SQL("ST_AsText({})" if kind == "geometry" else "{}::text")
            fields[name] = as_text.format(Identifier(name)), pa.string()
    return fields


def _reader(source: Source) -> pa.RecordBatchReader:
    fields = _attributes(source)
    if source.shape:
        fields["geom"] = SQL("ST_AsBinary(geom)"), pa.binary()
    schema = pa.schema({name: kind for name, (_, kind) in fields.items()})
    batches = source.batches([item for item, _ in fields.values()])
    return pa.RecordBatchReader.from_batches(
        schema, (pa.record_batch(list(zip(*rows, strict=True)), schema) for rows in batches)
    )
