"""Maps and charts of indices, read back from their figures."""

import numpy as np
import pandas as pd
import pytest
from indexing import panel
from mapping import AWKWARD_NAMES, colours_at, legend_of, squares

from gwpca import Breaks, global_pca, plot
from gwpca.maps.colours import NO_DATA
from gwpca.maps.tracks import Track

KEYS = {"id": "code", "period": "wave"}
EDGES = [0, 1, 2, 3]


@pytest.fixture
def waves():
    """Place a rises two classes, b stays, c falls one, and d leaves. The later wave is first."""
    late = squares([2.5, 1.5, 1.2], code=list("abc"), wave="wave 10")
    early = squares([0.5, 1.4, 2.5, 2.9], code=list("abcd"), wave="wave 9")
    return pd.concat([late, early])


def texts(artists):
    return [" ".join(text.get_text().split()) for text in artists]


def row_of(ax, count):
    return colours_at(ax, [(i + 0.5, 0.5) for i in range(count)])


def test_periods_share_the_first_periods_classes(waves):
    early, late = plot.periods(waves, "value", **KEYS).axes
    assert (early.get_title(), late.get_title()) == ("wave 9", "wave 10")
    first, second, third, fourth = row_of(early, 4)
    assert len({first, second, third, fourth}) == 4
    assert row_of(late, 4) == [third, third, second, NO_DATA]
    assert "wave 9 to wave 10: 2 up, 0 the same, 1 down" in texts(early.texts)[-1]


def test_a_place_that_left_does_not_hide_its_successor(waves):
    waves.iloc[0, waves.columns.get_loc("code")] = "new"
    _, late = plot.periods(waves, "value", breaks=EDGES, **KEYS).axes
    assert NO_DATA not in row_of(late, 3)


def test_class_changes(waves):
    ax = plot.class_changes(waves, "value", breaks=EDGES, **KEYS)
    names = ["up two or more  (1)", "the same  (1)", "down one  (1)", "no data  (1)"]
    assert row_of(ax, 4) == [legend_of(ax)[name] for name in names]
    ax = plot.class_changes(waves, "value", breaks=EDGES, between=["wave 10", "wave 9"], **KEYS)
    assert "down two or more  (1)" in legend_of(ax)


def test_transitions_have_the_earlier_class_in_rows(waves):
    ax = plot.transitions(waves, "value", breaks=EDGES, title="", **KEYS)
    cells = {text.get_position()[::-1]: text.get_text() for text in ax.texts}
    assert cells == {(0, 2): "1", (1, 1): "1", (2, 1): "1"}


def test_ranking_shows_the_last_period_beside_the_first(waves):
    ax = plot.ranking(waves, "value", **KEYS)
    assert texts(ax.get_yticklabels()) == ["1. a", "2. b", "3. c"]
    assert [line.get_xdata().tolist() for line in ax.lines] == [[2.5, 1.5, 1.2], [0.5, 1.4, 2.5]]


def test_a_long_ranking_shows_its_ends():
    ax = plot.ranking(pd.DataFrame({"value": np.arange(100.0)}), "value", n=2)
    assert texts(ax.get_yticklabels()) == ["1. 99", "2. 98", "99. 1", "100. 0"]
    assert "96 more" in texts(ax.texts)[0]


def test_rank_changes_leave_out_places_that_come_or_go(waves):
    ax = plot.rank_changes(waves, "value", title="", **KEYS)
    assert texts(ax.texts) == ["a: up 2", "c: down 2"]
    assert [line.get_ydata().tolist() for line in ax.lines] == [[3, 1], [1, 3]]


@pytest.mark.parametrize("chart", [plot.ranking, plot.rank_changes])
def test_names_stay_text(chart):
    names, values = AWKWARD_NAMES * 2, [1, 2, 3, 4, 5, 5, 4, 3, 2, 1]
    table = pd.DataFrame(
        {"$v^$": values, "code": names, "wave": np.repeat([r"$\a$ 1", r"$\a$ 2"], 5)}
    )
    ax = chart(table, "$v^$", **KEYS)
    ax.figure.canvas.draw()
    assert any(AWKWARD_NAMES[1] in text for text in texts([*ax.texts, *ax.get_yticklabels()]))


def test_global_scores_run_from_very_low_to_very_high():
    layer = squares([-4, -1, 2, 3], twin=[-4, -1, 2, 3.5])
    ax = plot.global_scores(global_pca(layer))
    legend = legend_of(ax)
    assert [label.split(":")[0] for label in legend] == ["very low", "low", "high", "very high"]
    assert row_of(ax, 4) == list(legend.values())
    figure = plot.global_scores(global_pca(layer.drop(columns="geometry"), 2), geometry=layer)
    assert row_of(figure.axes[0], 4) == list(legend.values())


def test_bad_input(waves):
    with pytest.raises(TypeError, match="needs a GeoDataFrame"):
        plot.periods(pd.DataFrame(waves), "value", **KEYS)
    with pytest.raises(ValueError, match="no period 'wave 1'"):
        plot.transitions(waves, "value", between=["wave 1", "wave 9"], **KEYS)
    with pytest.raises(ValueError, match="needs two periods"):
        plot.rank_changes(waves[:3], "value", **KEYS)
    with pytest.raises(ValueError, match="name a column of periods"):
        plot.ranking(waves, "value", id="code")
    with pytest.raises(ValueError, match="pass geometry="):
        plot.global_scores(global_pca([[1, 2], [2, 5]]))


def test_breaks_come_from_the_first_period_that_has_values():
    table = panel()
    table["school"] = table["school"].mask(table["year"] == 2010)
    breaks = Track.of(table, "school", "code", "year").breaks()
    assert breaks == Breaks.fit(table.loc[table["year"] == 2015, "school"])
