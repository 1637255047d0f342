"""The tables of a development."""

import math
from collections.abc import Callable

from pulmora.reports.document import Table
from pulmora.reports.numbers import (
    NONE,
    count,
    footnote,
    fraction,
    interval,
    number,
    p_value,
    percent,
    point,
)
from pulmora.studies.performance import Tree

MEASURES = {
    "auc": "AUC", "brier": "Brier score", "brier_null": "Null model's Brier",
    "observed_expected": "Observed / expected", "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
}  # fmt: skip
STAGES = {
    "validated": "Validated",
    "apparent": "Apparent",
    "optimism_corrected": "Corrected for optimism",
    "single_split": "The paper's single split",
}
INNER_FOLDS = (
    "From the inner folds on which the choices were made, so the best here flatters. The "
    "last four measures are at the cut-off of best F1."
)


def exact(value: float) -> str:
    return f"{value:.6g}".replace("-", "−")


def stages(results: Tree) -> Table:
    shown = {title: results[key] for key, title in STAGES.items() if key in results}
    rows = [
        [
            "Events / patients",
            *(fraction(s["events"], s["n"]) if "n" in s else NONE for s in shown.values()),
        ]
    ]
    rows += [
        [label, *(interval(s[key], 3) if key in s else NONE for s in shown.values())]
        for key, label in MEASURES.items()
    ]
    for name in results["validated"]["cutoffs"]:
        for key in ("sensitivity", "specificity"):
            cells = [
                percent(s["cutoffs"][name][key]) if name in s.get("cutoffs", {}) else NONE
                for s in shown.values()
            ]
            rows.append([f"{key.capitalize()}, at {name.replace('_', ' ')}", *cells])
    note = (
        f"Validated is the estimate for new patients, from {results['recipe']['validation']}. "
        "Apparent performance always flatters; Harrell's correction can too, in small samples. "
    )
    note += footnote(
        {title: [s[key] for key in MEASURES if key in s] for title, s in shown.items()}
    )
    return Table("The new model's performance.", ["", *shown], rows, note)


def equation(results: Tree) -> Table:
    details, coefficients = results["details"], results["coefficients"] or {}
    if "equation" not in details:
        logit = "weights" not in details
        rows = [
            [
                name,
                exact(b),
                *(
                    [exact(math.exp(b)) if name != "intercept" and abs(b) < 300 else NONE]
                    if logit
                    else []
                ),
            ]
            for name, b in coefficients.items()
            if logit or name != "intercept"
        ]
        header = ["", "Coefficient", "Odds ratio"] if logit else ["", "Weight"]
        note = (
            "Per unit of each predictor."
            + " Penalised coefficients have no ordinary intervals." * logit
        )
        return Table(
            "The model's coefficients." if logit else "The score's weights.", header, rows, note
        )
    rows = [
        [
            name,
            exact(coefficients[name]),
            interval(row["odds_ratio"], 3) if "odds_ratio" in row else NONE,
            p_value(row["test"]),
        ]
        for name, row in details["equation"].items()
    ]
    note = (
        "Per unit of each predictor."
        + " Selection makes these intervals too narrow, and these p values too small."
        * ("after_selection" in details)
    )
    note += (
        " The predictors separated the outcomes, so Firth's correction was used."
        * details["separated"]
    )
    note += "".join(
        (
            f" {name} is a restricted cubic spline with knots at "
            f"{', '.join(map(exact, knots))}; its primed terms are in Harrell's form."
        )
        for name, knots in details["knots"].items()
    )
    note += "".join(
        f" {name} is against {level}." for name, level in results["reference_levels"].items()
    )
    note += f" Left out as constant or collinear: {', '.join(details['collinear'])}." * bool(
        details["collinear"]
    )
    return Table("The logistic equation.", ["", "Coefficient", "Odds ratio", "p"], rows, note)


def screen(found: Tree) -> Table:
    rows = [
        [name, row["test"].method, p_value(row["test"]), "yes" if row["passed"] else "no"]
        for name, row in found.items()
    ]
    return Table("The screen of one variable at a time.", ["", "Test", "p", "Passed on"], rows)


def scores(caption: str, found: Tree) -> Table:
    columns: dict[str, Callable[[Tree], str]] = {
        "Events / patients": lambda row: fraction(row["events"], row["n"]),
        "Observed": lambda row: percent(row["rate"]),
        "Modelled": lambda row: f"{number(100 * row['published'], 1)}%",
        "Deaths": lambda row: count(row["deaths"].events),
    }
    first: Tree = next(iter(found.values()), {})
    absent = {"Modelled": "published", "Deaths": "deaths"}
    shown = {title: cell for title, cell in columns.items() if absent.get(title, "n") in first}
    return Table(
        caption,
        ["Score", *shown],
        [[name, *(cell(row) for cell in shown.values())] for name, row in found.items()],
    )


def learners(caption: str, found: Tree, note: str = INNER_FOLDS) -> Table:
    rows = [
        [
            name,
            interval(row["auc"]),
            interval(row["brier"], 3),
            *(point(row[key]) for key in ("f1", "ppv", "sensitivity", "accuracy")),
            ", ".join(f"{key} {value:g}" for key, value in row.get("settings", {}).items()) or NONE,
        ]
        for name, row in found.items()
    ]
    header = ["", "AUC", "Brier score", "F1", "Precision", "Recall", "Accuracy", "Settings"]
    width = len(header) - all(row[-1] == NONE for row in rows)
    return Table(caption, header[:width], [row[:width] for row in rows], note)


def missing(candidates: Tree, selected: list[str]) -> Table:
    def used(name: str) -> str:
        if name in candidates["too_often_missing"]:
            return "no: too often missing"
        return "yes" if name.partition("=")[0] in selected else "no: not selected"

    rows = [[n, f"{share:.1%}", used(n)] for n, share in candidates["missing"].items() if share]
    return Table("The candidates that have missing values.", ["", "Missing", "In the model"], rows)


def rivals(results: Tree) -> Table:
    found = [p for p in results["predictors"].values() if "auc_change" in p]
    rows = [
        [
            p["title"],
            interval(p["auc"], 3),
            interval(p["auc_change"], 3),
            interval(p["brier_change"], 4),
            *([f"{p['threshold']:.2%}"] if "threshold" in p else []),
        ]
        for p in found
    ]
    header = [
        "",
        "Validated AUC",
        "Change in AUC",
        "Change in Brier score",
        "Threshold (median over folds)",
    ][: len(rows[0]) if rows else 4]
    note = (
        "Each was developed anew in the same folds. Changes are from the new model, with "
        "intervals from 500 resamples of the held-out predictions."
    )
    return Table("Other models from the same patients.", header, rows, note)


def sites(found: Tree) -> Table:
    rows = [
        [name[:1].upper() + name[1:], test.method, p_value(test)] for name, test in found.items()
    ]
    return Table("Whether the sites differ.", ["", "Test", "p"], rows)


def sample_size(found: Tree, patients: int | None) -> Table:
    labels = [
        "Shrinkage of 10% at most (Riley)",
        "Optimism in R² of 0.05 at most (Riley)",
        "Overall risk within ±0.05 (Riley)",
        "Ten events for each parameter (Peduzzi)",
    ]
    rows = [
        [label, f"{n:,}", "yes" if found["met"][key] else "no"]
        for label, (key, n) in zip(labels, found["needed"].items(), strict=True)
    ]
    note = (
        f"The model was fitted on {count(patients)} patients. For {found['parameters']} candidate "
        f"parameters and an AUC of {number(found['assumed_auc'])}."
    )
    return Table(
        "Whether the sample was large enough.", ["Criterion", "Patients needed", "Met"], rows, note
    )
