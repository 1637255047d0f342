"""The elastic-net D-dimer paper's method: a small model, with a threshold for ruling out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from pulmora.recipes.filling import SETS, by_matching
from pulmora.recipes.regression import path_details
from pulmora.recipes.scorers import Feature, linear
from pulmora.recipes.training import Details, Fitted, Recipe, Training
from pulmora.rules.model_file import CutOff
from pulmora.stats.counts import count
from pulmora.stats.cutoffs import cutoff_for_sensitivity
from pulmora.stats.discrimination import area
from pulmora.stats.estimate import Floats
from pulmora.stats.penalised import TunedPath, tuned_path
from pulmora.stats.resampling import Indices

PAPER_CONTRASTS = ("d_dimer", "pe_most_likely")


def eliminate(
    values: Floats, outcome: Floats, folds: Indices, groups: dict[str, list[int]], mixing: float,
    steps: int = 25, each: Callable[..., object] = map,
) -> tuple[list[int], TunedPath, list[tuple[str, float]]]:  # fmt: skip
    """Drop one variable at a time while the cross-validated AUC does not fall.

    Returns the columns left, their fit, and each variable dropped with the AUC after it.
    """

    def without(kept: dict[str, list[int]], name: str) -> tuple[float, str, list[int], TunedPath]:
        columns = [j for other, own in kept.items() if other != name for j in own]
        tuned = tuned_path(values[:, columns], outcome, folds, mixing=mixing, steps=steps)
        return area(count(outcome, tuned.held_out)), name, columns, tuned

    best = without(groups, "")
    trace = [("", best[0])]
    while len(groups) > 1:
        rival = max(each(partial(without, groups), groups), key=lambda found: found[0])  # type: ignore[call-overload]
        if rival[0] < best[0]:
            break
        best, groups = rival, {name: own for name, own in groups.items() if name != rival[1]}
        trace.append((best[1], best[0]))
    return best[2], best[3], trace


@dataclass(eq=False, repr=False)
class RuleOut(Recipe):
    sensitivity: float = 0.98
    mixing: float = 0.5
    max_missing: float = 0.5
    without: Sequence[str] | None = None

    name, title, is_quick, thresholds = "rule-out", "Rule-out model", False, (0.005, 0.15)

    def develop(self, data: Training, random: np.random.Generator) -> Fitted:
        data = data.complete([]).expanded()
        fill = by_matching(data, random)
        values = fill(data.values)
        groups: dict[str, list[int]] = {}
        for j in data.recorded(self.max_missing):
            groups.setdefault(data.features[j].predictor, []).append(j)
        columns, tuned, trace = eliminate(
            values, data.outcome, data.folds(10, random), groups, self.mixing
        )
        scorer = linear(tuned.coefficients[0], columns, tuned.coefficients[1:])
        # From the out-of-fold logits, which flatter less than the fitted ones.
        threshold = cutoff_for_sensitivity(
            data.outcome, tuned.held_out, sensitivity=self.sensitivity
        )
        threshold = min(threshold, scorer.intercept) if not scorer.terms else threshold

        def details() -> Details:
            return {
                "elimination": [{"dropped": name, "auc": auc} for name, auc in trace],
                "path": path_details(tuned, data.labels(columns), values[:, columns]),
                "threshold": float(expit(threshold)),
            }

        # Not "ruled out", which at the bedside would be taken to mean PE, whatever the outcome.
        cutoffs = [CutOff(band="low", below=round(threshold - 1e-9, 9)), CutOff(band="not_low")]
        steps = [f"for fitting only, {SETS} imputations by predictive mean matching, merged"]
        return Fitted(scorer, cutoffs=cutoffs, preprocessing=steps, fill=fill, details=details)

    def methods(self) -> str:
        return (
            f"Predictors over {self.max_missing:.0%} missing were dropped. The rest were imputed "
            f"{SETS} times by predictive mean matching, without the outcome, and the sets merged "
            f"by mean and mode. An elastic net (mixing {self.mixing:g}) was tuned by 10-fold "
            "deviance, and one variable at a time was dropped while the 10-fold AUC did not "
            f"fall. The threshold gave {self.sensitivity:.1%} sensitivity in those folds."
        )

    def rivals(self, features: Sequence[Feature]) -> dict[str, tuple[Recipe, set[str]]]:
        present = {feature.predictor for feature in features}
        named = (
            [n for n in PAPER_CONTRASTS if n in present] if self.without is None else self.without
        )
        return {f"without {name}": (self, {name}) for name in named}
