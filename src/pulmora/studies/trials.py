"""Running a whole recipe inside each resample, and what comes back from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pulmora.errors import InputError
from pulmora.recipes.training import Details, Fitted, Recipe, Training, no_details
from pulmora.stats import resampling
from pulmora.stats.estimate import Floats
from pulmora.stats.refitting import optimism
from pulmora.stats.resampling import Indices, Split
from pulmora.studies.study_file import DevelopmentDesign

MOST_WATCHED = 2_000  # patients whose risks are followed across resamples
QUICK_CELLS = 100_000  # up to this size, a quick recipe's cross-validation is repeated


class Job(NamedTuple):
    purpose: str  # "final", "validation", "split", "optimism", or a rival's name
    recipe: Recipe
    split: Split = Split(np.empty(0, np.uint16))  # "optimism" draws its own sample
    without: frozenset[str] = frozenset()


class Final(NamedTuple):
    fitted: Fitted
    details: Details


@dataclass
class Trial:
    rows: Indices  # held out
    risk: Floats  # of those rows; NaN for a patient whom the model cannot score
    band: Indices
    had_all: np.ndarray  # whether each had every selected predictor
    selected: set[str]
    watched: Floats
    # In a bootstrap: the AUC, Brier score and slope in its sample, less those in the whole.
    optimism: Floats | None = None
    threshold: float | None = None  # the risk at its first cut-off
    # In the paper's split: each learner's risks, and whom it calls positive.
    others: dict[str, tuple[Floats, Indices]] = field(default_factory=dict)


@dataclass
class Trials:
    """The work of one resample. It is an object so that it can be sent to another process."""

    data: Training
    watched: Indices

    def __call__(self, job: Job, random: np.random.Generator) -> Trial | Final:
        if job.purpose == "final":
            return self._final(job, random)
        return (self._bootstrap if job.purpose == "optimism" else self._held_out)(job, random)

    def _final(self, job: Job, random: np.random.Generator) -> Final:
        fitted = job.recipe.develop(self.data, random)
        return Final(replace(fitted, details=no_details, entrants=dict), fitted.details())

    def _bootstrap(self, job: Job, random: np.random.Generator) -> Trial:
        data, nobody = self.data, np.arange(0)
        copies = resampling.draw(data.patient, random)
        fitted = job.recipe.develop(data.resampled(copies), random)
        logit, risk = _logits(fitted, data.values)
        gap = optimism(data.outcome, logit, risk, copies.astype(float))
        return Trial(
            nobody, np.empty(0), nobody, nobody, _selected(fitted, data), risk[self.watched], gap
        )

    def _held_out(self, job: Job, random: np.random.Generator) -> Trial:
        data = self.data
        if job.without:
            kept = [
                j for j, feature in enumerate(data.features) if feature.predictor not in job.without
            ]
            data = replace(
                data, features=[data.features[j] for j in kept], values=data.values[:, kept]
            )
        fitted = job.recipe.develop(data.resampled(job.split.weights), random)
        rows = np.flatnonzero(job.split.held_out)
        value, risk = fitted.predict(data.values[rows])
        had_all = data.has_all(fitted.scorer.columns)[rows]
        watched = replace(fitted, fill=None).predict(data.values[self.watched])[1]
        trial = Trial(rows, risk, fitted.band(value), had_all, _selected(fitted, data), watched)
        trial.threshold = fitted.threshold
        for name, other in fitted.entrants().items() if job.purpose == "split" else ():
            value, risk = other.predict(data.values[rows])
            trial.others[name] = risk, other.band(value)
        return trial


def _selected(fitted: Fitted, data: Training) -> set[str]:
    return {data.features[j].predictor for j in fitted.scorer.columns}


def _logits(fitted: Fitted, values: Floats) -> tuple[Floats, Floats]:
    value, risk = fitted.predict(values)
    return value if fitted.value == "logit" else fitted.link[0] + fitted.link[1] * value, risk


def plan_jobs(
    recipe: Recipe, data: Training, design: DevelopmentDesign, day: Floats | None
) -> tuple[list[Job], str]:
    """The jobs, and the scheme of validation in words."""
    random = np.random.default_rng([design.seed, 0])
    splits, scheme = _splits(recipe, data, design, day, random)
    jobs = [Job("final", recipe), *(Job("validation", recipe, split) for split in splits)]
    for name, (rival, without) in recipe.rivals(data.features).items():
        data.columns_of(without, "--without")
        if len(without) < len({feature.predictor for feature in data.features}):
            jobs += [Job(name, rival, split, frozenset(without)) for split in splits]
    if recipe.paper_split:
        split = resampling.hold_out(data.outcome == 1, data.patient, recipe.paper_split, random)
        jobs.append(Job("split", recipe, split))
    if recipe.is_quick:
        jobs += [Job("optimism", recipe)] * design.bootstraps
    return jobs, scheme


def _splits(
    recipe: Recipe,
    data: Training,
    design: DevelopmentDesign,
    day: Floats | None,
    random: np.random.Generator,
) -> tuple[Sequence[Split], str]:
    events, patient = data.outcome == 1, data.patient
    if design.validation == "bootstrap":
        resamples = design.repeats or (200 if recipe.is_quick else 20)
        return resampling.bootstrap(
            patient, resamples, random
        ), f"the patients left out of each of {resamples} bootstrap samples"
    if design.validation == "hold-out":
        return [
            resampling.hold_out(events, patient, 1 / 3, random)
        ], "a random third of the patients, held out"
    if design.validation == "date":
        if day is None or np.isnan(day).any():
            raise InputError(
                "Validating by date needs --date COLUMN, with a date for every patient."
            )
        split = resampling.by_date(day, patient, 1 / 3)
        if not split.held_out.any():
            raise InputError(
                "The dates are too alike to split the patients by. Use cross-validation."
            )
        return [split], "the latest third of the patients, held out"
    if design.validation == "site":
        if data.site is None or not np.ptp(data.site):
            raise InputError("Validating by site needs --site COLUMN, with two or more sites.")
        return resampling.by_site(data.site, patient), "leaving out one site at a time"
    folds = min(design.folds, int(events.sum()), int((~events).sum()))
    repeats = design.repeats or (5 if recipe.is_quick and data.values.size <= QUICK_CELLS else 1)
    times = f", repeated {repeats} times" * (repeats > 1)
    return resampling.cross_validation(
        events, patient, folds, repeats, random
    ), f"stratified {folds}-fold cross-validation{times}"
