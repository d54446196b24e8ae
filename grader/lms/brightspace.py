"""Brightspace: `<user id>-<assignment id> - <name> - <time>`, and the grades export."""

import re
from collections.abc import Sequence
from dataclasses import replace

from grader.intake.handins import File
from grader.lms.class_list import EMAIL, read_students
from grader.lms.model import Column, Roster, System, Upload
from grader.lms.table import Table
from grader.lms.text import squash
from grader.lms.times import read_time

# The user id is in no sheet. The prefix keeps it from being taken for a student number.
ID_PREFIX = "d2l-"

_FIELD = r"(?:(?! ?- )[^/])*"
_ENTRY = re.compile(
    rf"(?P<origin>(?P<id>\d+)-\d+ - (?P<name>[^/]+?) ?- "
    rf"(?P<time>(?!\w+ ?- ){_FIELD}\d{{4}}{_FIELD}))(?:/| ?- )(?P<file>.+)"
)
_COLUMN = re.compile(r"(?P<title>.+?)\s+Points Grade\s*(?:<(?P<details>.*)>)?", re.IGNORECASE)
_MAXIMUM = re.compile(r"Max\s*Points\s*:\s*(\d[\d.,]*)", re.IGNORECASE)


def read_uploads(files: Sequence[File], roster: Roster | None) -> list[Upload]:
    return [
        Upload(
            file.name,
            ID_PREFIX + found["id"],
            found["name"],
            replace(file, name=found["file"]),
            origin=found["origin"],
            attempt=found["time"],
            submitted=read_time(found["time"]),
        )
        for file in files
        if (found := _ENTRY.fullmatch(file.name))
    ]


def is_header(headings: Sequence[str]) -> bool:
    keys = set(map(squash, headings))
    marked = "endoflineindicator" in keys or any(_COLUMN.fullmatch(h.strip()) for h in headings)
    return "orgdefinedid" in keys or ("username" in keys and marked)


def read_sheet(table: Table) -> Roster:
    students = read_students(table, table.columns("Username", "OrgDefinedId", *EMAIL), table.body)
    columns = tuple(
        Column(index, heading, found["title"], _maximum(found["details"] or ""))
        for index, heading in enumerate(table.headings)
        if (found := _COLUMN.fullmatch(heading))
    )
    return Roster(table, students, columns, "brightspace")


def _maximum(details: str) -> str:
    """Details that cannot be read are passed on to be refused, so that no mark goes unscaled."""
    return found[1] if (found := _MAXIMUM.search(details)) else details


def feedback_name(origin: str) -> str:
    return f"{origin}/feedback.html"


SYSTEM = System("brightspace", read_uploads, is_header, read_sheet, feedback_name)
