"""Find where in the student's own code an error arose, and what it had in hand there."""

import ast
import builtins
import itertools
from collections.abc import Iterator
from difflib import get_close_matches
from traceback import walk_tb
from types import FrameType, TracebackType
from typing import Any

import numpy as np

from ..relations import Finding
from ..symptoms import HINTS, named_by_error
from .bench import FILE, Bench, Piece

_MODULES = {"np": "numpy", "sp": "sympy", "plt": "matplotlib.pyplot", "math": "math"}
_MODULES |= {name: name for name in ("numpy", "scipy", "sympy", "itertools")}


def locate(bench: Bench, error: BaseException) -> tuple[Piece, ast.AST, FrameType] | None:
    """The innermost expression or statement of the student's that the error came through."""
    found, trace = None, error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == FILE:
            found = _node_at(bench, trace) or found
        trace = trace.tb_next
    return found


def _node_at(bench: Bench, trace: TracebackType) -> tuple[Piece, ast.AST, FrameType] | None:
    code = trace.tb_frame.f_code
    place = next(itertools.islice(code.co_positions(), trace.tb_lasti // 2, None))
    for piece in bench.pieces:
        if piece.node.name == code.co_qualname.partition(".")[0]:
            nodes = [n for n in ast.walk(piece.node) if isinstance(n, ast.expr | ast.stmt)]
            exact = [n for n in nodes if (n.end_lineno, n.end_col_offset) == (place[1], place[3])]
            exact = [
                n for n in exact if n.lineno < (place[0] or 0) or n.col_offset == place[2]
            ] or exact
            near = exact or [n for n in nodes if n.lineno == place[0] and isinstance(n, ast.stmt)]
            return (piece, near[-1], trace.tb_frame) if near else None
    return None


def explain(bench: Bench, error: BaseException) -> Finding | None:
    if not (found := locate(bench, error)):
        return None
    piece, node, frame = found
    names = frame.f_globals | dict(frame.f_locals)
    text = f"{at_line(piece, node)}, {piece.quoted(node)} raises {type(error).__name__}."
    inside = [each.f_globals.get("__name__", "") for each, _ in walk_tb(error.__traceback__)]
    if bench.spec.kind == "code" and inside[-1].startswith("sympy"):
        advice = "SymPy works on symbols. For numbers and arrays, use NumPy: `np`, and not `sp`."
        return Finding("sympy-in-numpy", f"{text} {advice}", piece.line_of(node))
    id, more = misspelling(error, names) or ("crash", _operands(piece, node, names))
    # A chain of comparisons asks an array for one truth value, though no `if` was written.
    if (named := named_by_error(str(error))) and len(getattr(node, "ops", ())) < 2:
        id, more = named, f"{more} {HINTS[named]}".strip()
    return Finding(id, f"{text} {more}".strip(), piece.line_of(node))


def at_line(piece: Piece, node: ast.AST) -> str:
    if line := piece.line_of(node):
        return f"On line {line}"
    return f"In `{piece.node.name}`"


def misspelling(error: BaseException, names: dict[str, Any]) -> tuple[str, str] | None:
    """What is unknown, and the nearest name that is known."""
    name = getattr(error, "name", None)
    if isinstance(error, UnboundLocalError):
        return "used-too-early", "That name is used before it has been given a value."
    if isinstance(error, NameError) and name:
        if name in _MODULES:
            return "not-imported", f"`{name}` has not been imported."
        known = [each for each in (*names, *vars(builtins)) if not each.startswith("_")]
        if hasattr(np, name) and len(name) > 1:
            return "no-prefix", f"`{name}` belongs to a library, so it needs its prefix."
        return "unknown-name", f"Nothing is called `{name}`.{_nearest(name, known)}"
    if isinstance(error, AttributeError) and name:
        owner = getattr(error.obj, "__name__", "") if not callable(error.obj) else ""
        owner = f"`{owner}`" if owner else described(error.obj).removeprefix("is ").capitalize()
        owner = (
            owner if owner.startswith(("`", "A ", "The ")) else f"That {type(error.obj).__name__}"
        )
        return "unknown-name", f"{owner} has no `{name}`.{_nearest(name, dir(error.obj))}"
    return None


def _nearest(name: str, known: list[str]) -> str:
    close = [each for each in known if each.lower() == name.lower()]
    close = close or get_close_matches(name, known, 1, 0.75)
    return f" Did you mean `{close[0]}`?" if close else ""


def _operands(piece: Piece, node: ast.AST, names: dict[str, Any]) -> str:
    facts = {}
    for operand in itertools.islice(_parts(piece, node), 4):
        try:
            text = ast.unparse(operand)
            value = eval(text, names) if not isinstance(operand, ast.Constant) else ...
        except Exception:
            continue
        if value is not ... and (fact := described(value)):
            facts[piece.quoted(operand)] = fact
    said = [f"{name} {fact}" for name, fact in facts.items()]
    return f"There {', '.join(said[:-1])}{' and ' * (len(said) > 1)}{said[-1]}." if said else ""


def _parts(piece: Piece, node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
            yield from (left, right)
        case ast.Call(func, args):
            yield func.value if isinstance(func, ast.Attribute) else func
            for each in args:
                yield from each.elts if isinstance(each, ast.List | ast.Tuple) else [each]
        case ast.Subscript(value, index):
            yield value
            yield from index.elts if isinstance(index, ast.Tuple) else [index]
            stores = (n for n in ast.walk(piece.node) if node in getattr(n, "targets", ()))
            yield from (store.value for store in stores)  # type: ignore[attr-defined]
        case ast.AugAssign(target, _, value):
            yield from (target, value)
        case ast.If(value) | ast.While(value) | ast.IfExp(value) | ast.UnaryOp(_, value):
            yield value
        case ast.For(_, value) | ast.Assign(_, value):
            yield value
        case ast.Tuple():
            stores = (n for n in ast.walk(piece.node) if node in getattr(n, "targets", ()))
            yield from (store.value for store in stores)  # type: ignore[attr-defined]
        case ast.BoolOp(_, values):
            yield from values


def described(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.ndim:
        kind = {"i": " and holds integers", "b": " and holds booleans"}.get(value.dtype.kind, "")
        return f"has shape {value.shape}{kind}"
    if isinstance(value, int | np.integer):
        return f"is the whole number {value}"
    if isinstance(value, float | np.generic | np.ndarray):
        return "is a single number"
    if isinstance(value, list | tuple | dict):
        return f"is a {type(value).__name__} of {len(value)}"
    return "is `None`" if value is None else ""
