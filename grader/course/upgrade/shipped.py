"""Remember what a release put in a course, so that a later one can tell what was edited."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from grader import __version__
from grader.errors import UserError
from grader.exercises.folder import KIT, Cell, Course, grading_of, source_of
from grader.files import digest, files_under
from grader.notebook_json import load

RECORD, CONFIG = ".shipped.json", "nbgrader_config.py"
PROOFS = "exercises/proved.json"
_PRIVATE = """.secret .grading.lock gradebook.db* backups/ submitted/ autograded/ feedback/
    results/ handouts/ gradescope/"""
IGNORED = (*(f"/{name}" for name in _PRIVATE.split()), f"{KIT}/", "__pycache__/")

# By path from the course's root.
Files = dict[str, bytes]


@dataclass(frozen=True)
class Shipped:
    """A fingerprint of each file: by lesson, and of those that belong to no one lesson."""

    release: str
    lessons: dict[str, dict[str, str]]
    shared: dict[str, str]

    @classmethod
    def of(cls, course: Course) -> "Shipped":
        lessons = {id: fingerprints(files_of(course, id)) for id in course.lesson_ids()}
        return cls(__version__, lessons, fingerprints(shared_files(course)))

    @classmethod
    def read(cls, path: Path) -> "Shipped":
        try:
            return cls(**json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise UserError(
                f"{path} is damaged ({error}). Restore it. Or delete it, and every lesson that "
                "differs from this release's will be kept."
            ) from error

    def dumps(self) -> bytes:
        return json.dumps(asdict(self), indent=1, sort_keys=True).encode() + b"\n"


def declarations_name(id: str) -> str:
    return f"exercises/lesson_{id}.py"


def files_of(course: Course, id: str) -> Files:
    """A lesson's folder and its declarations."""
    files = {f"solutions/{id}/{name}": raw for name, raw in course.lesson_files(id).items()}
    if path := course.find_declarations(id):
        files[declarations_name(id)] = path.read_bytes()
    return files


def shared_files(course: Course) -> Files:
    paths = [path for path in files_under(course.exercises) if not path.name.startswith("lesson_")]
    names = [CONFIG, *(path.relative_to(course.root).as_posix() for path in paths)]
    return {name: (course.root / name).read_bytes() for name in names if name != PROOFS}


def fingerprints(files: Files) -> dict[str, str]:
    return {name: digest(as_written(name, raw))[:16] for name, raw in files.items()}


def as_written(name: str, raw: bytes) -> bytes:
    """What a person wrote in a file, without whatever running, saving or git may change."""
    if not name.endswith(".ipynb"):
        return raw.replace(b"\r\n", b"\n")
    cells = [cell for cell in load(raw)["cells"] if source_of(cell).strip() or grading_of(cell)]
    text = "".join(f"# %% {_heading(cell)}\n{source_of(cell).strip()}\n\n" for cell in cells)
    return text.encode(errors="replace")


def _heading(cell: Cell) -> str:
    grading = grading_of(cell)
    words = [cell["cell_type"], grading.get("grade_id")]
    words += [flag for flag in ("solution", "grade", "task", "locked") if grading.get(flag)]
    words += [grading.get("points") and f"points={float(grading['points']):g}"]
    words += [*sorted(cell["metadata"].get("tags", ()))]
    if pictures := cell.get("attachments"):
        words += [f"attachments={digest(json.dumps(pictures, sort_keys=True))[:8]}"]
    return " ".join(str(word) for word in words if word)
