"""The two-step paper's method: LightGBM ranks the features, then tuned learners compete."""

from dataclasses import dataclass, replace

import numpy as np

from pulmora.recipes.contest import Competing, Contest, Entry
from pulmora.recipes.filling import by_centre
from pulmora.recipes.learners import LEARNERS, NEIGHBOURS
from pulmora.recipes.training import Details, Fitted, Training
from pulmora.rules.model_file import CutOff

SECOND_STEP = ("ridge", "catboost", "decision-tree", NEIGHBOURS)


@dataclass(eq=False, repr=False)
class TwoStep(Competing):
    keep: int | None = None  # by default the paper's share, 24 of 42
    trials: int = 20

    name, title, paper_split = "two-step", "Two-step model", 0.2

    def develop(self, data: Training, random: np.random.Generator) -> Fitted:
        data, columns = self.entering(data)
        fill = by_centre(data, columns)
        filled = replace(data, values=fill(data.values))
        contest = Contest(filled, data.folds(3, random), int(random.integers(2**31)))
        ranker = contest.tune("lightgbm", columns, self.trials)
        splits = LEARNERS["lightgbm"].fit(filled, columns, ranker.settings, contest.seed).splits
        assert splits is not None
        order = np.argsort(-splits, kind="stable")
        top = sorted(
            columns[i] for i in order[: self.keep or max(round(len(columns) * 24 / 42), 1)]
        )
        entrants = dict.fromkeys([*SECOND_STEP, *filter(None, [self.learner])])
        ranked = sorted(
            (contest.tune(name, top, self.trials) for name in entrants),
            key=lambda e: (-e.f1, -e.auc),
        )
        winner = self.winner(ranked)

        def finished(entry: Entry) -> Fitted:
            fitted = contest.fitted(entry)
            cutoff = round(fitted.link[0] + fitted.link[1] * entry.cutoff - 1e-9, 9)
            cutoffs = [CutOff(band="negative", below=cutoff), CutOff(band="positive")]
            return replace(fitted, cutoffs=cutoffs, fill=fill)

        def details() -> Details:
            first = [
                ranker if name == "lightgbm" else contest.enter(name, columns) for name in LEARNERS
            ]
            fewer = contest.enter("lightgbm", top, ranker.settings)
            return {
                "first_step": contest.table(sorted(first, key=lambda entry: -entry.f1)),
                "importances": {
                    data.features[columns[i]].label: {
                        "splits": int(splits[i]),
                        "kept": columns[i] in top,
                    }
                    for i in order
                },
                "top_against_all": {
                    f"{len(e.columns)} features": contest.table([e])["lightgbm"]
                    for e in (ranker, fewer)
                },
                "learners": contest.table(ranked),
                "winner": winner.learner,
            }

        steps = ["for fitting only, the mean where under 15% was missing and otherwise the median"]
        return replace(
            finished(winner), preprocessing=steps, details=details,
            entrants=lambda: {entry.learner: finished(entry) for entry in ranked},
        )  # fmt: skip

    def methods(self) -> str:
        return (
            f"Features over {self.max_missing:.0%} missing were dropped; others took their median "
            "if 15% or more was missing, and otherwise their mean. Categories were one-hot "
            "coded, and features scaled where the learner needs it. LightGBM's learning rate, "
            f"depth and subsample were tuned, and the {self.keep or 'top 57% of'} features with "
            "most splits kept. Ridge, CatBoost, a decision tree and nearest neighbours were each "
            f"tuned by {self.trials} trials of annealing on 3-fold F1, at the cut-off that "
            f"maximised it, {self.ending()}"
        )
