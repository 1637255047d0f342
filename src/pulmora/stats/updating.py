"""Recalibration: a new intercept, or intercept and slope, corrected for optimism."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from pulmora.cluster import spread
from pulmora.stats import calibration
from pulmora.stats.counts import Counts, count
from pulmora.stats.discrimination import auc
from pulmora.stats.estimate import Estimate, Floats
from pulmora.stats.logistic import LogisticFit, fit_logistic, with_intercept

MEASURES: dict[str, Callable[[Counts], Estimate]] = {
    "auc": auc,
    "brier": calibration.brier,
    "observed_expected": calibration.observed_expected,
    "calibration_intercept": calibration.calibration_intercept,
    "calibration_slope": calibration.calibration_slope,
}
MOST_LEVELS = 2_000


class Update(NamedTuple):
    """The new logit is `intercept` + `slope` × the old logit or score."""

    intercept: Estimate
    slope: Estimate
    apparent: dict[str, Estimate]
    corrected: dict[str, Estimate]
    failed_resamples: int = 0


def _fit(counts: Counts, with_slope: bool) -> tuple[LogisticFit, Floats]:
    x, share = counts.values, counts.events / counts.patients
    design = with_intercept(x)[:, : 1 + with_slope]
    fit = fit_logistic(design, share, counts.patients, offset=0 if with_slope else x)
    return fit, np.r_[fit.coefficients, 1][:2]


def _performance(counts: Counts, line: Floats) -> dict[str, Estimate]:
    order = slice(None, None, 1 if line[1] >= 0 else -1)
    risks = expit(line[0] + line[1] * counts.values)
    updated = Counts(risks[order], counts.events[order], counts.others[order])
    return {name: measure(updated) for name, measure in MEASURES.items()}


def _coarser(counts: Counts) -> Counts:
    """Optimism hardly depends on the finest detail of the scores, and its cost does."""
    group = np.arange(len(counts.values)) * MOST_LEVELS // max(len(counts.values), MOST_LEVELS)
    total, events, others = (
        np.bincount(group, each).astype(float)
        for each in (counts.values * counts.patients, counts.events, counts.others)
    )
    return Counts(total / (events + others), events, others)


def _optimism(counts: Counts, with_slope: bool, copies: Floats) -> dict[str, float] | None:
    """Each measure in one bootstrap sample, less that in the whole. None if it cannot be fitted."""
    events, others = np.split(copies.astype(float), 2)
    drawn = events + others > 0
    sample = Counts(counts.values[drawn], events[drawn], others[drawn])
    if sample.obstacle(needs_spread=with_slope):
        return None
    _, line = _fit(sample, with_slope)
    trained, tested = _performance(sample, line), _performance(counts, line)
    pairs = {name: (trained[name].value, tested[name].value) for name in MEASURES}
    return {name: a - b for name, (a, b) in pairs.items() if a is not None and b is not None}


def recalibrate(
    outcome: ArrayLike,
    linear: ArrayLike,
    *,
    slope: bool = True,
    resamples: int = 200,
    seed: int = 1,
) -> Update:
    """`linear` is the logit of a risk or, if a slope is fitted, any score."""
    counts = count(outcome, linear)
    if reason := counts.obstacle(needs_spread=slope):
        return Update(counts.undefined(reason), counts.undefined(reason), {}, {})
    fit, line = _fit(counts, slope)
    if np.isnan(fit.covariance).any():
        return Update(counts.undefined("the fit did not converge"), Estimate(None), {}, {})
    method = "logistic regression" + " with Firth's correction" * fit.firth
    apparent, coarse = _performance(counts, line), _coarser(counts)
    shares = np.r_[coarse.events, coarse.others] / counts.n
    drawn = np.random.default_rng(seed).multinomial(counts.n, shares, resamples)
    found = list(spread(partial(_optimism, coarse, slope), drawn, workers=1))
    optimism = {name: [f[name] for f in found if f and name in f] for name in MEASURES}
    failed = found.count(None)
    corrected = {
        name: apparent[name].shifted(
            -float(np.mean(gaps)), f"less its optimism in {len(gaps)} bootstrap resamples"
        )
        if len(gaps) >= max(resamples / 2, 1)
        else counts.undefined(apparent[name].reason or "most resamples failed")
        for name, gaps in optimism.items()
    }
    new_slope = fit.estimate(1, method, **counts.sizes) if slope else Estimate(1.0, method="fixed")
    return Update(fit.estimate(0, method, **counts.sizes), new_slope, apparent, corrected, failed)
