"""Moodle: `<name>_<participant number>_assignsubmission_file`, and the grading worksheet."""

import re
from collections.abc import Sequence
from dataclasses import replace

from grader.intake.handins import File
from grader.lms.class_list import EMAIL, USERNAME, read_students
from grader.lms.model import Column, Roster, System, Upload
from grader.lms.table import Table
from grader.lms.text import squash
from grader.lms.times import read_time

_ENTRY = re.compile(
    r"(?P<owner>(?P<name>[^/]*?)(?:_(?P<id>\d*))?)_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)"
)
_IDENTIFIER = re.compile(r"(?P<word>\D+?)\s*(?P<number>\d+)")
_MODIFIED = re.compile(r"(?P<stem>.+)\((?P<what>.+)\)\s*")


def read_uploads(files: Sequence[File], roster: Roster | None) -> list[Upload]:
    return [
        Upload(
            file.name,
            found["id"] or found["name"],  # the default group has no number
            "" if found["name"] == "Participant" else found["name"],
            replace(file, name=found["file"]),
            origin=found["owner"],
        )
        for file in files
        if (found := _ENTRY.fullmatch(file.name))
    ]


def _grade_and_time(headings: Sequence[str]) -> tuple[int, int | None] | None:
    """Headings are translated, but `Last modified (grade)` names the column `Grade` in each."""
    keys = [squash(heading) for heading in headings]
    dated = {at: found for at, text in enumerate(headings) if (found := _MODIFIED.fullmatch(text))}
    for at, found in dated.items():
        stem, what = squash(found["stem"]), squash(found["what"])
        time = next((i for i in dated if i != at and squash(dated[i]["stem"]) == stem), None)
        if what and what != "submission" and what in keys and (time or "identifier" in keys):
            return keys.index(what), time
    return (keys.index("grade"), None) if {"identifier", "grade"} <= set(keys) else None


def is_header(headings: Sequence[str]) -> bool:
    return _grade_and_time(headings) is not None


def read_sheet(table: Table) -> Roster:
    layout = _grade_and_time(table.headings)
    assert layout is not None
    grade, time = layout
    identifier = table.column("Identifier") or next(i for i, h in enumerate(table.headings) if h)
    ids = [identifier, *table.columns(*USERNAME, "ID number", *EMAIL)]
    students, anonymous = [], ""
    for student in read_students(table, ids, table.body):
        found = _IDENTIFIER.fullmatch(table.cell(student.row, identifier))
        if not found:
            raise table.error(student.row, "has no identifier such as `Participant 550101`")
        anonymous = found["word"]
        students.append(
            replace(
                student,
                ids=(found["number"], *student.ids[1:]),
                submitted=read_time(table.cell(student.row, time)),
            )
        )
    # The maximum follows the grade. A scale stands there in its place, and is not a number.
    limit = table.column("Maximum Grade", "Scale") or grade + 1
    maxima = {table.cell(student.row, limit) for student in students} - {""}
    heading = table.headings[grade]
    column = Column(grade, heading, heading, " or ".join(sorted(maxima)))
    return Roster(table, tuple(students), (column,), "moodle", anonymous)


def feedback_name(origin: str) -> str:
    return f"{origin}_assignsubmission_file_/feedback.html"


SYSTEM = System("moodle", read_uploads, is_header, read_sheet, feedback_name)
