"""Fitting and testing the forest for one outcome, with no database."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from sqlalchemy import Table

from gvatlas.models.diagnostics import Floats
from gvatlas.models.risk import disclosure, importance, training
from gvatlas.models.risk.accuracy import Calibration, Tally
from gvatlas.models.risk.design import Design, Task
from gvatlas.models.risk.evaluation import Ranking
from gvatlas.models.risk.features import Features
from gvatlas.models.risk.forest import Grown, grow
from gvatlas.models.risk.labels import Outcome, Split
from gvatlas.models.risk.model import Model, highest
from gvatlas.models.risk.options import RiskOptions
from gvatlas.progress import log, waiting
from gvatlas.tables import risk


@dataclass(frozen=True)
class Fitted:
    """A model, its task, every sale's score, and its tables without their `outcome` column."""

    model: Model
    task: Task
    scores: Floats
    out_of_bag_auc: float
    tables: dict[Table, pl.DataFrame]


@dataclass(frozen=True)
class Experiment:
    """The sales, their split and the options, which both outcomes share."""

    features: Features
    split: Split
    options: RiskOptions

    def fit(self, outcome: Outcome) -> Fitted | None:
        """Tune, grow, calibrate and test a forest. Return None if too few sales were recovered."""
        options, values = self.options, self.features.values
        task = Design.of(options).task(self.features, self.split, outcome)
        if not task.is_feasible:
            return None
        with waiting(f"Tuning the forest for {outcome} recovery"):
            tuning = training.tune(
                values,
                task.train,
                task.columns,
                trees=sorted(set(options.trees)),
                split_predictors=options.split_predictors,
                at_random=options.random_split,
                seed=options.seed,
            )
        with waiting(f"Growing {tuning['trees'][0]} trees"):
            grown = self._grow(task, tuning)
        with waiting(f"Scoring {len(values):,} sales"):
            scores = grown.score(values)
        out_of_bag = Tally.of(scores[task.train.rows], task.train.truth)
        model = Model(outcome, grown.forest, task.columns, Calibration.fit(out_of_bag))
        with waiting("Testing the forest beside other models"):
            compared = [
                {"model": name} | Tally.of(found, tested.test.truth).summary(options.seed)
                for name, tested, found in self._contenders(outcome, task, tuning, scores)
            ]
            tables = self._test_tables(model, task, scores, out_of_bag)
        with waiting("Explaining the forest"):
            tables |= self._predictor_tables(model, task, scores)
        tables[risk.risk_tuning] = tuning.with_columns(chosen=pl.row_index() == 0)
        tables[risk.risk_comparison] = pl.DataFrame(compared)
        tables |= model.stored(self.features)
        return Fitted(model, task, scores, float(out_of_bag.auc()), tables)

    def _grow(self, task: Task, tuning: pl.DataFrame) -> Grown:
        best = tuning.drop("auc").row(0, named=True)
        classes = task.train.recovered, task.train.others
        return grow(self.features.values, *classes, task.columns, **best, seed=self.options.seed)

    def _contenders(
        self, outcome: Outcome, task: Task, tuning: pl.DataFrame, scores: Floats
    ) -> Iterator[tuple[str, Task, Floats]]:
        """Yield each model's name, task and test scores."""
        options, values, test = self.options, self.features.values, task.test.rows
        yield "forest", task, scores[test]
        for name, found in training.yardsticks(
            values, task.train, test, task.columns, options.seed
        ):
            yield name, task, found
        if options.follows_paper(options.variants):
            for name, design in Design.of(options).variants().items():
                variant = design.task(self.features, self.split, outcome)
                if variant.size == task.size:
                    log.info("Skipping the %s: these sales make it the same forest", name)
                elif variant.is_feasible:
                    yield (
                        name,
                        variant,
                        self._grow(variant, tuning).forest.score(values, variant.test.rows),
                    )
                else:
                    log.info("Too few recoveries to test the %s", name)

    def _test_tables(
        self, model: Model, task: Task, scores: Floats, out_of_bag: Tally
    ) -> dict[Table, pl.DataFrame]:
        rows = task.test.rows
        tested = self.features.sales.select("race", "sex", "age")[rows].with_columns(
            score=scores[rows],
            probability=model.calibration.probability(scores[rows]),
            recovered=task.test.truth,
        )
        ranked = Ranking.order(tested, self.options.seed)
        tables: dict[Table, pl.DataFrame] = {}
        for schema in ("restricted", "results"):
            ranking = Ranking(ranked, out_of_bag.thresholds(), public=schema == "results")
            tables |= {
                risk.evaluation[schema, name]: table for name, table in ranking.tables().items()
            }
        return tables

    def _predictor_tables(
        self, model: Model, task: Task, scores: Floats
    ) -> dict[Table, pl.DataFrame]:
        options, features, columns = self.options, self.features, task.columns
        test = task.test.rows
        typical = np.random.default_rng(options.seed).permutation(test)[: options.explain]
        riskiest = np.setdiff1d(test[highest(scores[test], options.explain)], typical)
        explained = model.explain(features, np.r_[typical, riskiest], options.sales)
        shap = explained["contributions"].to_numpy()[: len(typical)]
        losses = importance.permutation_importance(
            model.forest, features.values, task.test, columns, options.seed
        )
        exact = public = pl.DataFrame(
            {
                "predictor": [features.predictors[column].name for column in columns],
                "description": [features.predictors[column].description for column in columns],
                # A few sales' values would describe those sales, not the forest.
                "mean_abs_shap": np.abs(shap).mean(axis=0)
                if len(shap) >= disclosure.LEAST
                else np.nan,
                "accuracy_loss": losses[0],
                "accuracy_loss_recovered": losses[1],
            }
        )
        classes = {"mean_recovered": task.labelled.recovered, "mean_other": task.labelled.others}
        for name, rows in classes.items():
            means, known = (found[columns] for found in importance.means(features.values, rows))
            exact = exact.with_columns(pl.Series(name, means))
            public = public.with_columns(pl.Series(name, disclosure.blurred(means, known)))
        return {
            risk.sale_explanation: explained,
            risk.evaluation["restricted", "risk_predictor"]: exact,
            risk.evaluation["results", "risk_predictor"]: public,
        }
