"""Score a lesson's declared exercises: observe in the sandbox, judge out here."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial

from grader.exercises.lesson import Lesson
from grader.exercises.marking import Mark, mark
from grader.exercises.recording import BrokenExercise, record, record_with_hidden, try_spelling
from grader.grading import limits
from grader.grading.reading import Cell
from grader.grading.repair import Repaired
from grader.grading.results import ExerciseResult
from grader.grading.running import Executor, Step, Transcript, steps_that_count
from grader.grading.sandbox.launch import Launcher
from grader.grading.sandbox.replies import Ran
from grader.grading.sandbox.session import Session
from grader.kit.judge import is_right
from grader.kit.replay import needed_for, rebuilding
from grader.kit.spec import Case, Report, Spec
from grader.kit.wording import show


class LessonScorer:
    """Holds what is worked out once a class. `score` may be called from several threads."""

    def __init__(self, lesson: Lesson, launcher: Launcher) -> None:
        self.lesson, self.launcher = lesson, launcher
        secret = lesson.course.secret()
        self.specs = {name: record_with_hidden(lesson, name, secret) for name in lesson.exercises}
        self.references = {name: lesson.standalone([name]) for name in self.specs}
        self.needs = {name: lesson.prerequisites(name) for name in self.specs}
        for name, spec in self.specs.items():
            others = lesson.exercises[name].also
            reports = (try_spelling(lesson, name, other, spec.cases) for other in others)
            if others and not any(is_right(spec, report) for report in reports):
                raise BrokenExercise(
                    f"{lesson.id}, exercise `{name}`: the reference disagrees with every other "
                    "right answer that is declared for it"
                )

    def score(
        self, work: Repaired, files: Mapping[str, bytes]
    ) -> tuple[dict[str, ExerciseResult], Transcript]:
        steps = steps_that_count(work, self.lesson)
        marks, transcript = self._marks(work, files, steps, list(self.specs))
        for name in self.specs:
            if marks[name].verdict.fraction < 1 and (sooner := _until_clobbered(name, work, steps)):
                # A later cell reused a helper's name. At its own check, the answer may have passed.
                again = self._marks(work, files, sooner, [*self.needs[name], name])[0][name]
                marks[name] = max(marks[name], again, key=lambda each: each.verdict.fraction)
        return {name: self._result(name, marks[name]) for name in self.specs}, transcript

    def _marks(
        self, work: Repaired, files: Mapping[str, bytes], steps: list[Step], names: list[str]
    ) -> tuple[dict[str, Mark], Transcript]:
        functions = [name for name, spec in self.specs.items() if spec.kind == "code"]
        with Session(self.launcher, files, functions) as session:
            executor = Executor(session)
            outcomes = executor.run_for_marks(steps) if work.answers else []
            program = [step.statement for step, ran in outcomes if not ran.halt]

            def look(
                spec: Spec, doubtful: bool, cases: Sequence[Case], references: Mapping[str, str]
            ) -> Report:
                if spec.name not in work.answers:
                    return Report(halt="unattempted")
                # With a failed prerequisite there is a second try, so the first need not wait long.
                brief = doubtful and not references
                seconds = limits.SHORT_STEP_SECONDS if brief else limits.STEP_SECONDS
                rebuild = rebuilding(spec.name, program, references) if references else []
                return session.observe(spec, cases, references, rebuild, seconds)

            # Only these observations are ever quoted, so all are made before any hidden input
            # or reference has entered the sandbox.
            visible: dict[str, Report] = {}
            for name in names:
                spec = self.specs[name]
                doubtful = any(self._fails(other, visible[other]) for other in self.needs[name])
                visible[name] = look(spec, doubtful, spec.cases[: spec.shown], {})
                if visible[name].halt == "unattempted" and name in work.answers:
                    visible[name] = _why_undefined(name, work.answers[name], outcomes)

            # In the lesson's order, so that a reference is sent only once its own mark is settled.
            marks: dict[str, Mark] = {}
            for name in names:
                failed = [other for other in self.needs[name] if not marks[other].passed_unaided]
                references = {other: self.references[other] for other in failed}
                spec = self.specs[name]
                marks[name] = mark(
                    spec, visible[name], partial(look, spec, bool(failed)), references
                )
        return marks, executor.transcript

    def _fails(self, name: str, visible: Report) -> bool:
        return not is_right(record(self.lesson, name), visible)

    def _result(self, name: str, result: Mark) -> ExerciseResult:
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
            follow_through=result.follow_through,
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
            return Report(halt=ran.halt or "broken", detail=f"{ran.error}: {ran.detail}")
    return Report(halt="unattempted")


def _until_clobbered(name: str, work: Repaired, steps: list[Step]) -> list[Step] | None:
    """The steps up to the answer's cell, if a later one rebinds a helper that the answer uses."""
    cells = [at for at, placed in enumerate(work.cells) if placed.cell is work.answers.get(name)]
    if not cells:
        return None
    before = [step for step in steps if step.cell <= cells[0]]
    helpers = needed_for([name], [step.statement for step in before])
    used = {bound for each in helpers for bound in each.binds}
    rebound = {bound for step in steps[len(before) :] for bound in step.statement.binds}
    answers = {other for placed in work.cells if placed.original for other in placed.original.names}
    is_function = bool(helpers) and helpers[-1].is_definition
    return before if is_function and name not in rebound and (used & rebound) - answers else None
