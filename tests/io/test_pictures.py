"""The standard pictures of a fit, and the breaks that they reuse."""

import pytest
from mapping import colours_at, legend_of, sites
from matplotlib import pyplot
from PIL import Image
from scipy.spatial.distance import cdist

from gwpca import GWPCA, Breaks
from gwpca.io.pictures import blank_figure, write_maps
from gwpca.maps.breaks import UNNAMED
from gwpca.maps.colours import NO_DATA
from gwpca.maps.layers import model_breaks, model_shapes, winners_theme
from gwpca.maps.painter import Painter
from gwpca.maps.sheet import draw_theme


def test_the_standard_set_reuses_given_breaks(tmp_path):
    model = GWPCA(1).fit(sites(list("abc")))
    fitted = write_maps(model, tmp_path / "first")
    names = ["bandwidth", "loadings_PC1", "scores", "scree", "variance", "winners_PC1"]
    assert sorted(path.stem for path in (tmp_path / "first").iterdir()) == names
    assert fitted["local_CP"] == Breaks.fit(model.cumulative_pv_)

    given = {"local_CP": Breaks([0, 50, 100])}
    assert write_maps(model, tmp_path / "second", given) == fitted | given

    def pixels(folder, name):
        with Image.open(tmp_path / folder / f"{name}.png") as picture:
            return picture.tobytes()

    assert [name for name in names if pixels("first", name) != pixels("second", name)] == [
        "variance"
    ]
    assert not pyplot.get_fignums()


def test_a_model_without_places_gets_its_charts(tmp_path):
    frame = sites(list("abc"))
    xy = frame.get_coordinates()
    model = GWPCA(bandwidth=30, metric="precomputed").fit(frame[list("abc")], cdist(xy, xy))
    write_maps(model, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["scree.png"]


@pytest.mark.parametrize(
    ("edges", "name"),
    [([-1, 0, 0.8], "loadings"), ([70, 80, 90], "local_CP"), ([-3, 0, 3], "scores")],
)
def test_one_unnamed_set_goes_to_the_layer_that_it_fits(dublin_model, edges, name):
    first = next(iter(model_breaks(dublin_model, {UNNAMED: Breaks(edges)}).items()))
    assert first == (name, Breaks(edges))


def test_breaks_for_something_else_are_refused(dublin_model):
    with pytest.raises(ValueError, match="for index, but this model maps loadings"):
        model_breaks(dublin_model, {"index": Breaks([0, 1])})


@pytest.mark.parametrize("twin", [False, True])
def test_a_dropped_row_is_grey_unless_a_fitted_one_stands_there(twin):
    frame = sites(list("abc"))
    model = GWPCA(1, bandwidth=30).fit(frame if twin else frame[1:])
    painter = Painter(model_shapes(model, dropped=frame.geometry[:1].to_crs(4326)))
    ax = draw_theme(winners_theme(model, 0), painter, blank_figure()).axes[0]
    assert legend_of(ax)["no data  (1)"] == NO_DATA
    assert (colours_at(ax, frame[:1].get_coordinates()) == [NO_DATA]) != twin
