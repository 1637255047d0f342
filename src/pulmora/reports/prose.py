"""A report's sentences, made from what was really run and found."""

from pulmora.reports.numbers import HIDDEN, count, interval, number, p_value, percent, point
from pulmora.studies.performance import Tree
from pulmora.studies.study_file import Design, ValidationDesign

MOST_IN_SUMMARY = 4
FEW_EVENTS = 100


def cohort_sentences(cohort: Tree) -> list[str]:
    simulated = cohort["simulated"]
    if cohort["n"] is None:
        return [
            f"The number of {'simulated ' * simulated}patients with the outcome is withheld, as "
            "it is small."
        ]
    return [
        "These patients are simulated, so nothing here says how any rule does in real ones."
    ] * simulated + [
        f"Of {count(cohort['n'])} {'simulated ' * simulated}patients, {count(cohort['events'])} "
        f"had the outcome '{cohort['outcome']}': {percent(cohort['rate'])}."
        + "".join(f" {each}" for each in exclusions(cohort))
    ]


def exclusions(cohort: Tree) -> list[str]:
    reasons = {"outcome_unknown": "an unknown outcome", "later_visits": "being a later visit"}
    return [
        f"Rows left out for {reason}: {count(cohort['flow'][key])}."
        for key, reason in reasons.items()
        if cohort["flow"][key] != 0
    ]


def summary(results: Tree) -> list[str]:
    predictors = list(results["predictors"].values())
    rated = sorted(
        (p for p in predictors if p["auc"].value is not None), key=lambda p: -(p["auc"].low or 0)
    )
    *opening, size = cohort_sentences(results["cohort"])
    lines = [*opening, " ".join([size, *_precision(rated)])]
    lines += results["cohort"]["cautions"]
    lines += [finding(each) for each in rated[:MOST_IN_SUMMARY]]
    lines += _head_to_head(results, rated)
    if rest := rated[MOST_IN_SUMMARY:]:
        lines.append(f"The tables also have {', '.join(each['title'] for each in rest)}.")
    lines += _updates(results)
    if failed := [p for p in predictors if p["auc"].value is None]:
        lines.append(" ".join(f"{p['title']} {_why(p, results['cohort'])}." for p in failed))
    return lines


def _updates(results: Tree) -> list[str]:
    said = [
        (
            f"{results['predictors'][name]['title']} ({each['file']}, with a corrected Brier "
            f"score of {point(each['corrected']['brier'], 3)})"
        )
        for name, each in results.get("updating", {}).items()
        if "file" in each
    ]
    return [f"Recalibrated on these patients: {', '.join(said)}."] * bool(said)


def _why(found: Tree, cohort: Tree) -> str:
    if found["auc"].method == HIDDEN:
        return "has its results withheld, as they could reveal a small count"
    lacking = "no patient has all of its inputs" if cohort["n"] else "no patient's outcome is known"
    return f"could not be evaluated: {lacking if found['n'] == 0 else found['auc'].reason}"


def _precision(rated: list[Tree]) -> list[str]:
    halves = [(p["auc"].high - p["auc"].low) / 2 for p in rated if p["auc"].low is not None]
    if not halves:
        return []
    sentences = [
        "With these, an AUC is known to within "
        f"±{number(max(halves))}{' or better' * (len(halves) > 1)}."
    ]
    if min(min(p["events"], p["n"] - p["events"]) for p in rated) < FEW_EVENTS:
        sentences.append(
            "Some analyses have under the 100 events and 100 non-events usually asked of a "
            "validation, so read the intervals, not the estimates."
        )
    return sentences


def finding(found: Tree) -> str:
    text = (
        f"{found['title']} had an AUC of {interval(found['auc'])} in {count(found['n'])} patients"
    )
    area, ratio = found["auc"], found["observed_expected"]
    if found.get("imputed"):
        text += f" ({found['imputed']:,} of them with imputed values)"
    if area.high is None:
        text += ", too few or too cleanly split for any interval"
    elif area.high < 0.5:
        text += ", so it ranked them the wrong way round"
    elif area.low is not None and area.low <= 0.5:
        text += ", which chance alone could give"
    text += "."
    if found["lacking"] and (found["incomplete"] or 0) > (found["n"] or 0) / 10:
        text += (
            f" Another {found['incomplete']:,} were left out, mostly for want of "
            f"{' or '.join(found['lacking'])}."
        )
    if ratio.low is not None:
        verdict = (
            "too low"
            if ratio.low > 1
            else "too high"
            if ratio.high < 1
            else "not shown to be off on average"
        )
        text += f" It was made for {found['predicts']}; here its" if "predicts" in found else " Its"
        text += f" risks were {verdict}: events were {interval(ratio)} times those expected."
    slope = found["calibration_slope"]
    if slope.low is not None and not slope.low <= 1 <= slope.high:
        text += (
            f" They were too {'extreme' if slope.high < 1 else 'timid'}, with a calibration "
            f"slope of {interval(slope)}."
        )
    for band, cut in zip(found["bands"], list(found["cutoffs"].values())[:1], strict=False):
        share, rate = cut["share_negative"], cut["failure_rate"]
        if share.value and rate.value is not None:
            placed = "ruled out" if band == "ruled_out" else "placed"
            where = "" if band == "ruled_out" else " in its lowest band"
            text += (
                f" It {placed} {share.value:.0%}{where}, of whom {percent(rate)} had the outcome."
            )
    return " ".join([text, *found.get("cautions", ())])


def _head_to_head(results: Tree, rated: list[Tree]) -> list[str]:
    """Of the best two that can be compared."""
    rank = {
        name: i
        for i, each in enumerate(rated)
        for name, p in results["predictors"].items()
        if p is each
    }
    tested = [
        r
        for r in results["comparisons"]
        if r["test"].p is not None and {r["a"], r["b"]} <= rank.keys()
    ]
    if not tested:
        return []
    row = min(tested, key=lambda r: sorted((rank[r["a"]], rank[r["b"]]), reverse=True))
    return [f"Of the best two: {difference(results, row)}"]


def difference(results: Tree, row: Tree) -> str:
    a, b = (results["predictors"][row[key]]["title"] for key in "ab")
    verdict = "" if row["test"].p < 0.05 else ", so neither is shown to be better"
    p = p_value(row["test"])
    return (
        f"on the {count(row['n'])} patients common to both, the AUC of {a} less that of {b} was "
        f"{interval(row['auc_difference'])}, p {'' if p[0] == '<' else '= '}{p}{verdict}."
    )


def performance_methods(results: Tree, design: Design) -> list[str]:
    """What is said alike of validating a published rule and a new model."""
    predictors = results["predictors"].values()
    sentences = [
        "Discrimination is the area under the ROC curve (AUC), with ties counting half, and the "
        "area under the precision-recall curve. A rule that has only classes is ranked by them."
    ]
    if results["comparisons"]:
        sentences.append(
            "AUCs were compared by DeLong's paired test, on the patients common to each pair."
        )
    if any(p["brier"].value is not None for p in predictors):
        sentences.append(
            "Calibration was assessed by the ratio of observed to expected events, the intercept "
            "(with the slope fixed at 1) and slope of a logistic regression on the logit of the "
            "risk, the Brier score beside the null model's, and the Spiegelhalter and "
            "Hosmer-Lemeshow tests."
        )
    if any("calibration" in p["curves"] for p in predictors):
        sentences.append("The smooth calibration curve is a restricted cubic spline on that logit.")
    sentences.append(
        "Proportions have Wilson's interval with continuity correction, and failure rates an "
        "exact one."
    )
    if results["decision_curves"]:
        sentences.append(
            "Net benefit at a threshold t is TP/n − FP/n × t/(1 − t), on the patients common to "
            "all curves."
        )
    if results["subgroups"]:
        sentences.append(
            f"Across levels of {' and of '.join(design.groupings)}, the logit of the AUC and the "
            "log of observed/expected were pooled by random effects (REML, with the "
            "Hartung-Knapp interval)."
        )
    if results["stay"]:
        sentences.append(
            "Discharge and death in hospital were treated as competing events (Aalen-Johansen)."
        )
    if design.hide_below:
        sentences.append(
            f"Counts from 1 to {design.hide_below - 1} are hidden, with the figures in their row."
        )
    return [
        *sentences,
        f"All intervals are 95%. Analyses used Pulmora {results['pulmora']}, with seed "
        f"{design.seed}.",
    ]


def methods(results: Tree, design: ValidationDesign) -> str:
    cohort = results["cohort"]
    named = [
        p["title"] + (f" ({p['source']})" if "source" in p else "")
        for p in results["predictors"].values()
    ]
    sentences = [
        f"We evaluated {', '.join(named)} against the outcome '{cohort['outcome']}' in "
        f"{count(cohort['n'])} {'simulated ' * cohort['simulated']}patients whose outcome was "
        "known. Impossible and contradictory values counted as missing.",
        *exclusions(cohort),
    ]
    if design.assume_absent:
        sentences.append("Yes/no findings that were not recorded were counted as absent.")
    if design.impute:
        sentences.append(
            f"Missing values were imputed {design.impute} times by chained equations with "
            "predictive mean matching (5 donors, 5 rounds), from the other variables and the "
            "outcome. Estimates were pooled by Rubin's rules, on the logit scale for AUCs and "
            "proportions and the log scale for ratios; tests of fit by the D2 statistic; and "
            "counts and curves by their mean."
        )
    else:
        sentences.append(
            "Each rule was evaluated in the patients with all of its inputs, or its recorded "
            "total. The larger group that it could classify is reported apart."
        )
    first, *rest = performance_methods(results, design)
    how = (
        "by DeLong's method"
        if design.interval == "delong"
        else "from 2,000 stratified bootstrap resamples"
    )
    sentences += [first, f"The AUC's interval is {how}.", *rest[:-1]]
    if design.update:
        fitted = "intercept and slope were" if design.update == "slope" else "intercept was"
        sentences.append(
            f"Apart from this, a new {fitted} fitted, and corrected for optimism in 200 bootstrap "
            "resamples."
        )
    return " ".join([*sentences, rest[-1]])
