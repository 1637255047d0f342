"""The development report: the model, its recipe's own figures, and the validation's sections."""

from collections.abc import Iterator
from functools import partial

from pulmora.engine.explanation import with_unit
from pulmora.reports import model_figures as figures
from pulmora.reports import model_prose, model_tables, tables, validation
from pulmora.reports.document import Block, Document, Figure, Heading, Paragraph, Table
from pulmora.reports.model_tables import exact
from pulmora.reports.numbers import interval, number, p_value
from pulmora.reports.tripod import tripod
from pulmora.studies.performance import Tree
from pulmora.studies.study_file import DevelopmentDesign
from pulmora.variables import DICTIONARY


def development_report(results: Tree, design: DevelopmentDesign) -> Document:
    cohort = results["cohort"]
    blocks = [
        Heading("Performance"),
        model_tables.stages(results),
        model_tables.rivals(results),
        Heading("The model"),
        *_model(results),
        *_steps(results),
        Heading("Stability"),
        *_stability(results),
        model_tables.sample_size(results["sample_size"], results["fitted_on"]["n"]),
        *validation.performance(results),
        *validation.details(results),
        *validation.groups(results),
        *validation.patients(results),
        Heading("Methods"),
        Paragraph(model_prose.methods(results, design)),
        *validation.reading_notes(results),
        tripod(results, developed=True),
    ]
    title = (
        f"{results['recipe']['title']} for the outcome '{cohort['outcome']}'"
        + ", trained on simulated patients" * cohort["simulated"]
    )
    return Document(
        title,
        f"{cohort['name']}. {validation.NOTICE}",
        model_prose.summary(results, design),
        [b for b in blocks if getattr(b, "rows", True)],
    )


def _unit(predictor: str) -> str:
    return str(getattr(DICTIONARY.get(predictor), "unit", ""))


def _with_unit(item: str) -> str:
    """An item begins with its predictor, as in 'creatinine ≥ 0.8'."""
    return with_unit(item, _unit(item.partition(" ")[0]))


def _bands(results: Tree) -> list[str]:
    *bounded, last = results["cutoffs"] or [None]
    lines = [f"{each['band'].replace('_', ' ')}: below {exact(each['below'])}" for each in bounded]
    return [*lines, f"{last['band'].replace('_', ' ')}: the rest"] if last else []


def _model(results: Tree) -> Iterator[Block]:
    details, coefficients, link = results["details"], results["coefficients"], results["link"]
    is_score = "points" in details or "weights" in details
    if details.get("points"):
        yield Figure(
            "points-card",
            "The points card.",
            partial(
                figures.points_card,
                {_with_unit(item): points for item, points in details["points"].items()},
                _bands(results),
            ),
        )
    if coefficients is None:
        yield Paragraph(
            f"The model is of the kind '{details['winner']}', and is given in full in model.json."
        )
    else:
        terms = "".join(
            f" {'−' if b < 0 else '+'} {exact(abs(b))} × ({name})"
            for name, b in coefficients.items()
            if name != "intercept"
        )
        left = (
            "Score = 0" if "weights" in details else f"Logit = {exact(coefficients['intercept'])}"
        )
        yield Paragraph(
            f"{left}{terms}. Yes is 1 and no is 0"
            + "".join(
                f"; {name} is in {_unit(name)}" for name in results["selected"] if _unit(name)
            )
            + "."
        )
    of_score = (
        f"Logit = {exact(link['intercept'])} + {exact(link['slope'])} × the score. " * is_score
    )
    bands = (
        f" Bands, by the {'score' if is_score else 'logit'}: {'; '.join(_bands(results))}."
        * bool(results["cutoffs"])
    )
    bands += (
        f" The threshold is a risk of {details['threshold']:.2%} in this cohort."
        if "threshold" in details
        else ""
    )
    yield Paragraph(f"{of_score}Risk = 1 / (1 + exp(−logit)).{bands}")
    yield model_tables.equation(results)
    if any("standardised" in row for row in details.get("equation", {}).values()):
        yield Figure(
            "coefficients",
            "Standardised coefficients, with 95% intervals.",
            partial(figures.standardised, details["equation"]),
        )
    if sites := details.get("random_intercept"):
        test = (
            f"p {p_value(sites['test'])}" if sites["test"].p is not None else sites["test"].reason
        )
        yield Paragraph(
            f"The sites' random intercepts have a variance of {number(sites['variance'], 3)} "
            f"({test}). The model is the fixed part only, as for a new site."
        )
    if "sites" in details:
        yield model_tables.sites(details["sites"])
    if details.get("points"):
        pair = details["points_against_equation"]
        yield Paragraph(
            f"Whole points change the apparent AUC by {interval(pair['auc_difference'], 3)} from "
            f"the equation's (DeLong, p {p_value(pair['test'])})."
        )
        yield model_tables.scores(
            "Events by score, in the development patients.", details["levels"]
        )
        yield model_tables.scores(
            "Events by partial score, in patients who lack an item.", details["partial"]["levels"]
        )
        yield tables.items({"title": "The new score", "items": details["items"]})


def _steps(results: Tree) -> Iterator[Block]:
    """The figures and tables of the recipe's own paper."""
    details, candidates = results["details"], results["candidates"]
    yield Heading("How it was built")
    left_out = "; ".join(f"{name} ({reason})" for name, reason in candidates["left_out"].items())
    yield Paragraph(
        f"The candidates were {', '.join(candidates['used'])}."
        + f" Left out: {left_out}." * bool(left_out)
    )
    if gaps := {name: share for name, share in candidates["missing"].items() if share}:
        draw = partial(figures.bars, gaps, "Missing, %", set(results["selected"]), as_percent=True)
        yield Figure(
            "missing",
            "Missing values, for the candidates that have any. Dark bars are in the model.",
            draw,
        )
        yield model_tables.missing(candidates, results["selected"])
    if "screen" in details:
        funnel = details["funnel"]
        yield Paragraph(
            f"Of {funnel['screened']} variables screened, {funnel['passed']} passed or were "
            f"forced in. The LASSO kept {funnel['kept_by_lasso']}, and the refit "
            f"{funnel['kept_by_refit']}."
        )
        yield model_tables.screen(details["screen"])
    if "elimination" in details:
        yield Figure(
            "elimination",
            "Dropping one variable at a time while the AUC did not fall.",
            partial(figures.elimination, details["elimination"]),
        )
        rated = {name: p for name, p in results["predictors"].items() if "roc" in p["curves"]}
        yield Figure(
            "misses",
            "The share of events missed against the share of non-events ruled out.",
            partial(figures.misses, rated),
        )
    if details.get("path", {}).get("standardised"):
        yield Figure(
            "path",
            "The coefficient path, from the strongest penalty to the weakest.",
            partial(figures.path, details["path"]),
        )
    if "surface" in (weights := details.get("weights", {})):
        scale = " of standardised variables" * weights["standardised"]
        yield Figure(
            "surface",
            f"The surface of order {weights['order']} over the weights{scale}. The star is its "
            "maximum.",
            partial(figures.surface, weights),
        )
        yield Figure(
            "surfaces",
            "The surface of each order, on one scale.",
            partial(figures.surfaces, weights),
        )
        yield Table(
            "The fit of each surface.",
            ["Order", *weights["r_squared"]],
            [["R²", *(number(r, 4) for r in weights["r_squared"].values())]],
        )
        yield Table(
            "The maximum, by the number of random points.",
            ["Points", *weights["stability"]],
            [["Maximum", *(number(m, 4) for m in weights["stability"].values())]],
        )
    if "importances" in details:
        found = details["importances"]
        yield model_tables.learners(
            "The first step: learners on all features.", details["first_step"]
        )
        draw = partial(
            figures.bars,
            {name: row["splits"] for name, row in found.items()},
            "Splits",
            {name for name, row in found.items() if row["kept"]},
        )
        yield Figure("importances", "LightGBM's split importance. Dark bars were kept.", draw)
        yield model_tables.learners(
            "LightGBM on all features, and on those kept.", details["top_against_all"]
        )
    if "learners" in details:
        yield model_tables.learners(
            f"The learners compared, on the same folds. Kept: {details['winner']}.",
            details["learners"],
        )
    if tested := results.get("learners_in_split"):
        note = (
            "Tuned, and given their cut-offs, without these patients. The winner was not "
            "chosen here."
        )
        yield model_tables.learners("The learners in the paper's single split.", tested, note)
        f1 = {name: row["f1"].value for name, row in tested.items() if row["f1"].value is not None}
        if f1:
            yield Figure(
                "f1", "Each learner's F1 in that split.", partial(figures.bars, f1, "F1", set(f1))
            )
    for name, table in results.get("single_split", {}).get("cutoffs", {}).items():
        yield Figure(
            "confusion",
            f"The confusion matrix in the paper's single split, where positive is '{name}'.",
            partial(figures.confusion, table),
        )


def _stability(results: Tree) -> Iterator[Block]:
    found = results["stability"]
    caption = (
        f"How often each candidate was selected, in {found['resamples']} resamples. Dark bars "
        "are in the final model."
    )
    if set(found["selected"].values()) != {1}:
        yield Figure(
            "selection",
            caption,
            partial(
                figures.bars,
                found["selected"],
                "Resamples, %",
                set(results["selected"]),
                as_percent=True,
            ),
        )
    if "risk" in found and found["resamples"] >= 10:
        caption = (
            f"How far patients' risks move between {found['resamples']} resamples: "
            f"{number(100 * found['mean_absolute_change'], 1)} percentage points on average. The "
            "band holds 95% of the resamples' risks."
        )
        yield Figure("instability", caption, partial(figures.instability, found))
