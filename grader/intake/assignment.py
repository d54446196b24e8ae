"""All that grading needs to know about one lesson, or one plain nbgrader assignment."""

import ast
import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.errors import Unreadable
from grader.exercises.folder import Course, grading_of, source_of
from grader.exercises.lesson import Lesson, check_id, is_show
from grader.grading.release import read_solution, release, with_hidden_tests
from grader.intake.notebook import Cell, cells_of, read_notebook
from grader.results import Item


@dataclass(frozen=True)
class Original:
    """One of the instructor's cells.

    `node` and `cell` are as released. `master` still has its hidden tests. If it is an answer
    cell, `names` are what an answer to it defines.
    """

    node: Any
    cell: Cell
    master: Any
    names: frozenset[str]

    @cached_property
    def grading(self) -> dict[str, Any]:
        return grading_of(self.node)

    @property
    def id(self) -> str:
        return str(self.grading.get("grade_id", ""))

    @property
    def is_answer(self) -> bool:
        return bool(self.grading.get("solution"))

    @property
    def is_test(self) -> bool:
        return bool(self.grading.get("grade")) and not self.is_answer

    @property
    def is_show(self) -> bool:
        return is_show(self.node)


@dataclass(frozen=True)
class Scored:
    """An item, the cell that holds its grade, and the answer cells that it covers."""

    item: Item
    notebook: str
    grade_id: str
    answer_ids: tuple[str, ...]
    is_task: bool


@dataclass(frozen=True)
class Template:
    name: str
    metadata: Any
    originals: tuple[Original, ...]


class Assignment:
    def __init__(self, course: Course, id: str) -> None:
        self.course, self.id = course, id
        self.folder = course.solutions / id
        self.lesson = Lesson(course, id) if course.declarations(id) else None
        paths = [self.lesson.path] if self.lesson else sorted(self.folder.glob("[!.]*.ipynb"))
        self.templates = [self._template(path) for path in paths]
        self.scored = [each for template in self.templates for each in self._scored(template)]
        self.title = (self.lesson and title_of(self.lesson.cells)) or id

    @property
    def max_score(self) -> float:
        return sum(each.item.points for each in self.scored)

    @cached_property
    def support_files(self) -> dict[str, bytes]:
        """What lies beside the notebooks, but for a lesson's kit."""
        files = self.course.lesson_files(self.id)
        return {name: raw for name, raw in files.items() if not name.endswith(".ipynb")}

    @cached_property
    def version(self) -> str:
        """Changes with whatever the instructor can do that may change a score."""
        graded = [
            (o.master.source, o.grading.get("grade_id"), o.grading.get("points"))
            for template in self.templates
            for o in template.originals
            if o.grading or (o.cell.kind == "code" and not o.is_show)
        ]
        digest = hashlib.sha256(json.dumps(graded).encode())
        for content in self.support_files.values():
            digest.update(content)
        if self.lesson:
            names = [*self.lesson.answer_names, *self.lesson.supplied]
            digest.update((self.lesson.standalone(names) + self.course.secret()).encode())
            digest.update(Path(str(self.course.declarations(self.id))).read_bytes())
        return digest.hexdigest()

    @cached_property
    def imports(self) -> str:
        """What the lesson and its right answers import, worth doing once before any fork."""
        if not self.lesson:
            return ""
        own = [s for s in self.lesson.program if isinstance(s.node, ast.Import | ast.ImportFrom)]
        others = "\n".join(text for each in self.lesson.exercises.values() for text in each.also)
        modules = sorted(set(re.findall(r"\bfrom (scipy\.\w+) import", others)))
        return "\n".join([*(s.source for s in own), *(f"import {name}" for name in modules)])

    @cached_property
    def signatures(self) -> dict[tuple[str, str], frozenset[str]]:
        """How to recognise each (assignment, notebook) of the course, this assignment's first."""
        paths = [self.folder / f"{template.name}.ipynb" for template in self.templates]
        paths += sorted(set(self.course.solutions.glob("*/*.ipynb")) - set(paths))
        found = {}
        for path in paths:
            try:
                found[path.parent.name, path.stem] = signature(read_notebook(path.read_bytes()))
            except Unreadable:
                continue
        return found

    @cached_property
    def hallmarks(self) -> dict[tuple[str, str], frozenset[str]]:
        """What each of this assignment's notebooks has that no other assignment's has."""
        own = {which: keys for which, keys in self.signatures.items() if which[0] == self.id}
        others = [keys for which, keys in self.signatures.items() if which not in own]
        return {which: keys.difference(*others) for which, keys in own.items()}

    def _template(self, path: Path) -> Template:
        solution = read_solution(path)
        master = with_hidden_tests(path, solution)
        released = release(path, master)
        binds = [
            set().union(*(statement.binds for statement in cell.statements))
            for cell in cells_of(solution.cells)
        ]
        counts = Counter(name for names in binds for name in names)
        originals = []
        for node, cell, kept, bound in zip(
            released.cells, cells_of(released.cells), master.cells, binds, strict=True
        ):
            grading, names = grading_of(node), {name for name in bound if counts[name] == 1}
            if self.lesson and grading.get("grade_id") in self.lesson.answer_names:
                names = {grading["grade_id"]}
            names = names if grading.get("solution") else set()
            originals.append(Original(node, cell, kept, frozenset(names)))
        return Template(path.stem, released.metadata, tuple(originals))

    def _scored(self, template: Template) -> list[Scored]:
        found, section, answers = [], "", []
        for original in template.originals:
            if original.cell.kind == "markdown" and not original.is_answer:
                section = [section, *re.findall(r"(?m)^## +(.+)", original.cell.source)][-1]
            if original.is_answer or original.grading.get("task"):
                answers.append(original.id)
            if original.grading.get("grade") or original.grading.get("task"):
                name = original.id
                if self.lesson and original.is_test:
                    name = name.removesuffix(check_id(""))
                elif len(self.templates) > 1:
                    name = f"{template.name}/{name}"
                item = Item(name, float(original.grading["points"]), section, not original.is_test)
                is_task = bool(original.grading.get("task"))
                found.append(Scored(item, template.name, original.id, tuple(answers), is_task))
                answers = []
        return found


def title_of(cells: list[Any]) -> str | None:
    heading = re.match(r"# +(.+)", source_of(cells[0])) if cells else None
    return heading[1] if heading else None


def signature(cells: list[Cell]) -> frozenset[str]:
    """A notebook's ids, cell texts and defined names. Two versions of a lesson share most."""
    keys = {key for cell in cells for key in (cell.text, *cell.ids)}
    for cell in cells:
        if cell.kind == "code":
            keys.update(
                a or b for a, b in re.findall(r"(?m)^(?:def (\w+)|(\w{4,}) *=)", cell.source)
            )
    return frozenset(keys - {""})
