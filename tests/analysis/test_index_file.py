"""A saved index scores as it did before."""

import json

import numpy as np
import pandas as pd
import pytest
from indexing import INDICATORS, panel
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from gwpca import GWPCA, CompositeIndex
from gwpca.analysis import index_file

LAYER = panel()[[*INDICATORS, "geometry"]]
X = pd.DataFrame(LAYER[INDICATORS])
XY = LAYER.centroid.get_coordinates().to_numpy()
LAT_LON = pd.DataFrame(XY + 50, columns=["lat", "lon"])
SHIFTED = LAYER.set_geometry(LAYER.translate(0.3, 0.1))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "index.json"


def reloaded(index, path):
    index.to_json(path)
    json.loads(path.read_text(), parse_constant=pytest.fail)
    return CompositeIndex.from_json(path)


@pytest.mark.parametrize("normalize", ["minmax", "percentile", None])
@pytest.mark.parametrize("table", [X, X.to_numpy()])
def test_a_global_index(normalize, table, path):
    index = CompositeIndex([2], normalize).fit(table)
    again = reloaded(index, path)
    assert_array_equal(again.transform(X * 1.01), index.transform(X * 1.01))
    assert again.summary() == index.summary()
    assert_array_equal(again.fit_transform(table), index.transform(table))


@pytest.mark.parametrize(
    ("settings", "table", "coords", "new"),
    [
        ({"bandwidth": "cv", "bandwidth_bounds": (50, 75)}, LAYER, None, SHIFTED.to_crs(4326)),
        ({"bandwidth": np.inf, "adaptive": False}, X.to_numpy(), XY, XY + 0.3),
        ({"scaling": "local", "kernel": "gaussian"}, X, LAT_LON, XY + 50.3),
        ({"metric": "geodesic"}, X, XY, XY + 0.3),
        ({}, X, LAT_LON.assign(height=XY[:, 0]), LAT_LON.assign(height=9)),
        ({"robust": True, "bandwidth": np.int64(75)}, LAYER, XY * 0.9, SHIFTED),
        ({"metric": "minkowski", "metric_params": {"p": np.inf, "theta": 1}}, X, XY, XY + 0.3),
        ({"metric": "precomputed"}, LAYER, cdist(XY, XY), cdist(XY + 0.3, XY)),
    ],
)
def test_a_local_index_here_and_at_new_places(settings, table, coords, new, path):
    local = GWPCA(**{"n_components": 1, "bandwidth": 60} | settings)
    index = CompositeIndex([2], "percentile", local).fit(table, coords)
    again = reloaded(index, path)
    assert_array_equal(again.transform(table), index.transform(table))
    assert_array_equal(again.transform(X + 1, new), index.transform(X + 1, new))
    assert_array_equal(reloaded(again, path).scores(table), index.scores(table))


def test_a_loaded_local_index_still_notices_shuffled_rows(path):
    index = CompositeIndex([2], local=GWPCA(bandwidth=60)).fit(X.rename(str), XY)
    with pytest.raises(ValueError, match="another order"):
        reloaded(index, path).transform(X.rename(str)[::-1])


def test_what_json_cannot_hold_is_refused(path, monkeypatch):
    local = GWPCA(1, lambda distances, radius: np.exp(-distances / radius), 60)
    with pytest.raises(ValueError, match=r"callable kernel.*pickle"):
        CompositeIndex([2], local=local).fit(LAYER).to_json(path)
    monkeypatch.setattr(index_file, "MOST_NUMBERS", 100)
    with pytest.raises(ValueError, match="375 numbers"):
        CompositeIndex([2], local=GWPCA(bandwidth=60)).fit(LAYER).to_json(path)
    assert not path.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "Upgrade gwpca"),
        ({"weights": [1, 2]}, "'weights' is not a list of 3"),
        ({"mean": [1, None, 2]}, "'mean' is not a list of 3"),
        ({"scale": [1, 0, 1]}, "not above 0"),
        ({"scores": [1, 1]}, "do not increase"),
        ({"negative": ["wealth"]}, "not among"),
        ({"normalize": "rank"}, "normalize must be"),
        ({"local": {}}, "it has no 'parameters'"),
    ],
)
def test_a_damaged_file(change, message, path):
    CompositeIndex([2]).fit(X).to_json(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        CompositeIndex.from_json(path)
