"""What follows from a scorecard's settings: `decision`, `scaling`, `bins` and `protected`."""

from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from reportlib.config.kinds import Traits
from reportlib.config.sources import folded
from reportlib.errors import nearest

if TYPE_CHECKING:
    from reportlib.config.model import Model

NOTEBOOK = "scorecard"
SETTINGS = ("decision", "scaling", "bins", "protected")
MAX_BINS = 50
CHAPTERS = {
    "decisions": "Decisions",
    "cutoff": "Choice of cut-off",
    "characteristics": "Characteristics",
    "fairness": "Protected groups",
}
_WORDS = {"row": "application", "customer": "applicant"}


def is_scorecard(model: "Model") -> bool:
    """Whether its report is to have a scorecard's chapters."""
    return model.notebook == NOTEBOOK or any(getattr(model, key) for key in SETTINGS)


def scorecard_traits(model: "Model", traits: Traits) -> Traits:
    """The `traits` of the model's kind, with a scorecard's notebook and chapters if it is one."""
    if not is_scorecard(model):
        return traits
    words = traits.words | (_WORDS if model.decision else {})
    return replace(traits, notebook=NOTEBOOK, chapters=traits.chapters | CHAPTERS, words=words)


def unused_limits(model: "Model") -> set[str]:
    """The limits of a scorecard on which this model has no test."""
    has_cutoff = model.cutoff is not None
    applies = {
        "approval_shift": model.decision,
        "override_rise": model.decision and has_cutoff,
        "low_side_overrides": model.decision and has_cutoff,
        "adverse_impact": model.protected and (model.decision or has_cutoff),
    }
    return {name for name, is_used in applies.items() if not is_used}


def expected_chapters(model: "Model") -> list[str]:
    """The chapters that a green report on this scorecard must have."""
    settings = {"decisions": model.decision, "fairness": model.protected}
    return [chapter for chapter, setting in settings.items() if setting]


def scorecard_conflicts(model: "Model") -> list[str]:
    """A message for each of these settings that does not fit the others."""
    if is_scorecard(model) and model.kind != "pd":
        return [f'{", ".join(SETTINGS)} and the scorecard notebook need kind = "pd".']
    problems = []
    if model.scaling and model.score_kind != "higher_is_safer":
        problems.append(
            "scaling is for points that rise with the odds of good to bad. Set score_kind to "
            '"higher_is_safer", or remove it.'
        )
    taken = {folded(name) for name in (model.target, model.score, model.id, model.period) if name}
    if model.decision and folded(model.decision) in taken | {*map(folded, model.features)}:
        problems.append(
            f"decision needs a column of its own, but {model.decision!r} is the target, score, id, "
            "period or a feature too."
        )
    problems += [
        f"protected names {name!r}, which is the target, score, id, period or decision. Remove it."
        for name in model.protected
        if folded(name) in taken | {folded(model.decision or "")}
    ]
    return problems + _bin_conflicts(model)


def _bin_conflicts(model: "Model") -> list[str]:
    problems, others = [], {*map(folded, model.categorical), folded(model.grade or "")}
    numeric = [name for name in (*model.features, model.score) if folded(name) not in others]
    for name, edges in model.bins.items():
        if name not in numeric:
            hint = nearest(name, numeric)
            problems.append(f"bins names {name!r}, which is no numeric feature or score. {hint}")
        if not (0 < len(edges) < MAX_BINS and all(a < b for a, b in pairwise(edges))):
            problems.append(
                f"the bins of {name!r} must be 1 to {MAX_BINS - 1} inner edges in rising order, "
                "such as [20000, 40000]."
            )
    return problems
