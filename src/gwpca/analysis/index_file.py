"""An index as JSON. A local one holds its training rows, and is fitted again when it is read."""

import os
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError
from shapely.errors import ShapelyError

from ..model.estimator import GWPCA, fitted
from ..records import read_record, write_record
from .formula import Formula, Rescaling, check_normalize
from .local_weights import LocalWeights

#: The most indicator values and coordinates in the file of a local index: about a gigabyte.
MOST_NUMBERS = 50_000_000

Parts = tuple[Formula, Rescaling, LocalWeights | None]


def save_index(parts: Parts, path: str | os.PathLike[str]) -> None:
    formula, rescaling, local = parts
    record = {
        "indicators": formula.names,
        "match_by_name": formula.named,
        "negative": formula.negative,
        "mean": formula.mean.tolist(),
        "scale": formula.scale.tolist(),
        "weights": formula.weights.tolist(),
        "explained_variance_ratio": formula.share,
        "normalize": rescaling.method,
        "scores": rescaling.scores.tolist(),
        "levels": rescaling.levels.tolist(),
        "local": local and _local_record(local),
    }
    write_record(record, path)


def load_index(path: str | os.PathLike[str]) -> Parts:
    advice = "Use one written by CompositeIndex.to_json, or the command line's index.json."
    return read_record(path, _parts, "an index file", advice)


def _parts(record: dict[str, Any]) -> Parts:
    names, negative = record["indicators"], record["negative"]
    if not all(isinstance(name, str) for name in names) or len(set(names)) < max(len(names), 1):
        raise ValueError("its indicators are not distinct names")
    if not set(negative) <= set(names):
        raise ValueError("a negative indicator is not among its indicators")
    mean, scale, weights = (
        _numbers(record, key, len(names)) for key in ("mean", "scale", "weights")
    )
    if scale.min() <= 0:
        raise ValueError("a scale is not above 0")
    polarity = np.array([-1.0 if name in negative else 1.0 for name in names])
    share = np.float64(float(record["explained_variance_ratio"]))
    formula = Formula(names, bool(record["match_by_name"]), polarity, mean, scale, weights, share)

    check_normalize(method := record["normalize"])
    count = max(len(record["scores"]), 2) if method == "percentile" else 2
    rescaling = Rescaling(method, *(_numbers(record, key, count) for key in ("scores", "levels")))
    if (np.diff(rescaling.scores) <= 0).any():
        raise ValueError("its scores do not increase")
    try:
        local = None if record["local"] is None else _refitted(record["local"], formula)
    except (CRSError, IndexError, ShapelyError) as error:
        raise ValueError(f"its places cannot be read: {error}") from error
    return formula, rescaling, local


def _numbers(record: dict[str, Any], key: str, count: int) -> np.ndarray:
    numbers = np.array(record[key], dtype=float)
    if numbers.shape != (count,) or not np.isfinite(numbers).all():
        raise ValueError(f"{key!r} is not a list of {count} numbers")
    return numbers


def _local_record(local: LocalWeights) -> dict[str, Any]:
    model, shapes = local.model, local.shapes
    if callable(model.kernel):
        raise ValueError(
            "JSON cannot hold a callable kernel, so this index could not be loaded again. "
            "Use a named kernel, or save the index with pickle."
        )
    problem = fitted(model).problem
    settings, space, observed = problem.settings, problem.space, problem.space.observed
    if (size := local.z.size + observed.given.size) > MOST_NUMBERS:
        raise ValueError(
            f"This local index holds {size:,} numbers, and the limit for JSON is "
            f"{MOST_NUMBERS:,}. Save it with pickle."
        )
    labels = observed.labels
    plain = labels is not None and labels.inferred_type in ("integer", "string")
    return {
        "parameters": {
            "n_components": settings.method.components,
            "kernel": settings.kernel_name,
            "bandwidth": _finite_or_text(model.bandwidth_),
            "adaptive": settings.adaptive,
            "scaling": "local" if settings.method.correlate else settings.standardise,
            "metric": space.name,
            "metric_params": {
                name: _finite_or_text(value)
                for name, value in (settings.metric_params or {}).items()
            },
            "robust": settings.method.robust,
            "svd_solver": model.svd_solver,
        },
        "z_scores": local.z.tolist(),
        "coordinates": observed.given.tolist(),
        "axes": observed.axes,
        "crs": observed.crs and observed.crs.to_wkt(),
        "labels": observed.index.tolist() if plain and not observed.index.hasnans else None,
        "geometry": None if shapes is None else shapely.to_wkb(shapes.array, hex=True).tolist(),
        "geometry_crs": None if shapes is None else shapes.crs and shapes.crs.to_wkt(),
    }


def _finite_or_text(number: float) -> float | str:
    """JSON has no infinity."""
    return "inf" if np.isinf(number) else np.asarray(number).item()


def _refitted(record: dict[str, Any], formula: Formula) -> LocalWeights:
    parameters = dict(record["parameters"])
    parameters["bandwidth"] = float(parameters["bandwidth"])
    parameters["metric_params"] = {k: float(v) for k, v in parameters["metric_params"].items()}
    z = np.array(record["z_scores"], dtype=float).reshape(-1, len(formula.names))
    labels = pd.Index(record["labels"] or range(len(z)))
    shapes = None
    if record["geometry"] is not None:
        shapes = gpd.GeoSeries(shapely.from_wkb(record["geometry"]), labels, record["geometry_crs"])
    coords = _coords(record, labels)
    return LocalWeights.fit(GWPCA(**parameters), formula, z, labels, shapes, coords)


def _coords(record: dict[str, Any], labels: pd.Index) -> Any:
    """The coordinates, in a form that is read with the same CRS and order of axes as before."""
    given, axes = np.array(record["coordinates"], dtype=float), record["axes"]
    crs = record["crs"] and CRS(record["crs"])
    if axes is None:
        return given
    if axes == [0, 1]:
        return gpd.GeoSeries(gpd.points_from_xy(*given.T, crs=crs), labels)
    names = ("lon", "lat", "z") if crs == CRS.from_epsg(4326) else ("x", "y", "z")
    return pd.DataFrame(given, labels, [names[axes.index(i)] for i in range(len(axes))])
