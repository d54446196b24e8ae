"""Blackboard: `<assignment>_<username>_attempt_<time>_<file>`, and the Grade Center download."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from grader.errors import Unreadable
from grader.intake.handins import File, safe_id
from grader.lms.class_list import EMAIL, USERNAME, read_students
from grader.lms.model import Column, Roster, System, Upload
from grader.lms.table import Table
from grader.lms.times import read_time

_ENTRY = re.compile(
    r"(?P<head>[^/]+?_[^/]+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
# Labels are translated, so a receipt is read by its shape.
_WHO = re.compile(r"[^:\n]*:\s*(?P<name>.*?)\s*\((?P<username>[^()\n]+)\)\s*$", re.MULTILINE)
_LISTED = re.compile(r"^\t[^:\n]*:\s*(.+?)\s*$", re.MULTILINE)
_COLUMN = re.compile(r"(?P<title>.*?)\s*(?:\[(?P<kind>[^\[\]]*)\])?\s*\|\s*\d+")
_NOT_POINTS = re.compile("percentage|letter|text|complete", re.IGNORECASE)


def read_uploads(files: Sequence[File], roster: Roster | None) -> list[Upload]:
    entries = [(file, found) for file in files if (found := _ENTRY.fullmatch(file.name))]
    if not entries:
        return []
    receipts = {file.name: _text(file) for file, found in entries if not found["file"]}
    people = {
        found["head"]: (who["username"].lower(), who["name"])
        for file, found in entries
        if (who := _WHO.match(receipts.get(file.name, "")))
        and found["head"].lower().endswith(f"_{who['username'].lower()}")
    }
    heads = {found["head"] for _, found in entries}
    known = {username for username, _ in people.values()}
    title = _title(heads, known or {s.ids[0].lower() for s in (roster.students if roster else ())})

    uploads = []
    listed_by: dict[str, list[Upload]] = defaultdict(list)
    originals: dict[str, str] = {}
    for file, found in entries:
        student, name = people.get(found["head"], (found["head"].removeprefix(title).lower(), ""))
        own = replace(file, name=found["file"]) if found["file"] else None
        time = found["time"]
        uploads.append(Upload(file.name, student, name, own, attempt=time, submitted=_time(time)))
        lines = _LISTED.findall(receipts.get(file.name, ""))
        originals.update(zip(lines[1::2], lines[::2], strict=False))
        for listed in set(lines):
            listed_by[listed].append(uploads[-1])
    # A mangled name belongs to the one receipt that lists it, below the student's own name for it.
    for file in files:
        if len(listed_by[file.name]) == 1 and not _ENTRY.fullmatch(file.name):
            own = replace(file, name=safe_id(originals.get(file.name, file.name)))
            uploads.append(replace(listed_by[file.name][0], entry=file.name, file=own))
    return uploads


def _title(heads: set[str], usernames: set[str]) -> str:
    """Titles and usernames both hold underscores: cut where most known usernames are left."""
    first, last = min(heads), max(heads)  # what these two start with, all do
    cuts = (first[: gap.end()] for gap in re.finditer("_", first))
    titles = [title for title in cuts if last.startswith(title)]
    return max(
        reversed(titles),
        key=lambda title: sum(head.removeprefix(title).lower() in usernames for head in heads),
        default="",
    )


def _text(receipt: File) -> str:
    try:
        return receipt.read().decode("utf-8-sig", "replace")
    except Unreadable:
        return ""


def _time(stamp: str) -> datetime | None:
    return read_time(f"{stamp[:10]} {stamp[11:].replace('-', ':')}")


def is_header(headings: Sequence[str]) -> bool:
    return any((found := _COLUMN.fullmatch(h.strip())) and found["kind"] for h in headings)


def read_sheet(table: Table) -> Roster:
    if table.column(*USERNAME) is None:
        raise table.error(table.header, "has no `Username` column, which Blackboard goes by")
    students = read_students(table, table.columns(*USERNAME, "Student ID", *EMAIL), table.body)
    columns = []
    for index, heading in enumerate(table.headings):
        if found := _COLUMN.fullmatch(heading):
            kind = found["kind"] or ""
            maximum = "".join(re.findall(r"\d[\d.,]*", kind))
            takes_points = not _NOT_POINTS.search(kind)
            columns.append(Column(index, heading, found["title"], maximum, takes_points))
    lowered = tuple(replace(s, ids=(s.ids[0].lower(), *s.ids[1:])) for s in students)
    return Roster(table, lowered, tuple(columns), "blackboard")


SYSTEM = System("blackboard", read_uploads, is_header, read_sheet)
