"""Say how a wrong result stands to the right one, such as minus it, or its transpose."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .plain import same
from .spec import Case, Spec

_RTOL = 1e-6
Arrays = list[np.ndarray]


@dataclass(frozen=True)
class Finding:
    """A cause that was worked out. `text` is one or more sentences, all true of the answer."""

    id: str
    text: str
    line: int | None = None


_LAYOUTS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "": (lambda x: x, ""),
    "transposed": (lambda x: x.T, "is transposed"),
    "extra-axis": (np.squeeze, "has an axis of length 1 too many"),
    "flattened": (lambda x: x, "has been flattened"),
    "not-summed": (np.sum, "has not been added up"),
    "rows-not-summed": (lambda x: x.sum(0), "still has to be added up over its rows"),
    "columns-not-summed": (lambda x: x.sum(1), "still has to be added up along each row"),
    "not-multiplied": (np.prod, "holds the separate factors, and not their product"),
    "reversed": (lambda x: x[::-1], "is in reverse order"),
    "extra-first": (lambda x: x[1:], "has one entry too many, at the start"),
    "extra-last": (lambda x: x[:-1], "has one entry too many, at the end"),
    "only-last-wanted": (lambda x: x[-1], "holds more than is asked for: only its last part is"),
    "only-diagonal-wanted": (
        np.diagonal,
        "is a whole matrix, of which only the diagonal is wanted",
    ),
}
_PARTS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "summed": (np.sum, "is one total, where a value for each entry is wanted"),
    "first-missing": (lambda x: x[1:], "lacks the first entry"),
    "last-missing": (lambda x: x[:-1], "lacks the last entry"),
    "first-only": (lambda x: x[0], "is only the first part of what is wanted"),
    "last-only": (lambda x: x[-1], "is only the last part of what is wanted"),
    "diagonal-only": (np.diagonal, "is only the diagonal of what is wanted"),
}
_FUNCTIONS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "complement": (lambda x: 1 - x, "is 1 minus what it should be"),
    "upside-down": (lambda x: 1 / x, "is upside down: it is 1 over what it should be"),
    "squared": (np.square, "is the square of what it should be"),
    "square-root": (np.sqrt, "is the square root of what it should be"),
    "no-logarithm": (np.exp, "is e to the power of what it should be: a logarithm is missing"),
    "logarithm": (np.log, "is the logarithm of what it should be"),
    "unsigned": (np.abs, "has lost its signs"),
}
_CONSTANTS = {
    1 / math.log(10): "uses logarithms to base 10, where natural ones are wanted",
    1 / math.log(2): "uses logarithms to base 2, where natural ones are wanted",
}


def relate(spec: Spec, cases: Sequence[Case], got: list[Any], wanted: list[Any]) -> Finding | None:
    """The simplest relation that holds on all of these cases."""
    with np.errstate(all="ignore"):
        for id, subject, clauses in _relations(spec, cases, got, wanted):
            return Finding(id, f"{subject} {', and '.join(filter(None, clauses))}.")
    return None


def _relations(
    spec: Spec, cases: Sequence[Case], got: list[Any], wanted: list[Any]
) -> Iterator[tuple[str, str, list[str]]]:
    subject = "Your result" if spec.kind == "code" else "Your expression"
    if all(isinstance(each, tuple) for each in got):
        yield from _of_items(spec, cases, got, wanted)
    if not all(isinstance(each, np.ndarray) for each in (*got, *wanted)):
        return
    got, wanted = ([each.astype(float) for each in side] for side in (got, wanted))
    if sum(each.size for each in wanted) < 2:
        return
    for layout, clause, ours, theirs in _layouts(got, wanted):
        for id, more in _of_values(spec, cases, ours, theirs):
            if clause or more:
                yield layout or id, subject, [clause, more]
    for at, name in enumerate(spec.names if spec.kind == "code" else ()):
        starts = [case.args[at] if at < len(case.args) else None for case in cases]
        if all(_is_like(start, x, y) for start, x, y in zip(starts, got, wanted, strict=True)):
            moves = _each(lambda x, start: x - start, wanted, starts)
            if _equal(got, moves):
                yield "change-only", subject, [f"is only the change: `{name}` is not added to it"]
            taken = _each(lambda x, start: x - start, got, starts)
            if clause := factor_clause(spec, cases, _ratios(taken, moves)):
                yield "move-scaled", f"The move away from `{name}`", [clause]


def _of_items(
    spec: Spec, cases: Sequence[Case], got: list[Any], wanted: list[Any]
) -> Iterator[tuple[str, str, list[str]]]:
    if all(isinstance(each, tuple) for each in wanted):
        if _equal([each[::-1] for each in got], wanted):
            yield "items-swapped", "The values", ["are right, but come back in the wrong order"]
        return
    for at, ordinal in enumerate(("first", "second", "third")):
        if all(len(each) > at for each in got):
            items = [each[at] for each in got]
            if _equal(items, wanted):
                yield "extra-items", "You return", [f"several things: the {ordinal} alone is right"]
            for _, _, clauses in _relations(spec, cases, items, wanted):
                subject = f"You return several things where one is wanted. The {ordinal} also"
                yield "extra-items", subject, clauses


def _layouts(got: Arrays, wanted: Arrays) -> Iterator[tuple[str, str, Arrays, Arrays]]:
    for table in (_LAYOUTS, _PARTS):
        for id, (change, clause) in table.items():
            try:
                ours = _each(change, got) if table is _LAYOUTS else got
                theirs = _each(change, wanted) if table is _PARTS else wanted
            except (ValueError, IndexError):
                continue
            if id in ("flattened", "extra-axis"):
                theirs = _each(np.ravel if id == "flattened" else np.squeeze, wanted)
                if id == "extra-axis" and any(
                    x.ndim <= y.ndim for x, y in zip(got, wanted, strict=True)
                ):
                    continue
            is_changed = not (_equal(ours, got) and _equal(theirs, wanted))
            fits = all(x.shape == y.shape for x, y in zip(ours, theirs, strict=True))
            if fits and (is_changed or not id) and sum(each.size for each in ours) > 1:
                yield id, clause, ours, theirs


def _of_values(
    spec: Spec, cases: Sequence[Case], got: Arrays, wanted: Arrays
) -> Iterator[tuple[str, str]]:
    if _equal(got, wanted):
        yield "", ""
        return
    ratios = _ratios(got, wanted)
    if clause := factor_clause(spec, cases, ratios):
        yield "sign-reversed" if clause == _SIGN else "scaled", clause
    for id, (function, clause) in _FUNCTIONS.items():
        theirs = _each(function, wanted)
        if all(np.isfinite(each).all() for each in theirs):
            if _equal(got, theirs):
                yield id, clause
            elif _equal(_each(np.negative, got), theirs) and id in ("squared", "upside-down"):
                yield id, f"{clause}, with the wrong sign"
    gaps = np.concatenate([(x - y).ravel() for x, y in zip(got, wanted, strict=True)])
    if np.isfinite(gaps).all() and np.ptp(gaps) < 1e-9 and abs(gaps[0]) > 1e-6:
        yield "shifted", f"is always {abs(gaps[0]):.3g} too {'high' if gaps[0] > 0 else 'low'}"


_SIGN = "has the wrong sign"


def factor_clause(spec: Spec, cases: Sequence[Case], ratios: dict[int, float]) -> str:
    """Name the factor that each case's number is out by, if one thing accounts for them all."""
    values = np.array(list(ratios.values()))
    if not values.size or not values.all():
        return ""
    for label, sizes in _quantities(spec, [cases[at] for at in ratios]):
        for power, sign in ((1, 1), (-1, 1), (1, -1), (-1, -1)):
            if not np.allclose(values, sign * sizes**power, _RTOL, 0):
                continue
            if not label:
                size = ""
            elif label.startswith("`"):
                size = f"{'has a spare' if power == 1 else 'lacks a'} factor {label}"
            else:
                size = f"is {'too large' if power == 1 else 'too small'} by a factor of {label}"
                size += ", as a mean is beside a sum" * (power == -1 and "rows" in label)
            return ", and ".join(filter(None, [_SIGN * (sign < 0), size]))
    if len(values) > 1 and np.allclose(values, values[0], _RTOL, 0):
        named = (text for c, text in _CONSTANTS.items() if math.isclose(abs(values[0]), c))
        size = next(named, f"is {abs(values[0]):.3g} times what it should be")
        return f"{_SIGN}, and {size}" if values[0] < 0 else size
    return ""


def _quantities(spec: Spec, cases: Sequence[Case]) -> Iterator[tuple[str, np.ndarray]]:
    """The sizes and numbers among the arguments, with a value for each case."""
    yield "", np.ones(len(cases))
    found: dict[str, list[float]] = {}
    for case in cases:
        for label, size in quantities(spec, case).items():
            found.setdefault(label, []).append(size)
    for label, sizes in found.items():
        if len(sizes) == len(cases) and len(set(sizes)) > 1 and all(sizes):
            yield label, np.array(sizes, dtype=float)


def quantities(spec: Spec, case: Case) -> dict[str, float]:
    given = dict(zip(spec.names, case.args, strict=False)) | case.kwargs
    found = {}
    # Tables first, since their rows and columns say more than a vector's length.
    for name, value in sorted(given.items(), key=lambda item: -getattr(item[1], "ndim", 0)):
        if isinstance(value, int | float):
            found[f"`{name}`"] = float(value)
        elif isinstance(value, np.ndarray) and value.ndim in (1, 2):
            words = ("rows", "columns") if value.ndim == 2 else ("entries",)
            found |= {
                f"the number of {w} of `{name}`": n for w, n in zip(words, value.shape, strict=True)
            }
    return found


def _ratios(got: Arrays, wanted: Arrays) -> dict[int, float]:
    """For each case that shows it, the number that `wanted` is multiplied by. Empty if none is."""
    ratios = {}
    for at, (x, y) in enumerate(zip(got, wanted, strict=True)):
        if (scale := float(np.sum(y * y))) > 1e-18:
            ratios[at] = float(np.sum(x * y)) / scale
        if not np.allclose(x, ratios.get(at, 0.0) * y, _RTOL, 1e-9):
            return {}
    return ratios


def _is_like(start: Any, got: np.ndarray, wanted: np.ndarray) -> bool:
    return isinstance(start, float | np.ndarray) and np.shape(start) == got.shape == wanted.shape


def _each(function: Callable[..., Any], *columns: Sequence[Any]) -> Arrays:
    return [np.asarray(each) for each in map(function, *columns)]


def _equal(ours: list[Any], theirs: list[Any]) -> bool:
    return same(ours, theirs, _RTOL, 1e-10)
