"""A course folder: where its lessons, declarations and secret are."""

import json
import os
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UserError

PACKAGE = Path(__file__).resolve().parents[1]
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

    def lesson_ids(self) -> list[str]:
        found = {path.parent.name for path in self.solutions.glob("*/*.ipynb")}
        return sorted(name for name in found if not name.startswith("."))

    def resolve(self, name: str) -> str:
        """The id of the lesson that `name` gives in full, or by its number."""
        ids = self.lesson_ids()
        wanted = name.strip().rstrip("/\\").casefold().lstrip("0")
        matches = [id for id in ids if id.casefold().lstrip("0") == wanted] or [
            id for id in ids if id.partition("_")[0].lstrip("0") == wanted
        ]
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
                    f"exercises declared in {self.root / 'exercises' / f'lesson_{lesson}.py'}, "
                    "which does not exist. Restore or write that file. If you renamed something, "
                    "give the lesson's folder, its notebook and that file the same id."
                )
        return None

    def find_declarations(self, lesson: str) -> Path | None:
        """The course's own copy comes first, so that an upgrade never changes a running course."""
        folders = (self.root / "exercises", self.root / "grader/exercises", PACKAGE / "exercises")
        paths = (folder / f"lesson_{lesson}.py" for folder in folders)
        return next((path for path in paths if path.is_file()), None)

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


def _code_of(notebook: Path) -> str:
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    except (OSError, ValueError, KeyError, TypeError):
        return ""  # Whatever reads it next says what is wrong with it.
