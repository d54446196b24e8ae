"""Put the marks into the instructor's own sheet."""

import re
from collections import defaultdict
from dataclasses import dataclass

from grader.lms.columns import choose_column, maximum
from grader.lms.matching import match
from grader.lms.model import Roster
from grader.lms.text import listing, squash
from grader.results import ClassResult

_EXCUSED = frozenset({"ex", "excused", "exempt", "exempted"})
_LEFT = {
    "needs_marking": "awaiting a mark",
    "unreadable": "unreadable",
    "grader_fault": "the grader failed",
    "missing": "no work",
}


@dataclass(frozen=True)
class FilledSheet:
    content: bytes
    suffix: str
    column: str
    notes: list[str]


def fill_sheet(roster: Roster, results: ClassResult, column: str | None = None) -> FilledSheet:
    table = roster.table
    target = choose_column(roster, results.lesson, results.title, column)
    out_of = maximum(target)
    work = {result.id: result for result in results.students if result.status != "missing"}
    matches = match(roster, {result.id: result.name for result in work.values()})
    result_of = {s: work[id_] for id_, found in matches.items() for s in found.students}
    suspects = {student for found in matches.values() for student in found.suspects}

    changes: dict[tuple[int, int], str | float] = {}
    remarks: dict[str, list[str]] = defaultdict(list)
    for student in roster.students:
        result = result_of.get(student)
        before = table.cell(student.row, target.index)
        if squash(before) in _EXCUSED:
            remarks["Left unchanged, excused"].append(student.label)
        elif result is None and student in suspects:
            remarks["Left unchanged, owner of the work not settled"].append(student.label)
        elif result is None or result.status != "graded" or result.score is None:
            reason = _LEFT.get(result.status if result else "missing", "no score")
            remarks[f"Left unchanged, {reason}"].append(student.label)
        else:
            scale = out_of / result.max_score if out_of and result.max_score else 1
            mark = changes[student.row, target.index] = round(result.score * scale, 2)
            if (earlier := _number(before)) is not None and earlier != mark:
                remarks["Replaced an earlier mark"].append(f"{student.label} had {before}")
            if out_of and mark > out_of:
                remarks["Above the maximum, which the LMS may refuse"].append(student.label)
    for id_, found in matches.items():
        if not found.students:
            remarks["In no row of the sheet"].append(id_)

    notes = [f"{what}: {listing(who)}." for what, who in remarks.items()]
    notes += [found.problem for found in matches.values() if found.is_group and found.problem]
    own = sum(item.points for item in results.items)
    if out_of is None and roster.system:
        notes.insert(0, f"The sheet gives no maximum, so marks are out of the lesson's {own:g}.")
    elif out_of and own and out_of != own:
        notes.insert(0, f"Marks were scaled from {own:g} to the sheet's {out_of:g} points.")
    if roster.system and any(map(any, table.rows[: table.header])):
        notes.append("Delete the rows above the headings before uploading.")
    if roster.system and table.separator is None:
        notes.append("Save the workbook as CSV UTF-8 before uploading.")
    if target.index == len(table.headings):
        changes = {(row, target.index): "" for row in table.body} | changes
        changes[table.header, target.index] = target.heading
    suffix = ".xlsx" if table.separator is None else table.path.suffix.lower() or ".csv"
    # Canvas takes every stale or blank cell as a change, which would undo other marks.
    kept = roster.identity | {target.index} if roster.identity else None
    content = table.write(changes, _decimal_mark(roster), kept)
    return FilledSheet(content, suffix, target.heading, notes)


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", cell) else None


def _decimal_mark(roster: Roster) -> str:
    """As the sheet's own numbers have it. Failing those, semicolons go with decimal commas."""
    table = roster.table
    cells = [column.maximum for column in roster.columns]
    cells += [table.cell(row, column.index) for column in roster.columns for row in table.body]
    marks = (found[1] for cell in cells if (found := re.fullmatch(r"\d+([.,])\d\d?", cell)))
    return next(marks, "," if table.separator == ";" else ".")
