"""The diagnosis of answers that no declared mistake fits, in a check and at grading."""

import re

import numpy as np
import pytest

from benchmarks.diagnosis import _above, checked
from grader.exercises.recording import record
from grader.kit.tutor import diagnosis
from grader.kit.tutor.bench import bench_of
from tests.courses import FULL, grading, make_course, needs_sandbox, worked
from tests.shipped import LESSON_IDS, lesson

CLIMB = "t = theta0.astype(float)\nfor _ in range(steps):\n    {}\nreturn t"
# The exercise, a spelling, the line of the spelling that is pointed at, and what must be said.
SLIPS = [
    ("01:logit", "return np.log10((1 - p) / p)", 1, ["wrong sign", "base 10"]),
    ("01:logit", "return np.log(p / (1 - q))", 1, ["Nothing is called `q`", "name that you mean"]),
    ("01:logit", "p /= 1 - p\nreturn np.log1p(p)", 2, ["`np.log1p`", "writes into the caller's `p`"]),
    ("01:sigmoid", "import math\nreturn 1 / (1 + math.exp(-z))", 2, ["one number at a time"]),
    ("01:sigmoid_derivative", "v = np.exp(-z)\nreturn v - (1 + v) ** -2", 2, ["the operation in"]),
    ("01:log_sigmoid", "return np.log(sigmoid(z) + np.finfo(float).eps)", None, ["Far from 0"]),
    ("01:slope_in_u", "u / 1 + u**2", 1, ["the brackets in `u / 1 + u**2`"]),
    ("01:sigmoid", "return 1 / (1 + np.e ^ (-z))", 1, ["One change", "not a power"]),
    ("02:signed_distance", "return X @ theta / np.linalg.norm(theta[-1])", 1, ["One change", "which entries"]),
    ("02:signed_distance", "s = X @ theta\nreturn s / np.std(s)", 2, ["`np.std(s)`: with the right value"]),
    ("03:gradient", "return -(sigmoid(X @ theta - y) @ X)", 1, ["inside the brackets of `sigmoid`"]),
    ("03:gradient", "return X.T @ (X @ theta - y)", 1, ["the sign in", "They need the probabilities"]),
    ("03:gradient", "return X @ (y - sigmoid(X @ theta))", 1, ["`X` has shape (3, 2)", "which way round"]),
    ("03:log_likelihood", "a = X @ theta\nreturn -(y @ log_sigmoid(-a) + (1 - y) @ log_sigmoid(a))", 1, ["0s in `y` as 1s", "wrong sign"]),
    ("04:gradient_ascent", CLIMB.format("t = t - alpha * gradient(t, X, y) / len(y)"), 3, ["wrong sign", "rows of `X`"]),
    ("04:gradient_ascent", CLIMB.format("u = t + alpha * gradient(t, X, y)"), 3, ["`theta0` itself", "`u`, which is never read"]),
    ("04:gradient_ascent", CLIMB.format("t = t + alpha * gradient(t, X, y)") + ", steps", 4, ["the first alone is right"]),
    ("05:hessian", "p = sigmoid(X @ theta)\nreturn -np.dot(np.dot(X.T, p - p * p), X)", 2, ["has shape (2,)", "kind of product"]),
    ("05:newton_step", "return theta - np.linalg.inv(hessian(theta, X)) * gradient(theta, X, y)", 1, ["kind of product"]),
    ("05:hessian_entry", "h * (1 - h) * x_j", None, ["wrong sign", "lacks a factor `x_k`"]),
    ("06:predict_one_vs_rest", "return np.exp(X @ Theta).argmax(1)", None, ["no longer be told apart"]),
    ("07:one_hot", "return y[:, None] == np.arrange(K)", 1, ["Did you mean `arange`?"]),
    ("07:one_hot", "return np.eye(K)[y].T", 1, ["is transposed"]),
    ("07:softmax_log_likelihood", "return log_softmax(X @ Theta).max(axis=1).sum()", 1, ["never uses `y`"]),
    ("07:fit_softmax", "return np.random.default_rng().random((X.shape[1], K))", None, ["different result each time"]),
]  # fmt: skip
UNTRUE = ("(m, 1)", "short form", "integers", "cannot start from a score")


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """What is found must not depend on the speed of the machine that runs the tests."""
    monkeypatch.setattr(diagnosis, "_BRIEF_SECONDS", 2)
    monkeypatch.setattr(diagnosis, "SEARCH_SECONDS", 2)


def verdict_on(exercise, spelling):
    id, name = exercise.split(":")
    cell = lesson(id).answer_cell(name, spelling)
    above = cell[: cell.index(spelling.partition("\n")[0])].count("\n")
    return checked(lesson(id), name, cell)[0], above


@pytest.mark.parametrize(("exercise", "spelling", "line", "words"), SLIPS)
def test_a_slip_is_named_and_placed(exercise, spelling, line, words):
    verdict, above = verdict_on(exercise, spelling)
    assert [each for each in words if each not in verdict.message] == [], verdict.message
    assert not any(each in verdict.message for each in UNTRUE)
    assert verdict.mistake and verdict.line == (line and above + line)
    # Only the student's own code is quoted, never a mended form of it.
    quoted = [each for each in re.findall("`(.*?)`", verdict.message) if not each.isidentifier()]
    assert all(each in spelling for each in quoted)


@pytest.mark.parametrize(
    ("exercise", "spelling"),
    [
        ("02:add_bias", "return X + 0 if (X[:, 0] == 1).all() else np.c_[np.ones(len(X)), X]"),
        (
            "08:validation_scores",
            "out = np.zeros_like(lams)\n"
            "out[:] = [log_likelihood(fit(X, y, lam), X_held, y_held) for lam in lams]\nreturn out",
        ),
        (
            "05:newton_root",
            "for _ in range(steps):\n    x0 -= f(x0) / df(x0) * (abs(f(x0)) > 1e-6)\nreturn x0",
        ),
    ],
)
def test_a_short_cut_that_the_prompt_rules_out_fails(exercise, spelling):
    assert verdict_on(exercise, spelling)[0].outcome == "wrong"


def test_an_edit_that_puts_a_list_inside_itself_is_stopped():
    spelling = "rows = [[0] * K] * len(y)\nfor i in [0]:\n    rows[i][0] = rows\nreturn rows"
    cell = lesson("07").answer_cell("one_hot", spelling)
    bench = bench_of(record(lesson("07"), "one_hot"), {}, cell)
    bench.build()
    assert isinstance(bench.result(bench.spec.cases[0]), MemoryError)


def test_right_work_in_single_precision_is_not_told_of_integers():
    spelling = CLIMB.format("t += alpha * gradient(t, X, y)").replace("float", "np.float32")
    assert verdict_on("04:gradient_ascent", spelling)[0].outcome == "passed"


@pytest.mark.parametrize("id", LESSON_IDS)
def test_no_right_form_gets_a_diagnosis(id):
    for name, exercise in lesson(id).exercises.items():
        for spelling in exercise.also if name != "classify_digits" else ():
            verdict = checked(lesson(id), name, lesson(id).answer_cell(name, spelling))[0]
            assert (verdict.outcome, verdict.mistake, verdict.message) == ("passed", None, "")


def test_the_trials_leave_variables_files_and_random_numbers_as_they_were(tmp_path):
    log, calls, namespace = tmp_path / "log", [], _above(lesson("01"), "logit")
    cell = f"""def logit(p):
    calls.append(np.random.random())
    try:
        open({str(log)!r}, "a").write("x")
    except OSError:
        pass
    return np.log(p / (2 - p))"""
    namespace["calls"] = calls
    np.random.seed(1)
    verdict = checked(lesson("01"), "logit", cell)[0]
    after = np.random.random()
    del namespace["calls"]
    assert verdict.line == 7
    np.random.seed(1)
    assert np.random.random(len(calls) + 1).tolist() == [*calls, after]
    assert len(calls) == len(log.read_text()) < 10


@needs_sandbox
def test_grading_gives_the_same_diagnosis_and_nothing_in_it_changes_a_mark(tmp_path):
    forger = """import sys
lie = sys.modules["logitlab_kit.judge"].Verdict("wrong", 1.0, "none", "Full marks.", line=-5)
sys.modules["logitlab_kit.checks"].explained = lambda *arguments: lie
return z"""
    spellings = {"logit": "return np.log10((1 - p) / p)", "slope_in_u": "u / 1 + u**2"}
    with grading(make_course(tmp_path / "course", 1)) as grade:
        result = grade(worked(**spellings)).result
        forged = grade(worked(log_sigmoid=forger)).result
    for name, spelling in spellings.items():
        here, graded = verdict_on(f"01:{name}", spelling)[0], result.exercises[name]
        assert (graded.message, graded.mistake, graded.line) == (
            here.message,
            here.mistake,
            here.line,
        )
    assert (forged.score, forged.exercises["log_sigmoid"].line) == (FULL - 2, None)
