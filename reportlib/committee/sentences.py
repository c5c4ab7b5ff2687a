"""What the paper says of one model, in the same words wherever it is said."""

from reportlib.checks import SEVERITY
from reportlib.committee.inventory import Entry
from reportlib.config.commentary import OPINIONS
from reportlib.findings import gist
from reportlib.formats import light_words, listed, show
from reportlib.render.assembly import statements
from reportlib.render.assembly.causes import CauseGroup, group_raised
from reportlib.render.assembly.findings_log import most_urgent
from reportlib.results import Cell, Finding, Section


def status(entry: Entry) -> Cell:
    """Its light, which only a current report has."""
    return entry.lapse or entry.light


def last_known(entry: Entry) -> str:
    """A sentence on what a report that is not current came to."""
    kind = "signed report" if entry.is_signed else "draft"
    was = light_words(entry.light.status, entry.light.override)
    return f"The {kind} for {entry.manifest.period} was {was}."


def verdict(entry: Entry, title: str, sentences: list[str]) -> Finding:
    """`sentences` on a model that is not green, beside its light if that is current and says so."""
    light = entry.light
    if entry.lapse:
        sentences = [f"{entry.lapse}.", last_known(entry), *sentences]
    elif {light.status, light.override} <= {"green", None}:
        sentences = ["The tests are green, but an opinion finds deficiencies.", *sentences]
    else:
        return Finding(title, light.status, _joined(sentences), override=light.override)
    return Finding(title, None, _joined(sentences))


def _joined(sentences: list[str]) -> str:
    return " ".join(filter(None, sentences))


def sign_off(entry: Entry) -> str:
    """Who signed its report and when, or that it is a draft."""
    if not entry.is_signed:
        return "Draft"
    signatures = entry.commentary.sign_off
    day = max((str(signature.date) for signature in signatures), default="")
    return f"{listed([signature.name for signature in signatures])}, {day}"


def opinion(entry: Entry) -> str:
    """Sentences on the opinion and its signature, and on the last signed one if it has none."""
    given, last = entry.commentary.opinion, entry.last_signed
    text = f"The opinion is {given}: {OPINIONS[given]}." if given else "There is no opinion yet."
    if entry.is_signed:
        return f"{text} Signed by {sign_off(entry)}."
    text += " The report is a draft."
    if last and last.opinion:
        text += f" Last signed, for {last.period}: {last.opinion}, {OPINIONS[last.opinion]}."
    return text


def override(entry: Entry) -> str:
    """The validator's reason for overriding the overall status, if they did."""
    own = [each for each in entry.commentary.overrides if each.metric == "overall"]
    return f"Override: {own[-1].reason}" if own and entry.light.override else ""


def headline(entry: Entry) -> str:
    """A sentence on the model's main metric, if it has a value."""
    summary = entry.manifest.summary
    if (value := summary.headline_value) is None:
        return ""
    reference = summary.headline.reference
    against = "" if reference is None else f", against {show(reference)} in the reference"
    return f"{summary.headline.label} {show(value)} in {summary.judged}{against}."


def moved_findings(entry: Entry) -> str:
    """Sentences on the findings that were raised, changed or cleared since the report before."""
    if not entry.previous:
        return ""
    groups = statements.moved_findings(entry.previous, entry.contents.all_findings)
    return " ".join(f"{lead}: {listed(titles, 4)}." for lead, titles in groups.items())


def reasons(entry: Entry) -> list[Finding]:
    """The findings that keep the report from green, the most severe first."""
    findings = entry.contents.all_findings
    raised = [f for f in findings if {f.status, f.override} & {"amber", "red"}]
    unsettled = [f for f in findings if f.required and f.status == "not_assessable"]
    return sorted(
        dict.fromkeys(raised + unsettled),
        key=lambda f: (-max(SEVERITY[f.status], SEVERITY[f.override]), not f.required),
    )


def cause(entry: Entry, finding: Finding) -> str:
    """What the diagnosis gives as the cause of a finding, if it explains that."""
    remarks = (group.remark for group in _groups(entry) if finding in group.findings)
    return " ".join(gist(remark) for remark in remarks if remark)


def actions(entry: Entry, as_of: str) -> list[str]:
    """What the validator's log asks, the most urgent first, and then what the evidence does."""
    logged = [
        f"{f.id}: {f.action or f.text}" for f in most_urgent(entry.commentary.findings, as_of)
    ]
    return [*logged, *dict.fromkeys(group.action for group in _groups(entry) if group.action)]


def _groups(entry: Entry) -> list[CauseGroup]:
    sections = [Section(name, findings=own) for name, own in entry.contents.findings.items()]
    return group_raised(entry.contents.all_findings, sections)
