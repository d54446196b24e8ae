"""Grade many hand-ins on all cores, skipping those already done, and record each as it ends."""

import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import sqlalchemy.exc
from filelock import FileLock, Timeout

from grader.errors import UserError
from grader.exercises.folder import Course
from grader.files import write_whole
from grader.gradebook.entry import Entry
from grader.gradebook.ledger import Ledger
from grader.gradebook.schema import open_gradebook
from grader.intake.assignment import Assignment
from grader.intake.handins import Handin, folder_files
from grader.intake.unpacking import unpack
from grader.scoring.submission import Grader


@dataclass(frozen=True)
class Source:
    """Where hand-ins came from. `origins` has each student's name in an LMS's download."""

    path: str = ""
    system: str = ""
    origins: Mapping[str, str] = field(default_factory=dict)


_NOWHERE = Source()


@contextmanager
def open_ledger(assignment: Assignment, wait: float = 0) -> Iterator[Ledger]:
    """The gradebook, held against any other logitlab command for as long as this lasts."""
    root = assignment.course.root
    try:
        with (
            FileLock(root / ".grading.lock", timeout=wait),
            open_gradebook(root / "gradebook.db") as book,
        ):
            yield Ledger(book, assignment)
    except Timeout:
        raise UserError(f"Another run is grading in {root}. Try again when it has ended.") from None
    except (sqlalchemy.exc.DatabaseError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        raise UserError(
            f"gradebook.db cannot be used: {cause}. Nothing recorded is lost; run the same "
            "command again once that is put right."
        ) from error


def autograded_folder(course: Course, student: str, lesson: str) -> Path:
    return course.root / "autograded" / student / lesson


def grade_all(
    grader: Grader,
    ledger: Ledger,
    handins: Sequence[Handin],
    jobs: int,
    source: Source = _NOWHERE,
    force: bool = False,
    advance: Callable[[], object] = lambda: None,
) -> int:
    """Returns how many had been graded already, and were left as they were."""
    assignment = grader.assignment
    before = ledger.entries([handin.id for handin in handins])

    def folder(student: str) -> Path:
        return autograded_folder(assignment.course, student, assignment.id)

    def is_done(old: Entry, inputs: tuple[str, str, str]) -> bool:
        notebooks = (folder(old.result.id) / f"{t.name}.ipynb" for t in assignment.templates)
        return (
            (old.files, old.lesson) == inputs[:2]
            # Work that was graded with its figures need not be graded again without.
            and old.method.startswith(grader.method)
            and old.result.score is not None
            and all(path.is_file() for path in notebooks)
        )

    def work(handin: Handin) -> tuple[Entry, dict[str, bytes] | None]:
        old = before.get(handin.id)
        if old and not handin.files and old.result.status != "missing":
            return old, None  # It came in an earlier download; its absence takes nothing away.
        contents = unpack(handin.files)
        inputs = contents.fingerprint(), assignment.version, grader.method
        if old and not force and is_done(old, inputs):
            result, files, inputs = old.result, None, (old.files, old.lesson, old.method)
        else:
            graded = grader.grade(handin, contents)
            result, files = graded.result, graded.files
        result = replace(
            result,
            name=handin.name,
            submitted=handin.submitted,
            late=handin.late,
            undated=handin.undated,
        )
        origin = source.path, source.system, source.origins.get(handin.id, "")
        return Entry(result, *inputs, *origin, handin.notes).following(old), files

    kept, pool = 0, ThreadPoolExecutor(jobs)
    try:
        for future in as_completed(pool.submit(work, handin) for handin in handins):
            entry, files = future.result()
            if files is not None:
                _replace_folder(folder(entry.result.id), files)
            if files is not None or entry != before.get(entry.result.id):
                ledger.record(entry, before.get(entry.result.id))
            kept += files is None
            advance()
    except BaseException:
        grader.launcher.close()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
    return kept


def forget(ledger: Ledger, students: Iterable[str]) -> None:
    """Drop these students' results. Any manual marks stay, in case their work comes back."""
    for student in students:
        ledger.forget(student)
        folder = autograded_folder(ledger.assignment.course, student, ledger.assignment.id)
        _replace_folder(folder, {})


def _replace_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    if not files:
        shutil.rmtree(folder, ignore_errors=True)
        return
    for name, content in files.items():
        write_whole(folder / name, content)
    for stale in {file.name for file in folder_files(folder)} - files.keys():
        (folder / stale).unlink()
