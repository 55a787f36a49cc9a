"""The one gate for coordinates and geometry."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Transformer

from .. import messages

_LONGITUDES = {"lon", "long", "lng", "longitud", "longitude"}
_LATITUDES = {"lat", "latitud", "latitude"}
_EASTINGS = {"x", "east", "easting", "eastings"}
_NORTHINGS = {"y", "north", "northing", "northings"}
_LARGEST = 1e30


@dataclass(frozen=True, eq=False)
class Locations:
    """Where some rows are."""

    given: np.ndarray  # (n, 2 or 3) in the user's order of columns, or precomputed distances
    labels: pd.Index | None = None
    crs: CRS | None = None
    shapes: gpd.GeoSeries | None = None
    axes: tuple[int, ...] | None = None  # the columns of x, y and z, where the input tells

    def __len__(self) -> int:
        return len(self.given)

    @property
    def index(self) -> pd.Index:
        return pd.RangeIndex(len(self)) if self.labels is None else self.labels

    @property
    def coordinates(self) -> np.ndarray:
        """x (or longitude) first."""
        return self.given if self.axes is None else self.given[:, self.axes]

    @cached_property
    def geometry(self) -> gpd.GeoSeries:
        if self.shapes is not None:
            return self.shapes
        return gpd.GeoSeries(gpd.points_from_xy(*self.coordinates.T, crs=self.crs), self.index)

    def to_crs(self, crs: CRS) -> Self:
        """With coordinates in another CRS, and the geometry as it was."""
        if self.shapes is not None:
            moved = centroids(self.shapes.to_crs(crs))
        else:
            transformer = Transformer.from_crs(self.crs, crs, always_xy=True)
            moved = np.column_stack(transformer.transform(*self.coordinates.T))
        if not np.isfinite(moved).all():
            lost = messages.rows(self.index[~np.isfinite(moved).all(axis=1)])
            raise ValueError(f"The CRS of the data, {crs.name}, does not cover {lost}.")
        axes = tuple(range(moved.shape[1]))
        return replace(self, given=moved, crs=crs, shapes=self.geometry, axes=axes)


def geometry_of(table: object) -> gpd.GeoSeries | None:
    """The active geometry of a GeoSeries or GeoDataFrame, if it is one and has one."""
    if isinstance(table, gpd.GeoDataFrame) and table.active_geometry_name in table.columns:
        return table.geometry
    return table if isinstance(table, gpd.GeoSeries) else None


def read_locations(coords: Any, name: str = "coords") -> Locations:
    """Locations from an array, a DataFrame, a GeoSeries or a GeoDataFrame."""
    shapes = geometry_of(coords)
    if shapes is not None:
        if not len(shapes):
            raise ValueError(f"{name} has no rows.")
        return Locations(centroids(shapes), shapes.index, shapes.crs, shapes.copy(), (0, 1))
    located = read_numbers(coords, name)
    if located.given.shape[1] not in (2, 3):
        raise ValueError(
            f"{name} must have two or three columns, and has {located.given.shape[1]}. "
            "For a matrix of distances, set metric='precomputed'."
        )
    if not isinstance(coords, pd.DataFrame):
        return located
    names = [str(column).strip().lower() for column in coords.columns]
    if axes := _axes(names, _LONGITUDES, _LATITUDES):
        return replace(located, axes=axes, crs=CRS.from_epsg(4326))
    return replace(located, axes=_axes(names, _EASTINGS, _NORTHINGS))


def read_numbers(table: Any, name: str) -> Locations:
    """A table of finite numbers, with a row for each location."""
    try:
        if isinstance(table, pd.DataFrame):
            given = table.to_numpy(dtype=float, na_value=np.nan, copy=True)
        else:
            given = np.ma.array(table, dtype=float, copy=True).filled(np.nan)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be numbers, a GeoSeries or a GeoDataFrame: {error}") from None
    if given.ndim != 2 or not given.size:
        raise ValueError(f"{name} must have one row for each location; its shape is {given.shape}.")
    located = Locations(given, table.index if isinstance(table, pd.DataFrame) else None)
    if not -_LARGEST < given.min() <= given.max() < _LARGEST:
        lost = located.index[~(np.abs(given) < _LARGEST).all(axis=1)]
        raise ValueError(
            f"{name} is missing or infinite in {messages.rows(lost)}. Correct or drop them."
        )
    return located


def centroids(shapes: gpd.GeoSeries) -> np.ndarray:
    """(n, 2) points to stand for geometries, right also for those that 180° cuts in two."""
    geometries = shapes.to_numpy()
    bounds = shapely.bounds(geometries)
    if not np.isfinite(bounds).all():
        lost = messages.rows(shapes.index[~np.isfinite(bounds).all(axis=1)])
        raise ValueError(f"The geometry is empty or missing in {lost}. Correct or drop them.")
    if np.array_equal(bounds[:, :2], bounds[:, 2:]):
        return bounds[:, :2].copy()
    points = shapely.get_coordinates(shapely.centroid(geometries))
    if shapes.crs is not None and shapes.crs.is_geographic:
        wide = np.flatnonzero(bounds[:, 2] - bounds[:, 0] > 180)
        whole = shapely.transform(geometries[wide], _swap_seam)
        west, _, east, _ = shapely.bounds(whole).T
        cut = (east - west <= 180) & (east > west)
        points[wide[cut]] = shapely.get_coordinates(shapely.centroid(whole[cut]))
        points[wide[cut], 0] = (points[wide[cut], 0] + 180) % 360 - 180
    return points


def _swap_seam(points: np.ndarray) -> np.ndarray:
    """Join what is cut at 180°, or at 0° where longitudes run to 360°."""
    longitude = points[:, 0]
    turns = np.where(longitude > 180, -1, longitude < 0)
    return np.column_stack([longitude + 360 * turns, points[:, 1]])


def _axes(names: list[str], across: set[str], up: set[str]) -> tuple[int, ...] | None:
    x, y = ([i for i, name in enumerate(names) if name in known] for known in (across, up))
    if len(x) != 1 or len(y) != 1:
        return None
    return (*x, *y, *(i for i in range(len(names)) if i not in x + y))
