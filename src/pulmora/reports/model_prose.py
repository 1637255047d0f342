"""A development's sentences: what was found, and how."""

from collections.abc import Iterator

from pulmora.reports import prose
from pulmora.reports.numbers import count, interval, number, percent, point
from pulmora.studies.performance import Tree
from pulmora.studies.study_file import DevelopmentDesign


def summary(results: Tree, design: DevelopmentDesign) -> list[str]:
    *opening, patients = prose.cohort_sentences(results["cohort"])
    return [
        *opening,
        f"{patients} {_size(results)}",
        *results["cohort"]["cautions"],
        " ".join(_predictors(results, design)),
        *_performance(results),
        *_against_rules(results),
        *_provisos(results, design),
        "The model has not been validated outside this cohort.",
    ]


def _size(results: Tree) -> str:
    size, fitted = results["sample_size"], results["fitted_on"]
    fewer = (
        f"The model was fitted on the {count(fitted['n'])} without gaps, who had "
        f"{count(fitted['events'])} events. "
    ) * (fitted["unfitted"] != 0)
    enough = "That meets" if size["enough"] else "That is too few: it falls short of"
    return (
        f"{fewer}{enough} the {size['riley']:,} patients that Riley's criteria ask for "
        f"{size['parameters']} candidate parameters, at an AUC of {number(size['assumed_auc'])}."
    )


def _predictors(results: Tree, design: DevelopmentDesign) -> Iterator[str]:
    selected, candidates = results["selected"], results["candidates"]
    if not selected:
        yield (
            "No predictor was selected. The model gives every patient the same risk, so its "
            "AUC is 0.5."
        )
    else:
        learner = f" ({results['details']['winner']})" if "winner" in results["details"] else ""
        yield f"The model{learner} uses {', '.join(selected)}."
    if selected and design.predictors is None:
        yield "Every column was a candidate, so check that each of these is known beforehand."
    if dropped := candidates["too_often_missing"]:
        yield f"Dropped as too often missing: {', '.join(dropped)}."
    if bounded := candidates["bounded"]:
        yield (
            f"Bounds such as '<5' in {', '.join(bounded)} were fitted at their limit; the saved "
            "model gives a range for them."
        )


def _performance(results: Tree) -> Iterator[str]:
    found, suspects = results["validated"], results["candidates"]["nearly_the_outcome"]
    area, slope = found["auc"], found["calibration_slope"]
    chance = area.value is not None and (area.low or area.value) <= 0.5
    text = (
        f"Only if {', '.join(suspects)} can be known beforehand" if suspects else "In new patients"
    )
    text += f", expect an AUC of {interval(area)}" + ", which is no better than chance" * chance
    if slope.value is not None and not chance:
        text += f", and a calibration slope of {interval(slope)}"
    yield (
        f"{text}. That comes from {results['recipe']['validation']}, with the whole recipe "
        f"repeated inside, in {count(found['n'])} patients. The apparent AUC, "
        f"{point(results['apparent']['auc'])}, is not an estimate for them."
    )
    if complete := found.get("auc_with_all_predictors"):
        yield (
            "Gaps in held-out patients were filled in for this, but the saved model gives a "
            f"range for any gap. In the {count(complete.n)} with every predictor, the AUC was "
            f"{interval(complete)}."
        )
    if (table := found["cutoffs"].get("not_low")) and table["failure_rate"].value is not None:
        yield (
            f"Its threshold really achieved a sensitivity of {percent(table['sensitivity'])} in "
            f"held-out patients. It ruled out {percent(table['share_negative'])}, of whom "
            f"{percent(table['failure_rate'])} had the outcome."
        )


def _against_rules(results: Tree) -> list[str]:
    published = {name for name, found in results["predictors"].items() if "source" in found}
    rows = [
        row
        for row in results["comparisons"]
        if row["a"] == "model"
        and row["b"] in published
        and row["test"].p is not None
        and row["auc_difference"].value is not None
    ]
    best = min(rows, key=lambda row: row["auc_difference"].value, default=None)
    is_any_hidden = any(row["n"] is None for row in results["comparisons"])
    closest = "closest published rule" + " that is shown" * is_any_hidden
    return [f"Against the {closest}: {prose.difference(results, best)}"] if best else []


def _provisos(results: Tree, design: DevelopmentDesign) -> Iterator[str]:
    if design.prevalence:
        yield (
            f"The saved model's risks are corrected to a prevalence of {design.prevalence:.1%}. "
            "Calibration here is in the cohort as sampled."
        )
    if failed := results["resamples"]["failed"]:
        reasons = "; ".join(f"in {n}, {reason}" for reason, n in failed.items())
        yield (
            f"{sum(failed.values())} of {results['resamples']['run']} resamples failed: {reasons}."
        )
    if results["details"].get("winner") == "nearest-neighbours":
        yield (
            "The model file holds the training patients themselves. Guard it as you do the cohort."
        )


def methods(results: Tree, design: DevelopmentDesign) -> str:
    cohort, recipe = results["cohort"], results["recipe"]
    sentences = [
        f"We developed a model of '{cohort['outcome']}' in {count(cohort['n'])} "
        f"{'simulated ' * cohort['simulated']}patients, from {len(results['candidates']['used'])} "
        "candidate predictors.",
        f"The final fit used the {count(results['fitted_on']['n'])} without gaps."
        * (results["fitted_on"]["unfitted"] != 0),
        *prose.exclusions(cohort),
        "Yes/no findings that were not recorded were counted as absent." * design.assume_absent,
        recipe["methods"],
        f"The regression had a random intercept for {design.site}."
        * ("random_intercept" in results["details"]),
        f"Performance in new patients was estimated by {recipe['validation']}. Every step was "
        "repeated inside each training set, and a patient's rows stayed together. The AUC "
        "compares patients within folds; other measures pool the held-out risks, and are "
        "averaged over any repeats. Published rules were evaluated in those held-out patients "
        "who had all their inputs.",
        (
            f"Harrell's optimism correction used {design.bootstraps} bootstrap resamples of "
            "the whole recipe."
        )
        * ("optimism_corrected" in results),
        *prose.performance_methods(results, design),
    ]
    return " ".join(filter(None, sentences))
