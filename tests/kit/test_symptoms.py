"""The mistakes that can be made anywhere are named without being declared."""

from dataclasses import replace

import numpy as np
import pytest

from grader.exercises.recording import namespace_with, record, visible_record
from grader.kit import checks
from grader.kit.judge import judge
from grader.kit.observe import observe
from grader.kit.spec import Report
from tests.shipped import lesson, references

G = "1 / (1 + np.exp(-z))"


def verdict(id, name, spelling, **notebook):
    spec = replace(record(lesson(id), name), mistakes=())
    namespace = namespace_with(lesson(id), name, spelling)
    namespace.update(notebook, np=np)
    return judge(spec, observe(namespace, name, spec.kind, spec.cases))


@pytest.mark.parametrize(
    ("spelling", "mistake"),
    [
        (f"print({G})", "prints-only"),
        (G, "no-return"),
        (f"g = {G}\nz *= 2\nreturn g", "changes-argument"),
        (f"return float({G})", "scalars-only"),
        (f"g = np.zeros_like(z)\ng[...] = {G}\nreturn g", "integer-buffer"),
        (f"return ({G})[..., None]", "extra-axis"),
        (f"return {G} + np.zeros((len(z), 1)) if np.ndim(z) == 1 else {G}", "broadcast"),
        ("return 1 / (1 + np.exp(-scores))", "notebook-global"),
        (f"g = np.ones_like(z)\ng *= {G}\nreturn g", "integer-buffer"),
        ("import sympy as sp\nreturn 1 / (1 + sp.exp(-z))", "sympy-in-numpy"),
        ("return z", None),
        ("return np.full(np.shape(z), 7)", None),
    ],
)
def test_a_general_mistake_is_named(spelling, mistake):
    found = verdict("01", "sigmoid", spelling, scores=np.arange(5.0))
    assert found.mistake == mistake
    assert found.fraction == (0.5 if mistake == "changes-argument" else 0)


def test_a_size_from_the_data_or_from_an_example_is_named():
    rows = len(record(lesson("03"), "gradient").cases[0].args[1])
    loop = "return sum((y[i] - 1 / (1 + np.exp(-X[i] @ theta))) * X[i] for i in range({}))"
    for size in (23, *[rows] * (rows > 1)):
        found = verdict("03", "gradient", loop.format(size), flights=np.ones(23))
        assert found.mistake == "size-hard-coded"


@pytest.mark.parametrize(
    ("spelling", "mistake"),
    [("g * (1 - sp.Symbol('z'))", "wrong-symbols"), ("'g * (1 - g)'", "wrong-kind")],
)
def test_a_derivation_of_the_wrong_form_is_named(spelling, mistake):
    assert verdict("01", "slope_in_g", spelling).mistake == mistake


@pytest.mark.parametrize("spelling", ["37.0", "'37'", "np.int64(37)", "[37]", "sp.Integer(37)"])
def test_a_prediction_may_be_spelled_in_any_way(spelling):
    assert verdict("01", "first_exact_one", spelling).outcome == "passed"


def test_numpy_on_a_symbol_is_named():
    with pytest.raises(TypeError) as raised:
        namespace_with(lesson("01"), "slope_in_g", "__import__('numpy').exp(g)")
    report = Report(halt="broken", detail=str(raised.value))
    assert judge(record(lesson("01"), "slope_in_g"), report).mistake == "numpy-in-sympy"


@pytest.mark.parametrize(("taken", "warned"), [(1, False), (3, True)])
def test_a_pass_that_grading_may_find_too_slow_is_warned_of(monkeypatch, capsys, taken, warned):
    monkeypatch.setattr(checks.history, "stopwatch", lambda: lambda: taken)
    monkeypatch.setattr(checks, "shipped", lambda: visible_record(lesson("01")))
    checks.check(references("01")["sigmoid"])
    said = capsys.readouterr().out
    assert said.startswith("✓") and ("grading may stop" in said) == warned


def test_a_wrong_prediction_is_not_told_the_answer():
    found = verdict("01", "first_exact_one", "12")
    assert found.outcome == "wrong" and "37" not in repr(found)
