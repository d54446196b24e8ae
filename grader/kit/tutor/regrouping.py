"""The other ways in which an expression's brackets could have been put."""

import ast
from collections.abc import Iterator
from typing import Any, TypeGuard

from ..cells import altered

_LEVELS = {ast.Add: 1, ast.Sub: 1, ast.Mult: 2, ast.Div: 2, ast.MatMult: 2, ast.Pow: 3}
_MOST_TERMS = 7


def regroupings(node: ast.expr) -> Iterator[tuple[str, ast.expr, ast.AST | None]]:
    """Each with the kind of edit, and the function whose brackets moved, if it was a call's."""
    match node:
        case ast.BinOp(_, ast.BitXor()):
            # `**` binds more tightly than `^`, so the text has to be read afresh.
            power = ast.parse(ast.unparse(node).replace(" ^ ", " ** "), mode="eval").body
            for each in ast.walk(power):
                ast.copy_location(each, node)
            yield "caret", power, None
        case ast.Compare(a, [first, second], [ast.BinOp(b, ast.BitOr() | ast.BitAnd(), c) as x, d]):
            one = altered(node, left=a, ops=[first], comparators=[b])
            other = altered(node, left=c, ops=[second], comparators=[d])
            yield "mask-brackets", altered(x, left=one, right=other), None
        case ast.BinOp(left, op, right) if type(op) in _LEVELS:
            yield from (("brackets", new, None) for new in _bracketed(node))
            if _is_unary_call(left):
                inside = altered(node, left=left.args[0])
                yield "call-brackets", altered(left, args=[inside]), left.func
            if _is_unary_call(right):
                inside = altered(node, right=right.args[0])
                yield "call-brackets", altered(right, args=[inside]), right.func
            if isinstance(left, ast.UnaryOp):
                yield "brackets", altered(left, operand=altered(node, left=left.operand)), None
        case ast.UnaryOp(_, ast.BinOp(left, ast.Add() | ast.Sub()) as inner):
            yield "brackets", altered(inner, left=altered(node, operand=left)), None
        case ast.Call(func, [ast.BinOp(left, _, right) as inner, *rest]):
            yield "call-brackets", altered(inner, left=altered(node, args=[left, *rest])), func
            yield "call-brackets", altered(inner, right=altered(node, args=[right, *rest])), func
        case ast.Call(func, [ast.UnaryOp(_, operand) as inner]):
            yield "call-brackets", altered(inner, operand=altered(node, args=[operand])), func
        case ast.Call(func, [inner]) if _is_unary_call(inner):
            yield "call-brackets", altered(inner, args=[altered(node, args=inner.args)]), func


def _is_unary_call(node: Any) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and len(node.args) == 1


def _bracketed(node: ast.BinOp) -> Iterator[ast.expr]:
    """With one pair of brackets added, with one taken away, or with both."""
    whole = _flattened(node)
    chains = [whole]
    for at in range(0, len(whole), 2):
        if isinstance(whole[at], ast.BinOp) and type(whole[at].op) in _LEVELS:
            chains.append([*whole[:at], *_flattened(whole[at]), *whole[at + 1 :]])
    seen = {ast.dump(node)}
    for chain in (chain for chain in chains if len(chain) < 2 * _MOST_TERMS):
        for start in range(0, len(chain), 2):
            for end in range(start + 3, len(chain) + 1, 2):
                new = _joined([*chain[:start], _joined(chain[start:end], node), *chain[end:]], node)
                if (shape := ast.dump(new)) not in seen:
                    seen.add(shape)
                    yield new


def _flattened(node: ast.BinOp) -> list[Any]:
    """Operands and operators by turns, as far as they are written with no brackets."""

    def side(child: ast.expr, is_left: bool) -> list[Any]:
        if isinstance(child, ast.BinOp) and type(child.op) in _LEVELS:
            gap = _LEVELS[type(child.op)] - _LEVELS[type(node.op)]
            if gap > 0 or (gap == 0 and is_left):
                return _flattened(child)
        return [child]

    return [*side(node.left, True), node.op, *side(node.right, False)]


def _joined(chain: list[Any], at: ast.expr) -> Any:
    if len(chain) == 1:
        return chain[0]
    cut = min(reversed(range(1, len(chain), 2)), key=lambda i: _LEVELS[type(chain[i])])
    left, right = _joined(chain[:cut], at), _joined(chain[cut + 1 :], at)
    return ast.copy_location(ast.BinOp(left, chain[cut], right), at)
