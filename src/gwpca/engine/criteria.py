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
    workers: Workers, sample: Sample, weighting: Weighting, method: Method, criterion: str
) -> np.ndarray:
    """Each observation's share of the criterion; infinite where its window is too small."""
    weighting = replace(weighting, leave_out="row" if criterion == "gwmodel" else "place")
    task, label = partial(_score, method, criterion), f"Scoring bandwidth {weighting.bandwidth:.6g}"
    return np.concatenate(list(each_block(workers, task, sample, weighting, method, None, label)))


def _score(method: Method, criterion: str, windows: Windows) -> np.ndarray:
    local, values = decompose(windows, windows.sample.z, method, "span"), left_out_values(windows)
    if criterion == "gwmodel":
        errors = project(values, local)[1].sum(axis=0) ** 2
    else:
        errors = (project(values - local.means, local)[1] ** 2).sum(axis=0)
    return np.where(local.valid, errors, np.inf)
