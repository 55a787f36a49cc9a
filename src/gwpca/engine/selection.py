"""Order statistics by counting passes, which suit vector instructions where sorting does not."""

import numpy as np

from . import lanes
from .compiling import formula, step
from .lanes import LaneArray, Lanes


@step
def select(
    values: LaneArray, weights: LaneArray | None, size: int, rank: Lanes, low: Lanes, high: Lanes
) -> Lanes:
    """In each lane, the least of `size` values at which the running weight reaches `rank`.

    Without `weights` that is the `rank`-th smallest. `low` and `high` are the least and greatest
    value. Each pass tries a threshold by false position, and moves one end to the value next to it.
    """
    mass = lanes.full(size)
    if weights is not None:
        mass = lanes.full(0)
        for j in range(size):
            mass = mass + weights[j]
    half = 0.5 if weights is None else 0.0
    short, over, side = rank - half, mass - rank + half, lanes.full(0)
    while lanes.count(low < high):
        trial = _between(low, high, short, over)
        mass, under, above = lanes.full(0), low, high
        for j in range(size):
            value = values[j]
            within = value <= trial
            mass = lanes.where(
                within, mass + (lanes.full(1) if weights is None else weights[j]), mass
            )
            under = lanes.maximum(lanes.where(within, value, low), under)
            above = lanes.minimum(lanes.where(within, high, value), above)
        excess = mass - rank + half
        enough = excess >= 0
        short, over, side = _illinois(excess, short, over, side)
        low, high = lanes.where(enough, low, above), lanes.where(enough, under, high)
        if weights is None:  # a count that is right, or one short, names the value
            settled = lanes.absolute(excess) < 1
            low = lanes.where(settled & enough, high, low)
            high = lanes.where(settled, low, high)
    return high


@step
def bracket(
    values: LaneArray, size: int, rank: int, low: float, high: float
) -> tuple[float, float]:
    """Narrow `low` and `high` round the `rank`-th smallest of `size` values, over all lanes.

    Any bracket is right, so this stops once a pass comes close. NaN fills the last item.
    """
    groups = (size + lanes.WIDTH - 1) // lanes.WIDTH
    below, upto = 0, size
    close = 4 + size // 64
    for _ in range(12):
        if rank - below <= close and upto - rank <= close:
            break
        # Aim a little past the rank, on the side whose end is further from it.
        aim = rank + (close if upto - rank > rank - below else -close) / 2
        share = (aim - below) / (upto - below)
        trial = low + (high - low) * (0.02 if share < 0.02 else 0.98 if share > 0.98 else share)
        mass = 0
        for group in range(groups):
            mass += lanes.count(values[group] <= trial)
        if mass >= rank:
            high, upto = trial, mass
        else:
            low, below = trial, mass
    return low, high


@formula
def _between(low: Lanes, high: Lanes, short: Lanes, over: Lanes) -> Lanes:
    trial = low + (high - low) * lanes.minimum(short / (short + over), 0.9999)
    return lanes.where(trial < high, trial, low)  # below `high`, so that one end always moves


@formula
def _illinois(excess: Lanes, short: Lanes, over: Lanes, side: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Halve the pull of an end that stays put twice running, or false position would crawl."""
    enough = excess >= 0
    short = lanes.where(enough, lanes.where(side > 0, 0.5 * short, short), -excess)
    over = lanes.where(enough, excess, lanes.where(side < 0, 0.5 * over, over))
    return short, over, lanes.where(enough, 1, -1)


@step
def extremes(values: LaneArray, size: int) -> tuple[Lanes, Lanes]:
    """In each lane, the least and the greatest of `size` values, leaving out NaN."""
    low, high = lanes.full(np.inf), lanes.full(-np.inf)
    for j in range(size):
        low, high = lanes.minimum(low, values[j]), lanes.maximum(high, values[j])
    return low, high
