"""Small mechanical faults in a piece of Python."""

import ast
import copy
from collections.abc import Iterator

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Mult,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq, ast.GtE),
    ast.NotEq: (ast.Eq,),
}
_ORDER_MATTERS = (ast.Sub, ast.Div, ast.FloorDiv, ast.Pow, ast.MatMult)
_PAIRS = ["sum mean", "max min", "argmax argmin", "maximum minimum", "ones zeros", "any all"]
_PAIRS += ["exp log", "std var"]
_CONFUSED = {a: b for pair in _PAIRS for a, b in (pair.split(), pair.split()[::-1])}


def mutants(source: str) -> dict[str, str]:
    """Each mutant's source, under a description such as `z >= 0 -> z > 0`."""
    tree = ast.parse(source)
    found: dict[str, str] = {}
    for index, node in enumerate(ast.walk(tree)):
        for variant in _variants(node):
            mutant = copy.deepcopy(tree)
            text = ast.unparse(_Swap(list(ast.walk(mutant))[index], variant).visit(mutant))
            if text != ast.unparse(tree) and text not in found.values():
                label = f"{_first_line(node)} -> {_first_line(variant)}"
                while label in found:
                    label += " (again)"
                found[label] = text
    return found


def _first_line(node: ast.AST) -> str:
    return ast.unparse(node).partition("\n")[0]


class _Swap(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self.old, self.new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self.new if node is self.old else self.generic_visit(node)


def _with(node: ast.AST, **changes: object) -> ast.AST:
    variant = copy.copy(node)
    vars(variant).update(changes)
    return variant


def _variants(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (_with(node, op=other()) for other in _OPERATORS.get(type(node.op), ()))
    match node:
        case ast.BinOp(left, operator, right):
            yield from (left, right)
            if isinstance(operator, _ORDER_MATTERS):
                yield ast.BinOp(right, operator, left)
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Compare(_, [comparison]):
            yield from (
                _with(node, ops=[other()]) for other in _OPERATORS.get(type(comparison), ())
            )
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(float(value)):
            yield from (ast.Constant(value * 2 or 1.0), ast.Constant(value / 2))
        case ast.Attribute(value, "T"):
            yield value
        case ast.Attribute(_, name) if name in _CONFUSED:
            yield _with(node, attr=_CONFUSED[name])
        case ast.Call(_, arguments, keywords):
            if len(arguments) == 1:
                yield arguments[0]
            for at in range(len(arguments) - 1):
                yield _with(node, args=_swapped(arguments, at))
            for keyword in keywords:
                yield _with(node, keywords=[each for each in keywords if each is not keyword])
        case ast.Tuple([_, _] as items) | ast.List([_, _] as items):
            yield _with(node, elts=items[::-1])
        case ast.Return(ast.expr() as value):
            yield ast.Return(ast.UnaryOp(ast.USub(), value))
        case ast.Assign() | ast.AugAssign() | ast.Break():
            yield ast.Pass()


def _swapped(items: list[ast.expr], at: int) -> list[ast.expr]:
    return [*items[:at], items[at + 1], items[at], *items[at + 2 :]]
