"""What the summary tells a committee beside the status: the opinion, the request and the news."""

from reportlib.checks import COLOURS, SEVERITY
from reportlib.config.commentary import OPINION_LIGHTS, OPINIONS, Commentary, LogEntry, Signature
from reportlib.findings import title_in_sentence
from reportlib.formats import STATUS_WORDS, light_words, listed, show
from reportlib.render.assembly.causes import CauseGroup, by_severity
from reportlib.render.assembly.findings_log import most_urgent
from reportlib.results import Cover, EarlierReport, Finding, Links, Section, Statement

MAX_LOGGED = 3
MAX_NAMED = 3
FINDINGS_HEADING = "Findings"

_LOG_HEADING = "Findings log"


def opinion(cover: Cover) -> Statement:
    """The validator's opinion and who signed it, or else the last one that was signed."""
    commentary, label = Commentary.model_validate(cover.commentary), "Validator's opinion"
    if cover.what_if:
        return Statement(label, ["None. A what-if has no opinion or signature, and stays a draft."])
    if commentary.opinion is None:
        text = "None yet. The report is a draft until it is signed."
    else:
        number = commentary.opinion
        text = f"{OPINIONS[number].capitalize()} ({number} on a scale of 1 to 4)."
        signers = list(map(_signer, commentary.sign_off))
        signed = f"Signed by {listed(signers, len(signers))}."
        text += f" {'Not signed: this is a draft.' if cover.draft else signed}"
    tone = OPINION_LIGHTS.get(commentary.opinion)
    if cover.draft and (last := cover.last_signed) and last.opinion:
        text += (
            f" The last signed opinion, for {last.period}, was “{OPINIONS[last.opinion]}” "
            f"({listed(last.signers)}, {last.signed_on})."
        )
        tone = tone or (
            "amber" if last.opinion in OPINION_LIGHTS and not commentary.opinion else None
        )
    return Statement(label, [text], tone)


def _signer(signature: Signature) -> str:
    role = f" ({signature.role})" if signature.role else ""
    return f"{signature.name}{role} on {signature.date}"


def requests(cover: Cover, findings: list[Finding], groups: list[CauseGroup]) -> Statement:
    """What is asked of the reader: by the validator first, and then by the evidence."""
    commentary = Commentary.model_validate(cover.commentary)
    logged = most_urgent(commentary.findings, cover.as_of)
    items, links = [], [(entry.id, _LOG_HEADING) for entry in logged[:MAX_LOGGED]]
    if commentary.opinion in OPINION_LIGHTS:
        items.append(
            "Decide, given this opinion, whether and on what terms the model stays in use."
        )
    items += [_logged(entry, cover.as_of) for entry in logged[:MAX_LOGGED]]
    if rest := logged[MAX_LOGGED:]:
        overdue = sum(entry.is_overdue(cover.as_of) for entry in rest)
        items.append(f"The log has {len(rest)} more open{f', {overdue} overdue' * bool(overdue)}.")
        links.append((f"{len(rest)} more", _LOG_HEADING))
    for group in groups[: 1 if logged else 2]:
        title = (group.remark or group.findings[0]).title
        name, action = title_in_sentence(title), group.action or "Have it explained."
        items.append(
            f"{action} See: {name}." if group.remark else f"From the evidence on {name}: {action}"
        )
        links.append((name, title))
    if any(finding.override for finding in findings) or (cover.overall and cover.overall.override):
        items.append("Note the validator's overrides, and the reasons for them.")
        links.append(("overrides", "Overrides"))
    if cover.overall and cover.overall.status == "not_assessable":
        items.append("Do not take this report as a pass: the evidence does not settle it.")
    nothing = "Note the result. No finding calls for action."
    return Statement("What is asked of you", items or [nothing], links=tuple(links))


def _logged(entry: LogEntry, as_of: str) -> str:
    due = f"{'overdue since' if entry.is_overdue(as_of) else 'due'} {entry.current_due}"
    about = filter(None, [entry.severity, entry.owner, due * bool(entry.current_due)])
    return f"{entry.id} ({', '.join(about)}): {entry.action or entry.text}"


def changes(cover: Cover, sections: list[Section], findings: list[Finding]) -> list[Statement]:
    """What has changed since the last report or, without one, since the period before."""
    if previous := cover.previous:
        sentences, links = _as_sentences(moved_findings(previous, findings))
        text = " ".join([*_moved_verdict(cover, previous, sections), *sentences])
        label = f"Since the last report ({previous.period}, v{previous.version})"
        return [Statement(label, [text], links=links)]
    figures = dict.fromkeys(figure for section in sections for figure in section.key_figures)
    moves = [
        f"{f.name} in {f.period}: {show(f.value, f.format)}, from {show(f.previous, f.format)}."
        for f in figures
        if f.light and None not in (f.value, f.previous) and f.value != f.previous
    ]
    return [Statement("Since the period before", [" ".join(moves[:MAX_NAMED])])] if moves else []


def _moved_verdict(cover: Cover, previous: EarlierReport, sections: list[Section]) -> list[str]:
    assert cover.overall
    was = light_words(previous.overall, previous.override)
    now = light_words(cover.overall.status, cover.overall.override)
    moved = f"is still {now}" if was == now else f"was {was}, and is now {now}"
    sentences = [f"The status {moved}."]
    metric, label = cover.headline
    key = (metric, cover.judged, "", "")
    value = next((m.value for s in sections for m in s.measures if m.key == key), None)
    if cover.judged and cover.judged == previous.judged:
        sentences.append("No further period has mature outcomes.")
    elif value is not None and previous.headline is not None:
        before = f"{show(previous.headline)} in {previous.judged}"
        sentences.append(f"The {label} is {show(value)} in {cover.judged}, and was {before}.")
    return sentences


def moved_findings(previous: EarlierReport, findings: list[Finding]) -> dict[str, list[str]]:
    """The titles of findings under the way they moved. One that is gone has not turned green."""
    ordered = by_severity(findings)
    now = {f.name: f for f in reversed(ordered)}  # of two with one name, the graver
    moved: dict[str, list[str]] = {}
    for name in dict.fromkeys([*(f.name for f in ordered), *previous.raised]):
        title, status = (now[name].title, now[name].status) if name in now else (name, None)
        was = previous.raised.get(name)
        if status == was or not (was or status in COLOURS):
            continue
        if status is None:
            lead = "No longer reported"
        elif status in COLOURS and SEVERITY[status] < SEVERITY[was]:
            lead = f"Eased to {status}"
        else:
            lead = f"{'Newly' if status in COLOURS else 'Now'} {STATUS_WORDS[status].lower()}"
        moved.setdefault(lead, []).append(title)
    return moved


def _as_sentences(moved: dict[str, list[str]]) -> tuple[list[str], Links]:
    links = [(title_in_sentence(title), title) for group in moved.values() for title in group]
    links += [(f"{len(group) - MAX_NAMED + 1} more", FINDINGS_HEADING) for group in moved.values()]
    sentences = [
        f"{lead}: {listed([title_in_sentence(title) for title in group], MAX_NAMED)}."
        for lead, group in moved.items()
    ]
    return sentences or ["No finding became, or ceased to be, amber or red."], tuple(links)
