"""Invented downloads and grade sheets, named as each system names them.

Each system's function takes `notebooks`: a mapping, or pairs, of a student's name and their
notebook's bytes (None for no submission). Work is handed in at `ON_TIME` unless `submitted` gives
that name another time. Every sheet has an earlier assignment's column beside the lesson's.
"""

import csv
import io
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from grader.results import ClassResult, Item, StudentResult

DUE = datetime(2027, 3, 1, 23, 59)
ON_TIME = datetime(2027, 3, 1, 21, 14)
TITLE = "Likelihood"
FILE = "03_likelihood.ipynb"


@dataclass
class Invented:
    """`ids` are the ids of the students' work, in the order given, as are the sheet's last rows."""

    files: dict
    rows: list
    column: str
    ids: list
    suffix: str = ".csv"
    encoding: str = "utf-8-sig"
    delimiter: str = ","
    quoting: int = csv.QUOTE_MINIMAL

    def sheet(self):
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, quoting=self.quoting).writerows(self.rows)
        return text.getvalue().encode(self.encoding)

    def write(self, folder):
        """The paths of the download and of the sheet."""
        sheet = folder / f"gradebook{self.suffix}"
        sheet.write_bytes(self.sheet())
        return zipped(folder / "submissions.zip", self.files), sheet

    def marks(self, filled):
        """The lesson's cell for each student, from the bytes of a filled sheet."""
        text = io.StringIO(filled.decode(self.encoding), newline="")
        rows = [row for row in csv.reader(text, delimiter=self.delimiter) if row]
        at = next(row for row in rows if self.column in row).index(self.column)
        return [row[at] for row in rows[-len(self.ids) :]]


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def _people(notebooks, submitted):
    seen = Counter()
    pairs = notebooks.items() if isinstance(notebooks, Mapping) else notebooks
    for number, (name, notebook) in enumerate(pairs, 1):
        first, _, last = name.rpartition(" ")
        username = re.sub(r"\W", "", unicodedata.normalize("NFKD", first[:1] + last)).lower()
        seen[username] += 1
        username += str(seen[username]) if seen[username] > 1 else ""
        yield number, first, last, username, notebook, (submitted or {}).get(name, ON_TIME)


def canvas(notebooks, title=TITLE, points=10, submitted=None):
    column = f"{title} (73001)"
    identity = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    rows = [
        [*identity, "Quiz 1 (72001)", column, "Current Score"],
        ["", "", "", "", "", "", "Manual Posting", ""],
        ["    Points Possible", "", "", "", "", "5.00", f"{points:.2f}", "(read only)"],
    ]
    files, ids = {}, []
    for n, first, last, username, notebook, time in _people(notebooks, submitted):
        ids.append(str(4100 + n))
        rows.append([f"{last}, {first}", ids[-1], f"{n:07}", username, "A", "4.50", "", "90.00"])
        if notebook is not None:
            name = re.sub(r"\W", "", last + first).lower() + "_LATE" * (time > DUE)
            files[f"{name}_{ids[-1]}_{880000 + n}_{FILE}"] = notebook
    return Invented(files, rows, column, ids)


def moodle(notebooks, title=TITLE, points=10, submitted=None, joint="/"):
    """`joint` is "/" from Moodle 4.1, "_/" before it, and "_" without folders."""
    identity = ["Identifier", "Full name", "Email address", "Status"]
    times = ["Last modified (submission)", "Last modified (grade)"]
    rows = [[*identity, "Grade", "Maximum Grade", "Grade can be changed", *times]]
    files, ids = {}, []
    for n, first, last, username, notebook, time in _people(notebooks, submitted):
        ids.append(str(550100 + n))
        name, status, when = f"{first} {last}", "No submission", "-"
        if notebook is not None:
            files[f"{name}_{ids[-1]}_assignsubmission_file{joint}{FILE}"] = notebook
            status = "Submitted for grading"
            when = f"{time:%A}, {time.day} {time:%B %Y}, {time.hour % 12 or 12}:{time:%M %p}"
        who = [f"Participant {ids[-1]}", name, f"{username}@example.edu"]
        rows.append([*who, status, "", f"{points:.2f}", "Yes", when, "-"])
    return Invented(files, rows, "Grade", ids)


def blackboard(notebooks, title=TITLE, points=10, submitted=None):
    column = f"{title} [Total Pts: {points} Score] |990123"
    quiz = "Quiz 1 [Total Pts: 5 Score] |990001"
    rows = [["Last Name", "First Name", "Username", "Student ID", quiz, column]]
    files, ids = {}, []
    for n, first, last, username, notebook, time in _people(notebooks, submitted):
        ids.append(username)
        rows.append([last, first, username, f"{n:07}", "4.50", ""])
        if notebook is not None:
            stem = f"{title}_{username}_attempt_{time:%Y-%m-%d-%H-%M-%S}"
            files[f"{stem}_{FILE}"] = notebook
            files[f"{stem}.txt"] = (
                f"Name: {first} {last} ({username})\nAssignment: {title}\n\n"
                f"Files:\n\tOriginal filename: {FILE}\n\tFilename: {stem}_{FILE}\n"
            ).encode()
    return Invented(files, rows, column, ids, ".xls", "utf-16", "\t", csv.QUOTE_ALL)


def brightspace(notebooks, title=TITLE, points=10, submitted=None, joint="/", usernames=False):
    """`joint` is "/" for folders or " - " without. `usernames` puts one before each name."""
    column = f"{title} Points Grade <Numeric MaxPoints:{points} Weight:5>"
    identity = ["OrgDefinedId", "Username", "Last Name", "First Name"]
    rows = [[*identity, "Quiz 1 Points Grade <Numeric MaxPoints:5>", column]]
    rows[0].append("End-of-Line Indicator")
    files, ids = {"index.html": b"<html></html>"}, []
    for n, first, last, username, notebook, time in _people(notebooks, submitted):
        ids.append(username if notebook is None else f"d2l-{31000 + n}")
        rows.append([f"#{n:07}", f"#{username}", last, first, "4.50", "", "#"])
        if notebook is not None:
            name = f"{username} " * usernames + f"{first} {last}"
            when = f"{time:%b} {time.day}, {time.year} {time.hour % 12 or 12}{time:%M %p}"
            files[f"{31000 + n}-64200 - {name} - {when}{joint}{FILE}"] = notebook
    return Invented(files, rows, column, ids)


SYSTEMS = {make.__name__: make for make in (canvas, moodle, blackboard, brightspace)}


def pretend_to_grade(download):
    """Results out of 20, where each "notebook" holds its own score, or a status."""
    students = []
    for handin in download.handins:
        text = handin.files[0].read().decode() if handin.files else "missing"
        status, score = ("graded", float(text)) if text[0].isdigit() else (text, None)
        students.append(
            StudentResult(
                handin.id,
                status,
                3.0 if status == "needs_marking" else score,
                20,
                handin.name,
                handin.notes,
                submitted=handin.submitted,
                late=handin.late,
                undated=handin.undated,
            )
        )
    return ClassResult("03_likelihood", TITLE, (Item("log_loss", 20),), tuple(students))
