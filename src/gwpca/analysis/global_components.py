"""One PCA for the whole map, in the tables that SPSS prints."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd

from ..model.settings import check_integer
from ..model.summary import section
from ..model.variables import read_variables
from ..space.locations import geometry_of
from .correlations import ROUNDING, Correlations


@dataclass(frozen=True, eq=False, repr=False)
class GlobalPCA:
    """The result of `global_pca`, for p variables and q kept components. Print it to see them.

    Attributes
    ----------
    descriptives : DataFrame (p, 5)
        ``mean``, ``sd`` (divisor n - 1), ``min``, ``max`` and ``n``.
    correlation : DataFrame (p, p)
    variance : DataFrame (p, 3)
        ``eigenvalue``, ``percent`` and ``cumulative`` for every component, kept or not.
    component_matrix : DataFrame (p, q)
        The correlation of each variable with each component.
    score_coefficients : DataFrame (p, q)
        What z-scores are multiplied by to give `scores`.
    scores : DataFrame (n, q)
        With mean 0 and sample variance 1, on the input's index.
    geometry : GeoSeries or None
        The input's geometry.
    """

    descriptives: pd.DataFrame
    correlation: pd.DataFrame
    variance: pd.DataFrame
    component_matrix: pd.DataFrame
    score_coefficients: pd.DataFrame
    scores: pd.DataFrame
    geometry: gpd.GeoSeries | None

    @property
    def n_components(self) -> int:
        """How many components were kept."""
        return self.scores.shape[1]

    @property
    def communalities(self) -> pd.Series:
        """The share of each variable's variance that the kept components hold."""
        return (self.component_matrix**2).sum(axis="columns").rename("communality")

    def flipped(self, component: int = 0) -> Self:
        """A copy with one component turned round, which is as valid and may read better."""
        turns = np.ones(self.n_components)
        turns[check_integer("component", component, 0, self.n_components - 1)] = -1
        return replace(
            self,
            component_matrix=self.component_matrix * turns,
            score_coefficients=self.score_coefficients * turns,
            scores=self.scores * turns,
        )

    def summary(self) -> str:
        """Every table but the scores, as text."""
        title = "Principal components of the correlation matrix"
        kept = f"{len(self.scores):,} rows; {self.n_components} of {len(self.variance)} kept."
        tables = {
            "Descriptive statistics": self.descriptives,
            "Correlations": self.correlation,
            "Variance explained": self.variance,
            "Component matrix": self.component_matrix.join(self.communalities),
            "Score coefficients": self.score_coefficients,
        }
        sections = [section(name, table, 3) for name, table in tables.items()]
        return "\n\n".join([f"{title}\n{'=' * len(title)}\n{kept}", *sections])

    def __repr__(self) -> str:
        return self.summary()


def global_pca(X: Any, n_components: int | float | str = "kaiser") -> GlobalPCA:
    """Take the principal components of the correlation matrix.

    Each component is turned so that its loadings sum to a positive number.

    Parameters
    ----------
    X : array (n, p), DataFrame or GeoDataFrame
        Every column but the geometry is a variable.
    n_components : "kaiser", int or float
        Keep the components whose eigenvalue is above 1 (and at least one), a count of them, or
        the fewest that reach a share of the variance, such as 0.8.

    Examples
    --------
    >>> import gwpca
    >>> counties = gwpca.datasets.load_georgia()
    >>> pca = gwpca.global_pca(counties[["PctRural", "PctBach", "PctFB", "PctPov", "PctBlack"]])
    >>> list(pca.scores)
    ['PC1', 'PC2']
    >>> pca.scores.std().round(9).tolist()
    [1.0, 1.0]
    """
    variables = read_variables(X)
    correlations = Correlations.of(variables)
    eigenvalues, vectors = correlations.components()
    q = _count_kept(n_components, eigenvalues)
    names, n = variables.names, len(variables.values)
    components = [f"PC{c + 1}" for c in range(len(names))]
    sd = correlations.scale * np.sqrt(n / (n - 1))
    percent, roots = 100 * eigenvalues / eigenvalues.sum(), np.sqrt(eigenvalues[:q])
    coefficients = vectors[:, :q] / roots
    scores = (variables.values - correlations.mean) @ (coefficients / sd[:, None])
    spread = {"sd": sd, "min": variables.lowest, "max": variables.highest}
    shapes = geometry_of(X)
    return GlobalPCA(
        descriptives=pd.DataFrame({"mean": correlations.mean, **spread, "n": n}, names),
        correlation=pd.DataFrame(correlations.matrix, names, names),
        variance=pd.DataFrame(
            {"eigenvalue": eigenvalues, "percent": percent, "cumulative": percent.cumsum()},
            components,
        ),
        component_matrix=pd.DataFrame(vectors[:, :q] * roots, names, components[:q]),
        score_coefficients=pd.DataFrame(coefficients, names, components[:q]),
        scores=pd.DataFrame(scores, X.index if variables.named else None, components[:q]),
        geometry=None if shapes is None else shapes.copy(),
    )


def _count_kept(rule: Any, eigenvalues: np.ndarray) -> int:
    rank = int(np.sum(eigenvalues > ROUNDING))
    if isinstance(rule, str) and rule.strip().lower() == "kaiser":
        return max(int(np.sum(eigenvalues > 1 + ROUNDING)), 1)
    if isinstance(rule, Integral):
        count = check_integer("n_components", rule, 1, len(eigenvalues))
        if count > rank:
            raise ValueError(
                f"n_components is {count}, but only {rank} have any variance: some variables are "
                f"sums of others, or there are too few rows. Keep {rank} or fewer."
            )
        return count
    if isinstance(rule, Real) and 0 < float(rule) <= 1:
        reached = eigenvalues.cumsum() / eigenvalues.sum() >= float(rule) - ROUNDING
        return min(int(reached.argmax()) + 1, rank)
    raise ValueError(
        "n_components must be 'kaiser', a whole number, or a share of the variance such as 0.8, "
        f"not {rule!r}."
    )
