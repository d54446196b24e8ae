"""Write every report into one folder."""

from collections.abc import Sequence
from pathlib import Path

from grader.errors import UserError
from grader.files import write_whole
from grader.reports.class_report import class_report
from grader.reports.data import grades_csv, results_json
from grader.reports.feedback import feedback_page, page_name
from grader.results import Change, ClassResult

_WRITTEN = "results.json grades.csv report.html feedback/*.html feedback.zip upload.*"
_SIGNATURE = b'<meta name="generator" content="logitlab">'


def require_nothing_to_lose(out: Path) -> None:
    """Refuse a folder where files of the names that we write are somebody else's."""
    results = out / "results.json"
    if results.is_file() and results.read_bytes().startswith(b'{"lesson": '):
        return
    for path in (path for pattern in _WRITTEN.split() for path in out.glob(pattern)):
        raise UserError(f"{path} was not written by logitlab. Move it, or choose another --out.")


def write_reports(
    results: ClassResult,
    out: Path,
    strays: Sequence[str] = (),
    changes: Sequence[Change] = (),
    set_aside: Sequence[str] = (),
) -> None:
    """All but `results` is for the class report alone. `changes` come oldest first."""
    pages = {out / "feedback" / page_name(student): student for student in results.students}
    try:
        # First, since it is what shows the folder to be ours.
        write_whole(out / "results.json", results_json(results))
        for stale in set((out / "feedback").glob("*.html")) - pages.keys():
            if _SIGNATURE in stale.read_bytes():
                stale.unlink()
        for path, student in pages.items():
            write_whole(path, feedback_page(results, student))
        write_whole(out / "report.html", class_report(results, strays, changes, set_aside))
        write_whole(out / "grades.csv", grades_csv(results))
    except OSError as error:
        raise UserError(
            f"Cannot write {error.filename2 or error.filename or out}: {error.strerror}."
        ) from error
