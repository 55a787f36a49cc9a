"""Long tables, and a plain index to check against, for the tests of indices."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

SOUTH_AMERICA = Path(__file__).parents[2] / "shared" / "data"
needs_south_america = pytest.mark.skipif(
    not (SOUTH_AMERICA / "shdi_long.csv").exists(), reason="the South American data is absent"
)

INDICATORS = ["school", "health", "poverty"]


def panel(periods=(2010, 2015, 2020), side=5):
    """Square places on a grid in each period. More poverty is worse."""
    rng, n = np.random.default_rng(0), side**2
    x, y = np.divmod(np.arange(n), side)
    level, frames = rng.normal(size=n), []
    for step, period in enumerate(periods):
        values = level[:, None] + 0.2 * step + 0.4 * rng.normal(size=(n, 3))
        frame = pd.DataFrame(50 + values * [4, 9, -2], columns=INDICATORS).round(3)
        codes = [f"{i:03}" for i in range(n)]
        frames.append(frame.assign(code=codes, year=period, people=rng.integers(1, 999, n)))
    boxes = np.tile(shapely.box(x, y, x + 1, y + 1), len(periods))
    return gpd.GeoDataFrame(pd.concat(frames, ignore_index=True), geometry=boxes, crs=3857)


def plain_scores(table):
    """PC1 of the z-scores of `INDICATORS`, by SVD."""
    values = table[INDICATORS].to_numpy() * [1, 1, -1]
    z = (values - values.mean(axis=0)) / values.std(axis=0)
    weights = np.linalg.svd(z, full_matrices=False)[2][0]
    return z @ weights * np.sign(weights.sum())


def plain_index(table):
    scores = plain_scores(table)
    return (scores - scores.min()) / np.ptp(scores)
