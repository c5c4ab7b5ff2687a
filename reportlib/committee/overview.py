"""The chapters of the paper that have a line for each model."""

from collections import Counter
from datetime import date

from reportlib.checks import SEVERITY, worst
from reportlib.committee import sentences
from reportlib.committee.inventory import NO_REPORT, Entry, Inventory
from reportlib.config.style import Style
from reportlib.formats import STATUS_WORDS, Status, counted, listed, show
from reportlib.periods import add_months
from reportlib.render.assembly.verdict import as_reason
from reportlib.results import (
    Block,
    Cell,
    Column,
    Cover,
    Finding,
    Heading,
    Light,
    Section,
    Table,
    Text,
)
from reportlib.theme import STATUS_SHAPES

TITLE = "Committee paper"
OLD_PAPER_MONTHS = 6
MAX_ACTIONS = 2
_MODEL_COLUMNS = (Column("Model"), Column("Tier"), Column("Exposure", "count"))
_WORST_FIRST: tuple[Status, ...] = ("red", "amber", "not_assessable", "green")


def cover(inventory: Inventory, *, title: str = TITLE) -> Cover:
    """The paper's cover, in the house style of the newest report and with the reports' notices."""
    entries = sorted(inventory.entries, key=lambda entry: entry.manifest.created)
    covers = [entry.contents.cover for entry in entries if entry.contents.cover]
    notices = {each.notice: None for each in covers if each.notice}
    if add_months(inventory.as_of, OLD_PAPER_MONTHS) < date.today():
        notices[f"This is the position at {inventory.as_of}, not at {date.today()}."] = None
    return Cover(
        title=title,
        institution=", ".join(sorted({each.institution for each in covers} - {""})),
        model="",
        model_name=counted(len(inventory), "model"),
        period=str(inventory.as_of),
        reference="",
        judged=None,
        facts=[],
        style=covers[-1].style if covers else Style().model_dump(mode="json"),
        commentary={},
        chapters={},
        as_of=str(inventory.as_of),
        notice=" ".join(notices),
        compact=True,
        draft=False,
    )


def summary(inventory: Inventory) -> Section:
    """How many models have each status, what has moved, and the red ones with what they ask."""
    blocks: list[Block] = [Text(_opening_sentences(inventory)), _counts(inventory)]
    if red_entries := [entry for entry in inventory.entries if entry.severity == SEVERITY["red"]]:
        blocks += [
            Heading("For decision"),
            *(_for_decision(inventory, entry) for entry in red_entries),
        ]
    return Section("summary", blocks)


def _opening_sentences(inventory: Inventory) -> str:
    current, as_of = inventory.current, str(inventory.as_of)
    counts = Counter(entry.light.status for entry in current)
    parts = [f"{counts[s]} {STATUS_WORDS[s].lower()}" for s in _WORST_FIRST if counts[s]]
    if lapsed := len(inventory) - len(current):
        parts.append(f"{lapsed} with no current report")
    text = f"At {as_of} the inventory holds {counted(len(inventory), 'model')}: {listed(parts)}."
    if overridden := sum(bool(entry.light.override) for entry in current):
        text += f" The validator has overridden the status of {overridden}."
    if moves := [_severity_change(entry) for entry in current if entry.previous]:
        worse = sum(move > 0 for move in moves) or "none"
        better = sum(move < 0 for move in moves) or "none"
        text += f" Worse than in their previous report: {worse}. Better: {better}."
    logged = [finding for _, finding in inventory.open_findings]
    overdue = sum(finding.is_overdue(as_of) for finding in logged)
    text += f" The validators' logs hold {counted(len(logged), 'open finding')}"
    return text + (f", {overdue} overdue." if overdue else ".")


def _counts(inventory: Inventory) -> Table:
    rows: list[list[Cell]] = []
    for status in _WORST_FIRST:
        if own := [entry for entry in inventory.current if entry.light.status == status]:
            signed = sum(entry.is_signed for entry in own)
            overridden = sum(bool(entry.commentary.overrides) for entry in own)
            rows.append([Light(status), len(own), signed, len(own) - signed, overridden])
    if lapsed := len(inventory) - len(inventory.current):
        rows.append(["No current report", lapsed, None, None, None])
    numbers = [Column(t, "count") for t in ("Models", "Signed", "Draft", "With overrides")]
    note = "Models are counted by the status that the tests give, whatever the override."
    return Table("Models by status", [Column("Status", "light"), *numbers], rows, note)


def _for_decision(inventory: Inventory, entry: Entry) -> Finding:
    """A model that is red, overridden to red or judged severely deficient."""
    asked = " ".join(sentences.actions(entry, str(inventory.as_of))[:MAX_ACTIONS])
    texts = [entry.contents.reason]
    for first in sentences.reasons(entry)[:1]:
        cause = sentences.cause(entry, first)
        texts = [as_reason(first), cause and f"Cause: {cause}"]
    texts += [sentences.override(entry), sentences.opinion(entry), asked and f"Action: {asked}"]
    return sentences.verdict(entry, inventory.name(entry), texts)


def heat_map(inventory: Inventory) -> Section:
    """The light of each model in each chapter of tests. Only current reports have lights."""
    contents = [entry.contents for entry in inventory.current]
    judged = {n for each in contents for n, own in each.findings.items() if _light(own)}
    titles = {n: title for each in contents for n, title in each.chapters.items() if n in judged}
    rows: list[list[Cell]] = [
        [
            inventory.name(entry),
            sentences.status(entry),
            None if entry.lapse else "Signed" if entry.is_signed else "Draft",
            *(None if entry.lapse else _light(entry.contents.findings.get(n, [])) for n in titles),
        ]
        for entry in inventory.entries
    ]
    rows += [[name, NO_REPORT, None, *[None] * len(titles)] for name in inventory.unreported]
    columns = [Column("Model"), Column("Status", "light"), Column("Report")]
    columns += [Column(title, "heat") for title in titles.values()]
    key = ", ".join(f"{STATUS_SHAPES[s]} {STATUS_WORDS[s].lower()}" for s in _WORST_FIRST)
    note = (
        f"{key}. A cell shows the worst finding of those tests, and is empty if they gave no "
        "light. A supporting test that is inconclusive does not stop a green. A second shape is "
        "the validator's override."
    )
    return Section("heat_map", [Table("Models by test", columns, rows, note)])


def _light(findings: list[Finding]) -> Light | None:
    """The worst finding. As in a report, it is green only if every required one is."""
    if not (judged := [finding for finding in findings if finding.status]):
        return None

    def combined(statuses: list[Status | None]) -> Status:
        needed = [s for s, finding in zip(statuses, judged, strict=True) if finding.required]
        is_open = worst(statuses) == "green" and "not_assessable" in needed
        return "not_assessable" if is_open else worst(statuses)

    computed = combined([finding.status for finding in judged])
    overridden = combined([finding.override or finding.status for finding in judged])
    return Light(computed, override=overridden if overridden != computed else None)


def records(inventory: Inventory) -> Section:
    """The tier, exposure, opinion and signature of each model with a current report."""
    rows: list[list[Cell]] = [
        [
            inventory.name(entry),
            entry.commentary.tier or None,
            entry.manifest.exposure,
            f"{entry.manifest.period} v{entry.manifest.version}",
            _opinion(entry),
            " ".join([sentences.sign_off(entry) + "." * bool(entry.remarks), *entry.remarks]),
        ]
        for entry in inventory.current
    ]
    columns = [*_MODEL_COLUMNS, *map(Column, ("Report", "Opinion", "Signed by"))]
    note = (
        "Opinions: 1 adequate, 2 minor deficiencies, 3 major deficiencies, 4 severe deficiencies. "
        "Exposure is that of the report's period, in the units of the model's data."
    )
    table = Table("Tier, exposure, opinion and signature", columns, rows, note)
    return Section("records", [table] if rows else [])


def _opinion(entry: Entry) -> str:
    given, last = entry.commentary.opinion, entry.last_signed
    if entry.is_signed:
        return str(given)
    text = f"{given}, unsigned" if given else "None"
    return f"{text}\nSigned for {last.period}: {last.opinion}" if last else text


def lapses(inventory: Inventory) -> Section:
    """The models whose report is missing, old or out of date, and why."""
    rows: list[list[Cell]] = [
        [
            inventory.name(entry),
            entry.commentary.tier or None,
            entry.manifest.exposure,
            entry.lapse,
            " ".join([*entry.remarks, sentences.last_known(entry)]),
        ]
        for entry in inventory.entries
        if entry.lapse
    ]
    rows += [[name, None, None, NO_REPORT, why] for name, why in inventory.unreported.items()]
    if not rows:
        return Section("lapses", [Text("Every model in the outputs has a current report.")])
    columns = [*_MODEL_COLUMNS, Column("Standing"), Column("Why")]
    return Section("lapses", [Table("Models with no current report", columns, rows)])


def changes(inventory: Inventory) -> Section:
    """The models whose status, findings or opinion differ from those of their report before."""
    rows: list[list[Cell]] = []
    for entry in sorted(inventory.current, key=lambda entry: -_severity_change(entry)):
        if not (last := entry.previous):
            continue
        was = Light(last.overall, override=last.override)
        if was != entry.light or _review_changes(entry):
            override = sentences.override(entry) if was.override != entry.light.override else ""
            news = " ".join(
                filter(None, [override, _review_changes(entry), _headline_change(entry)])
            )
            rows.append([inventory.name(entry), last.period, was, entry.light, news])
    first = [inventory.name(entry) for entry in inventory.current if not entry.previous]
    steady = len(inventory.current) - len(first) - len(rows)
    rest = [f"Unchanged in status and findings: {counted(steady, 'model')}."] * bool(steady)
    rest += [f"There is no earlier report of {listed(first, 8)}."] * bool(first)
    columns = [Column("Model"), Column("Since"), Column("Was", "light"), Column("Now", "light")]
    table = Table(
        "Changes since each model's previous report", [*columns, Column("What moved")], rows
    )
    text = Text(" ".join(rest) or "Every model with a current report has changed.")
    return Section("changes", [table] * bool(rows) + [text] * bool(rest or not rows))


def _severity_change(entry: Entry) -> int:
    """Above 0 if the status is worse than before, or below. An override counts if it is graver."""
    if not (last := entry.previous):
        return 0
    now = max(SEVERITY[entry.light.status], SEVERITY[entry.light.override])
    return now - max(SEVERITY[last.overall], SEVERITY[last.override])


def _review_changes(entry: Entry) -> str:
    """Sentences on the findings and the opinion that differ from the report before."""
    before, now = entry.previous and entry.previous.opinion, entry.commentary.opinion
    opinion = f"Opinion {before} to {now}." if before and now and before != now else ""
    return " ".join(filter(None, [sentences.moved_findings(entry), opinion]))


def _headline_change(entry: Entry) -> str:
    summary, last = entry.manifest.summary, entry.previous
    before, now = last.headline if last else None, summary.headline_value
    if before is None or now is None or (last and last.judged == summary.judged):
        return ""
    return f"{summary.headline.label} {show(before)} to {show(now)}."
