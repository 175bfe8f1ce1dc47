"""The whole fit, from a study to its posterior, with no database."""

from dataclasses import dataclass

import numpy as np

from gvatlas.models.hawkes import pilot
from gvatlas.models.hawkes.attribution import Attribution, attribute
from gvatlas.models.hawkes.background import Terms, default_terms, paper_terms
from gvatlas.models.hawkes.options import HawkesOptions
from gvatlas.models.hawkes.posterior import Fit, sample_posterior
from gvatlas.models.hawkes.study import Study
from gvatlas.models.points.catalog import MINUTE
from gvatlas.progress import waiting


@dataclass(frozen=True)
class Result:
    """The background, the posterior given it, and each event's likely cause."""

    terms: Terms
    pilot: pilot.Pilot
    fit: Fit
    attribution: Attribution


def fit_study(study: Study, options: HawkesOptions) -> Result:
    """Estimate the background, then sample the posterior with the background's shape fixed."""
    with waiting(f"Estimating the background of {len(study.events):,} events"):
        terms, pilots = fit_background(study, options)
    paper, best = options.preset == "paper", pilots[0]
    fit = sample_posterior(study, pilots, paper_prior=paper, draws=options.draws, seed=options.seed)
    return Result(terms, best, fit, attribute(study, best.background, fit.cut.pairs, fit.sample))


def fit_background(study: Study, options: HawkesOptions) -> tuple[Terms, list[pilot.Pilot]]:
    """Return the background's terms, and the pilot fit that weights them followed by its rivals."""
    if options.preset == "paper":
        terms = paper_terms(study, options.bandwidth_m or 1609, options.bandwidth_days or 14)
        # This smooth background has a higher mode at weeks, which only mimics fixed hot spots.
        # Starting from a short kernel finds the mode that the paper reports.
        sigma, timescale = min(100, study.max_sigma), min(10 * MINUTE, study.max_timescale)
        return terms, [pilot.climb(study, terms, pilot.at_scales(study, terms, sigma, timescale))]
    terms = default_terms(study, np.ones(len(study.events)))
    leader, *rivals = pilot.survey(study, terms)
    first = pilot.climb(study, terms, leader)
    terms = default_terms(study, first.background_probability)
    again = pilot.at_scales(study, terms, first.sigma, first.timescale, first.shares)
    best = pilot.climb(study, terms, again)
    return terms, [best, *(rival for rival in rivals if pilot.is_plausible(rival, first))]
