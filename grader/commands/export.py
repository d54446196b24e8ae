"""`logitlab export`: from the gradebook to the sheet and the reports. `grade` ends here too."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from grader import lms
from grader.commands.request import Outcome, Request
from grader.errors import UserError
from grader.files import write_whole
from grader.gradebook.batch import open_ledger
from grader.gradebook.changes import changes
from grader.gradebook.entry import Entry
from grader.gradebook.ledger import Ledger
from grader.intake.assignment import Assignment
from grader.reports import require_nothing_to_lose, write_reports
from grader.results import ClassResult, StudentResult


def export_class(request: Request) -> Outcome:
    roster = lms.read_roster(request.roster, request.course_file) if request.roster else None
    assignment = Assignment(request.course, request.lesson)
    check_settings(request, assignment, roster)
    with open_ledger(assignment) as ledger:
        entries = ledger.entries()
        if not entries:
            raise UserError(f"Nothing has been graded for {request.lesson}. Run `logitlab grade`.")
        for source in {entry.source for entry in entries.values() if entry.source}:
            request.require_apart_from(Path(source))
        return publish(request, ledger, entries, roster)


def check_settings(request: Request, assignment: Assignment, roster: lms.Roster | None) -> None:
    """Fail now on whatever would otherwise fail only after the whole class had been graded."""
    require_nothing_to_lose(request.folder)
    lms.apply_late_policy(request.course_file, _class(assignment, []))
    if roster and request.roster:
        lms.choose_column(roster, assignment.id, assignment.title, request.column)
        if request.roster.resolve().with_suffix("") == request.folder.resolve() / "upload":
            raise UserError(f"{request.roster} is about to be replaced. Give the LMS's own sheet.")
    elif request.column:
        raise UserError("--column names a column of the sheet, so it needs --roster.")


def publish(
    request: Request,
    ledger: Ledger,
    entries: Mapping[str, Entry],
    roster: lms.Roster | None,
    strays: Sequence[str] = (),
    before: Mapping[str, Entry] | None = None,
) -> Outcome:
    out, notes = request.folder, []
    results = _class(ledger.assignment, ledger.marked(entries))
    changed = changes(before or {}, entries, results.students)
    results = lms.apply_late_policy(request.course_file, results)
    ledger.record_penalties(results.students)
    write_reports(results, out, strays, changed)
    written = {
        "Report": out / "report.html",
        "Feedback": out / "feedback",
        "Marks": out / "grades.csv",
    }
    if roster:
        sheet = lms.fill_sheet(roster, results, request.column)
        notes, written["Upload"] = sheet.notes, out / f"upload{sheet.suffix}"
        write_whole(written["Upload"], sheet.content)
    for stale in set(out.glob("upload.*")) - set(written.values()):
        notes.append(f"{stale.name} is from an earlier run. Pass --roster to bring it up to date.")
    origins = {id: entry.origin for id, entry in entries.items() if entry.origin}
    system = next((entry.system for entry in entries.values() if entry.origin), None)
    pages = {id: out / "feedback" / f"{id}.html" for id in origins}
    if archive := lms.feedback_zip(system, pages, origins):
        written["Feedback zip"] = out / "feedback.zip"
        write_whole(written["Feedback zip"], archive)
    else:
        (out / "feedback.zip").unlink(missing_ok=True)
    return Outcome(results, written, strays, changed, notes)


def _class(assignment: Assignment, students: Sequence[StudentResult]) -> ClassResult:
    items = tuple(each.item for each in assignment.scored)
    return ClassResult(assignment.id, assignment.title, items, tuple(students))
