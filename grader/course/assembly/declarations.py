"""One file of declarations from those of several lessons."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields

from grader.course.assembly.excerpts import Joined, excerpt, program_of
from grader.errors import UserError
from grader.exercises import declare
from grader.exercises.lesson import Lesson
from grader.kit.cells import Statement, root_name

_PLACEHOLDER = "IN_NOTEBOOK"
_FIELDS = "|".join(field.name for field in fields(declare.Code))


def declarations_for(
    asked: Mapping[str, Lesson], docstring: str
) -> tuple[str, dict[Lesson, list[Statement]]]:
    """The text, and the statements that were taken from each lesson's."""
    taken, in_notebook = {}, set[str]()
    for lesson in dict.fromkeys(asked.values()):
        taken[lesson], mentioned = _excerpt(lesson, [n for n in asked if asked[n] is lesson])
        in_notebook |= mentioned
    joined = Joined(asked)
    for lesson, part in taken.items():
        own = {n for each in part for n in each.binds if n in lesson.exercises and _declares(each)}
        joined.add(part, own - {name for name in asked if asked[name] is not lesson})
    if missing := sorted(in_notebook - joined.names):
        joined.add(program_of(f"from {declare.__name__} import {_PLACEHOLDER}"))
    return joined.text(docstring, *(f"{name} = {_PLACEHOLDER}" for name in missing)), taken


def _excerpt(lesson: Lesson, names: list[str]) -> tuple[list[Statement], set[str]]:
    """The statements that declare these, and the notebook's names that their answers mention."""
    path = lesson.course.exercises / f"lesson_{lesson.id}.py"
    text = path.read_text("utf-8-sig")
    program = [each for statement in program_of(text) for each in _unlisted(statement)]
    declared = {_declares(each): each for each in program}
    if lost := [name for name in names if name not in declared]:
        raise UserError(
            f"`{lost[0]}` cannot be copied from {path}. Declare it in a statement of its own, "
            f'such as `{lost[0]} = Code("{lost[0]}", ...)`.'
        )
    # In a function, an exercise's name means the student's answer, unless a field of it is read.
    in_notebook = {
        name
        for each in program
        for name in each.binds
        if _PLACEHOLDER in each.reads
        or (name == _declares(each) in lesson.dropped | lesson.exercises.keys())
        if not re.search(rf"\b{name}\.({_FIELDS})\b", text)
    }
    part = excerpt(program, [declared[name] for name in names], in_notebook)
    return part, in_notebook & {name for each in part for name in each.reads_when_called}


def _declares(statement: Statement) -> str:
    node = statement.node
    return _name_in(node.value) if isinstance(node, ast.Assign | ast.AnnAssign) else ""


def _name_in(node: ast.expr | None) -> str:
    """The name that a call such as `Code("name", ...)` gives."""
    if isinstance(node, ast.Call) and root_name(node) not in ("Mistake", "Part", "Given"):
        for first in [
            *node.args[:1],
            *(each.value for each in node.keywords if each.arg == "name"),
        ]:
            if isinstance(first, ast.Constant) and str(first.value).isidentifier():
                return str(first.value)
    return ""


def _unlisted(statement: Statement) -> Iterator[Statement]:
    """Exercises that are declared inside a list get a statement each."""
    value = getattr(ast.parse(statement.source).body[0], "value", None)
    for each in getattr(value, "elts", []):
        if root_name(each) in ("Code", "Derivation", "Question") and (name := _name_in(each)):
            yield from program_of(f"{name} = {ast.get_source_segment(statement.source, each)}")
    yield statement
