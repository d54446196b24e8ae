"""What a lesson's released files hold that should have stayed with the instructor."""

import inspect
import io
import json
import re
import runpy
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any

from grader.exercises.folder import KIT, Cell, Course, grading_of, read_notebook, source_of
from grader.exercises.lesson import Lesson
from grader.exercises.recording import record_with_hidden
from grader.kit.cells import statements
from grader.kit.judge import is_right
from grader.kit.observe import observe
from grader.kit.spec import Spec

_REGION = re.compile(rb"BEGIN (SOLUTION|HIDDEN TESTS)|# ?(?i:begin (solution|hidden tests))")
# A written answer needs no markers, so a renamed notebook is also known by its metadata.
_ANSWER_CELL = re.compile(rb'"nbgrader":\s*\{[^{}]*"solution":\s*true')
# As a label, and not in a sentence such as "why does the model answer 0.5?".
_FOR_MARKERS = re.compile(
    r"(?:^[ #>*_-]*|\*\*|\b(?=(?:model answer|rubric)[*_]*:))(model answer|rubric)(?![a-z])",
    re.IGNORECASE | re.MULTILINE,
)


def leaks(course: Course, lesson: str, released: Mapping[str, bytes]) -> Iterator[str]:
    """Found by reading alone, so it suits plain assignments too. `released` is less the kit."""
    from grader.grading.release import cell_name

    notebooks = [name for name in released if name.endswith(".ipynb")]
    yield from _copies(course, lesson, notebooks)
    for name, raw in released.items():
        if name in notebooks:
            for index, cell in enumerate(json.loads(raw)["cells"]):
                for fault in _of_cell(cell, course.root):
                    yield f"{name}, {cell_name(index, cell)}: {fault}"
        elif any(_REGION.search(each) or _ANSWER_CELL.search(each) for each in _contents(raw)):
            yield (
                f"{name} holds solutions or hidden tests, and students get every file in this "
                "folder. Move it out."
            )


def _contents(raw: bytes) -> Iterator[bytes]:
    """A file, and the files in it if it is a zip that can be opened."""
    yield raw
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(raw)) as archive:
        yield from map(archive.read, archive.namelist())


def _copies(course: Course, lesson: str, notebooks: list[str]) -> Iterator[str]:
    def answers(name: str) -> dict[str, str]:
        cells = read_notebook(course.solutions / lesson / name)["cells"]
        return {g["grade_id"]: source_of(c) for c in cells if (g := grading_of(c)).get("solution")}

    originals_first = sorted(notebooks, key=lambda name: (name != f"{lesson}.ipynb", len(name)))
    for original, other in combinations(originals_first, 2):
        ours, theirs = answers(original), answers(other)
        # The notebooks of a plain assignment may each have a `q1` of their own.
        if ours.keys() & theirs.keys() and (
            course.find_declarations(lesson) or ours == theirs or re.search(r"-Copy\d+\.", other)
        ):
            yield f"{other} is a copy of {original}, and students would get both. Move it out."


def _of_cell(cell: Cell, root: Path) -> Iterator[str]:
    text = source_of(cell)
    has_type = any(map(grading_of(cell).get, ("solution", "grade", "locked", "task")))
    if region := _REGION.search(text.encode()):
        marker = (region[1] or region[2]).decode().upper()
        yield f"students would get its region. Write the marker as `### BEGIN {marker}`."
    if cell["cell_type"] == "code":
        spellings = "|".join(map(re.escape, {str(root), root.as_posix(), repr(str(root))[1:-1]}))
        if path := re.search(rf"""(?<![\w.~])(?:{spellings})(?![\w.-])[^"'\n]*""", text):
            yield (
                f"students will not have {path[0]}. Keep the file in the lesson's folder, and "
                "give its path from there, such as `data/table.csv`."
            )
    elif not has_type and (label := _FOR_MARKERS.search(text)):
        yield (
            f'it says "{label[1]}" and has no type, so students would get it as it is. In the '
            'Create Assignment panel, make it "Manually graded answer", or "Read-only" if they '
            "are meant to read it."
        )


def answers_in_modules(lesson: Lesson, released: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """A released module that defines an answer's name, or a function that does its whole job."""
    modules = {
        name: raw.decode(errors="replace")
        for name, raw in released.items()
        if name.endswith(".py") and (not name.startswith(f"{KIT}/") or name.endswith("/earlier.py"))
    }
    for file, text in modules.items():
        defined = {n for s in statements(text) if not s.is_import for n in s.binds}
        found = _functions(lesson, file) if not file.startswith(KIT) else {}
        for name in lesson.exercises:
            spec = record_with_hidden(lesson, name, "proof") if found else None
            twins = [other for other, function in found.items() if spec and _does(spec, function)]
            if (name in defined and name not in found) or twins:
                how = "".join(f", as `{twin}`" for twin in twins[:1])
                yield name, f"students would get its answer in {file}{how}."


def _functions(lesson: Lesson, file: str) -> dict[str, Any]:
    module = f"{KIT}.{file.removesuffix('.py').removesuffix('/__init__').replace('/', '.')}"
    # One that cannot be loaded is reported by the cell that imports it.
    with lesson.modules.inside(), suppress(Exception, SystemExit):
        names = runpy.run_path(file, {"__package__": module.rpartition(".")[0]}, module)
        return {n: f for n, f in names.items() if inspect.isfunction(f) and f.__module__ == module}
    return {}


def _does(spec: Spec, function: Any) -> bool:
    if spec.kind != "code" or len(inspect.signature(function).parameters) != len(spec.names):
        return False
    # A figure is drawn for its effect, and is slow to draw on every case.
    if not {"figure", "live", "plt"}.isdisjoint(function.__code__.co_names):
        return False
    return is_right(spec, observe({spec.name: function}, spec.name, "code", spec.cases))
