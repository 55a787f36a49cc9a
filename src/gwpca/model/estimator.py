"""The GWPCA estimator."""

from collections.abc import Callable, Mapping
from functools import cached_property, wraps
from typing import Any, ClassVar, Literal, Protocol, Self

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..space.distance import belonging_to
from ..space.locations import geometry_of
from . import signs, tables
from .field import Field, warn_invalid
from .fit import Fit
from .problem import Problem
from .search import search_and_warn
from .settings import check_flag, check_integer
from .summary import summarise


class Summarised(Protocol):
    def summary(self) -> str: ...


def ignoring_y(fit: Callable) -> Callable:
    """Let a Pipeline pass `y` second, which is the place of `coords`, with `coords` by keyword."""

    @wraps(fit)
    def wrapper(self: Any, X: Any, *arguments: Any, y: Any = None, **keywords: Any) -> Any:
        return fit(self, X, *arguments["coords" in keywords :], **keywords)

    return wrapper


class GWPCA(TransformerMixin, BaseEstimator):
    """Geographically weighted principal component analysis.

    At each of m locations, the n observations of p variables are weighted by their distance, and
    q principal components are taken from the weighted data.

    Parameters
    ----------
    n_components : int
        How many components to keep, q.
    kernel : {"bisquare", "tricube", "boxcar", "gaussian", "exponential"} or callable
        How weight falls with distance. A callable takes ``(distances, radius)``.
    bandwidth : "cv", None or number
        A count of neighbours from 2 to n, or a distance when ``adaptive=False``. "cv" and None
        search for it.
    adaptive : bool
        Whether each window reaches a number of neighbours, rather than a distance.
    scaling : bool or "local"
        True analyses z-scores, False only centres, and "local" takes each window's correlations.
    compute_scores : bool
        Keep the scores of every row of every window, in `scores_`.
    verbose : bool
        Show progress on long work, even away from a terminal.
    criterion : {"gwmodel", "reconstruction"}
        What the search minimises. "gwmodel" agrees with the literature. "reconstruction" is the
        squared error about the local mean, and does not change when a variable is negated.
    bandwidth_bounds : (number, number), optional
        The range of the search.
    metric : {"auto", "euclidean", "chordal", "geodesic", "chebyshev", "minkowski", "precomputed"}
        "auto" is chordal, in metres, for longitude and latitude, and otherwise Euclidean in the
        unit of the CRS. With "precomputed", coordinates are rows of distances to the observations.
    metric_params : dict, optional
        For "minkowski", the power ``p`` and the rotation ``theta`` in radians.
    sign : {"spatial", "global", "largest"}
        Turn each component to agree with its neighbours, to agree with the global component, or
        to make its largest loading positive.
    anchor : str, optional
        A variable that should load positively on balance.
    robust : bool
        Resist outliers, by a weighted minimum covariance determinant in each window.
    svd_solver : {"auto", "full"}
        "full" takes the SVD of every window directly: the same answer, far more slowly.
    n_jobs : int, optional
        How many threads; -1 is one for each processor. Results do not depend on it.

    Attributes
    ----------
    bandwidth_ : int or float
    cv_history_ : DataFrame
        Each ``bandwidth`` that the search tried, in order, and its ``score``.
    bandwidth_bounds_ : tuple or None
        The range of the search.
    loadings_ : ndarray (m, p, q)
        Unit loading vectors.
    var_ : ndarray (m, p)
        The variances of all local components, descending.
    local_pv_ : ndarray (m, q)
        Each component's percent of the local variance.
    cumulative_pv_ : ndarray (m,)
        Their sum.
    local_means_, local_scales_ : ndarray (m, p)
        What scores subtract and divide by, on the processed scale. The scales are 1 unless
        ``scaling="local"``.
    focal_scores_ : ndarray (n, q) or None
        Each observation's scores at its own location. None with `eval_coords`.
    scores_, score_rows_ : list of ndarray, or None
        With `compute_scores`, each window's scores and the rows that they belong to.
    cv_scores_ : ndarray (n,) or None
        With `compute_cv`, each observation's share of the criterion.
    weight_sums_ : ndarray (m,)
        Each window's total weight.
    valid_ : ndarray (m,)
        Whether the window could be decomposed. Results are NaN where it could not.
    global_mean_, global_scale_ : ndarray (p,)
        The processed data is ``(X - global_mean_) / global_scale_``.
    global_loadings_ : ndarray (p, q)
        The global components, turned as the local ones are.
    coords_train_, eval_coords_ : ndarray
        The coordinates of the observations and of the locations.
    index_ : pandas.Index
        The labels of the locations.
    distance_unit_ : str or None
        The unit of distances, and so of a fixed bandwidth.
    feature_names_ : list of str

    Examples
    --------
    >>> from gwpca import GWPCA, datasets
    >>> counties = datasets.load_georgia()
    >>> variables = ["PctRural", "PctBach", "PctEld", "PctFB", "PctPov", "PctBlack"]
    >>> model = GWPCA(n_components=2, bandwidth=60).fit(counties[[*variables, "geometry"]])
    >>> model.loadings_.shape
    (159, 6, 2)
    >>> list(model.to_frame())
    ['Comp.1_PV', 'Comp.2_PV', 'local_CP', 'win_var_PC1']
    """

    scores_: list[np.ndarray] | None
    score_rows_: list[np.ndarray] | None

    __metadata_request__fit: ClassVar = {"coords": True}
    __metadata_request__transform: ClassVar = {"coords": True}

    def __init__(
        self,
        n_components: int = 2,
        kernel: str | Callable[[np.ndarray, float], np.ndarray] = "bisquare",
        bandwidth: float | str | None = "cv",
        adaptive: bool = True,
        scaling: bool | Literal["local"] = True,
        compute_scores: bool = False,
        verbose: bool = False,
        *,
        criterion: str = "gwmodel",
        bandwidth_bounds: tuple[float, float] | None = None,
        metric: str = "auto",
        metric_params: Mapping[str, float] | None = None,
        sign: str = "spatial",
        anchor: str | int | None = None,
        robust: bool = False,
        svd_solver: str = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.bandwidth = bandwidth
        self.adaptive = adaptive
        self.scaling = scaling
        self.compute_scores = compute_scores
        self.verbose = verbose
        self.criterion = criterion
        self.bandwidth_bounds = bandwidth_bounds
        self.metric = metric
        self.metric_params = metric_params
        self.sign = sign
        self.anchor = anchor
        self.robust = robust
        self.svd_solver = svd_solver
        self.n_jobs = n_jobs

    @ignoring_y
    def fit(
        self, X: Any, coords: Any = None, eval_coords: Any = None, compute_cv: bool = False
    ) -> Self:
        """Fit the local components.

        Parameters
        ----------
        X : array (n, p), DataFrame or GeoDataFrame
            Every column but the geometry is a variable.
        coords : array (n, 2 or 3), DataFrame, GeoSeries or GeoDataFrame, optional
            Where the rows are; by default the geometry of `X`. Polygons stand at their centroids.
        eval_coords : like `coords`, optional
            Where to fit; by default at the observations. Another CRS is reprojected.
        compute_cv : bool
            Keep `cv_scores_`.
        """
        for name in [name for name in vars(self) if name.endswith("_") or name == "_fit"]:
            delattr(self, name)
        check_flag("compute_cv", compute_cv)
        problem = Problem.read(self, X, coords)
        with problem.workers() as workers:
            fit = Fit.run(problem, eval_coords, workers)
            cv_scores = fit.cv_scores(workers) if compute_cv else None
        self.scores_, self.score_rows_ = (
            fit.window_scores() if self.compute_scores else (None, None)
        )
        self.cv_scores_ = cv_scores
        self._keep(fit)
        return self

    def _keep(self, fit: Fit) -> None:
        problem, field = fit.problem, fit.field
        self._fit = fit
        self.bandwidth_ = fit.bandwidth
        self.bandwidth_bounds_ = fit.search and fit.search.bounds
        self.loadings_, self.var_, self.local_means_ = field.loadings, field.variances, field.means
        self.weight_sums_, self.valid_ = field.weight_sums, field.valid
        self.local_pv_ = tables.percent_of_variance(field)
        self.cumulative_pv_ = np.einsum("mc->m", self.local_pv_)
        self.focal_scores_ = field.scores(self.X_processed_) if fit.at_observations else None
        self.global_mean_, self.global_scale_ = problem.mean, problem.scale
        self.global_loadings_ = fit.global_loadings
        self.coords_train_, self.eval_coords_ = problem.space.observed.given, fit.located.given
        self.index_, self.distance_unit_ = fit.located.index, problem.space.unit
        self.feature_names_, self.n_features_in_ = list(problem.names), len(problem.names)
        if problem.named:
            self.feature_names_in_ = np.array(problem.names, dtype=object)

    def select_bandwidth(self, X: Any, coords: Any = None) -> float:
        """Search for the bandwidth and return it, leaving the estimator as it was."""
        problem = Problem.read(self, X, coords)
        with problem.workers() as workers:
            return search_and_warn(problem, workers).bandwidth

    def fit_transform(self, X: Any, y: Any = None, *, coords: Any = None) -> np.ndarray:
        """Fit, and return each observation's (n, q) scores at its own location. `y` is ignored."""
        if y is not None and coords is None and geometry_of(X) is None:
            raise ValueError("Pass the coordinates by keyword: fit_transform(X, coords=coords).")
        return self.fit(X, coords=coords).focal_scores_.copy()

    def transform(
        self, X: Any, coords: Any = None, *, center: Literal["local", "global"] = "local"
    ) -> np.ndarray:
        """Score rows at any coordinates. New locations are fitted from the training data.

        Parameters
        ----------
        X : array (rows, p), DataFrame or GeoDataFrame
            Columns are matched by name where both this and the training data have names.
        coords : like `coords` in `fit`, optional
            By default the geometry of `X`. With neither, `X` has a row for each fitted location.
        center : {"local", "global"}
            "global" does not subtract the local mean, and so keeps differences of level.

        Returns
        -------
        ndarray (rows, q)
        """
        fit = fitted(self)
        if center not in ("local", "global"):
            raise ValueError(f"center must be 'local' or 'global', not {center!r}.")
        z = fit.problem.process(X)
        return field_for(fit, X, len(z), coords).scores(z, centred=center == "local")

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the scores: PC1, PC2 and so on."""
        components = fitted(self).problem.settings.method.components
        return np.array([f"PC{c + 1}" for c in range(components)], dtype=object)

    def get_winning_variable(self, component: int = 0) -> np.ndarray:
        """(m,) the position of the largest absolute loading: the first of a tie, -1 if invalid."""
        field = fitted(self).field
        last = field.loadings.shape[2] - 1
        return tables.winning_variable(field, check_integer("component", component, 0, last))

    def to_frame(self) -> pd.DataFrame:
        """Percent of local variance and the winner of PC1, under GWmodel's names."""
        return tables.short_table(fitted(self))

    def to_geodataframe(self) -> gpd.GeoDataFrame:
        """`to_frame` with every winner, loading and score, and the locations' geometry."""
        if self.geometry_ is None:
            raise ValueError("Precomputed distances have no geometry. Fit on a GeoDataFrame as X.")
        return tables.full_table(fitted(self), self.focal_scores_, self.geometry_)

    def loadings_frame(self) -> pd.DataFrame:
        """The loadings in long form: location, component (from 0), variable, loading."""
        return tables.long_table(fitted(self))

    def summary(self, *evidence: Summarised) -> str:
        """What a paper must report, followed by any `evidence`, such as a stationarity test."""
        parts = [summarise(fitted(self)), *(part.summary() for part in evidence)]
        return "\n\n".join(filter(None, parts))

    def weights_at(self, position: int) -> np.ndarray:
        """The (n,) weights of the location at `position`, from 0."""
        fit = fitted(self)
        place = fit.sites.position[
            check_integer("position", position, 0, len(fit.sites.position) - 1)
        ]
        return fit.weights(fit.sites.places[place : place + 1])[0]

    @cached_property
    def weights_(self) -> np.ndarray:
        """All (m, n) weights, built when first read. Refused above 2 GB."""
        return fitted(self).all_weights()

    @cached_property
    def pca_global_(self) -> Any:
        """scikit-learn's PCA of the processed data, with all components."""
        from sklearn.decomposition import PCA

        pca = PCA(svd_solver="full").fit(self.X_processed_)
        kept = pca.components_[: self.global_loadings_.shape[1]]
        kept *= signs.towards(kept.T, self.global_loadings_)[:, None]
        return pca

    @cached_property
    def cv_history_(self) -> pd.DataFrame:
        search = fitted(self).search
        scores = search.scores if search else {}
        return pd.DataFrame({"bandwidth": list(scores), "score": list(scores.values())})

    @property
    def X_processed_(self) -> np.ndarray:
        """The (n, p) training data, centred and scaled."""
        problem = fitted(self).problem
        return problem.by_row(problem.sample.z)

    @property
    def X_train_(self) -> np.ndarray:
        """The (n, p) training data in its own units, to within rounding."""
        return self.X_processed_ * self.global_scale_ + self.global_mean_

    @property
    def local_scales_(self) -> np.ndarray:
        return np.broadcast_to(fitted(self).field.scales, self.local_means_.shape)

    @property
    def geometry_(self) -> gpd.GeoSeries | None:
        """The locations' own geometry, or else their points. None for bare distances."""
        fit = fitted(self)
        precomputed = fit.problem.sample.metric is None
        return fit.located.shapes if precomputed else fit.located.geometry

    @property
    def crs_(self) -> CRS | None:
        """The CRS of `geometry_`."""
        located = fitted(self).located
        return located.crs if located.shapes is None else located.shapes.crs

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in vars(self)


def fitted(model: GWPCA) -> Fit:
    """The state behind a fitted estimator."""
    if not isinstance(model, GWPCA):
        raise TypeError(f"Expected a fitted GWPCA, not {type(model).__name__}.")
    if not model.__sklearn_is_fitted__():
        check_is_fitted(model)
    return model._fit


def field_for(fit: Fit, X: Any, size: int, coords: Any) -> Field:
    """The components at the rows of `X`."""
    space, located, shapes = fit.problem.space, fit.located, geometry_of(X)
    if coords is None and shapes is not None and space.metric is not None:
        # The fitted geometry stands where it did in the fit, which need not be its centroids.
        known = located.shapes
        if known is None or known.crs != shapes.crs or not known.equals(shapes):
            coords = shapes
    if coords is not None:
        return fit.field_at(belonging_to(X, space.locate(coords, "coords")))
    if size != len(located):
        raise ValueError(
            f"Without coords, X needs one row for each of the {len(located):,} fitted locations, "
            f"and it has {size:,}."
        )
    index = X.index if isinstance(X, pd.DataFrame) else located.index
    if not index.equals(located.index) and index.isin(located.index).all():
        raise ValueError("X has the fitted rows in another order. Reorder them, or pass coords.")
    if not fit.field.valid.all():
        warn_invalid(index[~fit.field.valid], size, "They were invalid in the fit.")
    return fit.field
