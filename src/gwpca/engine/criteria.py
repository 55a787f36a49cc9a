"""Each observation against the window that leaves it out: what scores a bandwidth."""

from dataclasses import replace
from functools import partial

import numpy as np

from .blocks import each_block
from .components import decompose
from .direct import Components
from .sample import Method, Sample, Weighting
from .windows import Windows
from .workers import Workers


def left_out_values(windows: Windows) -> np.ndarray:
    """(p, m) the observations at which a block of left-out windows stand."""
    return windows.sample.z[windows.own[0] : windows.own[-1] + 1].T.copy()


def project(values: np.ndarray, local: Components) -> tuple[np.ndarray, np.ndarray]:
    """The scores (q, m) of (p, m) values, and what those leave unexplained."""
    scaled = len(local.scales) > 1
    scores = np.einsum("cam,am->cm", local.loadings, values / local.scales if scaled else values)
    explained = np.einsum("cam,cm->am", local.loadings, scores)
    return scores, values - (explained * local.scales if scaled else explained)


def contributions(
    workers: Workers, sample: Sample, weighting: Weighting, method: Method, *criteria: str
) -> np.ndarray:
    """(criteria, n) each observation's share of each; infinite where its window is too small."""
    by_place = "reconstruction" in criteria
    if len(criteria) > 1 and sample.has_repeats:  # they then leave out different rows
        return np.vstack([contributions(workers, sample, weighting, method, c) for c in criteria])
    weighting = replace(weighting, leave_out="place" if by_place else "row")
    task, label = partial(_score, method, criteria), f"Scoring bandwidth {weighting.bandwidth:.6g}"
    return np.hstack(list(each_block(workers, task, sample, weighting, method, None, label)))


def _score(method: Method, criteria: tuple[str, ...], windows: Windows) -> np.ndarray:
    local, values = decompose(windows, windows.sample.z, method, "span"), left_out_values(windows)
    errors = [
        project(values, local)[1].sum(axis=0) ** 2
        if criterion == "gwmodel"
        else (project(values - local.means, local)[1] ** 2).sum(axis=0)
        for criterion in criteria
    ]
    return np.where(local.valid, errors, np.inf)
