"""Keep recent copies of the gradebook, and refuse to go on without the gradebook itself."""

import os
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from grader.errors import UserError
from grader.files import write_whole
from grader.gradebook import schema

NEWEST, DAYS = 5, 5
# Whatever matches shows that something has been graded in this course.
_TRACES = {
    "backups": "backups/gradebook-*.db",
    "autograded": "autograded/*/*/*.ipynb",
    "results": "results/*/results.json",
}


class Backups:
    """Dated copies, and a hard link: it outlives a deletion, with all the formgrader has saved."""

    def __init__(self, root: Path) -> None:
        self._root, self._book, self._folder = root, root / "gradebook.db", root / "backups"
        self._link = self._folder / "gradebook-latest.db"

    def require_gradebook(self) -> None:
        """Stop if it is damaged, or if it is gone from a course in which work has been graded."""
        if self._is_copied():
            return
        traces = [f"{name}/" for name, glob in _TRACES.items() if any(self._root.glob(glob))]
        problem = _damage(self._book) or (traces and _absence(self._book))
        if not problem:
            return
        way = "There is no backup of it here. Put back a copy of your own."
        for path in [self._link, *self._copies()]:
            if not (_damage(path) or _absence(path)):
                time = datetime.fromtimestamp(path.stat().st_mtime)
                way = (
                    f"Stop the formgrader if it is running, and copy backups/{path.name} to "
                    f"gradebook.db. That is the newest sound backup, of {time:%Y-%m-%d %H:%M}."
                )
                break
        clutter = ["gradebook.db"] * self._book.exists() + traces
        raise UserError(
            f"gradebook.db, which holds the manual marks, {problem}. {way} To start again "
            f"without them, move these out of {self._root}: {', '.join(clutter)}."
        )

    def take(self) -> None:
        """Copy the gradebook, if it has changed since the last copy."""
        self.link()
        if self._is_copied() or not _has_work(self._book):
            return
        # Read first: a mark that is saved during the copy must count as a change.
        status, draft = self._book.stat(), self._folder / ".partial"
        draft.unlink(missing_ok=True)
        with closing(_connect(self._book)) as book, closing(sqlite3.connect(draft)) as copy:
            book.backup(copy)
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
        draft.replace(self._dated())
        self._prune()

    def link(self) -> None:
        if not _has_work(self._book) or (self._link.exists() and self._link.samefile(self._book)):
            return
        # A file of its own, so that course folders of any age keep the backups out of git.
        write_whole(self._folder / ".gitignore", "*\n")
        if self._link.exists() and not _damage(self._link):
            # The gradebook was replaced, perhaps by an older one. This may be the only later copy.
            self._link.replace(self._dated())
        self._link.unlink(missing_ok=True)
        with suppress(OSError):  # Not every file system has hard links.
            self._link.hardlink_to(self._book)

    def _dated(self) -> Path:
        return self._folder / f"gradebook-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.db"

    def _copies(self) -> list[Path]:
        """Newest first."""
        return sorted(self._folder.glob("gradebook-????????-??????-??????.db"), reverse=True)

    def _is_copied(self) -> bool:
        def state(path: Path) -> tuple[int, int]:
            return path.stat().st_mtime_ns, path.stat().st_size

        newest = self._copies()[:1]
        return bool(newest) and self._book.exists() and state(newest[0]) == state(self._book)

    def _prune(self) -> None:
        """Keep the newest, and the last of a few days, which a busy afternoon cannot push out."""
        copies = self._copies()
        last_of_day = {path.name.split("-")[1]: path for path in reversed(copies)}
        for path in set(copies[NEWEST:]) - set(sorted(last_of_day.values())[-DAYS:]):
            path.unlink()


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=schema.WAIT_SECONDS)


def _damage(path: Path) -> str:
    if not path.exists():
        return ""
    try:
        with closing(_connect(path)) as db:
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
            (page,) = db.execute("PRAGMA page_size").fetchone()
    except sqlite3.DatabaseError as error:
        # Being locked, or out of reach, is not damage.
        if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise
        return f"is damaged ({error})"
    if verdict != "ok":
        return "is damaged (it fails SQLite's integrity check)"
    # SQLite would read the rest of a last page as zeros.
    return "is damaged (it has been cut short)" if path.stat().st_size % page else ""


def _absence(path: Path) -> str:
    if not path.exists():
        return "is missing"
    if not path.stat().st_size:
        return "is empty"
    # nbgrader makes a blank one wherever it finds none, but without our tables.
    if _rows(path, schema.RESULTS.name) is None and not _rows(path, schema.SUBMISSIONS.name):
        return "has been replaced by an empty one"
    return ""


def _has_work(path: Path) -> bool:
    tables = schema.RESULTS, schema.SUBMISSIONS
    return path.exists() and any(_rows(path, table.name) for table in tables)


def _rows(path: Path, table: str) -> int | None:
    """None if there is no such table."""
    with closing(_connect(path)) as db:
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
            return None
        return int(db.execute(f"SELECT count(*) FROM {table}").fetchone()[0])
