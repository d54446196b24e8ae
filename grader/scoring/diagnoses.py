"""Have the kit explain a failing answer, in a fork of its own, once its mark is settled."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from grader.intake.notebook import Cell
from grader.kit.judge import Verdict
from grader.kit.trial import Attempt, Trial
from grader.sandbox.launch import Launcher
from grader.sandbox.session import Session


class Diagnoses:
    """`supplied` are the lesson's own files. Students who wrote the same code share one run."""

    def __init__(self, launcher: Launcher, supplied: Collection[str]) -> None:
        self._launcher, self._supplied = launcher, set(supplied)
        self._known: dict[object, Verdict] = {}

    def of(
        self,
        trial: Trial,
        name: str,
        attempt: Attempt,
        cell: Cell | None,
        files: Mapping[str, bytes],
    ) -> Verdict:
        verdict, is_open = attempt.verdict, attempt.report.halt in ("", "timed_out")
        # With references standing in, whatever the fork said might be quoting one of them.
        if (
            attempt.passed
            or attempt.stand_ins
            or not is_open
            or trial.specs[name].kind == "question"
        ):
            return verdict
        code = [(step.statement.source, step.statement.lines) for step in attempt.ran if step.own]
        own_files = [(file, hash(raw)) for file, raw in files.items() if file not in self._supplied]
        key = name, verdict.message, *code, *own_files
        if key not in self._known:
            with Session(self._launcher, files) as session:
                trial.restore(session, name, attempt)
                self._known[key] = session.diagnose(name, cell.source if cell else "", verdict)
        found = self._known[key]
        return replace(verdict, mistake=found.mistake, message=found.message, line=found.line)
