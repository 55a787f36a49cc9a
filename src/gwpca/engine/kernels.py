"""The kernels: how an observation's weight falls with its distance."""

from typing import NamedTuple

import numpy as np

from . import lanes
from .compiling import formula
from .lanes import Lanes

BISQUARE, TRICUBE, BOXCAR, GAUSSIAN, EXPONENTIAL = range(5)

# The moments leave out weights below this, and count them into their bound on rounding error.
# A window where they could show is decomposed directly, with every weight that a float can hold.
NEGLIGIBLE = 1e-22
_TIE = 8 * np.finfo(float).eps


class Kernel(NamedTuple):
    """A kernel. Its lengths are in radii."""

    kind: int
    closed: bool  # a tie at the edge has weight
    polynomial: bool  # in squared distance, which lets whole groups of observations collapse
    reach: float = 1.0  # where the weight becomes negligible
    support: float = 1.0  # where it becomes 0, or too small for a float


BY_NAME = {
    "bisquare": Kernel(BISQUARE, closed=False, polynomial=True),
    "tricube": Kernel(TRICUBE, closed=False, polynomial=False),
    "boxcar": Kernel(BOXCAR, closed=True, polynomial=True),
    "gaussian": Kernel(GAUSSIAN, True, False, float(np.sqrt(-2 * np.log(NEGLIGIBLE))), 37.6),
    "exponential": Kernel(EXPONENTIAL, True, False, float(-np.log(NEGLIGIBLE)), 707.0),
}


@formula
def weight(kind: int, t_squared: Lanes) -> Lanes:
    """The weight at t = distance / radius, within the kernel's support."""
    if kind == BISQUARE:
        return (1 - t_squared) * (1 - t_squared)
    if kind == TRICUBE:
        base = 1 - t_squared * lanes.sqrt(t_squared)
        return base * base * base
    if kind == BOXCAR:
        return 1 + 0 * t_squared
    return lanes.exp(-0.5 * t_squared if kind == GAUSSIAN else -lanes.sqrt(t_squared))


def edges(
    kernel: Kernel, radius: np.ndarray, magnitude: np.ndarray | float, whole: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each window's largest distance with weight, and the 1 / radius**2 that gives t**2.

    Distances that differ only by the rounding of coordinates of this `magnitude` are ties, so a
    grid of 0.1 behaves as a grid of 1. A radius of 0 gives weight 1 to all at the location.
    `whole` keeps negligible weights.
    """
    slack = _TIE * (magnitude + radius)
    edge = radius * (kernel.support if whole else kernel.reach)
    edge = edge + slack if kernel.closed else edge - slack
    point = radius <= slack
    return np.where(point, slack, edge), np.where(point, np.inf, radius) ** -2.0
