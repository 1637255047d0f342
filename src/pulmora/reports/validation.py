"""The validation report, in sections that the development report shares."""

from collections.abc import Callable, Iterator
from functools import partial

from matplotlib.figure import Figure as Canvas

from pulmora.reports import cohort_tables, figures, prose, tables
from pulmora.reports.document import Block, Bullets, Document, Figure, Heading, Paragraph, Table
from pulmora.reports.numbers import HIDDEN, count
from pulmora.reports.tripod import tripod
from pulmora.studies.performance import Tree
from pulmora.studies.study_file import ValidationDesign

MOST_PANELS = 12
NOTICE = "Research software, not a medical device."


def validation_report(results: Tree, design: ValidationDesign) -> Document:
    cohort, names = results["cohort"], list(titles_of(results).values())
    what = " and ".join(names) if len(names) < 3 else f"{len(names)} predictors"
    blocks = [
        *performance(results), *details(results), *groups(results), *patients(results),
        Heading("Sample size"), tables.sample_size(results["predictors"]), *_updating(results),
        Heading("Methods"), Paragraph(prose.methods(results, design)), *reading_notes(results),
        tripod(results),
    ]  # fmt: skip
    title = f"Validation of {what}" + " in simulated patients" * cohort["simulated"]
    return Document(
        title,
        f"{cohort['name']}. {NOTICE}",
        prose.summary(results),
        [b for b in blocks if getattr(b, "rows", True)],
    )


def titles_of(results: Tree) -> dict[str, str]:
    return {name: found["title"] for name, found in results["predictors"].items()}


def _paged(
    name: str, caption: str, draw: Callable[[dict[str, Tree]], Canvas], parts: dict[str, Tree]
) -> Iterator[Figure]:
    """As many figures as the panels need to stay legible on a page."""
    pairs = list(parts.items())
    for page, start in enumerate(range(0, len(pairs), MOST_PANELS), start=1):
        suffix = f"-{page}" * (page > 1)
        yield Figure(
            name + suffix,
            caption + " Continued." * (page > 1),
            partial(draw, dict(pairs[start : start + MOST_PANELS])),
        )


def performance(results: Tree) -> Iterator[Block]:
    predictors, titles = results["predictors"], titles_of(results)
    rated = {name: p for name, p in predictors.items() if "roc" in p["curves"]}
    yield Heading("Discrimination")
    if rated:
        yield Figure(
            "roc", "ROC curves. The diagonal is chance.", partial(figures.discrimination, rated)
        )
    yield tables.discrimination(predictors)
    yield Heading("Calibration")
    caption = (
        "Observed against expected risk. Points are groups of patients, with 95% intervals; a "
        "horizontal bar is a published range. Any line is a smooth fit, with its band. The "
        "diagonal is perfect."
    )
    yield from _paged(
        "calibration",
        caption,
        figures.calibration,
        {n: p for n, p in rated.items() if figures.calibration_points(p)},
    )
    with_risk = {name: p for name, p in predictors.items() if "risk_groups" in p}
    yield from tables.calibration(with_risk)
    if without := [p["title"] for name, p in predictors.items() if name not in with_risk]:
        yield Paragraph(
            f"No risk is given for every patient by {', '.join(without)}, so there is no overall "
            "calibration to measure."
        )
    if curves := results["decision_curves"]:
        yield Heading("Decision curves")
        left_out = ", ".join(titles[name] for name in curves["left_out"])
        caption = (
            f"Net benefit, in the {count(curves['n'])} patients common to all curves. The "
            "highest curve at a threshold serves best there."
        )
        caption += f" Left out for want of patients in common: {left_out}." * bool(left_out)
        yield Figure("decision-curve", caption, partial(figures.decision, curves, titles))
    if rated:
        yield Heading("Distribution of risk")
        caption = (
            "Patients with and without the event, at each score or risk. The outer bars of a "
            "continuous scale include all beyond them."
        )
        rows = {name: figures.distribution_rows(p).values() for name, p in rated.items()}
        shown = {name: p for name, p in rated.items() if any(row["n"] for row in rows[name])}
        caption += " Bars with small counts are hidden." * any(
            row["n"] is None for each in rows.values() for row in each
        )
        yield from _paged("distribution", caption, figures.distributions, shown)
        yield from tables.lowest_bands(predictors)


def details(results: Tree) -> Iterator[Block]:
    predictors, titles = results["predictors"], titles_of(results)
    rated = {name: p for name, p in predictors.items() if "roc" in p["curves"]}
    if not rated:
        return
    if (compared := tables.comparisons(results["comparisons"], titles)).rows:
        yield Heading("Comparisons")
        yield compared
    yield Heading("Precision and recall")
    yield Figure(
        "precision-recall",
        "Precision-recall curves. Chance is the event rate.",
        partial(figures.precision_recall, rated),
    )
    if results["decision_curves"]:
        yield Heading("Net benefit")
        yield from tables.net_benefit(results["decision_curves"], titles)
    sections = {found["title"]: list(_cutoffs_and_bands(found)) for found in rated.values()}
    yield from [Heading("Cut-offs, bands and items")] * any(sections.values())
    for title, blocks in sections.items():
        if blocks:
            yield Heading(title, 2)
            yield from blocks


def _cutoffs_and_bands(found: Tree) -> Iterator[Table]:
    yield from [tables.cutoffs(found)] if found["cutoffs"] else ()
    others = (
        tables.rates(found["title"], "band", found["bands"]),
        tables.rates(found["title"], "score", found["levels"]),
        tables.items(found),
    )
    yield from (table for table in others if table.rows)


def groups(results: Tree) -> Iterator[Block]:
    titles = titles_of(results)
    for number, (by, found) in enumerate(results["subgroups"].items(), start=1):
        yield Heading(f"By {by}")
        for measure, name in (("auc", "AUC"), ("observed_expected", "Observed / expected")):
            parts = {
                k: each
                for k, each in found["predictors"].items()
                if measure in each and each[measure]["estimate"].value is not None
            }
            caption = (
                f"{name} by {by}, with 95% intervals. The diamond is the random-effects estimate."
            )
            yield from _paged(
                f"forest-{number}-{measure}",
                caption,
                partial(figures.subgroups, titles=titles, measure=measure),
                parts,
            )
        yield cohort_tables.subgroups(by, found, titles)
    if found := results["stay"]:
        yield Heading("Stay in hospital")
        yield from _paged(
            "stay",
            "In hospital, discharged or dead over 30 days, by risk group.",
            partial(figures.stay, found),
            {name: g for name, g in found["groups"].items() if g["died"][-1].method != HIDDEN},
        )
        yield cohort_tables.stay(found)


def patients(results: Tree) -> Iterator[Block]:
    yield Heading("Patients")
    yield Figure("flow", "The flow of patients.", partial(figures.flow, results["cohort"]))
    yield cohort_tables.completeness(results["predictors"])
    yield cohort_tables.classifiable(results["predictors"])
    yield from (cohort_tables.baseline(by, found) for by, found in results["baseline"].items())


def reading_notes(results: Tree) -> Iterator[Block]:
    if notes := results["cohort"]["notes"]:
        yield Heading("How the file was read", 2)
        yield Bullets(notes)
    yield Heading("Reporting", 2)


def _updating(results: Tree) -> Iterator[Block]:
    if "updating" in results:
        yield Heading("Updating")
        yield Paragraph(
            "Everything above concerns the untouched rules. What follows was fitted on these "
            "patients."
        )
    for name, found in results.get("updating", {}).items():
        title = titles_of(results)[name]
        yield (
            Paragraph(f"{title} was not updated: {found['reason']}.")
            if "reason" in found
            else tables.updating(title, found)
        )
