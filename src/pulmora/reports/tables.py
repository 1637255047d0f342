"""The tables of how predictors perform."""

import math
from collections.abc import Iterator

from pulmora.reports.document import Table
from pulmora.reports.numbers import (
    HIDDEN,
    NONE,
    count,
    footnote,
    fraction,
    interval,
    number,
    p_value,
    percent,
)
from pulmora.stats import Test
from pulmora.studies.performance import Tree

CHOSEN = "* Chosen on these data, so it will do less well in new patients."
AT_CUTOFF = {
    "sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "Positive predictive value",
    "npv": "Negative predictive value", "positive_likelihood_ratio": "Positive likelihood ratio",
    "negative_likelihood_ratio": "Negative likelihood ratio", "accuracy": "Accuracy", "f1": "F1",
    "share_negative": "Below the cut-off", "failure_rate": "Event rate below the cut-off",
}  # fmt: skip


def _notes(predictors: dict[str, Tree], *keys: str) -> str:
    return footnote({found["title"]: [found[key] for key in keys] for found in predictors.values()})


def discrimination(predictors: dict[str, Tree]) -> Table:
    keys = ("auc", "average_precision", "precision_recall_area")
    rows = [
        [p["title"], fraction(p["events"], p["n"]), *(interval(p[key]) for key in keys)]
        for p in predictors.values()
    ]
    header = ["", "Events / patients", "AUC", "Average precision", "Interpolated PR area"]
    note = "Each row has its own patients, so compare rows only by the paired tests. " * (
        len(rows) > 1
    )
    return Table(
        "Discrimination, with 95% intervals.", header, rows, note + _notes(predictors, "auc")
    )


def calibration(predictors: dict[str, Tree]) -> Iterator[Table]:
    keys = ("observed_expected", "calibration_intercept", "calibration_slope")
    rows = [[p["title"], *(interval(p[key]) for key in keys)] for p in predictors.values()]
    note = (
        "An intercept above 0 means that risks were too low; a slope under 1, that they were "
        "too extreme. "
    )
    yield Table(
        "Calibration.",
        ["", "Observed / expected", "Intercept", "Slope"],
        rows,
        note + _notes(predictors, *keys),
    )
    rows = [
        [
            p["title"],
            interval(p["brier"], 3),
            interval(p["brier_null"], 3),
            _test(p["spiegelhalter"]),
            _test(p["hosmer_lemeshow"]),
        ]
        for p in predictors.values()
    ]
    header = [
        "",
        "Brier score",
        "Null model's Brier",
        "Spiegelhalter's z (p)",
        "Hosmer-Lemeshow χ², df (p)",
    ]
    note = "The null model gives everyone the observed rate; a lower score is better. "
    yield Table(
        "Overall accuracy, and tests of fit.",
        header,
        rows,
        note + _notes(predictors, "spiegelhalter", "hosmer_lemeshow"),
    )


def _test(test: Test) -> str:
    if test.statistic is None:
        return NONE
    if "D2" in test.method:  # pooled, so no longer that test's own statistic
        return f"({p_value(test)})"
    return f"{number(test.statistic)}{f', {test.df:g}' if test.df else ''} ({p_value(test)})"


def comparisons(found: list[Tree], titles: dict[str, str]) -> Table:
    pairs = {
        f"{titles[row['a']]} − {titles[row['b']]}": row
        for row in found
        if row["auc_difference"].value is not None
    }
    rows = [
        [pair, fraction(r["events"], r["n"]), interval(r["auc_difference"], 3), p_value(r["test"])]
        for pair, r in pairs.items()
    ]
    note = "The p values are not adjusted for the number of comparisons. " + footnote(
        {k: [r["test"]] for k, r in pairs.items()}
    )
    caption = "Differences in AUC, on the patients common to each pair (DeLong's paired test)."
    return Table(caption, ["", "Events / patients", "Difference", "p"], rows, note)


def strategy_title(name: str, strategy: Tree, titles: dict[str, str]) -> str:
    return titles[strategy["predictor"]] + name.removeprefix(strategy["predictor"]).replace(
        "_", "-"
    )


def net_benefit(found: Tree, titles: dict[str, str]) -> Iterator[Table]:
    strategies = {
        strategy_title(name, each, titles): each for name, each in found["strategies"].items()
    }
    rivals = {
        "over_none": "treating no one",
        "over_all": "treating all",
        "over_first": next(iter(strategies)),
    }
    for key, rival in rivals.items():
        gains = {title: each[key] for title, each in strategies.items() if key in each}
        if gains:
            header = ["Threshold", *(f"{100 * float(t):g}%" for t in next(iter(gains.values())))]
            rows = [
                [title, *(interval(gain, 1, 100) for gain in row.values())]
                for title, row in gains.items()
            ]
            yield Table(
                f"Net benefit over {rival}, in true positives per 100 patients.", header, rows
            )


def lowest_bands(predictors: dict[str, Tree]) -> Iterator[Table]:
    lowest = [
        (p["title"], next(iter(p["bands"])), cut)
        for p in predictors.values()
        if p["bands"]
        for cut in list(p["cutoffs"].values())[:1]
    ]
    # A rule-out model stands with the strategies that it is judged against.
    strategies = {title for title, band, _ in lowest if band == "ruled_out"}
    strategies |= {
        p["title"] for p in predictors.values() if strategies and "not_low" in p["bands"]
    }
    for rules_out in (True, False):
        rows = [
            [
                title if rules_out else f"{title}: {band.replace('_', ' ')}",
                percent(cut["share_negative"]),
                fraction(cut["fn"], None if cut["fn"] is None else cut["fn"] + cut["tp"]),
                percent(cut["failure_rate"]),
            ]
            for title, band, cut in lowest
            if (title in strategies) == rules_out
        ]
        note = "Judge safety by the upper limit of the event rate."
        if rows and rules_out:
            yield Table(
                "Rule-out strategies.",
                ["", "Scans avoided", "Missed / all events", "Failure rate"],
                rows,
                note,
            )
        elif rows:
            yield Table(
                "The lowest band of each rule.",
                ["", "Share of patients", "Events in it / all events", "Event rate"],
                rows,
                note,
            )


def cutoffs(found: Tree) -> Table:
    cuts = found["cutoffs"]
    header = [
        f"{label}*" + (f" (≥{cut['cutoff']:.4g})" if cut["cutoff"] is not None else "")
        if cut["chosen_on_these_data"]
        else label.replace("_", "-")
        for label, cut in cuts.items()
    ]
    rows = [
        [title, *(HIDDEN if cut[a] is None else f"{cut[a]:,}, {cut[b]:,}" for cut in cuts.values())]
        for title, a, b in (
            ("True, false positives", "tp", "fp"),
            ("False, true negatives", "fn", "tn"),
        )
    ]
    for key, title in AT_CUTOFF.items():
        show = interval if "ratio" in key or key == "f1" else percent
        rows.append([title, *(show(cut[key]) for cut in cuts.values())])
    for key, title in (("ppv_at_prevalence", "PPV"), ("npv_at_prevalence", "NPV")):
        if all(key in cut for cut in cuts.values()):
            rows.append(
                [f"{title} at the true prevalence", *(percent(c[key]) for c in cuts.values())]
            )
    note = CHOSEN * any(cut["chosen_on_these_data"] for cut in cuts.values())
    return Table(f"{found['title']} at each cut-off.", ["Positive if", *header], rows, note)


def _published(row: Tree) -> str:
    rates = (
        row.get("published_range") or [row["published"]]
        if "published" in row or "published_range" in row
        else []
    )
    return " to ".join(f"{number(100 * each, 1)}%" for each in rates) or NONE


def rates(title: str, kind: str, found: dict[str, Tree]) -> Table:
    ordered = sorted(found.items(), key=lambda each: each[1].get("score", 0))
    rows = [
        [name.replace("_", "-"), fraction(r["events"], r["n"]), percent(r["rate"]), _published(r)]
        for name, r in ordered
    ]
    header = [kind.capitalize(), "Events / patients", "Observed", "Expected"]
    width = 4 if any(row[3] != NONE for row in rows) else 3
    return Table(f"{title}: events by {kind}.", header[:width], [row[:width] for row in rows])


def items(found: Tree) -> Table:
    rows = [
        [text, fraction(r["events"], r["n"]), percent(r["rate"]), interval(r["relative_risk"])]
        for text, r in found["items"].items()
    ]
    header = ["Item", "Events / patients with it", "Event rate", "Relative risk"]
    return Table(f"{found['title']}: each item's unadjusted relative risk.", header, rows)


def sample_size(predictors: dict[str, Tree]) -> Table:
    keys = ("auc", "observed_expected", "calibration_slope")

    def achieved(found: Tree, key: str) -> str:
        estimate, needed = found[key], found["sample_size"].get("needed", {}).get(key)
        half = NONE if estimate.low is None else f"±{number((estimate.high - estimate.low) / 2)}"
        return half + (f" ({needed:,} needed)" if needed else "")

    rows = [
        [p["title"], count(p["n"]), *(achieved(p, key) for key in keys)]
        for p in predictors.values()
    ]
    header = [
        "",
        "Patients",
        "AUC (aim ±0.05)",
        "Observed / expected (aim ±0.10)",
        "Slope (aim ±0.10)",
    ]
    note = "Riley's sizes, at the event rate and AUC observed, for a model that is well calibrated."
    return Table(
        "The precision achieved, and the patients needed for the usual aims.", header, rows, note
    )


def updating(title: str, found: Tree) -> Table:
    names = {
        "auc": "AUC",
        "brier": "Brier score",
        "observed_expected": "Observed / expected",
        "calibration_intercept": "Calibration intercept",
        "calibration_slope": "Calibration slope",
    }
    rows = [
        [label, *(interval(found[k][key], 3) for k in ("apparent", "corrected"))]
        for key, label in names.items()
    ]
    digits = max(3, 3 - math.ceil(math.log10(abs(found["slope"].value or 1))))
    old = "its score" if found["of"] == "score" else "the logit of its risk"
    caption = (
        f"{title}, updated: logit = a + b × {old}, with a = {interval(found['intercept'], 3)} and "
        f"b = {interval(found['slope'], digits)}."
    )
    note = (
        f"Saved as {found.get('file')}. {found['failed_resamples']} of 200 resamples failed. "
        "The intervals are the apparent ones, shifted."
    )
    note += " The slope is negative: updating has reversed its direction." * (
        (found["slope"].value or 0) < 0
    )
    return Table(caption, ["", "Apparent", "Corrected for optimism"], rows, note)
