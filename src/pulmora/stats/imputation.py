"""Multiple imputation by chained equations, with predictive mean matching."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pulmora.stats.estimate import Flags, Floats

DONORS = 5
ROUNDS = 5


def impute(
    values: Floats,
    sets: int,
    *,
    seed: int | np.random.Generator = 1,
    learn_from: Flags | None = None,
) -> Iterator[Floats]:
    """Completed copies of a matrix in which NaN is missing. A column with no donor stays so.

    Only the rows in `learn_from` shape the equations or give values; the others only receive.
    """
    random = np.random.default_rng(seed)
    teaches = np.ones(len(values), bool) if learn_from is None else learn_from
    missing = np.isnan(values)
    usable = np.flatnonzero((~missing[teaches]).any(axis=0))
    centre, spread = (f(values[teaches][:, usable], axis=0) for f in (np.nanmean, np.nanstd))
    spread[spread == 0] = 1
    gaps = {
        position: (
            np.flatnonzero(~missing[:, column] & teaches),
            np.flatnonzero(missing[:, column]),
        )
        for position, column in enumerate(usable)
        if missing[:, column].any()
    }
    standard = np.column_stack([(values[:, usable] - centre) / spread, np.ones(len(values))])
    for _ in range(sets):
        filled, donors = standard.copy(), {}
        for position, (known, unknown) in gaps.items():
            filled[unknown, position] = filled[random.choice(known, len(unknown)), position]
        products = filled[teaches].T @ filled[teaches]
        for _ in range(ROUNDS if len(gaps) > 1 else 1):
            for position, (known, unknown) in gaps.items():
                # The few rows with a gap leave the sums, and come back with their new values.
                rows, taught = filled[unknown], teaches[unknown]
                products -= rows[taught].T @ rows[taught]
                donors[position] = known[_match(filled, known, rows, products, position, random)]
                rows[:, position] = filled[unknown, position] = filled[donors[position], position]
                products += rows[taught].T @ rows[taught]
        complete = values.copy()
        for position, (_, unknown) in gaps.items():
            complete[unknown, usable[position]] = values[donors[position], usable[position]]
        yield complete


def _match(
    filled: Floats, known: NDArray[np.intp], unknown: Floats, products: Floats, target: int,
    random: np.random.Generator,
) -> NDArray[np.intp]:  # fmt: skip
    """For each row of `unknown`, one of the `known` rows with the nearest predictions."""
    others = np.arange(len(products)) != target
    gram = products[others][:, others]
    inverse = np.linalg.inv(gram + np.diag(1e-5 * np.abs(np.diag(gram)) + 1e-8))
    fitted, drawn = np.zeros(len(products)), np.zeros(len(products))
    fitted[others] = inverse @ products[others, target]
    predicted = (filled @ fitted)[known]
    # The recipients' equation is drawn from its posterior, so that its uncertainty carries over.
    df = max(len(known) - len(gram), 1)
    sigma = np.sqrt(np.sum((filled[known, target] - predicted) ** 2) / random.chisquare(df))
    noise = np.linalg.cholesky((inverse + inverse.T) / 2) @ random.standard_normal(len(gram))
    drawn[others] = fitted[others] + sigma * noise
    wanted = unknown @ drawn
    order = np.argsort(predicted + random.uniform(0, 1e-9, len(known)))  # ties in a random order
    ranked, width = predicted[order], min(2 * DONORS, len(known))
    start = np.clip(np.searchsorted(ranked, wanted) - DONORS, 0, len(known) - width)
    window = start[:, None] + np.arange(width)
    nearest = np.argsort(np.abs(ranked[window] - wanted[:, None]), axis=1)
    pick = nearest[np.arange(len(wanted)), random.integers(min(DONORS, width), size=len(wanted))]
    return np.asarray(order[start + pick])
