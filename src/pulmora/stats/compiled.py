"""Kernels compiled by numba: cached on disk, and free to run in several threads at once."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from pulmora.cluster import cores, spread
from pulmora.stats.estimate import Floats

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(kernel: Kernel) -> Kernel:
    # Sums may be reordered, so that they vectorise. Infinities and NaN keep their meaning.
    options: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
    return cast(Kernel, numba.njit(cache=True, nogil=True, **options)(kernel))


def in_parts(work: Callable[[NDArray[Any]], Floats], jobs: NDArray[Any]) -> Floats:
    """A part of the jobs for each core."""
    return np.concatenate(list(spread(work, np.array_split(jobs, cores()))))
