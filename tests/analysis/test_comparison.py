"""Pooled against per-period indices, and the order of periods."""

import datetime

import numpy as np
import pandas as pd
import pytest
from indexing import INDICATORS, SOUTH_AMERICA, needs_south_america, panel, plain_index
from numpy.testing import assert_allclose

from gwpca import Breaks, CompositeIndex, compare_periods, gini


def compare(table):
    return compare_periods(table, INDICATORS, id="code", period="year", negative=["poverty"])


@needs_south_america
def test_the_south_american_tutorial():
    table, names = pd.read_csv(SOUTH_AMERICA / "shdi_long.csv"), ["education", "health", "income"]
    early, late = (table["period"] == period for period in ("Y2013", "Y2019"))

    def check(found, expected, digits=4):
        assert_allclose(found, expected, atol=0.5 * 10**-digits)

    index = CompositeIndex().fit(table[names])
    check([*index.weights_, index.explained_variance_ratio_], [0.5642, 0.5448, 0.6204, 0.7242])
    check(CompositeIndex().fit(table.loc[early, names]).weights_, [0.5832, 0.5100, 0.6322])
    check(CompositeIndex().fit(table.loc[late, names]).weights_, [0.5405, 0.5657, 0.6228])
    check([index.scores(table[rows]).mean() for rows in (early, late)], [-0.0720, 0.0720])

    found = compare_periods(table, names, id="GDLcode", period="period")
    levels, changes = found[["pooled", "per_period"]], found.filter(like="_change")
    check(levels[table["GDLcode"] == "ARGr101"].T, [[0.9464, 0.9652], [1, 0.9604]])
    assert found["disagree"].sum() == 16
    check(changes.corr("spearman").iloc[0, 1], 0.9818)
    official = table["shdi_official"]
    check(levels.corrwith(official) ** 2, [0.9823, 0.9750])
    check(changes.corrwith(official.groupby(table["GDLcode"]).diff()) ** 2, [0.9964, 0.9913])

    before, after = (found[rows].set_index("GDLcode")["pooled"] for rows in (early, late))
    breaks = Breaks.fit(before)
    check(breaks.edges[1:-1], [0.167, 0.449, 0.581, 0.730], digits=3)
    moves = breaks.transitions(before, after)
    assert (np.triu(moves, 1).sum(), np.trace(moves), np.tril(moves, -1).sum()) == (40, 88, 25)
    check([gini(before), gini(after)], [0.1712, 0.1795])
    weighted = [gini(found["pooled"][rows], table["pop"][rows]) for rows in (early, late)]
    check(weighted, [0.1113, 0.1156])


def test_an_unbalanced_shuffled_panel():
    table = panel().drop([0, 26, 52]).sample(frac=1, random_state=0)
    found = compare(table)
    assert found[["code", "year", "geometry"]].equals(table[["code", "year", "geometry"]])
    table["pooled"] = plain_index(table)
    for _, rows in table.groupby("year"):
        table.loc[rows.index, "per_period"] = plain_index(rows)
    by_place = table.sort_values("year").groupby("code")
    for name in ("pooled", "per_period"):
        assert_allclose(found[name], table[name], atol=1e-12)
        ranks = table.groupby("year")[name].rank(ascending=False)
        assert found[f"{name}_rank"].tolist() == ranks.tolist()
        assert_allclose(found[f"{name}_change"], by_place[name].diff()[table.index], atol=1e-12)
    assert found["since"][[25, 51, 50]].tolist() == [pd.NA, 2010, 2015]
    assert found["disagree"].equals(found["pooled_change"] * found["per_period_change"] < 0)
    assert found["disagree"].any()


@pytest.mark.parametrize(
    "periods",
    [
        [9, 10, 11.5],
        ["9", "10", "11.5"],
        ["wave 2", "wave 10", "Wave 11"],
        ["Q4 2019", "Q1 2020", "Q2 2020"],
        ["2019/20", "2020/21", "2021/22"],
        ["2019.9", "2019.10", "2020.1"],
        ["2019.25", "2019.5", "2019.75"],
        ["Q3 19", "Q4 19", "Q1 20"],
        ["99Q4", "00Q1", "00Q2"],
        ["98/99", "99/00", "00/01"],
        ["FY98", "FY99", "FY00"],
        ["day 10", "day 30", "day 90"],
        ["Nov 2019", "Feb 2020", "Apr 2020"],
        ["January", "February", "April"],
        ["31/12/2019", "01/02/2020", "15/03/2020"],
        ["12/31/2019", "2/1/2020", "3/15/2020"],
        ["2019-12-31", "2020-02-01", "2020-03-15"],
        ["A", "B", "C"],
        [datetime.date(2019, 12, 31), datetime.date(2020, 2, 1), datetime.date(2020, 3, 1)],
        pd.date_range("2020", periods=3, tz="UTC"),
        pd.period_range("2019Q4", periods=3, freq="Q"),
    ],
    ids=lambda periods: str(periods[0]),
)
def test_periods_come_in_the_order_of_time(periods):
    found = compare(panel(periods)[::-1])
    assert_allclose(found["pooled_change"], compare(panel())["pooled_change"][::-1], atol=1e-12)
    assert found["since"][50] == periods[1]


def test_words_follow_a_categorical_or_else_the_table():
    table, expected = panel(["before", "during", "after"]), compare(panel())["pooled_change"]
    with pytest.warns(UserWarning, match="follow the table: 'before', 'during', 'after'"):
        assert_allclose(compare(table)["pooled_change"], expected)
    table["year"] = pd.Categorical(table["year"], table["year"].unique(), ordered=True)
    assert_allclose(compare(table[::-1])["pooled_change"][::-1], expected, atol=1e-12)


def test_ids_and_periods_may_be_the_index():
    found = compare(panel().set_index(["code", "year"]))
    assert found.loc[("003", 2020), "pooled"] == compare(panel())["pooled"][53]


def test_a_period_without_an_index_of_its_own_keeps_the_pooled_one():
    table = panel()[:51]
    table.loc[:24, "school"] = 50
    with pytest.warns(UserWarning, match=r"2010 \(constant 'school'\); 2020 \(under two places\)"):
        found = compare(table)
    assert found["per_period"].count() == 25
    assert_allclose(found["pooled"], plain_index(table), atol=1e-12)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (panel([2010, 2010]), "000 comes more than once in 'year' 2010"),
        (panel([2010, None]), "'year' is blank in rows 25, 26"),
        (panel(["01/02/2020", "02/01/2020"]), "whether the day or the month comes first"),
        (panel(["12/19", "01/20"]), "which of their numbers counts most"),
        (panel().assign(health=3), "'health': constant"),
        (panel().rename(columns={"school": "School"}), "Did you mean 'School'"),
        (panel()[:0], "no rows"),
    ],
)
def test_bad_input(table, message):
    with pytest.raises(ValueError, match=message):
        compare(table)
