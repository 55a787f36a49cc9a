"""The leave-one-out criteria that score a bandwidth."""

from dataclasses import replace
from functools import partial

import numpy as np

from .blocks import each_block
from .components import Components, decompose
from .sample import Method, Sample, Weighting
from .windows import Windows
from .workers import Workers


def project(values: np.ndarray, local: Components) -> tuple[np.ndarray, np.ndarray]:
    """The scores (q, m) of (p, m) values, and what those leave unexplained."""
    scores = np.einsum("cam,am->cm", local.loadings, values / local.scales)
    return scores, values - local.scales * np.einsum("cam,cm->am", local.loadings, scores)


def contributions(
    workers: Workers, sample: Sample, weighting: Weighting, method: Method, criterion: str
) -> np.ndarray:
    """Each observation's share of the criterion; infinite where its window is too small."""
    weighting = replace(weighting, leave_out="row" if criterion == "gwmodel" else "place")
    task, label = partial(_score, method, criterion), f"Scoring bandwidth {weighting.bandwidth:.6g}"
    return np.concatenate(list(each_block(workers, task, sample, weighting, method, None, label)))


def _score(method: Method, criterion: str, windows: Windows) -> np.ndarray:
    z = windows.sample.z
    local = decompose(windows, z, method, span=True)
    left_out = z[windows.own[0] : windows.own[-1] + 1].T.copy()
    if criterion == "gwmodel":
        errors = project(left_out, local)[1].sum(axis=0) ** 2
    else:
        errors = (project(left_out - local.means, local)[1] ** 2).sum(axis=0)
    return np.where(local.valid, errors, np.inf)
