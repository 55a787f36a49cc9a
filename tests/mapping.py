"""Small maps and models, and ways to read a figure, for the tests of plots, export and report."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from matplotlib.colors import to_hex
from matplotlib.text import Text

from gwpca import GWPCA

AWKWARD_NAMES = [
    "</script><script>document.title='run'</script>",
    r"$$\frac$$ & $5",
    "_under",
    '=1+"a"',
    "Доход <!--",
]


def squares(values, **columns):
    """A row of unit squares, the i-th centred on (i + 0.5, 0.5)."""
    x = np.arange(len(values))
    boxes = shapely.box(x, 0, x + 1, 1)
    return gpd.GeoDataFrame({"value": values, **columns}, geometry=boxes, crs=3857)


def sites(names, n=80):
    """Random variables at random points in a square of 10 km."""
    rng = np.random.default_rng(0)
    points = gpd.points_from_xy(*rng.uniform(0, 1e4, (2, n)), crs=3857)
    return gpd.GeoDataFrame(rng.normal(size=(n, len(names))), columns=names, geometry=points)


def island_model(names=("a", "b", "c"), q=2):
    """A fit whose first location is too remote to be valid."""
    frame = sites(list(names))
    frame.loc[0, "geometry"] = shapely.Point(16_000, 5_000)
    with pytest.warns(UserWarning):
        return GWPCA(q, bandwidth=5_000, adaptive=False).fit(frame)


def legend_of(ax):
    """The colour of each legend entry, by its text."""
    legend = ax.get_legend()
    entries = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): to_hex(swatch.get_facecolor()) for text, swatch in entries}


def colours_at(ax, spots):
    """The colours that really reach the picture at the given data coordinates."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1]
    return [to_hex(pixels[y, x] / 255) for x, y in ax.transData.transform(spots).astype(int)]


def fills(ax):
    return [to_hex(colour) for colour in ax.collections[0].get_facecolor()]


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def assert_tidy(figure):
    """Nothing is cut off, and no legend covers a panel."""
    figure.canvas.draw()
    drawn = figure.get_tightbbox()
    assert (drawn.min >= 0).all()
    assert (drawn.max <= figure.get_size_inches()).all()
    for legend in filter(None, (ax.get_legend() for ax in figure.axes)):
        assert not any(legend.get_window_extent().overlaps(ax.bbox) for ax in figure.axes)
