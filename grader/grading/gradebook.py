"""Record each student in one transaction, and read the class back with its manual marks."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from nbgrader import api

from grader.errors import UserError
from grader.grading.assignment import Assignment, Scored
from grader.grading.results import ExerciseResult, StudentResult
from grader.grading.schema import FORMAT, RESULTS, sync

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


@dataclass(frozen=True)
class Entry:
    """A result as graded, before manual marks, and what it was worked out from.

    `files`, `lesson` and `method` are fingerprints. `origin` is the student's name in the
    download, which was read from `source` and made by `system`. `received` are the notes made on
    reading it. `answers` has a fingerprint of each answer as last graded, and `rewritten` names
    those that a resubmission has ever changed.
    """

    result: StudentResult
    files: str = ""
    lesson: str = ""
    method: str = ""
    source: str = ""
    system: str = ""
    origin: str = ""
    received: tuple[str, ...] = ()
    answers: dict[str, str] = field(default_factory=dict)
    rewritten: tuple[str, ...] = ()

    def following(self, old: "Entry | None") -> "Entry":
        """This entry, with what has to be remembered of the one that it replaces."""
        answers = {
            name: hashlib.sha256(ascii((each.answer, each.outcome)).encode()).hexdigest()[:12]
            for name, each in self.result.exercises.items()
        }
        new = replace(self, answers=answers or (old.answers if old else {}))
        rewritten = {*new.rewritten_since(old), *(old.rewritten if old else ())}
        return replace(new, rewritten=tuple(sorted(rewritten)))

    def rewritten_since(self, old: "Entry | None") -> set[str]:
        if old is None or old.files == self.files:
            return set()
        return {name for name, now in self.answers.items() if old.answers.get(name, now) != now}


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
            db.execute(RESULTS.insert(), key | {"format": FORMAT, "content": _dumps(entry)})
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
        found = {row.student: _loads(row.content) for row in rows}
        return {id: e for id, e in sorted(found.items()) if e.result.score is None or id in present}

    def marked(self, entries: Mapping[str, Entry]) -> list[StudentResult]:
        """The results as they stand now, with manual marks, extra credit and comments."""
        grades, comments = self._by_student(GRADES), self._by_student(COMMENTS)
        found = []
        for id, entry in entries.items():
            result = entry.result
            if result.score is not None:
                result = self._marked(entry, grades[id], comments[id])
            found.append(replace(result, notes=entry.received + result.notes))
        return found

    def _by_student(self, table: Any) -> dict[str, dict[str, Any]]:
        """The rows that a marker has touched, by student and cell."""
        columns = (
            [table.c.manual_comment]
            if table is COMMENTS
            else [table.c.manual_score, table.c.extra_credit]
        )
        query = (
            sa.select(SUBMISSIONS.c.student_id, table)
            .select_from(table.join(NOTEBOOKS).join(SUBMISSIONS))
            .where(
                SUBMISSIONS.c.assignment_id == self._id, sa.or_(*(c.is_not(None) for c in columns))
            )
        )
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        with self._engine.connect() as db:
            for row in db.execute(query):
                found[row.student_id][row.cell_id] = row
        return found

    def _marked(
        self, entry: Entry, grades: dict[str, Any], comments: dict[str, Any]
    ) -> StudentResult:
        result, attention = entry.result, list(entry.result.attention)
        exercises = {
            each.item.name: self._exercise(each, result, grades, comments)
            for each in self.assignment.scored
        }
        is_stale = entry.lesson != self.assignment.version
        if is_stale:
            attention.append(
                "graded before the lesson or the secret changed; grade this file again"
            )
        doubts = list(self._doubts(entry, grades))
        attention += doubts
        awaited = is_stale or doubts or any(each.score is None for each in exercises.values())
        return replace(
            result,
            status="needs_marking" if awaited else "graded",
            score=round(sum(each.score or 0.0 for each in exercises.values()), 2),
            max_score=self.assignment.max_score,
            attention=tuple(attention),
            exercises=exercises,
        )

    def _doubts(self, entry: Entry, grades: dict[str, Any]) -> Iterator[str]:
        """Why a manual mark may no longer be what its marker meant."""
        for each in self.assignment.scored:
            grade, item = grades.get(self._grade_cells[each.notebook, each.grade_id]), each.item
            if grade is None or grade.manual_score is None:
                continue
            if grade.manual_score > item.points:
                yield f"the manual mark for `{item.name}` is more than its {item.points:g} points"
            elif grade.needs_manual_grade and item.name in entry.rewritten:
                yield f"`{item.name}` has changed since it was marked by hand; mark it again"

    def _exercise(
        self,
        scored: Scored,
        result: StudentResult,
        grades: dict[str, Any],
        comments: dict[str, Any],
    ) -> ExerciseResult:
        auto = result.exercises.get(scored.item.name)
        auto = auto or ExerciseResult("unattempted", None, scored.item.points)
        cells = [self._comment_cells[scored.notebook, id] for id in scored.answer_ids]
        if said := [comments[cell].manual_comment for cell in cells if cell in comments]:
            auto = replace(auto, comment="\n\n".join(said))
        grade = grades.get(self._grade_cells[scored.notebook, scored.grade_id])
        if grade is None:
            return auto
        score = auto.score if grade.manual_score is None else grade.manual_score
        score = None if score is None else score + (grade.extra_credit or 0.0)
        return replace(auto, score=score, marked_by_hand=True)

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


def _dumps(entry: Entry) -> str:
    return json.dumps(
        entry, default=lambda x: x.isoformat() if isinstance(x, datetime) else vars(x)
    )


def _loads(text: str) -> Entry:
    def tuples(data: dict[str, Any]) -> dict[str, Any]:
        return {key: tuple(x) if isinstance(x, list) else x for key, x in data.items()}

    entry = tuples(json.loads(text))
    result = tuples(entry["result"])
    result["exercises"] = {k: ExerciseResult(**tuples(x)) for k, x in result["exercises"].items()}
    result["submitted"] = result["submitted"] and datetime.fromisoformat(result["submitted"])
    entry["result"] = StudentResult(**result)
    return Entry(**entry)
