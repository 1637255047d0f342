"""Learners on the same folds: trying them, tuning them, and keeping the winner."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from pulmora import stats
from pulmora.errors import InputError, suggestion
from pulmora.recipes.learners import LEARNERS, NEIGHBOURS, Settings
from pulmora.recipes.regression import risk_link
from pulmora.recipes.training import Details, Fitted, Recipe, Training
from pulmora.stats.discrimination import area
from pulmora.stats.estimate import Floats
from pulmora.stats.resampling import FitError, Indices

WHOLE_NUMBERS = ("depth", "leaf", "k")


@dataclass
class Entry:
    learner: str
    settings: Settings
    columns: list[int]
    held_out: Floats  # each training patient's score, from the folds without them
    auc: float
    f1: float
    cutoff: float  # of the best F1


@dataclass
class Contest:
    data: Training
    folds: Indices
    seed: int

    def enter(self, learner: str, columns: list[int], settings: Settings | None = None) -> Entry:
        data, settings = self.data, settings or LEARNERS[learner].usual
        scores = np.empty(len(data.outcome))
        for fold in np.unique(self.folds):
            test = self.folds == fold
            model = LEARNERS[learner].fit(data.rows(~test), columns, settings, self.seed)
            scores[test] = model.score(data.values[test])
        counts = stats.count(data.outcome, scores)
        true = np.cumsum(counts.events[::-1])
        f1 = 2 * true / (np.cumsum(counts.patients[::-1]) + counts.total_events)
        return Entry(
            learner,
            settings,
            columns,
            scores,
            area(counts),
            f1.max(),
            counts.values[::-1][f1.argmax()],
        )

    def tune(self, learner: str, columns: list[int], trials: int) -> Entry:
        """By annealing on F1. Settings that recur are not fitted again."""
        import hyperopt

        logging.getLogger("hyperopt").setLevel(logging.WARNING)
        tried: dict[tuple[float, ...], Entry] = {}

        def loss(drawn: Settings) -> float:
            settings = {
                k: round(v) if k in WHOLE_NUMBERS else float(f"{v:.2g}") for k, v in drawn.items()
            }
            if (key := tuple(settings.values())) not in tried:
                tried[key] = self.enter(learner, columns, settings)
            return -tried[key].f1

        space = {
            k: hyperopt.hp.loguniform(k, np.log(low), np.log(high))
            for k, (low, _, high) in LEARNERS[learner].space.items()
        }
        if not space:
            return self.enter(learner, columns)
        hyperopt.fmin(
            loss,
            space,
            hyperopt.anneal.suggest,
            trials,
            rstate=np.random.default_rng(self.seed),
            verbose=False,
        )
        return max(tried.values(), key=lambda entry: (entry.f1, entry.auc))

    def fitted(self, entry: Entry) -> Fitted:
        model = LEARNERS[entry.learner].fit(self.data, entry.columns, entry.settings, self.seed)
        return Fitted(model.scorer(), self.link(entry))

    def link(self, entry: Entry) -> tuple[float, float]:
        """Calibrated out of fold. A score that does no better than chance there gives one risk."""
        link = risk_link(self.data, entry.held_out)
        return link if link[1] > 0 else risk_link(self.data, np.zeros(len(entry.held_out)))

    def table(self, entries: list[Entry]) -> Details:
        outcome, rows = self.data.outcome, {}
        for entry in entries:
            intercept, slope = self.link(entry)
            risk = expit(intercept + slope * entry.held_out)
            rows[entry.learner] = {
                "settings": entry.settings,
                **learner_measures(outcome, risk, entry.held_out >= entry.cutoff),
                "auc": stats.auc(outcome, entry.held_out),
            }
        return rows


def learner_measures(outcome: ArrayLike, risk: Floats, is_positive: ArrayLike) -> Details:
    table = stats.confusion(outcome, np.asarray(is_positive, float), cutoff=1)
    return {"auc": stats.auc(outcome, risk), "brier": stats.brier(outcome, risk)} | {
        key: getattr(table, key) for key in ("f1", "ppv", "sensitivity", "accuracy")
    }


@dataclass(eq=False, repr=False)
class Competing(Recipe):
    """What the recipes in which learners compete share."""

    learner: str | None = None  # to keep in place of the winner
    max_missing: float = 0.5

    is_quick, needs_ml = False, True

    def entering(self, data: Training) -> tuple[Training, list[int]]:
        """The patients, and the columns that are recorded often enough."""
        if self.learner is not None and self.learner not in LEARNERS:
            raise InputError(
                f"There is no learner '{self.learner}'.{suggestion(self.learner, LEARNERS)} Choose "
                f"from {', '.join(LEARNERS)}."
            )
        data = replace(data.complete([]).expanded(), site=None)
        if not (columns := data.recorded(self.max_missing)):
            raise FitError("every predictor is missing too often")
        return data, columns

    def winner(self, ranked: list[Entry]) -> Entry:
        """Nearest neighbours would store the patients themselves, so it must be asked for."""
        allowed = {self.learner} if self.learner else LEARNERS.keys() - {NEIGHBOURS}
        return next(entry for entry in ranked if entry.learner in allowed)

    def ending(self) -> str:
        kept = self.learner or "the best that stores no patient"
        asked = ", as asked" * bool(self.learner)
        return f"and {kept} was kept{asked}. Its scores were calibrated out of fold."
