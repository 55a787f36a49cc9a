"""Whole passes over the locations, cut into blocks for the workers.

Blocks depend on the problem alone, so results are the same to the last bit on any workers.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import TypeVar

import numpy as np

from .kernels import BY_NAME, Kernel
from .lanes import WIDTH
from .metrics import EUCLIDEAN
from .sample import Method, Sample, Weighting
from .windows import Windows, open_windows
from .workers import Workers

Result = TypeVar("Result")

_OVERHEAD = 4e-4  # seconds: several times what Python adds to a block
_LONGEST = 0.25  # seconds: Ctrl-C waits for the blocks under way
_CACHED = 4096  # locations whose moments stay in the processor's cache
_MOST_FLOATS = 2**22  # of moments and results in one block


def each_block(
    workers: Workers,
    task: Callable[[Windows], Result],
    sample: Sample,
    weighting: Weighting,
    method: Method,
    places: np.ndarray | None,
    label: str,
) -> Iterator[Result]:
    """``task(windows)`` for each block of `places`, in order. None means at each observation."""
    places = sample.places if places is None else places
    blocks = cut(sample, weighting, method, len(places))
    jobs = blocks if places is sample.places else [places[block] for block in blocks]
    return workers.map(partial(_run, task, weighting), sample, jobs, label)


def _run(
    task: Callable[[Windows], Result], weighting: Weighting, sample: Sample, job: slice | np.ndarray
) -> Result:
    if isinstance(job, np.ndarray):
        return task(open_windows(sample, weighting, job))
    own = np.arange(job.start, job.stop) if weighting.leave_out else None
    return task(open_windows(sample, weighting, sample.places[job], own))


def kth_distances(
    workers: Workers, sample: Sample, places: np.ndarray | None, k: int
) -> np.ndarray:
    """The distance from each place to its k-th nearest observation."""
    weighting, radii = Weighting(BY_NAME["boxcar"], k, adaptive=True), attrgetter("radii")
    blocks = each_block(workers, radii, sample, weighting, Method(1), places, "Measuring distances")
    return np.concatenate(list(blocks))


def gather(parts: Iterator[Sequence[np.ndarray]], m: int) -> list[np.ndarray]:
    """Join the blocks' arrays as they arrive, moving places from the last axis to the first."""
    wholes: list[np.ndarray] = []
    start = 0
    for arrays in parts:
        wholes = wholes or [np.empty((m, *part.T.shape[1:]), part.dtype) for part in arrays]
        stop = start + arrays[0].shape[-1]
        for whole, part in zip(wholes, arrays, strict=True):
            whole[start:stop] = part.T
        start = stop
    return wholes


def cut(
    sample: Sample, weighting: Weighting, method: Method, m: int, *, shared_out: bool = True
) -> list[slice]:
    """Cut m places into nodes of the tree: enough to share out, yet worth their overhead."""
    each = seconds_per_window(sample, weighting, method)
    size = min(math.sqrt(m / each * _OVERHEAD), _CACHED) if shared_out else _CACHED
    # A block starts by collapsing what its windows share, which wide ones must spread thinly.
    size = max(size, min(window_size(sample, weighting, 1), m) / 16)
    size = min(size, _LONGEST / each, _MOST_FLOATS / sample.z.shape[1] ** 2)
    size = m if m * each < 2 * _OVERHEAD else max(WIDTH, 2 ** round(math.log2(size)))
    return [slice(start, min(start + size, m)) for start in range(0, m, size)]


def window_size(sample: Sample, weighting: Weighting, reach: float) -> float:
    """Roughly how many observations lie within `reach` radii of a place."""
    if weighting.adaptive:
        return min(weighting.bandwidth * reach**2, len(sample))
    distances = sample.typical_distances
    within = np.searchsorted(distances, weighting.bandwidth * reach, side="right")
    return len(sample) * (within + 0.1) / len(distances)


def seconds_per_window(sample: Sample, weighting: Weighting, method: Method) -> float:
    """A rough forecast for one core. It only sizes the blocks."""
    n, p = sample.z.shape
    kernel, metric = weighting.kernel, sample.metric
    per_member = 1e-11 * (p * p + 40)
    listed = method.direct or method.robust
    if metric is None or not isinstance(kernel, Kernel):
        members, seconds = float(n), 1e-5 + 1e-8 * n
    else:
        members = window_size(sample, weighting, kernel.support if listed else kernel.reach)
        seconds = 0.0 if metric.kind == EUCLIDEAN else 2e-9 * members
        if kernel.polynomial and metric.kind == EUCLIDEAN and method.collapse and not listed:
            members = min(members, 16 * math.sqrt(members))
    if method.robust:
        seconds += 1e-5 + 50 * per_member * members
    if method.direct:
        seconds += 5e-5 + 50 * per_member * members
    return seconds + 4e-9 * p * p + per_member * (members + 64)
