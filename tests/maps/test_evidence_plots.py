"""The pictures of the evidence, read back against the tables that they draw."""

import numpy as np
import pytest
from mapping import assert_tidy, colours_at, fills, island_model, legend_of, sites, texts
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import gwpca
from gwpca import GWPCA, plot
from gwpca.maps.colours import NO_DATA, faded


@pytest.fixture(scope="module")
def test(dublin_model):
    return gwpca.stationarity_test(dublin_model, 499, random_state=0)


@pytest.fixture(scope="module")
def planted():
    """Two rows at every site, of which the very first is wild and lies under its twin."""
    frame = sites(list("abcd"), n=120)
    frame.geometry = frame.geometry.array[np.arange(120) % 60]
    frame.loc[0, ["a", "b"]] = 400, -300
    frame.loc[60, list("abcd")] = 0
    return GWPCA(bandwidth=80, scaling=False, robust=True).fit(frame)


def counts(ax):
    """The count of each legend entry, by its label."""
    entries = (text.get_text().split("  (") for text in ax.get_legend().get_texts())
    return {label: count.rstrip(")") for label, count in entries}


@pytest.mark.heavy
def test_each_null_distribution_holds_every_permutation(test):
    figure = plot.stationarity(test)
    for c, ax in enumerate(figure.axes):
        heights, edges, _ = ax.patches[0].get_data()
        assert heights.sum() == 499
        assert_allclose(edges[[0, -1]], [test.simulated[:, c].min(), test.simulated[:, c].max()])
        assert ax.lines[0].get_xdata()[0] == test.statistic[c]
        assert ax.get_title() == f"PC{c + 1}: p = {test.pvalue[c]:g}"
    assert "0.872" in texts(figure)
    assert_tidy(figure)
    assert_tidy(plot.stationarity(test, 1).figure)


def test_a_null_with_no_spread_is_still_drawn():
    model = GWPCA(1, "boxcar", 80).fit(sites(list("abc")))
    ax = plot.stationarity(gwpca.stationarity_test(model, 9))
    assert ax.patches[0].get_data().values.sum() == 9


@pytest.mark.heavy
def test_significant_places_have_their_colour(dublin_model, test):
    ax = plot.significance(dublin_model, test, 1)
    flagged = test.local_significant[:, 1]
    colour = legend_of(ax)[f"significant  ({flagged.sum()})"]
    assert flagged.any()
    assert [fill == colour for fill in fills(ax)] == flagged.tolist()
    assert counts(ax)["not significant"] == str(np.sum(test.local_pvalue[:, 1] > 0.05))
    assert_tidy(ax.figure)


@pytest.mark.parametrize(("fade", "lead"), [(True, 0.05), (0.2, 0.2)])
def test_narrow_winners_fade_and_the_rest_keep_their_colour(dublin_model, fade, lead):
    second, first = np.sort(np.abs(dublin_model.loadings_[:, :, 0]))[:, -2:].T
    narrow, plain = first - second < lead, fills(plot.winners(dublin_model))
    ax = plot.winners(dublin_model, fade=fade)
    assert fills(ax) == [faded(c) if pale else c for c, pale in zip(plain, narrow, strict=True)]
    won = dublin_model.get_winning_variable() == 1
    assert counts(ax)["LARent"] == f"{np.sum(won & ~narrow)} | {np.sum(won & narrow)}"
    assert_tidy(ax.figure)


def test_marks_fall_only_on_places_in_doubt(dublin_model):
    table, shapes = gwpca.diagnostics(dublin_model), dublin_model.geometry_
    ax = plot.loadings(dublin_model, 2, variables="SC1", seams=True, inseparable=True)
    marks = {line.get_marker(): line.get_xydata() for line in ax.lines}
    for marker, label, where in [
        ("o", "inseparable", ~table["separable_PC3"]),
        ("X", "sign seam", table["seam_PC3"]),
    ]:
        under = shapes.sindex.query(shapes.from_xy(*marks[marker].T), "intersects")[1]
        assert where[under].all()
        assert len(under) > where.sum() / 2
        assert counts(ax)[label] == f"{where.sum()} places"
    assert "inseparable" not in counts(plot.loadings(dublin_model, variables="SC1", seams=True))


def test_an_invalid_place_is_grey_and_in_no_doubt():
    model = island_model()
    assert counts(plot.winners(model, fade=True))["no data"] == "1"
    ax = plot.significance(model, gwpca.stationarity_test(model, 9))
    assert fills(ax)[0] == NO_DATA
    ax = plot.loadings(model, variables="a", inseparable=True)
    assert ax.lines[0].get_xdata().max() < 10_000


def test_outliers_are_charted_and_mapped_over_their_neighbours(planted):
    table = gwpca.outliers(planted)
    figure = plot.outliers(planted, table)
    place, chart = figure.axes
    *groups, across, up = chart.lines
    assert [across.get_xdata()[0], up.get_ydata()[0]] == list(table.attrs["cutoffs"].values())
    flagged = np.vstack([line.get_xydata() for line in groups[1:]])
    assert_allclose(np.sort(flagged, 0), np.sort(table[table["outlier"]].iloc[:, :2], 0))
    assert not table["outlier"][60]
    both = legend_of(place)[f"both  ({len(groups[3].get_xdata())})"]
    assert colours_at(place, planted.eval_coords_[:1]) == [both]
    assert chart.get_yscale() == "symlog"
    assert_tidy(figure)


def test_outliers_are_mapped_at_the_observations_or_only_charted():
    frame = sites(list("abc"))
    model = GWPCA(bandwidth=30).fit(frame, eval_coords=frame.geometry[:5])
    assert len(fills(plot.outliers(model, panel="map"))) == 80
    xy = frame.get_coordinates()
    model = GWPCA(bandwidth=30, metric="precomputed").fit(frame[list("abc")], cdist(xy, xy))
    assert plot.outliers(model).get_xlabel() == "Score distance"


@pytest.mark.heavy
def test_the_profile_shows_the_minimum_that_the_search_missed(dublin_model):
    ax = plot.bandwidth(dublin_model, profile=True)
    gwmodel, _, tried, chosen = (line.get_xydata() for line in ax.lines)
    assert gwmodel[gwmodel[:, 1].argmin()].tolist() == [120, 1]
    assert set(tried[:, 0]) == set(dublin_model.cv_history_["bandwidth"])
    assert_allclose(tried[:, 1], np.interp(tried[:, 0], *gwmodel.T))
    assert chosen[0, 0] == 131
    assert_tidy(ax.figure)


def test_a_profile_needs_no_search():
    frame = sites(list("abc"))
    model = GWPCA(bandwidth=30).fit(frame)
    ax = plot.bandwidth(model, gwpca.bandwidth_profile(model, frame, bandwidths=[60, 2, 20]))
    assert "Given: 30 neighbours" in texts(ax.figure)


@pytest.mark.parametrize("column", ["corr_SC1_Unempl", "sd_SC1", "angle_PC2", "local_CP"])
def test_a_model_stands_for_its_tables_in_a_choropleth(dublin_model, column):
    layer = dublin_model.to_geodataframe().join(gwpca.local_statistics(dublin_model))
    layer = layer.join(gwpca.diagnostics(dublin_model))
    breaks = gwpca.Breaks.fit(layer[column])
    by_hand = plot.choropleth(layer, column, breaks)
    assert fills(plot.choropleth(dublin_model, column, breaks)) == fills(by_hand)


def test_correlations_of_both_signs_are_classed_about_zero(dublin_model):
    middle = list(counts(plot.choropleth(dublin_model, "corr_Age18_24_Age25_44")))[3]
    low, high = map(float, middle.split(" to "))
    assert low == -high


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda model, test: plot.stationarity(model), "result of stationarity_test"),
        (lambda model, test: plot.stationarity(test, 3), "0 to 2"),
        (lambda model, test: plot.significance(island_model(), test), "not this model's test"),
        (lambda model, test: plot.outliers(model, gwpca.outliers(model)[::-1]), "in its order"),
        (lambda model, test: plot.outliers(model, panel="both"), "'distances' or 'map'"),
        (lambda model, test: plot.winners(model, fade=5), "between 0 and 1"),
        (lambda model, test: plot.bandwidth(model, model.cv_history_), "bandwidth_profile"),
        (lambda model, test: plot.choropleth(model, "corr_Unempl_SC1"), "no column"),
        (lambda model, test: plot.choropleth(gwpca.diagnostics(model), "a"), "pass the model"),
    ],
)
def test_bad_arguments(dublin_model, test, draw, message):
    with pytest.raises((ValueError, TypeError), match=message):
        draw(dublin_model, test)
