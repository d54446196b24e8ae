"""The values that right answers pass through. One in a student's code may clear the rest."""

import ast
import numbers
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..plain import numbers_in, simplify
from ..relations import Finding
from ..spec import Spec
from .bench import Bench
from .crashes import at_line

_STEPS = (ast.BinOp, ast.Call, ast.Subscript, ast.Compare, ast.UnaryOp, ast.Attribute)
_SETTING_UP = re.compile(
    r"\b(len|shape|size|zeros|ones|empty|copy|array|asarray|astype|eye)(_like)?\b"
)
_MOST, _LARGEST = 40, 200
# One step's value on each visible case.
Landmark = tuple[Any, ...]


def landmarks(spec: Spec, benches: Iterable[Bench]) -> tuple[Landmark, ...]:
    """Numbers only, so that they give no code away."""
    found: dict[object, Landmark] = {_key(tuple(each.value for each in spec.expected)): ()}
    for bench in benches:
        for _, values in _steps(bench) if bench.is_small else ():
            found.setdefault(_key(values), values)
    return tuple(filter(None, found.values()))[:_MOST]


def first_departure(bench: Bench) -> Finding | None:
    """The first named value that is worked out from the input, and is no landmark."""
    piece, known = bench.pieces[0], {_key(each) for each in bench.spec.landmarks}
    # As the student wrote them: finding their values rewrites the tree.
    named = {
        value: (piece.quoted(value), at_line(piece, value), piece.line_of(value))
        for node in piece.node.body
        if isinstance(node, ast.Assign) and _SETTING_UP.search(ast.unparse(node)) is None
        for value in getattr(node.value, "elts", [node.value])
    }
    for node, values in _steps(bench) if known else ():
        if node in named and {_key(values), _key(tuple(-1.0 * x for x in values))}.isdisjoint(
            known
        ):
            quoted, where, line = named[node]
            text = (
                f"{where}, {quoted} is the first value that none of our solutions has on its way. "
                "That need not be wrong, but start there."
            )
            return Finding("departure", text, line)
    return None


def _key(values: Landmark) -> object:
    return tuple(((numbers_in(x).round(6) + 0).tobytes(), getattr(x, "shape", 0)) for x in values)


def _steps(bench: Bench) -> Iterator[tuple[ast.AST, Landmark]]:
    """Of each expression that is worked out exactly once in every call. This spoils the bench."""
    seen: dict[int, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))

    def note(step: int, value: Any) -> Any:
        is_wanted = isinstance(value, np.ndarray | numbers.Number) and not seen[step][bench.at]
        seen[step][bench.at].append(simplify(value) if is_wanted else None)
        return value

    bench.scope["_note"] = note
    noting = _Noting()
    ast.fix_missing_locations(noting.visit(bench.pieces[0].node))
    bench.build()
    for case in bench.spec.cases:
        bench.result(case)
    for step, calls in seen.items():
        values = tuple(each[0] for each in calls.values() if len(each) == 1)
        is_small = all(isinstance(x, np.ndarray) and x.size <= _LARGEST for x in values)
        if is_small and len(values) == len(bench.spec.cases):
            yield noting.nodes[step], values


class _Noting(ast.NodeTransformer):
    def __init__(self) -> None:
        self.nodes: list[ast.AST] = []

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if not isinstance(node, _STEPS) or isinstance(getattr(node, "ctx", None), ast.Store):
            return node
        self.nodes.append(node)
        return ast.Call(
            ast.Name("_note", ast.Load()), [ast.Constant(len(self.nodes) - 1), node], []
        )
