"""Storing predictors where stewards can query them. The model never reads them back."""

import polars as pl
from sqlalchemy import Connection, delete, insert, select

from gvatlas.database.bulk import copy
from gvatlas.models.risk.features.build import Features
from gvatlas.models.risk.features.reading import Sources
from gvatlas.tables.sales import predictor, sale_source, sale_vector


def store_features(connection: Connection, sources: Sources, features: Features) -> None:
    """Replace a sales dataset's rows of `restricted.sale_predictor`."""
    for table in (sale_vector, predictor):
        connection.execute(delete(table).filter_by(dataset=sources.sales))
    placed = select(*sale_source.c["tracts", "places", "dealers"]).filter_by(dataset=sources.sales)
    read = [*filter(None, (*vars(sources).values(), *connection.execute(placed).one()))]
    described = [
        {
            "position": position,
            "predictor": each.name,
            "family": each.family,
            "description": each.description,
            "in_full_set": each.full,
            "in_reduced_set": each.reduced,
        }
        for position, each in enumerate(features.predictors, 1)
    ]
    rows = insert(predictor).values(dataset=sources.sales, source_datasets=read)
    connection.execute(rows, described)
    vectors = features.sales.select(
        "sale_id", dataset=pl.lit(sources.sales), vector=pl.Series(features.values)
    )
    copy(connection, sale_vector, vectors)
