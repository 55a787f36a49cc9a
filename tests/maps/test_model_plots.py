"""The maps and charts of a fitted model."""

import re
from itertools import combinations

import numpy as np
import pytest
from mapping import (
    AWKWARD_NAMES,
    assert_tidy,
    colours_at,
    fills,
    island_model,
    legend_of,
    sites,
    texts,
)
from matplotlib import font_manager, pyplot
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist, pdist
from sklearn.exceptions import NotFittedError

from gwpca import GWPCA, plot
from gwpca.maps.colours import NEGATIVE, NO_DATA

PLOTS = {
    "loadings": plot.loadings,
    "winners": plot.winners,
    "variance": plot.variance,
    "scores": plot.scores,
    "glyphs": plot.glyphs,
    "scree": plot.scree,
    "biplot": lambda model: plot.biplot(model, 3),
}


@pytest.fixture(scope="module")
def awkward():
    """One component, an invalid location, and names that look like markup."""
    return island_model(AWKWARD_NAMES, q=1)


@pytest.fixture(scope="module")
def wide():
    return GWPCA(2, bandwidth=40).fit(sites([f"indicator {j}" for j in range(30)], n=300))


def the_legend(figure):
    (ax,) = [ax for ax in figure.axes if ax.get_legend()]
    return legend_of(ax)


@pytest.mark.parametrize("name", PLOTS)
@pytest.mark.parametrize("model", ["awkward", "wide"])
def test_every_plot_is_whole_with_its_legend_outside(name, model, request):
    assert_tidy(PLOTS[name](request.getfixturevalue(model)).figure)


def test_loadings_share_one_symmetric_scale(dublin_model, dublin_variables):
    figure = plot.loadings(dublin_model, 1)
    assert [ax.get_title() for ax in figure.axes] == dublin_variables
    legend = the_legend(figure)
    ranges = np.array([re.findall(r"-?\d\.\d+", label) for label in legend], float)
    assert_allclose(ranges, -ranges[::-1, ::-1])
    range_of = dict(zip(legend.values(), ranges, strict=True))
    for variable, ax in enumerate(figure.axes):
        low, high = np.transpose([range_of[colour] for colour in fills(ax)])
        values = dublin_model.loadings_[:, variable, 1]
        assert ((low - 0.005 <= values) & (values <= high + 0.005)).all()
    other = the_legend(plot.loadings(dublin_model, 0, variables="SC1").figure)
    assert [label.split("(")[0] for label in other] == [label.split("(")[0] for label in legend]


def test_a_lone_variable_is_named_in_the_title(dublin_model):
    ax = plot.loadings(dublin_model, variables="SC1", ax=pyplot.gca())
    assert (ax.get_title("left"), ax.get_title()) == ("Local loadings on PC1: SC1", "")


def test_winners_have_the_published_counts_and_keep_their_colours(dublin_model):
    first, third = (plot.winners(dublin_model, component) for component in (0, 2))
    assert {"LARent  (94)", "DiffAdd  (67)", "Age18_24  (19)"} <= set(legend_of(first))
    colours = list(legend_of(first).values())
    assert list(legend_of(third).values()) == colours
    assert fills(third) == [colours[winner] for winner in dublin_model.get_winning_variable(2)]


def test_thirty_winners_have_distinct_colours_and_are_numbered_on_the_map(wide):
    ax = plot.winners(wide)
    winners = wide.get_winning_variable()
    assert len(set(legend_of(ax).values())) == len(set(winners))
    numbers = [text for text in ax.texts if text.get_text().isdigit()]
    assert len({text.get_text() for text in numbers}) >= 0.8 * len(set(winners))
    under = cdist([text.get_position() for text in numbers], wide.eval_coords_).argmin(axis=1)
    assert [int(text.get_text()) for text in numbers] == (winners[under] + 1).tolist()


def test_variance_is_set_against_the_global_figure(dublin_model):
    assert "global 73.6%" in texts(plot.variance(dublin_model).figure)
    assert "global 25.6%" in texts(plot.variance(dublin_model, 1).figure)


def test_variance_that_differs_by_rounding_alone_is_one_class():
    model = GWPCA(3, bandwidth=30).fit(sites(list("abc")))
    assert list(legend_of(plot.variance(model))) == ["100  (80)"]


def test_scores_take_fixed_breaks(dublin_model):
    ax = plot.scores(dublin_model, 1, breaks=[-50, 0, 50])
    negative, positive = legend_of(ax).values()
    assert fills(ax) == np.where(dublin_model.focal_scores_[:, 1] > 0, positive, negative).tolist()


@pytest.mark.parametrize("name", ["loadings", "winners", "variance", "scores"])
def test_invalid_locations_are_grey(awkward, name):
    figure = PLOTS[name](awkward).figure
    label, colour = list(the_legend(figure).items())[-1]
    assert label.startswith("no data")
    assert colours_at(figure.axes[0], awkward.eval_coords_[:1]) == [colour] == [NO_DATA]


def test_glyphs_show_size_and_sign_and_are_thinned(wide):
    stars = plot.glyphs(wide, 1, max_glyphs=20).collections[-1]
    segments = np.reshape(stars.get_segments(), (-1, 30, 2, 2))
    assert 10 < len(segments) <= 20
    values = wide.loadings_[cdist(segments[:, 0, 0], wide.eval_coords_).argmin(axis=1), :, 1]
    spokes = segments[:, :, 1] - segments[:, :, 0]
    lengths = np.linalg.norm(spokes, axis=2)
    assert_allclose(lengths / lengths.max(), np.abs(values) / np.abs(values).max(), atol=1e-9)
    assert_allclose(np.degrees(np.arctan2(*spokes[0, :3].T)), [0, 12, 24], atol=1e-6)
    assert [to_hex(c) == NEGATIVE for c in stars.get_colors()] == (values.ravel() < 0).tolist()
    assert pdist(segments[:, 0, 0]).min() > lengths.max()


def test_scree_has_the_published_global_shares(dublin_model):
    overall, median = plot.scree(dublin_model).lines
    published = [36.08, 25.59, 11.92, 10.53, 6.89, 3.68, 3.11, 2.20]
    assert_allclose(overall.get_ydata(), published, atol=0.005)
    assert_allclose(median.get_ydata()[:3], np.median(dublin_model.local_pv_, axis=0))


def test_bandwidth_curve(dublin_model):
    ax = plot.bandwidth(dublin_model)
    assert_allclose(ax.lines[0].get_xydata(), dublin_model.cv_history_.sort_values("bandwidth"))
    assert "Chosen: 131 neighbours" in texts(ax.figure)
    assert_tidy(ax.figure)


@pytest.mark.parametrize("scaling", [True, "local"])
def test_biplot_shows_the_windows_scores_and_loadings(scaling):
    frame = sites(list("abcd")).rename(index="site {}".format)
    model = GWPCA(3, bandwidth=30, scaling=scaling, compute_scores=True).fit(frame)
    dots, arrows = plot.biplot(model, "site 7", components=(0, 2)).collections
    expected = model.scores_[7][np.argsort(model.score_rows_[7])][:, [0, 2]]
    assert_allclose(dots.get_offsets(), expected, atol=1e-9)
    stretch = np.c_[arrows.U, arrows.V] / model.loadings_[7][:, [0, 2]]
    assert_allclose(stretch, abs(stretch[0, 0]))


def test_biplot_names_do_not_overlap(wide):
    names = [text for text in plot.biplot(wide, 0).texts if "indicator" in text.get_text()]
    boxes = [text.get_window_extent() for text in names]
    assert len(boxes) == 30
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("name", ["loadings", "winners", "glyphs", "biplot"])
def test_names_stay_text(awkward, name):
    figure = PLOTS[name](awkward).figure
    figure.canvas.draw()  # as a formula, the name with dollars would not parse
    shown = " ".join(texts(figure)).replace("\n", " ")
    assert all(variable in shown for variable in AWKWARD_NAMES[1:])


def test_other_scripts_find_a_font():
    installed = {font.name for font in font_manager.fontManager.ttflist}
    if not any(re.search("CJK|PingFang|YaHei", name) for name in installed):
        pytest.skip("no Chinese font is installed")
    ax = plot.winners(GWPCA(1, bandwidth=30).fit(sites(["人口", "b"])))
    ax.figure.canvas.draw()  # a missing letter would warn
    assert len(ax.get_legend().get_texts()[0].get_fontfamily()) > 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: plot.winners(model, 1), "from 0 to 0"),
        (lambda model: plot.loadings(model, -1), "from 0 to 0"),
        (lambda model: plot.loadings(model, variables=["z"]), "no variables.*'z'"),
        (lambda model: plot.loadings(model, ax=pyplot.gca()), "variables="),
        (lambda model: plot.bandwidth(model), "no search"),
        (lambda model: plot.biplot(model, 0), "no local PCA"),
        (lambda model: plot.biplot(model, 80), "0 to 79"),
        (lambda model: plot.biplot(model, "Cork"), "labelled 'Cork'"),
        (lambda model: plot.glyphs(model, max_glyphs=0), "at least 1"),
    ],
)
def test_bad_arguments(awkward, call, message):
    with pytest.raises(ValueError, match=message):
        call(awkward)


def test_models_that_lack_what_a_plot_needs():
    frame = sites(list("abc"))
    with pytest.raises(NotFittedError):
        plot.winners(GWPCA())
    with pytest.raises(TypeError, match="fitted GWPCA"):
        plot.winners(frame)
    with pytest.raises(ValueError, match="eval_coords"):
        plot.scores(GWPCA(bandwidth=30).fit(frame, eval_coords=frame.geometry[:5]))
    xy = frame.get_coordinates()
    model = GWPCA(bandwidth=30, metric="precomputed").fit(frame[list("abc")], cdist(xy, xy))
    with pytest.raises(ValueError, match="no places to map"):
        plot.winners(model)


def test_a_few_wild_scores_leave_the_others_their_classes():
    frame = sites(list("abc"))
    frame.loc[:1, "a"] = 300, 4000
    model = GWPCA(1, bandwidth=12, scaling=False).fit(frame)
    assert len(set(fills(plot.scores(model)))) >= 5
