import io
import re
import shutil

import pytest
from PIL import Image, ImageStat

from reportlib.results import Column, Finding, Light, Table, Text

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def report(make):
    wide = Table("Wide", [Column(f"2024-{n:02}", "percent") for n in range(24)], [[0.5] * 24])
    prose = f"# Data\n{'x' * 200} $a^2$\n\n$${' + x' * 80}$$\n\n    {'code ' * 60}"
    findings = [Finding("F", status, "Why.") for status in ("green", "amber", "red")]
    cells = ["# Summary", *findings, prose, wide, *[make.chart()] * 4, "# Drift"]
    return make.report(*cells, formats=["html"])


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def visit(browser, report, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto((report.folder / "report.html").as_uri())
    return page


def test_ids_are_unique_and_all_references_lead_to_one(report):
    ids = [element["id"] for element in report.html.select("[id]")]
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#([\w-]+)', str(report.html))) <= set(ids)


def test_each_status_has_its_own_word_and_shape(report):
    lights = [light.get_text().split() for light in report.html.select(".finding .light")]
    assert lights == [["●", "Green"], ["▲", "Amber"], ["■", "Red"]]


def test_the_page_loads_nothing_and_breaks_no_rule_of_its_own(browser, report):
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(address := (report.folder / "report.html").as_uri())
    assert [event for event in events if not event.startswith("data:")] == [address]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    assert page.evaluate("document.fonts.ready.then(f => [...f].every(x => x.status == 'loaded'))")


def test_the_policy_stops_what_a_template_might_load(browser, make, tmp_path):
    (tmp_path / "logo.png").write_bytes(make.png())
    (tmp_path / "html").mkdir()
    block = f'<img src="{(tmp_path / "logo.png").as_uri()}"><script>window.ran = 1</script>'
    template = f'{{% extends "html/base.html.j2" %}}{{% block closing %}}{block}{{% endblock %}}'
    (tmp_path / "html" / "report.html.j2").write_text(template, encoding="utf-8")
    page = visit(browser, make.report(formats=["html"], templates=tmp_path), 800)
    assert page.evaluate("[document.images[0].naturalWidth, window.ran]") == [0, None]


def test_the_navigation_and_the_draft_mark_stay_in_view(browser, report):
    page = visit(browser, report, 1280)
    page.click("nav.wide >> text=Drift")
    assert page.evaluate("scrollY") > 0
    for selector in ("#drift", "nav.wide", ".mark"):
        assert 0 <= page.locator(selector).bounding_box()["y"] < 800
    assert page.locator("nav.wide").bounding_box()["x"] < page.locator("main").bounding_box()["x"]


def test_on_a_phone_charts_fit_and_only_tables_scroll_sideways(browser, report):
    page = visit(browser, report, 360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#table-1 .scroll").evaluate("e => e.scrollWidth > e.clientWidth")
    assert page.locator("#figure-1 .scroll").evaluate("e => e.scrollWidth == e.clientWidth")
    size = "t => parseFloat(t.style.fontSize) * t.getScreenCTM().a"
    assert min(page.locator("svg text:visible").evaluate_all(f"all => all.map({size})")) >= 9.5
    assert page.locator("th", has_text="2024-23").bounding_box()["x"] < 300  # the latest period


def test_on_a_phone_the_contents_are_within_reach_anywhere(browser, report):
    page = visit(browser, report, 360)
    page.evaluate("scrollTo(0, 900)")
    for link in (".menu", ".close"):
        page.locator(link).dispatch_event("click")
    assert page.evaluate("scrollY") == 900
    page.click(".menu")
    page.click("nav.narrow >> text=Data")
    assert page.locator("nav.narrow").is_hidden()
    assert 0 < page.locator("#data").bounding_box()["y"] < 200


def test_the_first_key_skips_to_the_report(browser, report):
    page = visit(browser, report, 1280)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.locator(":target").evaluate("e => e.tagName") == "MAIN"


def test_only_a_published_report_that_was_reached_from_the_index_links_back(browser, make):
    page = visit(browser, make.report("# Data", formats=["html"], report_version=2), 390)
    assert not page.locator(".back").is_visible()  # as in a copy that was mailed
    address = page.url
    page.goto("about:blank")
    page.goto(address + "#page_from_index")
    page.get_by_role("link", name="Contents").click()
    page.get_by_role("link", name="Data").click()
    assert page.url.endswith("#data") and page.locator(".back").is_visible()
    assert not make.report("# Data", formats=["html"], report_version=0).html.select(".back")


def test_a_chart_stays_dark_on_white_in_forced_colours(browser, report):
    page = visit(browser, report, 800)
    plain = Image.open(io.BytesIO(page.locator("#figure-1 svg").first.screenshot()))
    page.emulate_media(forced_colors="active", color_scheme="dark")
    forced = Image.open(io.BytesIO(page.locator("#figure-1 svg").first.screenshot()))
    before, after = (ImageStat.Stat(image.convert("L")) for image in (plain, forced))
    assert after.mean == pytest.approx(before.mean, abs=3) and after.extrema[0][0] < 80


def test_dates_and_ids_stay_on_one_line(browser, make):
    text = " ".join(f"{'a' * (n % 7)} 2024-06-30 F-{n}" for n in range(60))
    files = make.report(Text(text))
    lines = (
        visit(browser, files, 360)
        .locator("main section span")
        .evaluate_all("all => all.map(span => span.getClientRects().length)")
    )
    assert lines == [1] * 120
    assert not re.search(r"-\s*\n", files.pdf.pages[-1].extract_text())


def test_on_a_phone_the_light_of_a_wide_table_stays_in_view(browser, make):
    columns = [*(Column(f"Period {n}", "number") for n in range(9)), Column("Status", "light")]
    table = Table("Wide", columns, [[*[0.5] * 9, Light("not_assessable")]])
    page = visit(browser, make.report(make.shown(table), formats=["html"]), 360)
    cell = page.locator("td:has(.light)")
    assert cell.evaluate("e => e.getBoundingClientRect().right") <= 360
    assert cell.inner_text().endswith("Inconclusive")


def test_on_a_phone_a_table_of_text_needs_no_swipe_and_keeps_its_lines(browser, make):
    columns = [Column(title) for title in ("ID", "Finding", "Severity", "Owner", "Due", "State")]
    row = [
        "F-1",
        "Income is missing for many.\nAction: none.",
        "High",
        "Data",
        "2025-09-30",
        "Open",
    ]
    page = visit(browser, make.report(Table("Log", columns, [row]), formats=["html"]), 360)
    assert page.locator(".scroll").evaluate("e => e.scrollWidth <= e.clientWidth")
    assert "many.\nAction" in page.locator("td.long").inner_text()


def test_every_printed_page_says_draft(browser, report):
    visit(browser, report, 1280).pdf(path=report.folder / "report.pdf")
    assert len(report.pages) > 1 and all("DRAFT" in page for page in report.pages)
