"""The unpenalised fit that several recipes end with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from pulmora.recipes.scorers import LinearScorer, Piece
from pulmora.recipes.training import Details, Training
from pulmora.stats.estimate import Floats, wald
from pulmora.stats.logistic import LogisticFit, fit_logistic, with_intercept
from pulmora.stats.mixed import MixedFit, fit_random_intercept
from pulmora.stats.penalised import TunedPath
from pulmora.stats.refitting import cross_products
from pulmora.stats.resampling import FitError


@dataclass
class Regression:
    data: Training
    pieces: list[Piece]
    fit: LogisticFit  # on the columns' own scales
    spread: Floats
    left_out: list[Piece]  # constant, or collinear with those before them
    sites: MixedFit | None

    @property
    def scorer(self) -> LinearScorer:
        ends = np.cumsum([1] + [max(len(piece.knots) - 1, 1) for piece in self.pieces])
        parts = np.split(self.fit.coefficients, ends)[1:-1]
        return LinearScorer(
            float(self.fit.coefficients[0]), list(zip(self.pieces, parts, strict=True))
        )

    def details(self) -> Details:
        fit, features = self.fit, self.data.features
        labels = [
            "intercept",
            *(label for piece in self.pieces for label in piece.labels(features)),
        ]
        curved = [
            False,
            *(bool(piece.knots) for piece in self.pieces for _ in piece.labels(features)),
        ]
        method = "Wald" + ", with Firth's correction" * fit.firth
        rows = {}
        for j, label in enumerate(labels):
            beta, se = fit.coefficients[j], fit.se[j]
            rows[label] = {"coefficient": fit.estimate(j, method), "test": fit.test(j)}
            if j and not curved[j] and abs(beta) < 300:
                rows[label]["odds_ratio"] = wald(np.exp(beta), se, method, "log")
                rows[label]["standardised"] = wald(
                    beta * self.spread[j - 1], se * self.spread[j - 1], method
                )
        found: Details = {
            "equation": rows,
            "fitted_on": {"n": len(self.data.outcome), "events": int(self.data.outcome.sum())},
            "separated": fit.separated,
            "knots": {
                features[piece.column].label: list(piece.knots)
                for piece in self.pieces
                if piece.knots
            },
            "collinear": [piece.labels(features)[0] for piece in self.left_out],
        }
        if self.sites:
            found["random_intercept"] = {"variance": self.sites.variance, "test": self.sites.test}
        return found


def regress(data: Training, pieces: Sequence[Piece]) -> Regression:
    """On patients who have all the pieces, and with a random intercept if they have sites."""
    blocks = [piece.basis(data.values) for piece in pieces]
    design = with_intercept(np.empty((len(data.outcome), 0)), *blocks)
    share = data.weights / data.weights.sum()
    centre = share @ design
    centre[0] = 0
    design -= centre
    products = cross_products(design, share)
    spread = np.sqrt(np.diag(products))
    spread[spread <= 1e-10 * np.abs(centre)] = np.inf
    correlations = products / np.outer(spread, spread)
    kept: list[Piece] = []
    columns, start = [0], 1
    is_sound = np.linalg.eigvalsh(correlations)[0] > 1e-9
    for piece, block in zip(pieces, blocks, strict=True):
        trial = [*columns, *range(start, start := start + block.shape[1])]
        if is_sound or np.linalg.eigvalsh(correlations[np.ix_(trial, trial)])[0] > 1e-9:
            kept, columns = [*kept, piece], trial
    if len(columns) >= len(data.outcome):
        raise FitError("there are as many predictors as patients")
    design /= spread
    design = design if len(columns) == design.shape[1] else design[:, columns]
    sites = None
    if data.site is None:
        guess = np.r_[logit(share @ data.outcome), np.zeros(len(columns) - 1)]
        if len(design) > 10_000:  # the first steps are as good on a tenth of the patients
            tenth = [np.asfortranarray(each[::10]) for each in (design, data.outcome, data.weights)]
            rough = fit_logistic(*tenth, start=guess, firth="never", tolerance=0.5)
            guess = guess if rough.separated else rough.coefficients
        fit = fit_logistic(
            design, data.outcome, data.weights, start=guess, tolerance=1e-5, products=cross_products
        )
    else:
        sites = fit_random_intercept(design, data.outcome, data.site, data.weights)
        fit = sites.fixed
    if not np.isfinite(fit.covariance).all():
        raise FitError("the regression did not converge")
    back = np.diag(1 / spread[columns])
    back[0, 1:] = -centre[columns[1:]] / spread[columns[1:]]
    fit = fit._replace(
        coefficients=back @ fit.coefficients, covariance=back @ fit.covariance @ back.T
    )
    return Regression(
        data, kept, fit, spread[columns[1:]], [p for p in pieces if p not in kept], sites
    )


def risk_link(data: Training, score: Floats) -> tuple[float, float]:
    """The intercept and slope that turn a score into the logit of a risk."""
    line = regress(replace(data, values=score[:, None], site=None), [Piece(0)]).fit.coefficients
    return float(line[0]), float(line[1]) if len(line) > 1 else 0.0


def path_details(tuned: TunedPath, labels: list[str], columns: Floats) -> Details:
    standardised = tuned.path.coefficients[:, 1:] * columns.std(axis=0)
    return {
        "penalties": tuned.path.penalties,
        "loss": tuned.loss,
        "chosen": float(tuned.path.penalties[tuned.best]),
        "standardised": dict(zip(labels, standardised.T, strict=True)),
    }
