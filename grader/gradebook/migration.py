"""Bring one assignment's stored results from format 1 to the present one."""

from dataclasses import replace
from typing import Any, TypedDict

import sqlalchemy as sa

from grader.errors import UserError
from grader.gradebook import marks
from grader.gradebook.autograded import read_notebooks
from grader.gradebook.entry import Entry
from grader.gradebook.fingerprints import Seen, cell_key, fingerprints
from grader.gradebook.schema import FORMAT, GRADES, RESULTS
from grader.gradebook.stored import dumps, loads
from grader.intake.assignment import Assignment

# Format 1 had only this note for `StudentResult.undated`.
_UNDATED = "the download did not say when this was handed in"


class _Dropped(TypedDict):
    rewritten: list[str]


def migrate(db: Any, assignment: Assignment) -> bool:
    """Says whether there was anything to do."""
    if db.scalar(sa.select(sa.exists().where(RESULTS.c.format > FORMAT))):
        raise UserError("gradebook.db was written by a newer logitlab. Upgrade this one.")
    rows = db.execute(sa.select(RESULTS).filter_by(assignment=assignment.id, format=1)).all()
    for row in rows:
        rewritten = loads(_Dropped, row, "content")["rewritten"]
        entry = loads(Entry, row, "content", answers={})
        result = replace(entry.result, undated=_UNDATED in entry.received)
        entry = replace(entry, result=result)
        if result.score is not None:
            notebooks = read_notebooks(assignment, result.id)
            answers = fingerprints(assignment, notebooks, result.exercises, entry.files)
            entry = replace(entry, answers=answers)
        for mark in _doubtful(db, assignment, entry, rewritten):
            marks.set_aside(db, assignment.id, mark, Seen())
        update = RESULTS.update().filter_by(assignment=assignment.id, student=row.student)
        db.execute(update, {"format": FORMAT, "content": dumps(entry)})
    return bool(rows)


def _doubtful(
    db: Any, assignment: Assignment, entry: Entry, rewritten: list[str]
) -> list[marks.Mark]:
    """Marks that may be for an earlier answer. Format 1 knew only of a score saved since."""
    found = marks.in_force(db, assignment.id, entry.result.id)
    if entry.result.score is None:
        return found
    saved = sa.select(GRADES.c.id).filter_by(needs_manual_grade=False)
    saved = saved.where(GRADES.c.id.in_([mark.id for mark in found if mark.score is not None]))
    ids = set(db.scalars(saved))
    confirmed = {mark.key for mark in found if mark.id in ids}
    keys = {
        cell_key(each.notebook, cell)
        for each in assignment.scored
        if each.item.name in rewritten and cell_key(each.notebook, each.grade_id) not in confirmed
        for cell in (each.grade_id, *each.answer_ids)
    }
    return [mark for mark in found if mark.key in keys]
