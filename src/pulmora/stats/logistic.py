"""Logistic regression by Newton's method, with Firth's correction under separation."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from pulmora.stats.estimate import Estimate, Floats, Test, normal_test, wald

MOST_STEPS = 35
LONGEST_STEP = 3  # in the logit, as a root mean square
Products = Callable[[Floats, Floats], Floats]  # X'WX


class LogisticFit(NamedTuple):
    coefficients: Floats
    covariance: Floats
    separated: bool = False  # the likelihood has no maximum
    firth: bool = False

    @property
    def se(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def estimate(self, position: int, method: str, **counts: int) -> Estimate:
        return wald(self.coefficients[position], self.se[position], method, "identity", **counts)

    def test(self, position: int) -> Test:
        return normal_test(self.coefficients[position] / self.se[position], "Wald")


def with_intercept(*columns: Floats) -> Floats:
    """A design matrix from columns or blocks of columns."""
    return np.ascontiguousarray(
        np.vstack([np.ones(len(columns[0])), *(each.T for each in columns)])
    ).T


def _products(design: Floats, weights: Floats) -> Floats:
    return design.T @ (design * weights[:, None])


def fit_logistic(
    design: Floats,
    outcome: Floats,
    weights: Floats | None = None,
    *,
    offset: Floats | float = 0,
    start: Floats | None = None,
    firth: Literal["never", "if separated", "always"] = "if separated",
    tolerance: float = 1e-7,
    products: Products = _products,
) -> LogisticFit:
    """`design` has its own intercept, and full rank. An outcome may be a share of `weights`."""
    weights = np.ones(len(outcome)) if weights is None else weights
    newton = partial(_newton, design, outcome, weights, offset, tolerance, products)
    if firth != "always":
        fit = newton(start, penalised=False)
        if start is not None and fit.separated:  # a poor start is not separation
            fit = newton(None, penalised=False)
        if not fit.separated or firth == "never":
            return fit
    fit = newton(None, penalised=True)
    if fit.separated:  # Firth's fit always exists, so this one did not converge
        fit = fit._replace(covariance=fit.covariance * np.nan)
    return fit._replace(separated=firth != "always", firth=True)


def _newton(
    design: Floats, outcome: Floats, weights: Floats, offset: Floats | float, tolerance: float,
    products: Products, start: Floats | None, *, penalised: bool,
) -> LogisticFit:  # fmt: skip
    """Under separation the steps never shrink, which is how it is detected."""
    size = design.shape[1]
    coefficients = np.zeros(size) if start is None else start.copy()
    linear = design @ coefficients + offset
    covariance, last_step, last_score = np.full((size, size), np.nan), np.zeros(size), 0.0
    for _ in range(MOST_STEPS * (10 if penalised else 1)):
        risk = 0.5 + 0.5 * np.tanh(0.5 * linear)
        variance = weights * risk * (1 - risk)
        residual = weights * (outcome - risk)
        try:
            covariance = np.asarray(np.linalg.inv(products(design, variance)), float)
        except np.linalg.LinAlgError:
            break
        if penalised:
            leverage = np.einsum("ij,ij->i", design @ covariance, design) * variance
            residual += leverage * (0.5 - risk)
        score = design.T @ residual
        if score @ last_step < -0.5 * last_score:  # the last step overshot, so go half of it back
            step = -0.5 * last_step
            last_step, last_score = 0.5 * last_step, 0.5 * last_score
        else:
            step = last_step = covariance @ score
            last_score = float(score @ step)
        change = design @ step
        largest = np.abs(change).max()
        if not np.isfinite(largest) or (np.diag(covariance) <= 0).any():
            break
        # Far from the solution a whole step overshoots into where the likelihood is flat.
        part = (
            min(1, LONGEST_STEP / max(np.sqrt(weights @ change**2 / weights.sum()), 1e-12))
            if largest > LONGEST_STEP
            else 1
        )
        last_step, last_score = part * last_step, part * last_score
        coefficients += part * step
        linear += part * change
        if largest < tolerance:
            return LogisticFit(coefficients, covariance)
    return LogisticFit(coefficients, covariance, separated=True)
