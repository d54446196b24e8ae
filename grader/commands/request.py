"""What `grade` and `export` are asked for, and what they give back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UserError
from grader.exercises.folder import Course
from grader.results import ClassResult

# Called with the size of the class each time that a student is done.
Watcher = Callable[[int], object]


@dataclass(frozen=True)
class Request:
    course: Course
    lesson: str
    roster: Path | None = None
    column: str | None = None
    out: Path | None = None

    @property
    def folder(self) -> Path:
        return self.out or self.course.root / "results" / self.lesson

    @property
    def course_file(self) -> Path:
        return self.course.root / "course.toml"

    def require_apart_from(self, submissions: Path) -> None:
        """Or the course's own files, or the reports, would be taken for students' work."""
        for folder in (self.course.root, self.folder):
            if folder.resolve().is_relative_to(submissions.resolve()):
                raise UserError(
                    f"{submissions} holds {folder}. Keep submissions in a folder of their own."
                )


@dataclass(frozen=True)
class Outcome:
    """`written` maps a label to each file or folder that the instructor should know of."""

    results: ClassResult
    written: dict[str, Path]
    strays: Sequence[str] = ()
    changes: Sequence[str] = ()
    sheet_notes: Sequence[str] = ()
    unchanged: int = 0
    set_aside: Sequence[str] = ()
