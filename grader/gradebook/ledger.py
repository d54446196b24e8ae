"""Record each student in one transaction, and read the class back with its manual marks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC
from typing import Any

import sqlalchemy as sa
from nbgrader import api

from grader.errors import UserError
from grader.gradebook.entry import Entry, dumps, loads
from grader.gradebook.manual_marks import Rows, with_manual_marks
from grader.gradebook.schema import FORMAT, RESULTS, sync
from grader.intake.assignment import Assignment
from grader.results import StudentResult

STUDENTS, SUBMISSIONS, NOTEBOOKS, GRADES, COMMENTS = (
    model.__table__
    for model in (
        api.Student,
        api.SubmittedAssignment,
        api.SubmittedNotebook,
        api.Grade,
        api.Comment,
    )
)


class Ledger:
    """One assignment's part of the gradebook."""

    def __init__(self, book: Any, assignment: Assignment) -> None:
        self.assignment, self._engine = assignment, book.engine
        sync(book, assignment)
        row = book.find_assignment(assignment.id)
        self._id = row.id
        self._notebooks = {notebook.name: notebook.id for notebook in row.notebooks}
        self._grade_cells = {
            (n.name, cell.name): cell.id
            for n in row.notebooks
            for cell in n.grade_cells + n.task_cells
        }
        self._comment_cells = {
            (n.name, cell.name): cell.id
            for n in row.notebooks
            for cell in n.solution_cells + n.task_cells
        }
        book.db.commit()

    def record(self, entry: Entry, old: Entry | None) -> None:
        result = entry.result
        key = {"assignment": self.assignment.id, "student": result.id}
        with self._engine.begin() as db:
            db.execute(RESULTS.delete().filter_by(**key))
            db.execute(RESULTS.insert(), key | {"format": FORMAT, "content": dumps(entry)})
            if result.score is not None:
                self._record_scores(db, result, entry.rewritten_since(old))
            else:
                self._withdraw_scores(db, result.id)

    def forget(self, student: str) -> None:
        with self._engine.begin() as db:
            db.execute(RESULTS.delete().filter_by(assignment=self.assignment.id, student=student))
            self._withdraw_scores(db, student)

    def _record_scores(self, db: Any, result: StudentResult, rewritten: set[str]) -> None:
        _put(db, STUDENTS, {"id": result.id}, {})
        moment = result.submitted
        stamp = moment.astimezone(UTC).replace(tzinfo=None) if moment and moment.tzinfo else moment
        key = {"assignment_id": self._id, "student_id": result.id}
        submission = _put(db, SUBMISSIONS, key, {"timestamp": stamp})
        for name, notebook_id in self._notebooks.items():
            key = {"assignment_id": submission, "notebook_id": notebook_id}
            notebook = _put(db, NOTEBOOKS, key, {})
            scored = [each for each in self.assignment.scored if each.notebook == name]
            rows = [
                {
                    "cell": self._grade_cells[name, each.grade_id],
                    "notebook": notebook,
                    "auto": result.exercises[each.item.name].score,
                    "rewritten": each.item.name in rewritten,
                }
                for each in scored
            ]
            comments = [cell for (of, _), cell in self._comment_cells.items() if of == name]
            _ensure_rows(db, COMMENTS, notebook, comments)
            _ensure_rows(db, GRADES, notebook, [row["cell"] for row in rows])
            if rows:
                db.execute(_SET_AUTO_SCORE, rows)

    def _withdraw_scores(self, db: Any, student: str) -> None:
        """No score may be left to export as a zero, but a marker's work is never deleted."""
        submission = {"assignment_id": self._id, "student_id": student}
        ids = db.scalars(sa.select(SUBMISSIONS.c.id).filter_by(**submission)).all()
        if not ids:
            return
        notebooks = db.scalars(sa.select(NOTEBOOKS.c.id).filter_by(assignment_id=ids[0])).all()
        grades, comments = (table.c.notebook_id.in_(notebooks) for table in (GRADES, COMMENTS))
        by_hand = GRADES.c.manual_score.is_not(None) | GRADES.c.extra_credit.is_not(None)
        marked = sa.exists().where(grades, by_hand)
        commented = sa.exists().where(comments, COMMENTS.c.manual_comment.is_not(None))
        if db.scalar(sa.select(marked | commented)):
            awaited = GRADES.c.manual_score.is_(None) | GRADES.c.needs_manual_grade
            db.execute(
                GRADES.update().where(grades).values(auto_score=None, needs_manual_grade=awaited)
            )
            return
        db.execute(GRADES.delete().where(grades))
        db.execute(COMMENTS.delete().where(comments))
        db.execute(NOTEBOOKS.delete().filter_by(assignment_id=ids[0]))
        db.execute(SUBMISSIONS.delete().filter_by(id=ids[0]))

    def entries(self, students: Sequence[str] | None = None) -> dict[str, Entry]:
        """By student. A submission that was removed with nbgrader's own tools is left out."""
        chosen = sa.select(RESULTS).filter_by(assignment=self.assignment.id)
        if students is not None:
            chosen = chosen.where(RESULTS.c.student.in_(students))
        with self._engine.connect() as db:
            rows = db.execute(chosen).all()
            query = sa.select(SUBMISSIONS.c.student_id).filter_by(assignment_id=self._id)
            present = set(db.scalars(query))
        if any(row.format > FORMAT for row in rows):
            raise UserError("gradebook.db was written by a newer logitlab. Upgrade this one.")
        found = {row.student: loads(row.content) for row in rows}
        return {id: e for id, e in sorted(found.items()) if e.result.score is None or id in present}

    def marked(self, entries: Mapping[str, Entry]) -> list[StudentResult]:
        """The results as they stand now, with manual marks, extra credit and comments."""
        grades = self._touched(GRADES, self._grade_cells, "manual_score", "extra_credit")
        comments = self._touched(COMMENTS, self._comment_cells, "manual_comment")
        return [
            with_manual_marks(self.assignment, entry, grades[id], comments[id])
            for id, entry in entries.items()
        ]

    def _touched(
        self, table: Any, cells: Mapping[tuple[str, str], str], *columns: str
    ) -> dict[str, Rows]:
        """The rows in which a marker has filled one of these columns, by student."""
        is_filled = sa.or_(*(table.c[column].is_not(None) for column in columns))
        query = (
            sa.select(SUBMISSIONS.c.student_id, table)
            .select_from(table.join(NOTEBOOKS).join(SUBMISSIONS))
            .where(SUBMISSIONS.c.assignment_id == self._id, is_filled)
        )
        names = {id: name for name, id in cells.items()}
        found: dict[str, Rows] = defaultdict(dict)
        with self._engine.connect() as db:
            for row in db.execute(query.where(table.c.cell_id.in_(names))):
                found[row.student_id][names[row.cell_id]] = row
        return found

    def record_penalties(self, results: Iterable[StudentResult]) -> None:
        """So that nbgrader's own export and feedback agree with ours."""
        mine = sa.select(SUBMISSIONS.c.id).filter_by(assignment_id=self._id)
        first = next(iter(self._notebooks.values()))
        with self._engine.begin() as db:
            late = NOTEBOOKS.update().filter_by(notebook_id=first)
            db.execute(late.values(late_submission_penalty=None))
            for result in results:
                if result.late_penalty:
                    theirs = mine.filter_by(student_id=result.id).scalar_subquery()
                    update = late.filter_by(assignment_id=theirs)
                    db.execute(update.values(late_submission_penalty=result.late_penalty))


_AUTO = sa.bindparam("auto", type_=sa.Float)
# The formgrader clears this flag whenever a mark is saved.
_AWAITED = sa.case(
    (GRADES.c.manual_score.is_(None), _AUTO.is_(None)),
    else_=GRADES.c.needs_manual_grade | sa.bindparam("rewritten", type_=sa.Boolean),
)
_SET_AUTO_SCORE = (
    GRADES.update()
    .filter_by(cell_id=sa.bindparam("cell"), notebook_id=sa.bindparam("notebook"))
    .values(auto_score=_AUTO, needs_manual_grade=_AWAITED)
)


def _put(db: Any, table: Any, key: dict[str, Any], values: dict[str, Any]) -> str:
    """Insert or update the row with this key, and return its id."""
    id: str | None = db.scalar(sa.select(table.c.id).filter_by(**key))
    if id is None:
        return str(db.execute(table.insert(), key | values).inserted_primary_key[0])
    if values:
        db.execute(table.update().filter_by(id=id), values)
    return id


def _ensure_rows(db: Any, table: Any, notebook: str, cells: list[str]) -> None:
    query = sa.select(table.c.cell_id).where(
        table.c.cell_id.in_(cells), table.c.notebook_id == notebook
    )
    if absent := set(cells) - set(db.scalars(query)):
        db.execute(table.insert(), [{"cell_id": cell, "notebook_id": notebook} for cell in absent])
