"""Scratch courses, students' notebooks, and the commands as a user runs them."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import cache, partial
from types import SimpleNamespace

import pytest

from grader.commands.init import copy_course
from grader.course.made_up import notebook_with
from grader.intake.assignment import Assignment
from grader.intake.handins import File, Handin
from grader.intake.unpacking import unpack
from grader.sandbox.availability import launcher_for, obstacle
from grader.scoring.submission import Grader
from tests.shipped import COURSE, lesson

FIRST = "01_sigmoid"
FILE = f"{FIRST}.ipynb"
FULL = 17.0
needs_sandbox = pytest.mark.skipif(bool(obstacle()), reason=f"no sandbox: {obstacle()}")


def make_course(folder, lessons=2):
    """A course folder with only its first lessons, which is quicker to work with."""
    course = copy_course(folder)
    for id in course.lesson_ids()[lessons:]:
        shutil.rmtree(course.solutions / id)
    return course


@cache
def shipped_assignment(id):
    return Assignment(COURSE, id)


def blank(id=FIRST):
    return notebook_with(shipped_assignment(id), {})


def worked(id=FIRST, **spellings):
    """Every answer right, but for these spellings. None leaves an exercise untouched."""
    answers = {name: lesson(id).reference(name) for name in lesson(id).answer_names} | spellings
    return notebook_with(shipped_assignment(id), {k: v for k, v in answers.items() if v})


def raw(notebook):
    return json.dumps(notebook, indent=1).encode()


def code(source):
    return {"cell_type": "code", "metadata": {}, "source": source, "outputs": []}


def position(notebook, grade_id):
    ids = [each["metadata"].get("nbgrader", {}).get("grade_id") for each in notebook["cells"]]
    return ids.index(grade_id)


def cell(notebook, grade_id):
    return notebook["cells"][position(notebook, grade_id)]


def inserted(notebook, below, *cells):
    at = position(notebook, below) + 1
    notebook["cells"][at:at] = [code(each) if isinstance(each, str) else each for each in cells]
    return notebook


def changed(notebook, grade_id, **fields):
    cell(notebook, grade_id).update(fields)
    return notebook


@contextmanager
def editing_solution(course, id=FIRST):
    path = course.solutions / id / f"{id}.ipynb"
    notebook = json.loads(path.read_bytes())
    for each in notebook["cells"]:
        each["source"] = "".join(each["source"])
    yield notebook
    path.write_bytes(raw(notebook))


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(raw(content) if isinstance(content, dict) else content)
    return folder


def hand_in(folder, **notebooks):
    return write_files(folder, {f"{name}.ipynb": each for name, each in notebooks.items()})


def submit(course, id=FIRST, **notebooks):
    files = {f"{name}/{id}/{id}.ipynb": each for name, each in notebooks.items()}
    return write_files(course.root / "submitted", files)


@contextmanager
def grading(course, id=FIRST, isolation="sandbox", **options):
    """A function that grades one notebook, with no gradebook."""
    with closing(launcher_for(isolation)) as launcher:
        grader = Grader(Assignment(course, id), launcher, **options)

        def grade(notebook, beside=None):
            content = raw(notebook) if isinstance(notebook, dict) else notebook
            files = ({} if content is None else {f"{id}.ipynb": content}) | (beside or {})
            handin = Handin("aquill", tuple(File(n, partial(files.get, n)) for n in files))
            result, autograded = grader.grade(handin, unpack(handin.files))
            return SimpleNamespace(result=result, files=autograded)

        yield grade


def run(cwd, *arguments, ok=True, **options):
    done = subprocess.run(
        [str(each) for each in arguments], cwd=cwd, capture_output=True, text=True, **options
    )
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


LOGITLAB = (sys.executable, "-P", "-m", "grader")
_NBGRADER = (
    "from grader.startup import *; skip_slow_import(); from nbgrader.apps import nbgraderapp"
)


def logitlab(cwd, *arguments, **options):
    return run(cwd, *LOGITLAB, *arguments, **options)


def nbgrader(cwd, *arguments, **options):
    start = f"{_NBGRADER}; nbgraderapp.main()"
    return run(cwd, sys.executable, "-P", "-c", start, *arguments, **options)


def use_stock_nbgrader(course):
    (course.root / "nbgrader_config.py").write_text(
        "c = get_config()\n"
        "c.CourseDirectory.source_directory = 'solutions'\n"
        "c.CourseDirectory.release_directory = 'notebooks'\n"
    )


def results(course, id=FIRST):
    content = json.loads((course.root / "results" / id / "results.json").read_bytes())
    return {student["id"]: student for student in content["students"]}


_GRADES = """FROM {table} JOIN base_cell ON base_cell.id = cell_id
    JOIN submitted_notebook ON submitted_notebook.id = {table}.notebook_id
    JOIN notebook ON notebook.id = submitted_notebook.notebook_id
    JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id"""


def sql(course, statement, *values):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as db, db:
        return db.execute(statement, values).fetchall()


def auto_scores(course):
    """nbgrader's own record: {student: {(notebook, cell): automatic score}}."""
    found = {}
    query = f"SELECT student_id, notebook.name, base_cell.name, auto_score {_GRADES}"
    for student, notebook, name, score in sql(course, query.format(table="grade")):
        found.setdefault(student, {})[notebook, name] = score
    return found


def totals(course):
    return {id: sum(filter(None, each.values())) for id, each in auto_scores(course).items()}


def mark_by_hand(course, student, grade_id, score, comment=None):
    """Write what the formgrader would."""
    for table, column, value in (
        ("grade", "manual_score", score),
        ("grade", "needs_manual_grade", False),
        ("comment", "manual_comment", comment),
    ):
        rows = f"SELECT {table}.id {_GRADES.format(table=table)}"
        rows += " WHERE student_id = ? AND base_cell.name = ?"
        sql(
            course,
            f"UPDATE {table} SET {column} = ? WHERE id IN ({rows})",
            value,
            student,
            grade_id,
        )
