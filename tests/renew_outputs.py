"""Run solution notebooks in place, so that nbval has today's outputs to compare with.

`python -m tests.renew_outputs [LESSON...]`, or `make outputs`. A cell that fails stops it, and
leaves that notebook as it was.
"""

import os
import sys

import nbformat
from nbclient import NotebookClient

from grader.course.build import build_kits
from grader.files import write_whole
from grader.kit.local import GRADING
from tests.shipped import COURSE, LESSON_IDS, lesson

WIDGET = "application/vnd.jupyter.widget-view+json"


def renew(path):
    notebook = nbformat.read(path, 4)
    metadata = dict(notebook.metadata)
    client = NotebookClient(notebook, timeout=300, record_timing=False, coalesce_streams=True)
    client.execute(cwd=path.parent, env=os.environ | {GRADING: "validate"})
    # The kernel's versions, and the state and random ids of widgets, would differ on every run.
    notebook.metadata = metadata
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if WIDGET in output.get("data", ()):
            output.data[WIDGET]["model_id"] = "0" * 32
    write_whole(path, nbformat.writes(notebook) + "\n")


if __name__ == "__main__":
    build_kits(COURSE)
    for id in sys.argv[1:] or LESSON_IDS:
        renew(lesson(id).path)
        print(f"Renewed {lesson(id).path.relative_to(COURSE.root)}")
