"""The tests that a model's settings ask for, which a copy of a notebook may have no cell for."""

from reportlib.config import Model
from reportlib.results import Finding


def requested_tests(model: Model) -> dict[str, Finding]:
    """By a chapter's call, the finding that stands for it in a report whose notebook lacks it.

    One that could have raised a light is required, so that the report is not green without it.
    """
    has_exclusions = bool(model.outdated or model.deficient or model.transferred)
    tests = [  # the call, its title, the setting that asks for it, and whether it has lights
        ("data.annual_cohort", "Annual cohort", "cohort_month", has_exclusions),
        ("ranking.at_cutoff", "Figures at the cut-off", "cutoff", False),
        ("scorecard.fitted_scaling", "Points and odds", "scaling", False),
        ("rating.master_scale", "Back-test by grade", "master_scale", True),
        ("rating.overrides", "Outcomes of overrides", "grade_before_override", True),
        ("rating.capital", "Effect on capital", "asset_class", False),
    ]
    if model.kind == "lifetime_pd":
        tests = [
            ("lifetime.gini_by_horizon", "Ranking by horizon", "horizons", True),
            ("lifetime.against_outcomes", "Cumulative PD by horizon", "horizons", True),
        ]
    return {
        call: Finding(
            title,
            "not_assessable",
            f"Not assessed: the setting {setting} asks for it, but the notebook has no cell "
            f"{call}(portfolio).",
            required=has_lights,
            gist="The notebook has no cell for tests that the settings ask for.",
        )
        for call, title, setting, has_lights in tests
        if getattr(model, setting) not in (None, {})
    }
