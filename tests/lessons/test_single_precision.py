"""Right work in float32 earns its marks, and float32 excuses nothing else."""

from dataclasses import replace

import pytest

from benchmarks import checks
from grader.exercises.recording import record, record_with_hidden, try_spelling
from grader.kit.judge import judge
from grader.kit.observe import observe
from tests.courses import FULL, grading, make_course, needs_sandbox, worked
from tests.lessons.own_lesson import own_lesson
from tests.lessons.single_precision import FORMS, in_float32
from tests.shipped import LESSON_IDS, lesson

each_function = pytest.mark.parametrize(
    ("id", "name"),
    [
        (id, name)
        for id in LESSON_IDS
        for name, exercise in lesson(id).exercises.items()
        if exercise.kind == "code" and not exercise.measure
    ],
)


def verdict(found, name, spelling):
    spec = record_with_hidden(found, name, "test")
    return judge(spec, try_spelling(found, name, spelling, spec.cases))


@each_function
def test_the_reference_passes_in_float32(id, name):
    found = lesson(id)
    answers = {form: in_float32(found, name, found.reference(name), form) for form in FORMS}
    for secret in "abc":
        spec = record_with_hidden(found, name, secret)
        for form, namespace in answers.items():
            report = observe(namespace, name, "code", spec.cases)
            assert judge(spec, report).outcome == "passed", (form, secret)


@each_function
def test_each_mistake_is_still_named_in_float32(id, name):
    found = lesson(id)
    spec = record(found, name)
    for mistake in found.exercises[name].mistakes:
        for spelling in mistake.spellings:
            report = replace(try_spelling(found, name, spelling, spec.cases), single=True)
            assert judge(spec, report).mistake == mistake.id, spelling


@each_function
def test_the_room_for_float32_lets_no_mutant_through(id, name, monkeypatch):
    monkeypatch.setattr(checks, "judge", lambda spec, seen: judge(spec, replace(seen, single=True)))
    assert [line for found, line in checks.mutation(lesson(id), name) if found.isupper()] == []


@pytest.mark.parametrize(
    ("above", "rounded"),
    [
        ("", "X.astype(np.float32)"),
        ("", "np.asarray(X, dtype='float32')"),
        ("", "X.astype('f4')"),
        ("", "np.single(X)"),
        ("from numpy import float32 as short", "short(X)"),
        ("DTYPE = np.dtype('f')", "np.array([row.astype(DTYPE) for row in X])"),
        ("SETTINGS = {'dtype': 'float32'}", "X.astype(SETTINGS['dtype'])"),
        ("def small(a, dtype=np.float32): return a.astype(dtype)", "small(X)"),
        ("import functools; small = functools.partial(np.array, dtype='f4')", "small(X)"),
        ("class Net:\n    def load(self, a): return np.float32(a)\nnet = Net()", "net.load(X)"),
    ],
)
@pytest.mark.parametrize("result", ["theta", "theta.tolist()"])
def test_float32_is_found_however_it_is_spelled(above, rounded, result):
    source = f"""import numpy as np\n{above}
def gradient_ascent(X, y, theta, alpha, steps):
    X, theta = {rounded}, np.array(theta, float)
    for _ in range(steps):
        theta = theta + alpha * X.T @ (y - 1 / (1 + np.exp(-X @ theta)))
    return {result}"""
    exec(source, namespace := {"__name__": "__main__"})
    spec = record_with_hidden(lesson("04"), "gradient_ascent", "test")
    report = observe(namespace, spec.name, "code", spec.cases)
    assert report.single and judge(spec, report).outcome == "passed"


@pytest.mark.parametrize(
    "spelling",
    [
        "return np.round(1 / (1 + np.exp(-z)), 6)",
        "return 1 / (1 + 2.71828 ** -z)",
        "np.linalg.solve(np.eye(2), np.ones(2))\nreturn 1 / (1 + np.exp(-z) + 1e-6)",
        "return np.float32(np.round(1 / (1 + np.exp(-z)), 4))",
        "return np.float16(1 / (1 + np.exp(-z)))",
    ],
)
def test_a_near_miss_that_float32_does_not_explain_fails(spelling):
    assert verdict(lesson("01"), "sigmoid", spelling).fraction == 0


def test_a_tail_that_float32_loses_costs_the_tails():
    found = verdict(lesson("01"), "log_sigmoid", "return -np.log1p(np.exp(-np.float32(z)))")
    assert found.fraction == 0.5


SLOPE = "return (np.sin(x + 1e-4) - np.sin(x - 1e-4)) / 2e-4"
NEAR = "mistakes=[Mistake('nudged', 'Add nothing.', 'return np.exp(x) + 1e-6')]"


@pytest.mark.parametrize(
    ("reference", "inputs", "fields", "outcome"),
    [
        ("return float(np.mean(x**2))", "numbers(rng, 9)", "", "passed"),
        ("return x - x.mean()", "100 + numbers(rng, 9)", "", "passed"),
        ("return {'sum': x.sum(), 'all': (x, x[:2])}", "numbers(rng, 9)", "", "passed"),
        ("return np.exp(x)", "numbers(rng, 9)", "atol=0", "passed"),
        ("return np.exp(x)", "numbers(rng, 9)", "rtol=1e-12", "wrong"),
        ("return np.exp(x)", "numbers(rng, 9)", NEAR, "wrong"),
        ("return np.exp(x)", "numbers(rng, 9) - 200", "atol=0", "wrong"),
        ("return 1 - np.tanh(x)", "numbers(rng, 9) / 9 + 9", "", "wrong"),
        ("return np.var(x)", "1e7 + numbers(rng, 9)", "", "wrong"),
        (SLOPE, "numbers(rng, 9)", "", "wrong"),
        (SLOPE, "numbers(rng, 9)", "float32_atol=0.01", "passed"),
    ],
)
def test_an_instructors_own_exercise(tmp_path, reference, inputs, fields, outcome):
    declaration = f"Code(parts=[Part('numbers', lambda rng: [call({inputs})])], {fields})"
    found = own_lesson(tmp_path, declaration, reference, "x")
    assert verdict(found, "answer", f"x = x.astype(np.float32)\n{reference}").outcome == outcome


@needs_sandbox
def test_grading_agrees(tmp_path):
    with grading(make_course(tmp_path, 1)) as grade:
        notebook = worked(logit="p = np.float32(p)\nreturn np.float64(np.log(p / (1 - p)))")
        assert grade(notebook).result.score == FULL
