"""The target for composite indices: no slower than scikit-learn's scaler and PCA."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from .measure import Timing, median_time
from .results import Row

ROWS = 1_000_000
INDICATORS = (3, 10, 40)


def index_row(seed: int) -> Row:
    """The worst case among widths, arrays and DataFrames, and fit with and without transform."""
    rows = index_cases(seed)
    return max(rows, key=lambda row: (not row.agrees, row.figure))


def index_cases(seed: int) -> list[Row]:
    rng, rows = np.random.default_rng(seed), []
    for p in INDICATORS:
        values = rng.standard_normal((ROWS, p))
        values += rng.standard_normal((ROWS, 1))
        values *= rng.uniform(1, 100, p)
        tables = {"array": values, "DataFrame": pd.DataFrame(values).add_prefix("v")}
        for (kind, X), transform in product(tables.items(), (False, True)):
            work = f"{p} indicators, {kind}, fit{' and transform' * transform}"
            rows.append(_compare(f"Index, n = {ROWS:,}; worst case: {work}", X, transform))
    return rows


def _compare(label: str, X: Any, transform: bool) -> Row:
    from sklearn.decomposition import PCA
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from gwpca import CompositeIndex

    def work(estimator: Any) -> None:
        estimator.fit(X)
        if transform:
            estimator.transform(X)

    index, pipeline = CompositeIndex(), make_pipeline(StandardScaler(), PCA(1))
    ours, theirs = (median_time(partial(work, model), 0.5).seconds for model in (index, pipeline))
    scores = pipeline.transform(X)[:, 0] * np.sign(pipeline[-1].components_.sum())
    error = np.abs(index.transform(X)[:, 0] - (scores - scores.min()) / np.ptp(scores)).max()
    return Row(
        label,
        Timing(ours),
        "scikit-learn",
        Timing(theirs),
        ours / theirs,
        floor=1.25,
        cost=True,
        check=f"index within {error:.0e}",
        agrees=bool(error < 1e-9),
    )
