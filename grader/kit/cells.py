"""A notebook cell's statements, and the names and files that each reads and changes."""

import ast
import copy
import re
import symtable
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TypeVar

from .syntax import PARSING, pieces

# Among the names that a statement binds or changes, these stand for ones that it does not spell.
ANY_NAME, ITS_ARGUMENTS = "*", "()"

Node = TypeVar("Node", bound=ast.AST)

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_SCOPES = (*_DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FILE = re.compile(r"(?:-\w+ +)*(?:\./)?([\w./-]*\w\.[A-Za-z]\w{0,4})")
_MAGIC_CALLS = ("run_line_magic", "run_cell_magic")
_DEFINING_MAGICS = ("pylab", "run", "store")


@dataclass
class Effects:
    """What some code does, as the names that its expressions start with.

    It stores into or deletes those in `changes`. It calls those in `called`, or their methods. It
    calls those in `told` and drops the result, so presumably for their effect.
    """

    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    called: set[str] = field(default_factory=set)
    told: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)
    magics: set[str] = field(default_factory=set)
    has_while: bool = False


@dataclass(frozen=True, eq=False)
class Statement:
    """One top-level statement. `lines` counts from 0, and its end is exclusive.

    One that cannot be parsed has an `error`, and `pass` for its node.
    """

    source: str
    node: ast.stmt
    lines: tuple[int, int]
    error: str = ""

    @cached_property
    def effects(self) -> Effects:
        """Of the statement itself, and of calling any function in it."""
        return _effects(ast.walk(self.node))

    @cached_property
    def own_effects(self) -> Effects:
        """Of the statement itself."""
        return _effects(_top_level(self.node))

    @cached_property
    def binds(self) -> frozenset[str]:
        if self.error:
            return frozenset(re.findall(r"\A\s*(?:def |class )?\s*(\w+) *[(\[:=]", self.source))
        return frozenset(self.own_effects.binds)

    @cached_property
    def replaces(self) -> frozenset[str]:
        """The names whose earlier values it does away with, whatever path it takes."""
        is_sure = isinstance(self.node, (*_DEFINITIONS, ast.Assign)) or (
            isinstance(self.node, ast.AnnAssign) and self.node.value
        )
        return self.binds if is_sure else frozenset()

    @cached_property
    def _names(self) -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
        """Notebook-level names: read at the top, read inside, and changed from inside."""
        try:
            with PARSING:
                tables = [symtable.symtable(self.source, "<cell>", "exec")]
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            names = frozenset(n.id for n in ast.walk(self.node) if isinstance(n, ast.Name))
            return names, names, frozenset()
        top = {each.get_name() for each in tables[0].get_symbols() if each.is_referenced()}
        inner, changed, touched = set(), set(), self.effects.changes | self.effects.told
        for table in tables:
            tables += table.get_children()
            for symbol in table.get_symbols() if table is not tables[0] else ():
                name = symbol.get_name()
                if symbol.is_global():
                    inner.add(name)
                    if symbol.is_assigned() or name in touched:
                        changed.add(name)
                elif symbol.is_parameter() and name in touched:
                    changed.add(ITS_ARGUMENTS)
        return frozenset(top), frozenset(inner), frozenset(changed)

    @cached_property
    def reads(self) -> frozenset[str]:
        """The notebook-level names that it uses, now or when a function in it is called."""
        return self._names[0] | self._names[1]

    @property
    def reads_now(self) -> frozenset[str]:
        return self._names[0] if self.is_function else self.reads

    @property
    def reads_when_called(self) -> frozenset[str]:
        return self._names[1]

    @property
    def changes_when_called(self) -> frozenset[str]:
        return self._names[2]

    @property
    def first_line(self) -> str:
        return first_line(self.source)

    @property
    def is_function(self) -> bool:
        return isinstance(getattr(self.node, "value", self.node), (*_FUNCTIONS, ast.Lambda))

    @property
    def is_plain_function(self) -> bool:
        """Whether it calls nothing as it runs. A decorator is a call."""
        return self.is_function and not getattr(self.node, "decorator_list", None)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return self.is_import or isinstance(self.node, _DEFINITIONS)

    @property
    def is_stub(self) -> bool:
        """Whether this is `name = ...`, or a function that holds nothing but a placeholder."""
        if isinstance(self.node, ast.Assign):
            return isinstance(self.node.value, ast.Constant) and self.node.value.value is ...
        return isinstance(self.node, ast.FunctionDef) and all(map(_is_filler, self.node.body))

    @cached_property
    def borrows(self) -> frozenset[str]:
        """What it imports under a module's own names, which may be those of exercises by chance."""
        aliases = self.node.names if isinstance(self.node, ast.ImportFrom) else []
        return frozenset(alias.name for alias in aliases if not alias.asname)

    @cached_property
    def parts(self) -> tuple["Statement", ...]:
        """Itself, or for an import of several names one import each: any of them may be missing."""
        node = self.node
        if not isinstance(node, ast.Import | ast.ImportFrom) or len(node.names) == 1:
            return (self,)
        nodes = (altered(node, names=[alias]) for alias in node.names)
        return tuple(Statement(ast.unparse(each), each, self.lines) for each in nodes)


def altered(node: Node, **fields: object) -> Node:
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def root_name(node: ast.AST) -> str:
    """The name that an expression such as `a.b[0].c()` starts with."""
    while isinstance(node, ast.Call | ast.Attribute | ast.Subscript | ast.Await):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _effects(nodes: Iterator[ast.AST]) -> Effects:
    found = Effects()
    for node in nodes:
        match node:
            case ast.Name(id, ast.Store()):
                found.binds.add(id)
            case ast.Name() | ast.Subscript() | ast.Attribute():
                if not isinstance(node.ctx, ast.Load):
                    found.changes.add(root_name(node))
            case ast.Constant(str(text)) if len(text) < 200:
                if file := _FILE.fullmatch(text.strip()):
                    found.files.add(file[1])
            case ast.Call(func, arguments):
                found.called.add(root_name(func))
                found.binds.update(_symbols_made(node))
                if isinstance(func, ast.Attribute) and root_name(func) == "get_ipython":
                    named = getattr(arguments[0], "value", "") if arguments else ""
                    found.magics.add(str(named) if func.attr in _MAGIC_CALLS else "!")
            case ast.Expr(ast.Call(ast.Attribute()) | ast.Await() as call):
                found.told.add(root_name(call))
            case ast.AugAssign(target):
                found.changes.add(root_name(target))
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                found.binds.add(name)
                found.called.update(map(root_name, node.decorator_list))
            case ast.alias(name, asname):
                found.binds.add(asname or name.partition(".")[0])
            case ast.Import(names):
                found.imports.update(alias.name.partition(".")[0] for alias in names)
            case ast.ImportFrom(str(module)):
                found.imports.add(module.partition(".")[0])
            case ast.While():
                found.has_while = True
    if not found.magics.isdisjoint(_DEFINING_MAGICS):
        found.binds.add(ANY_NAME)
    found.told -= {"get_ipython"}
    return found


def _symbols_made(call: ast.Call) -> list[str]:
    """SymPy's `var("x y")` binds the names that it is given."""
    match call:
        case ast.Call(ast.Name("var") | ast.Attribute(_, "var"), [ast.Constant(str(names))]):
            return re.findall(r"\w+", names)
    return []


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
        if not isinstance(node, _SCOPES):
            waiting += ast.iter_child_nodes(node)


def statements(source: str) -> tuple[Statement, ...]:
    """Split a cell. Magics become calls on `get_ipython()`."""
    # Much of a class writes the same short cells, and a long one is not worth keeping.
    return (_remembered if len(source) < 2000 else _split)(source)


def _split(source: str) -> tuple[Statement, ...]:
    found: list[Statement] = []
    for text, above, tree in pieces(source):
        if isinstance(tree, SyntaxError):
            error = f"{tree.msg}, line {above + (tree.lineno or 1)}"
            found.append(Statement(text, ast.Pass(), (above, above + text.count("\n") + 1), error))
        else:
            lines = [line.encode() for line in text.split("\n")]
            found += (_cut(node, lines, above) for node in tree.body)
    return tuple(found)


_remembered = lru_cache(1024)(_split)


def _cut(node: ast.stmt, lines: list[bytes], above: int) -> Statement:
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1
    last = node.end_lineno or node.lineno
    chosen = lines[first:last]
    chosen[-1] = chosen[-1][: node.end_col_offset]
    chosen[0] = chosen[0][node.col_offset :]
    return Statement(b"\n".join(chosen).decode(), node, (above + first, above + last))


def first_line(source: str) -> str:
    """Words to find some code by. Many cells begin with the same comment."""
    lines = source.strip().splitlines() or [""]
    return next((line for line in lines if line and not line.startswith("#")), lines[0])[:60]
