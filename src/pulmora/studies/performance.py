"""One predictor's performance, as a tree of counts and estimates."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from pulmora import stats
from pulmora.engine.explanation import figure
from pulmora.engine.rule import Band, Score
from pulmora.errors import InputError
from pulmora.stats.estimate import Flags, Floats, Test
from pulmora.studies.predictors import Prediction

Tree: TypeAlias = dict[str, Any]

# Curves are kept on a grid, so that they hold no patient's value and imputations can be averaged.
GRID = np.linspace(0, 1, 401)
MOST_LEVELS = 26
BINS = 20
CALIBRATION = {
    "brier": stats.brier,
    "observed_expected": stats.observed_expected,
    "calibration_intercept": stats.calibration_intercept,
    "calibration_slope": stats.calibration_slope,
}


@dataclass(frozen=True)
class Settings:
    interval: Literal["delong", "bootstrap"] = "delong"
    sensitivity: float | None = None
    seed: int = 1
    stated: dict[str, list[float]] = field(default_factory=dict)  # cut-offs, by predictor
    # Chosen in the first imputed set and held in the others, so that all describe one cut-off.
    chosen: dict[tuple[str, str], float] = field(default_factory=dict)


def rate(outcome: Flags) -> Tree:
    n, events = len(outcome), int(outcome.sum())
    return {"n": n, "events": events, "rate": stats.proportion(events, n)}


def performance(prediction: Prediction, everyone: Flags, settings: Settings) -> Tree:
    chosen = prediction.complete
    outcome, score = everyone[chosen], prediction.score[chosen]
    counts = stats.count(outcome, score)
    applicable = len(everyone) if prediction.applies is None else int(prediction.applies.sum())
    found: Tree = {
        "title": prediction.title,
        **rate(outcome),
        "not_applicable": len(everyone) - applicable,
        "incomplete": applicable - len(outcome),
        "lacking": prediction.lacking,
        "auc": stats.auc(counts, method=settings.interval, seed=settings.seed),
        "average_precision": stats.precision_recall_area(counts),
        "precision_recall_area": stats.precision_recall_area(counts, interpolate=True),
        "brier_null": stats.null_brier(counts),
        "curves": {} if counts.obstacle() else _curves(counts),
    }
    if prediction.risk is None:
        found |= dict.fromkeys(CALIBRATION, counts.undefined(prediction.no_risk))
        found |= dict.fromkeys(
            ("spiegelhalter", "hosmer_lemeshow"), Test(None, None, "", reason=prediction.no_risk)
        )
    else:
        risks = stats.count(outcome, prediction.risk[chosen])
        found |= {name: measure(risks) for name, measure in CALIBRATION.items()}
        found["spiegelhalter"] = stats.spiegelhalter(risks)
        found["hosmer_lemeshow"] = stats.hosmer_lemeshow(risks, development=prediction.apparent)
        found["risk_groups"] = {
            str(number): {
                "risk": group.risk,
                "n": group.observed.n,
                "events": group.observed.events,
                "rate": group.observed,
            }
            for number, group in enumerate(
                stats.calibration_groups(risks, groups=min(max(risks.total_events // 5, 3), 10))
                if risks.n
                else (),
                1,
            )
        }
        if curve := stats.calibration_curve(risks):
            found["curves"]["calibration"] = curve._asdict()
    found["cutoffs"] = _cutoffs(prediction, everyone, counts, settings)
    found["bands"] = _bands(prediction, everyone, chosen)
    found["levels"] = _levels(prediction, everyone, counts)
    found["distribution"] = (
        _distribution(prediction, everyone) if counts.n and not found["levels"] else {}
    )
    found["items"] = {text: _item(outcome, has[chosen]) for text, has in prediction.items.items()}
    if found["incomplete"] and prediction.extremes:
        found["classifiable"] = _classifiable(prediction, everyone)
    return found


def _curves(counts: stats.Counts) -> Tree:
    roc, recall = stats.roc_curve(counts), stats.precision_recall_curve(counts)
    reached = np.minimum(
        np.searchsorted(recall.recall, np.maximum(GRID - 1e-12, 1e-12)), len(recall.recall) - 1
    )
    return {
        "roc": {
            "false_positive_rate": GRID,
            "sensitivity": np.interp(GRID, 1 - roc.specificity, roc.sensitivity),
        },
        "precision_recall": {"recall": GRID, "precision": recall.precision[reached]},
    }


def _cutoffs(
    prediction: Prediction, everyone: Flags, counts: stats.Counts, settings: Settings
) -> Tree:
    found: Tree = {}
    if counts.obstacle(needs_spread=False):
        return found
    chosen = prediction.complete
    for position, label in prediction.band_cutoffs.items():
        table = stats.confusion(everyone[chosen], prediction.band[chosen], cutoff=position)
        found[label] = {"chosen_on_these_data": False, **table.measures()}
    of_risk = prediction.risk is not None and (prediction.rule is None or prediction.rule.link)
    values = prediction.risk if of_risk and prediction.risk is not None else prediction.score
    for cut in settings.stated.get(prediction.name, ()):
        if of_risk and not 0 <= cut <= 1:
            raise InputError(f"--cutoff for {prediction.name} is a risk. Give it from 0 to 1.")
        table = stats.confusion(everyone[chosen], values[chosen], cutoff=cut)
        label = "risk " * bool(of_risk) + f"≥ {cut:.15g}"
        found[label] = {"chosen_on_these_data": False, **table.measures()}
    if (
        prediction.cutoffs_are_fixed
        or counts.obstacle()
        or not (prediction.rule is None or isinstance(prediction.rule, Score))
    ):
        return found
    cuts = {"Youden": stats.youden_cutoff(counts)}
    if target := settings.sensitivity:
        cuts[f"for {figure(100 * target)}% sensitivity"] = stats.cutoff_for_sensitivity(
            counts, sensitivity=target
        )
    for label, best in cuts.items():
        cut = settings.chosen.setdefault((prediction.name, label), best)
        measures = stats.confusion(counts, cutoff=cut).measures()
        found[label] = {"cutoff": cut, "chosen_on_these_data": True, **measures}
    return found


def _published(band: Band | None) -> Tree:
    keys = {
        "published": "risk",
        "published_validation": "risk_validation",
        "published_range": "risk_range",
    }
    return {
        key: getattr(band, name)
        for key, name in keys.items()
        if getattr(band, name, None) is not None
    }


def _bands(prediction: Prediction, everyone: Flags, among: Flags) -> Tree:
    rule, total = prediction.rule, int(among.sum())
    declared = {band.name: band for band in (rule.bands if isinstance(rule, Score) else ())}
    found = {}
    for position, name in enumerate(prediction.band_names):
        row = rate(everyone[among & (prediction.band == position)])
        found[name] = (
            row | {"share": stats.proportion(row["n"], total)} | _published(declared.get(name))
        )
    return found


def _levels(prediction: Prediction, everyone: Flags, counts: stats.Counts) -> Tree:
    """A points score, level by level, beside the rate published for each."""
    rule = prediction.rule
    if (
        not isinstance(rule, Score)
        or len(counts.values) > MOST_LEVELS
        or np.any(counts.values % 0.5)
    ):
        return {}
    found = {}
    for value in counts.values:
        here = prediction.complete & (prediction.score == value)
        risk = {} if prediction.risk is None else {"published": float(prediction.risk[here][0])}
        found[figure(value)] = {"score": float(value), **rate(everyone[here]), **risk}
    return found


def _distribution(prediction: Prediction, everyone: Flags) -> Tree:
    if prediction.rule is not None and not isinstance(prediction.rule, Score):
        return {}
    of_risk = (
        prediction.risk is not None
        and len(np.unique(prediction.risk[prediction.complete][:1000])) > 5
    )
    values: Floats = (
        prediction.risk if of_risk and prediction.risk is not None else prediction.score
    )[prediction.complete]
    # The outer bins are open, so that no edge is one patient's value.
    low, high = (float(f"{x:.2g}") for x in np.quantile(values, [0.01, 0.99]))
    edges = np.linspace(0 if of_risk else low, max(high, low + 1e-3), BINS + 1)
    index = np.clip(np.searchsorted(edges, values, "right") - 1, 0, BINS - 1)
    patients, events = (
        np.bincount(index, minlength=BINS),
        np.bincount(index[everyone[prediction.complete]], minlength=BINS),
    )
    bins = {
        str(i + 1): {
            "from": float(edges[i]),
            "to": float(edges[i + 1]),
            "n": int(patients[i]),
            "events": int(events[i]),
        }
        for i in range(BINS)
    }
    return {"of": "risk" if of_risk else "score", "bins": bins}


def _item(outcome: Flags, has: Flags) -> Tree:
    others = outcome[~has]
    row = rate(outcome[has])
    return row | {
        "relative_risk": stats.ratio(row["events"], row["n"], int(others.sum()), len(others))
    }


def _classifiable(prediction: Prediction, everyone: Flags) -> Tree:
    """Everyone whose band is certain, and the best and worst that the rest could do to it."""
    assert (
        prediction.applies is not None
        and prediction.extremes
        and prediction.may_be_lowest is not None
    )
    applies, (low, high) = prediction.applies, prediction.extremes
    outcome = everyone[applies]
    certain = applies & ((prediction.band >= 0) if prediction.band_names else (low == high))
    found = {
        **rate(everyone[certain]),
        "undetermined": int(np.sum(applies & ~certain)),
        "bands": _bands(prediction, everyone, certain),
        "auc_best": stats.auc(outcome, np.where(everyone, high, low)[applies]),
        "auc_worst": stats.auc(outcome, np.where(everyone, low, high)[applies]),
    }
    if prediction.band_names:
        lowest, open_ = (
            certain & (prediction.band == 0),
            applies & ~certain & prediction.may_be_lowest,
        )
        found["lowest_band_best"] = rate(everyone[lowest | (open_ & ~everyone)])
        found["lowest_band_worst"] = rate(everyone[lowest | (open_ & everyone)])
    return found
