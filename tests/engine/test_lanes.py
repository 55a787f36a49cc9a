"""The compiled body of each lane operation against its NumPy one."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gwpca.engine import lanes
from gwpca.engine.lanes import WIDTH
from gwpca.engine.selection import extremes, select

RNG = np.random.default_rng(0)


def test_exp_and_log_over_their_whole_range():
    @numba.njit
    def apply(powers, numbers):
        a, b = lanes.grouped(powers), lanes.grouped(numbers)
        for i in range(a.shape[0]):
            a[i], b[i] = lanes.exp(a[i]), lanes.log(b[i])

    powers = np.append(-np.geomspace(1e-20, 707.9, 16 * 200 - 1), 0)
    numbers = np.append(np.geomspace(1e-300, 1e300, 1600), 1 + RNG.uniform(-0.5, 1, 1600) ** 9)
    expected = np.exp(powers), np.log(numbers)
    apply(powers, numbers)
    assert_allclose((powers, numbers), expected, rtol=1e-15)


def test_reductions_append_and_take():
    def work(values, offsets, kept):
        x = lanes.take(values, offsets, 0, 1)
        lanes.append(kept, (1, 3), x, ~(x < 0))
        return lanes.total(x), lanes.least(x), lanes.greatest(x), lanes.count(x > 0)

    values, offsets = RNG.integers(-50, 50, (9, 5)).astype(float), RNG.permutation(44)[:WIDTH]
    plain, compiled = np.zeros((2, 2, 32))
    assert numba.njit(work)(values, offsets, compiled) == work(values, offsets, plain)
    kept = 3 + np.sum(values.take(offsets + 1) >= 0)
    assert_array_equal(compiled[:, :kept], plain[:, :kept])


@numba.njit
def order_statistics(values, ranks):
    items, results = lanes.grouped(values), lanes.grouped(ranks)
    low, high = extremes(items, items.shape[0])
    for i in range(results.shape[0]):
        results[i] = select(items, None, items.shape[0], results[i], low, high)


@pytest.mark.parametrize(
    "values",
    [
        RNG.random((200, WIDTH)),
        RNG.integers(4, size=(200, WIDTH)).astype(float),
        10 ** RNG.uniform(-100, 100, (200, WIDTH)),
        1 + RNG.integers(5, size=(200, WIDTH)) * 2.0**-52,
        np.zeros((200, WIDTH)),
    ],
    ids=["even", "ties", "heavy tail", "last bits", "all equal"],
)
def test_selection_equals_sorting(values):
    ranks = np.array([1, 2, 77, 199, 200])
    found = ranks.repeat(WIDTH).astype(float)
    order_statistics(values.ravel(), found)
    assert_array_equal(found.reshape(-1, WIDTH), np.sort(values, axis=0)[ranks - 1])
