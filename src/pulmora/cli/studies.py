"""The commands that validate, and repeat a study."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import pulmora
from pulmora.cli.options import (
    AssumeAbsent,
    CohortFile,
    Model,
    Profile,
    Rules,
    Scheduler,
    Seed,
    pair,
    reads_cohort,
)
from pulmora.cli.terminal import note, progress, show

if TYPE_CHECKING:
    from pulmora.workflows.study import Study


def _columns(help: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help)


Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The study's folder.")]
OutcomeColumns = Annotated[list[str] | None, _columns("Repeat for a composite: any of them.")]
Event = Annotated[
    str | None, typer.Option(metavar="VALUE", help="The event's value, unless it is yes or 1.")
]
SiteColumn = Annotated[str | None, _columns("The hospital of each patient.")]
By = Annotated[list[str] | None, _columns("Report subgroups of this column.")]
Thresholds = Annotated[
    str | None, typer.Option(metavar="LOW,HIGH", help="The range of the decision curves.")
]
Cutoff = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=0.5", help="Report a rule, marker or model at this cut-off too."),
]
FirstVisits = Annotated[
    bool, typer.Option("--first-visits", help="Keep only each patient's first row.")
]
HideBelow = Annotated[int, typer.Option(metavar="N", help="Hide smaller counts, for sharing.")]
Name = Annotated[str | None, typer.Option(metavar="ID", help="The saved model's id.")]


def study_options(given: dict[str, Any]) -> dict[str, Any]:
    """A command's arguments, as its Python function takes them."""
    cutoffs: dict[str, list[str]] = {}
    for name, values in (pair(text, "--cutoff NAME=VALUE") for text in given["cutoff"] or ()):
        cutoffs.setdefault(name, []).extend(values.split(","))
    thresholds = given["thresholds"] and given["thresholds"].split(",")
    options = given | given["reading"] | {"thresholds": thresholds, "cutoff": cutoffs or None}
    return {key: value for key, value in options.items() if key != "reading"}


def show_study(study: Study, folder: Path) -> None:
    for text in study["cohort"]["notes"]:
        note(text)
    show("\n\n".join(study.document.summary))
    note(
        f"\nWrote {folder / 'report.html'}, with report.docx, results.json, study.toml"
        + "".join(f", {name}" for name in study.models)
    )


@reads_cohort
def validate(
    cohort: CohortFile,
    output: Folder,
    reading: dict[str, Any],
    outcome: OutcomeColumns = None,
    event: Event = None,
    rules: Rules = None,
    model: Model = None,
    marker: Annotated[list[str] | None, _columns("Any number; higher means riskier.")] = None,
    risk: Annotated[list[str] | None, _columns("Probabilities, from 0 to 1.")] = None,
    risk_percent: Annotated[list[str] | None, _columns("Risks from 0 to 100.")] = None,
    site: SiteColumn = None,
    by: By = None,
    interval: Annotated[
        str, typer.Option(metavar="delong|bootstrap", help="Of the AUC.")
    ] = "delong",
    sensitivity: Annotated[
        float | None, typer.Option(metavar="0.98", help="Find the cut-off for it.")
    ] = None,
    thresholds: Thresholds = None,
    cutoff: Cutoff = None,
    first_visits: FirstVisits = False,
    impute: Annotated[
        int | None, typer.Option(metavar="SETS", help="Impute missing values.")
    ] = None,
    update: Annotated[
        str | None,
        typer.Option(metavar="intercept|slope", help="Recalibrate, and save as a model."),
    ] = None,
    name: Name = None,
    hide_below: HideBelow = 0,
    profile: Profile = None,
    assume_absent: AssumeAbsent = False,
    seed: Seed = 1,
    scheduler: Scheduler = None,
) -> None:
    """Validate rules, models, markers and risks on a cohort, and write a report."""
    options = study_options(locals())
    with progress("Validating") as advance:
        study = pulmora.validate(**options, progress=advance)
    show_study(study, output)


def repeat(
    study: Annotated[
        Path,
        typer.Argument(metavar="STUDY", help="A study.toml, or a paper as 'simulate' names it."),
    ],
    output: Folder,
    cohort: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run it on this cohort.")
    ] = None,
    mapping: Annotated[
        Path | None, typer.Option(metavar="FILE", help="How to read that cohort.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Run a saved study again, or a paper's whole analysis."""
    with progress("Repeating") as advance:
        found = pulmora.repeat(
            study,
            cohort=cohort,
            mapping=mapping,
            output=output,
            scheduler=scheduler,
            progress=advance,
        )
    if isinstance(found, dict):
        show(repr(found))
        note(f"\nWrote {output / 'index.html'}, and a folder for each step")
    else:
        show_study(found, output)
