"""How distance is measured: from the user's metric and CRS to the engine's places."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS, Transformer

from .. import messages
from ..engine import metrics
from .locations import Locations, geometry_of, read_locations, read_numbers

_ON_THE_GLOBE = ("chordal", "geodesic")


@dataclass(frozen=True, eq=False)
class Space:
    """The observations' locations and their metric. Later locations are brought into it."""

    name: str  # never "auto"
    observed: Locations
    power: float = 2.0
    theta: float = 0.0

    @classmethod
    def read(cls, metric: str, params: Mapping[str, float] | None, X: Any, coords: Any) -> Self:
        """The space of the rows of `X`, located by `coords` or else by their own geometry."""
        power, theta = _minkowski_params(metric, params)
        shapes = geometry_of(X)
        if coords is None and (shapes is None or metric == "precomputed"):
            raise ValueError(
                "metric='precomputed' needs the n × n distances as coords."
                if metric == "precomputed"
                else "Say where the rows are: pass coords, or a GeoDataFrame as X."
            )
        if metric == "precomputed":
            located = _read_distances(coords, "coords")
            if located.given.shape[0] != located.given.shape[1] or located.given.diagonal().any():
                raise ValueError("Precomputed distances must be n × n, with 0 on the diagonal.")
        else:
            located = read_locations(shapes if coords is None else coords)
        located = belonging_to(X, located)
        if shapes is not None and coords is not None:
            crs = located.crs
            if crs is None and metric != "precomputed" and _lies_among(located, shapes):
                crs = shapes.crs
            located = replace(located, shapes=shapes.copy(), crs=crs)
        if metric == "auto":
            geographic = located.crs is not None and located.crs.is_geographic
            metric = "chordal" if geographic else "euclidean"
        if metric in _ON_THE_GLOBE and located.crs is None:
            located = replace(located, crs=CRS.from_epsg(4326))
        return cls(metric, located, math.inf if metric == "chebyshev" else power, theta)

    @property
    def metric(self) -> metrics.Metric | None:
        if self.name == "precomputed":
            return None
        if self.name == "geodesic":
            return metrics.geodesic()
        return metrics.minkowski(self.power, self.observed.given.shape[1])

    @property
    def unit(self) -> str | None:
        if self.name in _ON_THE_GLOBE:
            return "metre"
        crs = self.observed.crs
        return crs.axis_info[0].unit_name if crs is not None and crs.axis_info else None

    def locate(self, coords: Any, name: str) -> Locations:
        """Read further locations, in the observations' CRS."""
        observed = self.observed
        if self.name == "precomputed":
            located = _read_distances(coords, name)
        else:
            located = read_locations(coords, name)
        if located.given.shape[1] != observed.given.shape[1]:
            raise ValueError(
                f"{name} has {located.given.shape[1]} columns, where the observations' "
                f"coords have {observed.given.shape[1]}."
            )
        if located.axes is None:
            located = replace(located, axes=observed.axes)
        if located.crs is None:
            return replace(located, crs=observed.crs)
        if observed.crs is not None:
            return located if located.crs == observed.crs else located.to_crs(observed.crs)
        if located.crs.is_geographic and np.abs(observed.given[:, :2]).max() > 360:
            raise ValueError(
                f"{name} is in degrees, and the observations have no CRS to convert it to. "
                "Give them one, with GeoDataFrame.set_crs."
            )
        return located

    def places(self, located: Locations) -> np.ndarray:
        """What the engine takes: (m, 3) positions, or the precomputed distances."""
        if self.name == "precomputed":
            return located.given
        if self.name in _ON_THE_GLOBE:
            return self._geocentric(located)
        places = np.zeros((len(located), 3))
        places[:, : located.given.shape[1]] = located.coordinates
        if self.theta:
            x, y, cos, sin = places[:, 0], places[:, 1], math.cos(self.theta), math.sin(self.theta)
            places[:, 0], places[:, 1] = x * cos - y * sin, x * sin + y * cos
        return places

    def _geocentric(self, located: Locations) -> np.ndarray:
        crs = self.observed.crs
        if crs is None or crs.geodetic_crs is None or crs.ellipsoid is None:
            raise ValueError(f"metric={self.name!r} needs a CRS that is tied to the globe.")
        longitude, latitude, *height = located.coordinates.T
        if not crs.is_geographic:
            transformer = Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
            longitude, latitude = transformer.transform(longitude, latitude)
        degrees = round(math.degrees(crs.geodetic_crs.axis_info[0].unit_conversion_factor), 12)
        longitude, latitude = longitude * degrees, latitude * degrees
        if (off := ~((np.abs(latitude) <= 90 + 1e-9) & (np.abs(longitude) <= 720))).any():
            raise ValueError(
                f"The coordinates of {messages.rows(located.index[off])} are not longitude and "
                "latitude. Check their order and CRS, or set metric='euclidean' if they are planar."
            )
        # One place, one position: 180° is -180°, and a pole has no longitude.
        longitude = np.where(
            np.abs(latitude) >= 90, 0, longitude - 360 * ((longitude + 180) // 360)
        )
        major, minor = crs.ellipsoid.semi_major_metre, crs.ellipsoid.semi_minor_metre
        if self.name == "geodesic":
            if height:
                raise ValueError("metric='geodesic' takes no height; 'chordal' does.")
            major = minor = metrics.EQUATORIAL_RADIUS
        cartesian = Transformer.from_pipeline(f"+proj=cart +a={major!r} +b={minor!r}")
        up = height[0] if height else np.zeros(len(located))
        return np.column_stack(cartesian.transform(longitude, latitude.clip(-90, 90), up))


def belonging_to(X: Any, located: Locations) -> Locations:
    """Check that `located` has the rows of `X`, and label it with them."""
    size = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X))
    if size != len(located):
        raise ValueError(f"X has {size:,} rows and coords has {len(located):,}. They must match.")
    if not isinstance(X, pd.DataFrame):
        return located
    if located.labels is not None and not X.index.equals(located.labels):
        raise ValueError(
            "X and coords have different indexes. Align them, as with coords.loc[X.index], "
            "or pass coords as an array to match by position."
        )
    return replace(located, labels=X.index)


def _read_distances(table: Any, name: str) -> Locations:
    located = read_numbers(table, name)
    if located.given.min() < 0:
        negative = messages.rows(located.index[(located.given < 0).any(axis=1)])
        raise ValueError(f"Precomputed distances cannot be negative, as they are in {negative}.")
    return located


def _lies_among(located: Locations, shapes: gpd.GeoSeries) -> bool:
    """Whether bare coordinates are where the geometry is, and so in its CRS."""
    low, high = shapes.total_bounds.reshape(2, 2)
    margin, points = (high - low).max() / 10, located.coordinates[:, :2]
    return bool(((points >= low - margin) & (points <= high + margin)).all())


def _minkowski_params(metric: str, params: Mapping[str, float] | None) -> tuple[float, float]:
    if params is not None and not isinstance(params, Mapping):
        raise TypeError("metric_params must be a dict, such as {'p': 1, 'theta': 0.5}.")
    params = dict(params or {})
    power = params.pop("p", 2.0) if metric == "minkowski" else 2.0
    theta = params.pop("theta", 0.0) if metric in ("minkowski", "chebyshev") else 0.0
    if params:
        raise ValueError(
            f"metric={metric!r} has no parameter {messages.listing(params)}. "
            "'minkowski' takes 'p' and 'theta'."
        )
    if not (isinstance(power, Real) and float(power) >= 0.1):
        raise ValueError(f"The Minkowski power p must be a number from 0.1 up, not {power!r}.")
    if not (isinstance(theta, Real) and math.isfinite(theta)):
        raise ValueError(f"theta must be an angle in radians, not {theta!r}.")
    return float(power), float(theta)
