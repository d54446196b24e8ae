"""Keep nbgrader's own rows, which the formgrader shows and edits, in step with our results."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC
from typing import Any

import sqlalchemy as sa

from grader.gradebook import marks
from grader.gradebook.entry import Entry
from grader.gradebook.fingerprints import Seen, cell_key
from grader.gradebook.schema import COMMENTS, GRADES, NOTEBOOKS, STUDENTS, SUBMISSIONS
from grader.intake.assignment import Assignment
from grader.results import StudentResult

# A table of grades or of comments, and a `cell_key`.
Box = tuple[Any, str]


class Formgrader:
    """One assignment's rows. `row` is nbgrader's own record of it, with its cells up to date."""

    def __init__(self, assignment: Assignment, row: Any) -> None:
        self._name, self._id = assignment.id, row.id
        self._items = {cell_key(s.notebook, s.grade_id): s.item.name for s in assignment.scored}
        self._cells: dict[str, dict[Box, str]] = {
            n.id: {
                (table, cell_key(n.name, cell.name)): cell.id
                for table, cells in ((GRADES, n.grade_cells), (COMMENTS, n.solution_cells))
                for cell in cells + n.task_cells
            }
            for n in row.notebooks
        }

    def students(self, db: Any) -> set[str]:
        query = sa.select(SUBMISSIONS.c.student_id).filter_by(assignment_id=self._id)
        return set(db.scalars(query))

    def show(self, db: Any, entry: Entry, shown: Entry) -> None:
        """Put `entry` in the place of `shown`, with the marks that belong to its answers."""
        student = entry.result.id
        in_force = []
        for mark in marks.in_force(db, self._name, student):
            if entry.result.score is not None and _is_same(mark.key, shown, entry):
                in_force.append(mark)
            else:
                marks.set_aside(db, self._name, mark, shown.seen(mark.key))
        if entry.result.score is None:
            self._withdraw(db, student)
            return
        rows = self._rows(db, entry, shown)
        filled, left = {mark.box: mark for mark in in_force}, set()
        for mark in marks.aside(db, self._name, student):
            homes = (box for box in _homes(mark, entry, rows) if box not in filled)
            if box := next(homes, None):
                marks.bring_back(db, mark, rows[box])
                filled[box] = mark
            else:
                left.add(mark.box)
        scores = []
        for box in (box for box in rows if box[0] is GRADES):
            result = entry.result.exercises.get(self._items[box[1]])
            auto = result.score if result else None
            if box in filled:
                awaited = auto is None and filled[box].score is None
            else:
                awaited = auto is None or box in left
            scores.append({"row": rows[box], "auto_score": auto, "needs_manual_grade": awaited})
        if scores:
            db.execute(GRADES.update().filter_by(id=sa.bindparam("row")), scores)

    def _rows(self, db: Any, entry: Entry, shown: Entry) -> dict[Box, str]:
        """The id of the row for each of the entry's boxes, made if need be."""
        student, moment = entry.result.id, entry.result.submitted
        stamp = moment.astimezone(UTC).replace(tzinfo=None) if moment and moment.tzinfo else moment
        _put(db, STUDENTS, {"id": student}, {})
        key = {"assignment_id": self._id, "student_id": student}
        submission = _put(db, SUBMISSIONS, key, {"timestamp": stamp})
        rows: dict[Box, str] = {}
        for notebook_id, cells in self._cells.items():
            known = {box: cell for box, cell in cells.items() if box[1] in entry.answers}
            if cells and not known:
                continue  # It is new since this student was graded, so there is no page to show.
            key = {"assignment_id": submission, "notebook_id": notebook_id}
            notebook = _put(db, NOTEBOOKS, key, {})
            for table in (GRADES, COMMENTS):
                mine = {cell: box for box, cell in known.items() if box[0] is table}
                # A page that is still open on the old answer must not save onto the new one.
                stale = [cell for cell, box in mine.items() if not _is_same(box[1], shown, entry)]
                ids = _fresh_rows(db, table, notebook, mine, stale)
                rows |= {box: ids[cell] for cell, box in mine.items()}
        return rows

    def _withdraw(self, db: Any, student: str) -> None:
        """No score may be left for nbgrader to export as a zero."""
        key = {"assignment_id": self._id, "student_id": student}
        submission = sa.select(SUBMISSIONS.c.id).filter_by(**key).scalar_subquery()
        notebooks = sa.select(NOTEBOOKS.c.id).filter_by(assignment_id=submission)
        for table in (GRADES, COMMENTS):
            db.execute(table.delete().where(table.c.notebook_id.in_(notebooks)))
        db.execute(NOTEBOOKS.delete().filter_by(assignment_id=submission))
        db.execute(SUBMISSIONS.delete().filter_by(**key))

    def set_penalties(self, db: Any, results: Iterable[StudentResult]) -> None:
        """So that nbgrader's own export and feedback agree with ours."""
        owed = {result.id: result.late_penalty or None for result in results}
        query = (
            sa.select(NOTEBOOKS.c.id, NOTEBOOKS.c.late_submission_penalty, SUBMISSIONS.c.student_id)
            .select_from(NOTEBOOKS.join(SUBMISSIONS))
            .where(SUBMISSIONS.c.assignment_id == self._id)
            .order_by(NOTEBOOKS.c.notebook_id)
        )
        for id, stored, student in db.execute(query).all():
            # A student's first notebook bears all of it.
            if (penalty := owed.pop(student, None)) != stored:
                db.execute(
                    NOTEBOOKS.update().filter_by(id=id), {"late_submission_penalty": penalty}
                )


def _is_same(key: str, shown: Entry, entry: Entry) -> bool:
    return shown.seen(key).is_same(entry.seen(key))


def _homes(mark: marks.Mark, entry: Entry, boxes: Iterable[Box]) -> list[Box]:
    """The boxes whose answer is the one that this mark was given for."""
    seen = mark.seen or Seen()
    if mark.key in entry.answers:
        is_back = mark.box in boxes and seen.is_same(entry.answers[mark.key])
        return [mark.box] if is_back else []
    # Its notebook may have been renamed. Only the very same words can show that.
    return [
        (table, key)
        for table, key in boxes
        if table is mark.table and key.partition("/")[2] == mark.cell
        if seen.is_attempt and replace(seen, files="").is_same(entry.answers[key])
    ]


def _put(db: Any, table: Any, key: dict[str, Any], values: dict[str, Any]) -> str:
    """Insert or update the row with this key, and return its id."""
    id: str | None = db.scalar(sa.select(table.c.id).filter_by(**key))
    if id is None:
        return str(db.execute(table.insert(), key | values).inserted_primary_key[0])
    if values:
        db.execute(table.update().filter_by(id=id), values)
    return id


def _fresh_rows(
    db: Any, table: Any, notebook: str, cells: Iterable[str], stale: list[str]
) -> dict[str, str]:
    """The id of each cell's row. Those of the `stale` cells are made anew."""
    ours = table.c.cell_id.in_(list(cells)), table.c.notebook_id == notebook
    if stale:
        db.execute(table.delete().where(table.c.cell_id.in_(stale), *ours))
    query = sa.select(table.c.cell_id, table.c.id).where(*ours)
    if absent := set(cells) - set(db.scalars(query)):
        db.execute(table.insert(), [{"cell_id": cell, "notebook_id": notebook} for cell in absent])
    return dict(db.execute(query).all())
