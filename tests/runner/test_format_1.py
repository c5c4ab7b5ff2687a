import json
import shutil
import zipfile
from pathlib import Path

import pytest

from reportlib.config import load_setups
from reportlib.runner.outdated import changed_inputs
from reportlib.runner.plan import read_book, read_recipe
from reportlib.store import manifest
from reportlib.store.diff import compare
from reportlib.store.index import index_of
from reportlib.store.versions import open_version
from tests.projects import open_in_jupyter

STORED = Path(__file__).parent / "format_1"


@pytest.fixture
def version(tmp_path):
    return shutil.copytree(STORED, tmp_path / "released") / "outputs/m/2023-06/v1"


def rewrite(version, edit):
    """Change the stored manifest, and give it the checksum that the release would have."""
    fields = json.loads((version / "manifest.json").read_bytes())
    del fields["checksum"]
    edit(fields)
    text = json.dumps(fields | {"checksum": manifest.digest(fields)}, indent=1)
    (version / "manifest.json").write_bytes(f"{text}\n".encode())


def test_it_opens_in_the_shape_of_today(version):
    stored = json.loads((version / "manifest.json").read_bytes())
    opened = open_version(version).manifest
    assert opened.format == 1 < manifest.FORMAT
    assert opened.summary.hash_to_sign == stored["summary"]["results_digest"]
    assert opened.summary.draft and opened.settings["model"]["kind"] == "pd"


def test_its_gini_becomes_the_headline_of_the_index(version):
    ginis = {"reference_gini": 0.5, "gini": [["2023-06", 0.375]]}
    rewrite(version, lambda fields: fields["summary"].update(ginis))
    page = index_of(version.parents[2]).decode()
    assert "Gini by period" in page and 'data-sort="0.375"' in page and 'data-sort="-0.125"' in page


def test_one_that_lacks_a_field_is_damaged(version, command):
    rewrite(version, lambda fields: fields["summary"].pop("gini"))
    ran = command("verify", version)
    assert ran.code == 1 and "manifest.json was changed" in ran.err


def test_it_verifies_reruns_and_bundles_and_is_never_rewritten(version, command, tmp_path):
    before = (version / "manifest.json").read_bytes()
    assert command("verify", version).code == 0
    ran = command("rerun", version, "--set", "policy.min_events=5")
    assert ran.code == 0, ran.err
    what_if = version.with_name("v2")
    assert open_version(what_if).manifest.format == 2
    assert "policy.min_events" in command("diff", version, what_if).out
    index = (version.parents[2] / "index.html").read_text(encoding="utf-8")
    assert "m/2023-06/v1/" in index and "m/2023-06/v2/" in index and "leaves out" not in index

    assert command("bundle", version, what_if, "--out", tmp_path / "a.zip").code == 0
    with zipfile.ZipFile(tmp_path / "a.zip") as bundle:
        assert bundle.read("m/2023-06/v1/manifest.json") == before
    assert (version / "manifest.json").read_bytes() == before


def test_the_same_settings_do_not_differ_between_formats(version, project):
    """Format 1 has no `kind`, and names the notebook that is now left to the kind."""
    rewrite(version, lambda fields: fields["settings"]["model"].update(notebook="validation"))
    project.config = version.parents[3] / "validation.toml"
    text = project.config.read_text(encoding="utf-8")
    project.config.write_text(text.replace('notebook = "short.ipynb"', ""), encoding="utf-8")
    today = project.publish()
    assert today.manifest.settings["model"]["notebook"] == ""
    changes = compare(version, today.folder).inputs
    assert changes and not [change for change in changes if change.kind in ("settings", "data")]


def test_it_is_intact_after_jupyter_has_opened_it(version, command, tmp_path):
    published = (version / "report.ipynb").read_bytes()
    open_in_jupyter(version)
    assert command("verify", version).code == 0
    assert command("bundle", version, "--out", tmp_path / "a.zip").code == 0
    with zipfile.ZipFile(tmp_path / "a.zip") as bundle:
        assert bundle.read("m/2023-06/v1/report.ipynb") == published
    open_in_jupyter(version, lambda notebook: notebook.cells.pop())
    assert "report.ipynb was changed" in command("verify", version).err


def test_its_rows_are_not_taken_for_changed_and_changed_ones_are(version, command):
    """Format 1 hashed the rows in the order of the file."""
    config = version.parents[3] / "validation.toml"
    shutil.copy(version / "report.ipynb", config.with_name("short.ipynb"))
    (setup,) = load_setups(config)
    recipe, stored = read_recipe(setup), [open_version(version)]
    assert "data" not in str(changed_inputs(recipe, read_book(recipe), stored))
    data = setup.locate(setup.model.data)
    data.write_text("".join(data.read_text("utf-8").splitlines(keepends=True)[:-1]), "utf-8")
    assert "data" in str(changed_inputs(recipe, read_book(recipe), stored))
    assert "has changed" in command("rerun", version).err
