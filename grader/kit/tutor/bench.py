"""A copy of a student's function to experiment on, which leaves the notebook as it was."""

import ast
import copy
import linecache
import numbers
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ..cells import statements
from ..leniency import HELPERS
from ..observe import fresh_arguments
from ..plain import numbers_in, same, simplify
from ..spec import Case, Spec

FILE = "<trial>"
_MOST_TURNS, _LARGEST = 20_000, 3000
_GUARDS = ast.parse("_turn(1); _turn(40); _turn(0)").body


def _entries(items: list[Any]) -> int:
    """At every depth, up to a limit: NumPy would fill memory with a list that holds itself."""
    count, lists = 0, [items]
    while lists and count <= _LARGEST:
        count += len(each := lists.pop())
        lists += [item for item in each if type(item) is list]
    return count


_SIZES: dict[type, Callable[..., int]] = {np.ndarray: np.size, list: _entries, int: int.bit_length}


class Endless(Exception):
    """A loop has gone round more often than any visible case needs."""


@dataclass(frozen=True)
class Piece:
    """A function, and its cell's text. `above` lines of that cell come before its own line 1."""

    node: ast.FunctionDef
    source: str
    above: int | None

    def line_of(self, node: Any) -> int | None:
        return None if self.above is None else int(self.above + node.lineno)

    def quoted(self, node: Any) -> str:
        text = ast.get_source_segment(self.source, node) or ast.unparse(node)
        lines = text.split("\n")
        text = lines[0] if isinstance(node, ast.stmt) else " ".join(map(str.strip, lines))
        return f"`{text}`" if len(text) <= 70 else f"`{text[:45]} … {text[-20:]}`"


class Bench:
    """`pieces` are the answer and then the student's helpers. Edit them, and `build` again."""

    def __init__(self, spec: Spec, pieces: list[Piece], scope: dict[str, Any]) -> None:
        self.spec, self.pieces, self.scope = spec, pieces, scope
        self._turns, self.at = 0, 0
        self._numbers = {id(case): at for at, case in enumerate(spec.cases)}
        scope.update(HELPERS, _np=np, _turn=self._turn, _landmark=self._landmark)
        self.modules = {name for name, value in scope.items() if isinstance(value, ModuleType)}
        self.modules |= {"sp", "np", "math"}
        nodes = (node for piece in pieces for node in ast.walk(piece.node))
        self._loops = [node for node in nodes if isinstance(node, ast.While | ast.For)]
        inputs = numbers_in(tuple(x for case in spec.cases for x in case.args))
        self.is_small = inputs.size < _LARGEST

    def build(self) -> None:
        """With a guard at each end of a loop: an edit may make one endless, or ever larger."""
        bodies = [each.body for each in self._loops]
        for each in self._loops:
            each.body = [_GUARDS[isinstance(each, ast.While)], *each.body, _GUARDS[2]]
        try:
            module = ast.Module([piece.node for piece in self.pieces], [])
            exec(compile(module, FILE, "exec"), self.scope)
        finally:
            for each, body in zip(self._loops, bodies, strict=True):
                each.body = body

    def call(self, case: Case, prepare: Callable[[list[Any]], object] = len) -> Any:
        """The simplified result. `prepare` may alter the copies of the arguments first."""
        self._turns, fresh, count = 0, fresh_arguments(case), len(case.args)
        self.at = self._numbers.get(id(case), 0)
        prepare(fresh)
        function = self.scope[self.pieces[0].node.name]
        return simplify(
            function(*fresh[:count], **dict(zip(case.kwargs, fresh[count:], strict=True)))
        )

    def result(self, case: Case, prepare: Callable[[list[Any]], object] = len) -> Any:
        """As `call`, with an error returned and not raised."""
        try:
            return self.call(case, prepare)
        except (Exception, SystemExit) as error:
            return error

    def others(self) -> dict[str, int]:
        """The functions that the answer might have meant to call, and their argument counts."""
        return {
            name: value.__code__.co_argcount - len(value.__defaults__ or ())
            for name, value in self.scope.items()
            if isinstance(value, FunctionType) and name != self.spec.name and name[0] != "_"
            if value.__globals__ is self.scope or str(value.__module__).endswith(".earlier")
        }

    def piece_of(self, node: ast.AST) -> Piece:
        found = (p for p in self.pieces[1:] if any(each is node for each in ast.walk(p.node)))
        return next(found, self.pieces[0])

    def _landmark(self, which: int) -> Any:
        return self.spec.landmarks[which][self.at].copy()[()]

    def _turn(self, cost: int) -> None:
        self._turns += cost
        if self._turns > _MOST_TURNS:
            raise Endless
        for value in sys._getframe(1).f_locals.values() if self.is_small else ():
            if type(value) in _SIZES and _SIZES[type(value)](value) > _LARGEST:
                raise MemoryError


def bench_for(spec: Spec, namespace: Mapping[str, Any], source: str = "") -> Bench | None:
    """None if the answer's code cannot be had. `source` is the cell that made a derivation."""
    answer = namespace.get(spec.name)
    if spec.kind == "derivation":
        return _for_expression(spec, namespace, source)
    if not isinstance(answer, FunctionType) or not (piece := _piece(answer, answer)):
        return None
    scope, pieces = dict(answer.__globals__), [piece]
    for name, value in answer.__globals__.items():
        if isinstance(value, FunctionType) and value.__globals__ is answer.__globals__:
            scope[name] = FunctionType(
                value.__code__, scope, name, value.__defaults__, value.__closure__
            )
            scope[name].__kwdefaults__ = value.__kwdefaults__
    for name in names_reached(answer, answer.__globals__):
        value = answer.__globals__[name]
        if isinstance(value, FunctionType):
            is_helper = name == value.__name__ and value.__code__.co_filename != FILE
            if is_helper and name not in spec.lesson_names and (helper := _piece(value, answer)):
                pieces += [helper] * (
                    value.__globals__ is answer.__globals__ and value is not answer
                )
        elif not isinstance(value, ModuleType):
            with suppress(Exception):
                scope[name] = copy.deepcopy(value)
    return Bench(spec, pieces, scope)


def bench_of(spec: Spec, namespace: Mapping[str, Any], cell: str) -> Bench | None:
    """For an answer of the lesson's own, whose cell's text is at hand."""
    if spec.kind == "derivation":
        return _for_expression(spec, namespace, cell)
    made = [each for each in statements(cell) if spec.name in each.binds][-1]
    node = _as_function(ast.parse(made.source).body[0], spec.name)
    return Bench(spec, [Piece(node, made.source, None)], dict(namespace)) if node else None


def vocabulary(node: ast.AST) -> set[str]:
    """The functions, operators and kinds of statement in some code: too little to rebuild it."""
    operators = ast.operator | ast.unaryop | ast.cmpop | ast.boolop
    kinds = operators | ast.For | ast.While | ast.If | ast.comprehension
    calls = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    words = {getattr(func, "attr", getattr(func, "id", "")) for func in calls}
    words |= {type(each).__name__ for each in ast.walk(node) if isinstance(each, kinds)}
    return {"MatMult" if word == "dot" else word for word in words} - {"symbols", "len", "array"}


def names_reached(function: FunctionType, scope: Mapping[str, Any]) -> list[str]:
    """The notebook's names that it reads, and that the notebook's functions among those read."""
    codes, found = [function.__code__], dict[str, None]()
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        for name in (name for name in code.co_names if name in scope and name not in found):
            found[name] = None
            if getattr(scope[name], "__globals__", None) is scope:
                codes.append(scope[name].__code__)
    return list(found)


def _piece(function: FunctionType, answer: FunctionType) -> Piece | None:
    code = function.__code__
    cell = code.co_filename.partition("#")[0]
    is_answers = cell == answer.__code__.co_filename.partition("#")[0]
    for statement in statements("".join(linecache.getlines(code.co_filename))):
        if statement.lines[0] < code.co_firstlineno <= statement.lines[1] and not statement.error:
            node = _as_function(ast.parse(statement.source).body[0], code.co_name)
            if node and not function.__closure__:
                return Piece(node, statement.source, statement.lines[0] if is_answers else None)
    return None


def _as_function(node: ast.stmt, name: str) -> ast.FunctionDef | None:
    match node:
        case ast.FunctionDef() if node.name == name and not node.decorator_list:
            return node
        case ast.Assign([ast.Name(id)], ast.Lambda(arguments, body)):
            return _returning(id, arguments, body)
    return None


def _returning(name: str, arguments: ast.arguments, value: ast.expr) -> ast.FunctionDef:
    node = ast.parse("def f(): return").body[0]
    assert isinstance(node, ast.FunctionDef)
    node.name, node.args, node.body = name, arguments, [ast.copy_location(ast.Return(value), value)]
    return node


class _Numeric:
    """Stands in for SymPy, so that trying an expression takes microseconds."""

    E, pi, ln, Abs = np.e, np.pi, np.log, np.abs
    Rational = staticmethod(lambda top, bottom=1: top / bottom)
    S = Integer = Float = simplify = expand = factor = staticmethod(lambda value: value)

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)


def _for_expression(spec: Spec, namespace: Mapping[str, Any], source: str) -> Bench | None:
    """The expression as a function of its symbols: as typed, or else as SymPy prints it."""
    answer: Any = namespace.get(spec.name)
    case = spec.cases[0]
    try:
        point = {each: case.kwargs[str(each)] for each in getattr(answer, "free_symbols", ())}
        value = float(answer.xreplace(point) if point else answer)
    except Exception:
        return None
    header: Any = ast.parse(f"def f({', '.join(spec.names)}): pass").body[0]
    numeric = _Numeric()
    scope = {name: each for name, each in namespace.items() if isinstance(each, numbers.Real)}
    scope |= {name: getattr(numeric, name) for name in ("exp", "log", "sqrt", "E", "sinh")}
    for text, above in ((source, 0), (f"{spec.name} = {answer}", None)):
        if body := _working(spec, text):
            last = body[-1].value
            node = _returning(spec.name, header.args, last)
            node.body[:0] = body[:-1]
            bench = Bench(
                spec, [Piece(node, text, above)], scope | {"sp": numeric, "sympy": numeric}
            )
            bench.build()
            if same(bench.result(case), np.array(value), 1e-9, 1e-12):
                return bench
    return None


def _working(spec: Spec, source: str) -> list[ast.Assign]:
    """The named steps that lead to the answer, which is the last. Its symbols are left out."""
    try:
        nodes = [node for node in ast.parse(source).body if isinstance(node, ast.Assign)]
    except SyntaxError:
        return []
    wanted, steps = {spec.name}, list[ast.Assign]()
    for node in reversed(nodes):
        if (name := getattr(node.targets[0], "id", "")) in wanted - set(spec.names):
            wanted.remove(name)
            wanted.update(each.id for each in ast.walk(node.value) if isinstance(each, ast.Name))
            steps.insert(0, node)
    return steps
