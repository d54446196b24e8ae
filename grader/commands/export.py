"""`logitlab export`: from the gradebook to the sheet and the reports. `grade` ends here too."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from grader import lms
from grader.commands.request import Outcome, Request
from grader.errors import UserError
from grader.files import write_whole
from grader.gradebook.entry import Entry
from grader.gradebook.history import Total
from grader.gradebook.ledger import Ledger
from grader.gradebook.opening import open_ledger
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
    _final(request, assignment, [])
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
) -> Outcome:
    out, notes = request.folder, []
    students, set_aside = ledger.marked(entries)
    results, version = _final(request, ledger.assignment, students), ledger.assignment.version
    moves = ledger.history.add(
        {s.id: Total.of(s, entries[s.id], version) for s in results.students}
    )
    changed = [f"{entries[m.student].result.name or m.student}: {m.text}" for m in moves]
    ledger.record_penalties(results.students)
    write_reports(results, out, strays, ledger.history.changes(), set_aside)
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
    return Outcome(results, written, strays, changed, notes, set_aside=set_aside)


def start_history(request: Request, ledger: Ledger, entries: Mapping[str, Entry]) -> None:
    """Note any total that nbgrader or an earlier release left, so that a regrade can move it."""
    new = entries.keys() - ledger.history.students()
    if not new:
        return
    # As they stood before any change to the lesson, which is a move of its own.
    as_graded = {id: replace(e, lesson=ledger.assignment.version) for id, e in entries.items()}
    marked, _ = ledger.marked(as_graded)
    # course.toml may name a student who is only now being graded. `publish` reports real faults.
    with suppress(UserError):
        students = [s for s in _final(request, ledger.assignment, marked).students if s.id in new]
        ledger.history.add(
            {s.id: Total.of(s, entries[s.id], entries[s.id].lesson) for s in students}
        )


def _final(request: Request, assignment: Assignment, students: list[StudentResult]) -> ClassResult:
    items = tuple(each.item for each in assignment.scored)
    results = ClassResult(assignment.id, assignment.title, items, tuple(students))
    return lms.apply_late_policy(request.course_file, results)
