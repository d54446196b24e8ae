"""Lay a marker's scores and comments over an automatic result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from grader.gradebook.entry import Entry
from grader.gradebook.fingerprints import cell_key
from grader.gradebook.marks import Mark
from grader.intake.assignment import Assignment, Scored
from grader.results import ExerciseResult, StudentResult, total


def with_manual_marks(
    assignment: Assignment, entry: Entry, in_force: Sequence[Mark], stale: Sequence[Mark]
) -> StudentResult:
    """`stale` are marks that were set aside, and that nobody has replaced."""
    result = replace(entry.result, notes=entry.received + entry.result.notes)
    if result.score is None:
        return result
    grades = {mark.key: mark for mark in in_force if not mark.comment}
    comments = {mark.key: mark.comment for mark in in_force if mark.comment}
    exercises = {
        each.item.name: _exercise(each, result, grades, comments) for each in assignment.scored
    }
    doubts = tuple(_doubts(assignment, entry, grades, {m.key for m in stale if not m.comment}))
    awaited = doubts or any(each.score is None for each in exercises.values())
    unread = f"the latest hand-in could not be read, so this is an earlier one: {entry.unread}"
    return replace(
        result,
        status="needs_marking" if awaited else "graded",
        score=round(total(exercises), 2),
        max_score=assignment.max_score,
        notes=result.notes + (unread,) * bool(entry.unread),
        attention=result.attention + doubts,
        exercises=exercises,
    )


def _doubts(
    assignment: Assignment, entry: Entry, grades: Mapping[str, Mark], stale: set[str]
) -> Iterator[str]:
    """Why the total may not be what the instructor means, and so must not be uploaded."""
    if entry.unread:
        yield (
            f"the latest hand-in is unreadable ({entry.unread}), so the earlier version stays, "
            "with its marks. Ask for the file again, or grade the earlier file to count it"
        )
    if entry.lesson != assignment.version:
        yield "graded before the lesson or the secret changed; grade this file again"
    for each in assignment.scored:
        key, item = cell_key(each.notebook, each.grade_id), each.item
        if key in stale and key in entry.answers:
            yield f"`{item.name}` has changed since it was marked by hand; mark it again"
        elif key in grades and grades[key].score is None and _is_awaited(entry, item.name):
            yield f"`{item.name}` has extra credit, which counts once it has a score too"
        elif key in grades and (grades[key].score or 0.0) > item.points:
            yield f"the manual mark for `{item.name}` is more than its {item.points:g} points"


def _is_awaited(entry: Entry, name: str) -> bool:
    return name in entry.result.exercises and entry.result.exercises[name].score is None


def _exercise(
    scored: Scored, result: StudentResult, grades: Mapping[str, Mark], comments: Mapping[str, str]
) -> ExerciseResult:
    auto = result.exercises.get(scored.item.name)
    auto = auto or ExerciseResult("unattempted", None, scored.item.points)
    keys = [cell_key(scored.notebook, id) for id in scored.answer_ids]
    if said := [comments[key] for key in keys if key in comments]:
        auto = replace(auto, comment="\n\n".join(said))
    grade = grades.get(cell_key(scored.notebook, scored.grade_id))
    if grade is None:
        return auto
    score = auto.score if grade.score is None else grade.score
    score = None if score is None else score + (grade.extra_credit or 0.0)
    return replace(auto, score=score, marked_by_hand=True)


def describe(assignment: Assignment, entry: Entry, mark: Mark) -> str:
    """What was entered, and why it has been set aside."""
    entered = [f"the comment “{mark.comment}”"] if mark.comment else []
    entered += [f"a score of {mark.score:g}"] if mark.score is not None else []
    entered += [f"extra credit of {mark.extra_credit:g}"] if mark.extra_credit is not None else []
    cells = {cell_key(t.name, each.id) for t in assignment.templates for each in t.originals}
    if mark.key not in cells:
        why = "which the lesson no longer has"
    elif entry.result.score is None:
        why = "in work that has no score now"
    elif mark.seen and mark.seen.is_same(entry.seen(mark.key)):
        why = "a cell that the lesson has changed"
    else:
        why = "given for an earlier answer"
    cell = mark.key if len(assignment.templates) > 1 else mark.cell
    return f"{entry.result.name or mark.student}: {' and '.join(entered)} on `{cell}`, {why}"
