"""Reads the sales' features for the risk model, and turns its forests into tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sqlalchemy import Connection, Table

from gvatlas.errors import InputError
from gvatlas.events import find_dataset
from gvatlas.models.registry import Outcome
from gvatlas.models.risk import card, labels
from gvatlas.models.risk.design import LEAST_TO_TRAIN, Design
from gvatlas.models.risk.disclosure import LEAST
from gvatlas.models.risk.features import Features, Sources, build_features
from gvatlas.models.risk.fit import Experiment, Fitted
from gvatlas.models.risk.options import RiskOptions
from gvatlas.progress import log, waiting
from gvatlas.tables import risk


@dataclass(frozen=True)
class Inputs:
    """The sales' features, and whether the sales are simulated."""

    features: Features
    synthetic: bool


@dataclass(frozen=True)
class RiskRunner:
    """The risk model, as the run registry calls it."""

    options: RiskOptions
    model: str = "risk"

    @property
    def sources(self) -> Sources:
        """The datasets, by their part in the features."""
        options = self.options
        return Sources(options.sales, options.recoveries, options.arrests, options.place_crime)

    @property
    def datasets(self) -> list[str]:
        """The sales, the recoveries and the optional inputs that are given."""
        return [name for name in vars(self.sources).values() if name]

    def read(self, connection: Connection) -> Inputs:
        """Build the features."""
        sales = find_dataset(connection, self.options.sales, "sales")
        with waiting("Building the predictors"):
            features = build_features(
                connection, self.sources, start=self.options.start, end=self.options.end
            )
        return Inputs(features, sales.synthetic)

    def identify(self, inputs: Inputs) -> Iterable[ArrayLike]:
        """Return the predictors' values and the dates."""
        features = inputs.features
        yield from np.array_split(features.values, len(features.values) // 100_000 + 1)
        yield from (dates.to_numpy() for dates in features.sales.select(pl.col(pl.Date)))
        yield [str(day) for day in features.recovery_range]

    def fit(self, inputs: Inputs) -> Outcome:
        """Fit both outcomes, and score every sale."""
        options, features = self.options, inputs.features
        Design.of(options).check(features)
        first, last = features.recovery_range
        covered = labels.coverage(
            options.recoveries_from or first, options.recoveries_through or last
        )
        log.info("Taking the recoveries to cover %s to %s", *covered)
        split = labels.split(
            features.sales, covered, at_random=options.random_split, seed=options.seed
        )
        if not (options.recoveries_from and options.recoveries_through):
            labels.refuse_barren_years(features.sales, split.labelled)
        experiment = Experiment(features, split, options)
        main = experiment.fit("any")
        if main is None:
            raise InputError(
                f"Too few sales were recovered within a year: a fit needs {LEAST_TO_TRAIN} to "
                f"train on and {LEAST} to test on. Recoveries cover {covered[0]} to {covered[1]}."
                + (
                    " Testing on later sales takes about three years of them, and trains only on "
                    f"recoveries recorded before {split.test_start}."
                    if split.test_start
                    else ""
                )
            )
        fits = [main, violent] if (violent := experiment.fit("violent")) else [main]
        text = card.model_card(experiment, fits, covered, synthetic=inputs.synthetic)
        log.info("Storing the forests and the scores")
        return Outcome(
            finding=card.finding(experiment, fits),
            parameters=pl.DataFrame(),
            draws={},
            diagnostics={
                "recoveries_from": str(covered[0]),
                "recoveries_through": str(covered[1]),
                "test_start": split.test_start and str(split.test_start),
            },
            metrics={name: value for fit in fits for name, value in _metrics(fit).items()},
            tables={
                **{table: _both(fits, table) for table in main.tables},
                risk.model_card: pl.DataFrame({"markdown": text}),
                risk.sale_score: self._sale_scores(features, fits),
            },
            versions={"scikit-learn": version("scikit-learn")},
        )

    def _sale_scores(self, features: Features, fits: list[Fitted]) -> pl.DataFrame:
        trained, tested = np.zeros((2, len(features.sales)), bool)
        trained[fits[0].task.train.rows] = tested[fits[0].task.test.rows] = True
        scores = features.sales.select(
            "sale_id", dataset=pl.lit(self.options.sales), out_of_sample=~trained, tested=tested
        )
        for fit in fits:
            scores = scores.with_columns(**fit.model.score_columns(fit.scores))
        return scores.filter(Design.of(self.options).scored(features))


def _both(fits: list[Fitted], table: Table) -> pl.DataFrame:
    frames = (fit.tables[table].with_columns(outcome=pl.lit(fit.model.outcome)) for fit in fits)
    return pl.concat(frames, how="diagonal_relaxed")


def _metrics(fit: Fitted) -> dict[str, float]:
    test = fit.task.test
    found = fit.tables[risk.risk_comparison].drop("model").row(0, named=True) | {
        "out_of_bag_auc": fit.out_of_bag_auc,
        "training_sales": len(fit.task.train.rows),
        "test_sales": len(test.rows),
        "test_recoveries": len(test.recovered),
        "test_expected": fit.model.calibration.probability(fit.scores[test.rows]).sum(),
    }
    return {labels.PREFIXES[fit.model.outcome] + name: value for name, value in found.items()}
