"""A course folder: where its lessons, declarations and secret are."""

import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader import notebook_json
from grader.errors import Unreadable, UserError
from grader.exercises.naming import lessons_named
from grader.files import files_under

Cell = dict[str, Any]

PACKAGE = Path(__file__).resolve().parents[1]
KIT = "logitlab_kit"
# It is there from the start of an upgrade until its end.
UPGRADING = ".upgrading"
# How a notebook of format 1 came by its figures.
FOLDED_PLOTS = re.compile(rf"\b{KIT}\.plots(\.| import [(\s]*)(lesson\d\d|canvas)\b")
_IMPORTS_OURS = re.compile(
    r"^(?:[^#\n]*;)?[ \t]*(?:from|import) [^#\n]*?"
    r"\b(logitlab_kit|grader\.exercises(?:\.| import )hidden)\b",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Course:
    root: Path
    source: str = "solutions"

    @classmethod
    def find(cls, start: Path) -> "Course":
        for folder in (start.resolve(), *start.resolve().parents):
            if (folder / "solutions").is_dir() and (folder / "nbgrader_config.py").is_file():
                return cls(folder)
        raise UserError(
            f"{start.resolve()} is not in a course folder. Go to one, or make one with "
            "`logitlab init DIR`."
        )

    @classmethod
    def shipped(cls) -> "Course":
        """The course as this package has it: the checkout, or the copy inside the wheel."""
        bundled = PACKAGE / "bundled"
        return cls(bundled if bundled.is_dir() else PACKAGE.parent)

    @property
    def solutions(self) -> Path:
        return self.root / self.source

    @property
    def exercises(self) -> Path:
        return self.root / "exercises"

    def lesson_ids(self) -> list[str]:
        found = {path.parent.name for path in self.solutions.glob("*/*.ipynb")}
        return sorted(name for name in found if not name.startswith("."))

    def resolve(self, name: str) -> str:
        """The id of the lesson that `name` gives in full, or by its number."""
        ids = self.lesson_ids()
        matches = lessons_named(name, ids)
        if len(matches) != 1:
            raise UserError(f"There is no one lesson {name!r}. Choose from: {', '.join(ids)}.")
        return matches[0]

    def declarations(self, lesson: str) -> Path | None:
        """None for a plain nbgrader assignment. A lesson taken for one would give everybody 0."""
        if path := self.find_declarations(lesson):
            return path
        for notebook in sorted((self.solutions / lesson).glob("[!.]*.ipynb")):
            if used := _IMPORTS_OURS.search(_code_of(notebook)):
                raise UserError(
                    f"{notebook} imports {used[1].replace(' import ', '.')}, so it needs its "
                    f"exercises declared in {self.exercises / f'lesson_{lesson}.py'}, "
                    "which does not exist. Restore or write that file. If you renamed something, "
                    "give the lesson's folder, its notebook and that file the same id."
                )
        return None

    def find_declarations(self, lesson: str) -> Path | None:
        path = self.exercises / f"lesson_{lesson}.py"
        return path if path.is_file() else None

    def lesson_files(self, lesson: str) -> dict[str, bytes]:
        """What the instructor has put in a lesson's folder, by path."""
        folder = self.solutions / lesson
        names = [path.relative_to(folder) for path in files_under(folder)]
        names = [name for name in names if Path(name.parts[0]).stem != KIT]
        return {name.as_posix(): (folder / name).read_bytes() for name in names}

    def is_folded(self, lesson: str) -> bool:
        """Whether it is of format 1, in which the kit, its plots and its data were one file."""
        folder = self.solutions / lesson
        if (folder / f"{KIT}.py").exists():
            return True
        # That file was generated, so it may have been deleted, or kept out of git.
        if not any(folder.glob("plots*")):
            with suppress(UserError):  # Whatever needs the notebook says what is wrong with it.
                return bool(FOLDED_PLOTS.search(_code_of(folder / f"{lesson}.ipynb")))
        return False

    @property
    def is_checkout(self) -> bool:
        return (self.root / PACKAGE.name / "cli.py").is_file()

    def require_current(self) -> "Course":
        if (self.root / UPGRADING).exists():
            raise UserError(
                f"The upgrade of {self.root} has not finished. Run `logitlab upgrade` in it."
            )
        if any(map(self.is_folded, self.lesson_ids())):
            raise UserError(
                f"{self.root} was made by an earlier release. Run `logitlab upgrade` in it."
            )
        return self

    def secret(self) -> str:
        """What the hidden cases are drawn from. It is made on first use."""
        path = self.root / ".secret"
        if not path.exists():
            draft = path.with_name(f".secret.{os.getpid()}")
            draft.touch(0o600)
            draft.write_text(secrets.token_hex(32) + "\n")
            draft.replace(path)
        secret = path.read_text("utf-8-sig").strip()
        if not secret:
            raise UserError(f"{path} is empty. Delete it, and a new secret will be made.")
        return secret


def read_notebook(path: Path) -> dict[str, Any]:
    try:
        return notebook_json.load(path.read_bytes())
    except Unreadable as error:
        raise UserError(f"{path} cannot be read as a notebook: it {error}.") from error
    except OSError as error:
        raise UserError(f"{path} cannot be read as a notebook: {error.strerror}.") from error


def source_of(cell: Cell) -> str:
    return "".join(cell["source"])


def grading_of(cell: Cell) -> dict[str, Any]:
    return dict(cell["metadata"].get("nbgrader", {}))


def _code_of(notebook: Path) -> str:
    cells = read_notebook(notebook).get("cells", ())
    return "\n".join(source_of(cell) for cell in cells if cell["cell_type"] == "code")
