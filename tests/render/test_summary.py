"""The summary's statements, and the links from there to the evidence."""

from dataclasses import replace

import pytest

from reportlib.checks import overall
from reportlib.render.assembly import summary
from reportlib.render.exporters import EXPORTERS
from reportlib.render.outputs import find_cover
from reportlib.results import (
    Column,
    EarlierReport,
    Finding,
    KeyFigure,
    Light,
    Measure,
    Section,
    Table,
)
from reportlib.sections.common import section
from reportlib.wording import Wording

RANKING = Finding(
    "Ranking",
    "red",
    "The Gini in 2023 (90 events) is 0.264 (95% interval 0.2 to 0.3), against 0.495. It is far.",
    required=True,
    action="Find what weakened it.",
)
GRADES = Finding(
    "Calibration by grade",
    "amber",
    "Each is tested. 7 of 10 grades fail, and chance would give 0.5: A (3%), B (4%) and 5 more.",
    action="Recalibrate.",
)
SPREAD = Finding("Spread of the PDs", "amber", "The slope is 0.5.")
MISSING = Finding("Missing values", "amber", "Income is missing in 22%.", action="Mend the feed.")
CAUSE = Finding(
    "Cause",
    None,
    "Utilisation has lost its power. That is 70% of the gap.",
    action="Redevelop.",
    explains=("ranking", "calibration"),
)
SIGNED = {"opinion": 4, "sign_off": [{"name": "V", "date": "2025-01-30", "results": "x"}]}


def table(caption):
    return Table(caption, [Column("A")], [["x"]])


SECTIONS = [
    section("data", MISSING),
    section("ranking", RANKING, table("Gini"), Measure("gini", 0.215, "2023-Q4")),
    section(
        "calibration",
        section("", GRADES, table("Grades: the most notable"), details=[table("Grades")]),
        section("", SPREAD, table("Slope")),
    ),
]


@pytest.fixture
def blocks(make):
    def of(sections=SECTIONS, **cover):
        findings = [finding for each in sections for finding in each.findings]
        light = Light(overall(findings), ("overall", "2024-Q4", "", ""))
        return summary.blocks(find_cover(make.notebook(overall=light, **cover)), sections, findings)

    return of


def said(blocks, label):
    (found,) = (b for b in blocks if b.type == "statement" and b.label.startswith(label))
    return found


def test_the_reason_has_the_numbers_and_the_cause(blocks):
    assert blocks([*SECTIONS, section("diagnosis", CAUSE)])[0].text == (
        "Ranking (red): the Gini in 2023 is 0.264, against 0.495. Cause: Utilisation has lost its "
        "power. In all: 1 red finding and 3 amber findings."
    )


def test_a_cause_is_not_given_for_a_finding_that_it_does_not_explain(blocks):
    feed = section("data", replace(MISSING, status="red"))
    reason = blocks([feed, SECTIONS[2], section("diagnosis", CAUSE)])[0].text
    assert reason.startswith("Missing values (red)") and "Cause" not in reason


def test_a_green_reason_names_a_finding_that_the_validator_raised(blocks):
    raised = replace(RANKING, status="green", override="red")
    assert "override raises ranking" in blocks([section("ranking", raised)])[0].text


def test_an_inconclusive_report_is_no_pass(blocks):
    unsure = replace(RANKING, status="not_assessable")
    shown = blocks([section("ranking", unsure)])
    assert "too weak for a green in ranking. The Gini in 2023 is 0.264" in shown[0].text
    assert "not take this report as a pass" in said(shown, "What is asked").items[0]


def test_findings_are_told_as_one_by_their_cause_or_else_by_chapter(blocks):
    def told(sections):
        return [(b.title, b.status, b.text) for b in blocks(sections)[1:] if b.type == "finding"]

    assert [title for title, *_ in told(SECTIONS)] == ["Ranking", MISSING.title, GRADES.title]
    assert told(SECTIONS)[2][2].endswith("With it: spread of the PDs (amber).")
    cause, other = told([*SECTIONS, section("diagnosis", CAUSE)])
    assert cause[:2] == ("Cause", "red") and other[0] == MISSING.title
    assert "ranking (red), calibration by grade (amber) and spread of the PDs (amber)" in cause[2]


def test_the_validators_words_come_before_the_evidence(blocks):
    entry = {"text": "It slid.", "raised": "2024-Q1"}
    log = [
        entry | {"id": "F-1", "severity": "low"},
        entry | {"id": "F-2", "severity": "high", "action": "Cap limits.", "due": "2024-06-30"},
        entry | {"id": "F-3", "severity": "high", "state": "accepted"},
    ]
    sections = [*SECTIONS, section("diagnosis", CAUSE)]
    shown = blocks(sections, commentary={"opinion": 3, "findings": log}, as_of="2024-12-31")
    decide, *rest = said(shown, "What is asked").items
    assert decide.startswith("Decide")
    assert rest == [
        "F-2 (high, overdue since 2024-06-30): Cap limits.",
        "F-1 (low): It slid.",
        "Redevelop. See: cause.",
    ]


def test_a_signature_that_does_not_hold_is_not_named(blocks):
    last = EarlierReport("2024-Q2", 1, "red", opinion=3, signers=("W",), signed_on="2024-08-01")
    (text,) = said(blocks(commentary=SIGNED, last_signed=last), "Validator").items
    assert "Not signed" in text and "2025-01-30" not in text
    assert "for 2024-Q2, was “major deficiencies” (W, 2024-08-01)" in text


def test_what_changed_since_the_last_report(blocks):
    raised = {"Ranking": "amber", GRADES.title: "red", SPREAD.title: "amber", "Drift": "amber"}
    previous = EarlierReport("2024-Q3", 2, "amber", raised, headline=0.273, judged="2023-Q3")
    assert said(blocks(previous=previous), "Since the last report (2024-Q3, v2)").items == [
        "The status was amber, and is now red. The Gini is 0.215 in 2023-Q4, and was 0.273 in "
        "2023-Q3. Newly red: ranking. Newly amber: missing values. Eased to amber: calibration by "
        "grade. No longer reported: drift."
    ]


def test_other_words_and_the_same_outcomes_are_no_news_but_an_override_is(blocks):
    plain = section("data", replace(MISSING, title="Rows without a score"))
    reworded = Wording({"row": ("loan", "loans")}).result(plain)
    raised = {"Rows without a score": "amber"}
    previous = EarlierReport("2024-Q3", 2, "amber", raised, 0.2, override="red", judged="2023-Q4")
    assert reworded.findings[0].title == "Loans without a score"
    assert said(blocks([reworded], previous=previous), "Since").items == [
        "The status was amber, overridden to red, and is now amber. No further period has "
        "mature outcomes. No finding became, or ceased to be, amber or red."
    ]


def test_without_a_last_report_the_period_before_stands_in(blocks):
    figure = KeyFigure("Gini", "number", "2023-Q4", 0.215, 0.5, 0.273, Light("red"))
    shown = blocks([section("ranking", RANKING, figure)])
    assert said(shown, "Since the period before").items == ["Gini in 2023-Q4: 0.215, from 0.273."]


def test_a_finding_does_not_take_the_evidence_of_another():
    earlier = section("", details=[table("Before")])
    gathered = section("", earlier, MISSING, SECTIONS[1], table("After"))
    assert [finding.evidence for finding in gathered.findings] == [("After",), ("Gini",)]


@pytest.fixture
def report(make, blocks):
    def write(formats, **options):
        cover = {"commentary": SIGNED, "draft": False}
        cells = ["# Summary", Section("summary", blocks(**cover)), "# Tests", *SECTIONS]
        return make.report(*cells, *SECTIONS[2].details, formats=formats, **cover, **options)

    return write


def test_every_format_has_the_opinion_the_request_and_each_action(report):
    files = report(EXPORTERS)
    for format in EXPORTERS:
        text = files.text(format)
        assert "Severedeficiencies(4onascaleof1to4).SignedbyVon2025-01-30." in text
        assert "Whatisaskedofyou" in text and "Recalibrate." in text.partition("5more")[2]
    assert "Severe deficiencies" in files.pages[0]
    assert "Severe deficiencies" in files.html.select_one(".alert.red").text


def test_links_lead_from_the_summary_to_the_finding_and_on_to_its_evidence(report):
    files = report(["html", "pdf"])

    def follow(place, words):
        return files.html.select_one(place.find("a", string=words)["href"])

    finding = follow(files.html.select_one(".summary"), GRADES.title)
    assert GRADES.text in finding.text
    assert follow(finding, "Table 2").figcaption.text == "Table 2. Grades: the most notable"
    assert follow(finding, "5 more").figcaption.text == "Table 4. Grades"
    pages = [len(page.get("/Annots", [])) for page in files.pdf.pages[2:]]
    assert pages == [len(part.select("a")) for part in files.html.select("section")]


def test_a_house_template_may_leave_out_what_is_linked_to(report, tmp_path):
    (tmp_path / "pdf").mkdir()
    body = "{% block body %}{{ m.parts(document.chapters[0].parts, true) }}{% endblock %}"
    (tmp_path / "pdf/report.typ.j2").write_text('{% extends "pdf/base.typ.j2" %}' + body, "utf-8")
    assert GRADES.title in report(["pdf"], templates=tmp_path).pages[-1]
