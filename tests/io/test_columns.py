import numpy as np
import pandas as pd
import pytest

from gwpca.io.columns import find_column, numeric_columns


def test_an_exact_name_wins_and_a_doubtful_one_is_refused():
    table = pd.DataFrame(columns=["area", "AREA", "Cafe\u0301"])
    assert find_column(table, "AREA") == "AREA"
    assert find_column(table, "caf\u00e9") == "Cafe\u0301"
    with pytest.raises(ValueError, match="any of 'area', 'AREA'"):
        find_column(table, "Area")


def test_numbers_stored_as_text_are_numbers():
    table = pd.DataFrame({"a": ["007.5", " 2"], "b": ["1,5", "2"], "c": [True, False]})
    assert numeric_columns(table, list("abc")).to_numpy().tolist() == [[7.5, 1.5, 1], [2, 2, 0]]


def test_unusable_cells_are_named_or_blanked():
    table = pd.DataFrame({"a": ["1,5", "about 2", "3"], "b": [1, np.nan, np.inf]})
    with pytest.raises(ValueError, match=r"'a' has 1 .*'about 2'.* row 1; 'b' has 2 .* rows 1, 2"):
        numeric_columns(table, ["a", "b"])
    np.testing.assert_array_equal(
        numeric_columns(table, ["a", "b"], keep_unusable=True),
        [[1.5, 1], [np.nan, np.nan], [3, np.nan]],
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "5"], "decimals or thousands"),
        (["1,5", "2.5"], "one decimal mark"),
        (["north", "south"], "holds no numbers"),
    ],
)
def test_text_is_never_guessed_at(cells, message):
    with pytest.raises(ValueError, match=message):
        numeric_columns(pd.DataFrame({"a": cells}), ["a"], keep_unusable=True)


def test_a_column_named_twice_is_refused():
    with pytest.raises(ValueError, match="'a' is named twice"):
        numeric_columns(pd.DataFrame({"a": [1]}), ["a", "A"])
