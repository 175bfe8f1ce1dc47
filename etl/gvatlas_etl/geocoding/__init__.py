"""The offline geocoder: addresses to points, over a loaded streets dataset."""

from gvatlas_etl.geocoding.geocoder import Geocoder

__all__ = ["Geocoder"]
