import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gwpca import gini


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 4)), max_size=12))
def test_it_is_half_the_relative_mean_difference_among_people(groups):
    values, weights = np.array([*groups, (7, 1)]).T
    people = np.repeat(values, weights)
    expected = np.abs(people - people[:, None]).mean() / (2 * people.mean())
    assert gini(values, weights) == pytest.approx(expected, abs=1e-12)
    assert gini(people[:, None]) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("values", "weights", "message"),
    [
        ([1, -2], None, "values of 0 or more.* row 1"),
        ([1, 2], pd.Series([-1, 2], name="pop"), "'pop' is negative in row 0"),
        ([1, np.nan], None, "NaN"),
        ([1, "many"], None, "text"),
        ([1, 2], [1], "2 values and 1 weights"),
        ([0, 0], None, "undefined"),
        ([1, 2], [0, 0], "undefined"),
        ([], None, "one column"),
        (np.ones((2, 2)), None, "one column"),
        (pd.Series([1, 2]), pd.Series([1, 2], [1, 0]), "different indexes"),
    ],
)
def test_bad_input(values, weights, message):
    with pytest.raises(ValueError, match=message):
        gini(values, weights)
