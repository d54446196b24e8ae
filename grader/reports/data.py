"""The marks for spreadsheets and for programs."""

import csv
import io
from typing import Any

from grader.gradebook.stored import dumps
from grader.reports.wording import points
from grader.results import ClassResult, StudentResult

_PRIVATE = ("answer", "behaviour", "remedy", "saved_check")


def grades_csv(results: ClassResult) -> str:
    names = [item.name for item in results.items]
    # Excel needs the byte order mark to show accented names.
    sheet = io.StringIO()
    sheet.write("\ufeff")
    writer = csv.writer(sheet)
    writer.writerow(["id", "name", "status", "score", "max_score", "late_penalty", *names, "notes"])
    for student in results.students:
        numbers = [student.score, student.max_score, student.late_penalty or None]
        numbers += [e.score if (e := student.exercises.get(name)) else None for name in names]
        who = [_as_text(student.id), _as_text(student.name), student.status]
        writer.writerow([*who, *map(points, numbers), _as_text("; ".join(student.notes))])
    return sheet.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run `=1+1` as a formula. After an apostrophe it is text."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def results_json(results: ClassResult) -> str:
    """One student a line: easy to search, and far quicker to write than indented JSON."""
    students = ",\n".join(dumps(_student(student)) for student in results.students)
    return (
        f'{{"lesson": {dumps(results.lesson)}, "title": {dumps(results.title)},\n'
        f'"items": {dumps(results.items)},\n'
        f'"students": [\n{students}\n]}}\n'
    )


def _student(student: StudentResult) -> dict[str, Any]:
    exercises = {
        name: {key: value for key, value in vars(result).items() if key not in _PRIVATE}
        for name, result in student.exercises.items()
    }
    fields = {key: value for key, value in vars(student).items() if key != "undated"}
    return fields | {"exercises": exercises}
