"""GAL files, the neighbour lists of GeoDa, PySAL and spdep, read as a table of pairs."""

from pathlib import Path

import polars as pl

from gvatlas.errors import InputError
from gvatlas_etl.reading.source import FAULT, ROW, Source


def read_gal(path: Path, name: str) -> Source:
    """Open a GAL file. Each area is a key and a count, then that many neighbours' keys."""
    tokens = iter(path.read_text(encoding="utf-8-sig").partition("\n")[2].split())
    pairs = []
    for area in tokens:
        count = next(tokens, "")
        neighbors = (
            [next(tokens, None) for _ in range(min(int(count), 10**6))]
            if count.isdecimal()
            else [None]
        )
        if None in neighbors:
            raise InputError(f"{name} is not a whole GAL file: it breaks off at the area {area!r}.")
        pairs += [(area, neighbor) for neighbor in neighbors]
    headers = ["geoid", "neighbor_geoid"]
    rows = pl.DataFrame(pairs, dict.fromkeys(headers, pl.String), orient="row").with_columns(
        pl.int_range(1, pl.len() + 1).alias(ROW), pl.lit(None, pl.String).alias(FAULT)
    )
    return Source(path, name, headers, rows.iter_slices, rows)
