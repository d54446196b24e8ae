"""Canvas: `<name>[_LATE]_<user id>_<attachment id>_<file>`, and the gradebook export."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from grader.intake.handins import File
from grader.intake.unpacking import may_be_work
from grader.lms.class_list import GROUP, read_students
from grader.lms.model import Column, Roster, System, Upload
from grader.lms.table import Table
from grader.lms.text import spellings, squash

_REST = r"_(?:[1-9]\d*_(?P<file>[^/]+)|(?P<entry>(?:text|link)\.html))"
_ANONYMOUS = re.compile(rf"(?P<late>late_)?(?P<id>anon_[a-z\d]{{5}}){_REST}", re.IGNORECASE)
_AFTER_NAME = re.compile(rf"(?P<late>_late)?_(?P<id>[1-9]\d*){_REST}", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"(?P<title>.+?)\s*\(\d+\)")
_IDS = ("ID", "SIS User ID", "SIS Login ID")
_IDENTITY = ("Student", "LastName", "FirstName", *_IDS, "Integration ID", "Root Account", "Section")
_REPEAT = re.compile(r"-(?:[1-9]\d{0,2}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?=\.\w+$)")


def read_uploads(files: Sequence[File], roster: Roster | None) -> list[Upload]:
    names = {student.ids[0]: student.name for student in roster.students} if roster else {}
    uploads = [upload for file in files if (upload := _read_upload(file, names))]
    # Names such as `aquill_20270301_1200_work.ipynb` only look like Canvas's.
    one_name_each = len({(u.id, u.name) for u in uploads}) == len({u.id for u in uploads})
    return uploads + _under_own_names(uploads) if one_name_each else []


def _under_own_names(uploads: Sequence[Upload]) -> list[Upload]:
    """Canvas turns a second `helper.py` into `helper-1.py`. Either may be the name that is used."""
    taken = {(upload.id, upload.file.name) for upload in uploads if upload.file}
    copies = {}
    # Of several, the last to be uploaded has the highest attachment id.
    for upload in sorted(uploads, key=lambda u: [int(n) for n in re.findall(r"\d+", u.entry)]):
        if (file := upload.file) and not file.name.lower().endswith(".ipynb"):
            name = _REPEAT.sub("", file.name)
            if (upload.id, name) not in taken and not may_be_work(file):
                copies[upload.id, name] = replace(upload, file=replace(file, name=name))
    return list(copies.values())


def _read_upload(file: File, names: Mapping[str, str]) -> Upload | None:
    if "/" in file.name:
        return None
    if found := _ANONYMOUS.fullmatch(file.name):
        readings = [("", found)]
    else:
        readings = [
            (file.name[: gap.start()], found)
            for gap in re.finditer("_", file.name)
            if (found := _AFTER_NAME.fullmatch(file.name, gap.start()))
        ]
    if not readings:
        return None
    name, found = max(readings, key=lambda reading: _support(reading[0], reading[1], names))
    own = replace(file, name=found["file"] or found["entry"])
    return Upload(file.name, found["id"], name, own, origin=file.name, late=bool(found["late"]))


def _support(name: str, found: re.Match[str], names: Mapping[str, str]) -> tuple[bool, ...]:
    """A name can end in `_12`, and a file's can begin with `12_`. Of equals, the first is usual."""
    id = found["id"]
    is_group_number = len(id) <= 2 and re.match(r"[1-9]\d{2,}_", found["file"] or "")
    return squash(name) in spellings(names.get(id, "")), id in names, not is_group_number


def is_header(headings: Sequence[str]) -> bool:
    keys = set(map(squash, headings))
    if "id" not in keys or keys.isdisjoint({"student", "lastname"}):
        return False
    return "sisloginid" in keys or any(_ASSIGNMENT.fullmatch(h.strip()) for h in headings)


def read_sheet(table: Table) -> Roster:
    ids = table.columns(*_IDS)
    unnumbered = [row for row in table.body if not table.cell(row, ids[0])]
    points = next((r for r in unnumbered if "pointspossible" in map(squash, table.rows[r])), None)
    students = read_students(table, ids, [row for row in table.body if table.cell(row, ids[0])])
    for student in students:
        if not student.ids[0].isdecimal():
            raise table.error(student.row, f"has {student.ids[0]!r} where Canvas's ID should be")
    # In another language the label differs, but the row is still the last before the students.
    if points is None and students:
        points = max((row for row in unnumbered if row < students[0].row), default=None)
    columns = tuple(
        Column(index, heading, found["title"], "" if points is None else table.cell(points, index))
        for index, heading in enumerate(table.headings)
        if (found := _ASSIGNMENT.fullmatch(heading))
    )
    return Roster(table, students, columns, "canvas", identity=_identity(table, columns))


def _identity(table: Table, columns: Sequence[Column]) -> frozenset[int]:
    """Where `Section` has been translated, whatever stands before the first assignment is kept."""
    known = frozenset(table.columns(*_IDENTITY))
    if table.column("Section") is not None or not columns:
        return known
    return known | (set(range(columns[0].index)) - set(table.columns(*GROUP)))


def feedback_name(origin: str) -> str:
    return f"{PurePosixPath(origin).stem}.html"


SYSTEM = System("canvas", read_uploads, is_header, read_sheet, feedback_name)
