"""What a recipe is given, and what it gives back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from scipy.special import expit

from pulmora.errors import InputError, suggestion
from pulmora.recipes.scorers import Feature, Scorer
from pulmora.rules.model_file import CutOff
from pulmora.stats.estimate import Flags, Floats
from pulmora.stats.resampling import FitError, Indices, stratified_folds

Details: TypeAlias = dict[str, Any]
FEWEST_EVENTS = 5


@dataclass(frozen=True)
class Training:
    features: Sequence[Feature]
    values: Floats  # NaN is missing
    outcome: Floats
    weights: Floats  # a bootstrap sample's copies
    patient: Indices
    site: Indices | None = None

    def rows(self, chosen: Flags | Indices) -> Self:
        index = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return replace(
            self,
            values=self.values.T.take(index, axis=1).T,
            outcome=self.outcome[index],
            weights=self.weights[index],
            patient=self.patient[index],
            site=None if self.site is None else self.site[index],
        )

    def resampled(self, counts: np.ndarray) -> Self:
        return replace(self, weights=counts.astype(float)).rows(counts > 0)

    def expanded(self) -> Self:
        """With a row for each copy, for methods that take no weights."""
        copies = self.rows(np.repeat(np.arange(len(self.weights)), self.weights.astype(int)))
        return replace(copies, weights=np.ones(len(copies.weights)))

    def has_all(self, columns: Sequence[int]) -> Flags:
        return np.asarray(~np.isnan(self.values)[:, columns].any(axis=1))

    def complete(self, columns: Sequence[int]) -> Self:
        """The patients who have all of these columns."""
        known = self.has_all(columns)
        found = self if known.all() else self.rows(known)
        if min(found.outcome.sum(), (1 - found.outcome).sum()) < FEWEST_EVENTS:
            raise FitError(
                f"under {FEWEST_EVENTS} patients with the event, or without it, have all the "
                "predictors"
            )
        return found

    def missing_shares(self) -> Floats:
        missing = [self.weights[gaps].sum() for gaps in np.isnan(self.values).T]
        return np.asarray(np.array(missing) / self.weights.sum())

    def recorded(self, most_missing: float) -> list[int]:
        shares = self.missing_shares()
        return [
            j
            for j, share in enumerate(shares)
            if share <= most_missing + 1e-12 and share < 1 - 1e-12
        ]

    def folds(self, k: int, random: np.random.Generator) -> Indices:
        return stratified_folds(self.outcome, self.patient, k, random)

    def columns_of(self, names: Iterable[str], option: str) -> list[int]:
        known = [feature.predictor for feature in self.features]
        for name in names:
            if name not in known:
                raise InputError(
                    f"{option} names '{name}', which is not a predictor.{suggestion(name, known)}"
                )
        return [j for j, name in enumerate(known) if name in set(names)]

    def labels(self, columns: Iterable[int]) -> list[str]:
        return [self.features[j].label for j in columns]


def no_details() -> Details:
    return {}


@dataclass
class Fitted:
    scorer: Scorer
    link: tuple[float, float] = (0, 1)
    value: Literal["logit", "score"] = "logit"
    cutoffs: list[CutOff] = field(default_factory=list)  # on the scale of the value
    preprocessing: list[str] = field(default_factory=list)
    # For validation alone: fills in held-out patients' gaps from the training patients.
    fill: Callable[[Floats], Floats] | None = None
    # What the report shows of the fit. It is worked out for the final model only.
    details: Callable[[], Details] = no_details
    # Every learner that competed, for the table of its paper's single split.
    entrants: Callable[[], dict[str, "Fitted"]] = dict

    def predict(self, values: Floats) -> tuple[Floats, Floats]:
        """Each patient's value and risk; NaN where a predictor is missing and none is filled in."""
        if self.fill and np.isnan(values[:, self.scorer.columns]).any():
            values = self.fill(values)
        score = self.scorer(values)
        logit = self.link[0] + self.link[1] * score
        return logit if self.value == "logit" else score, expit(logit)

    @property
    def threshold(self) -> float | None:
        """The risk at the first cut-off."""
        if not self.cutoffs or (bound := self.cutoffs[0].below) is None:
            return None
        return float(expit(bound if self.value == "logit" else self.link[0] + self.link[1] * bound))

    def band(self, value: Floats) -> Indices:
        bounds = [each.below for each in self.cutoffs if each.below is not None]
        return np.where(np.isnan(value), -1, np.searchsorted(bounds, value, "right"))


@dataclass(eq=False, repr=False)
class Recipe:
    """One function from training data to a model, with every data-driven step inside it."""

    name: ClassVar[str]
    title: ClassVar[str]
    # A quick regression, which is validated repeatedly and bootstrapped as reviewers expect.
    is_quick: ClassVar[bool] = True
    needs_ml: ClassVar[bool] = False
    paper_split: ClassVar[float | None] = None  # the share that its paper held out
    thresholds: ClassVar[tuple[float, float] | None] = None

    def develop(self, data: Training, random: np.random.Generator) -> Fitted:
        raise NotImplementedError

    def methods(self) -> str:
        """The recipe in a paper's words, with its settings."""
        raise NotImplementedError

    def rivals(self, features: Sequence[Feature]) -> dict[str, tuple["Recipe", set[str]]]:
        """Other models to validate on the same folds, and the predictors that each goes without."""
        return {}
