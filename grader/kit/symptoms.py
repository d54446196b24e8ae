"""Name the mistakes that can be made in any exercise, from their symptoms."""

import builtins
import re

import numpy as np

from .plain import Opaque
from .relations import relate
from .spec import Report, Spec

HINTS = {
    "prints-only": "Your function prints its result but returns nothing. Hand it back to the "
    "caller with `return`.",
    "no-return": "Your function returns `None`. Check that every path through it ends in `return`.",
    "changes-argument": "The values are right, but your function changes an argument, so the "
    "caller's data is damaged. Operators such as `+=` and assignment to `a[i]` work in place.",
    "memorised": "Your answer fits the visible examples but not other values of the same kind. "
    "It has to work out its result from what it is given.",
    "notebook-global": "Your function reads data from the notebook. It has to work from its "
    "arguments alone, whatever the notebook holds.",
    "size-hard-coded": "A size is written into your code as a number, so it suits only data of "
    "that size. Ask the arguments for their shape.",
    "scalars-only": "Your code handles one number at a time, but was given an array. A plain "
    "`if`, `min`, `max` and the `math` module need single numbers; "
    "NumPy's functions work on every entry.",
    "integer-buffer": "The result is stored in an array of integers, which cannot hold fractions. "
    "An array made from an integer input inherits its type.",
    "numpy-in-sympy": "NumPy's functions work on numbers, not on symbols. In a derivation use "
    "SymPy's, such as `sp.exp` and `sp.log`.",
    "sympy-in-numpy": "SymPy's functions build formulas and do not work on arrays. In a function "
    "use NumPy's, such as `np.exp` and `np.log`.",
    "broadcast": "The result is a square table where a single row of values is wanted. Two "
    "arrays were combined entry by entry: look at their shapes, and at the kind of product.",
    "extra-axis": "The result has an axis of length 1 too many. Shape (m, 1) is not shape (m,), "
    "and an array of one entry is not a plain number.",
    "not-whole": "Only a whole number can be right here, and your answer is not one.",
}
_TELLING_ERRORS = {
    "scalars-only": r"truth value of an array|converted to Python scalars",
    "integer-buffer": r"Cannot cast ufunc .* from dtype\('float64'\) to dtype\('int64'\)",
    "numpy-in-sympy": r"of type (Symbol|Add|Mul|Pow) which has no callable",
}
_FORMULAS = tuple(f" type {name}" for name in ("Add", "Mul", "Pow", "exp", "log"))
# Only these names are repeated: any other text could carry a hidden input.
_ERROR_NAMES = {*vars(builtins), "LinAlgError", "AxisError", "UFuncTypeError", "SympifyError"}
_ADVICE = {
    "LinAlgError": " A matrix that it solves with or inverts is singular, or is not square.",
    "OverflowError": " Python's own floats and `math` raise where NumPy would give inf.",
}


def diagnose(
    spec: Spec, report: Report, right: list[bool], focus: list[int]
) -> tuple[str | None, str]:
    """The mistake, if it has a name, and a message. `focus` are the first part's failures."""
    if spec.kind == "question":
        return None, "That is not the answer. Read the question again, with the form it asks for."
    mistake = _name(spec, report, right, focus)
    if mistake:
        return mistake, HINTS[mistake]
    shown = [i for i in range(spec.shown) if spec.cases[i].part == spec.cases[focus[0]].part]
    got, wanted = ([side[i].value for i in shown] for side in (report.observations, spec.expected))
    found = relate(spec, [spec.cases[i] for i in shown], got, wanted) if shown else None
    # A number that came out of the answer could carry anything, so none is repeated here.
    if found and not re.search(r"always|\d times", found.text):
        return found.id, found.text
    return None, _describe(spec, report, focus[0])


def _name(spec: Spec, report: Report, right: list[bool], focus: list[int]) -> str | None:
    first, expected = report.observations[focus[0]], spec.expected[focus[0]].value
    hidden = [i for i, case in enumerate(spec.cases) if i >= spec.shown and case.part == 0]
    if all(right[: spec.shown]) and 2 * sum(not right[i] for i in hidden) > len(hidden):
        return None if spec.measure else "memorised"
    if spec.kind == "derivation":
        return None
    if all(right[index] for index in focus):
        return "changes-argument"
    if first.value is None and not first.error:
        return "prints-only" if first.printed else "no-return"
    if mistake := named_by_error(first.detail):
        return mistake
    if isinstance(first.value, Opaque) and first.value.description.endswith(_FORMULAS):
        return "sympy-in-numpy"
    if report.borrowed and not any(right):
        return "notebook-global"
    if _has_fixed_size(spec, report, right):
        return "size-hard-coded"
    if isinstance(first.value, np.ndarray) and isinstance(expected, np.ndarray):
        got = first.value
        if got.shape == expected.shape:
            whole = got.dtype.kind == "i" and expected.dtype.kind == "f"
            # The right values with their fractions cut off, and only for integer input.
            cut = whole and np.array_equal(got, np.trunc(expected))
            if (cut or (whole and any(right))) and all(_has_integers(spec, i) for i in focus):
                return "integer-buffer"
        elif got.squeeze().shape == expected.squeeze().shape and got.ndim > expected.ndim:
            return "extra-axis"
        elif got.ndim == 2 and expected.ndim == 1 and len(expected) in got.shape:
            return "broadcast" if got.shape[0] == got.shape[1] else None
    return "notebook-global" if report.borrowed and _one_size_passes(spec, right) else None


def named_by_error(text: str) -> str | None:
    return next((id for id, sign in _TELLING_ERRORS.items() if re.search(sign, text)), None)


def _has_integers(spec: Spec, index: int) -> bool:
    arguments = [x for x in spec.cases[index].args if isinstance(x, int | np.ndarray)]
    return any(np.asarray(x).dtype.kind == "i" for x in arguments)


def _one_size_passes(spec: Spec, right: list[bool]) -> set[int]:
    """The sizes such that exactly the cases of that size, along one axis, are right."""
    shapes = [
        {(i, axis): size for i, x in enumerate(case.args) for axis, size in enumerate(_shape(x))}
        for case in spec.cases
    ]
    places = {item for shape in shapes for item in shape.items()}
    # Later parts can fail for reasons of their own.
    first = [index for index, case in enumerate(spec.cases) if case.part == 0]
    return {
        size
        for at, size in places
        if any(right[i] for i in first)
        and all((shapes[i].get(at) == size) == right[i] for i in first)
    }


def _shape(value: object) -> tuple[int, ...]:
    return value.shape if isinstance(value, np.ndarray) else ()


def _has_fixed_size(spec: Spec, report: Report, right: list[bool]) -> bool:
    if any(right):
        return bool(_one_size_passes(spec, right) & set(report.literals))
    # Small numbers turn up in formulas; 23 or 333 can only have come from the data.
    return any(size > 10 and size % 50 for size in report.sizes)


def _describe(spec: Spec, report: Report, index: int) -> str:
    seen, expected = report.observations[index], spec.expected[index].value
    if seen.error:
        name = seen.error if seen.error in _ERROR_NAMES else "an error"
        return f"Your answer raised {name}.{_ADVICE.get(name, '')}"
    if type(seen.value) is not type(expected):
        return "The result is not the kind of value that the exercise asks for."
    if isinstance(expected, np.ndarray):
        if seen.value.shape != expected.shape:
            return "The result has the wrong shape."
        if np.isfinite(expected).all() and not np.isfinite(seen.value).all():
            return "The result holds nan or inf where the true value is an ordinary number."
    if spec.measure:
        return f"The {spec.measure_name} falls short of the target."
    if spec.kind == "derivation":
        return "Your expression is not equal to the one asked for."
    return "The result differs from the expected one."
