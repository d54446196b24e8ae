"""From each system's download and sheet to the filled sheet, through the real grader."""

from datetime import timedelta

import pytest

from grader.commands.grade import grade_class
from grader.commands.request import Request
from tests.archives import tarred
from tests.courses import FIRST, blank, make_course, needs_sandbox, raw, worked
from tests.lms import invented

POLICY = 'timezone = "UTC"\n[lessons.01]\ndue = "2027-03-01 23:59"\npercent_per_day = 10\n'


@needs_sandbox
@pytest.mark.parametrize("system", ["canvas", "moodle", "blackboard", "brightspace"])
def test_each_student_gets_their_mark(system, tmp_path):
    course = make_course(tmp_path / "course")
    (course.root / "course.toml").write_text(POLICY)
    notebooks = {
        "Ada Quill": raw(worked()),
        "Zoë Nib": raw(worked(sigmoid="return z")),
        "Bo Marsh": raw(blank()),
        "Cy Vega": b"%PDF-1.4",
        "Dee Folio": None,
        "Eli Serif": raw(worked()),
    }
    late = {"Eli Serif": invented.DUE + timedelta(hours=30)}
    download = getattr(invented, system)(notebooks, title="Sigmoid", points=34, submitted=late)
    path, sheet = download.write(tmp_path)
    outcome = grade_class(Request(course, FIRST, sheet), path)
    marks = download.marks(outcome.written["Upload"].read_bytes())
    # Canvas does not say how late, so that mark is held.
    expected = [34, 30, 0, None, None, None if system == "canvas" else 27.2]
    assert [float(mark) if mark else None for mark in marks] == expected
    assert ("Feedback zip" in outcome.written) == (system != "blackboard")


@needs_sandbox
def test_later_attempts_give_the_right_mark_or_none(tmp_path):
    course = make_course(tmp_path / "course")
    (course.root / "course.toml").write_text(POLICY)
    first = dict.fromkeys(["Ada Quill", "Bo Marsh", "Cy Vega"], raw(worked(sigmoid="return z")))
    download = invented.blackboard(first, title="Sigmoid", points=34)
    download.files |= {
        "Sigmoid_aquill_attempt_2027-03-01-22-00-00_w.tar.gz": tarred({"a.ipynb": raw(worked())}),
        "Sigmoid_bmarsh_attempt_2027-03-05-22-00-00_data.json": b"[1, 2]",
        "Sigmoid_cvega_attempt_2027-03-01-22-00-00_w.rar": b"Rar!\x1a\x07\0",
    }
    path, sheet = download.write(tmp_path)
    outcome = grade_class(Request(course, FIRST, sheet), path)
    assert download.marks(outcome.written["Upload"].read_bytes()) == ["34", "30", ""]
    (cy,) = (student for student in outcome.results.students if student.id == "cvega")
    assert "w.rar is a RAR archive" in cy.notes[-1]
