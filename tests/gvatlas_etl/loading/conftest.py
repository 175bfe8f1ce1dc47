import json
import textwrap

import pytest
import shapely

from gvatlas.api.load import load
from gvatlas.database.connection import connect


@pytest.fixture
def write(tmp_path):
    """Write a small file, and return its path."""

    def written(text, name="rows.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(textwrap.dedent(text).lstrip("\n").encode(encoding))
        return path

    return written


@pytest.fixture
def put(database, write):
    """Load some text as a file, into the dataset `d` unless told otherwise."""

    def loaded(kind, text, *, file="rows.csv", name="d", **options):
        return load(kind, write(text, file), name=name, **options)

    return loaded


@pytest.fixture
def put_areas(put):
    """Load shapes by their keys, as GeoJSON."""

    def loaded(shapes, **options):
        features = [
            {
                "type": "Feature",
                "properties": {"GEOID": key},
                "geometry": shapely.geometry.mapping(shape),
            }
            for key, shape in shapes.items()
        ]
        text = json.dumps({"type": "FeatureCollection", "features": features})
        return put("tracts", text, file="areas.geojson", **options)

    return loaded


@pytest.fixture
def rows(database):
    """Run a query as an analyst. Rows of one column come back as plain values."""
    with connect("analyst") as link:
        link.execute("SET timezone = 'UTC'")

        def fetched(query):
            found = link.execute(query).fetchall()
            return [row[0] if len(row) == 1 else row for row in found]

        yield fetched
