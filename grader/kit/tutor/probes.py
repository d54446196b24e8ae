"""Facts about a wrong answer that a few more calls, or a look at its results, can establish."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from traceback import walk_tb
from typing import Any

import numpy as np

from ..judge import has_value
from ..plain import numbers_in, same, simplify
from ..relations import Finding, factor_clause, quantities, relate
from ..spec import Case, Spec
from .bench import FILE, Bench
from .crashes import at_line, locate

_TROUBLE = {
    "overflow": "overflows to infinity",
    "divide": "divides by zero",
    "invalid": "gives nan",
}


def changed_argument(bench: Bench, case: Case, position: int) -> Finding:
    """With the argument made read-only, the statement that writes into it gives itself away."""

    def lock(arguments: list[Any]) -> None:
        arguments[position].setflags(write=False)

    name, line, where = [*bench.spec.names[: len(case.args)], *case.kwargs][position], None, "It"
    try:
        bench.call(case, lock)
    except Exception as error:
        if "read-only" in str(error) and (found := locate(bench, error)):
            line, where = (
                found[0].line_of(found[1]),
                f"{at_line(*found[:2])}, {found[0].quoted(found[1])}",
            )
    text = f"{where} also writes into the caller's `{name}`. Assignment does not copy an array."
    return Finding("changes-argument", text, line)


def float_trouble(bench: Bench, cases: list[Case]) -> Finding | None:
    """The first step that leaves the range of floats."""
    for case in cases:
        try:
            with np.errstate(over="raise", divide="raise", invalid="raise"):
                bench.call(case)
        except FloatingPointError as error:
            *_, (frame, _) = walk_tb(error.__traceback__)
            if frame.f_code.co_filename == FILE and (found := locate(bench, error)):
                piece, node, _ = found
                what = next(text for sign, text in _TROUBLE.items() if sign in str(error))
                what = (
                    "takes the logarithm of 0" if "zero encountered in log" in str(error) else what
                )
                text = f"{at_line(piece, node)}, {piece.quoted(node)} {what} for this input."
                return Finding("float-range", text, piece.line_of(node))
        except Exception:
            continue
    return None


def right_for_other_input(bench: Bench, indices: list[int]) -> Finding | None:
    """An argument that, flipped or scaled or moved by one, makes the result right."""
    spec = bench.spec
    cases = [spec.cases[index] for index in indices]
    wanted = [spec.expected[index].value for index in indices]
    for at, name in enumerate(spec.names[: min(len(case.args) for case in cases)]):
        for id, text, change in _changes(spec, name, cases, at):

            def result(case: Case, at: int = at, change: Any = change) -> Any:
                args = (*case.args[:at], change(case.args[at], case), *case.args[at + 1 :])
                return bench.result(replace(case, args=args))

            got = list(map(result, cases))
            if all(has_value(spec, index, each) for index, each in zip(indices, got, strict=True)):
                return Finding(id, text)
            further = relate(spec, cases, got, wanted) if id == "labels-swapped" else None
            if further and further.id in ("sign-reversed", "scaled"):
                return Finding(id, f"{text} Apart from that, y{further.text[1:]}")
    return None


def _changes(
    spec: Spec, name: str, cases: list[Case], at: int
) -> Iterator[tuple[str, str, Callable[[Any, Case], Any]]]:
    values = [case.args[at] for case in cases]
    if all(isinstance(each, np.ndarray) for each in values):
        if set(numbers_in(tuple(values))) == {0, 1}:
            text = f"It treats the 0s in `{name}` as 1s, and the 1s as 0s."
            yield "labels-swapped", text, lambda x, _: 1 - x
    elif all(type(each) is int for each in values):
        for gap, word in ((1, "less"), (-1, "more")):
            text = f"It acts as if `{name}` were one {word} than it is."
            yield "off-by-one", text, lambda x, _, gap=gap: x + gap  # type: ignore[misc]
    elif all(type(each) is float for each in values):
        sizes = [None, *(label for label in quantities(spec, cases[0]) if label[0] != "`")]
        for label, power, sign in ((a, b, c) for a in sizes for b in (1, -1) for c in (1, -1)):

            def factor(
                case: Case, label: Any = label, power: int = power, sign: int = sign
            ) -> float:
                return sign * (quantities(spec, case).get(label, 1) if label else 1.0) ** power

            if clause := factor_clause(spec, cases, dict(enumerate(map(factor, cases)))):
                text = f"The effect of `{name}` {clause}."
                yield "argument-scaled", text, partial(_divided, factor)


def _divided(factor: Callable[[Case], float], value: float, case: Case) -> float:
    return value / factor(case)


def borrowed(bench: Bench) -> Iterator[Finding]:
    """The first of the lesson's data that the function reads in place of being given it."""
    piece = bench.pieces[0]
    names = [node for node in ast.walk(piece.node) if isinstance(node, ast.Name)]
    own = {node.arg for node in ast.walk(piece.node) if isinstance(node, ast.arg)}
    own |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    for node in (node for node in names if node.id not in own):
        value = bench.scope.get(node.id)
        is_size = type(value) is int and node.id in bench.spec.lesson_names
        if bench.spec.kind == "code" and (is_size or isinstance(value, np.ndarray)):
            text = f"It reads `{node.id}` from the notebook, and not from its arguments."
            yield Finding("notebook-value", text, piece.line_of(node))
            return


def of_code(bench: Bench) -> Iterator[Finding]:
    """Names that are given and never used."""
    piece = bench.pieces[0]
    names = [node for node in ast.walk(piece.node) if isinstance(node, ast.Name)]
    read = {node.id for node in names if isinstance(node.ctx, ast.Load)}
    read |= {
        getattr(n.target, "id", "") for n in ast.walk(piece.node) if isinstance(n, ast.AugAssign)
    }
    own = [each.arg for each in piece.node.args.args]
    if bench.spec.kind == "code":
        if unused := [name for name in own if name not in read]:
            text = f"Your function never uses `{'` or `'.join(unused)}`."
            yield Finding("argument-ignored", " ".join([text, *(f.text for f in borrowed(bench))]))
        else:
            yield from borrowed(bench)
    for node in ast.walk(piece.node):
        match node:
            case ast.Assign([ast.Name(id)]) if id not in read and id != "_":
                text = f"{at_line(piece, node)}, a value is stored in `{id}`, which is never read."
                yield Finding("never-read", text, piece.line_of(node))
                return


def of_calls(bench: Bench, indices: list[int], got: list[Any]) -> Iterator[Finding]:
    spec = bench.spec
    cases = [spec.cases[index] for index in indices]
    if not same([bench.result(case) for case in cases], got, 1e-9, 1e-12):
        yield Finding("varies", "The same call gives a different result each time.")
    for at, name in enumerate(spec.names[: min(len(case.args) for case in cases)]):
        if same(got, [simplify(case.args[at]) for case in cases], 1e-12, 0):
            yield Finding("unchanged", f"The result is always `{name}` itself, unchanged.")
    if (
        len(got) > 1
        and np.ptp(numbers_in(tuple(got)) if numbers_in(tuple(got)).size else [0, 1]) == 0
    ):
        yield Finding("constant", f"The result is {numbers_in(tuple(got))[0]:g} whatever is asked.")


def of_landmarks(spec: Spec, indices: list[int], got: list[Any]) -> Iterator[Finding]:
    """A result that a right answer has in hand at some point, and then does more with."""
    for landmark in spec.landmarks if len(indices) > 1 else ():
        if same(got, [landmark[index] for index in indices], 1e-7, 1e-10):
            text = "What you have is one piece of the answer. There is more to be done with it."
            yield Finding("unfinished", text)
            return


def of_results(spec: Spec, indices: list[int], got: list[Any]) -> Iterator[Finding]:
    """How the results differ, where every right one has something in common."""
    wanted = [spec.expected[index].value for index in indices]
    if not all(isinstance(each, np.ndarray) for each in (*got, *wanted)):
        yield from _of_containers(got, wanted)
        return
    pairs = list(zip(got, wanted, strict=True))
    for ours, theirs in pairs:
        if ours.shape != theirs.shape:
            text = f"The result {_shape(ours)}, but the right one {_shape(theirs)}."
            turned = " Are its rows and columns the right way round?"
            yield Finding("shape", text + turned * (ours.shape == theirs.shape[::-1]))
            return
    if (numbers_in(tuple(wanted)) % 1).any() and not (numbers_in(tuple(got)) % 1).any():
        yield Finding(
            "whole-numbers", "It gives only whole numbers, and the right ones have fractions."
        )
    for holds, text in _PROPERTIES:
        if all(map(holds, wanted)) and not all(map(holds, got)) and len(wanted) > 1:
            yield Finding("impossible-value", text)
            break
    agree = [np.isclose(ours, theirs) for ours, theirs in pairs if ours.ndim == 1 and len(ours) > 1]
    agree = [each for each in agree if not each.all()]
    for at, which in ((0, "first"), (-1, "last")) if len(agree) > 1 else ():
        rest = [np.delete(each, at) for each in agree]
        if all(each[at] for each in agree) and not any(each.any() for each in rest):
            yield Finding("some-entries", f"The {which} entry is right, and the others are not.")
        elif all(each.all() for each in rest):
            yield Finding("some-entries", f"Only the {which} entry is wrong.")


def of_cases(spec: Spec, indices: list[int], right: list[bool]) -> Iterator[Finding]:
    """Something that tells the cases which pass from those which fail."""
    sizes = [quantities(spec, spec.cases[index]) for index in indices]
    for label in (
        sizes[0] if any(right) and all(each.keys() == sizes[0].keys() for each in sizes) else ()
    ):
        if all((each[label] in (0, 1)) == good for each, good in zip(sizes, right, strict=True)):
            most = max(each[label] for each, good in zip(sizes, right, strict=True) if good)
            text = f"It passes the cases where {label} is {most:g}, and none where that is larger."
            again = " Look at what carries over from one turn of a loop to the next."
            yield Finding("right-for-one", text + again * (label[0] == "`" and most == 1))
            return


def _of_containers(got: list[Any], wanted: list[Any]) -> Iterator[Finding]:
    for ours, theirs in zip(got, wanted, strict=True):
        if isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() != theirs.keys():
            spare, lacking = ours.keys() - theirs.keys(), theirs.keys() - ours.keys()
            facts = [f"has a key {key} that is not wanted" for key in sorted(spare, key=str)[:1]]
            facts += [f"lacks the key {key}" for key in sorted(lacking, key=str)[:1]]
            yield Finding("keys", f"Your dict {', and '.join(facts)}.")
            return
        if type(ours) is not type(theirs):
            yield Finding("kind", f"The result is {_kind(ours)}, but {_kind(theirs)} is wanted.")
            return
    if all(isinstance(x, tuple) and len(x) == 2 for x in (*got, *wanted)):
        agree = [same([x[at] for x in got], [x[at] for x in wanted], 1e-6, 1e-9) for at in (0, 1)]
        if agree[0] != agree[1]:
            good, bad = ("first", "second") if agree[0] else ("second", "first")
            yield Finding("some-entries", f"The {good} value is right, and the {bad} is not.")


def _kind(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return "one array" if value.ndim else "one number"
    if isinstance(value, tuple):
        return f"{len(value)} separate values"
    return str(getattr(value, "description", f"a {type(value).__name__}"))


def _shape(value: np.ndarray) -> str:
    return f"has shape {value.shape}" if value.ndim else "is a single number"


_PROPERTIES: list[tuple[Callable[[np.ndarray], Any], str]] = [
    (lambda x: x.ndim == 2 and np.allclose(x.sum(1), 1), "Its rows do not add up to 1."),
    (
        lambda x: x.ndim == 2 and x.shape[0] == x.shape[1] and np.allclose(x, x.T),
        "The matrix should be symmetric, and is not.",
    ),
    (lambda x: not (x < 0).any(), "It gives negative values where none of the right ones is."),
    (lambda x: not (x > 0).any(), "It gives positive values where none of the right ones is."),
    (lambda x: not (x > 1).any(), "It gives values above 1 where none of the right ones is."),
]
