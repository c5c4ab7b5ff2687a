"""The reader's words reach all that the product says, and nothing that the user wrote."""

import ast
import inspect
import re
from dataclasses import replace
from importlib import import_module

import nbformat
import polars as pl
import pytest

from reportlib import Section, SettingsError, Table, Text
from reportlib.config.base import validated
from reportlib.config.kinds import CREDIT_WORDS
from reportlib.config.words import Words
from reportlib.render.assemble import assemble
from reportlib.render.document import read_document
from reportlib.render.parts import Paragraph, plain
from reportlib.resources import BUILT_IN
from reportlib.results import Figure, Note, to_bundle
from reportlib.sections import appendix, calibration, data, population, ranking
from reportlib.sections.opening import cover
from reportlib.sections.ranking.gini import GINI
from reportlib.wording import Wording
from tests.reports import FULL

FRAUD = {"row": "application", "event": "fraud", "customer": ["person", "people"]}
PLAIN = {"row": "row", "event": "event", "customer": "customer"}


def wording(own=(), **words):
    return Wording(validated(Words, words, "test").over(CREDIT_WORDS), own)


@pytest.mark.parametrize(
    ("words", "text", "expected"),
    [
        ({}, "An *event* in a row. A customer", "A *default* in a row. An obligor"),
        ({}, "Events, a non-event and Non-events", "Defaults, a non-default and Non-defaults"),
        ({}, "Grade A customers, grade A row", "Grade A obligors, grade A observation"),
        ({}, "Prevent growth; borrow. Defaulters", "Prevent growth; borrow. Defaulters"),
        ({}, "The table's rows, 3 rows read, `row`", "The table's rows, 3 rows read, `row`"),
        (
            {},
            "Rows of the file; rows of the period",
            "Rows of the file; observations of the period",
        ),
        (FRAUD, "Defaulters: 2 customers, 1 row", "Affected people: 2 people, 1 application"),
        ({"customer": "SME", "row": "unit"}, "a customer, a row", "an SME, a unit"),
        ({"event": "loss", "non_event": "good"}, "events and a non-event", "losses and a good"),
        ({"row": "customer", "customer": "group"}, "rows, customers", "customers, groups"),
    ],
)
def test_words_keep_their_grammar(words, text, expected):
    assert wording(**words).text(text) == expected


@pytest.mark.parametrize("word", ["", "<b>", "90 days", "*x*", ["one"], 3, "x" * 25])
def test_only_a_noun_is_a_word(word):
    with pytest.raises(SettingsError, match="write a noun"):
        wording(row=word)


def test_a_chart_is_reworded_but_for_the_users_labels():
    labels = ("Event rate", "R&amp;D customers", "Very long cus…row", "Rows &amp; more")
    svg = "".join(f'<text id="row">{label}</text>' for label in labels)
    found = wording(["R&D customers"]).result(Figure("Rows", svg))
    assert found.caption == "Observations"
    assert found.svg == svg.replace("Event", "Default").replace("Rows", "Observations")


def notebook_of(*results):
    outputs = [nbformat.v4.new_output("display_data", data=to_bundle(each)) for each in results]
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=outputs)])


@pytest.fixture
def frame(loans):
    kinds = pl.Series(["New customer", "Skid Row", "an event hall"] * 1000)
    return loans(500, 6).with_columns(region=kinds, past_events=pl.col("x1"))


def test_the_users_text_the_keys_and_the_signature_stay(make_portfolio, frame, monkeypatch):
    monkeypatch.setattr("reportlib.sections.common._svg", lambda *_: '<svg viewBox="0 0 1 1"/>')
    settings = FULL | {"features": ["past_events", "x2"], "labels": {"x2": "Rows per customer"}}
    own = replace(GINI, name="own", label="Event power", methods=(Note("Mine", "By the row."),))
    outcomes, texts = [], []
    for words in (PLAIN, FRAUD):
        portfolio = make_portfolio(frame, **settings, words=words)
        calls = (data.reconciliation, calibration.against_outcomes, population.feature_power)
        sections = [call(portfolio, full=True) for call in (*calls, ranking.by_segment)]
        sections += [ranking.by_period(portfolio, own), appendix.limits(portfolio)]
        outcomes.append(assemble(notebook_of(cover(portfolio), *sections)))
        texts.append(repr([replace(section, measures=[]) for section in sections]))
    assert outcomes[0].hash_to_sign == outcomes[1].hash_to_sign
    assert outcomes[0].rows[1:] == outcomes[1].rows[1:]
    kept = ["New customer", "Skid Row", "an event hall", "past events", "Rows per customer"]
    for text in (*kept, "Event power", "By the row."):
        assert texts[0].count(text) == texts[1].count(text) > 0, text
        texts[1] = texts[1].replace(text, "")
    left = set(re.findall(r"(?i)\b(?:row|event|customer)s?\b(?!=) ?\w*", texts[1]))
    assert left == {"Rows read", "rows read"}
    assert "Observed fraud rate" in texts[1] and "non-frauds" in texts[1]


def test_a_pd_model_speaks_of_defaults(make_portfolio, frame):
    (table,) = data.reconciliation(make_portfolio(frame, words={})).details
    assert table.caption == "Observations, defaults and maturity by period"


def test_built_in_prose_is_reworded_and_the_users_cells_are_not(make_portfolio, frame):
    prose = next(c for c in nbformat.read(BUILT_IN["validation"], 4).cells if "*event*" in c.source)
    own = Section("data", [Text("Each row."), Table("Events", ["Rows"], [["A customer"]])])
    notebook = notebook_of(cover(make_portfolio(frame, words=FRAUD)), own)
    notebook.cells += [prose, nbformat.v4.new_markdown_cell("An event of mine.")]
    assemble(notebook)
    parts = read_document(notebook).parts
    text = " ".join(plain(part.spans) for part in parts if isinstance(part, Paragraph))
    assert "gives each application a score. A fraud is" in text
    assert "Each row." in text and "An event of mine." in text
    assert (parts[1].caption, parts[1].rows[0][0].text) == ("Events", "A customer")


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_chapter_of_a_built_in_notebook_takes_the_words(name):
    code = [c.source for c in nbformat.read(BUILT_IN[name], 4).cells if c.cell_type == "code"]
    nodes = list(ast.walk(ast.parse("\n".join(code))))
    imports = [n for n in nodes if getattr(n, "module", "") == "reportlib.sections"]
    chapters = {alias.name for n in imports for alias in n.names}
    chapters -= {"appendix", "placeholders", "standard"}
    calls = [n for n in nodes if getattr(getattr(n, "value", None), "id", "") in chapters]
    assert calls
    for call in calls:
        function = getattr(import_module(f"reportlib.sections.{call.value.id}"), call.attr)
        assert "full" in inspect.signature(function).parameters, f"{call.attr} needs @chapter()"


def test_the_appendix_says_which_limits_the_settings_changed(make_portfolio, frame):
    assert "change none" in appendix.limits(make_portfolio(frame)).blocks[0].text
    policy = {"psi": {"amber": 0.05}, "min_cell": 20, "min_events": 10}
    lead, lights, others = appendix.limits(make_portfolio(frame, policy=policy)).blocks
    assert lead.text.startswith("The settings change 2 of")
    assert [table.rows[at][1:] for table in (lights, others) for at in table.strong] == [
        ["≥ 0.05", "≥ 0.25", "Settings (the tool has ≥ 0.10 and ≥ 0.25)"],
        ["20", "Settings (the tool has 10)"],
    ]
