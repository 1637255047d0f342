"""The commands that run and plan studies."""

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
HideBelow = Annotated[int, typer.Option(metavar="N", help="Hide smaller counts, for sharing.")]
Name = Annotated[str | None, typer.Option(metavar="ID", help="The saved model's id.")]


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
    options = dict(locals())
    options |= options.pop("reading") | {"thresholds": thresholds and thresholds.split(",")}
    with progress("Validating") as advance:
        study = pulmora.validate(**options, progress=advance)
    show_study(study, output)


def repeat(
    study: Annotated[Path, typer.Argument(metavar="STUDY", help="A study.toml.")],
    output: Folder,
    cohort: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run it on this cohort.")
    ] = None,
) -> None:
    """Run a saved study again."""
    with progress("Repeating") as advance:
        found = pulmora.repeat(study, cohort=cohort, output=output, progress=advance)
    show_study(found, output)


def sample_size(
    prevalence: Annotated[float, typer.Option(metavar="0.056", help="The expected event rate.")],
    auc: Annotated[float, typer.Option(metavar="0.75", help="The expected AUC.")],
    parameters: Annotated[
        int | None, typer.Option(metavar="N", help="Candidate parameters, to develop a model.")
    ] = None,
    patients: Annotated[int | None, typer.Option(metavar="N", help="Show their precision.")] = None,
    auc_width: Annotated[float, typer.Option(help="Of the 95% interval.")] = 0.1,
    slope_width: Annotated[float, typer.Option(help="Of the 95% interval.")] = 0.2,
    observed_expected_width: Annotated[float, typer.Option(help="Of the 95% interval.")] = 0.2,
) -> None:
    """How many patients a validation or a new model needs."""
    from pulmora import stats
    from pulmora.bedside.display import grid, heading

    def sizes(title: str, needed: dict[str, int], labels: list[str]) -> list[Any]:
        rows = [
            [label, f"{n:,} patients", f"{n * prevalence:,.0f} events"]
            for label, n in zip(labels, needed.values(), strict=True)
        ]
        return [
            heading(
                f"{title}: {max(n for key, n in needed.items() if key != 'peduzzi'):,} patients"
            ),
            grid(rows),
        ]

    names, widths = (
        ["AUC", "calibration slope", "observed/expected"],
        [auc_width, slope_width, observed_expected_width],
    )
    needed = stats.validation_size(
        prevalence,
        auc,
        auc_width=auc_width,
        slope_width=slope_width,
        observed_expected_width=observed_expected_width,
    )
    parts = sizes(
        "To validate (Riley)",
        needed,
        [f"{n} within ±{w / 2:g}" for n, w in zip(names, widths, strict=True)],
    )
    if min(needed.values()) * min(prevalence, 1 - prevalence) < 100:
        parts.append("  Sizes with under 100 events or non-events rest on rough approximations.")
    if patients is not None:
        halves = stats.expected_precision(patients, prevalence, auc).values()
        parts += [
            heading(f"With {patients:,} patients"),
            grid([[n, f"±{h:.2f}"] for n, h in zip(names, halves, strict=True)]),
        ]
    if parameters is not None:
        labels = [
            "shrinkage of 10% at most",
            "optimism in R² of 0.05 at most",
            "overall risk within ±0.05",
            "Peduzzi's 10 events a parameter, for comparison",
        ]
        parts += sizes(
            "To develop (Riley)", stats.development_size(prevalence, parameters, auc=auc), labels
        )
    show(*parts)
