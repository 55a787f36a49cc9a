import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree

from gwpca import GWPCA
from gwpca.datasets import make_local_factors


def neighbour_dots(model):
    found = KDTree(model.eval_coords_).query(model.eval_coords_, 7)[1]
    pairs = np.unique([sorted((row[0], j)) for row in found for j in row[1:]], axis=0)
    return pairs, np.einsum("iac,iac->ic", *model.loadings_[pairs.T])


@pytest.mark.parametrize(
    ("sign", "opposed"),
    [("largest", [121, 192, 130]), ("global", [21, 34, 64]), ("spatial", [0, 8, 32])],
)
def test_opposed_neighbours_in_dublin(dublin, dublin_variables, sign, opposed):
    model = GWPCA(3, bandwidth=131, sign=sign).fit(dublin[dublin_variables], dublin[["X", "Y"]])
    pairs, dots = neighbour_dots(model)
    assert len(pairs) == 1186
    assert_array_equal((dots < 0).sum(axis=0), opposed)


def test_every_link_of_the_spanning_tree_agrees():
    model = GWPCA(3, bandwidth=15).fit(*oracle.data(600, 5))
    pairs, dots = neighbour_dots(model)
    for dot in dots.T:
        graph = coo_array((2 - np.abs(dot), pairs.T.astype(np.int32)), shape=(600, 600))
        tree = minimum_spanning_tree(graph).toarray()
        assert (dot[tree[pairs[:, 0], pairs[:, 1]] > 0] > 0).all()


@pytest.mark.heavy
def test_signs_follow_a_component_through_a_wide_turn():
    X, coords, truth = make_local_factors(3000, 6, turn=240, random_state=0)
    model = GWPCA(1, bandwidth=100, scaling=False).fit(X, coords)
    agreement = np.einsum("ia,ia->i", model.loadings_[:, :, 0], truth[:, :, 0])
    assert (agreement * np.sign(agreement[0])).min() > 0.8


def test_each_piece_turns_towards_the_global_component():
    X, coords = oracle.data(200)
    coords[:100] += 1e4
    model = GWPCA(bandwidth=60).fit(X, coords)
    dots = np.einsum("iac,ca->ic", model.loadings_, model.pca_global_.components_[:2])
    assert (dots[:100].sum(axis=0) > 0).all() and (dots[100:].sum(axis=0) > 0).all()


def test_repeated_places_still_link_to_their_neighbours():
    X, coords, _ = make_local_factors(400, 6, turn=240, random_state=1)
    once = GWPCA(1, "boxcar", 50).fit(X, coords)
    often = GWPCA(1, "boxcar", 500).fit(X.repeat(10, axis=0), coords.repeat(10, axis=0))
    assert_allclose(often.loadings_[::10], once.loadings_, atol=1e-9)


@pytest.mark.heavy
@pytest.mark.parametrize("sign", ["spatial", "global"])
def test_anchor_loads_positively_on_balance(dublin, dublin_variables, sign):
    for a, anchor in enumerate(dublin_variables):
        model = GWPCA(3, bandwidth=131, sign=sign, anchor=anchor)
        model.fit(dublin[dublin_variables], dublin[["X", "Y"]])
        assert (model.loadings_[:, a].sum(axis=0) > 0).all()
        assert (np.einsum("iac,ac->c", model.loadings_, model.global_loadings_) > 0).all()
        assert_allclose(model.pca_global_.components_[:3].T, model.global_loadings_, atol=1e-9)
