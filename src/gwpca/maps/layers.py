"""The themes of a fitted model, and the breaks that they use."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..messages import listing
from .breaks import UNNAMED, Breaks
from .colours import DISTINCT_VARIABLES, variable_colours
from .shapes import Shapes
from .sheet import MAX_PANELS
from .themes import Key, Panel, Theme

if TYPE_CHECKING:
    from ..model.estimator import GWPCA

#: Signed scales are fitted to at most this many values, evenly spaced in rank.
_SIGNED_SAMPLE = 200_000


def check_fitted(model: "GWPCA", component: int = 0) -> None:
    """Raise unless `model` is fitted and has that component."""
    from sklearn.utils.validation import check_is_fitted  # plain choropleths do without it

    if not hasattr(model, "get_winning_variable"):
        raise TypeError(f"Expected a fitted GWPCA, not a {type(model).__name__}.")
    check_is_fitted(model)
    last = model.loadings_.shape[2] - 1
    if not isinstance(component, Integral) or not 0 <= component <= last:
        raise ValueError(f"component counts from 0 to {last} in this model; got {component!r}.")


def model_shapes(
    model: "GWPCA",
    rows: NDArray[np.intp] | slice = slice(None),
    dropped: gpd.GeoSeries | None = None,
) -> Shapes:
    """Prepare the model's locations for drawing, followed by any that were `dropped` from it."""
    if model.geometry_ is None:
        raise ValueError(
            "This model was fitted on distances alone, so it has no places to map. "
            "Fit it on a GeoDataFrame."
        )
    geometry = model.geometry_.iloc[rows]
    # Bare longitudes and latitudes give the model a CRS that its geometry may lack.
    if geometry.crs is None and model.crs_ is not None and abs(geometry.total_bounds).max() <= 360:
        geometry = geometry.set_crs(model.crs_)
    return Shapes.of(geometry, dropped if at_observations(model) else None)


def at_observations(model: "GWPCA") -> bool:
    """Whether the model's locations are its observations, rather than `eval_coords`."""
    return model.focal_scores_ is not None


def global_shares(model: "GWPCA") -> NDArray[np.float64]:
    """The percentage of variance of every component of the global PCA."""
    from ..model.estimator import fitted  # plain choropleths do without it

    variances = np.linalg.eigvalsh(fitted(model).problem.sample.gram)[::-1].clip(0)
    return 100 * variances / variances.sum()


def local_shares(model: "GWPCA") -> NDArray[np.float64]:
    """The (m, p) percentages of variance of every local component."""
    return 100 * model.var_ / model.var_.sum(axis=1, keepdims=True)


def signed_breaks(values: NDArray[np.float64]) -> Breaks:
    """Seven classes about zero, for loadings or scores of all components together."""
    sizes = np.sort(np.abs(values[~np.isnan(values)]))
    return Breaks.fit(sizes[:: -(len(sizes) // _SIGNED_SAMPLE + 1)], 7, "symmetric")


def score_breaks(scores: NDArray[np.float64]) -> Breaks:
    """As `signed_breaks`, but a few extreme places cannot push all others into one class."""
    sizes = np.abs(scores[~np.isnan(scores)])
    usual = signed_breaks(sizes[sizes <= np.quantile(sizes, 0.95)])
    return Breaks(np.r_[-sizes.max(), usual.edges[1:-1], sizes.max()], usual.scheme)


def variance_breaks(percent: NDArray[np.float64]) -> Breaks:
    """Five classes, or one where the places differ by rounding alone, as when q = p."""
    if np.nanmax(percent) - np.nanmin(percent) < 1e-9:
        return Breaks(np.full(2, np.nanmax(percent)), "fisher_jenks")
    return Breaks.fit(percent)


def model_breaks(
    model: "GWPCA", given: Mapping[str, Breaks] | Breaks | None = None
) -> dict[str, Breaks]:
    """Return the breaks of every layer by name: first those given, then the rest, fitted.

    A single set without a name is for the loadings if it lies within -1 to 1, for the scores if
    it has other negative edges, and otherwise for the percentage of variance.
    """
    check_fitted(model)
    layers = {
        "loadings": (signed_breaks, model.loadings_),
        "local_CP": (variance_breaks, model.cumulative_pv_),
    }
    if model.focal_scores_ is not None:
        layers["scores"] = (score_breaks, model.focal_scores_)
    if model.loadings_.shape[2] > 1:  # the share of a lone component is local_CP itself
        for component, share in enumerate(model.local_pv_.T, 1):
            layers[f"Comp.{component}_PV"] = (variance_breaks, share)
    named = {UNNAMED: given} if isinstance(given, Breaks) else dict(given or {})
    if UNNAMED in named:
        low, high = named[UNNAMED].edges[[0, -1]]
        name = "loadings" if low >= -1 and high <= 1 else "scores" if low < 0 else "local_CP"
        named[name] = named.pop(UNNAMED)
    chosen = {name: breaks for name, breaks in named.items() if name in layers}
    if named and not chosen:
        raise ValueError(
            f"The breaks are for {', '.join(named)}, but this model maps {', '.join(layers)}. "
            "Use the breaks of another fit, or leave them out."
        )
    return chosen | {
        name: fit(values) for name, (fit, values) in layers.items() if name not in chosen
    }


def loadings_theme(
    model: "GWPCA", component: int, breaks: Breaks, variables: Sequence[str] | None = None
) -> Theme:
    """One panel for each variable or, if there are too many, for those that load most."""
    names, values = model.feature_names_, model.loadings_[:, :, component]
    subtitle = settings_text(model)
    if variables is not None:
        columns = _positions(variables, names)
    elif len(names) <= MAX_PANELS:
        columns = list(range(len(names)))
    else:
        columns = sorted(np.argsort(-np.nanmean(np.abs(values), axis=0))[:MAX_PANELS])
        subtitle += f". The {MAX_PANELS} of {len(names)} variables that load most"
    return Theme(
        f"Local loadings on PC{component + 1}",
        subtitle,
        Key.of_breaks("Loading", breaks, model.loadings_),
        [Panel(names[column], breaks.classify(values[:, column])) for column in columns],
    )


def variable_key(model: "GWPCA") -> Key:
    """The variables' names and colours, numbered when there are many."""
    names = model.feature_names_
    if len(names) > DISTINCT_VARIABLES:
        names = [f"{number}  {name}" for number, name in enumerate(names, 1)]
    return Key("Variable", list(names), variable_colours(len(names)), nominal=True)


def winners_theme(model: "GWPCA", component: int) -> Theme:
    """The variable with the largest absolute loading at each place."""
    return Theme(
        f"Variable with the largest loading on PC{component + 1}",
        settings_text(model),
        variable_key(model),
        [Panel("", model.get_winning_variable(component))],
    )


def variance_shares(model: "GWPCA", component: int | None) -> tuple[NDArray[np.float64], float]:
    """The local and global percentages of one component, or of all retained ones."""
    if component is None:
        return model.cumulative_pv_, global_shares(model)[: model.loadings_.shape[2]].sum()
    return model.local_pv_[:, component], global_shares(model)[component]


def variance_theme(model: "GWPCA", component: int | None, breaks: Breaks) -> Theme:
    """The percentage of local variance, set against the global one."""
    local, overall = variance_shares(model, component)
    q = model.loadings_.shape[2]
    what = f"PC1 to PC{q}" if component is None and q > 1 else f"PC{(component or 0) + 1}"
    higher = np.count_nonzero(local > overall + 1e-9)
    valid = np.count_nonzero(model.valid_)
    where = f"all {valid:,}" if higher == valid else f"{higher:,} of {valid:,}"
    return Theme(
        f"Local variance explained by {what}",
        f"The global PCA explains {overall:.1f}%; the local one explains more at {where} places",
        Key.of_breaks("% of variance", breaks, local),
        [Panel("", breaks.classify(local))],
    )


def focal_scores(model: "GWPCA") -> NDArray[np.float64]:
    """Each observation's scores at its own location."""
    if model.focal_scores_ is None:
        raise ValueError(
            "A model fitted with eval_coords has no scores at its locations. "
            "Map a column of model.transform(X, coords) with plot.choropleth."
        )
    return model.focal_scores_


def scores_theme(model: "GWPCA", components: Sequence[int], breaks: Breaks) -> Theme:
    """How each place stands against its own neighbourhood, one panel for each component."""
    scores = focal_scores(model)
    panels = [Panel(f"PC{c + 1}", breaks.classify(scores[:, c])) for c in components]
    return Theme(
        f"Local scores on {panels[0].title}" if len(panels) == 1 else "Local scores",
        "Each place against the mean of its own window",
        Key.of_breaks("Score", breaks, scores),
        panels if len(panels) > 1 else [Panel("", panels[0].classes)],
    )


def place_names(index: pd.Index, kind: str = "Location") -> list[str]:
    """Name places after their labels, which need a word of explanation if they are row numbers."""
    numbered = index.name is None and pd.api.types.is_integer_dtype(index)
    return [f"{kind} {label}" if numbered else str(label) for label in index.tolist()]


def bandwidth_text(model: "GWPCA", bandwidth: float) -> str:
    """Word a bandwidth with its unit."""
    if model.adaptive:
        return f"{round(bandwidth):,} neighbours"
    unit = {"metre": "m", "foot": "ft"}.get(model.distance_unit_ or "", model.distance_unit_ or "")
    if unit == "m" and 10_000 <= bandwidth < np.inf:
        bandwidth, unit = bandwidth / 1000, "km"
    number = f"{bandwidth:,.0f}" if bandwidth >= 1000 else f"{bandwidth:.4g}"
    return f"{number} {unit}".strip()


def bandwidth_unit(model: "GWPCA") -> str:
    """Name the unit for an axis of bandwidths."""
    return "neighbours" if model.adaptive else model.distance_unit_ or "coordinate units"


def settings_text(model: "GWPCA") -> str:
    """Word the kernel and the bandwidth."""
    kernel = model.kernel if isinstance(model.kernel, str) else "custom"
    return f"{kernel.capitalize()} kernel, bandwidth {bandwidth_text(model, model.bandwidth_)}"


def _positions(variables: Sequence[str], names: list[str]) -> list[int]:
    wanted = [variables] if isinstance(variables, str) else [str(name) for name in variables]
    unknown = [name for name in wanted if name not in names]
    if unknown or not wanted:
        raise ValueError(f"The model has no variables {unknown}. Choose from {listing(names, 30)}.")
    return [names.index(name) for name in wanted]
