"""The `core` schema: public inputs, and the record of how they were loaded."""

from sqlalchemy import (
    Boolean,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)
from sqlalchemy.dialects.postgresql import JSONB

from gvatlas.tables.base import geometry, metadata, optional, required

dataset = Table(
    "dataset",
    metadata,
    required("dataset", Text, "The name given with --name.", primary_key=True),
    required("kind", Text, "What its rows are, such as shots or tracts."),
    optional("timezone", Text, "The IANA time zone of its events' local times."),
    required("synthetic", Boolean, "Whether gvatlas simulated it.", server_default=false()),
    schema="core",
    comment="A named set of rows of one kind.",
)

shot = Table(
    "shot",
    metadata,
    required("shot_id", Integer, "A key that reloads keep.", Identity(), primary_key=True),
    required("dataset", Text, "The dataset's name.", ForeignKey(dataset.c.dataset)),
    required("source_key", Text, "The publisher's key, or one made from the row's content."),
    required("occurred_at", DateTime(timezone=True), "When it happened."),
    required("local_time", DateTime, "When it happened, by the local clock."),
    required("time_precision_seconds", Integer, "The unit in which its time was recorded."),
    optional("type", Text, "The publisher's type of event."),
    optional("kept", JSONB, "The columns kept with --keep, by header."),
    optional("geom", geometry("POINT"), "Where it happened."),
    UniqueConstraint("dataset", "source_key"),
    Index(None, "geom", postgresql_using="gist"),
    schema="core",
    comment="A gunshot detection, a call about gunfire or a shooting.",
)

tract = Table(
    "tract",
    metadata,
    required("tract_id", Integer, "A key that reloads keep.", Identity(), primary_key=True),
    required("dataset", Text, "The dataset's name.", ForeignKey(dataset.c.dataset)),
    required("geoid", Text, "The census GEOID, or any other area's key."),
    optional("population", Double, "Residents."),
    optional("geom", geometry("MULTIPOLYGON"), "The boundary."),
    UniqueConstraint("dataset", "geoid"),
    Index(None, "geom", postgresql_using="gist"),
    schema="core",
    comment="A census tract or another area.",
)

tract_neighbor = Table(
    "tract_neighbor",
    metadata,
    required("dataset", Text, "The tracts dataset's name.", primary_key=True),
    required("geoid", Text, "A tract.", primary_key=True),
    required("neighbor_geoid", Text, "Its neighbour.", primary_key=True),
    required("weight", Double, "The pair's adjacency weight."),
    schema="core",
    comment="A pair of neighbouring tracts, stored in both directions.",
)

tract_measure = Table(
    "tract_measure",
    metadata,
    required("dataset", Text, "The tracts dataset's name.", primary_key=True),
    required("measure", Text, "The measure's name.", primary_key=True),
    required("geoid", Text, "The tract.", primary_key=True),
    optional("value", Double, "The value; null where it is unknown."),
    schema="core",
    comment="One number about one tract.",
)
