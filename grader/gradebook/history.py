"""Each total that a student has had, and why it moved."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from grader.gradebook.entry import Entry
from grader.gradebook.schema import HISTORY
from grader.gradebook.stored import dumps, loads
from grader.results import Change, StudentResult


@dataclass(frozen=True)
class Total:
    """`score` is after manual marks and the late penalty. It is uploaded if `status` is graded.

    The rest is what it came from: each exercise's score, before and after manual marks, and the
    fingerprints of the hand-in and the lesson.
    """

    status: str
    score: float | None
    penalty: float
    automatic: dict[str, float | None]
    scores: dict[str, float | None]
    by_hand: dict[str, float | None]
    files: str
    unread: str
    lesson: str

    @classmethod
    def of(cls, student: StudentResult, entry: Entry, lesson: str) -> "Total":
        return cls(
            student.status,
            student.score,
            student.late_penalty,
            {name: each.score for name, each in entry.result.exercises.items()},
            {name: each.score for name, each in student.exercises.items()},
            {name: each.score for name, each in student.exercises.items() if each.marked_by_hand},
            entry.files,
            entry.unread,
            # Both, since a total is held from when the lesson changes until it is graded again.
            f"{entry.lesson[:16]} {lesson[:16]}",
        )

    def __str__(self) -> str:
        status = self.status.replace("_", " ")
        if self.score is None:
            return status
        return f"{self.score:g}" if status == "graded" else f"{status} ({self.score:g} so far)"


class History:
    """One assignment's totals."""

    def __init__(self, engine: Any, assignment: str) -> None:
        self._engine, self._assignment = engine, assignment
        self._rows = sa.select(HISTORY).filter_by(assignment=assignment).order_by(HISTORY.c.id)

    def students(self) -> set[str]:
        with self._engine.connect() as db:
            return set(db.scalars(self._rows.with_only_columns(HISTORY.c.student)))

    def add(self, totals: Mapping[str, Total]) -> list[Change]:
        """Store those that are new or have moved, and return the moves."""
        now, added = datetime.now().astimezone().isoformat(timespec="seconds"), []
        with self._engine.begin() as db:
            latest = {row.student: row for row in db.execute(self._rows)}
            for student, total in totals.items():
                row, content = latest.get(student), dumps(total)
                if row and row.total == content:
                    continue
                change = _change(loads(Total, row, "total"), total) if row else ""
                if row and not change:
                    # So that the next move is not put down to what made no difference.
                    db.execute(HISTORY.update().filter_by(id=row.id), {"total": content})
                else:
                    added.append({"student": student, "total": content, "change": change})
            if added:
                db.execute(HISTORY.insert().values(assignment=self._assignment, time=now), added)
        return _changes((now, each["student"], each["change"]) for each in added)

    def changes(self) -> list[Change]:
        """Oldest first."""
        query = self._rows.with_only_columns(HISTORY.c.time, HISTORY.c.student, HISTORY.c.change)
        with self._engine.connect() as db:
            return _changes(db.execute(query))


def _changes(rows: Iterable[tuple[str, str, str]]) -> list[Change]:
    return [Change(datetime.fromisoformat(time), id, text) for time, id, text in rows if text]


def _change(old: Total, new: Total) -> str:
    moved = [
        f"`{name}` {_points(old, name)} → {_points(new, name)}"
        for name in old.scores | new.scores
        if _points(old, name) != _points(new, name)
    ]
    if not moved and str(old) == str(new):
        return ""
    moved = moved if old.scores and new.scores else []
    if old.penalty != new.penalty:
        moved.append(f"late penalty {old.penalty:g} → {new.penalty:g}")
    why = " and ".join(_causes(old, new)) or "what had to be settled by a person changed"
    return f"{old} → {new}, because {why}" + (f" ({', '.join(moved)})" if moved else "")


def _causes(old: Total, new: Total) -> Iterator[str]:
    resubmitted = (old.files, old.unread) != (new.files, new.unread)
    revised = old.lesson != new.lesson
    if resubmitted:
        yield "an unreadable file came in" if new.unread else "another file came in"
    if revised:
        yield "the lesson, a check or the secret changed"
    if not (resubmitted or revised) and old.automatic != new.automatic:
        yield "it was run again"
    if new.by_hand.items() - old.by_hand.items():
        yield "a manual mark was applied"
    elif old.by_hand != new.by_hand:
        yield "a manual mark no longer applies"
    if old.penalty != new.penalty:
        yield "the late penalty changed"


def _points(total: Total, name: str) -> str:
    if name not in total.scores:
        return "absent"
    return "to be marked" if (score := total.scores[name]) is None else f"{score:g}"
