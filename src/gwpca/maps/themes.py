"""What a map says, apart from how it is drawn: each place's class, and the key to the classes.

Pictures, exported layers and the report all start from a `Theme`, so they cannot disagree.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.colors import Colormap, to_rgba_array
from numpy.typing import NDArray

from .breaks import Breaks, range_labels
from .colours import NO_DATA, class_colours, faded

NO_DATA_LABEL = "no data"


@dataclass(frozen=True, eq=False)
class Key:
    """The label and colour of each class. Class -1, no data, is grey in every key."""

    title: str
    labels: list[str]
    colours: list[str]
    #: Whether the classes are unordered names, of which a long list may leave out the unused.
    nominal: bool = False

    @classmethod
    def of_breaks(
        cls,
        title: str,
        breaks: Breaks,
        values: NDArray[np.float64],
        cmap: str | Colormap | None = None,
    ) -> "Key":
        """Label the classes with their ranges, stretched at the ends to the true extent."""
        labels = range_labels(breaks.extent(values))
        if breaks.scheme == "signed_median":
            labels = [f"{name}: {span}" for name, span in zip(breaks.labels, labels, strict=True)]
        return cls(title, labels, class_colours(breaks, cmap))

    def rgba(self, classes: NDArray[np.intp]) -> NDArray[np.uint8]:
        """Return the colour of each of `classes`, as rows of four bytes."""
        table = np.round(255 * to_rgba_array([*self.colours, NO_DATA])).astype(np.uint8)
        return table.take(classes, axis=0, mode="wrap")


@dataclass(frozen=True, eq=False)
class Panel:
    """One map of a theme."""

    title: str
    classes: NDArray[np.intp]
    #: The positions of the places that `classes` describes, if not all of them.
    rows: NDArray[np.intp] | None = None


@dataclass(frozen=True)
class Entry:
    """One line of a legend."""

    label: str
    colour: str
    #: How many places are in the class: of each panel, or those that are sure and in doubt.
    counts: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Mark:
    """A symbol on some places, in every panel."""

    label: str
    #: One of matplotlib's markers.
    marker: str
    rows: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Theme:
    """One or more maps that share a key."""

    title: str
    subtitle: str
    key: Key
    panels: Sequence[Panel]
    marks: Sequence[Mark] = ()
    #: The positions of the places whose class is in doubt, if a lone panel is to fade them.
    doubtful: NDArray[np.intp] | None = None

    def padded(self, count: int) -> "Theme":
        """Extend the panels to `count` places, of which the added ones have no data."""
        panels = [
            replace(panel, classes=padded(panel.classes, count, -1))
            if panel.rows is None
            else panel
            for panel in self.panels
        ]
        return replace(self, panels=panels)

    def shaded(self, panel: Panel) -> tuple[Key, NDArray[np.intp]]:
        """Return the key and the classes to paint: class c, where it is in doubt, becomes k + c."""
        if self.doubtful is None:
            return self.key, panel.classes
        key, classes = self.key, panel.classes.copy()
        classes[self.doubtful] += len(key.labels)
        labels = [*key.labels, *(f"{label}, narrowly" for label in key.labels)]
        return Key(key.title, labels, [*key.colours, *map(faded, key.colours)]), classes

    def entries(self) -> list[Entry]:
        """Return the legend: every class, even if empty, then no data if any place lacks it."""
        k = len(self.key.labels)
        groups = [panel.classes for panel in self.panels]
        if self.doubtful is not None:
            groups = [np.delete(groups[0], self.doubtful), groups[0][self.doubtful]]
        counts = np.array([np.bincount(classes + 1, minlength=k + 1) for classes in groups])
        missing, *by_class = (tuple(column) for column in counts.T.tolist())
        entries = list(map(Entry, self.key.labels, self.key.colours, by_class))
        if self.key.nominal and k > 12:
            entries = [entry for entry in entries if any(entry.counts)]
        return [*entries, Entry(NO_DATA_LABEL, NO_DATA, missing)] if any(missing) else entries


def padded(values: NDArray, count: int, blank: float) -> NDArray:
    """Lengthen `values` to `count` rows with `blank`."""
    if len(values) == count:
        return values
    return np.concatenate([values, np.full((count - len(values), *values.shape[1:]), blank)])
