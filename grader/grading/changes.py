"""Whose automatic score changed in a regrade, and why."""

from collections.abc import Mapping

from grader.grading.gradebook import Entry
from grader.grading.results import ExerciseResult, StudentResult


def changes(before: Mapping[str, Entry], after: Mapping[str, Entry]) -> list[str]:
    lines = []
    for id in sorted(before.keys() & after.keys()):
        old, new = before[id].result, after[id].result
        moved = [
            f"`{name}` {_points(old.exercises.get(name))} → {_points(new.exercises.get(name))}"
            for name in old.exercises | new.exercises
            if _points(old.exercises.get(name)) != _points(new.exercises.get(name))
        ]
        if moved or _total(old) != _total(new):
            detail = f" ({', '.join(moved)})" if old.exercises and new.exercises else ""
            why = _why(before[id], after[id])
            lines.append(f"{new.name or id}: {_total(old)} → {_total(new)}, {why}{detail}")
    return lines


def _why(old: Entry, new: Entry) -> str:
    causes = ["a new file came in"] * (old.files != new.files)
    causes += ["the lesson, a check or the secret changed"] * (old.lesson != new.lesson)
    return "because " + " and ".join(causes or ["it was run again"])


def _total(result: StudentResult) -> str:
    return result.status.replace("_", " ") if result.score is None else f"{result.score:g}"


def _points(result: ExerciseResult | None) -> str:
    if result is None:
        return "absent"
    return "to be marked" if result.score is None else f"{result.score:g}"
