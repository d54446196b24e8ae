"""A solution notebook together with its declarations: the source of every reference answer."""

import ast
import re
import runpy
import textwrap
from collections.abc import Iterable, Iterator
from functools import cached_property
from traceback import extract_tb

from grader.errors import UserError
from grader.exercises.declare import Exercise
from grader.exercises.folder import KIT, Cell, Course, grading_of, read_notebook, source_of
from grader.exercises.modules import Modules
from grader.kit.cells import Statement, statements

EARLIER = f"{KIT}.earlier"
# In the metadata of a lesson whose exercises are copies of other lessons'.
ASSEMBLED = "logitlab_assembled_from"
SOLUTION = re.compile(r"^( *)### BEGIN SOLUTION\n(.*?)\n *### END SOLUTION", re.M | re.S)
MARKER = re.compile(r"^ *### (BEGIN|END) SOLUTION\n?", re.M)


def is_show(cell: Cell) -> bool:
    """Whether this is one of the course's cells that only show something."""
    return "show" in cell["metadata"].get("tags", ())


def check_id(name: str) -> str:
    return f"{name}-check"


class Lesson:
    def __init__(self, course: Course, id: str) -> None:
        self.course, self.id = course, id
        self.path = course.solutions / id / f"{id}.ipynb"
        notebook = read_notebook(self.path)
        self.cells: list[Cell] = notebook["cells"]
        self.is_assembled = ASSEMBLED in notebook.get("metadata", {})
        self._by_id: dict[str | None, Cell] = {
            grading_of(cell).get("grade_id"): cell for cell in self.cells
        }

    @cached_property
    def modules(self) -> Modules:
        return Modules(self.path.parent)

    def cell(self, grade_id: str) -> Cell:
        return self._by_id[grade_id]

    @cached_property
    def _declared(self) -> dict[str, Exercise]:
        """Every exercise that the declarations bind to a name, alone or in a list."""
        path = self.course.declarations(self.id)
        try:
            with self.modules.inside():
                values = runpy.run_path(str(path), {"EXERCISES": ()}).values()
        except Exception as error:
            lines = [f.lineno for f in extract_tb(error.__traceback__) if f.filename == str(path)]
            where = f"{path}, line {lines[-1]}," if lines else path
            raise UserError(f"{where} cannot be loaded: {error!r}") from error
        listed = (each for value in values if isinstance(value, list | tuple) for each in value)
        return {each.name: each for each in (*values, *listed) if isinstance(each, Exercise)}

    @property
    def dropped(self) -> set[str]:
        """Those that are declared, but whose cells were taken out of the notebook."""
        return self._declared.keys() - self.exercises.keys()

    @cached_property
    def exercises(self) -> dict[str, Exercise]:
        """In the notebook's order."""
        path, declared = self.course.declarations(self.id), self._declared
        for name in self.answer_names:
            if name not in declared:
                raise UserError(f"{self.path.name} has an exercise `{name}` that {path} lacks.")
            if name not in self._by_id:
                raise UserError(f"{self.path.name} has a check for `{name}` but no answer cell.")
        return {name: declared[name] for name in self.answer_names}

    @cached_property
    def answer_names(self) -> list[str]:
        tests = [grading_of(cell) for cell in self.cells if cell["cell_type"] == "code"]
        ids = [test["grade_id"] for test in tests if test.get("grade") and not test.get("solution")]
        if odd := [id for id in ids if not id.endswith(check_id(""))]:
            raise UserError(
                f"{self.path.name}: the test cell `{odd[0]}` belongs to no declared exercise. "
                f"Its id should be `{check_id('<exercise>')}`."
            )
        return [id.removesuffix(check_id("")) for id in ids]

    def points(self, name: str) -> float:
        return float(grading_of(self._by_id[check_id(name)])["points"])

    def prerequisites(self, name: str) -> list[str]:
        """Every earlier exercise that `name` may build on, directly or through another."""
        found, earlier = set(self.exercises[name].needs), self.answer_names
        earlier = earlier[: earlier.index(name)]
        for other in reversed(earlier):
            if other in found:
                found.update(self.exercises[other].needs)
        return [other for other in earlier if other in found]

    def reference(self, name: str) -> str:
        """The reference answer, spelled as a mistake is: a body, or a right-hand side."""
        region = SOLUTION.search(source_of(self._by_id[name]))
        if region is None:
            raise UserError(f"{self.path.name}: `{name}` has no ### BEGIN SOLUTION region.")
        text = textwrap.dedent(region[2])
        return text if region[1] else text.removeprefix(f"{name} = ")

    def answer_cell(self, name: str, spelling: str) -> str:
        """The answer cell as a student who wrote `spelling` would leave it."""

        def fill(region: re.Match[str]) -> str:
            text = textwrap.dedent(spelling).strip()
            return textwrap.indent(text, region[1]) if region[1] else f"{name} = {text}"

        return SOLUTION.sub(fill, source_of(self._by_id[name]), count=1)

    @cached_property
    def working_cells(self) -> list[Cell]:
        """All code cells but the tests and those that only show."""
        code = [cell for cell in self.cells if cell["cell_type"] == "code"]
        return [cell for cell in code if not is_show(cell) and not grading_of(cell).get("grade")]

    @cached_property
    def program(self) -> list[Statement]:
        return [each for cell in self.working_cells for each in statements(source_of(cell))]

    @cached_property
    def waits(self) -> dict[str, tuple[str, ...]]:
        """The names that the lesson's own cells bind by using answers, with those answers."""
        answers = {name: {name} for name in self.answer_names}
        uses, waits = dict(answers), {}
        for statement in self.program:
            if statement.binds.isdisjoint(answers):
                used = {answer for name in statement.reads for answer in uses.get(name, ())}
                for name in sorted(statement.binds) if used else ():
                    uses[name] = used
                    waits[name] = tuple(answer for answer in answers if answer in used)
        return waits

    @cached_property
    def supplied(self) -> list[str]:
        """The answers from earlier lessons that this one imports."""
        return [name for statement in self.program for name in _from_earlier(statement)]

    def standalone(self, names: Iterable[str]) -> str:
        """Source that defines `names` as the solution does, and needs only libraries."""
        return "\n\n".join(dict.fromkeys(self._sources(names))) + "\n"

    def built_on(self, name: str) -> set[str]:
        """Every name that the reference for `name` brings with it."""
        return {each for part in needed_for([name], self._flat_program) for each in part.binds}

    def _sources(self, names: Iterable[str]) -> Iterator[str]:
        for statement in needed_for(names, self._flat_program):
            if supplied := _from_earlier(statement):
                yield from self.owner(supplied[0])._sources(supplied)
            else:
                yield MARKER.sub("", statement.source)

    @cached_property
    def _flat_program(self) -> list[Statement]:
        """The program with one import for each supplied name, so that each can be left out."""
        return [
            each
            for statement in self.program
            for each in [
                statements(f"from {EARLIER} import {name}")[0] for name in _from_earlier(statement)
            ]
            or [statement]
        ]

    @cached_property
    def _others(self) -> list["Lesson"]:
        """Where to look for a supplied answer: originals before copies, and the nearest first."""
        ids = [id for id in self.course.lesson_ids() if self.course.find_declarations(id)]
        ids = [*(id for id in reversed(ids) if id < self.id), *(id for id in ids if id > self.id)]
        return sorted((Lesson(self.course, id) for id in ids), key=lambda each: each.is_assembled)

    def owner(self, name: str) -> "Lesson":
        for lesson in self._others:
            if name in lesson._by_id:
                return lesson
        raise UserError(f"{self.path.name} imports `{name}`, which no other lesson defines.")


def needed_for(names: Iterable[str], program: list[Statement]) -> list[Statement]:
    """A solution runs from top to bottom, so this needs none of the care that a student's does."""
    wanted, chosen = set(names), []
    for statement in reversed(program):
        if statement.binds & wanted:
            wanted = (wanted - statement.binds) | statement.reads
            chosen.append(statement)
    return chosen[::-1]


def _from_earlier(statement: Statement) -> list[str]:
    node = statement.node
    is_ours = isinstance(node, ast.ImportFrom) and node.module == EARLIER
    return sorted(statement.binds) if is_ours else []
