"""What sets the settings of an LGD or CCF model apart from those of a yes/no outcome."""

from typing import TYPE_CHECKING

from reportlib.config import irb
from reportlib.config.sources import folded
from reportlib.formats import listed

if TYPE_CHECKING:
    from reportlib.config.model import Model

# Such a model refuses these settings, and does not take them from [defaults].
NEED_EVENTS = (
    "event",
    "event_date",
    "exit_date",
    "philosophy",
    "estimation",
    "cutoff",
    "lgd",
    "overridden",
    "outdated",
    *irb.SETTINGS,
    *irb.COHORT_FLAGS,
    "decision",
    "scaling",
    "bins",
    "protected",
)


def amount_conflicts(model: "Model") -> list[str]:
    """A message for each setting that does not fit whether the outcome is an amount."""
    if model.traits.has_events:
        return ['resolved needs kind = "lgd".'] if model.resolved else []
    problems, fields = [], type(model).model_fields
    defaults = {name: fields[name].get_default(call_default_factory=True) for name in NEED_EVENTS}
    if unfit := [name for name in NEED_EVENTS if getattr(model, name) != defaults[name]]:
        problems.append(
            f'kind = "{model.kind}" has no use for {listed(unfit, len(unfit))}. Leave that out: '
            "target is the realised value, score the estimate, and grade the pool."
        )
    if model.score_kind == "higher_is_safer":
        problems.append("score is an estimate of the realised value. Leave score_kind out.")
    if model.outcomes and model.outcomes.unmatched == "no_event":
        problems.append("outcomes.unmatched would make up realised values. Leave it out.")
    others = (model.target, model.score, model.grade, *model.features, *model.segments)
    if model.resolved and folded(model.resolved) in {folded(name) for name in others if name}:
        problems.append("resolved needs a column of its own: the date on which a workout closed.")
    return problems
