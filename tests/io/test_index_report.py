"""The report of an index, in a real browser."""

import numpy as np
import pytest
from indexing import panel, plain_index
from mapping import AWKWARD_NAMES

from gwpca.cli import index, parse
from gwpca.io import index_report

TABLE = panel([2010, 2020]).assign(name=[*AWKWARD_NAMES, *(f"Ward {i}" for i in range(20))] * 2)
VALUES = plain_index(TABLE).reshape(2, 25)


@pytest.fixture
def page_of(browser, tmp_path):
    """Open the report on a table. Any error in its script fails the test."""
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))

    def page_of(table):
        table.to_parquet(source := tmp_path / "long.parquet")
        words = (
            "--vars school,health,poverty --negative poverty --id code --period year --label name"
        )
        options = parse(["index", source, *words.split(), "--out", tmp_path])
        results = index.build(index.read(options), options)
        index_report.write_index_report(results, "", tmp_path / "page.html", tmp_path)
        page.goto((tmp_path / "page.html").as_uri())
        page.wait_for_selector("body.ready")
        return page

    yield page_of
    page.close()
    assert errors == []


def test_the_ranking_leads_to_a_places_history(page_of):
    page = page_of(TABLE)
    ranked = TABLE["name"][np.argsort(-VALUES[1])].tolist()
    assert page.locator("#ranking button").all_text_contents() == ranked
    page.fill("#find", "</script>")
    page.click("#ranking button")
    assert page.text_content("#place") == AWKWARD_NAMES[0]
    history = page.locator("#history tr:nth-child(2) td").all_text_contents()
    assert history == ["Index", *(f"{value:.3f}" for value in VALUES[:, 0])]
    assert page.title() == "Composite index"
    for name in ["Index in 2010", "Change of class", "Score on PC1"]:
        page.select_option("#layer", label=name)
        assert sum(map(int, page.locator("#legend td:last-child").all_text_contents())) == 25


def test_a_thinned_page_without_a_map(page_of, monkeypatch):
    monkeypatch.setattr(index_report, "MAX_PLACES", 20)
    page = page_of(TABLE.drop(columns="geometry"))
    assert "10 of the 25 places" in page.text_content("#notice")
    assert page.locator("#ranking button").count() == 10
    assert page.is_hidden("#map")
