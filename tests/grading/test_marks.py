"""Partial credit, follow-through, written answers, and what feedback may not hold."""

import html
import re

import pytest

from grader.exercises.lesson import Lesson
from grader.exercises.recording import record_with_hidden
from tests.courses import (
    FILE,
    FIRST,
    FULL,
    blank,
    cell,
    editing_solution,
    grading,
    inserted,
    logitlab,
    make_course,
    nbgrader,
    needs_sandbox,
    submit,
    worked,
)  # fmt: skip
from tests.grading.cases import then

pytestmark = needs_sandbox
MIRRORED = "return 1 / (1 + np.exp(z))"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def grade(course):
    with grading(course) as grade:
        yield lambda notebook: grade(notebook).result


def test_an_answer_that_fails_only_in_the_tails_keeps_half(grade):
    result = grade(worked(sigmoid="return np.exp(z) / (1 + np.exp(z))"))
    sigmoid = result.exercises["sigmoid"]
    assert (sigmoid.outcome, sigmoid.score, sigmoid.mistake) == ("wrong", 1, "ratio-overflows")
    assert result.score == FULL - 1


@pytest.mark.parametrize("sigmoid", [MIRRORED, None, "return 1 / (", "while True: pass"])
def test_a_failed_prerequisite_costs_only_its_own_points(grade, sigmoid):
    result = grade(worked(sigmoid=sigmoid))
    assert result.score == FULL - 2
    assert result.exercises["damage_risk"].follow_through == ("sigmoid",)


@pytest.mark.parametrize(
    "damage_risk",
    [
        "return [sigmoid(theta0 + theta1 * t) for _ in range(500)][0]",
        "return sigmoid(theta0 + theta1 * t, wait=0.15)",
    ],
)
def test_a_right_but_slow_prerequisite_costs_nothing(grade, damage_risk):
    slow = "def sigmoid(z, wait=0.01):\n    time.sleep(wait)\n    return 1 / (1 + np.exp(-z))"
    result = grade(inserted(worked(damage_risk=damage_risk), "sigmoid", "import time", slow))
    assert result.score == FULL
    assert result.exercises["damage_risk"].follow_through == ()


@pytest.mark.parametrize("slope", ["g", None])
def test_an_expression_is_built_again_on_the_right_earlier_step(grade, slope):
    notebook = worked(slope_in_g=slope, curvature_in_g="sp.diff(inner, g) * inner")
    result = grade(inserted(notebook, "slope_in_g-check", "inner = 1 * slope_in_g"))
    assert result.score == FULL - 2


@pytest.mark.parametrize(
    ("id", "last_cell"),
    [
        ("04_gradient_ascent", "from numpy import *\nrange = 28"),
        ("07_softmax", "from scipy.special import softmax"),
    ],
)
def test_a_last_cell_that_takes_names_costs_nothing(tmp_path, id, last_cell):
    with grading(make_course(tmp_path / "course", 8), id) as grade:
        result = grade(then(worked(id), last_cell)).result
    assert result.score == result.max_score
    assert not any(each.follow_through for each in result.exercises.values())


@pytest.mark.parametrize("text", ["# Too cold.", '"""Too cold."""', "print('Too cold.')"])
def test_a_written_answer_is_found_in_a_code_cell_and_at_the_end(grade, text):
    for notebook in (inserted(worked(), "extrapolation", text), then(worked(), text)):
        assert "Too cold." in grade(notebook).exercises["extrapolation"].answer


def test_a_second_mistake_is_named_behind_a_failed_prerequisite(grade):
    result = grade(worked(sigmoid=MIRRORED, damage_risk="return theta0 + sigmoid(theta1 * t)"))
    assert result.exercises["damage_risk"].mistake == "intercept-outside"


def test_a_reference_seen_in_follow_through_cannot_pass_its_own_exercise(grade):
    notebook = worked(
        sigmoid="return kept[-1](z) if kept else z",
        sigmoid_derivative="kept.append(sigmoid) if sigmoid(0) else None\nreturn z",
    )
    assert grade(inserted(notebook, "setup", "kept = []")).exercises["sigmoid"].score == 0


def test_a_blank_notebook_is_unattempted_throughout(grade):
    assert {each.outcome for each in grade(blank()).exercises.values()} == {"unattempted"}


def test_a_written_answer_is_found_by_its_place_and_needs_no_marking_at_zero_points(grade):
    below = {"cell_type": "markdown", "metadata": {}, "source": "Do not launch."}
    written = grade(inserted(worked(), "extrapolation", below)).exercises["extrapolation"]
    assert (written.outcome, written.score, written.answer) == ("written", 0, "Do not launch.")


def test_unrecognised_answers_that_behave_alike_are_grouped(grade):
    spellings = ("return 2 * p", "return p + p", "return 3 * p")
    a, b, c = (grade(worked(logit=each)).exercises["logit"].behaviour for each in spellings)
    assert a == b != c


def test_figures_change_no_score(course, grade):
    notebook = worked(sigmoid="return np.exp(z) / (1 + np.exp(z))")
    with grading(course, figures=True) as with_figures:
        graded = with_figures(notebook)
    assert graded.result.exercises == grade(notebook).exercises
    assert graded.files[FILE].count(b"image/png") >= 5


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("return np.lg(p)", "the reference fails"), ("return np.log(p)", "disagrees")],
)
def test_a_bug_in_a_reference_is_a_grader_fault(tmp_path, fault, cause):
    course = make_course(tmp_path)
    with editing_solution(course) as solution:
        answer = cell(solution, "logit")
        answer["source"] = answer["source"].replace("return np.log(p / (1 - p))", fault)
    with grading(course) as grade:
        result = grade(worked()).result
    assert (result.status, result.score) == ("grader_fault", None)
    assert cause in result.attention[0]


def test_a_bug_in_the_judge_is_a_grader_fault(grade, monkeypatch):
    monkeypatch.setattr("grader.kit.trial.judge", lambda *_: 1 / 0)
    assert (grade(worked()).status, grade(worked()).score) == ("grader_fault", None)


SPY = """import inspect, marshal
seen.append(repr(t))
seen.append(sigmoid.__code__.co_names)
open("log", "a").write(repr(seen))
print(seen)
if len(seen) % 4:
    raise type(repr(seen), (Exception,), {})(open("log").read())
return repr(seen)"""


def test_feedback_holds_no_hidden_input_test_source_or_reference(tmp_path):
    course = make_course(tmp_path)
    spy = worked(sigmoid="return z", logit=SPY.replace("(t)", "(p)"), damage_risk=SPY)
    submit(course, spy=inserted(spy, "setup", "seen = []"))
    logitlab(course.root, "grade", "1")
    nbgrader(course.root, "generate_feedback", FIRST)
    pages = [course.root / "results" / FIRST / "feedback/spy.html"]
    pages += [course.root / "feedback/spy" / FIRST / f"{FIRST}.html"]
    for page in pages:
        text = html.unescape(re.sub(r"<[^>]*>", "", page.read_text()))
        spec = record_with_hidden(Lesson(course, FIRST), "logit", course.secret())
        arrays = [[repr(c.args[0]) for c in cases if c.args[0].__class__ is not float]
                  for cases in (spec.cases[: spec.shown], spec.cases[spec.shown :])]  # fmt: skip
        assert repr(spec.cases[0].args[0]) in text, "the visible example should be there"
        assert not [each for each in arrays[1] if each[:30] in text and each not in arrays[0]]
        for secret in ("HIDDEN", "marks(", "'exp'", "np.log(p /", "Model answer", course.secret()):
            assert secret not in text
