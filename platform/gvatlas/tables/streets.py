"""The reference data of the geocoder."""
