"""Choose the column that a lesson's marks go in."""

import re

from grader.errors import UserError
from grader.lms.model import Column, Roster
from grader.lms.text import squash, words

# Words that may stand beside a lesson's name. Any other, such as `quiz`, makes it other work.
_FILLER = frozenset(
    {"lesson", "logitlab", "logreg", "notebook", "lab", "assignment", "homework", "hw", "week"}
    | {"the", "a", "and"}
)
_IF_ABSENT = (
    "Check the lesson's number, and that the sheet was downloaded after its assignment was made. "
    "If the column has another name, choose it"
)
_NUMBER = re.compile(r"(?P<whole>\d+|\d{1,3}(?:[.,]\d{3})+)(?:[.,](?P<fraction>\d\d?|0{4,}))?")


def choose_column(roster: Roster, lesson_id: str, title: str, wanted: str | None) -> Column:
    if wanted:
        found = _named(roster, wanted)
    elif roster.system == "moodle":
        found = list(roster.columns)
    else:
        found = [c for c in roster.columns if _is_for_lesson(c.title, lesson_id, title)]
    if not found and roster.system is None:
        return _new_column(roster, wanted or lesson_id)
    sheet = roster.table.path.name
    if not roster.columns:
        raise UserError(
            f"{sheet} has no column for marks. Create the assignment in the LMS, then download "
            "the sheet again."
        )
    if len(found) != 1:
        problem = "several columns" if found else "no column"
        choices = ", ".join(f'"{column.heading}"' for column in found or roster.columns)
        advice = "Choose" if found or wanted else _IF_ABSENT
        raise UserError(
            f'{sheet} has {problem} for "{wanted or lesson_id}". {advice} with --column: {choices}.'
        )
    maximum(found[0])  # refuses a column that cannot take marks, before any grading
    return found[0]


def maximum(column: Column) -> float | None:
    """None where the sheet does not say."""
    if not column.maximum and column.takes_points:
        return None
    found = _NUMBER.fullmatch(column.maximum)
    if not found or not column.takes_points:
        raise UserError(
            f'The column "{column.heading}" is not marked out of a number of points '
            f"(the sheet says {column.maximum!r}). Set it to points in the LMS and download again."
        )
    if not found["whole"].isdecimal() and not found["fraction"]:
        raise UserError(
            f'The maximum of "{column.heading}" is {column.maximum}, which can be read in two '
            "ways. Write it with two decimals."
        )
    points = float(f"{re.sub('[.,]', '', found['whole'])}.{found['fraction'] or 0}")
    if not points:
        raise UserError(f'The column "{column.heading}" is worth 0 points. Set them in the LMS.')
    return points


def _named(roster: Roster, wanted: str) -> list[Column]:
    exact = [column for column in roster.columns if column.heading == wanted]
    parts = words(wanted)
    return exact or [c for c in roster.columns if parts in (words(c.heading), words(c.title))]


def _new_column(roster: Roster, heading: str) -> Column:
    table = roster.table
    if squash(heading) in map(squash, table.headings):
        raise UserError(f'The column "{heading}" names students. Give --column another heading.')
    return Column(len(table.headings), heading, heading)


def _is_for_lesson(heading: str, lesson_id: str, title: str) -> bool:
    numbers, name = _parts(heading)
    own_numbers, own_name = _parts(lesson_id)
    title_numbers, title_name = _parts(title)
    if name:
        return name in (own_name, title_name) and numbers in ([], own_numbers, title_numbers)
    if squash(heading) == squash(lesson_id):
        return True
    # `Lesson 3` is this course's numbering. `Homework 3` need not be.
    ours = not {"lesson", "logitlab"}.isdisjoint(words(heading))
    return ours and bool(numbers) and numbers == own_numbers


def _parts(text: str) -> tuple[list[int], list[str]]:
    parts = [word for word in words(text) if word not in _FILLER]
    return [int(p) for p in parts if p.isdecimal()], [p for p in parts if not p.isdecimal()]
