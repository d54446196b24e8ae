"""What an upgrade needs of the gradebook, while the lessons cannot be loaded."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from grader.gradebook.opening import guard_gradebook, locked
from grader.gradebook.schema import GRADES, HISTORY, NOTEBOOKS, RESULTS, SUBMISSIONS, WAIT_SECONDS


class Stamps:
    """The fingerprint of its lesson that each stored result carries, in any format."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}

    def graded(self) -> set[str]:
        """The lessons in which anybody has a score, from us or from nbgrader."""
        if SUBMISSIONS.name not in self._tables:
            return set()
        query = f"""SELECT DISTINCT assignment.name FROM assignment
            JOIN {SUBMISSIONS} AS work ON work.assignment_id = assignment.id
            JOIN {NOTEBOOKS} AS page ON page.assignment_id = work.id
            JOIN {GRADES} AS mark ON mark.notebook_id = page.id
            WHERE coalesce(auto_score, manual_score, extra_credit) IS NOT NULL"""
        return {name for (name,) in self._db.execute(query)}

    def renew(self, lesson: str, old: str, new: str) -> None:
        """Results that were current stay so. Those that were out of date stay so too."""
        with self._db:
            for table, column, size in ((RESULTS, "content", None), (HISTORY, "total", 16)):
                if table.name in self._tables:
                    change = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                    values = (old[:size], new[:size], lesson)
                    self._db.execute(f"{change} WHERE assignment = ?", values)


@contextmanager
def open_stamps(root: Path) -> Iterator[Stamps]:
    """Holds the course against any other logitlab command."""
    guard_gradebook(root)
    path = root / "gradebook.db"
    with (
        locked(root, 0),
        closing(sqlite3.connect(path if path.exists() else ":memory:", WAIT_SECONDS)) as db,
    ):
        yield Stamps(db)
