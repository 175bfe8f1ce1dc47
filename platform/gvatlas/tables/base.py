"""What the table modules share."""

from typing import Any

from geoalchemy2 import Geometry
from sqlalchemy import Column, Identity, Integer, MetaData

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "ck": "%(table_name)s_%(constraint_name)s_check",
    }
)


def required(name: str, type_: Any, comment: str, *args: Any, **keywords: Any) -> Column[Any]:
    """Declare a NOT NULL column with its comment."""
    return Column(name, type_, *args, nullable=False, comment=comment, **keywords)


def optional(name: str, type_: Any, comment: str, *args: Any, **keywords: Any) -> Column[Any]:
    """Declare a nullable column with its comment."""
    return Column(name, type_, *args, nullable=True, comment=comment, **keywords)


def geometry(kind: str) -> Geometry:
    """Return a geometry type in EPSG:4326. Its table declares the GiST index by name."""
    return Geometry(kind, srid=4326, spatial_index=False)


def feature_key() -> Column[Any]:
    """Declare the stored integer key that a table needs to be a layer in `gis`."""
    return required("feature_id", Integer, "Its key in its gis layer.", Identity(), unique=True)
