from dataclasses import replace

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from reportlib.checks import Gap, Rule, judge, overall
from reportlib.config import Limit, Policy
from reportlib.findings import finding, gist, simes, untested
from reportlib.results import Finding, Measure

LIMIT = Limit(amber=0.1, red=0.2)


def check(size, error, policy=None, name="", **rule):
    gap = Gap.normal(size, error, count=100)
    return judge(Measure("m"), gap, Rule(LIMIT, **rule), policy or Policy(), name=name)


@pytest.mark.parametrize(
    ("size", "error", "status"),
    [
        (0.05, 0.001, "green"),
        (0.0, 0.12, "green"),
        (0.0, 0.122, "not_assessable"),
        (0.5, 0.31, "not_assessable"),
        (0.5, 0.30, "amber"),
        (0.5, 0.21, "red"),
        (0.15, 0.001, "amber"),
        (float("nan"), 0.1, "not_assessable"),
    ],
)
def test_every_colour_needs_evidence_at_the_policys_p_value(size, error, status):
    found = check(size, error)
    assert found.status == found.measure.status == status


@pytest.mark.parametrize("error", [0.01, 0.05, 0.1, 0.5])
def test_a_truth_at_the_red_limit_is_green_at_most_one_time_in_twenty(error):
    sizes = np.quantile(np.random.default_rng(0).normal(0.2, error, 10**6), np.arange(1, 500) / 500)
    assert np.mean([check(size, error).status == "green" for size in sizes]) <= 0.051


def test_the_events_that_are_asked_for_settle_it():
    assert check(0, 0.2).measure.reason.endswith("About 170 more events would settle it.")
    lights = [check(0, 0.2 * (100 / events) ** 0.5).status for events in (260, 280)]
    assert lights == ["not_assessable", "green"]


def test_the_joint_p_value_is_the_least_of_benjamini_and_hochbergs():
    checks = [check(size, 0.1) for size in np.random.default_rng(0).uniform(0, 0.3, 12)]
    adjusted = multipletests([each.p_value for each in checks], method="fdr_bh")[1]
    assert simes(checks, 12) == pytest.approx(adjusted.min())


@pytest.mark.parametrize(("multiplicity", "status"), [("simes", "green"), ("none", "amber")])
def test_multiplicity_is_allowed_for_in_the_open(multiplicity, status):
    policy = Policy(multiplicity=multiplicity)
    checks = [check(0.11 * (k == 0), 0.05, policy, f"G{k}") for k in range(20)]
    found = finding("Grades", checks, noun="grade")
    assert (checks[0].status, found.status) == ("amber", status)
    assert found.text.startswith("1 of 20 grades fails")
    assert ("chance would give 1" in found.text) == (multiplicity == "simes")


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


def test_the_gist_says_what_raised_the_finding():
    sound, failed = check(0, 0.01), replace(check(0.5, 0.01), name="St. Ives (a): b", detail="9%")
    assert gist(finding("T", [sound, failed], "Each is tested.", noun="segment")) == (
        "1 of 2 segments fails: St. Ives (a): b (9%)."
    )
    assert gist(finding("T", [sound], "It is 0.5.", latest=[failed])) == (
        "St. Ives (a): b stands out: 9%."
    )
    assert gist(finding("T", [sound, failed], "In St. Ives the slope is 1. That is right.")) == (
        "In St. Ives the slope is 1; the gap is past the red limit of 20%."
    )


def test_a_p_value_that_fails_only_among_many_is_not_said_to_miss_the_level():
    others = [check(0, 0.01) for _ in range(50)]
    verdict = finding("T", [check(0, 0.01)], latest=others, recent=[check(0.33, 0.1, name="C")])
    assert "(p < 0.001), but that is too little for a finding among so many tests" in verdict.text


def test_very_many_reasons_for_inconclusive_checks_are_one_note():
    checks = [check(0, 0.2 * 1.1**k, name=f"G{k}") for k in range(40)]
    assert len(untested("Grades", checks[:10])) == 10
    (note,) = untested("Grades", checks)
    assert note.text.startswith("40 are inconclusive")
