"""Read a notebook cell as Python: its statements, and the names that each binds and reads."""

import ast
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

# These magics only wrap code that still has to run.
_WRAPPERS = re.compile(
    r"\A\s*%%(time|capture|prun)\b.*\n|^([ \t]*(?:\w[\w, ]*= *)?)%time\b[ \t]*", re.MULTILINE
)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Statement:
    """One top-level statement. `lines` counts from 0, and its end is exclusive."""

    source: str
    node: ast.stmt
    lines: tuple[int, int]

    @cached_property
    def binds(self) -> frozenset[str]:
        return frozenset(_bound(self.node))

    @cached_property
    def disturbs(self) -> frozenset[str]:
        """The names that it binds, deletes or may change in place. A star import gives `*`."""
        names = set(self.binds)
        for node in _top_level(self.node):
            match node:
                case (
                    ast.Name(ctx=ast.Del())
                    | ast.Subscript(ctx=ast.Store() | ast.Del())
                    | ast.Attribute(ctx=ast.Store() | ast.Del())
                    | ast.Expr(ast.Call(ast.Attribute()))
                ):
                    names.update(n.id for n in ast.walk(node) if isinstance(n, ast.Name))
        return frozenset(names)

    @cached_property
    def reads(self) -> frozenset[str]:
        """The notebook-level names that it uses, now or when a function in it is called."""
        try:
            tables = [symtable.symtable(self.source, "<cell>", "exec")]
        except (SyntaxError, RecursionError, MemoryError):
            return frozenset()
        names: set[str] = set()
        for table in tables:
            tables += table.get_children()
            names.update(
                symbol.get_name()
                for symbol in table.get_symbols()
                if symbol.is_referenced() and (table is tables[0] or symbol.is_global())
            )
        return frozenset(names)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, (*_DEFINITIONS, ast.Import, ast.ImportFrom))

    @property
    def is_stub(self) -> bool:
        """Whether this is `name = ...`, or a function that holds nothing but a placeholder."""
        if isinstance(self.node, ast.Assign):
            return isinstance(self.node.value, ast.Constant) and self.node.value.value is ...
        return isinstance(self.node, ast.FunctionDef) and all(map(_is_filler, self.node.body))


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Call(ast.Name("NotImplementedError")) | ast.Name("NotImplementedError")):
            return True
    return False


def _top_level(root: ast.AST) -> Iterator[ast.AST]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, _DEFINITIONS + _SCOPES):
            waiting += ast.iter_child_nodes(node)


def _bound(root: ast.AST) -> Iterator[str]:
    for node in _top_level(root):
        if isinstance(node, _DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def statements(source: str) -> list[Statement]:
    """Split a cell. Magics become calls on `get_ipython()`. Raises SyntaxError, and only that."""
    source = re.sub(r"\r\n?", "\n", source)
    try:
        try:
            tree = _parse(source)
        except SyntaxError:
            from IPython.core.inputtransformer2 import TransformerManager

            source = TransformerManager().transform_cell(_WRAPPERS.sub(r"\2", source))
            tree = _parse(source)
    except SyntaxError:
        raise
    except Exception as error:
        # Null bytes, deep nesting and too many magics each fail in a way of their own.
        raise SyntaxError(f"cannot be read as Python ({type(error).__name__})") from error
    lines = [line.encode() for line in source.split("\n")]
    return [_cut(node, lines) for node in tree.body]


def _parse(source: str) -> ast.Module:
    if "\\" not in source:
        return ast.parse(source)
    with warnings.catch_warnings(action="ignore"):  # LaTeX in a docstring is a bad escape.
        return ast.parse(source)


def _cut(node: ast.stmt, lines: list[bytes]) -> Statement:
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1
    last = node.end_lineno or node.lineno
    chosen = lines[first:last]
    chosen[-1] = chosen[-1][: node.end_col_offset]
    chosen[0] = chosen[0][node.col_offset :]
    return Statement(b"\n".join(chosen).decode(), node, (first, last))


def statements_or_none(source: str) -> list[Statement]:
    """As `statements`, with nothing for a cell that does not parse."""
    try:
        return statements(source)
    except SyntaxError:
        return []
