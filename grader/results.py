"""What grading says about a class: the input to every sheet and page."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Status = Literal["graded", "needs_marking", "unreadable", "missing", "grader_fault"]


@dataclass(frozen=True)
class Item:
    """Something in a lesson that carries points. `section` is the heading to reread."""

    name: str
    points: float
    section: str = ""
    written: bool = False


@dataclass(frozen=True)
class ExerciseResult:
    """One student's answer to one item. All of it but `behaviour` may be shown to that student.

    `outcome` is passed, wrong, unattempted, crashed or timed_out; a written answer is `written`
    or `unattempted`. `score` includes any manual mark, and is None while one is awaited.
    `line` is the line of the answer's cell, from 1, that `message` points to.
    `example` is a visible case that failed, on several lines. Undeclared wrong answers that
    behave alike have the same `behaviour`.

    An answer whose failure may be our doing is `held`, with no score. Its `message` is then the
    cause, `remedy` is what the instructor can do, and `saved_check` is what the student's own
    check showed. Students who are held for one reason have the same `remedy`.
    """

    outcome: str
    score: float | None
    max_score: float
    mistake: str | None = None
    message: str = ""
    example: str = ""
    answer: str = ""
    behaviour: str = ""
    follow_through: tuple[str, ...] = ()
    marked_by_hand: bool = False
    comment: str = ""
    remedy: str = ""
    saved_check: str = ""
    line: int | None = None


@dataclass(frozen=True)
class StudentResult:
    """`score` is the total less `late_penalty`, and None unless the work could be graded.

    `notes` may be shown to the student. `attention` says why a person should look. `undated`
    is work from a system that should have said when it was handed in, and did not.
    """

    id: str
    status: Status
    score: float | None
    max_score: float
    name: str = ""
    notes: tuple[str, ...] = ()
    attention: tuple[str, ...] = ()
    exercises: dict[str, ExerciseResult] = field(default_factory=dict)
    submitted: datetime | None = None
    late: bool = False
    late_penalty: float = 0.0
    undated: bool = False

    @property
    def is_held(self) -> bool:
        return any(each.outcome == "held" for each in self.exercises.values())

    @property
    def is_flagged(self) -> bool:
        return bool(self.attention) or self.status in ("unreadable", "grader_fault")


@dataclass(frozen=True)
class ClassResult:
    lesson: str
    title: str
    items: tuple[Item, ...]
    students: tuple[StudentResult, ...]


@dataclass(frozen=True)
class Change:
    """A move in one student's total. `text` gives both totals, and the cause."""

    time: datetime
    student: str
    text: str


def total(exercises: Mapping[str, ExerciseResult]) -> float:
    """What has been earned so far: an answer that awaits a mark adds nothing."""
    return sum(each.score or 0.0 for each in exercises.values())
