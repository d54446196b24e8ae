"""Released lessons, run in a kernel that cannot import our package."""

import json
import re
import shutil
import zipfile

import nbformat
import pytest
from nbclient import NotebookClient

from grader.course.handout import write_handout
from grader.exercises.folder import source_of
from grader.exercises.recording import record
from grader.files import files_under
from grader.kit import record as stored
from tests.courses import (
    FILE,
    FIRST,
    cell,
    code,
    grading,
    inserted,
    make_course,
    needs_sandbox,
    position,
    raw,
    worked,
)  # fmt: skip
from tests.shipped import COURSE, LESSON_IDS, lesson

each_lesson = pytest.mark.parametrize("id", LESSON_IDS)


def execute(notebook, folder, absent=("grader", "nbgrader", "sklearn", "statsmodels")):
    block = code(f"import sys; sys.modules.update(dict.fromkeys({absent!r}))")
    cells = [each | {"id": f"c{n}"} for n, each in enumerate([block, *notebook["cells"]])]
    cells = [
        each | {"execution_count": None} if each["cell_type"] == "code" else each for each in cells
    ]
    node = nbformat.reads(json.dumps(notebook | {"cells": cells}), 4)
    NotebookClient(node, allow_errors=True, timeout=300).execute(cwd=folder)
    return node


def outputs(node, kind):
    return [o for c in node.cells for o in c.get("outputs", ()) if o.output_type == kind]


def text_of(output):
    plain = output.get("data", {}).get("text/plain")
    return output.get("text") or plain or "\n".join(output.get("traceback", ()))


def shown(cell):
    return "".join(map(text_of, cell.outputs))


def released(id, tmp_path):
    return shutil.copytree(COURSE.root / "notebooks" / id, tmp_path / id)


@each_lesson
def test_run_all_on_an_untouched_lesson_says_what_each_cell_needs(id, tmp_path):
    folder = released(id, tmp_path)
    node = execute(json.loads((folder / f"{id}.ipynb").read_bytes()), folder)
    assert outputs(node, "error") == []
    texts = map(text_of, outputs(node, "display_data")[:-1])
    said = [text for text in texts if text[0] in "✓✗○!"]
    assert len(said) >= len(lesson(id).answer_names)
    for text in said:
        assert text.startswith("○") and "Error:" not in text, text
        assert any(name in text for name in lesson(id).answer_names), text
    assert f"0 of {len(lesson(id).answer_names)} exercises pass" in shown(node.cells[-1])


@needs_sandbox
@each_lesson
def test_a_single_file_handout_runs_in_an_empty_folder_and_grades(id, tmp_path):
    handout = json.loads(write_handout(COURSE, id, True, tmp_path / "out").read_bytes())
    answers = {each["id"]: each["source"] for each in worked(id)["cells"]}
    for each in handout["cells"]:
        each["source"] = answers.get(each["id"], each["source"])
    (tmp_path / "empty").mkdir()
    node = execute(handout, tmp_path / "empty", ("grader", "nbgrader", "sklearn", "ipywidgets"))
    assert outputs(node, "error") == []
    assert [t for t in map(text_of, outputs(node, "display_data")) if t[0] in "✗○!"] == []
    count = len(lesson(id).answer_names)
    assert f"{count} of {count} exercises pass" in shown(node.cells[-1])
    with grading(make_course(tmp_path / "course", len(LESSON_IDS)), id) as grade:
        result = grade(nbformat.writes(node).encode()).result
    assert result.score == result.max_score


@each_lesson
def test_a_released_folder_holds_no_answer_mistake_or_hidden_case(id):
    folder, found = COURSE.root / "notebooks" / id, lesson(id)
    files = {path.name: path.read_text("utf-8") for path in files_under(folder)}
    packed = stored.loads(files.pop(stored.FILE).encode())
    specs = packed.specs
    assert (
        max(len(line) for n in files if n.endswith(".py") for line in files[n].split("\n")) <= 100
    )
    prose = [source_of(c) for c in json.loads((folder / f"{id}.ipynb").read_bytes())["cells"]]
    text = re.sub(r"\s", "", "".join([*files.values(), *prose, *packed.cells, repr(specs)]))
    assert "HIDDENTESTS" not in text and "Modelanswer" not in text
    for name, exercise in found.exercises.items():
        assert len(specs[name].cases) == specs[name].shown == len(record(found, name).cases)
        answer = re.sub(r"\s", "", found.reference(name))
        assert (answer if exercise.kind == "code" else f"{name}={answer}") not in text
        assert f"def {name}(" not in files["earlier.py"]
    held_back = (COURSE.root / "exercises/digits_held_back.csv").read_text().split()[1:]
    assert not any(row in text for row in held_back)


def test_a_zip_handout_is_the_released_folder(tmp_path):
    with zipfile.ZipFile(write_handout(COURSE, FIRST, False, tmp_path)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            path.relative_to(COURSE.root / "notebooks").as_posix(): path.read_bytes()
            for path in files_under(COURSE.root / "notebooks" / FIRST)
        }


def test_checks_hints_and_the_last_cell_as_a_student_sees_them(tmp_path):
    folder = released(FIRST, tmp_path)
    saved = worked(
        sigmoid="return 1 / 1 + np.exp(-z)",
        logit="return np.log(odds(p))",
        log_sigmoid="return -np.logaddexp(mine.zero, -z)",
    )
    inserted(saved, "setup", "import mine")
    saved["cells"][-1:-1] = [code("hint(sigmoid)"), code("hint('sigmoid')")]
    saved["cells"] = [c for c in saved["cells"] if not c["source"].startswith("plots.")]
    (folder / FILE).write_bytes(raw(saved))
    (folder / "mine.py").write_text("zero = 0")
    node = execute(inserted(saved, "setup", "odds = lambda p: p / (1 - p)"), folder)
    failure = shown(cell(node, "sigmoid-check"))
    for words in ("sigmoid(z)", "expected", "got", "Python divides before it adds"):
        assert words in failure
    assert "Traceback" not in failure and len(failure.splitlines()) < 18
    assert "<svg" in cell(node, "sigmoid-check").outputs[0].data["text/html"]
    first, second, last = map(shown, node.cells[-3:])
    assert "Hint 1" in first and "Hint 2" not in first and "Hint 2" in second
    last = " ".join(last.split())
    assert "logit passes here but not in the saved file (NameError: name 'odds'" in last
    assert "log_sigmoid uses mine.py" in last
    assert "damage_risk may still earn marks: grading tries it with a right sigmoid" in last


def test_a_check_says_beforehand_what_grading_may_not_manage(tmp_path):
    notebook = worked(
        logit="return np.log(p / (1 - p)) + 0 * np.row_stack([[0]])[0, 0]",
        sigmoid="return 1 / (psutil.POSIX + np.exp(-z))",
        log_sigmoid="return -np.logaddexp(zero, -z)",
    )
    spin = "def spin():\n    return 0 * sum(range(3 * 10**7))"
    hurry = "import logitlab_kit.limits as limits\nlimits.NOTEBOOK_SECONDS = 0.1"
    inserted(notebook, "setup", hurry, "import psutil, yaml", spin, "zero = spin()", "spin()")
    del notebook["cells"][position(notebook, "damage_risk-check") + 1 :]
    notebook["cells"] = [c for c in notebook["cells"] if not c["source"].startswith("plots.")]
    node = execute(notebook, released(FIRST, tmp_path))
    said = {
        name: " ".join(shown(cell(node, f"{name}-check")).split())
        for name in lesson(FIRST).exercises
    }
    assert "later versions will drop: `row_stack`" in said["logit"]
    assert "sigmoid uses psutil" in said["sigmoid"] and "yaml" not in said["sigmoid"]
    assert "log_sigmoid needs cells that took" in said["log_sigmoid"]
    assert said["first_exact_one"] == "✓ first_exact_one passes."


def test_two_single_file_handouts_share_a_folder_and_say_if_their_first_cell_is_skipped(tmp_path):
    def opening(id):
        notebook = json.loads(write_handout(COURSE, id, True, tmp_path / "out").read_bytes())
        return notebook, *[c for c in notebook["cells"] if c["cell_type"] == "code"][:2]

    (fifth, *cells), (seventh, fold, setup) = opening("05_newton"), opening("07_softmax")
    # The other handout's first cell is run, as if in another tab, before this one has imported.
    other = code(
        f"import subprocess\nsubprocess.run(sys.executable, input={fold['source'].encode()})"
    )
    uses = code("hint('hessian'); print(len(data.challenger()['damaged']), len(data.penguins()))")
    node = execute(fifth | {"cells": [cells[0], other, cells[1], uses]}, tmp_path)
    assert len(list(tmp_path.glob("logitlab_files/*"))) == 2 and outputs(node, "error") == []
    assert "Hint 1" in shown(node.cells[-1]) and "23 6" in shown(node.cells[-1])
    (error,) = outputs(execute(seventh | {"cells": [setup]}, tmp_path), "error")
    assert error.evalue == "Run the folded cell at the top first."
