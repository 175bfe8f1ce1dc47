"""The tables that only the Hawkes model writes."""

from sqlalchemy import Double, Integer, SmallInteger, Table, Text

from gvatlas.tables.base import metadata, optional, required
from gvatlas.tables.results import run_key

cleaning_step = Table(
    "cleaning_step",
    metadata,
    run_key(),
    required("position", SmallInteger, "The step's place in the order, from 1.", primary_key=True),
    required("step", Text, "The step's name."),
    required("events_left", Integer, "The events left after it."),
    schema="results",
    comment="One step between a dataset's stored events and those that a run fitted.",
)

event_trigger = Table(
    "event_trigger",
    metadata,
    run_key(),
    required("event_id", Integer, "The event's key in its table in core.", primary_key=True),
    required("source_key", Text, "The event's source_key."),
    required("merged_count", Integer, "The stored events that it stands for, itself included."),
    required("triggered_probability", Double, "The probability that an earlier event caused it."),
    optional("parent_event_id", Integer, "Its likeliest parent; null if no event is near enough."),
    optional("parent_source_key", Text, "That parent's source_key."),
    optional("parent_probability", Double, "The probability that this parent caused it."),
    schema="results",
    comment="One fitted event of a Hawkes run, with posterior mean probabilities.",
)
