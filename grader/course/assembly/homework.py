"""A homework's files: its notebook, its declarations, and the modules and data that they use."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from grader.course.assembly.choice import Catalogue
from grader.course.assembly.declarations import declarations_for
from grader.course.assembly.excerpts import import_lines, spaced
from grader.course.assembly.plan import Piece, Plan, answer_cells
from grader.course.assembly.prompts import loose_ends, prompt_of
from grader.course.assembly.support import Support
from grader.exercises.folder import KIT, Cell, Course, read_notebook, source_of
from grader.exercises.lesson import ASSEMBLED, EARLIER, Lesson, check_id
from grader.files import digest
from grader.kit.cells import statements

_OPENING = (
    "# {id}\n\nRun each cell with Shift+Enter, starting with the one below. Under each exercise is "
    'a check that tells you how your answer does. If you are stuck, run `hint("{first}")`, with '
    "that exercise's name, in a new cell."
)
_CLOSING = "Save the notebook, then run the last cell before you hand in."


def assemble(
    course: Course, id: str, requests: Sequence[str]
) -> tuple[Mapping[str, bytes], str, list[str]]:
    """The files of its folder, its declarations, and what the instructor should know."""
    catalogue = Catalogue(course)
    asked = catalogue.choose(requests)
    pieces = Plan(catalogue, asked).pieces
    asked = {piece.asked: piece.lesson for piece in pieces if piece.asked}
    sources = ", ".join(sorted({lesson.id for lesson in asked.values()}))
    declared, taken = declarations_for(asked, f"The exercises of {id}, copied from {sources}.")
    support = Support()
    for lesson in dict.fromkeys(piece.lesson for piece in pieces):
        own = [piece for piece in pieces if piece.lesson is lesson]
        cells = [piece.source for piece in own]
        cells += [cell for each in own if each.asked for cell in answer_cells(lesson, each.asked)]
        support.add(lesson, [each for cell in cells for each in statements(cell)])
        support.add(lesson, taken.get(lesson, []))
    files = {f"{id}.ipynb": _notebook(id, pieces, asked), **support.files()}
    return files, declared, list(_notes(pieces, asked))


def _notebook(id: str, pieces: Sequence[Piece], asked: Mapping[str, Lesson]) -> bytes:
    imports = [*statements(f"from {KIT} import check, hint, progress")]
    imports += [each for piece in pieces if piece.is_import for each in piece.statements]
    first = next(iter(asked))
    cells = [_text(_OPENING.format(id=id, first=first)), _read_only("setup", import_lines(imports))]
    body = (piece for piece in pieces if not piece.is_import)
    for name, group in groupby(body, lambda piece: piece.asked):
        if name:
            lesson = asked[name]
            cells += [*prompt_of(lesson, name), lesson.cell(name), lesson.cell(check_id(name))]
        else:
            supplied = list(group)
            source = spaced(dict.fromkeys(piece.source.strip() for piece in supplied))
            names = ", ".join(f"`{name}`" for name in _names(supplied))
            cells.append(_text(f"The next cell gives you {names}. Run it as it is."))
            cells.append(_read_only(f"supplied-{len(cells)}", source))
    cells += [_text(_CLOSING), _code("progress()", {"tags": ["show"]})]
    metadata = read_notebook(asked[first].path).get("metadata", {})
    metadata = {key: metadata[key] for key in ("kernelspec", "language_info") if key in metadata}
    notebook = {
        "cells": [_fresh(cell, digest(id, str(at))[:8]) for at, cell in enumerate(cells)],
        "metadata": metadata | {ASSEMBLED: {name: lesson.id for name, lesson in asked.items()}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def _fresh(cell: Cell, id: str) -> Cell:
    """With an id of its own, by which a hand-in is told from the lesson that it was copied from."""
    if cell["cell_type"] == "code":
        cell = cell | {"outputs": [], "execution_count": None}
    return cell | {"id": id, "source": source_of(cell).splitlines(keepends=True)}


def _text(source: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _code(source: str, metadata: Mapping[str, object]) -> Cell:
    return {"cell_type": "code", "metadata": metadata, "source": source}


def _read_only(id: str, source: str) -> Cell:
    roles = {"grade": False, "solution": False, "task": False, "locked": True}
    return _code(source, {"nbgrader": {"grade_id": id, "schema_version": 3, **roles}})


def _names(pieces: Sequence[Piece]) -> list[str]:
    return list(dict.fromkeys(name for piece in pieces for name in sorted(piece.binds)))


def _notes(pieces: Sequence[Piece], asked: Mapping[str, Lesson]) -> Iterator[str]:
    points = sum(lesson.points(name) for name, lesson in asked.items())
    yield f"Asks for: {', '.join(asked)}. Points: {points:g}."
    if imported := _names([p for p in pieces if p.is_import and EARLIER in p.source]):
        yield f"Supplied by import: {', '.join(sorted(imported))}."
    if shown := _names([piece for piece in pieces if not piece.asked and not piece.is_import]):
        yield f"Supplied in read-only cells: {', '.join(shown)}."
    ends = {name: ", ".join(loose_ends(lesson, name, asked)) for name, lesson in asked.items()}
    if any(ends.values()):
        yield "These prompts may refer to something that was left behind:"
        yield from (f"  {name} ({asked[name].id}): {end}" for name, end in ends.items() if end)
    yield "Read each prompt as a student would: its notation may be explained only in its lesson."
