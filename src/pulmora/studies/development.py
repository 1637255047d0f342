"""Developing a model by a recipe, and validating the whole of that recipe."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from pulmora import stats
from pulmora.engine.evaluation import evaluate
from pulmora.errors import InputError
from pulmora.intake.cohort import Cohort, variables_for
from pulmora.recipes.contest import learner_measures
from pulmora.recipes.training import Details, Fitted, Recipe, Training
from pulmora.rules.model_file import ModelFile
from pulmora.stats.estimate import Estimate
from pulmora.stats.resampling import Failure, run
from pulmora.studies import validated
from pulmora.studies.candidates import Matrix, build_matrix, choose_candidates, near_outcomes
from pulmora.studies.final_model import by_score, coefficients, model_file, site_tests
from pulmora.studies.imputed import pool
from pulmora.studies.performance import Settings, Tree, performance
from pulmora.studies.predictors import Prediction, from_rule
from pulmora.studies.sample import Sample, groups_of, read_sample
from pulmora.studies.study_file import DevelopmentDesign
from pulmora.studies.tally import informed_rules
from pulmora.studies.trials import MOST_WATCHED, Final, Job, Trial, Trials, plan_jobs
from pulmora.studies.validation import about_rule, analyse, describe_cohort

FEWEST_EVENTS = 10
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


def run_development(
    cohort: Cohort,
    recipe: Recipe,
    design: DevelopmentDesign,
    workers: int | None,
    progress: Callable[[float], object],
) -> tuple[Tree, ModelFile]:
    if not cohort.plan.mapping.outcome:
        raise InputError("Name the outcome with --outcome COLUMN, or under [outcome] in a mapping.")
    rules = cohort.site.rules(design.rules, informed_rules(cohort.available))
    extra = [*filter(None, [design.deaths])]
    found = choose_candidates(
        cohort, design.predictors, [*filter(None, [design.site, design.date]), *extra]
    )
    needed = {
        *(found.variables if design.predictors else ()),
        *(variables_for(rules) if design.rules else ()),
    }
    groups = [*design.groupings, *found.categories, *extra]
    sample = read_sample(
        cohort,
        needed,
        groups=groups,
        dated=[*filter(None, [design.date])],
        first_visits=design.first_visits,
    )
    for variable in found.variables:
        if variable.name in cohort.plan.questions:
            found.order.remove(variable.name)
            found.left_out[variable.name] = "waiting on a question that 'pulmora check' shows"
    _check_events(sample)
    matrix = build_matrix(found, sample, assume_absent=design.assume_absent)
    groupings = {name: groups_of(sample.labels[name]) for name in design.groupings}
    data = _training(sample, matrix, groupings[design.site] if design.site else None)
    jobs, scheme = plan_jobs(recipe, data, design, sample.dates.get(design.date or ""))
    watched = np.random.default_rng(design.seed).permutation(sample.n)[:MOST_WATCHED]
    fitted, details, done, failures = _fit_all(
        recipe, Trials(data, watched), jobs, design.seed, workers, progress
    )
    work = Development(recipe, design, sample, matrix, groupings, fitted, done, scheme)

    evaluation = evaluate(sample.readings, assume_absent=design.assume_absent)
    published = [from_rule(rule, evaluation, sample.n) for rule in rules]
    published = [each for each in published if design.rules or each.complete.any()]
    results = describe_cohort(sample, groupings, "develop") | _validate(work, published)
    for each in published:
        assert each.rule is not None
        results["predictors"][each.name] |= about_rule(each.rule)
    selected = list(dict.fromkeys(matrix.features[j].predictor for j in fitted.scorer.columns))
    suspects = near_outcomes(matrix, sample.outcome)
    results["cohort"]["cautions"][:0] = [*suspects.values(), *found.cautions]
    fitted_on = details.get("fitted_on") or _fitted_on(fitted, matrix, sample)
    shares = data.missing_shares()
    results |= _beside_validation(work, watched) | {
        "recipe": {
            "name": recipe.name,
            "title": recipe.title,
            "methods": recipe.methods(),
            "validation": scheme,
        },
        "candidates": {
            "used": list(matrix.predictors),
            "left_out": found.left_out,
            "missing": dict(zip(data.labels(range(len(shares))), shares.tolist(), strict=True)),
            "too_often_missing": data.labels(
                np.flatnonzero(shares > vars(recipe)["max_missing"] + 1e-12)
            ),
            "bounded": [name for name in found.bounded if name in selected],
            "nearly_the_outcome": [name for name in suspects if name in selected],
        },
        "fitted_on": fitted_on | {"unfitted": sample.n - fitted_on["n"]},
        "reference_levels": _reference_levels(matrix, selected),
        "selected": selected if fitted.link[1] else [],
        "coefficients": coefficients(fitted, details, matrix, sample, design.prevalence),
        "resamples": {"run": len(jobs) - 1, "failed": dict(failures)},
        "details": details
        | by_score(fitted, matrix, sample, design)
        | site_tests(sample, groupings, design),
        "sample_size": _sample_size(fitted_on, matrix, results["predictors"][MODEL]["auc"]),
    }
    results["validated"] = results["predictors"][MODEL]
    model = model_file(fitted, matrix, sample, results, design)
    results["cutoffs"] = [each.model_dump() for each in model.cutoffs]
    results["link"] = model.link.model_dump()
    first = ("study", "pulmora", "recipe", "selected", "coefficients", "apparent", "validated")
    return {key: results[key] for key in first} | results, model


def _check_events(sample: Sample) -> None:
    events = int(sample.outcome.sum())
    if min(events, sample.n - events) < FEWEST_EVENTS:
        raise InputError(
            f"Too few events: {events} of {sample.n} patients had the outcome, and developing a "
            f"model needs at least {FEWEST_EVENTS} with it and {FEWEST_EVENTS} without (far more "
            "for a useful one: see 'pulmora sample-size'). Validate a published rule instead."
        )


def _training(sample: Sample, matrix: Matrix, sites: Tree | None) -> Training:
    patient = np.arange(sample.n)
    if (
        sample.ids is not None
    ):  # a patient's several visits stay together; a row without an id is alone
        ranks = sample.ids.str.strip_chars().replace("", None).rank("dense").to_numpy()
        patient = np.unique(np.where(np.isnan(ranks), -1 - patient, ranks), return_inverse=True)[1]
    # Patients without a site form one more.
    site = np.select(list(sites.values()), list(range(len(sites))), len(sites)) if sites else None
    return Training(
        matrix.features,
        matrix.values,
        sample.outcome.astype(float),
        np.ones(sample.n),
        patient,
        site,
    )


def _fit_all(
    recipe: Recipe,
    trials: Trials,
    jobs: list[Job],
    seed: int,
    workers: int | None,
    progress: Callable[[float], object],
) -> tuple[Fitted, Details, Done, Counter[str]]:
    done: Done = defaultdict(list)
    failures: Counter[str] = Counter()
    with closing(run(trials, jobs, seed, workers=workers, in_processes=recipe.needs_ml)) as found:
        if isinstance(final := next(found), Failure):
            raise InputError(
                f"No model can be fitted: {final.reason}. Name fewer --predictors, or lower "
                "--max-missing."
            )
        for number, (job, trial) in enumerate(zip(jobs[1:], found, strict=True), start=2):
            if isinstance(trial, Failure):
                failures[trial.reason] += 1
            elif isinstance(trial, Trial):
                done[job.purpose].append((job, trial))
            progress(number / len(jobs))
    assert isinstance(final, Final)
    if len(done["validation"]) <= sum(job.purpose == "validation" for job in jobs) / 2:
        raise InputError(
            f"Most resamples failed, as {failures.most_common(1)[0][0]}. Name fewer --predictors."
        )
    return *final, done, failures


def _validate(work: Development, published: list[Prediction]) -> Tree:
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


def _beside_validation(work: Development, watched: np.ndarray) -> Tree:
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


def _fitted_on(fitted: Fitted, matrix: Matrix, sample: Sample) -> Tree:
    """Everyone, if gaps were filled in; otherwise those who have its predictors."""
    gaps = np.isnan(matrix.values[:, [] if fitted.fill else fitted.scorer.columns]).any(axis=1)
    return {"n": int(np.sum(~gaps)), "events": int(sample.outcome[~gaps].sum())}


def _reference_levels(matrix: Matrix, selected: list[str]) -> dict[str, str]:
    coded = {(feature.predictor, feature.level) for feature in matrix.features}
    levels = ((name, level) for name in selected for level in matrix.predictors[name].levels)
    return {name: level for name, level in levels if (name, level) not in coded}


def _sample_size(fitted_on: Tree, matrix: Matrix, auc: Estimate) -> Tree:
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
