"""`logitlab grade`: from a download to the reports."""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from grader import lms
from grader.commands.request import Outcome, Request, Watcher
from grader.errors import UserError
from grader.intake.handins import from_submitted
from grader.sandbox.availability import launcher_for


def grade_class(
    request: Request,
    path: Path | None = None,
    jobs: int | None = None,
    figures: bool = False,
    sandbox: bool = True,
    watcher: Watcher = lambda total: None,
    forget_others: bool = False,
) -> Outcome:
    roster = lms.read_roster(request.roster, request.course_file) if request.roster else None
    submitted = request.course.root / "submitted"
    if path is None or path.resolve() == submitted:
        path, download = submitted, _from_submitted(submitted, request.lesson, roster)
    else:
        request.require_apart_from(path)
        download = lms.read_download(path, roster)

    with closing(launcher_for("sandbox" if sandbox else "none")) as launcher:
        # Imported only now, while the sandbox's server is warming up on another core.
        from grader.commands.export import check_settings, publish, start_history
        from grader.gradebook.batch import Source, grade_all
        from grader.gradebook.opening import open_ledger
        from grader.intake.assignment import Assignment
        from grader.intake.choosing import require_right_lesson
        from grader.scoring.submission import Grader

        assignment = Assignment(request.course, request.lesson)
        check_settings(request, assignment, roster)
        if path != submitted:
            require_right_lesson(assignment, download.handins)
        with open_ledger(assignment) as ledger:
            grader = Grader(assignment, launcher, [path, request.folder], figures)
            source = Source(
                str(path.resolve()), download.system or "", download.origins, bool(roster)
            )
            handins = download.handins
            if forget_others:
                ledger.forget(ledger.entries().keys() - {each.id for each in handins if each.files})
            before = ledger.entries()
            start_history(request, ledger, before)
            kept = grade_all(
                grader, ledger, handins, jobs or _cores() + 1, source,
                advance=lambda: watcher(len(handins)),
            )  # fmt: skip
            present = {handin.id for handin in handins}
            gone = [
                id
                for id, entry in before.items()
                if id not in present and entry.result.score is None
                # Only a roster can say that somebody who handed in nothing has left the class.
                if (roster if entry.result.status == "missing" else entry.source == source.path)
            ]
            ledger.forget(gone)
            outcome = publish(request, ledger, ledger.entries(), roster, download.strays)
    return replace(outcome, unchanged=kept)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _from_submitted(submitted: Path, lesson: str, roster: lms.Roster | None) -> lms.Download:
    folders = sorted(submitted.glob(f"[!.]*/{lesson}"))
    if not folders:
        raise UserError(
            f"{submitted} has no work for {lesson}. Give a zip or a folder after the lesson."
        )
    download = lms.Download([from_submitted(folder, folder.parent.name) for folder in folders])
    return lms.with_roster(download, roster) if roster else download
