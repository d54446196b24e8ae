"""Score a lesson's declared exercises: observe in the sandbox, judge out here."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from grader.exercises.lesson import Lesson
from grader.exercises.marking import mark, points_for
from grader.exercises.recording import record_with_hidden, require_agreement
from grader.intake.repair import Repaired
from grader.kit.holds import hold_for
from grader.kit.judge import judge
from grader.kit.spec import Report
from grader.kit.trial import Attempt, Trial
from grader.kit.wording import show
from grader.results import ExerciseResult
from grader.sandbox.launch import Launcher
from grader.sandbox.session import Session
from grader.scoring.running import Transcript, held, program_of


class LessonScorer:
    """Holds what is worked out once a class. `score` may be called from several threads."""

    def __init__(self, lesson: Lesson, launcher: Launcher) -> None:
        self.lesson, self.launcher = lesson, launcher
        secret = lesson.course.secret()
        self.specs = {name: record_with_hidden(lesson, name, secret) for name in lesson.exercises}
        for spec in self.specs.values():
            require_agreement(lesson, spec)

    def score(
        self, work: Repaired, files: Mapping[str, bytes]
    ) -> tuple[dict[str, ExerciseResult], Transcript]:
        program = program_of(work, self.specs, files)
        start = partial(Session, self.launcher, files)
        trial = Trial(program, self.specs, start, work.saved.passed)
        glanced = trial.glance()
        sound = {name for name, attempt in glanced.items() if attempt.passed}
        marks = {n: mark(self.lesson, trial, n, glanced.get(n), sound) for n in self.specs}
        for name in marks.keys() & glanced.keys():
            if glanced[name].verdict.outcome == "timed_out":
                # A reference that stood in only for speed is nothing to tell the student of.
                sound |= {other for other in marks[name].stand_ins if marks[other].passed}
        return {
            name: self._result(name, work, marks[name], sound) for name in marks
        }, trial.transcript

    def _result(
        self, name: str, work: Repaired, attempt: Attempt, sound: set[str]
    ) -> ExerciseResult:
        spec, points = self.specs[name], self.lesson.points(name)
        verdict, cell = attempt.verdict, work.answers.get(name)
        # The cell that made the answer which counts, where that is not the one in its place.
        makers = [s for s in attempt.ran if s.own and name in s.statement.replaces]
        if makers and (made := work.cells[makers[-1].cell].cell) is not cell:
            cell = cell if makers[-1].statement.is_stub else made
        if cell and cell.syntax_error and not verdict.fraction:
            verdict = judge(spec, Report(halt="broken", detail=f"SyntaxError: {cell.syntax_error}"))
        unrecognised = verdict.outcome in ("wrong", "crashed") and not verdict.mistake
        result = ExerciseResult(
            verdict.outcome,
            points_for(self.lesson, name, attempt),
            points,
            verdict.mistake,
            verdict.message,
            verdict.example,
            cell.text if cell else "",
            _behaviour(attempt.report) if unrecognised else "",
            tuple(other for other in attempt.stand_ins if other not in sound),
        )
        hold = hold_for(spec, attempt, work.saved) if points else None
        if hold is None:
            return result
        return replace(held(result, hold), saved_check=work.saved.checks.get(name, ""))


def _behaviour(report: Report) -> str:
    seen = [report.halt, *(each.error or show(each.value) for each in report.observations)]
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:12]
