"""How far the rounding of float32 can take a right answer from the reference, case by case."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grader.exercises.declare import Code
from grader.kit.plain import numbers_in
from grader.kit.spec import Case, Observation

# What a few dozen roundings add, as a share of the numbers that a result was made from.
_FLOOR = 2e-6
# Every step of an answer rounds, not only its inputs.
_MARGIN = 30
# However touchy the case, a result with fewer than three right digits is wrong.
_MOST = 2e-3


def leeway(
    exercise: Code,
    cases: Sequence[Case],
    expected: Sequence[Observation],
    reference: Callable[[Sequence[Case]], Sequence[Observation]],
) -> tuple[float, ...]:
    """The absolute error to allow on each case. Tighter tolerances mean that precision matters."""
    if exercise.float32_atol is not None:
        return (exercise.float32_atol,) * len(cases)
    if exercise.measure or exercise.rtol < Code.rtol:
        return ()
    if exercise.atol < Code.atol:
        return (0.0,) * len(cases)
    wanted = [numbers_in(each.value) for each in expected]
    # A part whose results are all tiny is about those tiny results.
    units = [0.0] * len(exercise.parts)
    for case, values in zip(cases, wanted, strict=True):
        units[case.part] = min(1.0, max(units[case.part], _largest(values)))
    # One rounding can happen to cancel out, so there are two, on different grids.
    runs = [reference([_rounded_case(case, grid) for case in cases]) for grid in (1.0, 0.7)]
    found = []
    for case, values, *others in zip(cases, wanted, *runs, strict=True):
        moved = max(_distance(other, values) for other in others)
        size = max(units[case.part], _largest(values))
        found.append(_FLOOR * size + min(_MARGIN * moved, _MOST * size))
    return tuple(found)


def _largest(values: np.ndarray) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0.0))


def _distance(seen: Observation, values: np.ndarray) -> float:
    got = numbers_in(seen.value)
    with np.errstate(all="ignore"):
        return _largest(got - values) if got.shape == values.shape else 0.0


def _rounded_case(case: Case, grid: float) -> Case:
    return replace(case, args=_rounded(case.args, grid), kwargs=_rounded(case.kwargs, grid))


def _rounded(value: Any, grid: float) -> Any:
    """The same data with float32's digits. Whole numbers may be labels, so they are left alone."""
    if isinstance(value, dict):
        return {key: _rounded(item, grid) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_rounded(item, grid) for item in value)
    if isinstance(value, float):
        return float(_rounded(np.array(value), grid))
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        fraction, exponent = np.frexp(value)
        short = (fraction * grid).astype(np.float32).astype(float) / grid
        return np.where(value == np.round(value), value, np.ldexp(short, exponent))
    return value
