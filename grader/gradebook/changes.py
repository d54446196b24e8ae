"""Whose score changed in a regrade, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.gradebook.entry import Entry
from grader.results import ExerciseResult, StudentResult


def changes(
    before: Mapping[str, Entry], after: Mapping[str, Entry], marked: Sequence[StudentResult]
) -> list[str]:
    """`marked` has the manual marks, which stand on both sides. Late penalties are left out."""
    lines = []
    for student in (each for each in marked if each.id in before):
        id = student.id
        old, new = (_with_manual_marks(side[id].result, student) for side in (before, after))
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


def _with_manual_marks(result: StudentResult, marked: StudentResult) -> StudentResult:
    by_hand = {name: each for name, each in marked.exercises.items() if each.marked_by_hand}
    if result.score is None or not by_hand:
        return result
    exercises = result.exercises | by_hand
    score = round(sum(each.score or 0.0 for each in exercises.values()), 2)
    return replace(result, exercises=exercises, score=score)


def _why(old: Entry, new: Entry) -> str:
    causes = ["another file came in"] * (old.files != new.files)
    causes += ["the lesson, a check or the secret changed"] * (old.lesson != new.lesson)
    return "because " + " and ".join(causes or ["it was run again"])


def _total(result: StudentResult) -> str:
    return result.status.replace("_", " ") if result.score is None else f"{result.score:g}"


def _points(result: ExerciseResult | None) -> str:
    if result is None:
        return "absent"
    return "to be marked" if result.score is None else f"{result.score:g}"
