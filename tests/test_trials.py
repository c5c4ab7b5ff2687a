"""A few seeds of each trial with a known truth. `benchmarks/verdicts.py` runs many."""

from dataclasses import replace

import pytest

from benchmarks.trials import TRIALS
from benchmarks.verdicts import run_trial

# Too large for a quick test, or known to pass as green: docs/methods/verdicts.md says why.
LEFT_OUT = {"rate_3000", "gini_3000", "sound_3000", "rescored_to_1"}


@pytest.mark.parametrize("name", [name for name in TRIALS if name not in LEFT_OUT])
def test_the_verdict_is_right(name):
    trial = TRIALS[name]
    if name != "sound":  # features take most of the time
        settings = trial.book.settings | {"features": None, "challengers": None}
        trial = replace(trial, book=replace(trial.book, settings=settings))
    tally = run_trial(trial, (0, 1))
    if trial.is_sound and tally.right == 1:  # up to one run in eight may be a false alarm
        assert run_trial(trial, range(2, 8)).right >= 5
    else:
        assert tally.right == 2, tally
