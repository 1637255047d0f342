"""The CON-PERFORM paper's method: the weights, summing to 1, that give the highest AUC."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from pulmora import stats
from pulmora.recipes.regression import risk_link
from pulmora.recipes.scorers import linear
from pulmora.recipes.training import Details, Fitted, Recipe, Training
from pulmora.rules.model_file import CutOff
from pulmora.stats.estimate import Floats
from pulmora.stats.weightings import weighted_aucs, weighted_sensitivities

POINTS = 5000
ORDERS = range(1, 9)
GRID = 201
LIKE_SCALES = 5  # beyond this ratio of SDs, most raw weightings are one variable alone

Aim = Callable[[Floats], Floats]


@dataclass(eq=False, repr=False)
class AucWeights(Recipe):
    sign: Mapping[str, str] | None = None  # "+" or "-"; others are learned
    aim: str = "auc"
    specificity: float = 0.75  # at which sensitivity is the aim
    max_missing: float = 1.0

    name, title, paper_split = "auc-weights", "Weighted score", 1 / 3

    def develop(self, data: Training, random: np.random.Generator) -> Fitted:
        declared = {
            j: -1 if sign == "-" else 1
            for n, sign in (self.sign or {}).items()
            for j in data.columns_of([n], "--sign")
        }
        data = data.complete(columns := data.recorded(self.max_missing)).expanded()
        columns = [j for j in columns if np.ptp(data.values[:, j])]
        values, events = data.values[:, columns], data.outcome == 1
        alone, spread = weighted_aucs(values, events, np.eye(len(columns))), values.std(axis=0)
        signs = np.array(
            [
                declared.get(j, 1 if each >= 0.5 else -1)
                for j, each in zip(columns, alone, strict=True)
            ]
        )
        as_paper = len(columns) == 3 and spread.max() <= LIKE_SCALES * spread.min()
        scale = signs / (1 if as_paper else spread)
        oriented = (values - values.mean(axis=0)) * scale

        def aim(weightings: Floats) -> Floats:
            if self.aim == "auc":
                return weighted_aucs(oriented, events, weightings)
            return weighted_sensitivities(oriented, events, weightings, self.specificity)

        surface = Surface(aim, random) if len(columns) == 3 else None
        weights = (surface.best if surface else _search(aim, len(columns), random)) * scale
        scorer = linear(0, columns, np.round(weights / (np.abs(weights).sum() or 1), 10))
        score = scorer(data.values)
        cutoffs = [
            CutOff(band="low", below=stats.youden_cutoff(events, score)),
            CutOff(band="high"),
        ]

        def details() -> Details:
            found = {"aim": self.aim, "standardised": not as_paper, "labels": data.labels(columns)}
            return {"weights": found | (surface.details(aim, random) if surface else {})}

        return Fitted(
            scorer, risk_link(data, score), "score", cutoffs, ["complete cases"], details=details
        )

    def methods(self) -> str:
        aim = "AUC" if self.aim == "auc" else f"sensitivity at {self.specificity:.0%} specificity"
        return (
            "The score is a weighted sum whose weights' sizes sum to 1, fitted on complete "
            f"cases. Signs not declared were learned from each variable's own AUC. The {aim} was "
            f"computed at {POINTS:,} random weightings. For three variables, polynomial surfaces "
            "of order 1 to 8 were fitted over the first weight and the share between the other "
            "two, and the first with R² over 0.999 (else the last) was maximised, boundary "
            "included; for any other number, the search narrowed in rounds around the best "
            "weightings. The cut-off is Youden's, and risks come from a logistic fit on the "
            "score."
        )


def _weightings(first: Floats, share: Floats) -> Floats:
    return np.column_stack([first, (1 - first) * share, (1 - first) * (1 - share)])


def _basis(first: Floats, share: Floats) -> Floats:
    """Products of Legendre polynomials by total degree, so each order extends the one before."""
    x, y = (np.polynomial.legendre.legvander(2 * each - 1, ORDERS[-1]) for each in (first, share))
    return np.array(
        [x[:, i] * y[:, order - i] for order in range(ORDERS[-1] + 1) for i in range(order + 1)]
    ).T


@cache
def _grid() -> tuple[Floats, Floats, Floats]:
    first, share = (each.ravel() for each in np.meshgrid(*[np.linspace(0, 1, GRID)] * 2))
    return first, share, _basis(first, share)


class Surface:
    """The aim, over the first weight and the share of the rest that goes to the second."""

    def __init__(self, aim: Aim, random: np.random.Generator, points: int = POINTS) -> None:
        first, share = random.random((2, points))
        found, basis = aim(_weightings(first, share)), _basis(first, share)
        gram, products = basis.T @ basis, basis.T @ found
        sizes = [(order + 1) * (order + 2) // 2 for order in ORDERS]
        fits = [np.linalg.solve(gram[:size, :size], products[:size]) for size in sizes]
        errors = np.array([np.var(found - basis[:, : len(fit)] @ fit) for fit in fits])
        self.r_squared = 1 - errors / (found.var() or 1)
        self.order = next(
            (o for o, fit in zip(ORDERS, self.r_squared, strict=True) if fit > 0.999), ORDERS[-1]
        )
        self.fits = fits
        first, share, basis = _grid()
        self.heights = basis[:, : sizes[self.order - 1]] @ fits[self.order - 1]
        top = [int(np.argmax(self.heights))]
        self.peak, self.best = (
            [first[top[0]], share[top[0]]],
            _weightings(first[top], share[top])[0],
        )

    def details(self, aim: Aim, random: np.random.Generator) -> Details:
        stability = {
            str(n): float(Surface(aim, random, n).heights.max()) for n in range(1000, 6001, 1000)
        }
        return {
            "surface": list(self.heights.reshape(GRID, GRID)[::5, ::5]),
            "surfaces": {
                str(order): list((_grid()[2][:, : len(fit)] @ fit).reshape(GRID, GRID)[::10, ::10])
                for order, fit in zip(ORDERS, self.fits, strict=True)
            },
            "peak": self.peak,
            "order": self.order,
            "r_squared": dict(zip(map(str, ORDERS), self.r_squared.tolist(), strict=True)),
            "stability": stability,
        }


def _search(aim: Aim, size: int, random: np.random.Generator, rounds: int = 10) -> Floats:
    """Each round draws around the best tenth of the last. A weight may reach 0."""
    if size < 2:
        return np.ones(size)
    drawn = np.vstack([np.eye(size), random.dirichlet(np.ones(size), POINTS // rounds)])
    for _ in range(rounds):
        elite = drawn[np.argsort(-aim(drawn), kind="stable")[: len(drawn) // 10]]
        drawn = np.maximum(
            random.normal(elite.mean(axis=0), 1.2 * elite.std(axis=0), drawn.shape), 0
        )
        drawn = np.vstack(
            [elite[0], drawn[1:] / np.maximum(drawn[1:].sum(axis=1, keepdims=True), 1e-12)]
        )
    return np.asarray(elite[0])
