"""Record each student in one transaction, and read the class back with its manual marks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from grader.gradebook import marks
from grader.gradebook.autograded import autograded_folder, read_notebooks, replace_folder
from grader.gradebook.entry import Entry
from grader.gradebook.fingerprints import fingerprints
from grader.gradebook.formgrader import Formgrader
from grader.gradebook.history import History
from grader.gradebook.manual_marks import describe, with_manual_marks
from grader.gradebook.migration import migrate
from grader.gradebook.schema import FORMAT, RESULTS, sync
from grader.gradebook.stored import dumps, loads
from grader.intake.assignment import Assignment
from grader.results import StudentResult


class Ledger:
    """One assignment's part of the gradebook."""

    def __init__(self, book: Any, assignment: Assignment) -> None:
        self.assignment, self._engine = assignment, book.engine
        self.history = History(book.engine, assignment.id)
        # One commit, so that no cell goes without its marks being set aside.
        db = book.db.connection()
        migrated = migrate(db, assignment)
        changed = sync(book, assignment, lambda rows: self._rescue(db, rows))
        self._formgrader = Formgrader(assignment, book.find_assignment(assignment.id))
        if migrated or changed:
            for entry in self._entries(db).values():
                self._formgrader.show(db, entry, entry)
        book.db.commit()

    def _rescue(self, db: Any, rows: set[str]) -> None:
        for mark in marks.in_force(db, self.assignment.id) if rows else ():
            if mark.id in rows:
                shown = self._stored(db, [mark.student]).get(mark.student)
                seen = (shown or self.unrecorded(mark.student)).seen(mark.key)
                marks.set_aside(db, self.assignment.id, mark, seen)

    def unrecorded(self, student: str) -> Entry:
        """What the formgrader shows of a student whom we have not graded. nbgrader may have."""
        notebooks = read_notebooks(self.assignment, student)
        answers = fingerprints(self.assignment, notebooks, {}, "") if notebooks else {}
        return Entry(StudentResult(student, "missing", None, 0), answers=answers)

    def record(self, entry: Entry, shown: Entry) -> None:
        """`shown` is what the formgrader has had on show, and so what its marks were given for."""
        key = {"assignment": self.assignment.id, "student": entry.result.id}
        with self._engine.begin() as db:
            db.execute(RESULTS.delete().filter_by(**key))
            db.execute(RESULTS.insert(), key | {"format": FORMAT, "content": dumps(entry)})
            self._formgrader.show(db, entry, shown)

    def forget(self, students: Iterable[str]) -> None:
        """Drop these students' results. Any manual marks stay, in case their work comes back."""
        course, lesson = self.assignment.course, self.assignment.id
        for student, shown in self.entries(list(students)).items():
            with self._engine.begin() as db:
                db.execute(RESULTS.delete().filter_by(assignment=lesson, student=student))
                self._formgrader.show(db, Entry(StudentResult(student, "missing", None, 0)), shown)
            replace_folder(autograded_folder(course, student, lesson), {})

    def entries(self, students: Sequence[str] | None = None) -> dict[str, Entry]:
        """By student. A submission that was removed with nbgrader's own tools is left out."""
        with self._engine.connect() as db:
            return self._entries(db, students)

    def _entries(self, db: Any, students: Sequence[str] | None = None) -> dict[str, Entry]:
        found, present = self._stored(db, students), self._formgrader.students(db)
        return {id: e for id, e in sorted(found.items()) if e.result.score is None or id in present}

    def _stored(self, db: Any, students: Sequence[str] | None) -> dict[str, Entry]:
        chosen = sa.select(RESULTS).filter_by(assignment=self.assignment.id)
        if students is not None:
            chosen = chosen.where(RESULTS.c.student.in_(students))
        return {row.student: loads(Entry, row, "content") for row in db.execute(chosen)}

    def marked(self, entries: Mapping[str, Entry]) -> tuple[list[StudentResult], list[str]]:
        """The results with their manual marks, and a sentence for each mark that is set aside."""
        with self._engine.connect() as db:
            in_force = _by_student(marks.in_force(db, self.assignment.id))
            aside = _by_student(marks.aside(db, self.assignment.id))
        results, sentences = [], []
        for id, entry in entries.items():
            stale = marks.unreplaced(aside[id], in_force[id])
            results.append(with_manual_marks(self.assignment, entry, in_force[id], stale))
            sentences += [describe(self.assignment, entry, mark) for mark in stale]
        return results, sentences

    def record_penalties(self, results: Iterable[StudentResult]) -> None:
        with self._engine.begin() as db:
            self._formgrader.set_penalties(db, results)


def _by_student(found: Iterable[marks.Mark]) -> dict[str, list[marks.Mark]]:
    grouped = defaultdict(list)
    for mark in found:
        grouped[mark.student].append(mark)
    return grouped
