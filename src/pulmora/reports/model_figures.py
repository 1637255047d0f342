"""The figures of a development."""

import numpy as np
from matplotlib.figure import Figure

from pulmora.reports.figures import forest, percent_axes
from pulmora.reports.numbers import count
from pulmora.reports.style import BLUE, GREY, ORANGE, legend_beside, line, panels, short, single
from pulmora.studies.performance import Tree

MOST_BARS = 42


def path(found: Tree) -> Figure:
    figure, axes = single(3.2, right=2.2)
    x, lines = np.log10(found["penalties"]), found["standardised"]
    largest = sorted(lines, key=lambda label: -abs(lines[label][-1]))
    for position, label in enumerate(largest):
        style = (
            {"label": short(label), **line(position)}
            if position < 12
            else {"color": GREY, "linewidth": 0.5}
        )
        axes.plot(x, lines[label], **style)
    axes.axvline(np.log10(found["chosen"]), color="black", linewidth=0.8, label="Penalty chosen")
    axes.set(xlabel="log₁₀ of the penalty", ylabel="Coefficient, per SD")
    axes.invert_xaxis()
    legend_beside(axes)
    return figure


def standardised(equation: Tree) -> Figure:
    rows = [
        (label, row["standardised"]) for label, row in equation.items() if "standardised" in row
    ]
    rows = sorted(rows, key=lambda row: -abs(row[1].value))[:MOST_BARS]
    figure, axes = single(0.8 + 0.2 * len(rows), left=2.2, right=1.2)
    forest(axes, rows, 0, width=32)
    axes.set_xlabel("Change in log odds for one SD")
    return figure


def bars(
    values: dict[str, float], label: str, marked: set[str], *, as_percent: bool = False
) -> Figure:
    """Marked bars are dark and the rest light, which survives printing in grey."""
    shown = dict(sorted(values.items(), key=lambda each: -each[1])[:MOST_BARS])
    figure, axes = single(0.8 + 0.16 * len(shown), left=2.2, right=1.2)
    axes.barh(
        range(len(shown)),
        list(shown.values()),
        color=[BLUE if name in marked else "#c6d4de" for name in shown],
    )
    axes.set_yticks(range(len(shown)), [short(name, 32) for name in shown], fontsize=7)
    axes.set(xlabel=label, ylim=(len(shown) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)
    if as_percent:
        percent_axes(axes, "x")
    return figure


def points_card(points: dict[str, int], bands: list[str]) -> Figure:
    rows = len(points) + len(bands) + 2
    figure, axes = single(0.7 + 0.24 * rows, left=1.3, right=1.3)
    axes.set_axis_off()
    axes.set(xlim=(0, 1), ylim=(rows - 0.5, -0.7))
    cells = [
        ("Finding", "Points"),
        *((f"☐  {short(item, 50)}", f"{n:+d}".replace("-", "−")) for item, n in points.items()),
        ("Total", ""),
    ]
    for y, (left, right) in enumerate([*cells, *((band, "") for band in bands)]):
        weight = "bold" if y in (0, len(cells) - 1) else "normal"
        axes.text(0, y, left, va="center", fontsize=9, weight=weight)
        axes.text(1, y, right, va="center", ha="right", fontsize=9, weight=weight)
    axes.hlines(
        [-0.55, 0.5, len(cells) - 1.5, len(cells) - 0.5], 0, 1, color="black", linewidth=0.8
    )
    return figure


def elimination(trace: list[Tree]) -> Figure:
    figure, axes = single(0.9 + 0.2 * len(trace), left=2.4, right=1.2)
    axes.plot([step["auc"] for step in trace], range(len(trace)), "o-", color=BLUE)
    labels = [
        f"drop {short(step['dropped'], 28)}" if step["dropped"] else "all variables"
        for step in trace
    ]
    axes.set_yticks(range(len(trace)), labels)
    axes.set(xlabel="Inner 10-fold AUC", ylim=(len(trace) - 0.5, -0.5))
    axes.locator_params("x", nbins=5)
    axes.ticklabel_format(axis="x", useOffset=False)
    return figure


def misses(predictors: dict[str, Tree]) -> Figure:
    figure, axes = single(3.3, right=2.9)
    for position, found in enumerate(predictors.values()):
        roc = found["curves"]["roc"]
        axes.plot(
            1 - roc["false_positive_rate"],
            1 - roc["sensitivity"],
            label=short(found["title"], 36),
            **line(position),
        )
    axes.set(
        xlim=(0, 1), ylim=(0, 0.2), xlabel="True-negative rate, %", ylabel="False-negative rate, %"
    )
    percent_axes(axes)
    legend_beside(axes)
    return figure


def surface(found: Tree) -> Figure:
    figure, axes = single(3.6, left=1.7, right=1.3)
    heights = np.array(found["surface"])
    grid, (first, second, third) = (
        np.linspace(0, 1, len(heights)),
        (short(each, 18) for each in found["labels"]),
    )
    filled = axes.contourf(grid, grid, heights, 14, cmap="viridis")
    figure.colorbar(
        filled,
        figure.add_axes((0.835, 0.14, 0.02, 0.82)),
        label="AUC" if found["aim"] == "auc" else "Sensitivity",
    )
    axes.plot(
        *found["peak"], "*", color=ORANGE, markersize=12, markeredgecolor="black", clip_on=False
    )
    axes.set(
        xlabel=f"Weight of {first}", ylabel=f"Share of the rest that goes to\n{second}, not {third}"
    )
    return figure


def surfaces(found: Tree) -> Figure:
    figure, all_axes = panels(len(found["surfaces"]), tall=2.0)
    heights = np.array(list(found["surfaces"].values()))
    grid = np.linspace(0, 1, heights.shape[1])
    levels = np.linspace(heights.min(), heights.max() + 1e-6, 16)
    for axes, order, own in zip(all_axes, found["surfaces"], heights, strict=True):
        axes.contourf(grid, grid, own, levels, cmap="viridis")
        title = f"Order {order}: R² {found['r_squared'][order]:.4f}"
        axes.set(title=title, xlabel="First weight", ylabel="Share of the rest")
    return figure


def confusion(table: Tree) -> Figure:
    figure, (axes,) = panels(1, tall=1.9, left=1.0)
    cells = [[table["tp"], table["fp"]], [table["fn"], table["tn"]]]
    axes.pcolormesh([[1, 0], [0, 1]], cmap="Blues", vmin=-0.15, vmax=2.5, edgecolors="white")
    for row, column in np.ndindex(2, 2):
        axes.text(
            column + 0.5,
            row + 0.5,
            count(cells[row][column]),
            ha="center",
            va="center",
            fontsize=13,
        )
    axes.set_xticks([0.5, 1.5], ["Event", "No event"])
    axes.set_yticks([0.5, 1.5], ["Positive", "Negative"])
    axes.set(ylim=(2, 0), xlabel="Outcome", ylabel="Model")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


def instability(found: Tree) -> Figure:
    figure, (axes,) = panels(1)
    axes.fill_between(
        found["risk"], found["low"], found["high"], color=BLUE, alpha=0.2, linewidth=0
    )
    axes.plot(found["risk"], found["risk"], "o-", color=BLUE, markersize=2.5)
    axes.set(xlabel="Risk by the final model, %", ylabel="Risk by the resamples' models, %")
    percent_axes(axes)
    return figure
