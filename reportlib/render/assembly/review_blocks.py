"""A review as a report shows it: commentary, findings log, overrides and sign-off."""

from reportlib.config.commentary import OPINIONS, SHORT_HASH
from reportlib.formats import STATUS_WORDS, counted, in_words, listed
from reportlib.render.assembly import findings_log
from reportlib.render.assembly.review import Review
from reportlib.results import Block, Cell, Column, Heading, Light, Markdown, Measure, Table, Text


def comment_on(review: Review, chapter: str) -> list[Block]:
    """The commentary on a chapter, flagged if its figures have changed since."""
    if (comment := review.commentary.commentary.get(chapter)) is None:
        return []
    warning = ""
    if review.is_stale(chapter):
        warning = (
            "The figures have changed since this was written. Revise it, or confirm it for "
            f"the present figures, whose hash is {review.digests[chapter].hex[:SHORT_HASH]}."
        )
    label = f"Validator's commentary: {review.cover.chapters.get(chapter, chapter).lower()}"
    return [Markdown(comment.text, label, warning)]


def in_summary(review: Review, chapters: set[str], *, with_review: bool) -> list[Block]:
    """The state of the review, and any words that have no other place in the notebook."""
    unplaced = [name for name in review.commentary.commentary if name not in chapters]
    comments = [block for name in unplaced for block in comment_on(review, name)]
    # The summary opens with the opinion, so this only says why a signature does not hold.
    state = _state(review) if review.commentary.sign_off and not review.is_signed else ""
    if unmatched := sum(measure is None for _, measure in review.targets):
        state += f" {counted(unmatched, 'override')} could not be matched to a light."
    if with_review:
        state += _how_to_sign(review)
    notes = [Text(state.strip(), note=True)] if state else []
    return [*notes, *comments, *(_overrides(review) if with_review else [])]


def about_model(review: Review) -> list[Block]:
    """The model's identity, purpose and limitations."""
    commentary = review.commentary
    facts = {"Model ID": commentary.id, "Version": commentary.version, "Owner": commentary.owner}
    facts = {"Name": review.cover.model_name, **facts, "Tier": commentary.tier}
    texts = {"Purpose": commentary.purpose, "Limitations": commentary.limitations}
    rows: list[list[Cell]] = [[name, fact] for name, fact in facts.items() if fact]
    blocks: list[Block] = [Table("", [Column(""), Column("")], rows)]
    blocks += [Markdown(text, label) for label, text in texts.items() if text]
    if absent := [name[0].lower() + name[1:] for name, text in (facts | texts).items() if not text]:
        blocks.append(Text(f"Not yet recorded by the validator: {', '.join(absent)}.", True))
    return blocks


def chapter_blocks(review: Review) -> list[Block]:
    """The findings log, the overrides, and the opinion with its signatures."""
    return [
        Heading("Findings log"),
        *_log(review),
        Heading("Overrides"),
        *(_overrides(review) or [Text("The validator has overridden no light.")]),
        Heading("Opinion and sign-off"),
        Text(_state(review) + _how_to_sign(review)),
        *(_signatures(review) if review.is_hash_known else []),
        *_last_signed(review),
    ]


def _state(review: Review) -> str:
    if review.cover.what_if:
        return (
            "This is a what-if, so it stays a draft. The opinion, overrides, commentary and "
            "signatures of the report of record are not about it, and are left out."
        )
    opinion = review.commentary.opinion
    given = "The validator has not yet given an opinion."
    if opinion:
        given = f"The validator's opinion is {opinion} on a scale of 1 to 4: {OPINIONS[opinion]}."
    if not review.is_hash_known:
        return f"{given} In a notebook, the report is a draft."
    if review.is_signed:
        return f"{given} The report is signed."
    if review.signatures_hold:
        return f"{given} This copy was exported from a notebook, so it is a draft."
    if review.commentary.sign_off:
        return f"{given} A signature names other content, so the report is a draft again."
    return f"{given} The report is a draft until it is signed."


def _how_to_sign(review: Review) -> str:
    if review.cover.what_if:
        return ""
    if not review.is_hash_known:
        return " A built report gives the hash to sign, and checks the signatures."
    if review.commentary.opinion is None:
        return (
            " To sign it, first add the opinion to the commentary file and run again. The "
            "report then prints the hash to sign."
        )
    covers = "the figures, lights, limits, opinion, overrides, findings and commentary"
    short = review.hash_to_sign[:SHORT_HASH]
    if review.is_signed:
        return f" A signature covers {covers}, whose hash is {short}."
    return (
        f" The hash to sign is {short}. It covers {covers}. Give it as the results of each "
        "sign_off in the commentary file, and run again."
    )


def _log(review: Review) -> list[Block]:
    if not review.commentary.findings:
        return [Text("The validator has logged no finding for this period.")]
    as_of = review.cover.as_of
    rows = [findings_log.row(entry, as_of) for entry in review.commentary.findings]
    note = f"Due dates are held against {as_of}." if as_of else ""
    log = Table("The validator's findings", findings_log.COLUMNS, rows, note)
    return [log, *findings_log.updates(review.commentary.findings)]


def _last_signed(review: Review) -> list[Block]:
    if not (last := review.cover.last_signed) or not last.opinion:
        return []
    return [
        Text(
            f"The last signed opinion before this period is {last.opinion}: "
            f"{OPINIONS[last.opinion]}. It was given on report v{last.version} for "
            f"{last.period}, and signed by {listed(last.signers)} on {last.signed_on}."
        )
    ]


def _overrides(review: Review) -> list[Block]:
    rows: list[list[Cell]] = [
        [
            _name(review, measure) if measure else f"{entry.metric} {entry.subject}".strip(),
            Light(measure.status) if measure and measure.status else "No such light",
            Light(entry.status) if measure else f"{STATUS_WORDS[entry.status]}, not applied",
            entry.reason,
        ]
        for entry, measure in review.targets
    ]
    lights = [Column("Computed", "light"), Column("Override", "light")]
    note = "An override stands beside the computed light, and does not change the overall one."
    columns = [Column("Figure"), *lights, Column("Reason")]
    return [Table("Lights that the validator overrode", columns, rows, note)] if rows else []


def _name(review: Review, measure: Measure) -> str:
    metric, *where = map(in_words, measure.key)
    return ", ".join(filter(None, [review.titles.get(measure.key, metric), *where]))


def _signatures(review: Review) -> list[Block]:
    rows: list[list[Cell]] = [
        [s.name, s.role or None, str(s.date), s.results, "Yes" if review.matches(s) else "No"]
        for s in review.commentary.sign_off
    ]
    titles = ("Signed by", "Role", "Date", "Hash signed", "Matches this report")
    return [Table("Sign-off", [Column(title) for title in titles], rows)] if rows else []
