"""The report, as a file and in a real browser."""

import numpy as np
import pandas as pd
import pytest
import shapely
from mapping import AWKWARD_NAMES, island_model, sites
from scipy.spatial.distance import cdist

from gwpca import GWPCA, Breaks, Evidence, write_report
from gwpca.io import report

EVERY_KIND = dict.fromkeys(["diagnostics", "outliers", "statistics", "profile"], True)


@pytest.fixture
def show(browser, tmp_path):
    """Write a report and open it. Any console error or request fails the test."""
    path, page = tmp_path / "report.html", browser.new_page(viewport={"width": 1300, "height": 900})
    page.set_default_timeout(15_000)
    errors, requests = [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def show(model, **options):
        write_report(model, path, **options)
        page.goto(path.as_uri())
        page.wait_for_selector("body.ready")
        return page

    yield show
    page.close()
    assert errors == []
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


def pixel_of(page, model, position):
    """Where a place is on the screen, from the extent of the model and that of the drawn map."""
    west, south, east, north = model.geometry_.total_bounds
    spot = model.geometry_.iloc[position].representative_point()
    return page.evaluate(
        """([across, up]) => {
          const view = Bokeh.index.get_one(map.figure), corner = view.el.getBoundingClientRect();
          const { x, y } = content.shapes.polygons ?? content.shapes.points;
          const at = (values, share) =>
            Math.min(...values) * (1 - share) + Math.max(...values) * share;
          return [corner.x + view.frame.x_scale.compute(at(x, across)),
                  corner.y + view.frame.y_scale.compute(at(y, up))];
        }""",
        [(spot.x - west) / (east - west), (spot.y - south) / (north - south)],
    )


def click(page, model, position, name):
    page.mouse.click(*pixel_of(page, model, position))
    page.locator("#place").get_by_text(name, exact=True).wait_for()


def column(page, table, number):
    return page.locator(f"#{table} td:nth-child({number})").all_text_contents()


def assert_loadings(page, number, expected):
    np.testing.assert_allclose(
        np.array(column(page, "loadings", number), float), expected, atol=6e-4
    )


def test_a_click_changes_the_panel(show, dublin_model):
    page = show(dublin_model, labels=[f"District {row}" for row in range(322)])
    assert page.inner_text("#place") == "No place chosen"
    assert page.text_content("#summary") == dublin_model.summary()
    assert column(page, "legend", 2)[:2] == ["67", "94"]

    for place in np.argsort(dublin_model.geometry_.area.to_numpy())[-2:]:
        click(page, dublin_model, place, f"District {place}")
        assert_loadings(page, 3, dublin_model.loadings_[place, :, 0])
        scree = page.evaluate("Array.from(localScree.data.y)")
        np.testing.assert_allclose(scree[:3], dublin_model.local_pv_[place], rtol=1e-6)

    page.select_option("#component", "PC2")
    page.select_option("#layer", "Loading: SC1")
    assert page.inner_text("#layer-title") == "Local loading of SC1 on PC2"
    assert_loadings(page, 3, dublin_model.loadings_[place, :, 1])
    assert_loadings(page, 4, dublin_model.global_loadings_[:, 1])
    page.mouse.move(0, 0)
    page.mouse.move(*pixel_of(page, dublin_model, place))
    page.locator("#tooltip").get_by_text(f"{dublin_model.loadings_[place, 2, 1]:.3f}").wait_for()


def test_the_map_is_repainted_on_the_given_breaks(show, dublin_model):
    page = show(dublin_model, breaks={"local_CP": Breaks([0, 50, 100])})
    page.select_option("#layer", "Variance: all retained")
    assert column(page, "legend", 1) == ["0 to 50", "> 50 to 100"]
    assert column(page, "legend", 2) == ["0", "322"]
    x, y = pixel_of(page, dublin_model, dublin_model.geometry_.area.argmax())
    clip = {"x": round(x), "y": round(y), "width": 1, "height": 1}
    swatch = page.locator(".swatch").last.bounding_box()
    in_swatch = clip | {"x": round(swatch["x"]) + 6, "y": round(swatch["y"]) + 6}
    assert page.screenshot(clip=clip) == page.screenshot(clip=in_swatch)


def test_names_stay_text_and_invalid_places_say_so(show):
    model, markup = island_model(AWKWARD_NAMES, q=1), "<img src=x onerror=alert(1)> $title"
    labels = pd.Series([markup, *map(str, range(1, 80))])[::-1]
    page = show(model, labels=labels, title=AWKWARD_NAMES[0], breaks=Breaks([0, 100]))
    assert page.title() == page.inner_text("h1") == AWKWARD_NAMES[0]
    assert column(page, "loadings", 1) == AWKWARD_NAMES
    assert column(page, "legend", 1) == [*AWKWARD_NAMES, "no data"]
    assert page.text_content("#summary") == model.summary()
    click(page, model, 0, markup)
    assert page.inner_text("#facts").startswith("No data")
    assert page.locator("img").count() == 0
    page.select_option("#layer", "Variance: this component")
    assert column(page, "legend", 1) == ["0 to 100", "no data"]


@pytest.mark.heavy
def test_evidence_has_layers_charts_and_a_place_in_the_panel(show, dublin_model):
    evidence = Evidence.gather(dublin_model, permutations=99, random_state=0, **EVERY_KIND)
    page = show(dublin_model, evidence=evidence)
    assert page.text_content("#summary") == dublin_model.summary(evidence)
    assert page.inner_text("#search-title") == "Bandwidth profile"
    assert "observed 0.872" in page.inner_text("#verdict")
    page.select_option("#layer", "Winner, faded if narrow")
    assert "144 of 322" in page.inner_text("#layer-subtitle")
    page.select_option("#layer", "Outlier")
    assert sum(map(int, column(page, "legend", 2)[1:])) == evidence.outliers["outlier"].sum()

    page.select_option("#component", "PC2")
    assert f"PC2: p = {evidence.stationarity.pvalue[1]:g}" in page.inner_text("#verdict")
    page.locator("#farthest button").first.click()
    place = evidence.outliers["orthogonal_distance"].argmax()
    assert page.inner_text("#place") == f"Location {place}"
    shown = dict(zip(*(column(page, "place-evidence", n) for n in (1, 2)), strict=True))
    assert shown["Outlier"] == "both"
    assert float(shown["Local p-value"]) == evidence.stationarity.local_pvalue[place, 1]
    assert shown["Winning margin"] == f"{evidence.diagnostics['margin_PC2'][place]:.3g}"

    page.select_option("#layer", "Correlation: SC1 and Unempl")
    page.locator("#map").scroll_into_view_if_needed()
    place = dublin_model.geometry_.area.argmax()
    page.mouse.move(*pixel_of(page, dublin_model, place))
    value = evidence.statistics["corr_SC1_Unempl"][place]
    page.locator("#tooltip").get_by_text(f"{value:.3g}").wait_for()


def test_outliers_apart_from_the_map_are_listed_and_names_stay_text(show):
    frame = sites(AWKWARD_NAMES).rename({7: "<img src=x>"})
    frame.iloc[7, 0] = 30
    model = GWPCA(bandwidth=40).fit(frame, eval_coords=frame.geometry[:9])
    page = show(model, evidence=Evidence.gather(model, **EVERY_KIND))
    assert column(page, "farthest", 1)[0] == "<img src=x>"
    assert page.locator("img, #farthest button").count() == 0
    layers = page.locator("#layer option").all_text_contents()
    assert "Outlier" not in layers
    assert f"Mean: {AWKWARD_NAMES[0]}" in layers


def test_dropped_rows_are_grey_places_with_their_names(show):
    frame = sites(list("abc"))
    model = GWPCA(bandwidth=30).fit(frame[2:])
    labels = pd.Series([f"site {row}" for row in range(80)])
    page = show(model, dropped=frame.geometry[:2], labels=labels)
    assert (column(page, "legend", 1)[-1], column(page, "legend", 2)[-1]) == ("no data", "2")
    model_with_all = GWPCA(bandwidth=30).fit(frame)
    click(page, model_with_all, 1, "site 1")
    assert "left out of the fit" in page.inner_text("#facts")
    click(page, model_with_all, 5, "site 5")
    assert_loadings(page, 3, model.loadings_[3, :, 0])


def test_a_model_without_places_is_searched_by_name(show):
    frame = sites(list("abc"))
    xy = frame.get_coordinates()
    model = GWPCA(bandwidth=30, metric="precomputed").fit(frame[list("abc")], cdist(xy, xy))
    page = show(model)
    assert page.is_hidden("#map")
    page.fill("#find", "location 12")
    assert_loadings(page, 3, model.loadings_[12, :, 0])


@pytest.mark.parametrize("shape", ["grid", "lines"])
def test_other_kinds_of_place(show, shape):
    xy = np.array([(x, y) for x in range(10) for y in range(8)]) * 1e3
    lines = shapely.linestrings(np.stack([xy, xy + 500], axis=1))
    places = shapely.points(xy) if shape == "grid" else lines
    model = GWPCA(bandwidth=30).fit(sites(list("abc")), eval_coords=sites([]).set_geometry(places))
    page = show(model)
    assert "Score" not in page.inner_text("#layer")
    page.fill("#find", "Location 33")
    assert_loadings(page, 3, model.loadings_[33, :, 0])


def test_past_the_limit_it_is_refused_or_thinned(show, dublin_model, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MAX_PLACES", 200)
    with pytest.raises(ValueError, match=r"up to 200 places.*322.*thin=True"):
        write_report(dublin_model, tmp_path / "whole.html")
    assert not list(tmp_path.iterdir())

    page = show(dublin_model, thin=True)
    assert "100 of the 322 places" in page.inner_text("#notice")
    assert sum(map(int, column(page, "legend", 2))) == 322
    name = page.evaluate("places[60]")
    page.fill("#find", name)
    assert_loadings(page, 3, dublin_model.loadings_[int(name.split()[1]), :, 0])


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("results.gpkg", {}, "end its name in .html"),
        ("report.html", {"evidence": pd.DataFrame()}, "must be an Evidence"),
        ("report.html", {"evidence": Evidence(diagnostics=pd.DataFrame())}, "this model's 322"),
        ("report.html", {"labels": ["a"]}, "each of the 322"),
        ("report.html", {"labels": pd.Series("a", range(1, 323))}, "index of labels"),
    ],
)
def test_bad_arguments(dublin_model, tmp_path, name, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        write_report(dublin_model, tmp_path / name, **options)
