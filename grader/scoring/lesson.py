"""Score a lesson's declared exercises: observe in the sandbox, judge out here."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from grader.exercises.lesson import Lesson
from grader.exercises.marking import mark, points_for
from grader.exercises.recording import record_with_hidden, require_agreement
from grader.intake.notebook import Cell
from grader.intake.repair import Repaired
from grader.kit.holds import hold_for
from grader.kit.judge import judge
from grader.kit.spec import Report
from grader.kit.trial import Attempt, Trial
from grader.kit.wording import show
from grader.results import ExerciseResult
from grader.sandbox.launch import Launcher
from grader.sandbox.session import Session
from grader.scoring.diagnoses import Diagnoses
from grader.scoring.running import Transcript, held, program_of


class LessonScorer:
    """Holds what is worked out once a class. `score` may be called from several threads."""

    def __init__(self, lesson: Lesson, launcher: Launcher) -> None:
        self.lesson, self.launcher = lesson, launcher
        secret = lesson.course.secret()
        self.specs = {name: record_with_hidden(lesson, name, secret) for name in lesson.exercises}
        self._diagnoses = Diagnoses(launcher, lesson.course.lesson_files(lesson.id).keys())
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
        results = {}
        for name, attempt in marks.items():
            hold = (
                hold_for(self.specs[name], attempt, work.saved)
                if self.lesson.points(name)
                else None
            )
            if not hold:
                verdict = self._diagnoses.of(
                    trial, name, attempt, _cell_of(name, work, attempt), files
                )
                attempt = replace(attempt, verdict=verdict)
            result = self._result(name, work, attempt, sound)
            saved_check = work.saved.checks.get(name, "")
            results[name] = replace(held(result, hold), saved_check=saved_check) if hold else result
        return results, trial.transcript

    def _result(
        self, name: str, work: Repaired, attempt: Attempt, sound: set[str]
    ) -> ExerciseResult:
        spec, points = self.specs[name], self.lesson.points(name)
        verdict, cell = attempt.verdict, _cell_of(name, work, attempt)
        if cell and cell.syntax_error and not verdict.fraction:
            verdict = judge(spec, Report(halt="broken", detail=f"SyntaxError: {cell.syntax_error}"))
            verdict = replace(verdict, line=int(cell.syntax_error.rpartition(" ")[2]))
        is_declared = any(verdict.mistake == known.id for known in spec.mistakes)
        unrecognised = verdict.outcome in ("wrong", "crashed") and not is_declared
        return ExerciseResult(
            verdict.outcome,
            points_for(self.lesson, name, attempt),
            points,
            verdict.mistake,
            verdict.message,
            verdict.example,
            cell.text if cell else "",
            _behaviour(attempt.report) if unrecognised else "",
            tuple(other for other in attempt.stand_ins if other not in sound),
            line=verdict.line,
        )


def _cell_of(name: str, work: Repaired, attempt: Attempt) -> Cell | None:
    """The cell that made the answer which counts. It need not be the one in the answer's place."""
    makers = [s for s in attempt.ran if s.own and name in s.statement.replaces]
    if makers and not makers[-1].statement.is_stub:
        return work.cells[makers[-1].cell].cell
    return work.answers.get(name)


def _behaviour(report: Report) -> str:
    seen = [report.halt, *(each.error or show(each.value) for each in report.observations)]
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:12]
