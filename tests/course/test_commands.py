"""`init`, `build` and `lab`, the messages for bad input, and nbval's guard."""

import sys

import pytest

from grader.course.lab import prepare_work
from tests.courses import (
    FILE,
    FIRST,
    cell,
    editing_solution,
    logitlab,
    make_course,
    run,
    write_files,
)  # fmt: skip
from tests.shipped import COURSE


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course", lessons=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["grade", "99"], "Choose from: 01_sigmoid"),
        (["grade", "1", "absent.zip"], "absent.zip does not exist"),
        (["grade", "1"], "has no work for 01_sigmoid"),
        (["grade", "1", "."], "folder of their own"),
        (["grade", "1", "in", "--roster", "absent.csv"], "absent.csv"),
        (["grade", "1", "in", "--column", "Lab 1"], "needs --roster"),
        (["export", "1"], "Nothing has been graded"),
        (["init", "."], "not an empty folder"),
        (["handout", "1", "--single-file", "--out", f"solutions/{FIRST}"], "already exists"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(course, arguments, cause):
    write_files(course.root, {"in/ada.ipynb": b"{}"})
    (line,) = logitlab(course.root, *arguments, ok=False).stderr.splitlines()
    assert cause in line


@pytest.mark.parametrize("arguments", [["grade", "1"], ["build"], ["handout", "1"]])
def test_outside_a_course_folder(tmp_path, arguments):
    (line,) = logitlab(tmp_path, *arguments, ok=False).stderr.splitlines()
    assert "not in a course folder" in line


def test_build_reports_drift_mends_it_and_keeps_the_release_when_it_fails(course):
    logitlab(course.root, "build")
    path = course.root / "notebooks" / FIRST / FILE
    before = path.read_bytes()
    with editing_solution(course) as solution:
        solution["cells"][0]["source"] += "\n\nWelcome."
    assert FILE in logitlab(course.root, "build", "--check", ok=False).stdout
    assert path.read_bytes() == before
    logitlab(course.root, "build")
    logitlab(course.root, "build", "--check")
    with editing_solution(course) as solution:
        answer = cell(solution, "logit")
        answer["source"] = answer["source"].replace("### END SOLUTION", "")
    assert "cannot be released" in logitlab(course.root, "build", ok=False).stderr
    assert b"Welcome." in path.read_bytes()


def test_lab_never_overwrites_a_students_notebook(course):
    work = prepare_work(course.root)
    write_files(work / FIRST, {FILE: b"mine", "logitlab_kit/checks.py": b"stale"})
    prepare_work(work)
    logitlab(course.root, "build")
    assert (work / FIRST / FILE).read_bytes() == b"mine"
    assert b"def check" in (work / FIRST / "logitlab_kit/checks.py").read_bytes()


def test_nbval_fails_when_a_reference_changes_even_after_a_build(course):
    with course.declarations(FIRST).open("a") as file:
        file.write("logit = Code('logit', parts=logit.parts)\n")
    with editing_solution(course) as solution:
        answer = cell(solution, "logit")
        answer["source"] = answer["source"].replace("np.log(", "np.log2(")
    logitlab(course.root, "build")
    nbval = [
        "--nbval",
        "--nbval-current-env",
        "--nbval-sanitize-with",
        COURSE.root / "tests/nbval.cfg",
    ]
    report = run(course.root, sys.executable, "-m", "pytest", *nbval, "solutions", ok=False).stdout
    assert "logit(np.array" in report and "1 failed" in report


def test_help_imports_nothing_heavy(tmp_path):
    probe = "import sys, grader.cli; print(*sys.modules)"
    loaded = run(tmp_path, sys.executable, "-c", probe).stdout.split()
    assert not {"numpy", "nbgrader", "nbformat", "sympy", "jinja2"} & set(loaded)
