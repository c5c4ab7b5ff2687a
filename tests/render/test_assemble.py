from dataclasses import replace

import nbformat
import pytest

from reportlib.config.commentary import Commentary
from reportlib.errors import ReportError, SettingsError
from reportlib.render.assemble import assemble
from reportlib.render.assembly.signing import signed_facts
from reportlib.results import (
    CHAPTERS,
    Column,
    EarlierReport,
    Finding,
    Markdown,
    Measure,
    Section,
    Table,
    from_bundle,
    to_bundle,
)
from reportlib.sections import placeholders
from reportlib.sections.opening import cover

PERIOD = '[models.m.periods."2023-09"]\n'


def _chapter(name, status="green", value=0.5):
    measure = Measure(name, value, "2023-09", status=status)
    required = name in ("ranking", "calibration", "drift")
    return Section(
        name, findings=[Finding(name, status, "", required, measure.key)], measures=[measure]
    )


@pytest.fixture
def build(make_portfolio, loans, tmp_path):
    """Assemble a notebook of green chapters, with some replaced, or removed by None."""

    def run(
        words="",
        period="",
        earlier=None,
        extra=(),
        declared=None,
        of_record=True,
        on_cover=None,
        **changed,
    ):
        (tmp_path / "commentary.toml").write_text(words, encoding="utf-8")
        chapters = {name: _chapter(name) for name in CHAPTERS} | changed
        portfolio = make_portfolio(loans(20), period, notebook="own.ipynb")
        results = [
            replace(cover(portfolio, chapters=declared), **on_cover or {}),
            placeholders.summary(),
        ]
        results += [*filter(None, chapters.values()), *extra, placeholders.review()]
        results += [placeholders.not_run(), placeholders.topics()]
        bundles = [r if isinstance(r, dict) else to_bundle(r) for r in results]
        outputs = [nbformat.v4.new_output("display_data", bundle) for bundle in bundles]
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=outputs)])
        outcome = assemble(notebook, earlier, of_record=of_record)
        shown = [from_bundle(output["data"]) for output in notebook.cells[0].outputs[1:]]
        return outcome, {r.chapter: r for r in shown if isinstance(r, Section)}

    return run


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({}, "green"),
        ({"features": _chapter("features", "amber")}, "amber"),
        ({"ranking": _chapter("ranking", "not_assessable")}, "not_assessable"),
        ({"ranking": None}, "not_assessable"),
        ({"calibration": Section("calibration")}, "not_assessable"),
        ({"ranking": None, "drift": _chapter("drift", "red")}, "red"),
        ({"extra": [Finding("The user's own", "red", "")]}, "red"),
    ],
)
def test_overall(build, changed, expected):
    outcome, _ = build(**changed)
    assert outcome.overall == outcome.cover.overall.status == expected
    assert [row["status"] for row in outcome.rows if row["metric"] == "overall"] == [expected]


def test_a_deleted_chapter_shows_as_not_assessed(build):
    _, shown = build(stability=None)
    assert "Not tested: stability." in repr(shown["summary"])


def test_a_green_headline_names_what_is_inconclusive_and_what_was_not_tested(build):
    unsure = Finding("Calibration by grade", "not_assessable", "Too few events.")
    _, shown = build(extra=[Section("calibration", findings=[unsure], untested=["Segments"])])
    headline = shown["summary"].blocks[0]
    assert headline.status == "green"
    assert headline.text.endswith("Inconclusive: calibration by grade. Not tested: segments.")


def test_the_summary_never_lists_an_overridden_green_as_plain_green(build):
    words = f'{PERIOD}overrides = [{{metric = "stability", status = "red", reason = "Sliding."}}]'
    blocks = build(words)[1]["summary"].blocks
    assert [b.title for b in blocks if b.type == "finding" and b.override] == ["stability"]
    assert not any("stability" in b.text for b in blocks if b.type == "text")
    assert "Not tested" not in blocks[0].text


def test_one_figure_cannot_have_two_values(build):
    assert build(extra=[_chapter("ranking")])[0].rows == build()[0].rows
    with pytest.raises(ReportError, match="ranking / 2023-09"):
        build(extra=[_chapter("ranking", value=0.6)])


FINDING = """[[models.m.findings]]
id = 1
text = "Fix it."
severity = "high"
raised = "2023-05"
state = "in_progress"
"""
REVIEW = f"""{FINDING}{PERIOD}opinion = 4
commentary.ranking = "It slides."
overrides = [{{metric = "drift", status = "red", reason = "A new feed."}}]
"""
SIGNER = '[[models.m.periods."2023-09".sign_off]]\nname = "V"\ndate = 2023-11-01\nresults = "{}"\n'


def _own_table(value):
    return Table("Own", [Column("Share", "percent")], [[value]])


@pytest.fixture
def signed(build):
    return REVIEW + SIGNER.format(build(REVIEW)[0].hash_to_sign[:12])


def test_the_report_says_how_to_sign_it(build, signed):
    assert "first add the opinion" in repr(build()[1]["review"])
    draft, shown = build(REVIEW)
    assert draft.draft and f"The hash to sign is {draft.hash_to_sign[:12]}" in repr(shown["review"])
    outcome, shown = build(signed)
    assert not outcome.draft and "Signed by V on 2023-11-01." in repr(shown["summary"])
    assert outcome.hash_to_sign == draft.hash_to_sign
    assert not build(signed + SIGNER.format(draft.hash_to_sign))[0].draft
    assert build(signed + SIGNER.format(draft.hash_to_sign[:11]))[0].draft
    exported, shown = build(signed, of_record=False)
    assert exported.draft and "exported from a notebook" in repr(shown["summary"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("opinion = 4", "opinion = 1"),
        (FINDING, ""),
        ('"high"', '"low"'),
        ("in_progress", "accepted"),
        ('state = "in_progress"', 'closed = "2023-09"'),
        ("It slides.", "It holds."),
        ("A new feed.", "Seasonal."),
        ('metric = "drift", status = "red"', 'metric = "overall", status = "green"'),
        (FINDING, f'[models.m]\nlimitations = "None."\n{FINDING}'),
    ],
)
def test_other_words_void_a_signature(build, signed, old, new):
    outcome, shown = build(signed.replace(old, new))
    assert outcome.draft and "A signature names other content" in repr(shown["summary"])


@pytest.mark.parametrize(
    "changed",
    [
        {"ranking": _chapter("ranking", value=0.5001)},
        {"ranking": _chapter("ranking", "amber")},
        {"features": None},
        {"extra": [Finding("The user's own", "green", "")]},
        {"on_cover": {"limits": {"psi": {"amber": 0.2, "red": 0.3}}}},
    ],
)
def test_other_figures_lights_or_limits_void_a_signature(build, signed, changed):
    assert build(signed, **changed)[0].draft


@pytest.mark.parametrize(
    "show",
    [
        lambda value, _: _own_table(value),
        lambda value, _: Section("data", [_own_table(value)]),
        lambda value, seconds: {"text/plain": f"Share: {value}\nWall time: {seconds} s"},
    ],
)
def test_a_signature_covers_the_numbers_of_the_users_own_cells(build, show):
    signed = REVIEW + SIGNER.format(build(REVIEW, extra=[show(0.1, 3)])[0].hash_to_sign)
    assert not build(signed, extra=[show(0.1, 4)])[0].draft
    assert build(signed, extra=[show(0.2, 3)])[0].draft


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('state = "in_progress"', 'state = "closed"\nclosed = "2023-10"'),
        (FINDING, FINDING + FINDING.replace("2023-05", "2023-10").replace("= 1", "= 2")),
        (FINDING, f'[models.m.periods."2023-10"]\nopinion = 1\ncommentary.data = "x"\n{FINDING}'),
        ("It slides.", "It slides. <!-- ask why -->"),
    ],
)
def test_later_words_leave_a_signature(build, signed, old, new):
    assert not build(signed.replace(old, new))[0].draft


def test_wording_noise_and_later_outcomes_leave_a_signature(build, signed):
    ranking = _chapter("ranking", value=0.5 + 1e-10)
    reworded = replace(ranking, findings=[replace(ranking.findings[0], title="A", text="B")])
    later = Section("data", measures=[Measure("rows_noted", 3, subject="No scored row")])
    titles = {"title": "Review", "model_name": "Cards"}
    assert not build(signed, ranking=reworded, extra=[later], on_cover=titles)[0].draft


def test_a_what_if_has_none_of_the_words_on_the_real_results(build, signed):
    outcome, shown = build(signed, on_cover={"what_if": ["score = other"]})
    everything = repr([outcome.cover, shown])
    assert outcome.draft and "Fix it." in everything
    for words in ("opinion is", "Severe", "It slides", "A new feed", "2023-11-01", "hash to sign"):
        assert words not in everything


def test_indented_commentary_is_no_code_and_a_note_alone_is_none(build):
    words = f'{PERIOD}commentary.ranking = """\n    One.\n\n    Two.\n"""\n'
    _, shown = build(words + 'commentary.drift = "<!-- to do -->"')
    assert shown["ranking"].blocks[0].source == "One.\n\nTwo." and not shown["drift"].blocks


def test_commentary_is_flagged_when_its_own_figures_change(build):
    words = f'{PERIOD}commentary.ranking = "It *holds*."'
    first, shown = build(words)
    assert shown["ranking"].blocks == [Markdown("It *holds*.", "Validator's commentary: ranking")]
    stamps = first.commentary_stamps
    _, shown = build(words, earlier=stamps, drift=_chapter("drift", value=0.1))
    assert not shown["ranking"].blocks[0].warning
    moved = {"ranking": _chapter("ranking", value=0.1)}
    second, shown = build(words, earlier=stamps, **moved)
    warning = shown["ranking"].blocks[0].warning
    assert "have changed" in warning
    assert build(words, earlier=second.commentary_stamps, **moved)[1]["ranking"].blocks[0].warning
    confirmed = (
        f'{PERIOD}commentary.ranking = {{text = "It *holds*.", figures = "{warning[-13:-1]}"}}'
    )
    assert not build(confirmed, earlier=stamps, **moved)[1]["ranking"].blocks[0].warning


def test_commentary_on_a_chapter_that_the_notebook_declares(build):
    declared = CHAPTERS | {"limits": "Use of limits"}
    words = f'{PERIOD}commentary.limits = "Watched."'
    first, shown = build(words, declared=declared, limits=_chapter("limits"))
    assert shown["limits"].blocks == [Markdown("Watched.", "Validator's commentary: use of limits")]
    moved = _chapter("limits", value=0.9)
    _, shown = build(words, earlier=first.commentary_stamps, declared=declared, limits=moved)
    assert "have changed" in shown["limits"].blocks[0].warning
    _, shown = build(words, declared=declared)
    assert "Not tested: use of limits." in repr(shown["summary"])
    assert "Watched." in repr(shown["summary"]) and "Use of limits" in repr(shown["not_run"])
    with pytest.raises(SettingsError, match=r"'limts'.*Did you mean 'limits'"):
        build(words.replace("limits", "limts"), declared=declared)
    with pytest.raises(SettingsError, match="'limits', which is no chapter"):
        build(words)


def test_a_chapter_that_is_not_declared_is_not_missed(build):
    declared = {name: title for name, title in CHAPTERS.items() if name != "rating"}
    outcome, shown = build(declared=declared, rating=None)
    assert outcome.overall == "green" and "rating" not in repr(shown).lower()


@pytest.mark.parametrize("needed", ["data", "ranking", "calibration", "drift"])
def test_green_needs_the_main_chapters_whatever_is_declared(build, needed):
    outcome, _ = build(declared={"features": "Features"}, **{needed: None})
    assert outcome.overall == "not_assessable"


def test_commentary_on_a_deleted_chapter_moves_to_the_summary(build):
    _, shown = build(f'{PERIOD}commentary.stability = "Kept."', stability=None)
    assert "Kept." in repr(shown["summary"])


def test_an_override_stands_beside_the_computed_light(build):
    words = f'{PERIOD}overrides = [{{metric = "drift", status = "green", reason = "Seasonal."}}]'
    outcome, shown = build(words, drift=_chapter("drift", "red"))
    (finding,) = shown["drift"].findings
    assert (finding.status, finding.override, outcome.overall) == ("red", "green", "red")
    assert "Seasonal." in repr(shown["review"])
    light = build(words.replace("drift", "overall"), drift=_chapter("drift", "red"))[
        0
    ].cover.overall
    assert (light.status, light.override) == ("red", "green")
    assert "could not be matched" in repr(build(words.replace("drift", "dirft"))[1]["summary"])


@pytest.mark.parametrize(
    ("period", "state"),
    [
        ("2023-04", None),
        ("2023-05", "Open"),
        ("2023-07", "Open, overdue"),
        ("2023-08", "Closed"),
        ("2023-09", None),
    ],
)
@pytest.mark.parametrize("raised", ['"2023-05"', "2023-05-17"])
def test_findings_are_carried_forward_until_closed(build, period, state, raised):
    words = (
        f'[[models.m.findings]]\nid = 1\ntext = "Fix it."\nseverity = "high"\nraised = {raised}\n'
        'due = 2023-06-15\nstate = "closed"\nclosed = "2023-08"'
    )
    outcome, shown = build(words, period)
    log = shown["review"].blocks[1]
    assert (log.rows[0][-1] if log.type == "table" else None) == state
    assert outcome.open_findings == (state or "").startswith("Open")


def _updated(*updates):
    return FINDING + f'due = 2023-06-15\naction = "Refit."\nupdates = [{", ".join(updates)}]\n'


JULY = '{date = 2023-07-20, text = "Late.", due = 2023-08-31}'
SEPTEMBER = '{date = "2023-09", text = "Later.", due = 2023-12-31, action = "Rebuild."}'
OCTOBER = '{date = 2023-10-01, text = "Done soon.", due = 2024-01-31, action = "Wait."}'


@pytest.mark.parametrize(
    ("period", "action", "due", "is_overdue", "updates"),
    [
        ("2023-06", "Refit.", "2023-06-15", True, []),
        ("2023-08", "Refit.", "2023-08-31\nOriginally 2023-06-15", False, ["Late."]),
        ("2023-09", "Rebuild.", "2023-12-31\nOriginally 2023-06-15", False, ["Late.", "Later."]),
    ],
)
def test_an_update_counts_from_its_date(build, period, action, due, is_overdue, updates):
    _, log, news, *_ = build(_updated(OCTOBER, SEPTEMBER, JULY), period)[1]["review"].blocks
    _, text, _, _, shown_due, state = log.rows[0]
    assert f"Action: {action}" in text and (shown_due, "overdue" in state) == (due, is_overdue)
    assert [row[2] for row in getattr(news, "rows", [])] == updates


def test_only_an_update_of_the_period_voids_a_signature(build):
    review = REVIEW.replace(FINDING, _updated(JULY))
    first, _ = build(review)
    signed = review + SIGNER.format(first.hash_to_sign)
    later, _ = build(signed.replace(JULY, f"{JULY}, {OCTOBER}"))
    assert (
        not later.draft and later.cover.commentary["findings"] == first.cover.commentary["findings"]
    )
    assert build(signed.replace(JULY, f"{JULY}, {SEPTEMBER}"))[0].draft
    assert build(signed.replace("Refit.", "Ignore."))[0].draft
    assert build(signed.replace("action =", 'test = "Drift"\naction ='))[0].draft


def test_a_finding_without_the_later_fields_is_signed_as_it_always_was(build):
    cover = build(FINDING)[0].cover
    assert signed_facts(Commentary.model_validate(cover.commentary), cover, [])["findings"] == [
        '{"closed": null, "due": null, "id": "1", "owner": "", "raised": "2023-05", '
        '"severity": "high", "state": "open", "text": "Fix it."}'
    ]


def test_earlier_reports_are_stated_and_not_signed(build, signed):
    last = EarlierReport("2023-06", 2, "red", opinion=4, signers=("V",), signed_on="2023-08-01")
    outcome, shown = build(signed, on_cover={"previous": last, "last_signed": last})
    assert not outcome.draft
    assert "4: severe deficiencies. It was given on report v2 for 2023-06" in repr(shown["review"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (f'{PERIOD}commentary.rankng = "x"', "Did you mean 'ranking'"),
        (f'{PERIOD}commentary.ranking = "$\\beta$"', "single quotes"),
        (f"{PERIOD}opinion = 5", "opinion"),
        (_updated(JULY.replace("2023-07", "2022-07")), "but was raised in 2023-05"),
        (_updated(JULY.replace("2023-07-20", '"20/07/2023"')), "20/07/2023"),
        (f'{PERIOD}overrides = [{{metric = "psi", status = "green", reason = " "}}]', "reason"),
        (
            f'{PERIOD}sign_off = {{name = "V", date = 2023-11-01, results = "x"}}',
            "needs an opinion",
        ),
        ('[models.m.periods."2023-Q3"]\nopinion = 1', "mix"),
    ],
)
def test_bad_commentary_is_refused(build, words, message):
    with pytest.raises(SettingsError, match=message):
        build(words)
