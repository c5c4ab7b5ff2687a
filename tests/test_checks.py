import runpy
from pathlib import Path

import pytest

from reportlib.checks import Gap, Rule, judge, overall
from reportlib.config import Limit, Policy
from reportlib.results import Finding, Measure

LIMIT = Limit(amber=0.1, red=0.2)


@pytest.mark.parametrize(
    ("gap", "p_value", "tests", "status"),
    [
        (0.05, 0.0, 1, "green"),
        (0.5, 0.2, 1, "green"),
        (0.15, 0.0, 1, "amber"),
        (0.5, 0.002, 1, "amber"),
        (0.5, 0.002, 20, "green"),
        (0.5, 1e-6, 20, "red"),
        (float("nan"), 0.0, 1, "not_assessable"),
    ],
)
def test_a_light_needs_a_gap_and_evidence(gap, p_value, tests, status):
    check = judge(Measure("m"), Gap(gap, p_value), Rule(LIMIT, tests=tests), Policy())
    assert check.status == check.measure.status == status


@pytest.mark.parametrize(
    ("required", "other", "status"),
    [
        (["green", "green"], ["not_assessable", None], "green"),
        (["green", "not_assessable"], ["green"], "not_assessable"),
        (["not_assessable"], ["amber"], "amber"),
        (["amber"], ["red"], "red"),
        ([], ["green"], "not_assessable"),
    ],
)
def test_overall_is_green_only_if_all_that_is_required_is(required, other, status):
    findings = [Finding("", light, "", required=True) for light in required]
    assert overall(findings + [Finding("", light, "") for light in other]) == status


@pytest.fixture(scope="module")
def simulate():
    script = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "verdicts.py"))
    return lambda name, runs: script["simulate"](script["SCENARIOS"][name], 1000, runs)[0]


def test_a_sound_model_is_mostly_green(simulate):
    statuses = simulate("sound", 6) + simulate("snapshots", 6)
    assert statuses["green"] >= 9
    assert statuses["red"] == 0


@pytest.mark.parametrize("fault", ["halved", "fallen"])
def test_a_faulty_model_is_caught(simulate, fault):
    statuses = simulate(fault, 4)
    assert statuses["amber"] + statuses["red"] == 4
