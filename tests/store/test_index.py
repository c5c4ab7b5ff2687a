import io
import shutil

import pytest
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from reportlib.store.outputs import Outputs

NASTY = "<script>alert(1)</script> {{ x }} & #1"


def headline(last, metric="gini", label="Gini"):
    by_period = [("2023-05", 0.5), ("2023-06", last)]
    return {"metric": metric, "label": label, "reference": 0.5, "by_period": by_period}


@pytest.fixture(scope="module")
def inventory(make_project, tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("inventory"))
    project.settings({name: {} for name in ("m2", "m10", "odd #1", "weak")})

    project.publish("m2", headline=headline(0.52), draft=False)
    project.publish("m2", overrides={"score": "challenger"}, overall="red")
    project.publish(
        "m10", headline=headline(0.48), overall="amber", override="green", open_findings=10
    )
    project.publish("odd #1", title=NASTY, overall="not_assessable", judged=None)
    project.publish("weak", "2023-05")
    warnings = [{"title": "Ranking", "status": "red"}]
    project.publish(
        "weak", headline=headline(0.2), overall="red", open_findings=2, warnings=warnings
    )
    Outputs(project.out).refresh_index()
    return project


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser, inventory):
    page = browser.new_page()
    troubles = []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", troubles.append)
    page.on("request", lambda request: request.url.startswith("file:") or troubles.append(request))
    page.goto((inventory.out / "index.html").as_uri())
    yield page
    page.close()
    assert not troubles


def shown(page):
    return page.locator("#models tbody tr:visible th a").all_inner_texts()


def test_the_first_link_leads_to_the_decaying_model(page):
    assert shown(page) == ["weak", "m10", NASTY, "m2"]
    assert "Ranking" in page.locator("#models tbody tr").first.inner_text()
    page.get_by_role("link").first.click()
    assert page.title() == "weak 2023-06"


def test_columns_sort_both_ways_with_empty_cells_last(page):
    def sort(title):
        page.locator("#models").get_by_role("button", name=title).click()
        return shown(page)

    assert sort("Gini") == ["weak", "m10", "m2", NASTY]
    assert sort("Gini") == ["m2", "m10", "weak", NASTY]
    assert sort("Model") == [NASTY, "m2", "m10", "weak"]
    assert sort("Open findings")[2:] == ["weak", "m10"]


def test_filters_apply_to_every_table(page):
    page.get_by_label("Status").first.select_option("red")
    assert shown(page) == ["weak"]
    assert page.locator("#versions tbody tr:visible").count() == 2
    page.get_by_label("Find").fill("what-if")
    assert shown(page) == [] and page.get_by_text("No model matches.").is_visible()
    assert "score = challenger" in page.locator("#versions tbody tr:visible").inner_text()


def test_overrides_and_signatures_show_and_odd_names_link(page):
    rows = page.locator("#models tbody tr").all_inner_texts()
    assert "Amber" in rows[1] and "Override" in rows[1] and "Signed" in rows[3]
    page.get_by_role("link", name=NASTY).click()
    assert page.title() == "odd #1 2023-06"


def test_each_model_shows_its_own_headline_metric(page, project):
    def drawn():
        Outputs(project.out).refresh_index()
        page.goto((project.out / "index.html").as_uri())
        return page.locator("#models tr").all_inner_texts()

    project.settings({"losses": {}, "m": {}})
    project.publish("losses", headline=headline(0.41, "gauc", "gAUC"))
    assert "gAUC by period" in drawn()[0] and "Gini" not in page.content()
    project.publish(headline=headline(0.62))
    titles, losses, defaults = drawn()
    assert "Metric by period" in titles and "gAUC\n0.410" in losses and "Gini\n0.620" in defaults


def test_the_metric_is_that_of_the_window_which_the_report_judges(page, project):
    project.publish(headline=headline(0.62) | {"window": ("2023-05..2023-06", 0.56)})
    Outputs(project.out).refresh_index()
    page.goto((project.out / "index.html").as_uri())
    row = page.locator("#models tbody tr").inner_text()
    assert "0.560\n2023-05 to 2023-06" in row and "+0.060" in row
    assert page.get_by_role("link").first.get_attribute("href").endswith(".html#page_from_index")


def test_a_period_and_an_overridden_status_are_found(page):
    periods = page.locator(".periods li:visible")
    page.get_by_label("Find").fill("weak 2023-05")
    assert periods.count() == 1 and "2023-05" in periods.inner_text()
    page.get_by_label("Find").fill("")
    page.get_by_label("Status").first.select_option("overridden")
    assert shown(page) == ["m10"] and periods.count() == 1
    page.get_by_label("Status").first.select_option("green")
    assert shown(page) == ["m2"]


def test_a_history_opens_at_its_latest_periods_and_prints_them_all(page, project, monkeypatch):
    monkeypatch.setattr("reportlib.store.index.RECENT_PERIODS", 2)
    for period in ("2023-04", "2023-05", "2023-06"):
        project.publish(period=period)
    Outputs(project.out).refresh_index()
    page.goto((project.out / "index.html").as_uri())
    assert page.locator(".periods small:visible").all_inner_texts() == ["2023-06", "2023-05"]
    printed = "".join(each.extract_text() for each in PdfReader(io.BytesIO(page.pdf())).pages)
    assert "2023-04" in printed.partition("Status by period")[2].partition("Every version")[0]


@pytest.mark.parametrize(("media", "width"), [("screen", 375), ("print", 688)])
def test_no_column_is_cut_off_on_a_phone_or_on_a4(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 700})
    edges = "cells => Math.max(...cells.map(cell => cell.getBoundingClientRect().right))"
    assert page.locator("td, th, li").evaluate_all(edges) <= width
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_version_that_cannot_be_read_is_not_passed_over_in_silence(project):
    project.publish()
    project.settings(seed=1)
    (project.publish(overall="red").folder / "manifest.json").write_bytes(b"")
    Outputs(project.out).refresh_index()
    index = (project.out / "index.html").read_text(encoding="utf-8")
    assert "leaves out m/2023-06/v2" in index and 'data-status="green"' not in index


def test_a_grave_opinion_or_override_ranks_and_shows_though_the_tests_are_green(page, project):
    project.settings({name: {} for name in ("amber", "lowered", "severe")})
    (project.folder / "commentary.toml").write_text(
        '[models.severe.periods."2023-06"]\nopinion = 4', encoding="utf-8"
    )
    project.publish("amber", overall="amber")
    project.publish("lowered", override="red")
    project.publish("severe", draft=False)
    Outputs(project.out).refresh_index()
    page.goto((project.out / "index.html").as_uri())
    assert shown(page) == ["lowered", "severe", "amber"]
    assert "Opinion 4: severe deficiencies" in page.locator("#models").inner_text()
