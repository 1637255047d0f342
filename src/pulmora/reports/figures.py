"""The figures of a validation, each drawn from the tree of results alone."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pulmora.reports.numbers import count, interval
from pulmora.reports.style import (
    BLUE,
    GREY,
    ORANGE,
    WIDTH,
    legend_beside,
    line,
    panels,
    short,
    single,
    wrapped,
)
from pulmora.stats import Estimate
from pulmora.studies.performance import Tree


def percent_axes(axes: Axes, which: str = "xy") -> None:
    for name in which:
        getattr(axes, f"{name}axis").set_major_formatter(lambda share, _: f"{100 * share:.4g}")


def forest(
    axes: Axes,
    rows: Sequence[tuple[str, Estimate]],
    guide: float,
    *,
    pooled: bool = False,
    width: int = 20,
) -> None:
    for y, (_, estimate) in enumerate(rows):
        last = pooled and y == len(rows) - 1
        if estimate.value is not None:
            axes.plot(
                [estimate.low or estimate.value, estimate.high or estimate.value],
                [y, y],
                color=ORANGE if last else BLUE,
            )
            axes.plot(estimate.value, y, "D" if last else "o", color=ORANGE if last else BLUE)
    axes.axvline(guide, color=GREY, linewidth=0.7)
    axes.set_yticks(range(len(rows)), [short(label, width) for label, _ in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def discrimination(predictors: dict[str, Tree]) -> Figure:
    height = max(3.5, 0.19 * len(predictors) + 0.7)
    figure, axes = single(height, right=3.6, top=height - 3.25)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.7)
    for position, found in enumerate(predictors.values()):
        roc, label = (
            found["curves"]["roc"],
            f"{short(found['title'], 32)}  {interval(found['auc'])}",
        )
        axes.plot(
            [0, *roc["false_positive_rate"]],
            [0, *roc["sensitivity"]],
            label=label,
            **line(position),
        )
    axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel="1 − specificity", ylabel="Sensitivity")
    figure.legend(
        loc="upper left",
        bbox_to_anchor=(3.45 / WIDTH, 0.98),
        handlelength=3,
        title="AUC (95% interval)",
        alignment="left",
    )
    return figure


def precision_recall(predictors: dict[str, Tree]) -> Figure:
    figure, axes = single(max(3.3, 0.19 * len(predictors) + 0.7), right=3.6)
    for position, found in enumerate(predictors.values()):
        curve, label = (
            found["curves"]["precision_recall"],
            f"{short(found['title'], 32)}  {interval(found['average_precision'])}",
        )
        axes.plot(curve["recall"], curve["precision"], label=label, **line(position))
    axes.set(xlim=(0, 1), ylim=(0, 1.01), xlabel="Recall (sensitivity)", ylabel="Precision (PPV)")
    axes.legend(
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        handlelength=3,
        title="Average precision (95% interval)",
        alignment="left",
    )
    return figure


def calibration_points(found: Tree) -> list[tuple[float, float, Estimate]]:
    """The ends of each group's expected risk, and its observed rate."""
    rows = [(g["risk"], g["risk"], g["rate"]) for g in found.get("risk_groups", {}).values()]
    ranged = [
        (*b["published_range"], b["rate"])
        for b in found["bands"].values()
        if "published_range" in b
    ]
    single_rates = [
        (b["published"], b["published"], b["rate"])
        for b in found["bands"].values()
        if "published" in b
    ]
    return [row for row in rows or ranged or single_rates if row[2].value is not None]


def calibration(predictors: dict[str, Tree]) -> Figure:
    figure, all_axes = panels(len(predictors))
    for axes, found in zip(all_axes, predictors.values(), strict=True):
        points = calibration_points(found)
        top = min(1.08 * max(max(high, rate.high or 0) for _, high, rate in points), 1.02)
        axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.7)
        if curve := found["curves"].get("calibration"):
            axes.fill_between(
                curve["risk"], curve["low"], curve["high"], color=BLUE, alpha=0.15, linewidth=0
            )
            axes.plot(curve["risk"], curve["observed"], color=BLUE)
            top = min(max(top, 1.05 * np.nanmax(curve["risk"])), 1.02)
        low, high, value, below, above = np.array(
            [(a, b, r.value, r.low, r.high) for a, b, r in points]
        ).T
        axes.vlines((low + high) / 2, below, above, color="black", linewidth=0.8)
        axes.hlines(value, low, high, color="black", linewidth=0.8)
        axes.plot((low + high) / 2, value, "o", color="black", markersize=3)
        axes.set(
            xlim=(0, top),
            ylim=(0, top),
            title=short(found["title"]),
            xlabel="Expected, %",
            ylabel="Observed, %",
        )
        percent_axes(axes)
    return figure


def decision(found: Tree, titles: dict[str, str]) -> Figure:
    # A predictor's risks stand for it; one without risks shows each of its cut-offs.
    shown = {
        name: s
        for name, s in found["strategies"].items()
        if name == s["predictor"] or s["predictor"] not in found["strategies"]
    }
    figure, axes = single(max(3.3, 0.175 * len(shown) + 1), right=2.9)
    x, order = found["thresholds"], list(titles)
    earlier: list[str] = []
    axes.plot(x, found["treat_all"], color=GREY, linewidth=2.5, alpha=0.6, label="Treat all")
    axes.axhline(0, color="black", linewidth=0.7, label="Treat none")
    for name, strategy in shown.items():
        predictor = strategy["predictor"]
        style = line(order.index(predictor)) | {
            "linestyle": line(order.index(predictor) + earlier.count(predictor))["linestyle"]
        }
        earlier.append(predictor)
        label = short(titles[predictor], 32) + name.removeprefix(predictor).replace("_", "-")
        axes.plot(x, strategy["net_benefit"], label=short(label, 42), **style)
        if len(shown) == 1:
            axes.fill_between(
                x, strategy["low"], strategy["high"], color=style["color"], alpha=0.15, linewidth=0
            )
    top = max(found["treat_all"][0], *(s["net_benefit"].max() for s in shown.values()), 0.01)
    axes.set(
        xlim=(x[0], x[-1]),
        ylim=(-0.15 * top, 1.08 * top),
        xlabel="Threshold probability, %",
        ylabel="Net benefit",
    )
    percent_axes(axes, "x")
    legend_beside(axes)
    return figure


def distribution_rows(found: Tree) -> dict[str, Tree]:
    return dict(found["levels"] or found["distribution"].get("bins") or found["bands"])


def distributions(predictors: dict[str, Tree]) -> Figure:
    figure, all_axes = panels(len(predictors), tall=1.9, top=0.55)
    for axes, found in zip(all_axes, predictors.values(), strict=True):
        rows = distribution_rows(found)
        events, n = (np.array([row[key] or 0 for row in rows.values()]) for key in ("events", "n"))
        if found["levels"]:
            x = np.array([row["score"] for row in rows.values()])
            width, label = 0.85 * np.diff(np.sort(x)).min(initial=1), "Score"
        elif found["distribution"]:
            low, high = (np.array([row[key] for row in rows.values()]) for key in ("from", "to"))
            x, width, label = (
                (low + high) / 2,
                0.9 * (high[0] - low[0]),
                found["distribution"]["of"].capitalize(),
            )
        else:
            x, width, label = np.arange(len(rows)), 0.8, ""
            axes.set_xticks(
                x,
                [name.replace("intermediate", "int.").replace("_", "\n") for name in rows],
                fontsize=7,
            )
        # One outline for all the bars is many times quicker to draw than a patch for each.
        order = np.argsort(x)
        edges = np.column_stack([x[order] - width / 2, x[order] + width / 2]).ravel()
        for heights, colour, name in ((n, "#9ecae1", "No event"), (events, "#8c2d04", "Event")):
            steps = np.column_stack([heights[order], np.zeros(len(x))]).ravel()[:-1]
            axes.stairs(steps, edges, fill=True, color=colour, label=name)
        axes.set(title=short(found["title"]), xlabel=label, ylabel="Patients")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="upper right", ncols=2)
    return figure


def subgroups(found: dict[str, Tree], titles: dict[str, str], measure: str) -> Figure:
    groups = max(len(each["groups"]) for each in found.values())
    figure, all_axes = panels(len(found), tall=0.95 + 0.14 * (groups + 1), left=0.95)
    for axes, (name, each) in zip(all_axes, found.items(), strict=True):
        rows = [(short(group, 12), row[measure]) for group, row in each["groups"].items()]
        forest(
            axes,
            [*rows, ("Pooled", each[measure]["estimate"])],
            0.5 if measure == "auc" else 1,
            pooled=True,
        )
        axes.set(
            title=short(titles[name], 20),
            xlabel="AUC" if measure == "auc" else "Observed / expected",
        )
    return figure


def stay(found: Tree, groups: dict[str, Tree]) -> Figure:
    figure, all_axes = panels(len(groups), tall=1.9, top=0.55)
    colours = {"died": "#8c2d04", "in_hospital": "#fdd49e", "discharged": "#4292c6"}
    for axes, (name, group) in zip(all_axes, groups.items(), strict=True):
        shares = [
            [np.nan if e.value is None else e.value for e in group[state]] for state in colours
        ]
        labels = [state.replace("_", " ").capitalize() for state in colours]
        axes.stackplot(
            found["days"], *shares, colors=list(colours.values()), labels=labels, step="post"
        )
        axes.set(
            xlim=(0, found["days"][-1]),
            ylim=(0, 1),
            title=short(name),
            xlabel="Days",
            ylabel="Patients, %",
        )
        percent_axes(axes, "y")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="upper right", ncols=3)
    return figure


def flow(cohort: Tree) -> Figure:
    figure, axes = single(2.3, left=0.2)
    axes.set_axis_off()
    steps, box = (
        cohort["flow"],
        {"boxstyle": "square,pad=0.7", "facecolor": "white", "linewidth": 0.8},
    )
    axes.text(0.3, 0.88, f"{count(steps['rows'])} rows read", ha="center", va="center", bbox=box)
    left_out = (
        f"{count(steps['filtered'])} removed by filters\n{count(steps['outcome_unknown'])} "
        "with an unknown outcome"
    ) + f"\n{count(steps['later_visits'])} later visits" * (steps["later_visits"] != 0)
    axes.text(0.5, 0.45, left_out, va="center", bbox=box)
    analysed = (
        f"{count(cohort['n'])} patients analysed\n{count(cohort['events'])} with the outcome "
        f"({wrapped(short(cohort['outcome'], 60), 60)})"
    )
    axes.text(0.3, -0.05, analysed, ha="center", va="center", bbox=box)
    for start, end in (((0.3, 0.79), (0.3, 0.09)), ((0.3, 0.45), (0.485, 0.45))):
        axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "linewidth": 0.8})
    return figure
