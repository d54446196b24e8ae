"""`logitlab demo`: a made-up Canvas class, from its download to its upload."""

import csv
import io
import tempfile
from pathlib import Path

from grader.commands.grade import grade_class
from grader.commands.init import copy_course
from grader.commands.request import Outcome, Request, Watcher
from grader.course.made_up import made_up_class
from grader.files import write_whole, zipped
from grader.intake.assignment import Assignment
from grader.sandbox.availability import obstacle

_LESSON, _STUDENTS = "03_likelihood", 36
_LATE_POLICY = """timezone = "UTC"

[lessons.03]
due = "2027-03-01 23:59"
percent_per_day = 10

[lessons.03.days_late]
"4103" = 2
"""


def run_demo(watcher: Watcher) -> Outcome:
    course = copy_course(Path(tempfile.mkdtemp(prefix="logitlab-demo-")))
    assignment = Assignment(course, _LESSON)
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Lab 3: Likelihood (73001)"],
        ["    Points Possible", "", "", "", "", "100"],
    ]
    files = {}
    for number, (name, notebook) in enumerate(made_up_class(assignment, _STUDENTS).items(), 4101):
        first, last = name.split()
        rows.append([f"{last}, {first}", str(number), f"{number:07}", f"s{number}", "A", ""])
        owner = (last + first).lower() + "_LATE" * (number == 4103)
        # As in any class, one upload is cut short and one student hands in nothing.
        if number != 4105:
            content = notebook[:5000] if number == 4104 else notebook
            files[f"{owner}_{number}_88{number}_{_LESSON}.ipynb"] = content
    sheet = io.StringIO()
    csv.writer(sheet).writerows(rows)
    download, roster = course.root / "submissions.zip", course.root / "gradebook.csv"
    write_whole(download, zipped(files))
    write_whole(roster, sheet.getvalue())
    write_whole(course.root / "course.toml", _LATE_POLICY)
    # All of this code is the course's own, so the demo may go without a sandbox if it has to.
    request = Request(course, _LESSON, roster)
    outcome = grade_class(request, download, sandbox=not obstacle(), watcher=watcher)
    outcome.written["Course"] = course.root
    return outcome
