"""The values that right answers pass through. One in a student's code may clear the rest."""

import ast
import numbers
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..plain import numbers_in, simplify
from ..spec import Spec
from .bench import Bench

_STEPS = (ast.BinOp, ast.Call, ast.Subscript, ast.Compare, ast.UnaryOp, ast.Attribute)
_MOST, _LARGEST = 40, 200
# One step's value on each visible case.
Landmark = tuple[Any, ...]


def landmarks(spec: Spec, benches: Iterable[Bench]) -> tuple[Landmark, ...]:
    """Numbers only, so that they give no code away."""
    found: dict[object, Landmark] = {_key(tuple(each.value for each in spec.expected)): ()}
    for bench in benches:
        for values in _steps(bench) if bench.is_small else ():
            found.setdefault(_key(values), values)
    return tuple(filter(None, found.values()))[:_MOST]


def _key(values: Landmark) -> object:
    return tuple((numbers_in(x).round(6).tobytes(), getattr(x, "shape", 0)) for x in values)


def _steps(bench: Bench) -> Iterator[Landmark]:
    """Of each expression that is worked out exactly once in every call."""
    seen: dict[int, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))

    def note(step: int, value: Any) -> Any:
        is_wanted = isinstance(value, np.ndarray | numbers.Number) and not seen[step][bench.at]
        seen[step][bench.at].append(simplify(value) if is_wanted else None)
        return value

    bench.scope["_note"] = note
    ast.fix_missing_locations(_Noting().visit(bench.pieces[0].node))
    bench.build()
    for case in bench.spec.cases:
        bench.result(case)
    for calls in seen.values():
        values = tuple(each[0] for each in calls.values() if len(each) == 1)
        is_small = all(isinstance(x, np.ndarray) and x.size <= _LARGEST for x in values)
        if is_small and len(values) == len(bench.spec.cases):
            yield values


class _Noting(ast.NodeTransformer):
    count = 0

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if not isinstance(node, _STEPS) or isinstance(getattr(node, "ctx", None), ast.Store):
            return node
        self.count += 1
        return ast.Call(ast.Name("_note", ast.Load()), [ast.Constant(self.count), node], [])
