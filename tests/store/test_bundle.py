import hashlib
import re
import zipfile

import pytest


@pytest.fixture
def inventory(project):
    project.settings({"a": {}, "b": {}})
    for model, period in [("a", "2023-04"), ("a", "2023-05"), ("a", "2023-06"), ("b", "2023-05")]:
        project.publish(model, period)
    project.publish("a", overrides={"score": "challenger"})
    project.settings({"a": {}, "b": {"seed": 1}})
    project.publish("b", "2023-05")
    return project


def places(path):
    with zipfile.ZipFile(path) as bundle:
        return sorted({name.rpartition("/")[0] for name in bundle.namelist()} - {""})


def test_a_bundle_holds_the_current_versions_their_index_and_checksums(
    inventory, command, tmp_path
):
    (inventory.out / "a/2023-04/v1/loans.csv").write_bytes(b"left here by mistake")
    target, opened = tmp_path / "a.zip", tmp_path / "opened"
    assert command("bundle", inventory.out, "--out", target).code == 0
    assert places(target) == ["a/2023-04/v1", "a/2023-05/v1", "a/2023-06/v1", "b/2023-05/v2"]
    with zipfile.ZipFile(target) as bundle:
        bundle.extractall(opened)
        names = set(bundle.namelist())
    sums = [line.split("  ") for line in (opened / "SHA256SUMS").read_text("utf-8").splitlines()]
    assert {name for _, name in sums} == names - {"SHA256SUMS"}
    assert all(hashlib.sha256((opened / n).read_bytes()).hexdigest() == h for h, n in sums)
    links = set(re.findall(r'href="([^"#]+)["#]', (opened / "index.html").read_text("utf-8")))
    assert links and links <= names
    assert command("verify", opened).code == 0
    assert "exists" in command("bundle", inventory.out, "--out", target).err


def test_reports_are_chosen_by_folder_model_and_period(inventory, command, tmp_path):
    out = inventory.out
    choices = [
        ([out, "-p", "latest"], ["a/2023-06/v1", "b/2023-05/v2"]),
        ([out, "-m", "a", "-p", "..2023-05"], ["a/2023-04/v1", "a/2023-05/v1"]),
        ([out, "-p", "2023-05..2023-06"], ["a/2023-05/v1", "a/2023-06/v1", "b/2023-05/v2"]),
        ([out / "a/2023-06/v2", out / "b"], ["a/2023-06/v2", "b/2023-05/v2"]),
    ]
    for number, (arguments, expected) in enumerate(choices):
        assert command("bundle", *arguments, "--out", tmp_path / f"{number}.zip").code == 0
        assert places(tmp_path / f"{number}.zip") == expected


def test_a_wrong_choice_or_a_damaged_version_gives_no_bundle(inventory, command, tmp_path):
    bundle = ("bundle", inventory.out, "--out", tmp_path / "a.zip")
    assert command(*bundle, "-m", "c").code == command(*bundle, "-p", "2020-01").code == 2
    (inventory.out / "b/2023-05/v2/results.csv").write_bytes(b"")
    assert "results.csv was changed" in command(*bundle).err
    assert not list(tmp_path.glob("*a.zip*"))
    assert command(*bundle, "-m", "a").code == 0
