"""Which cell gave each of the lesson's names its value, and which cell should have."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from inspect import ismodule
from types import FunctionType
from typing import Any

from .cells import Statement, statements
from .record import shipped

Namespace = Mapping[str, Any]


@dataclass(frozen=True)
class _Origin:
    """`cell` is the text of one of the lesson's cells."""

    cell: str
    value: Any


_origins: dict[str, _Origin] = {}


def defines(statement: Statement, name: str) -> bool:
    """Whether it is an attempt at that answer. `f = f(x)` and a mistyped call are only uses."""
    if statement.error:
        return bool(re.match(rf"\s*(def +{name}\b|{name} *=)", statement.source))
    return name in statement.binds and (statement.is_function or name not in statement.reads)


def answers_in(cell: str) -> list[str]:
    parts = statements(cell)
    return [name for name in shipped().specs if any(defines(each, name) for each in parts)]


@cache
def binds(cell: str) -> frozenset[str]:
    return frozenset().union(*(each.binds for each in statements(cell)))


@cache
def reads(cell: str) -> frozenset[str]:
    return frozenset().union(*(each.reads for each in statements(cell)))


@cache
def needs(cell: str) -> frozenset[str]:
    """The names that it takes from other cells."""
    wanted: frozenset[str] = frozenset()
    for each in reversed(statements(cell)):
        wanted = (wanted - each.binds) | (each.reads_now - (each.binds - each.replaces))
    return wanted


def is_supplied(cell: str) -> bool:
    return cell in shipped().cells and not answers_in(cell)


def maker(name: str, reader: str = "") -> str:
    """The last of the lesson's cells above `reader` that binds `name`. With none, the first."""
    cells = shipped().cells
    order = cells[: cells.index(reader)][::-1] if reader in cells else cells
    return next((cell for cell in order if name in binds(cell)), "")


def called(cell: str) -> str:
    """Words by which a student can find one of the lesson's cells."""
    if answers := answers_in(cell):
        return f"your answer cell for `{answers[0]}`"
    return f"the cell that starts `{cell.splitlines()[0][:60]}`"


def reached(names: Collection[str], namespace: Namespace) -> set[str]:
    """These names, and those that the notebook's functions among them read."""
    from .tutor.bench import names_reached

    values = (namespace.get(name) for name in names)
    own = [f for f in values if isinstance(f, FunctionType) and f.__globals__ is namespace]
    return set(names).union(*(names_reached(function, namespace) for function in own))


def tools(names: Collection[str]) -> list[str]:
    """Those that the lesson made as functions or modules."""
    known = (name for name in names if name in _origins)
    return [n for n in known if callable(value := _origins[n].value) or ismodule(value)]


def note(cell: str, ran: Collection[Statement], namespace: Namespace) -> set[str]:
    """Take in the statements that `ran` of a cell. Returns the names that they took over."""
    bound = {name for each in ran for name in each.binds if name in namespace}
    specs = shipped().specs
    answered = [
        name
        for name in specs
        if name in bound and (specs[name].kind != "code" or callable(namespace[name]))
    ]
    for home in [cell] if is_supplied(cell) else map(maker, answered):
        for name in bound & binds(home):
            _origins[name] = _Origin(home, namespace[name])
    return {name for name in _replaced(bound, namespace) if _is_used_later(name)}


def replacements(names: Collection[str], namespace: Namespace) -> Iterator[str]:
    """A line for those of `names` that the student has since given another value."""
    homes: dict[str, list[str]] = {}
    for name in _replaced(names, namespace):
        homes.setdefault(_origins[name].cell, []).append(f"`{name}`")
    for home, taken in homes.items():
        yield (
            f"A cell of yours replaced {' and '.join(taken)}, which the lesson still uses. "
            f"Run {called(home)} again, and give your own values other names."
        )


def out_of_order(cell: str, namespace: Namespace) -> Iterator[str]:
    """A line for each of the lesson's cells that this one needs to have been run more lately."""
    homes = {}
    for name in sorted(needs(cell)) if shipped().cells.count(cell) == 1 else ():
        origin, home = _origins.get(name), maker(name, cell)
        is_intact = origin and namespace.get(name) is origin.value
        # Several answer cells may make the same symbol.
        if origin and is_intact and is_supplied(home) and origin.cell not in (home, cell):
            homes[home] = name
    for home, name in homes.items():
        yield f"`{name}` holds another cell's value. Run {called(home)}, then this one again."


def _replaced(names: Collection[str], namespace: Namespace) -> list[str]:
    return sorted(
        name
        for name in names
        if name in _origins and namespace.get(name) is not _origins[name].value
        # Each derivation's cell makes its own symbols.
        if name in shipped().specs or not answers_in(_origins[name].cell)
    )


def _is_used_later(name: str) -> bool:
    home, record = _origins[name].cell, shipped()
    readers = (cell for cell in record.cells if name in reads(cell))
    # An answer may call any function, whatever the lesson's own cells do.
    return bool(tools([name])) or any(
        maker(name, cell) == home and (name in needs(cell) or name not in binds(cell))
        for cell in readers
    )
