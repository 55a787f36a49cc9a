"""The interactive report of a fit: one HTML file that works offline."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .. import __version__
from ..analysis.evidence import Evidence, evidence_for
from ..maps import layers
from ..maps.breaks import Breaks
from ..maps.colours import GLOBAL, LOCAL, NEGATIVE, POSITIVE
from ..maps.themes import Theme, padded
from . import report_evidence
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
    evidence: Evidence | None = None,
    breaks: Mapping[str, Breaks] | Breaks | None = None,
    labels: Sequence[str] | pd.Series | None = None,
    title: str = "Geographically weighted PCA",
    thin: bool = False,
    dropped: gpd.GeoSeries | None = None,
    summary: str | None = None,
) -> None:
    """Write a page with a map of every layer, each place's loadings and scree, and the summary.

    Parameters
    ----------
    model : GWPCA
        A fitted model.
    path : path-like
        An ``.html`` file. It needs no network and no other file.
    evidence : Evidence, optional
        Adds its layers, its charts and its part of the summary.
    breaks : dict of str to Breaks, optional
        Breaks to reuse, under the names ``"loadings"``, ``"local_CP"`` and ``"scores"``.
    labels : Series or list of str, optional
        The name of each location. A Series is matched by index. The default is the index itself.
    title : str, optional
        The page's heading.
    thin : bool, default False
        A page holds 100,000 places and 15 million values. Past either limit, raise (False), or
        show a random sample of half that size and say so on the page (True).
    dropped : GeoSeries, optional
        The places of rows that were left out of the fit, to show in grey.
    summary : str, optional
        The text to show in place of ``model.summary(evidence)``.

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
    evidence = evidence_for(model, evidence)
    m, p, q = model.loadings_.shape
    rows = _shown_rows(model, thin, report_evidence.values_per_place(model, evidence))
    names = _place_names(model, labels, rows)
    blanks = _blank_names(model, dropped, labels)
    # A sample shows fitted places alone, but its legends count the blank ones too.
    count, whole = m + len(blanks), isinstance(rows, slice)
    used, arrays = layers.model_breaks(model, breaks), Arrays()

    def layer(name: str, theme: Theme, values: NDArray[np.float64] | None) -> dict[str, Any]:
        values = None if values is None else padded(values, count, np.nan)
        return layer_content(name, theme.padded(count), values, rows, arrays)

    total = layers.variance_theme(model, None, used["local_CP"])
    content = {
        "places": names + blanks if whole else names,
        "fitted": len(names),
        "variables": model.feature_names_,
        "shapes": _shapes(model, rows, dropped if whole else None, arrays),
        "components": [
            _component(model, c, used, layer)
            | report_evidence.of_component(model, evidence, c, layer)
            for c in range(q)
        ],
        "total": layer("Variance: all retained", total, model.cumulative_pv_),
        "localShares": arrays.add(padded(layers.local_shares(model), count, np.nan)[rows]),
        "globalShares": layers.global_shares(model).tolist(),
        "search": _search(model),
        "colours": {"local": LOCAL, "global": GLOBAL, "positive": POSITIVE, "negative": NEGATIVE},
        **report_evidence.of_model(model, evidence, layer, names if whole else None),
    }
    size = f"{m:,} places, {p} variables, {q} {'components' if q > 1 else 'component'}"
    notice = (
        f"Thinned: this page shows a random sample of {len(names):,} of the {m:,} places. "
        "The classes, the legend's counts and the summary are those of all places."
    )
    texts = {
        "title": str(title),
        "subtitle": f"{size}. {layers.settings_text(model)}.",
        "notice": notice if len(names) < m else "",
        "summary": model.summary(evidence) if summary is None else summary,
        "version": __version__,
    }
    write_page(path, "report", texts, content, arrays)


def _shown_rows(model: "GWPCA", thin: bool, extra: int) -> Rows:
    m, p, q = model.loadings_.shape
    room = min(MAX_PLACES, MAX_VALUES // ((p + 2) * q + p + 1 + extra))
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


def _blank_names(
    model: "GWPCA", dropped: gpd.GeoSeries | None, labels: Sequence[str] | pd.Series | None
) -> list[str]:
    """Name the dropped places that join the map, from `labels` where that has them."""
    if dropped is None or not layers.at_observations(model):
        return []
    names = layers.place_names(dropped.index)
    if not isinstance(labels, pd.Series) or not labels.index.is_unique:
        return names
    given = labels.astype("string").reindex(dropped.index).fillna("")
    return [label or name for label, name in zip(given.tolist(), names, strict=True)]


def _shapes(
    model: "GWPCA", rows: Rows, dropped: gpd.GeoSeries | None, arrays: Arrays
) -> dict[str, Any] | None:
    if model.geometry_ is None:
        return None
    shapes = layers.model_shapes(model, rows, dropped)
    # A sample of polygons would be a map full of holes.
    return shapes_content(shapes if isinstance(rows, slice) else shapes.as_points(), arrays)


def _component(
    model: "GWPCA", component: int, breaks: Mapping[str, Breaks], layer: report_evidence.AddLayer
) -> dict[str, Any]:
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
