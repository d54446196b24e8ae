"""An instructor's own nbgrader assignment: the `ps1` example that ships inside nbgrader."""

import json
import shutil
from importlib.resources import files

import pytest

from tests.courses import (
    auto_scores,
    changed,
    grading,
    inserted,
    logitlab,
    make_course,
    nbgrader,
    needs_sandbox,
    results,
    use_stock_nbgrader,
    write_files,
)  # fmt: skip

pytestmark = needs_sandbox
GUIDE = files("nbgrader") / "docs/source/user_guide"


def course_with_ps1(folder):
    course = make_course(folder, lessons=0)
    shutil.copytree(GUIDE / "source/ps1", course.solutions / "ps1")
    shutil.copytree(GUIDE / "submitted", course.root / "submitted")
    return course


@pytest.fixture
def course(tmp_path):
    return course_with_ps1(tmp_path / "course")


def test_it_gets_the_scores_that_stock_nbgrader_gives(course, tmp_path):
    stock, configured = (course_with_ps1(tmp_path / name) for name in ("stock", "configured"))
    use_stock_nbgrader(stock)
    nbgrader(stock.root, "generate_assignment", "ps1")
    logitlab(configured.root, "build")
    for each in (stock, configured):
        nbgrader(each.root, "autograde", "ps1")
    logitlab(course.root, "grade", "ps1")
    expected = auto_scores(stock)
    assert {0, 1, None} <= {score for each in expected.values() for score in each.values()}
    assert auto_scores(course) == auto_scores(configured) == expected
    assert results(course, "ps1")["hacker"]["status"] == "needs_marking"


def with_test(course, source):
    path = course.solutions / "ps1/problem1.ipynb"
    solution = json.loads(path.read_bytes())
    write_files(path.parent, {path.name: changed(solution, "correct_squares", source=source)})
    return json.loads((course.root / "submitted/hacker/ps1/problem1.ipynb").read_bytes())


@pytest.mark.parametrize(
    ("last_line", "score"),
    [
        ("0.25", 0.25),
        ("False", 0),
        ("float('nan')", 0),
        ("-1", 0),
        ("np.float64(0)", 0),
        ("np.True_", 1),
    ],
)
def test_a_tests_last_value_is_partial_credit_and_a_false_one_earns_nothing(
    course, last_line, score
):
    work = with_test(course, f"import numpy as np\n{last_line}")
    with grading(course, "ps1") as grade:
        assert grade(work).result.exercises["problem1/correct_squares"].score == score


def test_a_hidden_tests_source_and_inputs_do_not_leak(course):
    hidden = "### BEGIN HIDDEN TESTS\nassert squares(31337) == 'secret'\n### END HIDDEN TESTS"
    work = changed(
        with_test(course, hidden),
        "squares",
        source="seen = []\ndef squares(n):\n    print(n); seen.append(n); raise ValueError(n)",
    )
    with grading(course, "ps1") as grade:
        graded = grade(inserted(work, "squares_invalid_input", "print(seen)"))
    assert graded.result.exercises["problem1/correct_squares"].outcome == "crashed"
    assert "31337" not in repr(graded)


@pytest.mark.parametrize(
    ("test", "outcome"),
    [
        ("%%timeit -n1\nassert squares(1) == [2]", "wrong"),
        ("%timeit -n 1 -r 1 assert squares(1) == [2]", "wrong"),
        ("%%time\n%%capture\nassert squares(1) == [2]", "wrong"),
        ("%%timeit\nassert squares(1) == [1]", "passed"),
        ("%matplotlib inline\nassert squares(1) == [1]", "passed"),
        ("%%bash\nexit 1", "held"),
        ("!python -m pytest", "held"),
        ("import no_such_test_library", "held"),
    ],
)
def test_a_test_with_a_magic_is_run_or_held_and_never_passes_unseen(course, test, outcome):
    work = with_test(course, test)
    with grading(course, "ps1") as grade:
        assert grade(work).result.exercises["problem1/correct_squares"].outcome == outcome


def test_a_missing_library_is_held_only_where_an_answer_needs_it(course):
    with grading(course, "ps1") as grade:
        for body, outcome in (("absent.squares(n)", "held"), ("sqares(n)", "crashed")):
            work = json.loads((course.root / "submitted/hacker/ps1/problem1.ipynb").read_bytes())
            changed(work, "squares", source=f"import absent\ndef squares(n): return {body}")
            result = grade(work, {"字" * 90 + ".txt": b"a name too long to write"}).result
            assert result.exercises["problem1/correct_squares"].outcome == outcome
