"""Grade many hand-ins on all cores, skipping those already done, and record each as it ends."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.gradebook.autograded import autograded_folder, replace_folder
from grader.gradebook.entry import Entry
from grader.gradebook.fingerprints import fingerprints
from grader.gradebook.ledger import Ledger
from grader.intake.handins import Handin
from grader.intake.unpacking import unpack
from grader.scoring.submission import Grader


@dataclass(frozen=True)
class Source:
    """Where hand-ins came from. `origins` has each student's name in an LMS's download."""

    path: str = ""
    system: str = ""
    origins: Mapping[str, str] = field(default_factory=dict)
    has_roster: bool = False


_NOWHERE = Source()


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

    def is_done(old: Entry, files: str) -> bool:
        notebooks = (folder(old.result.id) / f"{t.name}.ipynb" for t in assignment.templates)
        return (
            (old.files, old.lesson) == (files, assignment.version)
            # Work that was graded with its figures need not be graded again without.
            and old.method.startswith(grader.method)
            and old.result.score is not None
            # No fingerprint covers what holds an answer, such as a library that is absent.
            and not old.result.is_held
            and all(path.is_file() for path in notebooks)
        )

    def work(handin: Handin) -> tuple[Entry, dict[str, bytes] | None, bool]:
        """The entry, the files for its folder if they are new, and whether it was run."""
        old = before.get(handin.id)
        if old and not handin.files and old.result.status != "missing":
            # It came in an earlier download; its absence takes nothing away.
            return old, None, False
        contents = unpack(handin.files)
        files = contents.fingerprint()
        if old and not force and is_done(old, files):
            return _received(replace(old, unread=""), handin, source, old), None, False
        result, autograded = grader.grade(handin, contents)
        was_read = old and old.result.score is not None and old.files != files
        if old and was_read and result.status == "unreadable":
            earlier = replace(old.result, name=_name(handin, source, old))
            return replace(old, result=earlier, unread="; ".join(result.notes)), None, True
        entry = Entry(result, files, assignment.version, grader.method)
        if result.score is not None:
            answers = fingerprints(assignment, autograded, result.exercises, files)
            entry = replace(entry, answers=answers)
        return _received(entry, handin, source, old), autograded, True

    kept, pool = 0, ThreadPoolExecutor(jobs)
    try:
        for future in as_completed(pool.submit(work, handin) for handin in handins):
            entry, files, was_run = future.result()
            student = entry.result.id
            shown = before.get(student) or ledger.unrecorded(student)
            if files is not None:
                replace_folder(folder(student), files)
            if was_run or entry != shown:
                ledger.record(entry, shown)
            kept += not was_run
            advance()
    except BaseException:
        grader.launcher.close()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
    return kept


def _name(handin: Handin, source: Source, old: Entry | None) -> str:
    """A download's own names, such as `vellumnell`, never replace those from a roster."""
    return old.result.name if old and old.result.name and not source.has_roster else handin.name


def _received(entry: Entry, handin: Handin, source: Source, old: Entry | None) -> Entry:
    """The entry with what the download says of it. What an earlier roster said is kept."""
    name, submitted = _name(handin, source, old), handin.submitted
    if old and not source.has_roster and old.files == entry.files:
        submitted = submitted or old.result.submitted
    # The notes on a hand-in that has no time would be untrue of one whose time is remembered.
    notes = old.received if old and submitted != handin.submitted else handin.notes
    undated = handin.undated and not submitted
    return replace(
        entry,
        result=replace(
            entry.result, name=name, submitted=submitted, late=handin.late, undated=undated
        ),
        source=source.path,
        system=source.system,
        origin=source.origins.get(handin.id, ""),
        received=notes,
    )
