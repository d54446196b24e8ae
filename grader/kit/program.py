"""A notebook as steps, with the names that each step uses and affects."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from .cells import ANY_NAME, ITS_ARGUMENTS, Statement, root_name

SHOWING = frozenset({"print", "display", "help", "check", "hint", "progress", "plt", "plots"})
_EARLIER_RESULTS = ("_", "__", "___")
_NUMBERED_RESULT = re.compile(r"\b(?:Out|_oh)\[(\d+)\]")

# For each name, the statements whose functions its value may hold.
Carried = Mapping[str, frozenset[Statement]]


@dataclass(frozen=True)
class CodeCell:
    """`count` is its number in the student's session. `checked` were checked just below it."""

    statements: Sequence[Statement]
    own: bool = True
    count: int | None = None
    checked: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Step:
    """A statement in its place. `uses` and `affects` include what the functions that it calls do.

    They hold names, and the paths of files. `result` is None unless its value is its cell's
    result; it is then the cell's count, or 0 if that is not known.
    """

    at: int
    cell: int
    statement: Statement
    own: bool
    uses: frozenset[str]
    affects: frozenset[str]
    result: int | None


@dataclass(frozen=True)
class Moment:
    """The point just before step number `at`, and the names that an answer can reach there."""

    at: int
    reach: frozenset[str]


class Program:
    """`answers` are the exercises' names, and `helpers` the files handed in beside the notebook.

    `moments` has the points at which each answer was checked, and last the end. `checks` has
    the first point at which the lesson itself checks it.
    """

    def __init__(
        self, cells: Sequence[CodeCell], answers: Collection[str], helpers: Collection[str] = ()
    ) -> None:
        self.answers, self.helpers = frozenset(answers), set(helpers)
        self.steps: list[Step] = []
        self.moments: dict[str, list[Moment]] = defaultdict(list)
        self.checks: dict[str, int] = {}
        self.modules: set[str] = set()
        self._carried: dict[str, frozenset[Statement]] = {}
        self._results: list[int] = []
        own = [each for cell in cells if cell.own for each in cell.statements]
        self.helpers.update(*(s.effects.files for s in own if s.effects.magics))
        worked = {n for s in own if not s.is_stub for n in s.binds - self.from_a_library(s)}
        bound: set[str] = set()
        for index, cell in enumerate(cells):
            for whole in cell.statements:
                if whole.is_stub and whole.binds & worked:
                    continue
                is_result = whole is cell.statements[-1] and isinstance(whole.node, ast.Expr)
                for statement in whole.parts if cell.own else (whole,):
                    self._add(index, statement, cell.own, (cell.count or 0) if is_result else None)
                bound |= whole.binds
                self._note(_checked_by(whole))
            for name in cell.checked:
                if name in bound:
                    self.checks.setdefault(name, len(self.steps))
                self._note(name)
        for name in answers:
            self._note(name)

    def from_a_library(self, statement: Statement) -> frozenset[str]:
        """The names that it takes, unchanged, from a module that is not the student's own."""
        is_helper = any(f"{name}.py" in self.helpers for name in statement.effects.imports)
        return frozenset() if is_helper else statement.borrows

    def reach(self, names: Iterable[str]) -> frozenset[str]:
        """These names, and all that is read by calling what they now hold."""
        return _follow(names, self._carried)[0]

    def _note(self, name: str) -> None:
        if name in self.answers:
            self.moments[name].append(Moment(len(self.steps), self.reach([name])))

    def _add(self, cell: int, statement: Statement, own: bool, result: int | None) -> None:
        at, effects = len(self.steps), statement.own_effects
        self.modules -= statement.binds
        if statement.is_import:
            self.modules |= statement.binds
        is_called = not statement.is_plain_function
        uses = self.reach(statement.reads_now | _files_read(statement) if is_called else ())
        uses |= statement.reads_now | effects.changes | self._results_read(statement)
        affects = effects.changes | effects.files | effects.told
        # What an answer does to the notebook is for its own records, and nothing is built on it.
        calls = _follow(statement.reads_now - self.answers, self._carried, self.answers)[1]
        for function in (*calls, statement) if is_called and statement.effects.called else ():
            affects |= function.changes_when_called | function.effects.files
        if ITS_ARGUMENTS in affects:
            affects |= statement.reads_now - self._carried.keys()
        # `np.save(...)` leaves NumPy as it was.
        affects = (affects - self.modules - {ITS_ARGUMENTS}) | effects.changes | statement.binds
        self._carry(statement, affects)
        value = getattr(statement.node, "value", statement.node)
        if result is not None and root_name(value) not in SHOWING:
            affects |= {f"_{result}", f"result {at}"}
            self._results.append(at)
        self.steps.append(Step(at, cell, statement, own, uses, frozenset(affects), result))

    def _results_read(self, statement: Statement) -> set[str]:
        names = statement.reads - statement.binds
        depth = max((len(name) for name in _EARLIER_RESULTS if name in names), default=0)
        found = {f"result {at}" for at in self._results[-depth:]} if depth else set()
        return found | {f"_{count}" for count in _NUMBERED_RESULT.findall(statement.source)}

    def _carry(self, statement: Statement, affects: set[str]) -> None:
        brought = frozenset().union(*(self._carried.get(n, ()) for n in statement.reads_now))
        if statement.reads_when_called or statement.is_function or statement.changes_when_called:
            brought |= {statement}
        for name in affects - {ANY_NAME}:
            kept = () if name in statement.replaces else self._carried.get(name, ())
            if held := brought.union(kept):
                self._carried[name] = held
            else:
                self._carried.pop(name, None)


def _files_read(statement: Statement) -> set[str]:
    return statement.effects.files | {f"{name}.py" for name in statement.effects.imports}


def _follow(
    names: Iterable[str], carried: Carried, but: Collection[str] = ()
) -> tuple[frozenset[str], set[Statement]]:
    """The names and the functions that are reached by calling `names`, short of those in `but`."""
    waiting, functions = list(names), set[Statement]()
    reached = set(waiting)
    for name in waiting:
        for function in carried.get(name, frozenset()) - functions:
            if function.binds.isdisjoint(but):
                functions.add(function)
                fresh = (function.reads_when_called | _files_read(function)) - reached
                reached |= fresh
                waiting += fresh
    return frozenset(reached), functions


def _checked_by(statement: Statement) -> str:
    match statement.node:
        case ast.Expr(ast.Call(ast.Name("check"), [ast.Name(name) | ast.Constant(str(name))])):
            return name
    return ""
