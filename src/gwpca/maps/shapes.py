"""Places laid flat for drawing: prepared once, and shared by every panel and the report."""

from dataclasses import dataclass, replace
from functools import cached_property

import geopandas as gpd
import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS

POINT, LINE, POLYGON = 0, 1, 2
_MARGIN = 0.02


@dataclass(frozen=True, eq=False)
class Rings:
    """The vertices of simple parts, end to end.

    Ring r is ``xy[starts[r]:starts[r + 1]]``, and belongs to part ``parts[r]``. A polygon's
    outer ring comes first and runs anticlockwise; its holes run clockwise.
    """

    xy: NDArray[np.float64]
    starts: NDArray[np.intp]
    parts: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Shapes:
    """Single points, lines and polygons, each with the position of the place that owns it."""

    parts: NDArray[np.object_]
    owners: NDArray[np.intp]
    count: int
    #: West, south, east and north of the view.
    bounds: tuple[float, float, float, float]
    #: The length on the page of one unit of y over that of one unit of x.
    aspect: float
    crs: CRS | None

    @classmethod
    def of(cls, geometry: gpd.GeoSeries, beneath: gpd.GeoSeries | None = None) -> "Shapes":
        """Prepare a geometry column. Missing and empty geometries keep their position, undrawn.

        The places `beneath` are numbered after the others, and drawn before them.
        """
        if beneath is not None and len(beneath):
            if beneath.crs is not None and geometry.crs is not None:
                beneath = beneath.to_crs(geometry.crs)
            both = gpd.GeoSeries(np.r_[beneath.to_numpy(), geometry.to_numpy()], crs=geometry.crs)
            return cls.of(both).take(np.roll(np.arange(len(both)), -len(beneath)))
        parts, owners = _simple_parts(geometry.to_numpy())
        if not len(parts):
            raise ValueError("There is nothing to map: every geometry is missing or empty.")
        in_degrees = geometry.crs is not None and geometry.crs.is_geographic
        if in_degrees:
            parts = _joined_across_180(parts)
        west, south, east, north = _visible_bounds(parts, owners)
        # A degree of longitude shrinks with the cosine of the latitude.
        aspect = 1 / max(np.cos(np.radians((south + north) / 2)), 0.1) if in_degrees else 1.0
        width, height = east - west, (north - south) * aspect
        longest = max(width, height) or 1.0
        # A transect or a single site still gets a view with some breadth.
        pad_x = max(longest / 5 - width, 0) / 2 + _MARGIN * longest
        pad_y = (max(longest / 5 - height, 0) / 2 + _MARGIN * longest) / aspect
        bounds = (west - pad_x, south - pad_y, east + pad_x, north + pad_y)
        return cls(parts, owners, len(geometry), bounds, float(aspect), geometry.crs)

    def take(self, rows: NDArray[np.intp]) -> "Shapes":
        """Keep the places at the given positions, in that order, within the same view."""
        position = np.full(self.count, -1)
        position[rows] = np.arange(len(rows))
        owners = position[self.owners]
        kept = owners >= 0
        return replace(self, parts=self.parts[kept], owners=owners[kept], count=len(rows))

    def raised(self, above: NDArray[np.bool_]) -> "Shapes":
        """Draw the places where `above` holds over the others."""
        order = np.argsort(above[self.owners], kind="stable")
        return replace(self, parts=self.parts[order], owners=self.owners[order])

    def padded(self, margin: float) -> "Shapes":
        """Widen the view on every side by `margin` map widths."""
        west, south, east, north = self.bounds
        x, y = margin * (east - west), margin * (east - west) / self.aspect
        return replace(self, bounds=(west - x, south - y, east + x, north + y))

    def as_points(self) -> "Shapes":
        """Stand each place at its anchor."""
        owners = np.unique(self.owners)
        return replace(self, parts=shapely.points(self.anchors[owners]), owners=owners)

    @property
    def tallness(self) -> float:
        """The height of the map over its width."""
        west, south, east, north = self.bounds
        return (north - south) * self.aspect / (east - west)

    @cached_property
    def kinds(self) -> NDArray[np.intp]:
        """`POINT`, `LINE` or `POLYGON` for each part."""
        return shapely.get_dimensions(self.parts)

    @cached_property
    def anchors(self) -> NDArray[np.float64]:
        """A point on each place's largest part, for labels and marks; NaN if it has none."""
        spots = self.parts
        if self.kinds.any():
            spots = shapely.point_on_surface(spots)
        by_size = np.argsort(shapely.area(self.parts), kind="stable")
        anchors = np.full((self.count, 2), np.nan)
        anchors[self.owners[by_size]] = shapely.get_coordinates(spots)[by_size]
        return anchors

    def on_page(self, xy: NDArray[np.float64]) -> NDArray[np.float64]:
        """Measure positions from the lower left corner, in map widths."""
        west, south, east, _ = self.bounds
        return (xy - (west, south)) * (1, self.aspect) / (east - west)

    def rings(self, kind: int, detail: int = 10_000) -> Rings:
        """Flatten the parts of one kind, less wiggles under 1/`detail` of the map's width."""
        chosen = np.flatnonzero(self.kinds == kind)
        parts = self.parts[chosen]
        if kind != POINT:
            parts = _simplified(parts, (self.bounds[2] - self.bounds[0]) / self.aspect / detail)
        if kind == POLYGON:
            parts, part_of_ring = shapely.get_rings(
                shapely.orient_polygons(parts), return_index=True
            )
            chosen = chosen[part_of_ring]
        starts = np.r_[0, np.cumsum(shapely.get_num_coordinates(parts))]
        return Rings(shapely.get_coordinates(parts), starts, chosen)

    def evenly_spread(self, rows: NDArray[np.intp], cell: float) -> NDArray[np.intp]:
        """Of `rows`, keep the one nearest the middle of each square `cell` map widths wide."""
        rows = rows[~np.isnan(self.anchors[rows, 0])]
        cells, within = np.divmod(self.on_page(self.anchors[rows]) / cell, 1)
        order = np.argsort(np.hypot(*(within - 0.5).T), kind="stable")
        _, first = np.unique((cells @ (1, np.ceil(1 / cell) + 1))[order], return_index=True)
        return np.sort(rows[order[first]])


def _simple_parts(geometries: NDArray[np.object_]) -> tuple[NDArray[np.object_], NDArray[np.intp]]:
    owners = np.flatnonzero(~shapely.is_missing(geometries))
    parts = geometries[owners]
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, whole = shapely.get_parts(parts, return_index=True)
        owners = owners[whole]
    drawn = np.isfinite(shapely.bounds(parts)).all(axis=1)
    return parts[drawn], owners[drawn]


def _visible_bounds(parts: NDArray[np.object_], owners: NDArray[np.intp]) -> NDArray[np.float64]:
    """The bounds without remote islets too small to see, unless one is a place's main part."""
    bounds = shapely.total_bounds(parts)
    if not (np.diff(owners) == 0).any():
        return bounds
    areas, largest = shapely.area(parts), np.zeros(owners[-1] + 1)
    np.maximum.at(largest, owners, areas)
    speck = ((bounds[2:] - bounds[:2]).max() / 400) ** 2
    return shapely.total_bounds(parts[(areas == 0) | (areas > speck) | (areas == largest[owners])])


def _simplified(parts: NDArray[np.object_], tolerance: float) -> NDArray[np.object_]:
    intricate = np.flatnonzero(shapely.get_num_coordinates(parts) > 30)
    simple = shapely.simplify(parts[intricate], tolerance, preserve_topology=False)
    # Simplifying can wipe out a small polygon, or split one that pinches.
    sound = ~shapely.is_empty(simple) & (
        shapely.get_type_id(simple) == shapely.get_type_id(parts[intricate])
    )
    parts = parts.copy()
    parts[intricate[sound]] = simple[sound]
    return parts


def _joined_across_180(parts: NDArray[np.object_]) -> NDArray[np.object_]:
    """Carry longitudes on past 180° where that puts a region back in one piece."""
    west, _, east, _ = shapely.bounds(parts).T
    if east.max() - west.min() <= 180:
        return parts
    parts = parts.copy()
    for part in np.flatnonzero(east - west > 180):
        longitudes = shapely.get_coordinates(parts[part])[:, 0]
        steps = np.abs(np.diff(longitudes))
        # An edge from 179° to -179° crosses the line; one from 180° to -180° circles a pole.
        if ((steps > 180) & (steps < 360 - 1e-6)).any():
            parts[part] = shapely.transform(parts[part], lambda xy: np.c_[xy[:, 0] % 360, xy[:, 1]])
    west, _, east, _ = shapely.bounds(parts).T
    order = np.argsort(west)
    gaps = west[order][1:] - np.maximum.accumulate(east[order])[:-1]
    # A world map keeps its usual edges: the saving has to be large.
    if gaps.size and gaps.max() > 360 - (east.max() - west.min()) + 60:
        moved = order[: gaps.argmax() + 1]
        parts[moved] = shapely.transform(parts[moved], lambda xy: np.add(xy, (360, 0)))
    return parts
