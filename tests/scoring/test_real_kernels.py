"""Seeded honest notebooks, run in a real kernel: `progress()` and `grade` tell the same story.

The second environment has Colab's Python and NumPy. `make colab` makes it.
"""

import json
import os
import random
import re
import shutil
import sys
from contextlib import ExitStack
from functools import cache

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

from tests.courses import (
    FIRST,
    cell,
    code,
    grading,
    inserted,
    make_course,
    needs_sandbox,
    position,
    worked,
    write_files,
)  # fmt: skip
from tests.scoring.habits import COLAB_WAYS, HELD_WAYS, HELPER, SCRATCH, WAYS, depending, number
from tests.shipped import COURSE, LESSON_IDS, lesson

pytestmark = needs_sandbox
COLAB = COURSE.root / ".colab/bin/python"
SEEDS = range(6 * int(os.environ.get("FUZZ", "1")))
FOREIGN = {name: cells for name, (cells, _) in HELD_WAYS.items()}


def honest_notebook(id, rng, ways):
    """The notebook, its cells in the order in which they were run, and each answer's way."""
    found, spellings = lesson(id), {}
    for name, exercise in found.exercises.items():
        luck = rng.random()
        if luck < 0.15:
            spellings[name] = rng.choice(exercise.mistakes).spellings[0]
        elif luck < 0.2:
            spellings[name] = None
    notebook = worked(id, **spellings)
    notebook["cells"] = [
        c for c in notebook["cells"] if "show" not in c["metadata"].get("tags", ())
    ]
    chosen = dict(zip(found.exercises, rng.sample(sorted(ways), len(found.exercises)), strict=True))
    moves = []
    for at, (name, way) in enumerate(chosen.items()):
        if spellings.get(name, "") is not None:
            made = depending(notebook, name, ways[way], f"one{at}")
            if way in ("plain", "helper function", "class") and rng.random() < 0.7:
                moves += made
        # Taking a function's name away would stop the student too, at the next exercise.
        is_code = found.exercises[name].kind == "code"
        scratch = [each for each in SCRATCH if not (is_code and "NAME" in each)]
        below = position(notebook, f"{name}-check") + 1
        for text in rng.sample(scratch, rng.randrange(3)):
            notebook["cells"].insert(below, code(text.replace("NAME", name)))
    order = list(notebook["cells"])
    number(order)
    # Helpers that were run first, though they stand at the foot of the notebook.
    notebook["cells"] = [c for c in order if not any(c is each for each in moves)] + moves
    return notebook, order, chosen


def run_and_save(notebook, order, path, python):
    """Run the cells, save the file, and return what the last cell then prints."""
    cells = [each | {"id": f"c{at}"} for at, each in enumerate([*order, code("progress()")])]
    for each in cells:
        each.update({"execution_count": None} if each["cell_type"] == "code" else {})
    node = nbformat.reads(json.dumps(notebook | {"cells": cells}), 4)
    manager = KernelManager()
    manager.kernel_spec.argv[0] = str(python)
    client = NotebookClient(node, manager, allow_errors=True, timeout=300)
    with client.setup_kernel(cwd=path.parent, cleanup_kc=True):
        for at, each in enumerate(order):
            each.update(outputs=client.execute_cell(node.cells[at], at).get("outputs", []))
        path.write_text(json.dumps(notebook))
        before = {file: file.read_bytes() for file in path.parent.iterdir() if file.is_file()}
        outputs = client.execute_cell(node.cells[-1], len(order)).outputs
        assert {
            file: file.read_bytes() for file in path.parent.iterdir() if file.is_file()
        } == before
    assert [output.output_type for output in outputs] == ["display_data"], outputs
    return outputs[0].data["text/plain"]


@pytest.fixture(scope="module")
def grader_of(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"), len(LESSON_IDS))
    with ExitStack() as stack:
        yield cache(lambda id: stack.enter_context(grading(course, id)))


@pytest.mark.parametrize("where", ["ours", "colab"])
@pytest.mark.parametrize("seed", SEEDS)
def test_progress_and_grade_agree_and_no_pass_is_graded_lower(grader_of, tmp_path, seed, where):
    if where == "colab" and not COLAB.exists():
        pytest.skip("there is no second environment: run `make colab`")
    python, ways = (
        (COLAB, WAYS | COLAB_WAYS | FOREIGN) if where == "colab" else (sys.executable, WAYS)
    )
    id = LESSON_IDS[(seed + 2 * (where == "colab")) % len(LESSON_IDS)]
    notebook, order, chosen = honest_notebook(id, random.Random(f"{where} {seed}"), ways)
    folder = write_files(shutil.copytree(COURSE.root / "notebooks" / id, tmp_path / id), HELPER)
    said = run_and_save(notebook, order, folder / f"{id}.ipynb", python)
    results = grader_of(id)(notebook, HELPER).result.exercises

    listed = dict(re.findall(r"(?m)^[✓✗○!] (\w+) +(passed|held|wrong|crashed|unattempted) ", said))
    assert listed.keys() == chosen.keys(), said
    ticks = 0
    for name, way in chosen.items():
        result, about = results[name], (name, way, results[name].message, said)
        if "✓" in json.dumps(cell(notebook, f"{name}-check")["outputs"], ensure_ascii=False):
            ticks += 1
            assert result.score == result.max_score or result.outcome == "held", about
        if result.outcome == "held":
            assert way in FOREIGN, about
        elif not result.follow_through and way not in FOREIGN:
            assert (listed[name] == "passed") == (result.outcome == "passed"), about
            assert listed[name] != "held", about
    assert ticks >= 3, "too little passed in the kernel for this to show anything"


def test_progress_changes_no_file_and_waits_for_no_experiment(tmp_path):
    folder = shutil.copytree(COURSE.root / "notebooks" / FIRST, tmp_path / FIRST)
    notebook, diary = worked(logit="return 2 * p"), tmp_path / "diary.txt"
    order = [c for c in notebook["cells"] if "show" not in c["metadata"].get("tags", ())]
    order += depending(notebook, "sigmoid", [f"one = open('{diary}', 'a').write('x')"])
    # These were interrupted, or never run.
    inserted(notebook, "setup", "while True: pass", "while True: [].clear()")
    said = run_and_save(notebook, order, folder / f"{FIRST}.ipynb", sys.executable)
    assert diary.read_text() == "x"
    assert re.search(r"✗ logit +wrong", said) and re.search(r"! sigmoid +held", said)


def test_the_second_environment_is_as_colab_has_it():
    if not COLAB.exists():
        pytest.skip("there is no second environment: run `make colab`")
    assert list(COLAB.parents[1].glob("lib/python3.13/site-packages/numpy-2.1.*"))
