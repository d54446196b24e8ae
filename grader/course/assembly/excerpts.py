"""Take from Python files only the statements that are needed, and join them into one file."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from grader.kit.cells import ANY_NAME, Statement, statements

_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_WIDTH, _GAP = 100, "\n\n\n"


def program_of(text: str) -> list[Statement]:
    """Each statement with the comment above it, and an import for each name."""
    lines, found = text.split("\n"), list[Statement]()
    for statement in statements(text):
        top = first = statement.lines[0]
        while top and lines[top - 1].startswith("#"):
            top -= 1
        source = "\n".join([*lines[top:first], statement.source])
        found += statement.parts if statement.is_import else [replace(statement, source=source)]
    return found


def excerpt(
    program: Sequence[Statement], roots: Iterable[Statement], unread: Collection[str] = ()
) -> list[Statement]:
    """`roots` and all that they use, but for the names in `unread` inside functions."""
    waiting = [*roots, *(each for each in program if ANY_NAME in each.binds)]
    kept: set[Statement] = set()
    for statement in waiting:
        if statement in kept:
            continue
        kept.add(statement)
        above = program[: program.index(statement)]
        late = {name for name in statement.reads_when_called if name not in unread}
        for name in late | (statement.reads - statement.reads_when_called):
            # A function may be called as the file loads, or after it has.
            for part in (above, program) if name in late else (above,):
                waiting += _giving(name, part)
    return [each for each in program if each in kept]


def _giving(name: str, program: Sequence[Statement]) -> Iterator[Statement]:
    for each in reversed(program):
        if name in each.binds | each.own_effects.changes | each.own_effects.told:
            yield each
        if name in each.replaces:
            return


class Joined:
    """One file from several. A name that is taken, by something different, gets a number."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)
        self._statements: list[Statement] = []

    @property
    def names(self) -> set[str]:
        return {name for each in self._statements for name in each.binds}

    def add(self, part: Sequence[Statement], own: Collection[str] = ()) -> dict[str, str]:
        """Returns the names that it changed. `own` are the reserved ones that this part may use."""
        present = {each.source for each in self._statements}
        bound = [name for each in part for name in each.binds]
        free = self._taken.union(*(each.binds | each.reads for each in part))
        names: dict[str, str] = {}

        def is_shared(each: Statement) -> bool:
            is_stable = all(bound.count(name) == 1 for name in each.binds) or each.is_import
            touched = each.binds | each.reads
            return each.source in present and is_stable and touched.isdisjoint(names)

        while clashes := {
            name
            for each in part
            for name in (each.binds & self._taken) - {*own, *names, ANY_NAME}
            if not is_shared(each)
        }:
            for name in clashes:
                numbered = (f"{name}_{number}" for number in range(2, len(free) + 3))
                names[name] = next(each for each in numbered if each not in free)
        for each in part:
            if not (is_shared(each) and each.binds):
                self._statements += program_of(_renamed(each.source, names))
        self._taken |= self.names
        return names

    def text(self, docstring: str, *preamble: str) -> str:
        imports = import_lines(each for each in self._statements if each.is_import)
        body = spaced([*preamble, *(s.source for s in self._statements if not s.is_import)])
        return "\n\n".join(filter(None, [f'"""{docstring}"""', imports, body])) + "\n"


def spaced(blocks: Iterable[str]) -> str:
    """With blank lines around those that have several lines."""
    runs = groupby(blocks, lambda block: "\n" in block)
    return _GAP.join((_GAP if is_long else "\n").join(run) for is_long, run in runs)


def import_lines(imports: Iterable[Statement]) -> str:
    """With one statement for each module."""
    plain, named = set[str](), dict[str, set[str]]()
    for each in imports:
        start, _, names = ast.unparse(each.node).partition(" import ")
        if names and names != ANY_NAME:
            named.setdefault(start, set()).update(names.split(", "))
        else:
            plain.add(ast.unparse(each.node))
    lines = sorted(plain)
    for start, found in sorted(named.items()):
        line = f"{start} import {', '.join(sorted(found))}"
        listed = "".join(f"    {name},\n" for name in sorted(found))
        lines.append(line if len(line) <= _WIDTH else f"{start} import (\n{listed})")
    return "\n".join(sorted(lines, key=lambda line: "__future__" not in line))


def _renamed(source: str, names: Mapping[str, str]) -> str:
    """Only the file's own names change. Locals and strings may be part of an answer's text."""
    tree = ast.parse(source)
    if isinstance(node := tree.body[0], ast.Import | ast.ImportFrom):
        (alias,) = node.names
        alias.asname = names.get(alias.asname or alias.name, alias.asname)
        return ast.unparse(node)
    lines = [line.encode() for line in source.split("\n")]
    for row, column, name in sorted(_mentions(tree, set(names)), reverse=True):
        line = lines[row - 1]
        pattern = rb"\b" + name.encode() + rb"\b"
        lines[row - 1] = line[:column] + re.sub(
            pattern, names[name].encode(), line[column:], count=1
        )
    return b"\n".join(lines).decode()


def _mentions(node: ast.AST, names: set[str]) -> Iterator[tuple[int, int, str]]:
    """The line, and the column at or after which it stands, of each of these global names."""
    match node:
        case ast.Name(name) | ast.FunctionDef(name) | ast.ClassDef(name) if name in names:
            yield node.lineno, node.col_offset, name
    hidden = _locals(node) if isinstance(node, _SCOPES) else set()
    # These parts of a scope are worked out before its own names exist.
    outside = [getattr(node, "args", None), *getattr(node, "decorator_list", [])]
    for loop in getattr(node, "generators", [])[:1]:
        yield from _mentions(loop.iter, names & hidden)
    for child in ast.iter_child_nodes(node):
        yield from _mentions(child, names if child in outside else names - hidden)


def _locals(scope: ast.AST) -> set[str]:
    found, waiting = set[str](), list(ast.iter_child_nodes(scope))
    for node in waiting:
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name):
                found.add(name)
            case ast.alias(name, asname):
                found.add(asname or name)
        if not isinstance(node, _SCOPES):
            waiting += ast.iter_child_nodes(node)
    return found
