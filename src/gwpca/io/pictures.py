"""Figures as files, one at a time or as the standard set of a fit."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from ..atomic import replacing
from ..maps import layers
from ..maps.breaks import Breaks
from ..maps.charts import draw_bandwidth, draw_scree
from ..maps.model_maps import draw_variance
from ..maps.painter import IMAGE_DPI, Painter
from ..maps.sheet import MAX_PANELS, draw_theme

if TYPE_CHECKING:
    from ..model.estimator import GWPCA

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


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

    Returns
    -------
    dict of str to Breaks
        The breaks used, by name.
    """
    used = layers.model_breaks(model, breaks)
    # Compression releases the interpreter lock, so it overlaps the drawing of the next figure.
    with ThreadPoolExecutor(1) as compressor:
        writes = []
        for name, draw in _standard_set(model, used):
            figure = blank_figure()
            draw(figure)
            canvas = FigureCanvasAgg(figure)
            canvas.draw()
            pixels = np.asarray(canvas.buffer_rgba())
            writes.append(compressor.submit(_write_png, pixels, Path(folder, f"{name}.png")))
        for write in writes:
            write.result()
    return used


def _standard_set(
    model: "GWPCA", breaks: Mapping[str, Breaks]
) -> Iterator[tuple[str, Callable[[Figure], object]]]:
    """Yield the name of each picture, and a function that draws it on an empty figure."""
    if model.geometry_ is not None:
        painter = Painter(layers.model_shapes(model))
        components = range(model.loadings_.shape[2])
        for component in components:
            theme = layers.loadings_theme(model, component, breaks["loadings"])
            yield f"loadings_PC{component + 1}", partial(draw_theme, theme, painter)
            theme = layers.winners_theme(model, component)
            yield f"winners_PC{component + 1}", partial(draw_theme, theme, painter)
        yield "variance", partial(draw_variance, model, None, breaks["local_CP"], painter)
        if "scores" in breaks:
            theme = layers.scores_theme(model, components[:MAX_PANELS], breaks["scores"])
            yield "scores", partial(draw_theme, theme, painter)
    yield "scree", partial(draw_scree, model)
    if not model.cv_history_.empty:
        yield "bandwidth", partial(draw_bandwidth, model)


def _write_png(pixels: NDArray[np.uint8], path: Path) -> None:
    with replacing(path) as draft:
        picture = Image.fromarray(pixels).convert("RGB")
        picture.save(draft, "PNG", compress_level=1, dpi=(IMAGE_DPI, IMAGE_DPI))
