"""Palettes that readers with any common colour blindness can tell apart."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_hex, to_rgb

from .breaks import Breaks

NO_DATA = "#b3b3b3"
INK = "#222222"
MUTED = "#666666"
OUTLINE = "#4d4d4d"
LOCAL = "#0072b2"
GLOBAL = "#d55e00"
UNREMARKABLE = "#f1eee2"
POSITIVE = "#b2182b"
NEGATIVE = "#2166ac"
CRITERION_COLOURS = (LOCAL, "#e69f00")

# ColorBrewer's RdBu, with cream for its white middle, which would vanish into the page.
_DIVERGING = LinearSegmentedColormap.from_list(
    "gwpca", ["#2166ac", "#67a9cf", "#c3deed", "#f6efd9", "#fac3a5", "#e6785a", "#b2182b"], N=601
)

# Okabe and Ito's seven. The rest were picked to lie far in CIELAB from white, the no-data grey
# and each other, under the worst of normal vision and three simulated dichromacies.
_VARIABLES = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#552277"),
    *("#553311", "#aaee88", "#004444", "#aa9955", "#aa4444", "#00eeff", "#8899ff", "#665577"),
    *("#ffbbaa", "#884400", "#ee7788", "#006633", "#ccdd66", "#5555bb", "#55cc77", "#99dddd"),
    *("#882255", "#ee77cc", "#ccaa44", "#aa7733", "#557755", "#88eecc"),
)
#: With more variables than this, colour alone does not identify one, so maps number them too.
DISTINCT_VARIABLES = 10


def variable_colours(count: int) -> list[str]:
    """Colour variables by position, so that each keeps its colour in every map."""
    return [_VARIABLES[position % len(_VARIABLES)] for position in range(count)]


def faded(colour: str) -> str:
    """Mix a colour with two parts of white."""
    red, green, blue = np.add(to_rgb(colour), 2) / 3
    return to_hex((red, green, blue))


def class_colours(breaks: Breaks, cmap: str | Colormap | None = None) -> list[str]:
    """Colour classes from the breaks alone, so that the data never shifts a colour.

    Breaks built around zero run from blue to red, and all others from light to dark.
    """
    steps = np.linspace(0, 1, breaks.k) if breaks.k > 1 else np.array([0.5])
    if cmap is not None:
        ramp = colormaps.get_cmap(cmap)
    elif breaks.scheme == "signed_median":
        ramp = _DIVERGING
        place = {"very low": 0.0, "low": 0.27, "high": 0.73, "very high": 1.0}
        steps = np.array([place[label] for label in breaks.labels])
    elif breaks.symmetric:
        ramp = _DIVERGING
    else:
        ramp, steps = colormaps["YlGnBu"], 0.12 + 0.78 * steps
    return [to_hex(colour) for colour in ramp(steps)]
