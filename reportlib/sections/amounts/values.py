"""The realised values and the estimates of some rows."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from reportlib.checks import relative_gap
from reportlib.data import roles
from reportlib.data.sample import Sample
from reportlib.errors import UndefinedError
from reportlib.metrics.amounts import TTest, mean_of, t_test
from reportlib.metrics.design import Design
from reportlib.metrics.inputs import Floats


@dataclass(frozen=True, slots=True)
class Values:
    """The realised values and the estimates of some rows. Their `design` may be `by_exposure`."""

    realised: Floats
    estimated: Floats
    design: Design
    by_exposure: bool

    def mean(self, values: Floats) -> float:
        """The weighted mean of a column of these rows."""
        return mean_of(values, self.design)

    @property
    def size(self) -> float:
        """The number of independent rows that they are worth."""
        return self.design.effective_size(np.full(self.realised.size, True))

    @property
    def shortfall(self) -> float:
        """How far the realised mean is above the estimated, as a share of that."""
        return relative_gap(self.mean(self.realised), self.mean(self.estimated))

    def t_test(self) -> TTest | None:
        """The ECB's test, which takes the rows as independent, if it is defined."""
        with suppress(UndefinedError):
            return t_test(self.realised, self.estimated, replace(self.design, clusters=None))
        return None


def values_of(sample: Sample, by_exposure: bool = False, unknown: float = 0.0) -> Values:
    """The values of scored rows. An outcome that is open or empty is taken as `unknown`."""
    design = sample.design
    if by_exposure:
        amounts = sample[roles.EXPOSURE].fill_null(0).to_numpy()
        design = Design(amounts * design.row_weights(sample.n), "sampling", design.clusters)
    realised = sample[roles.TARGET].fill_null(unknown).to_numpy()
    return Values(realised, sample.score, design, by_exposure)
