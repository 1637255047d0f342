"""The stratified bootstrap of the AUC. The patients are sorted once, and resampled by counts."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pulmora.stats.compiled import compiled, in_parts
from pulmora.stats.counts import Counts
from pulmora.stats.estimate import Floats


def resampled_areas(counts: Counts, resamples: int, seed: int) -> Floats:
    # Neighbouring values held by one class alone rank alike, so they share a bin.
    kind = np.sign(counts.events) - np.sign(counts.others)
    bins = np.cumsum(np.r_[False, (kind[1:] != kind[:-1]) | (kind[1:] == 0)]).astype(np.uint32)
    cases, controls = (np.repeat(bins, n.astype(np.int64)) for n in (counts.events, counts.others))
    seeds = np.random.SeedSequence(seed).generate_state(resamples, np.uint64)
    return in_parts(partial(_part, cases, controls, int(bins[-1]) + 1), seeds)


def _part(*arguments: Any) -> Floats:
    """A kernel would travel as its code, and be compiled anew. This travels by name."""
    return _areas(*arguments)


@compiled
def _draw(bins: NDArray[np.uint32], drawn: NDArray[np.int32], state: np.uint64) -> np.uint64:
    """SplitMix64, whose every output picks two patients."""
    size, half, low_bits = np.uint64(len(bins)), np.uint64(32), np.uint64(0xFFFFFFFF)
    drawn[:] = 0
    for i in range(0, len(bins), 2):
        state += np.uint64(0x9E3779B97F4A7C15)
        z = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        z ^= z >> np.uint64(31)
        drawn[bins[((z >> half) * size) >> half]] += 1
        if i + 1 < len(bins):
            drawn[bins[((z & low_bits) * size) >> half]] += 1
    return state


@compiled
def _areas(
    cases: NDArray[np.uint32], controls: NDArray[np.uint32], width: int, seeds: NDArray[np.uint64]
) -> Floats:
    areas = np.empty(len(seeds))
    events, others = np.empty(width, np.int32), np.empty(width, np.int32)
    for resample in range(len(seeds)):
        _draw(controls, others, _draw(cases, events, seeds[resample]))
        below = twice_the_pairs = 0
        for i in range(width):
            twice_the_pairs += events[i] * (2 * below + others[i])
            below += others[i]
        areas[resample] = twice_the_pairs / (2 * len(cases) * len(controls))
    return areas
