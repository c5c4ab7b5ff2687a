"""The kinds of model, and what follows from each."""

from dataclasses import dataclass, field
from typing import Literal

from reportlib.results import CHAPTERS

CREDIT_WORDS = {"row": "observation", "event": "default", "customer": "obligor"}
Kind = Literal["pd", "lifetime_pd", "lgd", "ccf"]


@dataclass(frozen=True)
class Traits:
    """What the reader, the report and the index need to know of a kind of model.

    Attributes
    ----------
    has_events
        Whether the outcome is yes or no. Otherwise it is an amount.
    notebook
        The built-in notebook that reports on it, unless the settings name another.
    chapters, required
        That notebook's chapters, as titles by name, and those that a green report needs.
    headline
        The metric that the index shows, and its label.
    words
        What its reports call a row, an event and a customer, unless the settings say otherwise.
    terms
        The summary's sentences on its figures, if they are not those of a PD.
    ecb_sections
        By chapter, the section of the ECB's instructions, if it is not that of a PD.
    """

    has_events: bool
    notebook: str
    chapters: dict[str, str]
    headline: tuple[str, str]
    required: tuple[str, ...] = ("ranking", "calibration", "drift")
    words: dict[str, str] = field(default_factory=CREDIT_WORDS.copy)
    terms: str = ""
    ecb_sections: dict[str, str] = field(default_factory=dict)


def _amount_traits(notebook: str, share: str, sample: str, t_test: str, gauc: str) -> Traits:
    return Traits(
        has_events=False,
        notebook=notebook,
        chapters={
            name: title
            for name, title in CHAPTERS.items()
            if name not in ("rating", "features", "estimation")
        },
        headline=("gauc", "gAUC"),
        words=CREDIT_WORDS | {"row": "facility"},
        terms=f"The {notebook.upper()} is the share of the {share}. The gAUC shows how well the "
        "estimates rank: 0.5 is chance and 1 is perfect. The PSI is 0 if nothing has moved since "
        "the reference.",
        ecb_sections={
            "data": f"{sample} Sample",
            "calibration": f"{t_test} Back-test (t-test)",
            "ranking": f"{gauc} Generalised AUC",
        },
    )


KINDS: dict[str, Traits] = {
    "pd": Traits(
        has_events=True,
        notebook="validation",
        chapters=CHAPTERS,
        headline=("gini", "Gini"),
    ),
    "lifetime_pd": Traits(
        has_events=True,
        notebook="lifetime",
        chapters={
            name: CHAPTERS[name]
            for name in ("data", "ranking", "calibration", "drift", "estimation")
        },
        headline=("gini", "Gini"),
    ),
    "lgd": _amount_traits("lgd", "exposure that a default loses", "2.6.1", "2.6.2.1", "2.6.3.1"),
    "ccf": _amount_traits(
        "ccf", "undrawn amount used before default", "2.9.1", "2.9.3.1", "2.9.4.1"
    ),
}
