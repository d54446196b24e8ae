"""A hurried author's slips are refused by name, before they cost an answer or a mark."""

import json

import nbformat
import pytest

from grader.course.assembly.prompts import loose_ends
from grader.course.build import build_lessons, released_files
from grader.course.handout import write_handout
from grader.course.lab import prepare_work
from grader.errors import UserError
from grader.exercises.folder import Course
from grader.exercises.recording import BrokenExercise, record, record_with_hidden
from grader.files import zipped
from grader.kit.tables import read_columns
from tests.courses import write_files
from tests.lessons.own_lesson import own_lesson

CODE, TEXT = nbformat.v4.new_code_cell, nbformat.v4.new_markdown_cell
ANSWER = "def f():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION"
HIDDEN = "### BEGIN HIDDEN TESTS\nassert f() == 1\n### END HIDDEN TESTS"


def typed(cell, id, **flags):
    unset = dict.fromkeys(("grade", "solution", "locked", "task"), False)
    return cell | {"metadata": {"nbgrader": unset | flags | {"grade_id": id, "schema_version": 3}}}


def notebook(*cells, answer=ANSWER):
    cells = [typed(CODE(answer), "f", solution=True), *cells]
    return json.dumps(nbformat.v4.new_notebook() | {"cells": cells}).encode()


def plain(folder, *cells, beside=()):
    files = {"hw.ipynb": notebook(*cells), **dict(beside)}
    write_files(folder, {f"solutions/hw/{name}": raw for name, raw in files.items()})
    (folder / "nbgrader_config.py").touch()
    return Course(folder)


STRAYS = {
    "hw.ipynb.bak": notebook(),
    "hw.ipynb~": notebook(answer="def f():\n    return 1"),
    "old/hw.html": b'<span class="c1">### BEGIN SOLUTION</span>',
    "hw.py": HIDDEN.encode(),
    "backup.zip": zipped({"hw.ipynb": notebook()}),
    "hw-Copy1.ipynb": notebook(answer=ANSWER.replace("1", "2")),
    "a.ipynb": notebook(),
}


@pytest.mark.parametrize("name", STRAYS)
def test_a_copy_of_the_solution_is_not_released(tmp_path, name):
    course = plain(tmp_path, beside={name: STRAYS[name]})
    for release in (
        lambda: build_lessons(course, ["hw"], write=True),
        lambda: write_handout(course, "hw", False, None),
        lambda: prepare_work(tmp_path),
    ):
        with pytest.raises(UserError, match=f"  {name} (holds|is a copy)"):
            release()
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["solutions"]


def test_a_second_notebook_of_its_own_is_released_but_not_as_one_file(tmp_path):
    course = plain(tmp_path, beside={"two.ipynb": notebook(answer=ANSWER.replace("1", "2"))})
    assert released_files(course, "hw").keys() == {"hw.ipynb", "two.ipynb"}
    with pytest.raises(UserError, match=r"its folder has two\.ipynb"):
        write_handout(course, "hw", True, None)


@pytest.mark.parametrize(
    ("make", "source", "fix"),
    [
        (TEXT, "**Model answer.** It levels off.", "Manually graded answer"),
        (TEXT, "It levels off. Rubric: one point.", "Manually graded answer"),
        (TEXT, "### BEGIN SOLUTION\nIt levels off.\n### END SOLUTION", "Manually graded answer"),
        (CODE, ANSWER, "Autograded answer"),
        (CODE, ANSWER.lower(), "### BEGIN SOLUTION"),
        (CODE, HIDDEN, "Autograded tests"),
        (CODE, "open('ROOT/solutions/hw/a.csv')", "students will not have"),
    ],
)
def test_a_cell_that_should_not_ship_as_it_is_is_named(tmp_path, make, source, fix):
    course = plain(tmp_path, make(source.replace("ROOT", tmp_path.as_posix())))
    with pytest.raises(UserError, match=rf"cell 2 \(`.*{fix}"):
        released_files(course, "hw")


def test_what_only_looks_like_a_leak_is_released(tmp_path):
    rubric = typed(TEXT("## Rubric\nOne point each."), "rubric", locked=True)
    others = TEXT("Why does the model answer 0.5?"), CODE(f"open('{tmp_path}-shared/a.csv')")
    assert b"One point each" in released_files(plain(tmp_path, rubric, *others), "hw")["hw.ipynb"]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ("", "`parts` is empty"),
        ("Part('a', lambda rng: (call(x) for x in ()))", '"a" has no cases'),
        ("Part('a', lambda rng: call(1))", r"`return call\(...\)`"),
        ("Part('a', lambda rng: [call(1)], hidden=lambda rng: [])", '"a" has no cases'),
        ("Part('a', lambda rng: [(1, 2)])", r"tuple.*`yield call\(a, b\)`"),
        ("Part('a', lambda rng: [call(1)], 0)", "must be above 0"),
    ],
)
def test_a_function_that_is_never_tried_is_broken(tmp_path, parts, cause):
    lesson = own_lesson(tmp_path, f"Code(parts=[{parts}])", "return x", "x")
    with pytest.raises(BrokenExercise, match=cause):
        record_with_hidden(lesson, "answer", "secret")


@pytest.mark.parametrize(
    ("symbols", "formula", "cause"),
    [
        ("{'y': between(1, 2)}", "{}", "uses x, which `symbols` lacks"),
        ("{'x': one_of(1)}", "{}", "only one value"),
        ("{'x': between(-2, -1)}", "{} ** 0.5", "cannot tell answers apart"),
        ("{'x': between(50, 60)}", "10 ** -{}", "cannot tell answers apart"),
    ],
)
def test_a_derivation_that_cannot_be_compared_is_broken(tmp_path, symbols, formula, cause):
    reference = formula.format("__import__('sympy').Symbol('x')")
    with pytest.raises(BrokenExercise, match=cause):
        record(own_lesson(tmp_path, f"Derivation(symbols={symbols})", reference), "answer")


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"day,\xb5M\n1,2", "row 1, column 2: not UTF-8.*save as CSV UTF-8"),
        (b"day;rate\n1;0,9", "row 1: .*semicolons"),
        (b"day,rate\n\n1,2\n2,", "row 4, column 'rate': the cell is empty"),
        (b"day,Name\n1,A", "row 2, column 'Name'.*Name=str"),
        (b"day,day\n1,2", "row 1, column 2: .*twice"),
        (b"day,rate\n1,2,3", "row 2 reads"),
    ],
)
def test_a_table_says_where_it_is_wrong(tmp_path, raw, cause):
    (tmp_path / "assay.csv").write_bytes(raw)
    with pytest.raises(ValueError, match=rf"assay\.csv.*{cause}"):
        read_columns(tmp_path / "assay.csv")


def test_a_prompt_that_points_elsewhere_is_listed(tmp_path):
    prompt = "As in sections 7\nand 9, use our two rows, which the later cells need."
    found = loose_ends(own_lesson(tmp_path, "Question()", "1", prompt=prompt), "answer", ["answer"])
    assert list(found) == ['"sections 7 and 9"', '"our two rows"', '"the later cells"']
