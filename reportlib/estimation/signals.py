"""DriftSignal: regress the reference chunks' realised metrics on their drift signals."""

from contextlib import suppress
from copy import deepcopy
from typing import Any, Literal, Protocol

import numpy as np

from reportlib.drift.domain import fit_domain
from reportlib.drift.draws import sample_rows
from reportlib.drift.reconstruction import fit_pca
from reportlib.drift.univariate import fit_baseline
from reportlib.errors import UndefinedError
from reportlib.estimation.expected import METRICS, ScoredRows, realised_metrics
from reportlib.estimation.reference import Reference
from reportlib.formats import counted
from reportlib.metrics.inputs import Floats, Integers

Signals = Literal["univariate", "multivariate", "both"]

MIN_CHUNKS = 4
CHUNK_ROWS = 200, 2_000  # a chunk is as large as the first period, within these limits
_BASELINE_CAP = 10_000
_MAX_DEVIATIONS = 3.0


class Regressor(Protocol):
    """Anything with scikit-learn's `fit` and `predict`."""

    def fit(self, X: Floats, y: Floats, /) -> Any: ...

    def predict(self, X: Floats, /) -> Any: ...


class Ridge:
    """Linear regression on standardised signals, which may well outnumber the chunks."""

    def fit(self, X: Floats, y: Floats, /) -> None:
        """Fit with a penalty equal to the number of signals."""
        self.centre, self.mean = X.mean(axis=0), y.mean()
        deviation = X.std(axis=0)
        self.scale = np.where(deviation > 1e-12, deviation, np.inf)
        scaled = (X - self.centre) / self.scale
        kernel = np.einsum("ik,jk->ij", scaled, scaled) + X.shape[1] * np.eye(len(y))
        self.slopes = np.einsum("ik,i->k", scaled, np.linalg.solve(kernel, y - self.mean))

    def predict(self, X: Floats, /) -> Floats:
        """The fitted line, which is not followed far beyond the signals that it was fitted on."""
        scaled = np.clip((X - self.centre) / self.scale, -_MAX_DEVIATIONS, _MAX_DEVIATIONS)
        return self.mean + np.einsum("ik,k->i", scaled, self.slopes)


def chunk_rows_for(first_period_rows: int) -> int:
    """The size of the reference's chunks, if the caller sets none."""
    return int(np.clip(first_period_rows, *CHUNK_ROWS))


class SignalModel:
    """One regressor for each metric, fitted on up to `max_chunks` chunks of the reference."""

    def __init__(
        self,
        reference: Reference,
        metrics: list[int],
        chunk_rows: int,
        *,
        signals: Signals,
        regressor: Regressor | None = None,
        max_chunks: int = 60,
    ) -> None:
        rows, self.reference, self.chunk_rows = reference.rows, reference, chunk_rows
        n_chunks = rows.score.size // chunk_rows
        if n_chunks < MIN_CHUNKS:
            raise UndefinedError(
                f"The reference makes {counted(n_chunks, 'chunk')} of "
                f"{counted(chunk_rows, 'row')}, and this method needs {MIN_CHUNKS}."
            )
        firsts = np.linspace(0, n_chunks - 1, min(n_chunks, max_chunks)).astype(int) * chunk_rows
        chunks = firsts[:, None] + np.arange(chunk_rows)
        of_base = self._at_most(rows, _BASELINE_CAP)
        drawn = rows.take(np.append(chunks, of_base), reference.features)  # one read of each column

        self.baselines, self.pca = [], None
        self.with_domain = signals != "univariate"
        if signals != "multivariate":
            base = drawn.take(chunks.size + np.arange(of_base.size), reference.features)
            self.baselines = [fit_baseline(c, base.design) for c in self._columns(base)]
        if self.with_domain:
            with suppress(UndefinedError):  # one feature has no components to drop
                self.pca = fit_pca(rows.frame, reference.features, rows.design, seed=reference.seed)

        table, realised = [], []
        for position, picked in enumerate(chunks):
            chunk = drawn.take(position * chunk_rows + np.arange(chunk_rows), reference.features)
            table.append(self._signals(chunk))
            realised.append(realised_metrics(chunk, reference.y[picked], reference.cutoff))
        self.regressors = {}
        for metric in metrics:
            values = np.array(realised)[:, metric]
            if np.count_nonzero(usable := np.isfinite(values)) >= MIN_CHUNKS:
                self.regressors[metric] = Ridge() if regressor is None else deepcopy(regressor)
                self.regressors[metric].fit(np.array(table)[usable], values[usable])

    def predict(self, rows: ScoredRows) -> Floats:
        """Each of `METRICS` for a period, NaN where no regressor was fitted."""
        # Distances shrink as samples grow, so a large period is measured on a chunk's worth.
        chunk = rows.take(self._at_most(rows, self.chunk_rows), self.reference.features)
        signals = self._signals(chunk)[None]
        values = np.full(len(METRICS), np.nan)
        for metric, regressor in self.regressors.items():
            values[metric] = np.ravel(regressor.predict(signals))[0]
        return values

    def _at_most(self, rows: ScoredRows, cap: int) -> Integers:
        return np.sort(sample_rows(rows.score.size, cap, self.reference.seed))

    def _columns(self, rows: ScoredRows) -> list[Any]:
        return [rows.score, *(rows.frame[name] for name in self.reference.features)]

    def _signals(self, rows: ScoredRows) -> Floats:
        values: list[float] = []
        for baseline, column in zip(self.baselines, self._columns(rows), strict=False):
            values += baseline.distances(column, rows.design)
        if self.pca:
            values.append(self.pca.compare(rows.frame, rows.design).error)
        if self.with_domain:
            values.append(fit_domain(self.reference.domain, rows.frame, rows.design).auc)
        return np.nan_to_num(values)
