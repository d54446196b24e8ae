"""Pack what a lesson needs of the kit into the one file that is released beside it."""

import ast
import re
from dataclasses import replace
from pathlib import Path

from grader.exercises.folder import PACKAGE
from grader.exercises.lesson import Lesson, source_of
from grader.exercises.recording import visible_record
from grader.kit import record
from grader.kit.plain import same
from grader.kit.spec import flatten

KIT_FILE = "logitlab_kit.py"
_KIT = PACKAGE / "kit"
_LOADER = Path(__file__).with_name("kit_loader.py")
_SLOT = "FILES: dict[str, str] = {}"


def pack(lesson: Lesson) -> str:
    code = "\n".join(source_of(cell) for cell in lesson.cells if cell["cell_type"] == "code")
    files = {
        path.relative_to(_KIT).as_posix(): path.read_text("utf-8")
        for path in [*_KIT.rglob("*.py"), *_KIT.rglob("*.csv")]
        if _is_needed(path, code)
    }
    files["earlier.py"] = lesson.standalone(lesson.supplied)
    files[record.FILE] = record.dumps(visible_record(lesson))
    entries = "".join(f"    {name!r}: {files[name]!r},\n" for name in sorted(files))
    return _LOADER.read_text("utf-8").replace(_SLOT, f"FILES = {{\n{entries}}}")


def _is_needed(path: Path, code: str) -> bool:
    if path.suffix == ".csv":
        return f"data.{path.stem}(" in code
    return not path.stem.startswith("lesson") or path.stem in code


def same_kit(one: str, other: str) -> bool:
    """Whether two packed kits differ by no more than the rounding of different processors."""
    line = re.compile(rf"^    '{re.escape(record.FILE)}': (.*),$", re.MULTILINE)
    if line.sub("", one) != line.sub("", other):
        return False
    ours, theirs = (record.loads(ast.literal_eval(line.findall(kit)[0])) for kit in (one, other))
    return replace(ours, specs={}) == replace(theirs, specs={}) and same(
        flatten(tuple(ours.specs.values())), flatten(tuple(theirs.specs.values())), 1e-8, 1e-11
    )
