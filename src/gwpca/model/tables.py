"""A fit's results as tables."""

import geopandas as gpd
import numpy as np
import pandas as pd

from . import signs
from .field import Field
from .fit import Fit


def percent_of_variance(field: Field) -> np.ndarray:
    """(m, q)"""
    total = np.einsum("ma->m", field.variances)[:, None]
    return 100 * field.variances[:, : field.loadings.shape[2]] / total


def winning_variable(field: Field, component: int) -> np.ndarray:
    return np.where(field.valid, signs.winners(field.loadings[:, :, component]), -1)


def winning_margin(field: Field, component: int) -> tuple[np.ndarray, np.ndarray]:
    """The runner-up variable (-1 where invalid), and the winner's lead in absolute loading."""
    sizes, places = np.abs(field.loadings[:, :, component]), np.arange(len(field.valid))
    first = signs.winners(sizes)
    lead = sizes[places, first]
    sizes[places, first] = 0
    second = signs.winners(sizes)
    second = np.where(second == first, first == 0, second)  # all the others are 0
    return np.where(field.valid, second, -1), np.maximum(lead - sizes[places, second], 0)


def variable_names(fit: Fit, positions: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """Positions of variables as their names, with -1 as missing."""
    return pd.Index(fit.problem.names).array.take(positions, allow_fill=True)


def short_table(fit: Fit) -> pd.DataFrame:
    percent = percent_of_variance(fit.field)
    columns = {f"Comp.{c + 1}_PV": values for c, values in enumerate(percent.T)}
    columns["local_CP"] = percent.sum(axis=1)
    columns["win_var_PC1"] = variable_names(fit, winning_variable(fit.field, 0))
    return pd.DataFrame(columns, fit.located.index)


def full_table(fit: Fit, scores: np.ndarray | None, geometry: gpd.GeoSeries) -> gpd.GeoDataFrame:
    columns = {name: column.array for name, column in short_table(fit).items()}
    components = range(fit.field.loadings.shape[2])
    for c in components[1:]:
        columns[f"win_var_PC{c + 1}"] = variable_names(fit, winning_variable(fit.field, c))
    for c in components:
        for a, name in enumerate(fit.problem.names):
            columns[f"loading_PC{c + 1}_{name}"] = fit.field.loadings[:, a, c]
    if scores is not None:
        columns |= {f"score_PC{c + 1}": scores[:, c] for c in components}
    return gpd.GeoDataFrame(
        pd.DataFrame(columns, fit.located.index), geometry=geometry.array.copy()
    )


def long_table(fit: Fit) -> pd.DataFrame:
    m, p, q = fit.field.loadings.shape
    return pd.DataFrame(
        {
            "location": fit.located.index.to_flat_index().repeat(p * q),
            "component": np.tile(np.arange(q).repeat(p), m),
            "variable": variable_names(fit, np.tile(np.arange(p), m * q)),
            "loading": fit.field.loadings.swapaxes(1, 2).flatten(),
        }
    )
