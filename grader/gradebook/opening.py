"""The one way into the gradebook: locked, checked and backed up."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy.exc
from filelock import FileLock, Timeout

from grader.errors import UserError
from grader.gradebook.backups import Backups
from grader.gradebook.ledger import Ledger
from grader.gradebook.schema import open_gradebook
from grader.intake.assignment import Assignment


@contextmanager
def open_ledger(assignment: Assignment, wait: float = 0, guard: bool = True) -> Iterator[Ledger]:
    """The gradebook, held against any other logitlab command for as long as this lasts.

    Leave out the `guard` only after `guard_gradebook`, for one of many short visits.
    """
    root = assignment.course.root
    backups = Backups(root)
    with locked(root, wait):
        if guard:
            _guard(backups)
        with open_gradebook(root / "gradebook.db") as book:
            yield Ledger(book, assignment)
        if guard:
            backups.take()
        else:
            backups.link()


def guard_gradebook(root: Path, wait: float = 0) -> None:
    """Stop if the gradebook has been lost or damaged, and otherwise back it up."""
    with locked(root, wait):
        _guard(Backups(root))


def _guard(backups: Backups) -> None:
    backups.require_gradebook()
    backups.take()


@contextmanager
def locked(root: Path, wait: float) -> Iterator[None]:
    try:
        with FileLock(root / ".grading.lock", timeout=wait):
            yield
    except Timeout:
        raise UserError(f"Another run is grading in {root}. Try again when it has ended.") from None
    except (sqlalchemy.exc.DatabaseError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        raise UserError(
            f"gradebook.db cannot be used: {cause}. Run the same command again once that is put "
            f"right. Recent copies of it are kept in {root / 'backups'}."
        ) from error
