"""How a developed model does: in held-out patients, in its own, and against its sample's size."""

from dataclasses import dataclass, replace

import numpy as np

from pulmora import stats
from pulmora.recipes.contest import learner_measures
from pulmora.recipes.training import Fitted, Recipe
from pulmora.stats.estimate import Estimate
from pulmora.studies import validated
from pulmora.studies.candidates import Matrix
from pulmora.studies.imputed import pool
from pulmora.studies.performance import Settings, Tree, performance
from pulmora.studies.predictors import Prediction
from pulmora.studies.sample import Sample
from pulmora.studies.study_file import DevelopmentDesign
from pulmora.studies.trials import Job, Trial
from pulmora.studies.validation import analyse

MODEL = "model"
Done = dict[str, list[tuple[Job, Trial]]]


@dataclass
class Development:
    """What the steps of one development share."""

    recipe: Recipe
    design: DevelopmentDesign
    sample: Sample
    matrix: Matrix
    groupings: dict[str, Tree]
    fitted: Fitted
    done: Done
    scheme: str

    @property
    def bands(self) -> tuple[str, ...]:
        return tuple(each.band for each in self.fitted.cutoffs)

    def held_out(
        self, purpose: str, name: str, title: str, bands: tuple[str, ...]
    ) -> list[Prediction]:
        return validated.out_of_fold(name, title, self.done[purpose], self.sample.n, bands)

    def auc(self, purpose: str, *, only_complete: bool = False) -> Estimate:
        method = f"within folds, from {self.scheme}"
        return validated.within_folds(
            self.sample.outcome, self.done[purpose], method, only_complete=only_complete
        )


def in_new_patients(work: Development, published: list[Prediction]) -> Tree:
    """The held-out predictions go through the same analyses as a published rule."""
    sample, design = work.sample, work.design
    columns = {MODEL: work.held_out("validation", MODEL, "New model", work.bands)}
    rivals = {
        name: rival
        for name, (rival, _) in work.recipe.rivals(work.matrix.features).items()
        if work.done[name]
    }
    for name, rival in rivals.items():
        columns[name] = work.held_out(
            name, name, name.capitalize(), work.bands if rival is work.recipe else ()
        )
    shown = design.model_copy(update={"thresholds": design.thresholds or work.recipe.thresholds})
    trees, settings = [], Settings(seed=design.seed, stated=design.cutoff or {})
    for repeat in zip(*columns.values(), strict=False):
        tested = repeat[0].complete  # the published rules are judged on the same patients
        others = [replace(p, complete=p.complete & tested, extremes=None) for p in published]
        trees.append(analyse([*repeat, *others], sample, work.groupings, shown, settings))
    results: Tree = pool(trees, validated.averaged, validated.median_test)
    for name in columns:
        found = results["predictors"][name]
        found["auc"] = work.auc("validation" if name == MODEL else name)
        if name != MODEL:
            found |= validated.contrast(
                sample.outcome, columns[MODEL][0], columns[name][0], design.seed
            )
            if thresholds := [t.threshold for _, t in work.done[name] if t.threshold is not None]:
                found["threshold"] = float(np.median(thresholds))
    model = results["predictors"][MODEL]
    if not all(trial.had_all[~np.isnan(trial.risk)].all() for _, trial in work.done["validation"]):
        model["auc_with_all_predictors"] = work.auc("validation", only_complete=True)
    for table in model["cutoffs"].values() if design.prevalence else ():
        table |= validated.at_prevalence(table, design.prevalence or 0)
    return results


def beside_validation(work: Development, watched: np.ndarray) -> Tree:
    """Apparent and optimism-corrected performance, the paper's single split, and stability."""
    outcome, fitted = work.sample.outcome, work.fitted
    value, risk = fitted.predict(work.matrix.values)
    own = Prediction(
        MODEL,
        "New model",
        ~np.isnan(risk),
        risk,
        risk,
        band_names=work.bands,
        band=fitted.band(value),
        apparent=True,
        cutoffs_are_fixed=True,
    )
    apparent = performance(own, outcome, Settings())
    if not np.ptp(risk[own.complete]):  # one risk for everyone ranks no one
        apparent["auc"] = Estimate(
            0.5, method="intercept only", n=apparent["n"], events=apparent["events"]
        )
    results: Tree = {
        "apparent": {
            key: each for key, each in apparent.items() if key not in ("curves", "distribution")
        }
    }
    if work.done["optimism"]:
        results["optimism_corrected"] = validated.corrected(apparent, work.done["optimism"])
    if work.done["split"]:
        (single,) = work.held_out("split", MODEL, "New model", work.bands)
        tree = performance(single, outcome, Settings())
        others = work.done["split"][0][1].others
        held_out = outcome[work.done["split"][0][1].rows]
        results["learners_in_split"] = {
            name: learner_measures(held_out, risk, is_positive)
            for name, (risk, is_positive) in others.items()
        }
        results["single_split"] = {
            key: each for key, each in tree.items() if key not in ("curves", "distribution")
        }
    resamples = work.done["optimism"] or work.done["validation"]
    risks = replace(fitted, fill=None).predict(work.matrix.values[watched])[1]
    return results | {
        "stability": validated.stability(resamples, risks, list(work.matrix.predictors))
    }


def sample_size(fitted_on: Tree, matrix: Matrix, auc: Estimate) -> Tree:
    """Counting every candidate, chosen or not. A high AUC, which may be a leak, excuses nothing."""
    parameters, n = len(matrix.features), fitted_on["n"]
    assumed = float(np.clip(auc.value or 0.5, 0.55, 0.85))
    needed = stats.development_size(fitted_on["events"] / n, parameters, auc=assumed)
    riley = max(size for name, size in needed.items() if name != "peduzzi")
    return {
        "parameters": parameters,
        "assumed_auc": assumed,
        "needed": needed,
        "met": {name: n >= size for name, size in needed.items()},
        "riley": riley,
        "enough": n >= riley,
    }
