"""One zip of chosen reports, with their index and checksums."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from reportlib.errors import InputError, nearest
from reportlib.formats import counted
from reportlib.pack import index, manifest
from reportlib.pack.versions import (
    Version,
    currents,
    is_version,
    open_intact,
    refuse_inside_version,
    version_folders,
)

CHECKSUMS = "SHA256SUMS"


def choose(folders: Sequence[Path], models: Sequence[str], periods: Sequence[str]) -> list[Version]:
    """The versions that `folders` name, and the current ones below any other folder.

    `models` and `periods` narrow the choice. A period is a label, "A..B", "all" or "latest".
    """
    versions = [version for folder in folders for version in _versions_at(folder)]
    if not versions:
        raise InputError(f"There is no report in {', '.join(map(str, folders))}.")
    known = dict.fromkeys(version.manifest.model for version in versions)
    for name in models:
        if name not in known:
            raise InputError(f"There is no report of a model {name!r}. {nearest(name, known)}")
    versions = [v for v in versions if not models or v.manifest.model in models]
    versions.sort(key=index.in_time_order)
    chosen = {v.place: v for text in periods or ["all"] for v in _in_period(text, versions)}
    return sorted(chosen.values(), key=index.in_time_order)


def write_bundle(versions: Sequence[Version], target: Path) -> None:
    """Write a new zip. It holds what the versions' manifests list, and nothing added since."""
    refuse_inside_version(target)
    if target.exists():
        raise InputError(f"{target} exists and is left as it is. Name another with --out.")
    plain = {(v.manifest.model, v.manifest.period): v for v in versions if not v.manifest.what_if}
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as bundle:
            sums = [_add(bundle, index.FILE, index.draw(versions, list(plain.values())))]
            sums += [
                _add(bundle, f"{version.place}/{name}", (version.folder / name).read_bytes())
                for version in versions
                for name in (manifest.FILE, *version.manifest.files)
            ]
            _add(bundle, CHECKSUMS, "".join(sums).encode())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _versions_at(folder: Path) -> list[Version]:
    if is_version(folder):
        return [open_intact(folder)]
    return currents([open_intact(version) for version in version_folders(folder)])


def _in_period(text: str, versions: list[Version]) -> list[Version]:
    if text == "all":
        return versions
    by_model: dict[str, list[Version]] = {}
    for version in versions:
        by_model.setdefault(version.manifest.model, []).append(version)
    first, is_range, last = text.partition("..")
    chosen = []
    for own in by_model.values():
        places = {v.manifest.period: v.manifest.period_position for v in own}
        places |= {"latest": max(places.values())}
        low = places.get(first) if first else min(places.values())
        high = places.get((last or "latest") if is_range else first)
        if low is not None and high is not None:
            chosen += [v for v in own if low <= v.manifest.period_position <= high]
    if not chosen:
        labels = dict.fromkeys(version.manifest.period for version in versions)
        raise InputError(
            f"None of {counted(len(versions), 'report')} is for {text!r}. " + nearest(text, labels)
        )
    return chosen


def _add(bundle: zipfile.ZipFile, name: str, content: bytes) -> str:
    """Add a file that anyone may read, and give its line for `sha256sum --check`."""
    bundle.writestr(name, content)
    bundle.getinfo(name).external_attr = 0o100644 << 16
    return f"{manifest.sha256(content)}  {name}\n"
