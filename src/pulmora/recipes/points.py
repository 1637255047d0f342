"""The PE-SCORE paper's method: screen, select, refit, and turn the equation into whole points."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pulmora import stats
from pulmora.errors import InputError
from pulmora.recipes.regression import Regression, path_details, regress, risk_link
from pulmora.recipes.scorers import LinearScorer, Piece
from pulmora.recipes.training import Details, Fitted, Recipe, Training
from pulmora.rules.model_file import CutOff, Sign
from pulmora.stats.discrimination import area
from pulmora.stats.estimate import Floats
from pulmora.stats.penalised import tuned_path

SIGNS: dict[str, Sign] = {"<": "<", "<=": "≤", "≤": "≤", ">": ">", ">=": "≥", "≥": "≥"}
CONDITION = r"\s*([<>]=?|[≤≥])\s*(-?\d+(?:\.\d+)?)\s*"
MOST_ORDINAL = 7
MOST_POINTS = 10  # for one item
NEGLIGIBLE_AUC = 0.002


@dataclass(eq=False, repr=False)
class Points(Recipe):
    force: Sequence[str] = ()
    cut: Mapping[str, str] | None = None  # such as {"heart_rate": "<50|>100"}
    points: Mapping[str, int] | None = None
    sensitivity: float = 0.98  # above the low cut-off
    specificity: float = 0.95  # below the high one
    max_missing: float = 0.1

    name, title = "points", "Points score"

    def develop(self, data: Training, random: np.random.Generator) -> Fitted:
        data, fixed = data.complete([]).expanded(), dict(self.points or {})
        stated = {
            j: _conditions(data, j, text)
            for n, text in (self.cut or {}).items()
            for j in data.columns_of([n], "--cut")
        }
        forced, given = data.columns_of(self.force, "--force"), data.columns_of(fixed, "--points")
        screen = {
            j: _screen(data, stated.get(j, Piece(j))) for j in data.recorded(self.max_missing)
        }
        passed = sorted(
            {j for j, test in screen.items() if test.p is not None and test.p < 0.05}
            | {*forced, *given}
        )
        pool = data.complete(passed)
        pieces = [stated.get(j) or _dichotomised(pool, j) for j in passed]
        items = np.column_stack(
            [np.empty((len(pool.outcome), 0)), *(p.basis(pool.values) for p in pieces)]
        )
        third = np.where(pool.folds(3, random) == 0, 0, -1)
        tuned = tuned_path(items, pool.outcome, third, squared_error=True)
        chosen = [
            p for p, b in zip(pieces, tuned.coefficients[1:], strict=True) if b or p.column in given
        ]
        first = regress(replace(pool, site=None), chosen)
        chosen = [
            p
            for j, p in enumerate(first.pieces, 1)
            if p.column in given or (first.fit.test(j).p or 0) <= 0.10
        ]
        fit = regress(data.complete([p.column for p in chosen]), chosen)
        scorer = _whole_points(fit, {j: fixed[data.features[j].predictor] for j in given})
        score = scorer(fit.data.values)

        def details() -> Details:
            outcome, labels = fit.data.outcome, [p.labels(data.features)[0] for p in pieces]
            difference, test = stats.compare_auc(outcome, score, fit.scorer(fit.data.values))
            card = scorer.coefficients(data.features)
            return fit.details() | {
                "screen": {
                    data.features[j].label: {"test": test, "passed": j in passed}
                    for j, test in screen.items()
                },
                "funnel": {
                    "screened": len(screen),
                    "passed": len(passed),
                    "kept_by_lasso": len(first.pieces),
                    "kept_by_refit": len(fit.pieces),
                },
                "path": path_details(tuned, labels, items),
                "points": {
                    label: int(value) for label, value in card.items() if label != "intercept"
                },
                "points_against_equation": {"auc_difference": difference, "test": test},
                "coefficients": fit.scorer.coefficients(data.features),
                "after_selection": True,
            }

        steps = [f"predictors over {self.max_missing:.0%} missing dropped", "complete cases"]
        return Fitted(
            scorer,
            risk_link(fit.data, score),
            "score",
            self._bands(fit.data.outcome, score),
            steps,
            details=details,
        )

    def _bands(self, outcome: Floats, score: Floats) -> list[CutOff]:
        roc = stats.roc_curve(outcome, score)
        low = stats.cutoff_for_sensitivity(outcome, score, sensitivity=self.sensitivity)
        high = min(roc.thresholds[roc.specificity >= self.specificity][-1], score.max() + 1)
        return [
            CutOff(band="low", below=low),
            CutOff(band="intermediate", below=max(high, low)),
            CutOff(band="high"),
        ]

    def methods(self) -> str:
        forced = f", or forced in ({', '.join(self.force)})" * bool(self.force)
        return (
            f"Predictors up to {self.max_missing:.0%} missing were screened one at a time (t "
            f"test, Cochran-Armitage or chi-square) and kept at p < 0.05{forced}. A measurement "
            "without a stated cut-off was cut where it best divided the outcomes. The LASSO, "
            "with its penalty chosen by squared error on a 33% hold-out, selected among them; a "
            "logistic refit then dropped those with p > 0.10. Whole points were the smallest "
            f"multiples of the coefficients within {NEGLIGIBLE_AUC} of the best "
            f"AUC{', unless stated' * bool(self.points)}, and each score's risk came from a "
            f"logistic fit on the score. The low cut-off kept {self.sensitivity:.0%} sensitivity, "
            f"and the high one {self.specificity:.0%} specificity."
        )


def _conditions(data: Training, column: int, text: str) -> Piece:
    parts = [re.fullmatch(CONDITION, each) for each in text.split("|")]
    if not all(parts) or data.features[column].is_binary:
        raise InputError("--cut takes a measurement and its limits, as in 'heart_rate=<50|>100'.")
    return Piece(column, tuple((SIGNS[part[1]], float(part[2])) for part in parts if part))


def _screen(data: Training, piece: Piece) -> stats.Test:
    values = piece.basis(data.values)[:, 0]
    events, values = data.outcome[~np.isnan(values)] == 1, values[~np.isnan(values)]
    levels = np.unique(values[:2000])
    if len(levels) <= 2:
        return stats.compare_shares(
            [
                np.bincount(events[side], minlength=2)
                for side in (values == levels[0], values != levels[0])
            ]
        )
    if len(levels) <= MOST_ORDINAL:
        return stats.trend(events, values)
    return stats.compare_means(values[events], values[~events])


def _dichotomised(data: Training, column: int) -> Piece:
    """At the round number, among the column's twentieths, with the largest chi-square."""
    values = data.values[:, column]
    if data.features[column].is_binary or not values.std():
        return Piece(column)
    digits = -int(np.floor(np.log10(values.std() / 2)))
    cuts = np.unique(np.round(np.quantile(values, np.arange(1, 20) / 20, method="higher"), digits))
    place = np.searchsorted(cuts, values, "right")
    above, events = (
        np.cumsum(np.bincount(place, w, len(cuts) + 1)[::-1])[::-1][1:]
        for w in (None, data.outcome)
    )
    excess = (events - above * data.outcome.mean()) / np.sqrt(
        np.maximum(above * (len(values) - above), 1)
    )
    best = int(np.argmax(np.abs(excess)))
    return Piece(column, (("≥" if excess[best] > 0 else "<", float(cuts[best])),))


def _whole_points(fit: Regression, stated: dict[int, int]) -> LinearScorer:
    coefficients, data = fit.fit.coefficients[1:], fit.data
    if not len(coefficients):
        return LinearScorer(0, [])
    items, cards = np.column_stack([piece.basis(data.values) for piece in fit.pieces]), []
    for most in range(1, MOST_POINTS + 1):
        scaled = np.abs(coefficients) / np.abs(coefficients).max() * most
        card = np.sign(coefficients) * np.maximum(np.round(scaled), 1)
        cards.append(
            np.array(
                [stated.get(p.column, own) for p, own in zip(fit.pieces, card, strict=True)], float
            )
        )
    areas = np.array([area(stats.count(data.outcome, items @ card)) for card in cards])
    card = cards[int(np.argmax(areas >= areas.max() - NEGLIGIBLE_AUC))]
    return LinearScorer(
        0, [(piece, np.array([own])) for piece, own in zip(fit.pieces, card, strict=True) if own]
    )
