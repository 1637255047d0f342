"""The command that develops a model."""

from typing import Annotated, Any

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
from pulmora.cli.studies import (
    By,
    Cutoff,
    Event,
    FirstVisits,
    Folder,
    HideBelow,
    Name,
    OutcomeColumns,
    SiteColumn,
    Thresholds,
    show_study,
    study_options,
)
from pulmora.cli.terminal import progress

Workers = Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: every core.")]


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@reads_cohort
def develop(
    cohort: CohortFile,
    output: Folder,
    reading: dict[str, Any],
    recipe: Annotated[
        str, _option("NAME", "logistic, points, rule-out, auc-weights, lasso, two-step or compare.")
    ],
    outcome: OutcomeColumns = None,
    event: Event = None,
    predictors: Annotated[
        str | None, _option("A,B", "Default: all but the outcome, site and ids.")
    ] = None,
    site: SiteColumn = None,
    by: By = None,
    rules: Rules = None,
    model: Model = None,
    validation: Annotated[
        str, _option("SCHEME", "cross-validation, bootstrap, hold-out, date or site.")
    ] = "cross-validation",
    folds: Annotated[int, _option("N", "Of the cross-validation.")] = 10,
    repeats: Annotated[int | None, _option("N", "Of the cross-validation or bootstrap.")] = None,
    bootstraps: Annotated[int, _option("N", "For the optimism correction.")] = 200,
    date: Annotated[str | None, _option("COLUMN", "To validate by date.")] = None,
    prevalence: Annotated[
        float | None, _option("0.25", "The true one, if sampled by outcome.")
    ] = None,
    max_missing: Annotated[
        float | None, _option("0.1", "Drop predictors missing more often.")
    ] = None,
    spline: Annotated[str | None, _option("A,B", "logistic: enter these as splines.")] = None,
    force: Annotated[str | None, _option("A,B", "points: pass these through the screen.")] = None,
    cut: Annotated[
        list[str] | None, _option("NAME=<50|>100", "points: a measurement's limits.")
    ] = None,
    points: Annotated[list[str] | None, _option("NAME=2", "points: an item's points.")] = None,
    deaths: Annotated[str | None, _option("COLUMN", "points: count deaths by score.")] = None,
    sensitivity: Annotated[
        float | None, _option("0.98", "points, rule-out: the low cut-off's.")
    ] = None,
    specificity: Annotated[
        float | None, _option("0.95", "points, auc-weights: see the manual.")
    ] = None,
    mixing: Annotated[float | None, _option("0.5", "rule-out: 1 is the LASSO.")] = None,
    without: Annotated[str | None, _option("A,B", "rule-out: also refit without each.")] = None,
    sign: Annotated[list[str] | None, _option("NAME=-", "auc-weights: a weight's sign.")] = None,
    aim: Annotated[str | None, _option("auc|sensitivity", "auc-weights: what to maximise.")] = None,
    keep: Annotated[int | None, _option("N", "two-step: the features to keep.")] = None,
    trials: Annotated[int | None, _option("N", "two-step: tuning trials for each learner.")] = None,
    learner: Annotated[str | None, _option("NAME", "two-step, compare: keep this one.")] = None,
    thresholds: Thresholds = None,
    cutoff: Cutoff = None,
    first_visits: FirstVisits = False,
    name: Name = None,
    hide_below: HideBelow = 0,
    profile: Profile = None,
    assume_absent: AssumeAbsent = False,
    seed: Seed = 1,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Develop a model by one of the papers' methods, validate it, and save it for use."""
    options = study_options(locals())
    for key in ("cut", "points", "sign"):
        options[key] = (
            dict(pair(text, f"--{key} NAME=VALUE") for text in options[key] or ()) or None
        )
    with progress("Developing") as advance:
        study = pulmora.develop(**options, progress=advance)
    show_study(study, output)
