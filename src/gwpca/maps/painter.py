"""Paint places onto axes: as paths and markers or, when they are dense, as one image."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.path import Path
from matplotlib.transforms import Bbox, IdentityTransform
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from .colours import INK
from .shapes import LINE, POINT, POLYGON, Shapes

#: Beyond this many places, single ones are too small to see and too slow to draw.
DENSE = 10_000
IMAGE_DPI = 200

Box = tuple[float, float, float, float]


class Painter:
    """Draws one set of shapes in any colours, keeping what every panel can share."""

    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self._images: dict[int, NDArray[np.intp]] = {}

    def paint(
        self, ax: Axes, colours: NDArray[np.uint8], inches: float, faint: bool = False
    ) -> None:
        """Fill each place with its row of `colours` (RGBA bytes), on a map `inches` wide.

        A `faint` map is a ground for other marks, and has finer outlines.
        """
        if self.lattice is not None:
            _show(ax, colours, *self.lattice)
        elif self.shapes.count > DENSE:
            west, south, east, north = self.shapes.bounds
            _show(ax, colours, self._image(round(inches * IMAGE_DPI)), (west, east, south, north))
        else:
            # Outlines thin out as places shrink, or they would hide the colours.
            across = 72 * inches * np.sqrt(self.shapes.tallness / max(self.shapes.count, 1))
            self._draw(ax, colours / 255, inches, outline=min(across / 70, 0.1 if faint else 0.3))
        self.frame(ax)

    def frame(self, ax: Axes) -> None:
        """Show the whole view, true to shape and without axis lines."""
        west, south, east, north = self.shapes.bounds
        ax.set_xlim(west, east)
        ax.set_ylim(south, north)
        ax.set_aspect(self.shapes.aspect)
        ax.set_axis_off()

    def spacing(self, neighbour: int, quantile: float = 0.5) -> float:
        """A quantile of the distance from a place to its n-th nearest other, in map widths."""
        spots = self._tree.data
        distances, _ = self._tree.query(spots[:: len(spots) // 1000 + 1], [neighbour + 1])
        return float(np.quantile(np.minimum(distances, 1), quantile))

    @cached_property
    def lattice(self) -> tuple[NDArray[np.intp], Box] | None:
        """If the places are points on a square grid: the place in each cell, and the extent."""
        shapes = self.shapes
        if shapes.kinds.any() or len(shapes.parts) < 50:
            return None
        xy = shapely.get_coordinates(shapes.parts)
        low, span = xy.min(axis=0), np.ptp(xy, axis=0)
        if not span.all():
            return None
        gaps = np.diff(np.sort(xy, axis=0), axis=0)
        intervals = np.round(span / np.where(gaps > 1e-6 * span, gaps, span).min(axis=0))
        step = span / intervals
        cells = (xy - low) / step
        if (
            np.prod(intervals + 1) > 10 * len(xy)
            or np.abs(cells - cells.round()).max() > 0.01
            or step.max() > 3 * step.min()
        ):
            return None
        columns, rows = cells.round().astype(np.intp).T
        places = np.full((rows.max() + 1, columns.max() + 1), -1)
        places[rows, columns] = shapes.owners
        (west, south), (east, north) = low - step / 2, low + span + step / 2
        return places, (west, east, south, north)

    @cached_property
    def _tree(self) -> KDTree:
        spots = self.shapes.on_page(self.shapes.anchors[self.shapes.owners])
        distinct = np.unique(spots[:, 0] + 1j * spots[:, 1])
        return KDTree(np.c_[distinct.real, distinct.imag], balanced_tree=False)

    @cached_property
    def _paths(self) -> dict[int, tuple[list[Path], NDArray[np.intp]]]:
        """For polygons and for lines: one path per place, and the places' positions."""
        paths = {}
        for kind in (POLYGON, LINE):
            rings = self.shapes.rings(kind)
            if not len(rings.parts):
                continue
            codes = np.full(len(rings.xy), Path.LINETO)
            codes[rings.starts[:-1]] = Path.MOVETO
            if kind == POLYGON:
                codes[rings.starts[1:] - 1] = Path.CLOSEPOLY
            owners = self.shapes.owners[rings.parts]
            first = np.flatnonzero(np.diff(owners, prepend=-1))
            spans = pairwise([*rings.starts[first], len(codes)])
            paths[kind] = [Path(rings.xy[a:b], codes[a:b]) for a, b in spans], owners[first]
        return paths

    def _draw(
        self, ax: Axes, colours: NDArray[np.float64], inches: float, outline: float | None
    ) -> None:
        """Draw paths and markers. With no `outline` width, no pixel is a blend of two colours."""
        smooth = outline is not None
        for kind, (paths, owners) in self._paths.items():
            filled = kind == POLYGON
            collection = PathCollection(
                paths,
                facecolors=colours[owners] if filled else "none",
                edgecolors=(INK, 0.5) if filled else colours[owners],
                linewidths=(outline or 0) if filled else 1.4 if smooth else 0.7,
                antialiaseds=smooth,
                joinstyle="round",
                snap=False,
            )
            ax.add_collection(collection, autolim=False)
        points = self.shapes.kinds == POINT
        if points.any():
            diameter = np.clip(72 * inches * self.spacing(2), 1.6, 3 + inches)
            x, y = shapely.get_coordinates(self.shapes.parts[points]).T
            ax.scatter(
                x,
                y,
                s=diameter**2,
                facecolors=colours[self.shapes.owners[points]],
                edgecolors=(INK, 0.5),
                linewidths=outline or 0,
                antialiaseds=smooth,
            )

    def _image(self, width: int) -> NDArray[np.intp]:
        """The place seen at each pixel, or -1, from the bottom row up."""
        if width not in self._images:
            height = max(round(width * self.shapes.tallness), 1)
            build = self._rendered if self.shapes.kinds.any() else self._binned
            self._images[width] = build(width, height)
        return self._images[width]

    def _binned(self, width: int, height: int) -> NDArray[np.intp]:
        """Give each pixel to the nearest point, if one is as near as most points' neighbours."""
        spots = self.shapes.on_page(shapely.get_coordinates(self.shapes.parts)) * width
        columns, rows = np.minimum(spots.astype(np.intp), (width - 1, height - 1)).T
        places = np.full((height, width), -1)
        places[rows, columns] = self.shapes.owners
        distances, nearest = distance_transform_edt(places < 0, return_indices=True)
        reach = np.clip(self.spacing(12, 0.9) * width, 1.5, width / 80)
        return np.where(distances <= reach, places[tuple(nearest)], -1)

    def _rendered(self, width: int, height: int) -> NDArray[np.intp]:
        """Draw each place once in a colour that spells its position, and read the pixels back."""
        figure = Figure((width / IMAGE_DPI, height / IMAGE_DPI), IMAGE_DPI, facecolor="black")
        canvas, ax = FigureCanvasAgg(figure), figure.add_axes((0, 0, 1, 1))
        numbers = np.arange(1, self.shapes.count + 1, dtype="<u4") | 0xFF000000
        self._draw(ax, numbers.view(np.uint8).reshape(-1, 4) / 255, width / IMAGE_DPI, None)
        self.frame(ax)
        canvas.draw()
        pixels = np.asarray(canvas.buffer_rgba()).view("<u4")[::-1, :, 0]
        return (pixels & 0xFFFFFF).astype(np.intp) - 1


class _Cells(AxesImage):
    """An image of RGBA bytes. Picking its nearest cells is far quicker than resampling it."""

    def make_image(self, renderer: Any, magnification: float = 1, unsampled: bool = False) -> Any:
        west, east, south, north = self.get_extent()
        whole = Bbox([[west, south], [east, north]]).transformed(self.get_transform())
        seen = Bbox.intersection(whole, self.get_clip_box() or whole)
        if unsampled or seen is None or self.get_alpha() is not None:
            return super().make_image(renderer, magnification, unsampled)
        cells = np.asarray(self.get_array()).view(np.uint32)[..., 0]
        low, high = np.round(seen.get_points() * magnification)
        for axis, along in enumerate((1, 0)):
            centres = (np.arange(low[along], high[along]) + 0.5) / magnification
            share = (centres - whole.p0[along]) / whole.size[along]
            cells = cells.take((share * cells.shape[axis]).astype(np.intp), axis, mode="clip")
        pixels = cells[..., None].view(np.uint8) if cells.size else None
        return pixels, *(low / magnification), IdentityTransform()


def _show(ax: Axes, colours: NDArray[np.uint8], places: NDArray[np.intp], extent: Box) -> None:
    # Position -1 picks the added last row, which is clear. Whole words are quicker to gather.
    words = np.append(colours.view(np.uint32), np.uint32(0))
    pixels = words[places].view(np.uint8).reshape(*places.shape, 4)
    image = _Cells(ax, origin="lower", interpolation="none", extent=extent)
    image.set_data(pixels)
    image.set_clip_path(ax.patch)
    ax.add_image(image)
