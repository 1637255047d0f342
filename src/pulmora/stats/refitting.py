"""Compiled sums for fits that are repeated in every resample."""

import numpy as np
from numpy.typing import NDArray

from pulmora.stats.compiled import compiled
from pulmora.stats.estimate import Floats
from pulmora.stats.logistic import fit_logistic, with_intercept

BLOCK = 512  # rows, few enough to stay in the processor's cache


def cross_products(design: Floats, weights: Floats) -> Floats:
    """X'WX. On so few columns, the matrix library takes several times as long."""
    return _products(np.ascontiguousarray(design.T, float), np.ascontiguousarray(weights, float))


@compiled
def _products(columns: Floats, weights: Floats) -> Floats:
    size, weighted = len(columns), np.empty(BLOCK)
    found = np.zeros((size, size))
    for start in range(0, len(weights), BLOCK):
        part = weights[start : start + BLOCK]
        for j in range(size):
            own = columns[j, start : start + BLOCK]
            for i in range(len(part)):
                weighted[i] = own[i] * part[i]
            for k in range(j + 1):
                other, total = columns[k, start : start + BLOCK], 0.0
                for i in range(len(part)):
                    total += weighted[i] * other[i]
                found[j, k] = found[k, j] = found[j, k] + total
    return found


def optimism(outcome: Floats, logit: Floats, risk: Floats, copies: Floats) -> Floats:
    """Harrell's: the AUC, Brier score and slope in a bootstrap sample, less those in everyone."""
    if np.isnan(logit).any():
        outcome, logit, risk, copies = (x[~np.isnan(logit)] for x in (outcome, logit, risk, copies))
    order, slope = np.argsort(logit), np.nan
    if logit[order[0]] < logit[order[-1]]:  # in its own sample the slope is 1
        fit = fit_logistic(
            with_intercept(logit), outcome, start=np.array([0.0, 1.0]), firth="never",
            tolerance=1e-3, products=cross_products,
        )  # fmt: skip
        slope = np.nan if fit.separated else fit.coefficients[1]
    return np.append(_gaps(order, outcome, logit, risk, copies), 1 - slope)


@compiled
def _gaps(
    order: NDArray[np.intp], outcome: Floats, logit: Floats, risk: Floats, copies: Floats
) -> Floats:
    found = np.zeros(2)
    for sign in (1, -1):  # the sample, and then everyone
        events = others = tied_events = tied_others = pairs = error = 0.0
        last = np.nan
        for i in order:
            if logit[i] != last:
                last, tied_events, tied_others = logit[i], 0.0, 0.0
            weight = copies[i] if sign > 0 else 1.0
            event, other = weight * outcome[i], weight * (1 - outcome[i])
            pairs += event * (others - tied_others / 2) + other * tied_events / 2
            events, others = events + event, others + other
            tied_events, tied_others = tied_events + event, tied_others + other
            error += weight * (outcome[i] - risk[i]) ** 2
        found[0] += sign * pairs / (events * others)
        found[1] += sign * error / (events + others)
    return found
