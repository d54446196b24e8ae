"""The student's version of a solution notebook, made by nbgrader's own preprocessors."""

import json
import re
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors
from nbgrader.nbgraderformat import ValidationError

from grader.errors import UserError
from grader.exercises.folder import Cell, grading_of, read_notebook, source_of
from grader.exercises.lesson import SOLUTION, check_id

# Each marker, with the metadata that its cell needs and the panel's name for that.
_TYPES = {
    "BEGIN SOLUTION": ("solution", '"Autograded answer" or "Manually graded answer"'),
    "BEGIN HIDDEN TESTS": ("grade", '"Autograded tests"'),
}


class ClearAnswers(preprocessors.ClearSolutions):
    """Leaves `name = ...` for a derivation or question: raising there would only be noise."""

    def preprocess(self, nb: Any, resources: Any) -> Any:
        self.ids = {grading_of(cell).get("grade_id") for cell in nb.cells}
        return super().preprocess(nb, resources)

    def preprocess_cell(self, cell: Any, resources: Any, cell_index: int) -> Any:
        name, region = grading_of(cell).get("grade_id", ""), SOLUTION.search(cell.source)
        if check_id(name) in self.ids and region and not region[1]:
            cell.source = SOLUTION.sub(
                f"{name} = ...  # YOUR ANSWER in place of the dots", cell.source
            )
            return cell, resources
        return super().preprocess_cell(cell, resources, cell_index)


def cell_name(index: int, cell: Cell) -> str:
    name = grading_of(cell).get("grade_id") or source_of(cell).strip().partition("\n")[0][:60]
    return f"cell {index + 1} (`{name}`)"


def _require_types(path: Path, notebook: Any) -> None:
    """nbgrader refuses these too, but does not say which cell."""
    for index, cell in enumerate(notebook.cells):
        for marker, (flag, kind) in _TYPES.items():
            if marker in cell.source and not grading_of(cell).get(flag):
                raise UserError(
                    f"{path} cannot be released: {cell_name(index, cell)} has `{marker}`, so its "
                    f"type has to be {kind}. Set that in the Create Assignment panel."
                )


def _apply(path: Path, notebook: Any, *stages: Any) -> Any:
    try:
        for stage in (*stages, preprocessors.ComputeChecksums):
            notebook, _ = stage().preprocess(notebook, {})
    except (RuntimeError, ValueError, ValidationError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"{path} cannot be released: {cause}") from error
    return notebook


def with_hidden_tests(path: Path, solution: Any) -> Any:
    """The solution less its answers: the stage that nbgrader keeps in the gradebook."""
    _require_types(path, solution)
    stages = (preprocessors.LockCells, ClearAnswers, preprocessors.ClearOutput)
    return _apply(path, deepcopy(solution), *stages, preprocessors.CheckCellMetadata)


def release(path: Path, master: Any) -> Any:
    """What students get, from the result of `with_hidden_tests`."""
    return _apply(
        path, deepcopy(master), preprocessors.ClearHiddenTests, preprocessors.ClearMarkScheme
    )


def released_text(path: Path) -> str:
    return str(nbformat.writes(release(path, with_hidden_tests(path, read_solution(path))))) + "\n"


def read_solution(path: Path) -> Any:
    try:
        notebook = nbformat.reads(json.dumps(read_notebook(path)), as_version=4)
    except (ValueError, AttributeError, ValidationError) as error:
        raise UserError(f"{path} cannot be read as a notebook: {error}") from error
    if any(re.search(r"### (HASHED )?AUTOTEST", cell.source) for cell in notebook.cells):
        raise UserError(
            f"{path} uses AUTOTEST, which is not supported. Write its tests as asserts."
        )
    return notebook
