"""Score a lesson's declared exercises: observe in the sandbox, judge out here.

All of a student's answers are first tried, briefly, in one process: a fork for each would cost
five times the rest of grading. Any failure that might be due to that is tried again alone.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from grader import limits
from grader.exercises.lesson import Lesson
from grader.exercises.marking import Mark, mark
from grader.exercises.recording import record_with_hidden, require_agreement
from grader.intake.notebook import Cell
from grader.intake.repair import Repaired
from grader.kit.replay import rebuilding
from grader.kit.spec import Case, Report, Spec
from grader.kit.wording import show
from grader.results import ExerciseResult
from grader.sandbox.launch import Launcher
from grader.sandbox.replies import Ran
from grader.sandbox.session import Session
from grader.scoring.running import Executor, Step, Transcript, steps_that_count, steps_until_check


class LessonScorer:
    """Holds what is worked out once a class. `score` may be called from several threads."""

    def __init__(self, lesson: Lesson, launcher: Launcher) -> None:
        self.lesson, self.launcher = lesson, launcher
        secret = lesson.course.secret()
        self.specs = {name: record_with_hidden(lesson, name, secret) for name in lesson.exercises}
        self.references = {name: lesson.standalone([name]) for name in self.specs}
        self.needs = {name: lesson.prerequisites(name) for name in self.specs}
        for spec in self.specs.values():
            require_agreement(lesson, spec)

    def score(
        self, work: Repaired, files: Mapping[str, bytes]
    ) -> tuple[dict[str, ExerciseResult], Transcript]:
        steps, marks = steps_that_count(work, self.lesson), dict[str, Mark]()
        sound: set[str] = set()
        with self._attempt(work, files, steps) as shared:
            # Only these observations are ever quoted, so all are made before any hidden input
            # or reference has entered the process.
            visible = {
                name: shared.visible(spec, limits.SHORT_STEP_SECONDS)
                for name, spec in self.specs.items()
            }
            # In the lesson's order, so that a reference is sent only once its own mark is settled.
            for name, spec in self.specs.items():
                failed = [other for other in self.needs[name] if other not in sound]
                references = {other: self.references[other] for other in failed}
                is_slow = visible[name].halt == "timed_out"
                quick = partial(shared.look, spec, limits.SHORT_STEP_SECONDS)
                result = mark(spec, visible[name], quick, {} if is_slow else references)
                if result.verdict.outcome == "timed_out" and self.needs[name]:
                    result = self._unhindered(spec, work, files, steps, references)
                elif not _is_settled(spec, result):
                    result = self._alone(spec, work, files, steps, references)
                if result.passed_unaided:
                    sound.add(name)
                may_be_spoiled = result.verdict.fraction < 1 and name in work.answers
                if may_be_spoiled and (sooner := steps_until_check(spec, work, steps)):
                    # At its own check, where the student saw it, it may have done better.
                    again = self._alone(spec, work, files, sooner, references)
                    result = max(again, result, key=_merit)
                marks[name] = result
        return {name: self._result(name, marks) for name in marks}, shared.transcript

    def _alone(
        self,
        spec: Spec,
        work: Repaired,
        files: Mapping[str, bytes],
        steps: list[Step],
        references: Mapping[str, str],
        visible: Report | None = None,
    ) -> Mark:
        """Mark one exercise with its full time, in a process that no other answer has run in."""
        with self._attempt(work, files, steps) as fresh:
            visible = visible or fresh.visible(spec, limits.STEP_SECONDS)
            return mark(spec, visible, partial(fresh.look, spec, limits.STEP_SECONDS), references)

    def _unhindered(
        self,
        spec: Spec,
        work: Repaired,
        files: Mapping[str, bytes],
        steps: list[Step],
        references: Mapping[str, str],
    ) -> Mark:
        """Mark a slow answer on the references of all its prerequisites, the right ones too.

        A right but slow gradient must not make the fit that calls it run out of time.
        """
        every = {other: self.references[other] for other in self.needs[spec.name]}
        late = Report(halt="timed_out")
        result = self._alone(spec, work, files, steps, every, late)
        if result.verdict.outcome in ("passed", "timed_out") or every == references:
            return result
        # It may need more of its own prerequisites than was asked for, such as a further argument.
        own = self._alone(spec, work, files, steps, references)
        return max(own, result, key=_merit)

    @contextmanager
    def _attempt(
        self, work: Repaired, files: Mapping[str, bytes], steps: list[Step]
    ) -> Iterator["_Attempt"]:
        functions = [name for name, spec in self.specs.items() if spec.kind == "code"]
        with Session(self.launcher, files, functions) as session:
            attempt = _Attempt(session, work, steps if work.answers else [])
            # What has proved fatal once need not be waited for again.
            steps[:] = [step for step, ran in attempt.outcomes if not ran.halt]
            yield attempt

    def _result(self, name: str, marks: Mapping[str, Mark]) -> ExerciseResult:
        result = marks[name]
        verdict, points = result.verdict, self.lesson.points(name)
        unrecognised = verdict.outcome in ("wrong", "crashed") and not verdict.mistake
        return ExerciseResult(
            verdict.outcome,
            result.score(points),
            points,
            verdict.mistake,
            verdict.message,
            verdict.example,
            behaviour=_behaviour(result.report) if unrecognised else "",
            follow_through=tuple(n for n in result.follow_through if marks[n].verdict.fraction < 1),
        )


class _Attempt:
    """A student's cells, run and ready to be looked at."""

    def __init__(self, session: Session, work: Repaired, steps: list[Step]) -> None:
        executor = Executor(session)
        self.session, self.work, self.transcript = session, work, executor.transcript
        self.outcomes = executor.run_for_marks(steps)

    def look(
        self, spec: Spec, seconds: float, cases: Sequence[Case], references: Mapping[str, str]
    ) -> Report:
        if spec.name not in self.work.answers:
            return Report(halt="unattempted")
        program = [step.statement for step, ran in self.outcomes if not ran.halt]
        rebuild = rebuilding(spec.name, program, references) if references else []
        return self.session.observe(spec, cases, references, rebuild, seconds)

    def visible(self, spec: Spec, seconds: float) -> Report:
        report = self.look(spec, seconds, spec.cases[: spec.shown], {})
        if report.halt == "unattempted" and spec.name in self.work.answers:
            return _why_undefined(spec.name, self.work.answers[spec.name], self.outcomes)
        return report


def _merit(result: Mark) -> tuple[float, bool]:
    """Of two equal marks, one for an answer that ran says more."""
    return result.verdict.fraction, result.verdict.outcome == "wrong"


def _is_settled(spec: Spec, result: Mark) -> bool:
    """Whether neither the short time limit nor another answer's side effects can be the cause."""
    verdict = result.verdict
    return (
        verdict.outcome in ("passed", "unattempted")
        or result.report.halt in ("broken", "wrong_symbols")
        or spec.kind == "question"
        or any(verdict.mistake == known.id for known in spec.mistakes)
    )


def _behaviour(report: Report) -> str:
    seen = [report.halt, *(each.error or show(each.value) for each in report.observations)]
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:12]


def _why_undefined(name: str, answer: Cell, outcomes: list[tuple[Step, Ran]]) -> Report:
    """An answer whose cell failed was attempted, though nothing of that name exists."""
    if answer.syntax_error:
        return Report(halt="broken", detail=f"SyntaxError: {answer.syntax_error}")
    for step, ran in reversed(outcomes):
        if name in step.statement.binds and (ran.halt or ran.error):
            cause = f"{ran.error}: {ran.detail}" if ran.error else ran.halt.replace("_", " ")
            return Report(halt="broken", detail=cause)
    return Report(halt="unattempted")
