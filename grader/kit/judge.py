"""Compare what an answer did with the reference and the known mistakes. Runs no student code."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import symptoms, wording
from .observe import load
from .plain import same
from .spec import Known, Observation, Report, Spec

_MATCH_RTOL = 1e-6


@dataclass(frozen=True)
class Verdict:
    """`message` is always our own text. Only `example` can quote what the answer did."""

    outcome: str
    fraction: float = 0.0
    mistake: str | None = None
    message: str = ""
    example: str = ""


def judge(spec: Spec, report: Report) -> Verdict:
    if report.halt:
        outcome, mistake, message, example = wording.halt(spec, report)
        return Verdict(outcome, 0.0, mistake, message, example)
    seen = report.observations
    if spec.kind == "question":
        seen = tuple(Observation(digest(spec.name, each.value, spec.digits)) for each in seen)
    right = [_has_right_value(spec, index, each) for index, each in enumerate(seen)]
    faulty = [index for index, each in enumerate(seen) if not right[index] or each.changed >= 0]
    if not faulty:
        return Verdict("passed", 1.0)

    part = min(spec.cases[index].part for index in faulty)
    focus = [index for index in faulty if spec.cases[index].part == part]
    known = _recognise(spec, seen, part)
    if known:
        mistake, message = known.id, known.hint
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


def digest(name: str, value: Any, digits: int) -> str:
    """A question's answer in a form that can be compared but not read off."""
    return hashlib.sha256(f"{name}:{_canonical(value, digits)}".encode()).hexdigest()[:20]


def _canonical(value: Any, digits: int) -> str:
    if isinstance(value, str):
        text = value.strip().strip("()").rstrip(".").casefold()
        try:
            value = np.array(float(text))
        except ValueError:
            return ascii(text)
    if isinstance(value, np.ndarray):
        return ",".join(repr(round(float(x), digits) + 0.0) for x in value.flat)
    if isinstance(value, tuple):
        return ",".join(_canonical(item, digits) for item in value)
    return type(value).__name__


def _has_right_value(spec: Spec, index: int, seen: Observation) -> bool:
    expected = spec.expected[index].value
    if seen.error:
        return False
    if spec.measure is None:
        return same(seen.value, expected, spec.rtol, spec.atol)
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


def _recognise(spec: Spec, seen: tuple[Observation, ...], part: int) -> Known | None:
    """The mistake that acts the same on the whole failing part, and most alike elsewhere."""

    def agrees(known: Known, index: int) -> bool:
        ours, theirs = known.observations[index], seen[index]
        if ours.error:
            return ours.error == theirs.error and known.says in theirs.detail
        return (
            not theirs.error
            and ours.changed == theirs.changed
            and same(theirs.value, ours.value, max(spec.rtol, _MATCH_RTOL), atol)
        )

    atol = 1e-9 if spec.measure else spec.atol
    inside = [index for index, case in enumerate(spec.cases) if case.part == part]
    matches = [known for known in spec.mistakes if all(agrees(known, index) for index in inside)]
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
