"""Small changes to a piece of code, likeliest slip first. They are made in place, and undone."""

import ast
import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..cells import altered
from .regrouping import regroupings

Change = tuple[ast.AST, str, Any]

# For each kind: how unlikely it is as a slip, and what the student is told to look at.
KINDS = {
    "sign": (0, "the sign in {place}"),
    "product": (0, "the kind of product in {place}: entry by entry, matrix or outer"),
    "brackets": (0, "the brackets in {place}: Python takes powers, then products, then sums"),
    "call-brackets": (0, "what is inside the brackets of {part} in {place}, and what is outside"),
    "mask-brackets": (0, "the brackets in {place}: Python takes `|` and `&` before comparisons"),
    "caret": (0, "the `^` in {place}, which is not a power in Python"),
    "axis": (0, "the axis that {place} works along"),
    "lost-axis": (0, "the shape of {place}, which has to line up with what it meets"),
    "function": (0, "whether {part} is the function that you want"),
    "comparison": (0, "the comparison {place}"),
    "dimension": (0, "which dimension {place} measures"),
    "range": (0, "where {place} starts and stops"),
    "indentation": (
        0,
        "the indentation of {place}: is it meant to be inside the block, or after it?",
    ),
    "accumulate": (0, "whether {place} should add to the old value or replace it"),
    "no-return": (0, "{place}, whose value is worked out and then dropped"),
    "order": (1, "the order of things in {place}"),
    "operator": (1, "the operation in {place}"),
    "name": (1, "whether {part} is the name that you mean in {place}"),
    "number": (1, "whether {part} is the number that you want in {place}"),
    "complement": (1, "whether {place} is the quantity that you want there, or its complement"),
    "transpose": (1, "which way round {place} is: its rows and its columns"),
    "extra": (0, "whether {part} belongs in {place}"),
    "placement": (1, "when {place} runs: once, or each time round the loop?"),
    "sequence": (1, "whether {place} comes at the right moment, before or after its neighbour"),
    "slice": (1, "which entries {place} takes"),
    "integers": (0, "whether {place} can hold fractions, or only whole numbers"),
    "missing-complement": (2, "whether you want {place} there, or its complement"),
    "missing-step": (2, "{place}: a function still has to be applied to it"),
    "missing-sum": (2, "{place}, which still has to be added up"),
    "shape": (2, "the shape of {place}"),
    "spare-statement": (0, "whether {place} should be there at all"),
    "missing-factor": (3, "{place}: a factor or a divisor is missing"),
    "missing-term": (3, "{place}: a term is missing"),
    "wrong-value": (3, "whether {place} is the value that you want there"),
    "wrong-part": (3, "{place}: with the right value there, the rest would be right"),
}
# Most edits can turn one mistake into another. These seldom do.
REVERSIBLE = frozenset({"sign", "transpose", "range", "axis", "comparison"})
# These keep all that the student wrote, so a gain on some cases is unlikely to be chance.
HARMLESS = REVERSIBLE | {"brackets", "indentation", "function", "integers"}

_OPERATORS: dict[type, dict[str, tuple[type, ...]]] = {
    ast.Add: {"sign": (ast.Sub,), "operator": (ast.Mult, ast.Div)},
    ast.Sub: {"sign": (ast.Add,), "operator": (ast.Mult, ast.Div)},
    ast.Mult: {"product": (ast.MatMult,), "operator": (ast.Div, ast.Add, ast.Sub)},
    ast.MatMult: {"product": (ast.Mult,)},
    ast.Div: {"operator": (ast.Mult, ast.FloorDiv, ast.Sub)},
    ast.FloorDiv: {"operator": (ast.Div,)},
    ast.Pow: {"operator": (ast.Mult,)},
    ast.BitAnd: {"operator": (ast.BitOr,)},
    ast.BitOr: {"operator": (ast.BitAnd,)},
}
_COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_FAMILIES = [
    "sum mean prod max min", "log log10 log2 log1p exp expm1", "max min argmax argmin",
    "max maximum", "min minimum",
    "maximum minimum", "zeros ones", "zeros_like ones_like", "dot outer multiply", "std var mean",
    "any all", "hstack vstack column_stack", "floor ceil round", "sqrt square abs", "diag trace",
    "tanh exp",
]  # fmt: skip
_REDUCTIONS = {"sum", "mean", "prod", "max", "min", "argmax", "argmin", "std", "var", "norm"}
_REDUCTIONS |= {"amax", "amin", "logsumexp", "concatenate", "stack", "any", "all", "cumsum"}
_WRAPPERS = {
    "sign": ["-_"],
    "missing-complement": ["1 - _"],
    "transpose": ["_.T"],
    "lost-axis": ["_[:, None]"],
    "integers": ["_.astype(float)"],
    "missing-step": [
        *("_ ** 2", "1 / _", "_np.linalg.inv(_)", "_np.linalg.norm(_)"),
        *(f"_np.{name}(_)" for name in ("exp", "log", "sqrt", "abs", "diag")),
    ],
    "missing-sum": ["_np.sum(_)", "_np.sum(_, 0)", "_np.sum(_, 1)"],
    "shape": ["_np.ravel(_)"],
    "slice": ["_[1:]", "_np.append(0, _[1:])"],
    "missing-factor": ["2 * _", "_ / 2"],
    "missing-term": ["_ + 1", "_ - 1"],
}  # fmt: skip
_WITH_NAMES = {
    "missing-factor": ["_ * N", "_ / N", "_ * len(N)", "_ / len(N)", "_ * (1 - N)"],
    "missing-term": ["_ + N", "_ - N"],
    "wrong-value": ["N"],
}
_VALUES = (ast.Name, ast.BinOp, ast.Call, ast.UnaryOp, ast.Subscript, ast.Attribute, ast.Compare)
_ORDER = {"spare-statement": -2, "extra": -1, "integers": -1, "accumulate": 0.5, "brackets": 0.5}
_INSERTED = "inserted_by_an_edit"
_LOOPS = (ast.For, ast.While)


@dataclass(frozen=True)
class Edit:
    """`place` is the code to point at, and `part` the piece of it that is in question."""

    kind: str
    place: ast.AST
    changes: tuple[Change, ...]
    part: ast.AST | None = None

    @contextmanager
    def made(self) -> Iterator[None]:
        before = [(node, field, getattr(node, field)) for node, field, _ in self.changes]
        for node, field, value in self.changes:
            setattr(node, field, value)
        try:
            yield
        finally:
            for node, field, value in before:
                setattr(node, field, value)


def edits(
    function: ast.FunctionDef,
    rank: int,
    others: Mapping[str, int],
    modules: Collection[str],
    landmarks: int,
) -> Iterator[Edit]:
    """Those of one rank. `others` are the notebook's functions, with their numbers of arguments."""
    names = dict.fromkeys(node.arg for node in ast.walk(function) if isinstance(node, ast.arg))
    stored = (n for n in ast.walk(function) if isinstance(n, ast.Name) and _is_stored(n))
    names |= dict.fromkeys(node.id for node in stored if node.id != "_")
    editor = _Editor(rank, list(names), others, modules, landmarks)
    found = (edit for edit in editor.of_statement(function) if KINDS[edit.kind][0] == rank)
    return iter(sorted(found, key=_preference))


def unlikeliness(edit: Edit) -> float:
    """A slip in something that the student wrote is likelier than a minus or brackets left out."""
    adds = edit.kind == "brackets" or (edit.kind == "sign" and edit.part is not None)
    return KINDS[edit.kind][0] + adds / 2


def _preference(edit: Edit) -> tuple[float, int]:
    """Taking away explains most. Of the places for a minus, the student's own come first."""
    if edit.kind == "wrong-part":
        return 1 + isinstance(edit.place, ast.Name), len(list(ast.walk(edit.place)))
    if edit.kind != "sign" or edit.part is None:
        return _ORDER.get(edit.kind, 0), 0
    return 1, -len(list(ast.walk(edit.part)))


@dataclass(frozen=True)
class _Editor:
    rank: int
    names: list[str]
    others: Mapping[str, int]
    modules: Collection[str]
    landmarks: int

    def of_statement(self, node: ast.stmt) -> Iterator[Edit]:
        for field in ("body", "orelse"):
            block = getattr(node, field, [])
            for at, statement in enumerate(block):
                yield from _of_block(node, field, at)
                yield from self.of_statement(statement)
        if isinstance(node, ast.AugAssign):
            for kind, operators in _OPERATORS.get(type(node.op), {}).items():
                yield from (Edit(kind, node, ((node, "op", each()),)) for each in operators)
        if not isinstance(node, ast.FunctionDef):
            yield from self._of_children(node, node)

    def _of_children(self, parent: ast.AST, context: ast.AST) -> Iterator[Edit]:
        for field, held in ast.iter_fields(parent):
            for node in held if isinstance(held, list) else [held]:
                if isinstance(node, ast.keyword | ast.comprehension):
                    yield from self._of_children(node, context)
                if not isinstance(node, ast.expr) or isinstance(node, ast.JoinedStr):
                    continue
                # Inner edits come first, since they point at less.
                is_whole = isinstance(node, ast.BinOp | ast.Call | ast.Subscript | ast.Compare)
                yield from self._of_children(node, node if is_whole else context)
                is_ours = hasattr(node, _INSERTED) or getattr(node, "id", "") in self.modules
                if field != "func" and not is_ours and not _only_measures(parent, node):
                    for kind, new, place, part in self._variants(node, context):
                        if kind == "wrong-part" and isinstance(parent, ast.Return):
                            continue
                        value = [new if x is node else x for x in held] if held is not node else new
                        yield Edit(kind, place, ((parent, field, value),), part)

    def _variants(
        self, node: ast.expr, context: ast.AST
    ) -> Iterator[tuple[str, ast.expr, ast.AST, ast.AST | None]]:
        match node:
            case ast.Name(id):
                for other in (*self.names, *_near(id, self.others)) if self.rank == 1 else ():
                    if other != id:
                        yield "name", altered(node, id=other), context, node
                # A size that is read from the notebook should come from the arguments.
                for name in self.names if self.rank == 1 and id not in self.names else ():
                    for form in ("len(N)", "N.shape[-1]"):
                        yield "name", _filled(form, node, name), context, node
            case ast.Constant(int(n) | float(n)):
                kind = "slice" if isinstance(context, ast.Subscript) else "number"
                kind = "dimension" if ast.unparse(context).endswith(f".shape[{n}]") else kind
                kind = "range" if _called(context) in ("range", "arange") else kind
                kind = "axis" if _called(context) in _REDUCTIONS and n in (0, 1, -1) else kind
                values = (
                    {not n}
                    if isinstance(n, bool)
                    else {n + 1, n - 1, 0, 1, 2, 0.5, 2 * n, -math.inf}
                )
                for value in sorted(values - {n}):
                    yield kind, altered(node, value=value), context, node
                for name in self.names if self.rank == 1 else ():
                    for form in ("N", "len(N)", "N.shape[-1]"):
                        yield "number", _filled(form, node, name), context, node
            case _:
                yield from ((k, new, node, part) for k, new, part in self._rewritten(node))
        if isinstance(node, _VALUES) and not _is_stored(node):
            place = context if isinstance(node, ast.Name) else node
            for kind, new in self._wrapped(node):
                yield kind, new, place if kind == "sign" else node, node

    def _wrapped(self, node: ast.expr) -> Iterator[tuple[str, ast.expr]]:
        for kind, forms in _WRAPPERS.items():
            if KINDS[kind][0] == self.rank:
                yield from ((kind, _filled(form, node)) for form in forms)
        for name, count in self.others.items() if self.rank == 2 else ():
            if count == 1:
                yield "missing-step", _filled("N(_)", node, name)
        for which in range(self.landmarks) if self.rank == 3 else ():
            yield "wrong-part", _filled(f"_landmark({which})", node)
        for kind, forms in _WITH_NAMES.items() if self.rank == 3 else ():
            yield from ((kind, _filled(form, node, name)) for name in self.names for form in forms)

    def _rewritten(self, node: ast.expr) -> Iterator[tuple[str, ast.expr, ast.AST | None]]:
        if self.rank == 0:
            yield from regroupings(node)
        match node:
            case ast.BinOp(left, op, right):
                for kind, operators in _OPERATORS.get(type(op), {}).items():
                    yield from ((kind, altered(node, op=each()), None) for each in operators)
                if isinstance(op, ast.Mult) and ast.unparse(right) in ("2", "3", "-1", "-2"):
                    yield "operator", altered(node, op=ast.Pow()), None
                if isinstance(op, ast.Mult | ast.MatMult):
                    yield "product", _call("outer", node, left, right), None
                if not isinstance(op, ast.Add | ast.Mult):
                    kind = "sign" if isinstance(op, ast.Sub) else "order"
                    yield kind, altered(node, left=right, right=left), node
                is_complement = isinstance(op, ast.Sub) and getattr(left, "value", 0) == 1
                yield "complement" if is_complement else "extra", right, left
                yield "extra", left, right
            case ast.UnaryOp(op, operand):
                yield "sign" if isinstance(op, ast.USub) else "comparison", operand, None
            case ast.Compare(_, [op], _):
                for other in _COMPARISONS:
                    if not isinstance(op, other):
                        yield "comparison", altered(node, ops=[other()]), None
            case ast.BoolOp(op):
                flipped = ast.Or() if isinstance(op, ast.And) else ast.And()
                yield "operator", altered(node, op=flipped), None
            case ast.IfExp(_, body, orelse):
                yield "order", altered(node, body=orelse, orelse=body), None
            case ast.Tuple([first, second]) | ast.List([first, second]):
                yield "order", altered(node, elts=[second, first]), None
                yield "extra", first, second
                yield "extra", second, first
            case ast.Tuple([first, second, _]):
                yield "extra", first, second
            case ast.Attribute(value, "T"):
                yield "transpose", value, None
            case ast.Attribute(value, "size"):
                yield "number", _filled("len(_)", value), node
            case ast.Subscript(value, index) if not _is_stored(node):
                yield "shape" if "None" in ast.unparse(index) else "slice", value, None
                for form in ("_[1:]", "_[:-1]"):
                    yield "slice", _filled(form, value), None
            case ast.Call():
                yield from self._of_call(node)

    def _of_call(self, node: ast.Call) -> Iterator[tuple[str, ast.expr, ast.AST | None]]:
        func, args, name = node.func, node.args, _called(node)
        owner = func.value if isinstance(func, ast.Attribute) else None
        is_method = owner is not None and ast.unparse(owner).split(".")[0] not in self.modules
        operands = [owner, *args] if owner and is_method else args
        related = {n for each in _FAMILIES if name in each.split() for n in each.split()} - {name}
        for other in sorted(related):
            kind = "product" if other in ("dot", "outer", "multiply") else "function"
            yield kind, altered(_call(other, node, *operands), keywords=node.keywords), func
        for other, count in self.others.items():
            if count == len(operands) and other != name and name in self.others:
                yield "function", altered(node, func=_filled("N", node, other), args=operands), func
        if name == "len":
            yield "number", _filled("_.shape[-1]", args[0]), node
        if name in ("range", "arange") and args:
            for form in ("_ + 1", "_ - 1"):
                yield "range", altered(node, args=[*args[:-1], _filled(form, args[-1])]), None
            if len(args) == 1:
                yield "range", altered(node, args=[_filled("1", node), *args]), None
        if name in _REDUCTIONS and operands:
            rest = [each for each in node.keywords if each.arg not in ("axis", "keepdims")]
            has_axis = any(each.arg == "axis" for each in node.keywords) or len(operands) > 1
            bare = altered(node, args=args[: len(args) - len(operands) + 1], keywords=rest)
            bare = (
                _call(name, node, operands[0])
                if owner is None and name in ("sum", "max", "min")
                else bare
            )
            for axis in (None, 0, 1):
                options = [_keyword("axis", axis, node)]
                yield "axis", altered(bare, keywords=rest + options), None
                options.append(_keyword("keepdims", True, node))
                yield (
                    "lost-axis" if has_axis else "axis",
                    altered(bare, keywords=rest + options),
                    None,
                )
        for keyword in node.keywords:
            yield (
                "extra",
                altered(node, keywords=[k for k in node.keywords if k is not keyword]),
                keyword,
            )
        if operands:
            yield "extra", operands[0], func
        for i in range(len(args)):
            for j in range(i):
                swapped = [
                    args[j] if k == i else args[i] if k == j else x for k, x in enumerate(args)
                ]
                yield "order", altered(node, args=swapped), None
        for turned in ([*args[1:], args[0]], [args[-1], *args[:-1]]) if len(args) > 2 else ():
            yield "order", altered(node, args=turned), None


def _of_block(owner: ast.AST, field: str, at: int) -> Iterator[Edit]:
    """Edits that move, drop or recast statement number `at` of a block."""
    block = getattr(owner, field)
    node, before, after = block[at], block[:at], block[at + 1 :]

    def instead(kind: str, *new: ast.stmt) -> Edit:
        return Edit(kind, node, ((owner, field, [*before, *new, *after]),))

    match node:
        case ast.AugAssign(target, _, value):
            yield instead("accumulate", ast.copy_location(ast.Assign([target], value), node))
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            for op in (ast.Add, ast.Sub, ast.Mult):
                old = altered(target, ctx=ast.Load())
                total = ast.copy_location(ast.BinOp(old, op(), value), value)
                yield instead("accumulate", altered(node, value=total))
        case ast.Expr(value) if not isinstance(value, ast.Constant):
            yield instead("no-return", ast.copy_location(ast.Return(value), node))
    if len(block) > 1:
        yield instead("spare-statement")
    if after and not isinstance(after[0], ast.Return):
        yield Edit("sequence", node, ((owner, field, [*before, after[0], node, *after[1:]]),))
    if not isinstance(node, (*_LOOPS, ast.If)):
        return
    body = node.body
    for count in range(1, min(len(body), 3)):
        moved = (
            (node, "body", body[:-count]),
            (owner, field, [*before, node, *body[-count:], *after]),
        )
        yield Edit("indentation", body[-count], moved)
    if after:
        moved = ((node, "body", [*body, after[0]]), (owner, field, [*before, node, *after[1:]]))
        yield Edit("indentation", after[0], moved)
    if isinstance(node, _LOOPS):
        for earlier in before[-4:]:
            yield Edit("placement", earlier, ((node, "body", [earlier, *body]),))
        if len(before) > 1:
            yield Edit("placement", before[-2], ((node, "body", [*before[-2:], *body]),))
        if len(body) > 1:
            moved = ((node, "body", body[1:]), (owner, field, [*before, body[0], node, *after]))
            yield Edit("placement", body[0], moved)


_FORMS: dict[str, ast.expr] = {}


def _filled(form: str, node: ast.expr, name: str = "") -> ast.expr:
    """A form with `node` for its `_` and `name` for its `N`, at that node's place."""

    def copy(part: Any) -> Any:
        if isinstance(part, list):
            return list(map(copy, part))
        if not isinstance(part, ast.expr):
            return part
        if getattr(part, "id", "") == "_":
            return node
        new = type(part)(*(copy(getattr(part, field, None)) for field in part._fields))
        vars(new).update({key: getattr(node, key) for key in node._attributes} | {_INSERTED: 1})
        return altered(new, id=name) if getattr(new, "id", "") == "N" else new

    if form not in _FORMS:
        _FORMS[form] = ast.parse(form, mode="eval").body
    made: ast.expr = copy(_FORMS[form])
    return made


def _call(name: str, at: ast.expr, *args: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(_filled(f"_np.{name}", at), list(args), []), at)


def _keyword(name: str, value: Any, at: ast.expr) -> ast.keyword:
    return ast.copy_location(ast.keyword(name, ast.copy_location(ast.Constant(value), at)), at)


def _called(node: ast.AST) -> str:
    func = getattr(node, "func", None)
    return str(getattr(func, "attr", getattr(func, "id", "")))


def _only_measures(parent: ast.AST, node: ast.AST) -> bool:
    """Whether `node` is the `X` or the `X.shape` of `X.shape[0]`."""
    return "shape" in (getattr(parent, "attr", ""), getattr(node, "attr", ""))


def _is_stored(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)


def _near(name: str, others: Mapping[str, int]) -> list[str]:
    return [other for other in others if others[other] == others.get(name)]
