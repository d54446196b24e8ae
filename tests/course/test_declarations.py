"""A lesson that has lost its declarations is refused, and never graded as a plain assignment."""

import pytest

from grader.course.build import build_course
from grader.course.gradescope import write_autograder
from grader.course.handout import write_handout
from grader.errors import UserError
from grader.exercises.folder import Course
from tests.courses import (
    FILE,
    FIRST,
    code,
    logitlab,
    make_course,
    nbgrader,
    needs_sandbox,
    submit,
    totals,
    worked,
    write_files,
)  # fmt: skip

CAUSE = r"imports logitlab_kit.*lesson_09_own\.py, which does not exist"


@pytest.fixture
def course(tmp_path):
    """Beside a sound lesson, a copy of it under a new id."""
    course = make_course(tmp_path, 1)
    files = course.lesson_files(FIRST)
    write_files(course.solutions / "09_own", {"09_own.ipynb": files.pop(FILE)} | files)
    return course


@pytest.mark.parametrize("slip", ["missing", "misnamed", "folder renamed"])
def test_nothing_is_released(course, slip):
    if slip == "misnamed":
        write_files(course.exercises, {"09_own.py": course.declarations(FIRST).read_bytes()})
    elif slip == "folder renamed":
        (course.solutions / "09_own/09_own.ipynb").rename(course.solutions / "09_own" / FILE)
    for release in (
        lambda: build_course(course, write=True),
        lambda: write_handout(course, "09_own", False, None),
        lambda: write_autograder(course, "09_own", None),
    ):
        with pytest.raises(UserError, match=CAUSE):
            release()
    assert not [*course.root.rglob("*.zip"), *course.root.glob("notebooks/09_own")]


@needs_sandbox
@pytest.mark.parametrize(("program", "command"), [(logitlab, "grade"), (nbgrader, "autograde")])
def test_nobody_is_graded(course, program, command):
    declarations = course.root / "exercises/lesson_09_own.py"
    declarations.write_bytes(course.declarations(FIRST).read_bytes())
    logitlab(course.root, "build")
    declarations.unlink()
    submit(course, "09_own", ada=worked())
    said = program(course.root, command, "09_own", ok=False).stderr
    assert "lesson_09_own.py, which does not exist" in said
    assert totals(course) == {}
    assert not [*course.root.glob("results/*"), *course.root.glob("autograded/**/*.ipynb")]


def test_another_lesson_can_still_be_packed(course):
    assert write_autograder(course, FIRST, None).is_file()


@pytest.mark.parametrize(
    ("source", "refused"),
    [
        ("import numpy as np, logitlab_kit as kit", True),
        ("x = 1\nfrom logitlab_kit.data import challenger", True),
        ("x = 1; from grader.exercises.hidden import marks", True),
        ("if True:\n    from grader.exercises import hidden", True),
        ("import math  # unlike logitlab_kit\n# import logitlab_kit", False),
        ("print('You need not import logitlab_kit')", False),
    ],
)
def test_only_an_import_makes_a_notebook_a_lesson(tmp_path, source, refused):
    prose = {"cell_type": "markdown", "source": "import logitlab_kit"}
    write_files(tmp_path, {"solutions/ps1/a.ipynb": {"cells": [prose, code(source)]}})
    if refused:
        with pytest.raises(UserError, match=r"lesson_ps1\.py"):
            Course(tmp_path).declarations("ps1")
    else:
        assert Course(tmp_path).declarations("ps1") is None
