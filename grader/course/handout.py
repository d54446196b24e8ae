"""A lesson as one file to give to students."""

import base64
import hashlib
import json
from pathlib import Path

from grader.course.build import released_files
from grader.course.proof import Proofs
from grader.errors import UserError
from grader.exercises.folder import Course, source_of
from grader.files import write_whole, zipped
from grader.kit.cells import statements
from grader.kit.folding import MARK

_TITLE = "# @title Run this first: the lesson's checks, data and figures"
_GUARD = 'assert "lesson_files" in globals(), "Run the folded cell at the top first."'


def write_handout(course: Course, lesson: str, single_file: bool, out: Path | None) -> Path:
    files = released_files(course, lesson)
    if single_file:
        name, content = f"{lesson}.ipynb", _self_contained(lesson, files)
    else:
        name, content = f"{lesson}.zip", zipped({f"{lesson}/{n}": raw for n, raw in files.items()})
    path = target(course.root / "handouts", name, out)
    Proofs(course).require(lesson, files)
    write_whole(path, content)
    return path


def target(default: Path, name: str, out: Path | None) -> Path:
    """Where to write `name`. `out` may be a file or a folder."""
    if out is None:
        return default / name
    path = out / name if out.is_dir() or not out.suffix else out
    # Any notebook that is there already may be a solution, or somebody's work.
    if path.suffix == ".ipynb" and path.exists():
        raise UserError(f"{path} already exists. Move it, or choose another --out.")
    return path


def _self_contained(lesson: str, files: dict[str, bytes]) -> bytes:
    beside = {name: raw for name, raw in files.items() if not name.endswith(".ipynb")}
    if extra := sorted(files.keys() - beside.keys() - {f"{lesson}.ipynb"}):
        raise UserError(
            f"{lesson} is not one notebook named {lesson}.ipynb: its folder has "
            f"{', '.join(extra)}. Move out what is extra, or leave out --single-file."
        )
    notebook = json.loads(files[f"{lesson}.ipynb"])
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    opened = {f for cell in code for s in statements(source_of(cell)) for f in s.effects.files}
    for cell in code[:1]:
        cell["source"] = f"{_GUARD}{MARK}\n{source_of(cell)}"
    folded = {"cellView": "form", "jupyter": {"source_hidden": True}, "editable": False}
    source = _unpacking(lesson, zipped(beside), sorted(opened & beside.keys()))
    cell = {"cell_type": "code", "id": "kit", "metadata": folded, "source": source}
    at = min(1, notebook["cells"].index(code[0])) if code else 0
    notebook["cells"].insert(at, cell | {"execution_count": None, "outputs": []})
    return json.dumps(notebook, indent=1).encode()


def _unpacking(lesson: str, archive: bytes, opened: list[str]) -> str:
    """Each handout has a folder of its own, so that several can share a directory."""
    folder = f"logitlab_files/{lesson}-{hashlib.sha256(archive).hexdigest()[:8]}"
    payload = base64.b64encode(archive).decode()
    lines = [
        f'packed = zipfile.ZipFile(io.BytesIO(base64.b64decode("{payload}")))',
        f"lesson_files = os.path.abspath({folder!r})",
        "packed.extractall(lesson_files)",
        "sys.path.insert(0, lesson_files)",
        # What the notebook opens by its path has to lie beside it.
        *(f"_ = packed.extract({name!r})" for name in opened),
    ]
    return "\n".join(
        [_TITLE, "import base64, io, os, sys, zipfile", *(f"{x}{MARK}" for x in lines)]
    )
