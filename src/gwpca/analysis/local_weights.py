"""The weights of a geographically weighted index: each place's own PC1."""

from dataclasses import dataclass
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
from sklearn.base import clone

from ..model import signs
from ..model.estimator import GWPCA, field_for, fitted
from ..space.locations import geometry_of
from .formula import Formula


@dataclass(frozen=True, eq=False)
class LocalWeights:
    model: GWPCA
    z: np.ndarray  # (n, p) exactly as the model was given them, so that a fit can be repeated
    target: np.ndarray  # (p,) the global weights
    #: The data's geometry, where coordinates were given apart from it.
    shapes: gpd.GeoSeries | None

    @classmethod
    def fit(
        cls,
        local: GWPCA,
        formula: Formula,
        z: np.ndarray,
        labels: pd.Index | None,
        shapes: gpd.GeoSeries | None,
        coords: Any,
    ) -> Self:
        table = z if labels is None else pd.DataFrame(z, labels, formula.names)
        if shapes is not None:
            # No indicator's name can clash with a name that is longer than all of them.
            name = "geometry".ljust(max(map(len, formula.names)) + 1, "_")
            table = gpd.GeoDataFrame(
                pd.DataFrame(table).assign(**{name: shapes.array}), geometry=name
            )
        model = clone(local).set_params(sign="global", anchor=None).fit(table, coords)
        apart = shapes is not None and coords is not None
        return cls(model, z, formula.weights, model.geometry_ if apart else None)

    @classmethod
    def fit_to(cls, local: GWPCA, formula: Formula, z: np.ndarray, X: Any, coords: Any) -> Self:
        """Fit at the rows of the user's `X`."""
        labels = X.index if isinstance(X, pd.DataFrame) else None
        return cls.fit(local, formula, z, labels, geometry_of(X), coords)

    def at_fitted_rows(self) -> np.ndarray:
        return self._turned(self.model.loadings_)

    def at(self, X: Any, size: int, coords: Any) -> np.ndarray:
        """(size, p) for the rows of `X`, which are placed as in `GWPCA.transform`."""
        return self._turned(field_for(fitted(self.model), X, size, coords).loadings)

    def _turned(self, loadings: np.ndarray) -> np.ndarray:
        # Agreeing with neighbours is not enough: a place turned against the global weights would
        # score well for doing badly.
        first = loadings[:, :, :1]
        return first[:, :, 0] * signs.towards(first, self.target[:, None])
