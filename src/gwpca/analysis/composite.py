"""The composite index estimator."""

import os
from collections.abc import Iterable
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from .. import messages
from ..model.estimator import GWPCA, ignoring_y
from ..model.summary import section
from ..model.variables import read_variables
from ..space.locations import geometry_of
from .correlations import ROUNDING
from .formula import Formula, Rescaling, check_normalize
from .index_file import load_index, save_index
from .local_weights import LocalWeights


class CompositeIndex(TransformerMixin, BaseEstimator):
    """An index from the first principal component of some indicators.

    Negative indicators are negated, all become z-scores (divisor n), and their weighted sum is
    rescaled. New data keeps the fitted means, weights and bounds. Fitted on several periods
    stacked, this is pooled PCA, and its values compare across time.

    Parameters
    ----------
    negative : sequence of str or int
        The indicators for which more is worse, by name or by position.
    normalize : {"minmax", "percentile"} or None
        "minmax" runs from 0 at the lowest training score to 1 at the highest, and new data may
        fall outside. "percentile" is the rank among the training scores, from 0 to 1. None leaves
        the scores as they are.
    local : GWPCA, optional
        Give each place the weights of its own PC1, turned towards the global weights. The
        z-scores stay global, so levels compare across places.

    Attributes
    ----------
    weights_ : ndarray (p,)
        The global PC1, as a unit vector with a positive sum.
    explained_variance_ratio_ : float
        Its share of the variance, from 0 to 1.
    mean_, scale_ : ndarray (p,)
        The means and standard deviations of the indicators, in their own units.
    local_weights_ : ndarray (n, p) or None
        With `local`, the weights at each training row; NaN where the window was invalid.
    local_ : GWPCA or None
        With `local`, the model fitted to the z-scores.
    feature_names_ : list of str

    Examples
    --------
    >>> import gwpca
    >>> indicators = gwpca.datasets.load_georgia()[["PctBach", "PctPov", "PctRural"]]
    >>> index = gwpca.CompositeIndex(negative=["PctPov", "PctRural"]).fit(indicators)
    >>> values = index.transform(indicators)
    >>> values.shape, float(values.min()), float(values.max())
    ((159, 1), 0.0, 1.0)
    """

    __metadata_request__fit: ClassVar = {"coords": True}
    __metadata_request__transform: ClassVar = {"coords": True}

    def __init__(
        self,
        negative: Iterable[str | int] | str = (),
        normalize: Literal["minmax", "percentile"] | None = "minmax",
        local: GWPCA | None = None,
    ) -> None:
        self.negative = negative
        self.normalize = normalize
        self.local = local

    @ignoring_y
    def fit(self, X: Any, coords: Any = None) -> Self:
        """Find the means, weights and bounds.

        Parameters
        ----------
        X : array (n, p), DataFrame or GeoDataFrame
            Every column but the geometry is an indicator.
        coords : optional
            For a local index, as in `GWPCA.fit`. A global index ignores it.
        """
        self._fit_scores(X, coords)
        return self

    def fit_transform(self, X: Any, y: Any = None, *, coords: Any = None) -> np.ndarray:
        """Fit, and return the (n, 1) index of the training rows. `y` is ignored."""
        if self.local is not None and y is not None and coords is None and geometry_of(X) is None:
            raise ValueError("A local index takes coords by keyword here, since y comes second.")
        return self.rescale(self._fit_scores(X, coords))[:, None]

    def transform(self, X: Any, coords: Any = None) -> np.ndarray:
        """Return the (rows, 1) index.

        Parameters
        ----------
        X : array (rows, p), DataFrame or GeoDataFrame
            Columns are matched by name where both this and the training data have names.
        coords : optional
            For a local index, as in `GWPCA.transform`: new places are fitted on demand.
        """
        return self.rescale(self.scores(X, coords))[:, None]

    def scores(self, X: Any, coords: Any = None) -> np.ndarray:
        """Return the (rows,) weighted sums of z-scores, which `transform` goes on to rescale."""
        check_is_fitted(self)
        formula, local = self._formula, self._local
        values = read_variables(
            X, formula.names, by_name=formula.named, estimator=type(self).__name__
        ).values
        return formula.scores(values, local.at(X, len(values), coords) if local else None)

    def rescale(self, scores: Any) -> np.ndarray:
        """Put any `scores` on the fitted scale of the index."""
        check_is_fitted(self)
        return self._rescaling.apply(np.asarray(scores, dtype=float))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The name of the one column: ``index``."""
        check_is_fitted(self)
        return np.array(["index"], dtype=object)

    def weights_frame(self) -> pd.DataFrame:
        """Each indicator's ``polarity``, ``mean``, ``sd`` and global ``weight``."""
        check_is_fitted(self)
        polarity = np.where(self._formula.polarity < 0, "negative", "positive")
        columns = {"mean": self.mean_, "sd": self.scale_, "weight": self.weights_}
        return pd.DataFrame({"polarity": polarity, **columns}, self.feature_names_)

    def summary(self) -> str:
        """The weights, their share of the variance, and the scale, as text."""
        table = self.weights_frame()
        low, high = self._rescaling.scores[[0, -1]]
        lines = [
            section("Weights", table, 4),
            f"PC1 holds {self.explained_variance_ratio_:.2%} of the variance.",
            f"Training scores run from {low:.4f} to {high:.4f}; "
            f"rescaling: {self._rescaling.method or 'none'}.",
        ]
        if self.local_weights_ is not None:
            local = pd.DataFrame(self.local_weights_, columns=table.index).describe().T
            lines += ["", section("Local weights", local.loc[:, "min":], 4)]
        return "\n".join(lines)

    def to_json(self, path: str | os.PathLike[str]) -> None:
        """Save the fitted index. The file of a local one holds its training rows and places."""
        check_is_fitted(self)
        save_index((self._formula, self._rescaling, self._local), path)

    @classmethod
    def from_json(cls, path: str | os.PathLike[str]) -> Self:
        """Load an index saved by `to_json`, ready to score new data."""
        formula, rescaling, local = load_index(path)
        method: Any = rescaling.method
        index = cls(tuple(formula.negative), method, clone(local.model) if local else None)
        index._keep(formula, rescaling, local)
        return index

    def _fit_scores(self, X: Any, coords: Any) -> np.ndarray:
        check_normalize(self.normalize)
        if self.local is not None and not isinstance(self.local, GWPCA):
            raise TypeError(f"local must be a GWPCA or None, not {self.local!r}.")
        variables = read_variables(X)
        formula, local = Formula.fit(variables, self.negative), None
        if self.local is not None:
            z = formula.z_scores(variables.values)
            local = LocalWeights.fit_to(self.local, formula, z, X, coords)
        scores = formula.scores(variables.values, local.at_fitted_rows() if local else None)
        self._keep(formula, Rescaling.fit(self.normalize, scores), local)
        warn_if_opposed(formula)
        if self.local_weights_ is not None:
            _warn_if_opposed_locally(self.local_weights_, formula)
        return scores

    def _keep(self, formula: Formula, rescaling: Rescaling, local: LocalWeights | None) -> None:
        self._formula, self._rescaling, self._local = formula, rescaling, local
        self.weights_, self.explained_variance_ratio_ = formula.weights, formula.share
        self.mean_, self.scale_ = formula.mean, formula.scale
        self.local_ = None if local is None else local.model
        self.local_weights_ = None if local is None else local.at_fitted_rows()
        self.feature_names_, self.n_features_in_ = list(formula.names), len(formula.names)
        self.__dict__.pop("feature_names_in_", None)
        if formula.named:
            self.feature_names_in_ = np.array(formula.names, dtype=object)


def warn_if_opposed(formula: Formula) -> None:
    if formula.opposed:
        messages.warn(
            f"The weight is negative for {messages.listing(formula.opposed)}. The index counts "
            "such an indicator backwards. Check which are listed as negative."
        )


def _warn_if_opposed_locally(weights: np.ndarray, formula: Formula) -> None:
    counts = zip(formula.names, (weights < -ROUNDING).sum(axis=0), strict=True)
    opposed = [f"{name!r} in {n:,}" for name, n in counts if n and name not in formula.opposed]
    if opposed:
        messages.warn(
            f"Local weights are negative for {', '.join(opposed)} of {len(weights):,} rows, where "
            "the index counts that indicator backwards. A wider bandwidth steadies them."
        )
