"""The AUC, or the sensitivity, of many weighted sums of the same columns."""

import numpy as np
from numpy.typing import NDArray

from pulmora.stats.compiled import compiled
from pulmora.stats.estimate import Flags, Floats

FEW = 40  # up to this many events, comparing every pair is quicker than searching
SLOTS = 16  # for each event, so that most slots hold none


def weighted_aucs(columns: Floats, outcome: Flags, weightings: Floats) -> Floats:
    cases, controls = (np.array(columns[rows].T, float, order="C") for rows in (outcome, ~outcome))
    if cases.shape[1] > controls.shape[1]:  # the rarer class is the one to search among
        return 1 - _aucs(controls, cases, np.array(weightings, float, order="C"))
    return _aucs(cases, controls, np.array(weightings, float, order="C"))


def weighted_sensitivities(
    columns: Floats, outcome: Flags, weightings: Floats, specificity: float
) -> Floats:
    cases, controls = columns[outcome].T, columns[~outcome].T
    rank, found = int(np.ceil(specificity * controls.shape[1])) - 1, []
    for part in np.array_split(weightings, 1 + len(weightings) * len(outcome) // 2_000_000):
        cutoffs = np.partition(part @ controls, rank, axis=1)[:, [rank]]
        found.append(np.mean(part @ cases > cutoffs, axis=1))
    return np.concatenate(found)


@compiled
def _sum(columns: Floats, weights: Floats, scores: Floats) -> None:
    scores[:] = 0
    for j in range(len(columns)):
        for i in range(len(scores)):
            scores[i] += weights[j] * columns[j, i]
    for i in range(len(scores)):  # so that like patients tie, however their sums were rounded
        scores[i] = np.float32(scores[i])


@compiled
def _aucs(cases: Floats, controls: Floats, weightings: Floats) -> Floats:
    m, n = cases.shape[1], controls.shape[1]
    areas, high, low = np.empty(len(weightings)), np.empty(m), np.empty(n)
    starts = np.empty(SLOTS * m + 3, np.int32)
    for k in range(len(weightings)):
        _sum(cases, weightings[k], high)
        _sum(controls, weightings[k], low)
        twice = 0
        if m <= FEW:
            for a in range(m):
                score = high[a]
                for b in range(n):
                    twice += int(score > low[b]) + int(score >= low[b])
        else:
            twice = _by_slots(high, low, starts)
        areas[k] = twice / (2 * m * n)
    return areas


@compiled
def _by_slots(cases: Floats, controls: Floats, starts: NDArray[np.int32]) -> int:
    """Twice the pairs that a case wins. The scale is cut into slots, so that few need a search."""
    cases.sort()
    m, last = len(cases), len(starts) - 2
    lowest, scale = cases[0], (last - 1) / max(cases[-1] - cases[0], 1e-30)
    starts[:] = 0
    for score in cases:
        starts[np.uint32((score - lowest) * scale + 1) + 1] += 1
    for i in range(1, len(starts)):
        starts[i] += starts[i - 1]
    beaten = 0
    for score in controls:
        slot = np.uint32(min(max((score - lowest) * scale + 1, 0), last))
        first, end = starts[slot], starts[slot + np.uint32(1)]
        beaten += 2 * first
        if end - first > 8:
            alike = cases[first:end]
            beaten += np.searchsorted(alike, score) + np.searchsorted(alike, score, "right")
        else:
            for i in range(first, end):
                beaten += int(cases[i] < score) + int(cases[i] <= score)
    return int(2 * m * len(controls) - beaten)
