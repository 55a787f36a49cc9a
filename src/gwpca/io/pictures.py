"""Figures as files, one at a time or as the standard set of a fit."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from ..atomic import replacing
from ..maps import evidence_layers, layers
from ..maps.breaks import Breaks
from ..maps.charts import draw_bandwidth, draw_profile, draw_scree
from ..maps.evidence_plots import draw_outliers, draw_stationarity
from ..maps.model_maps import draw_variance
from ..maps.painter import IMAGE_DPI, Painter
from ..maps.sheet import MAX_PANELS, draw_theme
from ..maps.themes import Theme

if TYPE_CHECKING:
    from ..analysis.evidence import Evidence
    from ..model.estimator import GWPCA

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")

#: The name of a picture, and a function that draws it on an empty figure.
Picture = tuple[str, Callable[[Figure], object]]


def blank_figure() -> Figure:
    """Make a figure that pyplot does not know of, so that no window opens and none is kept."""
    figure = Figure(dpi=IMAGE_DPI, facecolor="white")
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)
    return figure


def save_figure(figure: Figure, path: str | os.PathLike[str], dpi: float = 300) -> None:
    """Write a figure whole or not at all, with text that stays editable in SVG and PDF."""
    editable = matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42})
    with editable, replacing(path) as draft:
        figure.savefig(draft, dpi=dpi, format=Path(path).suffix[1:].lower())


def write_maps(
    model: "GWPCA",
    folder: str | os.PathLike[str],
    breaks: Mapping[str, Breaks] | Breaks | None = None,
    *,
    evidence: "Evidence | None" = None,
    dropped: gpd.GeoSeries | None = None,
) -> dict[str, Breaks]:
    """Write the standard pictures of a fit as PNG files.

    They are ``loadings_PC1.png`` and ``winners_PC1.png`` for each component, ``variance.png``,
    ``scores.png``, ``scree.png`` and ``bandwidth.png``, less any that the model has no data for.

    Parameters
    ----------
    model : GWPCA
        A fitted model.
    folder : path
        Made if it is missing.
    breaks : dict of str to Breaks, optional
        Breaks to reuse, under the names ``"loadings"``, ``"local_CP"`` and ``"scores"``.
    evidence : Evidence, optional
        Adds the pictures of each kind that it holds.
    dropped : GeoSeries, optional
        The places of rows that were left out of the fit, to show in grey.

    Returns
    -------
    dict of str to Breaks
        The breaks used, by name.
    """
    from ..analysis.evidence import evidence_for  # a plain export does without the engine

    used = layers.model_breaks(model, breaks)
    write_pictures(_pictures(model, used, evidence_for(model, evidence), dropped), folder)
    return used


def write_pictures(pictures: Iterable[Picture], folder: str | os.PathLike[str]) -> None:
    """Draw each picture, and write it into `folder` as ``<name>.png``."""
    # Compression releases the interpreter lock, so it overlaps the drawing of the next figure.
    with ThreadPoolExecutor(1) as compressor:
        writes = []
        for name, draw in pictures:
            figure = blank_figure()
            draw(figure)
            canvas = FigureCanvasAgg(figure)
            canvas.draw()
            pixels = np.asarray(canvas.buffer_rgba())
            writes.append(compressor.submit(_write_png, pixels, Path(folder, f"{name}.png")))
        for write in writes:
            write.result()


def _pictures(
    model: "GWPCA",
    breaks: Mapping[str, Breaks],
    evidence: "Evidence",
    dropped: gpd.GeoSeries | None,
) -> Iterator[Picture]:
    if model.geometry_ is not None:
        painter = Painter(layers.model_shapes(model, dropped=dropped))
        for name, theme in _themes(model, breaks, evidence):
            yield name, partial(draw_theme, theme, painter)
        yield "variance", partial(draw_variance, model, None, breaks["local_CP"], painter)
    yield "scree", partial(draw_scree, model)
    if evidence.profile is not None:
        yield "bandwidth", partial(draw_profile, model, evidence.profile)
    elif not model.cv_history_.empty:
        yield "bandwidth", partial(draw_bandwidth, model)
    if evidence.stationarity is not None:
        components = range(model.loadings_.shape[2])[:MAX_PANELS]
        yield "stationarity", partial(draw_stationarity, evidence.stationarity, components)
    if evidence.outliers is not None:
        shapes = evidence_layers.observed_shapes(model, dropped)
        yield "outliers", partial(draw_outliers, evidence.outliers, shapes)


def _themes(
    model: "GWPCA", breaks: Mapping[str, Breaks], evidence: "Evidence"
) -> Iterator[tuple[str, Theme]]:
    """Yield the plain maps of the model's locations, by name."""
    components = range(model.loadings_.shape[2])
    for c in components:
        loadings = layers.loadings_theme(model, c, breaks["loadings"])
        yield f"loadings_PC{c + 1}", loadings
        yield f"winners_PC{c + 1}", layers.winners_theme(model, c)
        if (diagnostics := evidence.diagnostics) is not None:
            yield f"loadings_PC{c + 1}_marked", evidence_layers.marked(loadings, diagnostics, c)
            yield f"winners_PC{c + 1}_faded", evidence_layers.faded_winners_theme(model, c)
    components = components[:MAX_PANELS]
    if "scores" in breaks:
        yield "scores", layers.scores_theme(model, components, breaks["scores"])
    if evidence.stationarity is not None:
        yield "significance", evidence_layers.significance_theme(evidence.stationarity, components)
    if evidence.statistics is not None:
        yield from evidence_layers.statistics_themes(model, evidence.statistics)


def _write_png(pixels: NDArray[np.uint8], path: Path) -> None:
    with replacing(path) as draft:
        picture = Image.fromarray(pixels).convert("RGB")
        picture.save(draft, "PNG", compress_level=1, dpi=(IMAGE_DPI, IMAGE_DPI))
