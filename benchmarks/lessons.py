"""What a student waits for, in a real kernel: python -m benchmarks.lessons [LESSON ...]"""

import sys
import time
from datetime import datetime
from typing import Any

import nbformat
from nbclient import NotebookClient

from grader.exercises.folder import Course, grading_of
from grader.exercises.lesson import Lesson, check_id
from grader.intake.assignment import Assignment

_LIBRARIES = """import ipywidgets, numpy, scipy.special, sympy
import matplotlib.figure, matplotlib.backends.backend_agg"""
# The slowest slider's median over five positions, none of them its present one.
_REDRAW = """
import gc, statistics, time, ipywidgets
def _move(slider, share):
    value = slider.min + share * (slider.max - slider.min)
    began = time.perf_counter()
    slider.value = 10**value if isinstance(slider, ipywidgets.FloatLogSlider) else value
    return time.perf_counter() - began
_kinds = (ipywidgets.FloatSlider, ipywidgets.FloatLogSlider, ipywidgets.IntSlider)
_sliders = [each for each in gc.get_objects() if type(each) in _kinds]
max(statistics.median(_move(each, s) for s in (0.1, 0.9, 0.3, 0.7, 1)) for each in _sliders)
"""


def _milliseconds(cell: Any) -> float:
    times = cell.metadata.execution
    began, ended = (times[key] for key in ("iopub.execute_input", "shell.execute_reply"))
    return (datetime.fromisoformat(ended) - datetime.fromisoformat(began)).total_seconds() * 1000


def measure(course: Course, lesson: Lesson) -> str:
    notebook = nbformat.read(lesson.path, 4)
    (template,) = Assignment(course, lesson.id).templates
    for cell, original in zip(notebook.cells, template.originals, strict=True):
        if original.is_test:
            cell.source = original.cell.source
    notebook.cells.insert(0, nbformat.v4.new_code_cell(_LIBRARIES))
    notebook.cells.append(redraw := nbformat.v4.new_code_cell(_REDRAW))
    began = time.perf_counter()
    NotebookClient(notebook).execute(cwd=lesson.path.parent)
    whole = time.perf_counter() - began - _milliseconds(redraw) / 1000
    cells = {grading_of(cell).get("grade_id"): cell for cell in notebook.cells}
    waits = [_milliseconds(cells["setup"])]
    for kind in ("code", "derivation"):
        names = [name for name, exercise in lesson.exercises.items() if exercise.kind == kind]
        waits.append(max(_milliseconds(cells[check_id(name)]) for name in names))
    waits.append(1000 * float(redraw.outputs[-1].data["text/plain"]))
    return f"| {lesson.id} | {whole:.1f} s | {' | '.join(f'{each:.0f} ms' for each in waits)} |"


def main() -> None:
    course = Course.shipped()
    print("| Lesson | Run All | Setup cell | Code check | Derivation check | Redraw |")
    print("|---" * 6 + "|")
    for id in map(course.resolve, sys.argv[1:] or course.lesson_ids()):
        print(measure(course, Lesson(course, id)), flush=True)


if __name__ == "__main__":
    main()
