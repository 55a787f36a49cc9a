"""Places in the order of a k-d tree, so that each run of WIDTH is a compact tile.

The tree is implicit. A node at `level` holds 2**level tiles and starts at a multiple of that.
"""

import numpy as np

from .compiling import entry, step
from .lanes import WIDTH


def tree_order(positions: np.ndarray) -> np.ndarray:
    """The order that turns (n, 3) positions into tiles."""
    table = np.empty((len(positions), 4))
    table[:, :3], table[:, 3] = positions, np.arange(len(positions))
    _arrange(table)
    return table[:, 3].astype(np.intp)


def tiled(values: np.ndarray) -> np.ndarray:
    """A C-ordered copy in which the last place, on the last axis, repeats to fill its tile."""
    places = values.shape[-1]
    filled = np.empty((*values.shape[:-1], places + -places % WIDTH))
    filled[..., :places] = values
    filled[..., places:] = values[..., -1:]
    return filled


@step
def root_level(tiles: int) -> int:
    level = 0
    while 1 << level < tiles:
        level += 1
    return level


@step
def highest_new_level(tile: int, root: int) -> int:
    """The level of the largest node that starts at `tile`."""
    level = 0
    while level < root and not (tile >> level) & 1:
        level += 1
    return level


@entry
def _arrange(table: np.ndarray) -> None:
    places = table.shape[0]
    half = (WIDTH << root_level((places + WIDTH - 1) // WIDTH)) // 2
    while half >= WIDTH:
        for start in range(0, places - half, 2 * half):
            stop = start + 2 * half if start + 2 * half < places else places
            _split(table, start, start + half, stop, _widest_axis(table, start, stop))
        half //= 2


@step
def _widest_axis(table: np.ndarray, start: int, stop: int) -> int:
    """The axis of greatest variance, judged from at most 64 rows."""
    widest, widest_spread = 0, 0.0
    for axis in range(3):
        rows, first, second = 0, 0.0, 0.0
        for row in range(start, stop, 1 + (stop - start) // 64):
            offset = table[row, axis] - table[start, axis]
            rows, first, second = rows + 1, first + offset, second + offset * offset
        if second - first * first / rows > widest_spread:
            widest, widest_spread = axis, second - first * first / rows
    return widest


@step
def _split(table: np.ndarray, start: int, middle: int, stop: int, axis: int) -> None:
    """Hoare's selection: afterwards no row before `middle` lies beyond a row from `middle` on."""
    last, draw = stop - 1, start
    while start < last:
        draw = (draw * 1103515245 + 12345) % 2147483648  # no order of input is slow
        pivot = table[start + (draw >> 8) % (last - start + 1), axis]
        left, right = start, last
        while left <= right:
            while table[left, axis] < pivot:
                left += 1
            while table[right, axis] > pivot:
                right -= 1
            if left <= right:
                for i in range(4):
                    table[left, i], table[right, i] = table[right, i], table[left, i]
                left, right = left + 1, right - 1
        if right < middle:
            start = left
        if middle < left:
            last = right
