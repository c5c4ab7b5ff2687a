"""One zip of chosen reports, with their index and checksums."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from reportlib.errors import InputError, nearest
from reportlib.store import index, manifest
from reportlib.store.standing import Standing
from reportlib.store.versions import (
    Version,
    currents,
    in_time_order,
    is_version,
    open_intact,
    read_versions,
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
    versions.sort(key=in_time_order)
    chosen = {v.subpath: v for text in periods or ["all"] for v in _in_period(text, versions)}
    return sorted((open_intact(v.folder.resolve()) for v in chosen.values()), key=in_time_order)


def write_bundle(entries: Sequence[Standing], target: Path) -> None:
    """Write a new zip. It holds what the versions' manifests list, and nothing added since."""
    refuse_inside_version(target)
    if target.exists():
        raise InputError(f"{target} exists and is left as it is. Name another with --out.")
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as bundle:
            sums = [_add(bundle, index.FILE, index.draw(entries))]
            sums += [
                _add(bundle, f"{entry.version.subpath}/{name}", content)
                for entry in entries
                for name, content in _files(entry.version)
            ]
            _add(bundle, CHECKSUMS, "".join(sums).encode())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _files(version: Version) -> Iterator[tuple[str, bytes]]:
    yield manifest.FILE, (version.folder / manifest.FILE).read_bytes()
    for name in version.manifest.files:
        if (content := version.published(name)) is None:
            raise manifest.DamagedError(f"{version.folder / name} was changed. Restore it.")
        yield name, content


def _versions_at(folder: Path) -> list[Version]:
    if is_version(folder):
        return [open_intact(folder)]
    folders = version_folders(folder)
    versions = read_versions(folders)
    for unread in sorted({*folders} - {version.folder for version in versions}):
        open_intact(unread)  # which says why: it may be the current one
    return currents(versions)


def _in_period(text: str, versions: list[Version]) -> list[Version]:
    """Of `versions` in time order. The ends of a range are periods that some report is for."""
    if text == "all":
        return versions
    if text == "latest":
        return list({version.manifest.model: version for version in versions}.values())
    positions = {v.manifest.period: in_time_order(v)[1:3] for v in versions}
    first, is_range, last = text.partition("..")
    for label in filter(None, (first, last)):
        if label not in positions:
            raise InputError(f"There is no report for {label!r}. {nearest(label, positions)}")
    if not is_range:
        return [version for version in versions if version.manifest.period == text]
    low = positions.get(first, min(positions.values()))
    high = positions.get(last, max(positions.values()))
    if low > high:
        raise InputError(f"{text} runs backwards. Write {last}..{first}.")
    return [v for v in versions if low <= positions[v.manifest.period] <= high]


def _add(bundle: zipfile.ZipFile, name: str, content: bytes) -> str:
    """Add a file that anyone may read, and give its line for `sha256sum --check`."""
    bundle.writestr(name, content)
    bundle.getinfo(name).external_attr = 0o100644 << 16
    return f"{manifest.sha256(content)}  {name}\n"
