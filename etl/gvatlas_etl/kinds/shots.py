"""Shots: sensor detections, calls about gunfire, or shootings."""

from gvatlas.tables import core
from gvatlas_etl.events import Details, event_kind
from gvatlas_etl.identity import Identity
from gvatlas_etl.job import Job
from gvatlas_etl.values import composed


def _details(job: Job) -> Details:
    return lambda columns, batch: batch.select(composed(columns.text("type")))


KIND = event_kind(core.shot, _details, Identity(describing=["type"]))
