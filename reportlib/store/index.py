"""index.html: every model and period at a glance, drawn without opening a report."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from reportlib.checks import SEVERITY
from reportlib.config.commentary import OPINIONS
from reportlib.formats import show
from reportlib.render.environment import environment
from reportlib.resources import TEMPLATES
from reportlib.store.manifest import Headline, Summary
from reportlib.store.standing import LAST_RUN, Standing, read_last_run, standings
from reportlib.store.versions import Version, in_time_order, read_outputs

FILE = "index.html"
RECENT_PERIODS = 8
TREND_WIDTH, TREND_HEIGHT = 120, 32
_MIN_TREND_SPAN = 0.2  # every trend is drawn at least this tall, so that noise looks flat
_TITLE = b"<title>Model inventory</title>"


@dataclass(frozen=True)
class _Trend:
    """A small chart of the headline metric, in pixels. `reference` is the height of its line."""

    points: list[tuple[float, float]]
    reference: float | None


@dataclass(frozen=True)
class _Model:
    """A model's current versions in time order, and its latest headline `value` in `period`.

    A model whose last run gave no report is out of date in its `latest`.
    """

    standings: list[Standing]
    latest: Standing
    summary: Summary
    period: str
    value: float | None
    change: float | None
    trend: _Trend | None


def index_of(out: Path) -> bytes:
    """The index of a folder of outputs."""
    found, unread = read_outputs(out)
    reported = {version.manifest.model for version in found if not version.manifest.what_if}
    runs = {path.parent.name: read_last_run(path.parent) for path in out.glob(f"*/{LAST_RUN}")}
    return draw(
        standings(found),
        sorted(folder.relative_to(out).as_posix() for folder in unread),
        sorted(name for name, run in runs.items() if run.stopped and name not in reported),
    )


def is_index(path: Path) -> bool:
    """Whether the file is a page that `draw` made."""
    return path.is_file() and _TITLE in path.read_bytes()


def draw(
    entries: Sequence[Standing], unlisted: Sequence[str] = (), unreported: Sequence[str] = ()
) -> bytes:
    """A page that links to `entries`. It names the `unlisted` folders and `unreported` models."""
    newest_first = sorted(entries, key=lambda entry: in_time_order(entry.version), reverse=True)
    by_model: dict[str, list[Standing]] = {}
    for entry in reversed(newest_first):
        if entry.place == "current":
            by_model.setdefault(entry.version.manifest.model, []).append(entry)
    models = sorted(map(_model, by_model.values()), key=_worst_first)
    manifests = [entry.version.manifest for entry in entries]
    shown = [entry.version.manifest for own in by_model.values() for entry in own] or manifests
    script = (TEMPLATES / "index" / "index.js").read_text(encoding="utf-8")
    page = environment().get_template("index/index.html.j2")
    return page.render(
        models=models,
        without_current=len({about.model for about in manifests} - by_model.keys()),
        metric_labels={model.summary.headline.label for model in models},
        counts=Counter(model.latest.status for model in models),
        recent_periods=RECENT_PERIODS,
        entries=sorted(newest_first, key=lambda entry: entry.version.manifest.model),
        unlisted=unlisted,
        unreported=unreported,
        institutions=sorted({about.settings["report"]["institution"] for about in shown} - {""}),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        link=_link,
        show=show,
        opinions=OPINIONS,
        severity=_severity,
        trend_size=(TREND_WIDTH, TREND_HEIGHT),
    ).encode(errors="backslashreplace")


def _link(version: Version, name: str = "") -> str:
    """The address of one of a version's files. The fragment makes a page show its link back."""
    name = name or version.main_file
    fragment = "#page_from_index" if name == "report.html" else ""
    return quote(f"{version.subpath}/{name}") + fragment


def _model(entries: list[Standing]) -> _Model:
    latest = entries[-1]
    if stopped := latest.last_run.sentence:
        latest = replace(latest, outdated=[stopped, *latest.outdated])
    summary = latest.version.manifest.summary
    headline = summary.headline
    period, value = headline.window or (summary.judged or "", summary.headline_value)
    reference = headline.reference
    change = None if value is None or reference is None else value - reference
    return _Model(entries, latest, summary, period, value, change, _trend(headline))


def _severity(entry: Standing) -> int:
    """The worse of its own and its newer draft's. One that is out of date never ranks as green."""
    versions = [each.version for each in (entry, entry.newer_draft) if each]
    floor = SEVERITY["not_assessable" if entry.outdated else None]
    return max(floor, *(version.manifest.severity for version in versions))


def _worst_first(model: _Model) -> tuple[int, float]:
    return -_severity(model.latest), model.change or 0


def _trend(headline: Headline) -> _Trend | None:
    values = [value for _, value in headline.by_period]
    if not values:
        return None
    reference = headline.reference
    drawn = values if reference is None else [*values, reference]
    middle, span = (max(drawn) + min(drawn)) / 2, max(max(drawn) - min(drawn), _MIN_TREND_SPAN)
    step = (TREND_WIDTH - 8) / max(len(values) - 1, 1)

    def height(value: float) -> float:
        return round(TREND_HEIGHT / 2 - (value - middle) / span * (TREND_HEIGHT - 8), 1)

    points = [(round(4 + i * step, 1), height(value)) for i, value in enumerate(values)]
    return _Trend(points, None if reference is None else height(reference))
