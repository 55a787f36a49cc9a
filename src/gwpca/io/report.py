"""The interactive report of a fit: one HTML file that works offline."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import __version__
from ..maps import layers
from ..maps.breaks import Breaks
from ..maps.colours import GLOBAL, LOCAL, NEGATIVE, POSITIVE
from ..maps.themes import Theme
from .page import Arrays, layer_content, shapes_content, write_page

if TYPE_CHECKING:
    from ..model.estimator import GWPCA

MAX_PLACES = 100_000
#: The most loadings, shares and scores in one page. Each takes about seven bytes.
MAX_VALUES = 15_000_000

Rows = NDArray[np.intp] | slice


def write_report(
    model: "GWPCA",
    path: str | os.PathLike[str],
    *,
    breaks: Mapping[str, Breaks] | Breaks | None = None,
    labels: Sequence[str] | pd.Series | None = None,
    title: str = "Geographically weighted PCA",
    thin: bool = False,
) -> None:
    """Write a page with a map of every layer, each place's loadings and scree, and the summary.

    Parameters
    ----------
    model : GWPCA
        A fitted model.
    path : path-like
        An ``.html`` file. It needs no network and no other file.
    breaks : dict of str to Breaks, optional
        Breaks to reuse, under the names ``"loadings"``, ``"local_CP"`` and ``"scores"``.
    labels : Series or list of str, optional
        The name of each location. A Series is matched by index. The default is the index itself.
    title : str, optional
        The page's heading.
    thin : bool, default False
        A page holds 100,000 places and 15 million values. Past either limit, raise (False), or
        show a random sample of half that size and say so on the page (True).

    Examples
    --------
    >>> import tempfile, gwpca
    >>> counties = gwpca.datasets.load_georgia()
    >>> model = gwpca.GWPCA(1, bandwidth=60).fit(counties[["PctPov", "PctBach", "geometry"]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(model, f"{folder}/report.html", labels=counties["AreaKey"])
    ...     os.listdir(folder)
    ['report.html']
    """
    layers.check_fitted(model)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page: end its name in .html, unlike {path}.")
    rows = _shown_rows(model, thin)
    names = _place_names(model, labels, rows)
    used, arrays = layers.model_breaks(model, breaks), Arrays()
    total = layers.variance_theme(model, None, used["local_CP"])
    content = {
        "places": names,
        "variables": model.feature_names_,
        "shapes": _shapes(model, rows, arrays),
        "components": [
            _component(model, component, used, rows, arrays)
            for component in range(model.loadings_.shape[2])
        ],
        "total": layer_content("Variance: all retained", total, model.cumulative_pv_, rows, arrays),
        "localShares": arrays.add(layers.local_shares(model)[rows]),
        "globalShares": layers.global_shares(model).tolist(),
        "search": _search(model),
        "colours": {"local": LOCAL, "global": GLOBAL, "positive": POSITIVE, "negative": NEGATIVE},
    }
    m, p, q = model.loadings_.shape
    size = f"{m:,} places, {p} variables, {q} {'components' if q > 1 else 'component'}"
    notice = (
        f"Thinned: this page shows a random sample of {len(names):,} of the {m:,} places. "
        "The classes, the legend's counts and the summary are those of all places."
    )
    texts = {
        "title": str(title),
        "subtitle": f"{size}. {layers.settings_text(model)}.",
        "notice": notice if len(names) < m else "",
        "summary": model.summary(),
        "version": __version__,
    }
    write_page(path, "report", texts, content, arrays)


def _shown_rows(model: "GWPCA", thin: bool) -> Rows:
    m, p, q = model.loadings_.shape
    room = min(MAX_PLACES, MAX_VALUES // ((p + 2) * q + p + 1))
    if m <= room:
        return slice(None)
    if not thin:
        raise ValueError(
            f"A report with {p} variables and {q} components holds up to {room:,} places, and this "
            f"model has {m:,}. Pass thin=True to show a sample, or open the results in a GIS."
        )
    return np.sort(np.random.default_rng(0).choice(m, room // 2, replace=False))


def _place_names(model: "GWPCA", labels: Sequence[str] | pd.Series | None, rows: Rows) -> list[str]:
    index = model.index_
    names = layers.place_names(index[rows])
    if labels is None:
        return names
    if isinstance(labels, pd.Series) and not labels.index.equals(index):
        if not labels.index.is_unique or not index.isin(labels.index).all():
            raise ValueError(
                "The index of labels does not match the model's locations. "
                "Pass a column of the table that was fitted, or a list in the same order."
            )
        labels = labels.loc[index]
    if isinstance(labels, str) or len(labels) != len(index):
        raise ValueError(f"labels must hold one name for each of the {len(index):,} locations.")
    given = pd.Series(list(labels), dtype="string").iloc[rows].fillna("")
    return [label or name for label, name in zip(given.tolist(), names, strict=True)]


def _shapes(model: "GWPCA", rows: Rows, arrays: Arrays) -> dict[str, Any] | None:
    if model.geometry_ is None:
        return None
    shapes = layers.model_shapes(model, rows)
    # A sample of polygons would be a map full of holes.
    return shapes_content(shapes if isinstance(rows, slice) else shapes.as_points(), arrays)


def _component(
    model: "GWPCA", component: int, breaks: Mapping[str, Breaks], rows: Rows, arrays: Arrays
) -> dict[str, Any]:
    def layer(name: str, theme: Theme, values: NDArray[np.float64] | None) -> dict[str, Any]:
        return layer_content(name, theme, values, rows, arrays)

    name, share = f"PC{component + 1}", model.local_pv_[:, component]
    loadings = layers.loadings_theme(model, component, breaks["loadings"], model.feature_names_)
    share_breaks = breaks.get(f"Comp.{component + 1}_PV", breaks["local_CP"])
    variance = layers.variance_theme(model, component, share_breaks)
    content = {
        "name": name,
        "global": model.global_loadings_[:, component].tolist(),
        "winner": layer("Winning variable", layers.winners_theme(model, component), None),
        "share": layer("Variance: this component", variance, share),
        "score": None,
        "loadings": [
            layer(
                f"Loading: {panel.title}",
                replace(
                    loadings, title=f"Local loading of {panel.title} on {name}", panels=[panel]
                ),
                model.loadings_[:, variable, component],
            )
            for variable, panel in enumerate(loadings.panels)
        ],
    }
    if model.focal_scores_ is not None:
        scores = layers.scores_theme(model, [component], breaks["scores"])
        content["score"] = layer("Score", scores, model.focal_scores_[:, component])
    return content


def _search(model: "GWPCA") -> dict[str, Any] | None:
    if model.cv_history_.empty:
        return None
    tried = model.cv_history_.sort_values("bandwidth")
    tried = tried[np.isfinite(tried["score"])]
    return {
        "bandwidths": tried["bandwidth"].tolist(),
        "scores": tried["score"].tolist(),
        "chosen": float(model.bandwidth_),
        "unit": layers.bandwidth_unit(model),
    }
