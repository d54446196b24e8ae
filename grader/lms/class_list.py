"""A plain class list, and the columns that name a student in any sheet."""

import re
from collections.abc import Sequence

from grader.lms.model import Column, Roster, Student
from grader.lms.table import Table
from grader.lms.text import squash

USERNAME = ("username", "Benutzername", "nom d'utilisateur", "nombre de usuario", "gebruikersnaam")
EMAIL = ("email", "email address", "E-Mail-Adresse", "adresse de courriel", "dirección de correo")
_ID = ("id", "student id", *USERNAME, "login", "user id", "student number", "id number", *EMAIL)
_FULL = (
    *("full name", "name", "student name", "student"),
    *("vollständiger Name", "nom complet", "nombre completo", "nome completo", "volledige naam"),
)
_FIRST = ("first name", "given name", "Vorname", "prénom", "nombre", "voornaam")
_LAST = ("last name", "surname", "family name", "Nachname", "nom", "apellidos", "achternaam")
GROUP = ("group", "group name", "Gruppe", "groupe", "grupo", "gruppo", "groep")
_ID_KEYS = frozenset(map(squash, _ID))


def is_header(headings: Sequence[str]) -> bool:
    return not _ID_KEYS.isdisjoint(map(squash, headings))


def read_sheet(table: Table) -> Roster:
    ids = table.columns(*_ID)
    taken = {*ids, *_name_columns(table)}
    columns = tuple(
        Column(index, heading, heading)
        for index, heading in enumerate(table.headings)
        if heading and index not in taken
    )
    return Roster(table, read_students(table, ids, table.body), columns)


def read_students(table: Table, ids: Sequence[int], rows: Sequence[int]) -> tuple[Student, ...]:
    names, group = _name_columns(table), table.column(*GROUP)
    students = []
    for row in rows:
        known = tuple(filter(None, (_bare(table.cell(row, at)) for at in ids)))
        name = " ".join(" ".join(table.cell(row, at) for at in names).split())
        if known:
            students.append(Student(row, known, name, table.cell(row, group)))
        elif name:
            raise table.error(row, f"has the name {name!r} but no id. Add one, or delete the row")
    return tuple(students)


def _bare(cell: str) -> str:
    """Brightspace writes `#0042` to keep an id as text, and pandas turns 4101 into `4101.0`."""
    return re.sub(r"^(\d+)\.0+$", r"\1", cell.removeprefix("#"))


def _name_columns(table: Table) -> list[int]:
    parts = table.columns(*_FIRST)[:1] + table.columns(*_LAST)[:1]
    return parts if len(parts) == 2 else table.columns(*_FULL)[:1] or parts
