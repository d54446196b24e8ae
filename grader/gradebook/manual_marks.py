"""Lay a marker's scores and comments over an automatic result."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from grader.gradebook.entry import Entry
from grader.intake.assignment import Assignment, Scored
from grader.results import ExerciseResult, StudentResult

# A student's rows of nbgrader's grades or comments, by notebook and cell.
Rows = dict[tuple[str, str], Any]


def with_manual_marks(
    assignment: Assignment, entry: Entry, grades: Rows, comments: Rows
) -> StudentResult:
    result = replace(entry.result, notes=entry.received + entry.result.notes)
    if result.score is None:
        return result
    exercises = {
        each.item.name: _exercise(each, result, grades, comments) for each in assignment.scored
    }
    doubts = tuple(_doubts(assignment, entry, grades))
    awaited = doubts or any(each.score is None for each in exercises.values())
    return replace(
        result,
        status="needs_marking" if awaited else "graded",
        score=round(sum(each.score or 0.0 for each in exercises.values()), 2),
        max_score=assignment.max_score,
        attention=result.attention + doubts,
        exercises=exercises,
    )


def _doubts(assignment: Assignment, entry: Entry, grades: Rows) -> Iterator[str]:
    """Why the total may not be what the instructor means, and so must not be uploaded."""
    if entry.lesson != assignment.version:
        yield "graded before the lesson or the secret changed; grade this file again"
    for each in assignment.scored:
        grade, item = grades.get((each.notebook, each.grade_id)), each.item
        if grade is None or grade.manual_score is None:
            continue
        if grade.manual_score > item.points:
            yield f"the manual mark for `{item.name}` is more than its {item.points:g} points"
        elif grade.needs_manual_grade and item.name in entry.rewritten:
            yield f"`{item.name}` has changed since it was marked by hand; mark it again"


def _exercise(
    scored: Scored, result: StudentResult, grades: Rows, comments: Rows
) -> ExerciseResult:
    auto = result.exercises.get(scored.item.name)
    auto = auto or ExerciseResult("unattempted", None, scored.item.points)
    cells = [(scored.notebook, id) for id in scored.answer_ids]
    if said := [comments[cell].manual_comment for cell in cells if cell in comments]:
        auto = replace(auto, comment="\n\n".join(said))
    grade = grades.get((scored.notebook, scored.grade_id))
    if grade is None:
        return auto
    score = auto.score if grade.manual_score is None else grade.manual_score
    score = None if score is None else score + (grade.extra_credit or 0.0)
    return replace(auto, score=score, marked_by_hand=True)
