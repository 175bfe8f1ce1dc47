"""A fitted model: how it scores and explains sales, and how the database stores it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sqlalchemy import Connection, Table, select

from gvatlas.errors import InputError
from gvatlas.models.diagnostics import Floats
from gvatlas.models.risk.accuracy import Calibration
from gvatlas.models.risk.explanation import base_value, contributions
from gvatlas.models.risk.features import Features
from gvatlas.models.risk.forest import Forest, Rows, from_bytes, to_bytes
from gvatlas.models.risk.labels import PREFIXES, Outcome
from gvatlas.tables import risk


@dataclass(frozen=True)
class Model:
    """One outcome's forest, numbered for some features of which it uses `columns`."""

    outcome: Outcome
    forest: Forest
    columns: Rows
    calibration: Calibration

    def score_columns(self, scores: Floats) -> dict[str, Floats]:
        """Return this outcome's columns of `sale_score`."""
        prefix = PREFIXES[self.outcome]
        return {
            f"{prefix}score": scores,
            f"{prefix}probability": self.calibration.probability(scores),
        }

    def explain(self, features: Features, rows: Rows, dataset: str) -> pl.DataFrame:
        """Return the rows of `sale_explanation` for some sales."""
        values = features.values[rows]
        return pl.DataFrame(
            {
                "sale_id": features.sales["sale_id"][rows],
                "predictor_values": values[:, self.columns],
                "contributions": contributions(self.forest, values)[:, self.columns],
            }
        ).with_columns(outcome=pl.lit(self.outcome), dataset=pl.lit(dataset))

    def stored(self, features: Features) -> dict[Table, pl.DataFrame]:
        """Return the rows that store the model. Predictors go by name, not by column."""
        numbers = np.zeros(len(features.predictors), np.intp)
        numbers[self.columns] = np.arange(len(self.columns))
        trees = [rf"\x{to_bytes(tree).hex()}" for tree in self.forest.renumbered(numbers).trees]
        names = ",".join(features.predictors[column].name for column in self.columns)
        head = {
            "predictors": f"{{{names}}}",
            "base_value": base_value(self.forest),
            "calibration_intercept": self.calibration.intercept,
            "calibration_slope": self.calibration.slope,
        }
        return {
            risk.forest: pl.DataFrame([head]),
            risk.forest_tree: pl.DataFrame({"nodes": trees}).with_row_index("tree"),
        }

    @staticmethod
    def load(connection: Connection, run_id: int, features: Features) -> list["Model"]:
        """Return a run's stored models, numbered for these features."""
        available = {each.name: column for column, each in enumerate(features.predictors)}
        models, trees = [], risk.forest_tree.c
        for head in connection.execute(select(risk.forest).filter_by(run_id=run_id)).all():
            if missing := [name for name in head.predictors if name not in available]:
                raise InputError(
                    f"Run {run_id} uses predictors that these sales lack: {', '.join(missing)}. "
                    + " ".join(features.dropped)
                )
            columns = np.array([available[name] for name in head.predictors])
            query = select(trees.nodes).filter_by(run_id=run_id, outcome=head.outcome)
            stored = connection.scalars(query.order_by(trees.tree))
            forest = Forest([from_bytes(nodes, len(columns)) for nodes in stored])
            calibration = Calibration(head.calibration_intercept, head.calibration_slope)
            models.append(Model(head.outcome, forest.renumbered(columns), columns, calibration))
        return models


def highest(scores: Floats, count: int) -> Rows:
    """Return the places of the highest scores."""
    return np.argsort(-scores, kind="stable")[:count]
