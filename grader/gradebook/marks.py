"""What a person entered. A mark is in nbgrader's rows, or else set aside in a table of ours.

It stands in nbgrader's rows only while its answer is the one on show. Nothing here deletes one.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from nbgrader import api

from grader.gradebook.fingerprints import Seen, cell_key
from grader.gradebook.schema import COMMENTS, GRADES, NOTEBOOKS, SET_ASIDE, SUBMISSIONS

# Each field of a `Mark`, by the table and the column in which the formgrader keeps it.
_BOXES = {
    GRADES: {"manual_score": "score", "extra_credit": "extra_credit"},
    COMMENTS: {"manual_comment": "comment"},
}


@dataclass(frozen=True)
class Mark:
    """A score and extra credit, or else a comment. `id` is its row, in whichever table."""

    id: Any
    student: str
    notebook: str
    cell: str
    score: float | None = None
    extra_credit: float | None = None
    comment: str | None = None
    seen: Seen | None = None

    @property
    def key(self) -> str:
        return cell_key(self.notebook, self.cell)

    @property
    def table(self) -> Any:
        return COMMENTS if self.comment else GRADES

    @property
    def box(self) -> tuple[Any, str]:
        """Where the formgrader shows it. A written answer has a box of each kind."""
        return self.table, self.key


def in_force(db: Any, assignment: str, student: str | None = None) -> list[Mark]:
    assignments, notebooks, cells = (
        model.__table__ for model in (api.Assignment, api.Notebook, api.BaseCell)
    )
    found = []
    for table, columns in _BOXES.items():
        query = (
            sa.select(table.c.id, SUBMISSIONS.c.student_id.label("student"))
            .add_columns(notebooks.c.name.label("notebook"), cells.c.name.label("cell"))
            .add_columns(*(table.c[column].label(name) for column, name in columns.items()))
            .select_from(table.join(NOTEBOOKS).join(SUBMISSIONS).join(assignments))
            .join(cells, cells.c.id == table.c.cell_id)
            .join(notebooks, notebooks.c.id == cells.c.notebook_id)
            .where(assignments.c.name == assignment)
            # The formgrader saves a comment that was cleared as empty text.
            .where(sa.or_(*(sa.cast(table.c[column], sa.Text) != "" for column in columns)))
        )
        if student is not None:
            query = query.where(SUBMISSIONS.c.student_id == student)
        found += [Mark(**row) for row in db.execute(query).mappings()]
    return found


def aside(db: Any, assignment: str, student: str | None = None) -> list[Mark]:
    """Newest first."""
    query = sa.select(SET_ASIDE).filter_by(assignment=assignment).order_by(SET_ASIDE.c.id.desc())
    rows = db.execute(query if student is None else query.filter_by(student=student))
    return [
        Mark(
            row.id, row.student, row.notebook, row.cell, row.score, row.extra_credit, row.comment,
            Seen(row.answer, row.outcome, row.files),
        )
        for row in rows
    ]  # fmt: skip


def set_aside(db: Any, assignment: str, mark: Mark, seen: Seen) -> None:
    """Empty the formgrader's box, so that whatever is typed there next is a fresh decision."""
    values = {name: x for name, x in vars(mark).items() if name not in ("id", "seen")}
    db.execute(SET_ASIDE.insert(), values | vars(seen) | {"assignment": assignment})
    db.execute(mark.table.update().filter_by(id=mark.id), dict.fromkeys(_BOXES[mark.table]))


def bring_back(db: Any, mark: Mark, row: str) -> None:
    values = {column: getattr(mark, name) for column, name in _BOXES[mark.table].items()}
    db.execute(mark.table.update().filter_by(id=row), values)
    db.execute(SET_ASIDE.delete().filter_by(id=mark.id))


def unreplaced(set_aside: Iterable[Mark], in_force: Iterable[Mark]) -> list[Mark]:
    """Of one student's marks that were set aside, the newest for each box that is still empty."""
    filled = {mark.box for mark in in_force}
    newest: dict[tuple[Any, str], Mark] = {}
    for mark in set_aside:
        newest.setdefault(mark.box, mark)
    return [mark for box, mark in newest.items() if box not in filled]
