"""The PCA of a correlation matrix, which both `global_pca` and the indices start from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..engine.workers import single_threaded_blas
from ..model import signs
from ..model.variables import Variables

MOST_VARIABLES = 5_000
#: Weights, and eigenvalues of a correlation matrix, that differ by less than this are equal.
ROUNDING = 1e-10


@dataclass(frozen=True, eq=False)
class Correlations:
    mean: np.ndarray  # (p,)
    scale: np.ndarray  # (p,) standard deviations, with divisor n
    matrix: np.ndarray  # (p, p)

    @classmethod
    def of(cls, variables: Variables) -> Self:
        values = variables.values
        n, p = values.shape
        if n < 2:
            raise ValueError(f"Correlations need at least two rows, and n_samples = {n}.")
        if p > MOST_VARIABLES:
            raise ValueError(
                f"X has {p:,} variables, and the limit is {MOST_VARIABLES:,}. "
                "Check that rows are places and columns are variables."
            )
        variables.require_variation()
        # Products about a rough mean lose no digits to a large level, and need only one pass.
        rough = values[:: n // 1000 + 1].mean(axis=0)
        sums, products = np.zeros(p), np.zeros((p, p))
        # On a busy machine, threads would wait for each other at every one of these small products.
        with single_threaded_blas():
            for _, block in _centred_blocks(values, rough):
                sums += block.sum(axis=1)
                products += block @ block.T
        offset = sums / n
        covariance = products / n - np.outer(offset, offset)
        scale = np.sqrt(covariance.diagonal())
        matrix = (covariance / np.outer(scale, scale)).clip(-1, 1)
        np.fill_diagonal(matrix, 1)
        return cls(rough + offset, scale, matrix)

    def components(self, polarity: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Descending eigenvalues, and unit vectors in columns that each have a positive sum.

        Variables whose `polarity` is -1 are negated first.
        """
        matrix = self.matrix if polarity is None else self.matrix * np.outer(polarity, polarity)
        eigenvalues, vectors = np.linalg.eigh(matrix)
        vectors = vectors[:, ::-1]
        # A sum of zero, as from two opposed variables, would leave the sign to rounding.
        sums, fallback = vectors.sum(axis=0), signs.largest_positive(vectors[None])[0]
        turns = np.where(np.abs(sums) > ROUNDING, np.sign(sums), fallback)
        return eigenvalues[::-1].clip(0), vectors * turns


def weighted_sums(values: np.ndarray, mean: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """``(values - mean) @ weights``, for (p,) weights or for a row of them to each row of values.

    A matrix product rounds a row according to where it stands. This does not, so equal rows tie
    exactly, which ranks and percentiles rely on.
    """
    sums = np.zeros(len(values))
    for rows, block in _centred_blocks(values, mean):
        block *= weights[:, None] if weights.ndim == 1 else weights[rows].T
        part = sums[rows]
        for terms in block:
            part += terms
    return sums


def _centred_blocks(values: np.ndarray, mean: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Blocks of rows that stay in the cache: less `mean`, and turned to (p, rows)."""
    step = max(65_536 // len(mean), 1024)
    for start in range(0, len(values), step):
        rows = slice(start, start + step)
        yield rows, np.subtract(values[rows].T, mean[:, None], order="C")
