"""The one resampler: ways to split patients, and running any work on each split.

A patient's rows, and the copies of them in a bootstrap sample, always fall on one side.
"""

from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from pulmora.cluster import spread
from pulmora.stats.estimate import Estimate, Flags, Floats, Z, undefined

Indices = NDArray[np.int64]
Found = TypeVar("Found")
Job = TypeVar("Job")


class Split(NamedTuple):
    weights: NDArray[np.uint16]  # how often each row is in the training set
    repeat: int = 0

    @property
    def held_out(self) -> Flags:
        return np.asarray(self.weights == 0)


def stratified_folds(
    outcome: Floats | Flags, patient: Indices, k: int, random: np.random.Generator
) -> Indices:
    """Each row's fold, with the events spread evenly."""
    _, index = np.unique(patient, return_inverse=True)
    had_event = np.bincount(index, outcome) > 0
    order = random.permutation(len(had_event))
    order = order[np.argsort(~had_event[order], kind="stable")]
    fold = np.empty(len(order), np.int64)
    fold[order] = np.arange(len(order)) % k
    return fold[index]


def leaving_out(held_out: Flags, repeat: int = 0) -> Split:
    return Split((~held_out).astype(np.uint16), repeat)


def cross_validation(
    outcome: Flags, patient: Indices, folds: int, repeats: int, random: np.random.Generator
) -> list[Split]:
    dealt = [stratified_folds(outcome, patient, folds, random) for _ in range(repeats)]
    return [
        leaving_out(fold == k, repeat) for repeat, fold in enumerate(dealt) for k in range(folds)
    ]


def hold_out(outcome: Flags, patient: Indices, share: float, random: np.random.Generator) -> Split:
    return leaving_out(stratified_folds(outcome, patient, round(1 / share), random) == 0)


def draw(patient: Indices, random: np.random.Generator) -> NDArray[np.uint16]:
    """Each row's copies in a bootstrap sample. `patient` numbers the patients from 0."""
    n = int(patient.max()) + 1
    return np.bincount(random.integers(n, size=n), minlength=n).astype(np.uint16)[patient]


def bootstrap(patient: Indices, resamples: int, random: np.random.Generator) -> list[Split]:
    return [Split(draw(patient, random), repeat) for repeat in range(resamples)]


def _whole_patients(rows: Flags, patient: Indices) -> Flags:
    return np.asarray((np.bincount(patient, rows) > 0)[patient])


def by_date(day: Floats, patient: Indices, share: float) -> Split:
    """The patients first seen latest are held out."""
    first = np.full(patient.max() + 1, np.inf)
    np.minimum.at(first, patient, day)
    return leaving_out(first[patient] > np.quantile(first, 1 - share))


def by_site(site: Indices, patient: Indices) -> list[Split]:
    return [leaving_out(_whole_patients(site == each, patient)) for each in np.unique(site)]


class Failure(NamedTuple):
    reason: str


class FitError(Exception):
    """These training patients cannot bear the model."""


def _attempt(
    work: Callable[[Job, np.random.Generator], Found], seeded: tuple[Job, np.random.SeedSequence]
) -> Found | Failure:
    job, seed = seeded
    try:
        return work(job, np.random.default_rng(seed))
    except FitError as error:
        return Failure(str(error))
    except np.linalg.LinAlgError:
        return Failure("the predictors were collinear")


def run(
    work: Callable[[Job, np.random.Generator], Found], jobs: Sequence[Job], seed: int, *,
    workers: int | None = None, in_processes: bool = False,
) -> Generator[Found | Failure]:  # fmt: skip
    """In order. Each job has its own seed and one thread, so the workers change no result."""
    seeded = zip(jobs, np.random.SeedSequence(seed).spawn(len(jobs)), strict=True)
    with threadpool_limits(1):
        yield from spread(
            partial(_attempt, work), seeded, workers=workers, in_processes=in_processes
        )


def held_out_auc(outcome: Flags, folds: Sequence[tuple[Indices, Floats]], method: str) -> Estimate:
    """Pairs are compared only within a fold, since each fold has its own model.

    Pooling the folds' risks would put even an honest model of noise below 0.5.
    """
    total, weight = np.zeros(len(outcome)), np.zeros(len(outcome))
    for rows, scores in folds:
        events = outcome[rows]
        for side in (events, ~events):
            others = np.sort(scores[~side])
            twice = np.searchsorted(others, scores[side]) + np.searchsorted(
                others, scores[side], "right"
            )
            total[rows[side]] += twice / 2 if side is events else len(others) - twice / 2
            weight[rows[side]] += len(others)
    seen = weight > 0
    m, n = int(np.sum(seen & outcome)), int(np.sum(seen & ~outcome))
    if min(m, n) < 2:
        return undefined("too few events were held out", method, m + n, m)
    value, placements = (
        float(total[outcome].sum() / weight[outcome].sum()),
        total[seen] / weight[seen],
    )
    cases, controls = placements[outcome[seen]], placements[~outcome[seen]]
    half = Z * float(np.sqrt(cases.var(ddof=1) / m + controls.var(ddof=1) / n))
    if not half:
        return Estimate(value, None, None, method, m + n, m)
    return Estimate(value, max(value - half, 0), min(value + half, 1), method, m + n, m)
