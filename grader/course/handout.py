"""A lesson as one file to give to students."""

import base64
import json
import zlib
from pathlib import Path

from grader.course.build import released_files
from grader.errors import UserError
from grader.exercises.folder import Course
from grader.exercises.packing import KIT_FILE
from grader.files import write_whole, zipped
from grader.intake.notebook import KIT_CELL_MARK


def write_handout(course: Course, lesson: str, single_file: bool, out: Path | None) -> Path:
    files = released_files(course, lesson)
    if single_file:
        name, content = f"{lesson}.ipynb", _self_contained(lesson, files)
    else:
        name, content = f"{lesson}.zip", zipped({f"{lesson}/{n}": raw for n, raw in files.items()})
    path = target(course.root / "handouts", name, out)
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
    if files.keys() != {f"{lesson}.ipynb", KIT_FILE}:
        raise UserError(f"{lesson} is not one notebook with its kit, so leave out --single-file.")
    notebook = json.loads(files[f"{lesson}.ipynb"])
    payload = base64.b64encode(zlib.compress(files[KIT_FILE], 9)).decode()
    source = [
        f"{KIT_CELL_MARK}\n",
        "import base64, importlib, pathlib, zlib\n",
        f'pathlib.Path("{KIT_FILE}").write_bytes(zlib.decompress(base64.b64decode("{payload}")))\n',
        "importlib.invalidate_caches()",
    ]
    folded = {"cellView": "form", "jupyter": {"source_hidden": True}, "editable": False}
    cell = {"cell_type": "code", "id": "kit", "metadata": folded, "source": source}
    notebook["cells"].insert(1, cell | {"execution_count": None, "outputs": []})
    return json.dumps(notebook, indent=1).encode()
