"""Classed maps of a column: the colours on the page, the legend, and every kind of geometry."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from mapping import colours_at, legend_of, squares
from matplotlib import pyplot

from gwpca import Breaks, plot
from gwpca.maps import painter
from gwpca.maps.colours import NO_DATA

WHITE = "#ffffff"
EDGES = [0.5, 1.5, 2.5, 3.5]


def layer(geometries, crs=None):
    values = np.arange(len(geometries)) % 3 + 1
    return gpd.GeoDataFrame({"value": values}, geometry=list(geometries), crs=crs)


def centres(count):
    return [(x + 0.5, 0.5) for x in range(count)]


def test_missing_values_are_grey_with_their_own_entry():
    ax = plot.choropleth(squares([1, np.nan, 3, 3]), "value", EDGES)
    legend = legend_of(ax)
    assert list(legend) == ["0.5 to 1.5  (1)", "1.5 to 2.5  (0)", "2.5 to 3.5  (2)", "no data  (1)"]
    low, _, high, missing = legend.values()
    assert colours_at(ax, centres(4)) == [low, NO_DATA, high, high]
    assert missing == NO_DATA


def test_panels_share_the_first_ones_breaks_colours_and_view():
    frame = squares([-7, 30, 30, 1, 2, 3], year=[2020] * 3 + [2010] * 3)
    first, second = plot.choropleth(frame, "value", by="year").axes
    assert (first.get_title(), second.get_title()) == ("2010", "2020")
    legend = legend_of(first if first.get_legend() else second)
    assert list(legend) == ["-7 to 1  (1 | 1)", "> 1 to 2  (1 | 0)", "> 2 to 30  (1 | 2)"]
    low, middle, high = legend.values()
    assert colours_at(first, centres(6)) == [WHITE] * 3 + [low, middle, high]
    assert colours_at(second, centres(6)) == [low, high, high] + [WHITE] * 3


@pytest.mark.parametrize("names", [["wave 9", "wave 10"], ["Q4 19", "Q1 20"], ["men", "women"]])
def test_panels_come_in_the_order_of_time_or_else_of_the_alphabet(names):
    figure = plot.choropleth(squares([1, 2], group=names[::-1]), "value", EDGES, by="group")
    assert [ax.get_title() for ax in figure.axes] == names


def test_colours_follow_the_breaks_and_not_the_data():
    full = legend_of(plot.choropleth(squares([1, 2, 3]), "value", EDGES))
    sparse = legend_of(plot.choropleth(squares([99]), "value", EDGES))
    assert list(full.values()) == list(sparse.values())
    assert len(set(full.values())) == 3


def test_signed_median_is_named_and_runs_from_blue_to_red():
    frame = squares([-3.5, -1, 1, 2])
    breaks = Breaks.fit(frame["value"], scheme="signed_median")
    legend = legend_of(plot.choropleth(frame, "value", breaks))
    assert [label.split(":")[0] for label in legend] == breaks.labels
    assert [colour[1:3] > colour[5:] for colour in legend.values()] == [False, False, True, True]


@pytest.mark.parametrize("dense", [10_000, 0])
def test_holes_parts_and_empty_geometries(dense, monkeypatch):
    monkeypatch.setattr(painter, "DENSE", dense)
    # Both rings run the same way, as in many real files.
    ring = shapely.Polygon(shapely.box(0, 0, 3, 3).exterior, [shapely.box(1, 1, 2, 2).exterior])
    islands = shapely.MultiPolygon([shapely.box(4, 0, 5, 1), shapely.box(4, 2, 5, 3)])
    ax = plot.choropleth(layer([ring, None, islands, shapely.Polygon()]), "value", EDGES)
    low, _, high = legend_of(ax).values()
    spots = [(0.5, 0.5), (1.5, 1.5), (4.5, 0.5), (4.5, 2.5)]
    assert colours_at(ax, spots) == [low, WHITE, high, high]
    assert bool(ax.images) == (dense == 0)


def test_points_lines_and_collections_together():
    line = shapely.LineString([(0, 1), (4, 1)])
    mixed = shapely.GeometryCollection([shapely.box(0, 2, 1, 3), shapely.MultiPoint([(3, 3, 9)])])
    ax = plot.choropleth(layer([shapely.Point(2, 0), line, mixed]), "value", EDGES)
    ax.figure.set_dpi(200)
    low, middle, high = legend_of(ax).values()
    assert colours_at(ax, [(2, 0), (2, 1), (0.5, 2.5), (3, 3)]) == [low, middle, high, high]


def test_dense_points_become_one_image_that_keeps_a_lone_point():
    xy = np.r_[np.random.default_rng(0).uniform(0, 1, (20_000, 2)), [[2, 0.5]]]
    frame = layer(shapely.points(xy)).assign(value=1 + (xy[:, 1] > 0.5) + 2 * (xy[:, 0] > 1))
    ax = plot.choropleth(frame, "value", EDGES)
    assert (len(ax.images), len(ax.collections)) == (1, 0)
    spots = [(0.5, 0.2), (0.5, 0.8), (2, 0.5), (1.5, 0.5)]
    assert colours_at(ax, spots) == [*legend_of(ax).values(), WHITE]


def test_a_grid_of_points_is_drawn_as_cells():
    xy = np.array([(x, y) for x in range(10) for y in range(8) if (x, y) != (5, 5)]) * 0.1
    ax = plot.choropleth(layer(shapely.points(xy)), "value", EDGES)
    corners = colours_at(ax, [*(xy[:3] + 0.04), (0.5, 0.5)])
    assert corners == [*legend_of(ax).values(), WHITE]


def test_degrees_get_the_aspect_of_their_latitude():
    frame = layer([shapely.box(10, 59, 12, 61)], 4326)
    assert plot.choropleth(frame, "value").get_aspect() == pytest.approx(2)
    assert plot.choropleth(frame.to_crs(32632), "value").get_aspect() == 1


@pytest.mark.parametrize(
    "astride",
    [
        shapely.MultiPolygon([shapely.box(179, 0, 180, 1), shapely.box(-180, 0, -179, 1)]),
        shapely.Polygon([(179, 0), (-179, 0), (-179, 1), (179, 1)]),
    ],
)
def test_a_region_across_180_stays_in_one_piece(astride):
    frame = layer([shapely.box(177, 0, 179, 1), astride, shapely.box(-179, 0, -177, 1)], 4326)
    ax = plot.choropleth(frame, "value", EDGES)
    assert np.ptp(ax.get_xlim()) < 7
    assert colours_at(ax, [(178, 0.5), (180.5, 0.5), (182, 0.5)]) == [*legend_of(ax).values()]


def test_a_world_map_keeps_its_usual_edges():
    world = [shapely.box(-180, -90, 180, -70), shapely.box(-120, 0, -60, 50)]
    west, east = plot.choropleth(layer(world, 4326), "value").get_xlim()
    assert west == pytest.approx(-east)


def test_a_remote_islet_widens_the_view_only_if_it_is_a_place_of_its_own():
    mainland, islet = shapely.box(0, 0, 10, 10), shapely.box(50, 0, 50.01, 0.01)
    assert plot.choropleth(layer([mainland | islet]), "value").get_xlim()[1] < 11
    assert plot.choropleth(layer([mainland, islet]), "value").get_xlim()[1] > 50


def test_the_scale_bar_measures_the_ground():
    ax = plot.choropleth(layer([shapely.box(10, 59.9, 10.4, 60.1)], 4326).to_crs(3857), "value")
    assert [text.get_text().strip() for text in ax.texts] == ["5 km"]
    # At 60° north, Web Mercator doubles every length.
    bar = np.ptp(ax.lines[0].get_xdata()) * np.ptp(ax.get_xlim())
    assert bar == pytest.approx(10_000, rel=0.01)


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_the_legend_fits_beside_the_users_axes(layout):
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(9, 3), layout=layout)
    for ax in (left, right):
        assert plot.choropleth(squares([1, 2, 3]), "value", ax=ax) is ax
    figure.canvas.draw()
    assert left.bbox.x1 < left.get_legend().get_window_extent().x0
    assert left.get_legend().get_window_extent().x1 < right.bbox.x0
    assert right.get_legend().get_window_extent().x1 < figure.bbox.x1
    assert figure.get_size_inches().tolist() == [9, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"column": "valeu"}, "no column 'valeu'.*value"),
        ({"column": "name"}, "'name' must be numbers"),
        ({"column": "blank"}, "'blank' has no values"),
        ({"column": "value", "by": "blank"}, "missing in 70 rows"),
        ({"column": "value", "by": "value"}, "70 values"),
        ({"column": "value", "breaks": "quantiles"}, "Breaks.fit"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        plot.choropleth(squares(range(70), name="a", blank=np.nan), **arguments)
    assert not pyplot.get_fignums()


def test_a_table_without_geometry_is_refused():
    with pytest.raises(TypeError, match="GeoDataFrame"):
        plot.choropleth(squares([1]).drop(columns="geometry"), "value")
