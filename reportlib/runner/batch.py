"""One run: decide which planned reports are needed, build them, and publish each as it ends."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from reportlib.errors import InputError
from reportlib.runner.builder import Builder
from reportlib.runner.job import Built, Executed, Failed, Job
from reportlib.runner.plan import Planned
from reportlib.runner.result import RunResult
from reportlib.runner.watcher import Watcher
from reportlib.store import index
from reportlib.store.history import recall
from reportlib.store.outputs import NumberTakenError, Outputs
from reportlib.store.standing import LastRun, standings
from reportlib.store.versions import Version, latest, read_versions, version_folders


class Batch:
    """Takes each model's plans, and then gives a `RunResult` for every one.

    A plain version becomes its period's latest one if the batch `displaces`. A report recalls
    those for earlier periods, so a model's notebooks run in any order but are written up in turn.
    """

    def __init__(
        self, out: Path, builder: Builder, watcher: Watcher, *, displaces: bool = True
    ) -> None:
        self._outputs = Outputs(out)
        self._builder = builder
        self._watcher = watcher
        self._displaces = displaces
        self._results: dict[tuple[str, str], RunResult | None] = {}
        self._changed: dict[str, dict[str, list[str]] | None] = {}
        self._executed: dict[tuple[str, str], Job] = {}

    def add(self, plans: Sequence[Planned]) -> None:
        """Queue those of a model's reports that are missing, or whose inputs have changed."""
        needed: list[Planned] = []
        for planned in plans:
            origin = planned.job.origin
            self._results[origin.model, origin.period] = None
            if version := self._outputs.same(origin):
                self._succeed(version, is_new=False)
                continue
            job = replace(planned.job, number=self._outputs.next_number(origin))
            if job.earlier is None and (last := latest(self._outputs.versions(origin))):
                job = replace(job, earlier=last.manifest.summary.commentary_stamps)
            if not origin.what_if:
                job = replace(job, waits=True) if needed else self._recalling(job)
            needed.append(replace(planned, job=job))
        if needed:
            self._outputs.check_writable()
        try:
            self._builder.add(needed)
        except OSError as error:
            for planned in needed:
                self._fail(planned.job, Failed(f"The temporary folder cannot be used: {error}"))

    def refuse(self, model: str, error: InputError) -> None:
        """Record that a model has no report in this run, which does not stop the others."""
        self._record(RunResult(model, "", "refused", problem=str(error)))

    def track(self, model: str, changed: dict[str, list[str]] | None) -> None:
        """Let the index show how a model's run ends, and what has `changed`: None if refused."""
        self._changed[model] = changed

    def finish(self) -> list[RunResult]:
        """Build, publish and return every result. The index is updated even if interrupted."""
        self._watcher.building(len(self._builder))
        if len(self._builder):  # the index's template is compiled during the wait
            threading.Thread(target=index.draw, args=([],)).start()
        try:
            for job, result in self._builder.results(self._on_step):
                if isinstance(result, Built):
                    self._publish(job, result)
                elif isinstance(result, Executed):
                    ready = replace(job, waits=False, executed=result.notebook)
                    self._executed[job.origin.model, job.origin.period] = ready
                else:
                    self._fail(job, result)
                self._write_next(job.origin.model)
        finally:
            self._refresh_index()
        return [result for result in self._results.values() if result]

    def _write_next(self, model: str) -> None:
        """Queue the model's earliest unfinished report, if its notebook has been executed."""
        unfinished = [key for key, ended in self._results.items() if key[0] == model and not ended]
        if unfinished and (job := self._executed.pop(unfinished[0], None)):
            self._builder.again(self._recalling(job))

    def _recalling(self, job: Job) -> Job:
        """`job`, with the model's earlier records on its cover."""
        versions = read_versions(version_folders(self._outputs.folder / job.origin.model))
        previous, last_signed = recall(job.origin, versions, job.cover.headline[0])
        return replace(job, cover=replace(job.cover, previous=previous, last_signed=last_signed))

    def _refresh_index(self) -> None:
        failed = {r.model for r in self._results.values() if r and r.state == "failed"}
        try:
            for model, changed in self._changed.items():
                if changed is None:
                    self._outputs.note_refusal(model)
                else:
                    run = LastRun(stopped="failed" if model in failed else "", changed=changed)
                    self._outputs.note_run(model, run)
            self._outputs.refresh_index()
        except OSError as error:
            problem = f"It cannot be written, and may be out of date: {error.strerror or error}."
            self._results["", ""] = RunResult("The index", "", "failed", problem=problem)

    def _on_step(self, job: Job, step: str) -> None:
        self._watcher.step(f"{job.origin.model} {job.origin.period}: {step}")

    def _publish(self, job: Job, built: Built) -> None:
        try:
            files = built.files | job.recipe.archive
            version, is_new = self._outputs.publish(
                job.origin,
                built.summary,
                files,
                job.recipe.source,
                number=job.number,
                displaces=self._displaces,
            )
        except NumberTakenError:
            self._builder.again(replace(job, number=self._outputs.next_number(job.origin)))
        except OSError as error:
            cause = error.strerror or error
            self._fail(job, Failed(f"It cannot be written to {self._outputs.folder}: {cause}."))
        else:
            self._succeed(version, is_new=is_new)

    def _succeed(self, version: Version, *, is_new: bool) -> None:
        about = version.manifest
        if self._displaces and not is_new:
            self._outputs.make_latest(version)
        if standings([version])[0].place == "newer draft":
            self._watcher.note(f"{version.subpath} is a draft. The signed version stays current.")
        self._outputs.forget_failure(about)
        state: Literal["built", "unchanged"] = "built" if is_new else "unchanged"
        self._record(
            RunResult(about.model, about.period, state, version.folder, about.summary.overall)
        )

    def _fail(self, job: Job, failed: Failed) -> None:
        problem = failed.problem
        if failed.notebook and (kept := self._outputs.keep_failure(job.origin, failed.notebook)):
            problem += f"\nThe notebook, as far as it ran, is {kept}"
        self._record(RunResult(job.origin.model, job.origin.period, "failed", problem=problem))

    def _record(self, result: RunResult) -> None:
        self._results[result.model, result.period] = result
        self._watcher.ended(result)
