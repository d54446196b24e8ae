"""Follow-through: a wrong answer costs only its own marks. Grading and the hidden tests use it."""

from collections.abc import Collection
from dataclasses import replace

from grader.exercises.lesson import Lesson
from grader.kit.trial import Attempt, Trial


def mark(
    lesson: Lesson, trial: Trial, name: str, glanced: Attempt | None, sound: Collection[str]
) -> Attempt:
    """The attempt that counts. `sound` are the answers that are known to pass as they are."""
    if glanced and glanced.passed:
        return glanced
    every = {other: lesson.standalone([other]) for other in _replaceable(lesson, trial, name)}
    failed = {other: source for other, source in every.items() if other not in sound}
    if every and glanced and glanced.verdict.outcome == "timed_out":
        # A right but slow gradient must not make the fit that calls it run out of time.
        quick = trial.best(name, references=every)
        if quick.verdict.outcome in ("passed", "timed_out") or failed == every:
            return quick
    own = trial.best(name, glanced)
    # An expression built on an unfinished step never came to exist, so it only looks untouched.
    untouched = own.report.halt == "unattempted" and trial.specs[name].kind == "code"
    if own.passed or untouched or not failed:
        return own
    aided = trial.best(name, references=failed)
    is_same_story = replace(own.verdict, example="") == aided.verdict
    return own if is_same_story or aided.verdict.fraction < own.verdict.fraction else aided


def points_for(lesson: Lesson, name: str, attempt: Attempt) -> float:
    return round(attempt.verdict.fraction * lesson.points(name), 2)


def _replaceable(lesson: Lesson, trial: Trial, name: str) -> list[str]:
    """The prerequisites in the student's code whose references would not give this answer away."""
    used, position = trial.prerequisites(name), lesson.answer_names.index(name)

    def is_fair(later: str) -> bool:
        is_written = any(
            step.own and later in step.statement.binds and not step.statement.is_stub
            for step in trial.program.steps
        )
        return is_written and name not in {*trial.prerequisites(later), *lesson.built_on(later)}

    return [
        other
        for at, other in enumerate(lesson.answer_names)
        if other in used and (at < position or is_fair(other))
    ]
