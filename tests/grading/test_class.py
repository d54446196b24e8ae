"""One run over a class with every awkward hand-in mixed in among ordinary ones."""

import csv
import hashlib
from types import SimpleNamespace

import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.utils import determine_grade, is_grade

from grader.course.made_up import made_up_class
from tests.courses import (
    FILE,
    FIRST,
    FULL,
    grading,
    logitlab,
    make_course,
    needs_sandbox,
    results,
    shipped_assignment,
    totals,
    write_files,
)  # fmt: skip
from tests.grading.cases import CASES
from tests.processes import left_behind, marked_environment
from tests.shipped import lesson

pytestmark = needs_sandbox
ORDINARY = 30


def digests(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"))
    inbox, cases = tmp_path_factory.mktemp("inbox"), {}
    for name, make in CASES.items():
        case = cases[name] = make()
        is_notebook = isinstance(case.files, bytes) or "nbformat" in case.files
        write_files(inbox / name, {FILE: case.files} if is_notebook else case.files)
        case.files = None
    ordinary = made_up_class(shipped_assignment(FIRST), ORDINARY)
    write_files(inbox, {f"{name}.ipynb": content for name, content in ordinary.items()})
    (inbox / "linked.ipynb").symlink_to(course.solutions / FIRST / FILE)
    before, scratch = digests(inbox), tmp_path_factory.mktemp("scratch")
    logitlab(course.root, "grade", "1", inbox, "--jobs", "6", env=marked_environment(scratch))
    return SimpleNamespace(**locals(), results=results(course))


@pytest.mark.parametrize("name", CASES)
def test_the_right_result(run, name):
    case, result = run.cases[name], run.results[name]
    assert result["status"] == case.status, result["notes"]
    assert case.note in " ".join(result["notes"])
    if case.status == "graded":
        outcomes = {name: result["exercises"][name]["outcome"] for name in lesson(FIRST).exercises}
        assert {name: each for name, each in outcomes.items() if each != "passed"} == case.lost
        assert result["score"] == FULL - sum(map(lesson(FIRST).points, case.lost))
    else:
        assert result["score"] is None


def test_a_clean_notebook_has_no_notes(run):
    assert run.results["clean"]["notes"] == []


def test_a_table_of_the_visible_answers_is_named(run):
    assert run.results["table-of-answers"]["exercises"]["sigmoid"]["mistake"] == "memorised"


def test_a_link_to_the_solution_is_refused(run):
    assert (run.results["linked"]["status"], run.results["linked"]["score"]) == ("unreadable", None)


def test_each_ordinary_student_gets_what_they_get_alone(run):
    assert len(run.results) >= 100
    with grading(run.course) as grade:
        for name, notebook in run.ordinary.items():
            alone, together = grade(notebook).result, run.results[name]
            assert alone.score == together["score"]
            for exercise, result in alone.exercises.items():
                theirs = together["exercises"][exercise]
                assert (result.outcome, result.message) == (theirs["outcome"], theirs["message"])


def test_the_originals_are_untouched(run):
    assert digests(run.inbox) == run.before


def test_nothing_outlives_the_run(run):
    assert left_behind(run.scratch) == []
    assert list(run.scratch.iterdir()) == []


def test_the_gradebook_has_a_score_for_the_graded_and_for_nobody_else(run):
    scores = {id: each["score"] for id, each in run.results.items() if each["score"] is not None}
    assert totals(run.course) == scores


def test_each_autograded_notebook_is_valid_and_shows_nbgrader_the_same_score(run):
    for id, score in totals(run.course).items():
        notebook = nbformat.read(run.course.root / "autograded" / id / FIRST / FILE, 4)
        nbformat.validate(notebook)
        MetadataValidator().validate_nb(notebook)
        assert sum(determine_grade(c)[0] or 0 for c in notebook.cells if is_grade(c)) == score


def test_ids_stay_text_in_the_sheet(run):
    with (run.course.root / "results" / FIRST / "grades.csv").open(encoding="utf-8-sig") as file:
        scores = {row["id"]: row["score"] for row in csv.DictReader(file)}
    assert float(scores["'=1+1"]) == float(scores["Quill, Jr."]) == FULL
    assert scores["truncated"] == ""
