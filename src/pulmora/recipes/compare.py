"""Many learners on the same folds, as the elastic-net D-dimer paper began."""

from dataclasses import dataclass, replace

import numpy as np

from pulmora.recipes.contest import Competing, Contest
from pulmora.recipes.filling import SETS, by_matching
from pulmora.recipes.learners import LEARNERS
from pulmora.recipes.training import Fitted, Training


@dataclass(eq=False, repr=False)
class Compare(Competing):
    name, title = "compare", "Best of eight learners"

    def develop(self, data: Training, random: np.random.Generator) -> Fitted:
        data, columns = self.entering(data)
        fill = by_matching(data, random)
        filled = replace(data, values=fill(data.values))
        contest = Contest(filled, data.folds(5, random), int(random.integers(2**31)))
        ranked = sorted(
            (contest.enter(name, columns) for name in LEARNERS), key=lambda entry: -entry.auc
        )
        winner = self.winner(ranked)
        steps = [f"for fitting only, {SETS} imputations by predictive mean matching, merged"]
        return replace(
            contest.fitted(winner), preprocessing=steps, fill=fill,
            details=lambda: {"learners": contest.table(ranked), "winner": winner.learner},
        )  # fmt: skip

    def methods(self) -> str:
        return (
            f"Predictors over {self.max_missing:.0%} missing were dropped. The rest were imputed "
            f"{SETS} times by predictive mean matching, without the outcome, and the sets merged "
            f"by mean and mode. Eight learners ({', '.join(LEARNERS)}) were ranked by AUC on the "
            f"same 5 folds, with their Brier scores beside it, {self.ending()}"
        )
