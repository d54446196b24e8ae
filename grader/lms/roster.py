"""Read the instructor's sheet, whichever system it came from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grader.errors import UserError
from grader.lms import class_list
from grader.lms.course_file import read_course_file
from grader.lms.model import Roster
from grader.lms.systems import SYSTEMS
from grader.lms.table import read_table


def read_roster(path: Path, course_toml: Path | None = None) -> Roster:
    """`course_toml` supplies `[owners]`, where the instructor settles whose work is whose."""
    table = read_table(path, _is_header)
    width = max(at for at, heading in enumerate(table.headings, 1) if heading)
    for row in table.body:
        # Such a row may have slid sideways, and a mark would land in the wrong column.
        if any(table.rows[row][width:]):
            raise table.error(row, "has more cells than there are headings")
    readers = (system.read_sheet for system in SYSTEMS.values() if system.is_header(table.headings))
    roster = next(readers, class_list.read_sheet)(table)
    if not roster.students:
        raise UserError(f"{path.name} lists no students.")
    rows: dict[str, int] = {}
    for student in roster.students:
        first = rows.setdefault(student.ids[0].casefold(), student.row)
        if first != student.row:
            raise table.error(student.row, f"repeats the id {student.ids[0]} of row {first + 1}")
    return replace(roster, owners=read_course_file(course_toml).owners) if course_toml else roster


def _is_header(cells: Sequence[str]) -> bool:
    return class_list.is_header(cells) or any(s.is_header(cells) for s in SYSTEMS.values())
