"""index.html: every model and period at a glance, drawn from the manifests alone."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from reportlib.checks import SEVERITY
from reportlib.formats import show
from reportlib.render.environment import environment
from reportlib.resources import TEMPLATES
from reportlib.store.manifest import Headline, Summary
from reportlib.store.versions import Version, currents, read_versions, version_folders

FILE = "index.html"
TREND_WIDTH, TREND_HEIGHT = 120, 32
_MIN_TREND_SPAN = 0.2  # every trend is drawn at least this tall, so that noise looks flat
_FIRST_CHOICE = ("report.html", "report.pdf", "report.docx", "report.xlsx", "results.csv")


@dataclass(frozen=True)
class _Trend:
    """A small chart of the headline metric, in pixels. `reference` is the height of its line."""

    points: list[tuple[float, float]]
    reference: float | None


@dataclass(frozen=True)
class _Model:
    """A model's current versions in time order, and the latest report's headline `value`."""

    versions: list[Version]
    summary: Summary
    value: float | None
    change: float | None
    trend: _Trend | None

    @property
    def latest(self) -> Version:
        return self.versions[-1]


def index_of(out: Path) -> bytes:
    """The index of a folder of outputs."""
    folders = version_folders(out)
    found = [v for v in read_versions(folders) if v.folder == out / v.subpath]
    others = {*folders} - {version.folder for version in found}
    return draw(found, currents(found), sorted(f.relative_to(out).as_posix() for f in others))


def draw(
    versions: Sequence[Version], standing: Sequence[Version], unlisted: Sequence[str] = ()
) -> bytes:
    """A page that links to `versions`, of which `standing` give each period's status."""
    by_model: dict[str, list[Version]] = {}
    for version in sorted(standing, key=in_time_order):
        by_model.setdefault(version.manifest.model, []).append(version)
    models = sorted(map(_model, by_model.values()), key=_worst_first)
    newest_first = sorted(versions, key=in_time_order, reverse=True)
    script = (TEMPLATES / "index" / "index.js").read_text(encoding="utf-8")
    page = environment().get_template("index/index.html.j2")
    return page.render(
        models=models,
        metric_labels={model.summary.headline.label for model in models},
        counts=Counter(model.summary.overall for model in models),
        grids=_grids(models),
        versions=sorted(newest_first, key=lambda version: version.manifest.model),
        standing={version.subpath for version in standing},
        unlisted=unlisted,
        institutions=sorted(
            {v.manifest.settings["report"]["institution"] for v in standing} - {""}
        ),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        link=_link,
        show=show,
        severity=SEVERITY,
        trend_size=(TREND_WIDTH, TREND_HEIGHT),
    ).encode(errors="backslashreplace")


def in_time_order(version: Version) -> tuple[str, str, int, int]:
    """A key that sorts versions by model, period and number."""
    about = version.manifest
    return about.model, about.period_end, about.period_position, about.version


def _link(version: Version, name: str = "") -> str:
    name = name or next(name for name in _FIRST_CHOICE if name in version.manifest.files)
    return quote(f"{version.subpath}/{name}")


def _model(versions: list[Version]) -> _Model:
    summary = versions[-1].manifest.summary
    headline = summary.headline
    value, reference = dict(headline.by_period).get(summary.judged or ""), headline.reference
    change = None if value is None or reference is None else value - reference
    return _Model(versions, summary, value, change, _trend(headline))


def _worst_first(model: _Model) -> tuple[int, float]:
    return -SEVERITY[model.summary.overall], model.change or 0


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


def _grids(models: list[_Model]) -> list[tuple[list[str], list[list[Version | None]]]]:
    """For each kind of period: its labels from the latest back, and a row for each model."""
    kinds: dict[str, dict[str, dict[str, Version]]] = {}
    for version in (version for model in models for version in model.versions):
        about = version.manifest
        kinds.setdefault(about.period_kind, {}).setdefault(about.model, {})[about.period] = version
    grids = []
    for rows in kinds.values():
        found = [version for row in rows.values() for version in row.values()]
        found.sort(key=lambda version: in_time_order(version)[1:], reverse=True)
        labels = list(dict.fromkeys(version.manifest.period for version in found))
        grids.append((labels, [[row.get(label) for label in labels] for row in rows.values()]))
    return grids
