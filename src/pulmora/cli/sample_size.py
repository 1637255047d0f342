"""The command that plans a study's size."""

from typing import Annotated, Any

import typer

from pulmora.cli.terminal import show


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
