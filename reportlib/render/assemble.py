"""Complete an executed notebook: fill its placeholders, and add the validator's words.

Everything is gathered from the notebook's own outputs, so a cell that was added, changed or deleted
shows in the summary and in results.csv too.
"""

import dataclasses
from collections import Counter
from difflib import get_close_matches
from typing import Any

from nbformat import NotebookNode

from reportlib.checks import overall
from reportlib.config.commentary import Commentary
from reportlib.errors import ReportError
from reportlib.formats import Status
from reportlib.render.assembly import appendix, review_blocks, summary, verdict
from reportlib.render.assembly.review import Review
from reportlib.render.assembly.signing import own_numbers
from reportlib.render.outputs import first_cover, is_placeholder, sections_of, shown_results
from reportlib.results import (
    PLACEHOLDER,
    Block,
    Cover,
    Finding,
    Light,
    Measure,
    Result,
    Section,
    to_bundle,
)

RESULT_COLUMNS = (
    *("model", "report_period", "section", "metric", "period", "segment", "subject"),
    *("value", "lower", "upper", "p_value", "n", "events", "status", "reason"),
)


@dataclasses.dataclass(frozen=True)
class Outcome:
    """A report's verdict, figures and state of review. `rows` are those of results.csv."""

    cover: Cover
    overall: Status
    draft: bool
    rows: list[dict[str, Any]]
    hash_to_sign: str
    findings: list[Finding]
    open_findings: int
    commentary_stamps: dict[str, str]


def assemble(
    notebook: NotebookNode, earlier: dict[str, str] | None = None, *, of_record: bool = True
) -> Outcome:
    """Complete the notebook in place, and return its verdict and figures.

    `earlier` is the previous version's `commentary_stamps`. A report that is not `of_record` will
    not be stored as a version, and stays a draft.
    """
    outputs = list(shown_results(notebook))
    results = [result for _, result in outputs]
    outcome, completed = complete(results, own_numbers(notebook), earlier, of_record=of_record)
    for (output, result), now in zip(outputs, completed, strict=True):
        if now != result:
            output["data"] = to_bundle(now)
    return outcome


def complete(
    results: list[Result],
    numbers: list[float] | None,
    earlier: dict[str, str] | None = None,
    *,
    of_record: bool = False,
) -> tuple[Outcome, list[Result]]:
    """The verdict of a notebook's results, and each result as the report shows it.

    `numbers` are the notebook's `own_numbers`. A kernel does not know them, and passes None.
    """
    cover = first_cover(results)
    sections = sections_of(results)
    _check_spelling(sections, cover)
    _check_portfolios(sections, cover)
    findings = verdict.all_findings(cover, sections)
    status = overall(findings)
    overall_row = Measure(
        "overall",
        None,
        cover.period,
        status=status,
        reason=verdict.reason_for_status(findings, sections),
    )
    measures = _unique(
        [("summary", overall_row)] + [(s.chapter, m) for s in sections for m in s.measures]
    )

    chapters = {section.chapter for section in sections}
    commentary = Commentary.model_validate(cover.commentary)
    commentary.check_chapters([*cover.chapters, *sorted(chapters)])
    if cover.what_if:
        commentary = commentary.on_the_model()
        cover = dataclasses.replace(cover, commentary=commentary.model_dump(mode="json"))
    review = Review.of(commentary, cover, measures, findings, numbers, earlier or {}, of_record)
    cover = dataclasses.replace(
        cover, overall=review.overridden(Light(status, overall_row.key)), draft=not review.is_signed
    )
    placed = {r.chapter.removeprefix(PLACEHOLDER) for r in results if is_placeholder(r)}
    fillings: dict[str, list[Block]] = {
        "summary": [
            *summary.blocks(cover, sections, [review.overridden(f) for f in findings]),
            *review_blocks.in_summary(review, chapters, with_review="review" not in placed),
        ],
        "model": review_blocks.about_model(review),
        "review": review_blocks.chapter_blocks(review),
        "details": appendix.details(sections, cover.chapters),
        "methods": appendix.methods(sections),
        "not_run": appendix.not_run(
            sections, cover.chapters, verdict.missing_tests(cover, sections)
        ),
        "topics": appendix.topics(sections, cover.chapters, cover.kind),
    }
    silent_first = sorted(
        (r for r in results if isinstance(r, Section)), key=lambda r: bool(r.shown)
    )
    last_of_chapter = {r.chapter: r for r in silent_first}
    shown = []
    for result in results:
        completed: Result = result
        if isinstance(result, Cover):
            completed = cover
        elif is_placeholder(result):
            name = result.chapter.removeprefix(PLACEHOLDER)
            completed = Section(name, fillings[name])
        elif isinstance(result, Section) and last_of_chapter[result.chapter] is result:
            comment = review_blocks.comment_on(review, result.chapter)
            completed = dataclasses.replace(result, blocks=[*result.blocks, *comment])
        shown.append(review.overridden(completed))

    heading = {"model": cover.model, "report_period": cover.period}
    rows = [heading | {"section": chapter} | _row(measure) for chapter, measure in measures]
    outcome = Outcome(
        cover,
        status,
        cover.draft,
        [{column: row[column] for column in RESULT_COLUMNS} for row in rows],
        review.hash_to_sign,
        findings,
        review.open_findings,
        review.stamps,
    )
    return outcome, shown


def _row(measure: Measure) -> dict[str, Any]:
    """The fields of a row of results.csv. One without a value always says why."""
    if measure.value is None and measure.p_value is None and measure.status is None:
        reason = measure.reason or "It is undefined for these rows."
        return vars(measure) | {"status": "not_assessable", "reason": reason}
    return vars(measure)


def _check_spelling(sections: list[Section], cover: Cover) -> None:
    """A chapter need not be declared, but one that is nearly a declared one is a slip."""
    declared = [*cover.chapters, "appendix"]
    for name in (section.chapter for section in sections if section.chapter not in declared):
        if close := get_close_matches(name.casefold(), declared, n=1, cutoff=0.8):
            raise ReportError(
                f"A Section names the chapter {name!r}. Did you mean {close[0]!r}? If it is a new "
                "chapter, declare it in cover(portfolio, chapters=...)."
            )


def _check_portfolios(sections: list[Section], cover: Cover) -> None:
    """Figures of another model, period or what-if would be printed under the cover's name."""
    own = (cover.model, cover.period, *cover.what_if)
    for section in sections:
        if section.about and set(section.about) != set(own):
            raise ReportError(
                f"A cell of the chapter {section.chapter!r} is about {', '.join(section.about)}, "
                f"but the cover is about {', '.join(own)}. Pass it the cover's portfolio, and run "
                "all cells. To compare the two, end that cell in .to_frame()."
            )


def _unique(measures: list[tuple[str, Measure]]) -> list[tuple[str, Measure]]:
    """The measures without repeats. A section may be shown twice, but not with other values."""
    distinct = {measure: chapter for chapter, measure in measures}
    for key, count in Counter(measure.key for measure in distinct).items():
        if count > 1:
            raise ReportError(
                f"Two cells give different values for the figure {' / '.join(filter(None, key))}. "
                "Give one of them another metric name, segment or subject."
            )
    return [(chapter, measure) for measure, chapter in distinct.items()]
