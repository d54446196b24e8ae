"""Compare what an answer did with the reference and the known mistakes. Runs no student code."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import symptoms, wording
from .observe import load
from .plain import numbers_in, same
from .spec import Known, Observation, Report, Spec

_MATCH_RTOL = 1e-6
_SINGLE_RTOL = 1e-5
# Arithmetic in floats may miss a whole number by a little: 45 * 10 * 0.2**2 is not quite 18.
_WHOLE_DIGITS = 6

Tolerance = tuple[float, float]


@dataclass(frozen=True)
class Verdict:
    """`message` is always our own text. Only `example` can quote what the answer did."""

    outcome: str
    fraction: float = 0.0
    mistake: str | None = None
    message: str = ""
    example: str = ""
    line: int | None = None


def judge(spec: Spec, report: Report) -> Verdict:
    if report.halt:
        outcome, mistake, message, example = wording.halt(spec, report)
        return Verdict(outcome, 0.0, mistake, message, example)
    seen = report.observations
    if spec.kind == "question":
        seen = tuple(Observation(digest(spec.name, each.value, spec.digits)) for each in seen)
    tolerances = _tolerances(spec, report)
    right = _right_values(spec, seen, tolerances)
    faulty = [index for index, each in enumerate(seen) if not right[index] or each.changed >= 0]
    if not faulty:
        return Verdict("passed", 1.0)

    part = min(spec.cases[index].part for index in faulty)
    focus = [index for index in faulty if spec.cases[index].part == part]
    known = _recognise(spec, seen, part, tolerances)
    if known:
        mistake, message = known.id, known.hint
    elif spec.digits is None and _has_fraction(report.observations[0].value):
        mistake, message = "not-whole", symptoms.HINTS["not-whole"]
    else:
        mistake, message = symptoms.diagnose(spec, report, right, focus)
    if len(spec.parts) > 1:
        message = f"{wording.parts_passed(spec, part)} {message}"
    shown = [index for index in focus if index < spec.shown]
    return Verdict(
        "crashed" if seen[focus[0]].error else "wrong",
        _fraction(spec, right) * (0.5 if any(each.changed >= 0 for each in seen) else 1.0),
        mistake,
        message,
        _example(spec, shown[0], seen[shown[0]]) if shown else "",
    )


def is_right(spec: Spec, report: Report) -> bool:
    return judge(spec, report).outcome == "passed"


def has_value(spec: Spec, index: int, result: Any) -> bool:
    """Whether a simplified result, which may be an error, is right for case number `index`."""
    return _has_right_value(spec, index, Observation(result), (spec.rtol, spec.atol))


def digest(name: str, value: Any, digits: int | None) -> str:
    """A question's answer in a form that can be compared but not read off."""
    text = _canonical(_read(value), _WHOLE_DIGITS if digits is None else digits)
    return hashlib.sha256(f"{name}:{text}".encode()).hexdigest()[:20]


def is_whole(value: Any) -> bool:
    """Whether a question's answer holds numbers, and only whole ones."""
    return numbers_in(_read(value)).size > 0 and not _has_fraction(value)


def _has_fraction(value: Any) -> bool:
    return any(round(x, _WHOLE_DIGITS) % 1 for x in numbers_in(_read(value)).tolist())


def _read(value: Any) -> Any:
    """A question's answer with its words tidied, and its quoted numbers as numbers."""
    if isinstance(value, tuple):
        return tuple(map(_read, value))
    if not isinstance(value, str):
        return value
    text = value.strip().strip("()").rstrip(".").casefold()
    try:
        return np.array(float(text))
    except ValueError:
        return text


def _canonical(value: Any, digits: int) -> str:
    if isinstance(value, str):
        return ascii(value)
    if isinstance(value, np.ndarray):
        return ",".join(repr(round(float(x), digits) + 0.0) for x in value.flat)
    if isinstance(value, tuple):
        return ",".join(_canonical(item, digits) for item in value)
    return type(value).__name__


def _tolerances(spec: Spec, report: Report) -> list[Tolerance]:
    """Each case's rtol and atol. Only an answer in single precision gets more than is declared."""
    tight = [(spec.rtol, spec.atol)] * len(spec.cases)
    if not (report.single and spec.leeway):
        return tight
    loose = [(max(spec.rtol, _SINGLE_RTOL), spec.atol + extra) for extra in spec.leeway]
    for known in spec.mistakes:
        # Where nothing but the last digits gives a known mistake away, those digits are the point.
        if all(_right_values(spec, known.observations, loose)):
            right = _right_values(spec, known.observations, tight)
            loose = [loose[i] if good else tight[i] for i, good in enumerate(right)]
    return loose


def _right_values(
    spec: Spec, seen: tuple[Observation, ...], tolerances: list[Tolerance]
) -> list[bool]:
    return [_has_right_value(spec, i, each, tolerances[i]) for i, each in enumerate(seen)]


def _has_right_value(spec: Spec, index: int, seen: Observation, tolerance: Tolerance) -> bool:
    expected = spec.expected[index].value
    if seen.error:
        return False
    if spec.measure is None:
        return same(seen.value, expected, *tolerance)
    return _measured(spec, index, seen.value) >= _measured(spec, index, expected) - spec.atol


def _measured(spec: Spec, index: int, value: Any) -> float:
    """NaN, which passes no comparison, unless `value` is finite and of the right shape."""
    assert spec.measure
    case, shape = spec.cases[index], spec.expected[index].value.shape
    if not (isinstance(value, np.ndarray) and value.shape == shape and np.isfinite(value).all()):
        return np.nan
    with np.errstate(all="ignore"):
        score = float(
            load(spec.measure)(value.astype(float), *case.args, **case.kwargs, **case.held)
        )
    return score if np.isfinite(score) else np.nan


def _fraction(spec: Spec, right: list[bool]) -> float:
    """Each part counts whole or not at all, and none counts without the first."""
    failed = {case.part for case, good in zip(spec.cases, right, strict=True) if not good}
    weights = [weight for _, weight in spec.parts]
    earned = sum(weight for part, weight in enumerate(weights) if part not in failed)
    return 0.0 if 0 in failed else earned / sum(weights)


def _recognise(
    spec: Spec, seen: tuple[Observation, ...], part: int, tolerances: list[Tolerance]
) -> Known | None:
    """The mistake that acts the same on the whole failing part, and most alike elsewhere."""

    def agrees(known: Known, index: int) -> bool:
        ours, theirs = known.observations[index], seen[index]
        if ours.error:
            return ours.error == theirs.error and known.says in theirs.detail
        rtol, atol = tolerances[index]
        return (
            not theirs.error
            and ours.changed == theirs.changed
            and same(
                theirs.value, ours.value, max(rtol, _MATCH_RTOL), 1e-9 if spec.measure else atol
            )
        )

    def fails(known: Known, index: int) -> bool:
        ours = known.observations[index]
        return ours.changed >= 0 or not _has_right_value(spec, index, ours, tolerances[index])

    inside = [index for index, case in enumerate(spec.cases) if case.part == part]
    matches = [known for known in spec.mistakes if all(agrees(known, index) for index in inside)]
    # One that is itself right here matches only by the looser tolerance, and explains nothing.
    matches = [known for known in matches if any(fails(known, index) for index in inside)]
    return max(
        matches, key=lambda known: sum(agrees(known, i) for i in range(len(seen))), default=None
    )


def _example(spec: Spec, index: int, seen: Observation) -> str:
    if spec.kind == "question":
        return ""
    if spec.measure and not np.isnan(got := _measured(spec, index, seen.value)):
        target = _measured(spec, index, spec.expected[index].value) - spec.atol
        return wording.measured_example(spec, index, seen, target, got)
    return wording.example(spec, index, seen)
