"""What a map says, apart from how it is drawn: each place's class, and the key to the classes.

Pictures, exported layers and the report all start from a `Theme`, so they cannot disagree.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import Colormap, to_rgba_array
from numpy.typing import NDArray

from .breaks import Breaks, range_labels
from .colours import NO_DATA, class_colours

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
    #: How many places of each panel are in the class.
    counts: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Theme:
    """One or more maps that share a key."""

    title: str
    subtitle: str
    key: Key
    panels: Sequence[Panel]

    def entries(self) -> list[Entry]:
        """Return the legend: every class, even if empty, then no data if any place lacks it."""
        k = len(self.key.labels)
        counts = np.array(
            [np.bincount(panel.classes + 1, minlength=k + 1) for panel in self.panels]
        )
        missing, *by_class = (tuple(column) for column in counts.T.tolist())
        entries = list(map(Entry, self.key.labels, self.key.colours, by_class))
        if self.key.nominal and k > 12:
            entries = [entry for entry in entries if any(entry.counts)]
        return [*entries, Entry(NO_DATA_LABEL, NO_DATA, missing)] if any(missing) else entries
