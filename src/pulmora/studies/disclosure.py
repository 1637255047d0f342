"""Hiding small cells in a tree of results, for sharing."""

from dataclasses import replace
from typing import Any

from pulmora.stats.estimate import Estimate, undefined

CELLS = ("tp", "fp", "fn", "tn")
CONCEALED = ("n", "events", "summary", "cutoff", *CELLS)
LONE_COUNTS = (
    "missing", "incomplete", "not_applicable", "undetermined", "ungrouped", "without_dates",
    "filtered", "later_visits", "unfitted", "imputed", "outcome_unknown",
)  # fmt: skip
# Tables whose rows add up to a known total, so that one hidden row could be worked out.
ADDING_UP = ("bands", "levels", "groups", "bins", "risk_groups", "cells")


def hide_small(tree: Any, below: int, *, anyway: bool = False, adds_up: bool = False) -> Any:
    """Counts from 1 to `below` − 1 become None, with whatever in their row would give them away."""
    if isinstance(tree, list):
        return [hide_small(each, below) for each in tree]
    if isinstance(tree, Estimate):
        small = _is_small({"n": tree.n, "events": tree.events}, below)
        return _hidden(below) if small else tree
    if not isinstance(tree, dict):
        return tree
    rows = {key: row for key, row in tree.items() if isinstance(row, dict) and key}
    hidden = {key for key, row in rows.items() if _is_small(row, below)}
    others = [key for key, row in rows.items() if key not in hidden and row.get("n")]
    if adds_up and len(hidden) == 1 and others:
        hidden.add(min(others, key=lambda key: rows[key]["n"]))
    conceal = anyway or _is_small(tree, below)
    lone = {key for key in LONE_COUNTS if isinstance(tree.get(key), int) and 0 < tree[key] < below}
    if lone and "rows" in tree:  # the flow of patients, which adds up to it
        lone.add("rows")
    shown: dict[str, Any] = {}
    for key, value in tree.items():
        if conceal and isinstance(value, Estimate):
            shown[key] = _hidden(below)
        elif key in lone or (conceal and key in CONCEALED):
            shown[key] = None
        elif key == "curves" and conceal:
            shown[key] = {}
        else:
            shown[key] = hide_small(
                value, below, anyway=adds_up and key in hidden, adds_up=key in ADDING_UP
            )
    return shown


def _hidden(below: int) -> Estimate:
    return replace(undefined(f"hidden, as it could reveal a count under {below}"), method="hidden")


def _is_small(row: dict[str, Any], below: int) -> bool:
    counts = [row.get(key) for key in ("n", "events", *CELLS)]
    if isinstance(row.get("n"), int) and isinstance(row.get("events"), int):
        counts.append(row["n"] - row["events"])
    return any(isinstance(count, int) and 0 < count < below for count in counts)
