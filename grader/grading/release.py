"""The student's version of a solution notebook, made by nbgrader's own preprocessors."""

from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors
from nbgrader.nbgraderformat import ValidationError

from grader.errors import UserError
from grader.exercises.lesson import SOLUTION, check_id, grading_of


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


_STAGES = (
    preprocessors.LockCells,
    ClearAnswers,
    preprocessors.ClearOutput,
    preprocessors.CheckCellMetadata,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    preprocessors.ComputeChecksums,
)


def read_solution(path: Path) -> Any:
    try:
        notebook = nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
    except (OSError, ValueError, ValidationError) as error:
        raise UserError(f"{path} cannot be read as a notebook: {error}") from error
    if any(
        "### AUTOTEST" in cell.source or "HASHED AUTOTEST" in cell.source for cell in notebook.cells
    ):
        raise UserError(
            f"{path} uses AUTOTEST, which is not supported. Write the tests as asserts."
        )
    return notebook


def release(path: Path) -> Any:
    notebook = read_solution(path)
    try:
        for stage in _STAGES:
            notebook, _ = stage().preprocess(notebook, {})
    except (RuntimeError, ValueError, ValidationError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"{path} cannot be released: {cause}") from error
    return notebook
