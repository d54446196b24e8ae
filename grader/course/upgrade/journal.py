"""Carry out a plan so that it can be stopped anywhere: stage it, note it down, then move it in."""

import json
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from grader.course.upgrade.plan import Plan
from grader.errors import UserError
from grader.exercises.folder import UPGRADING, Course
from grader.files import files_under, write_whole, zipped
from grader.intake.assignment import Assignment

_STAGE = "backups/.staged"


@dataclass(frozen=True)
class Journal:
    """`versions` has each graded lesson's fingerprint before the upgrade and after it."""

    written: list[str]
    removed: list[str]
    versions: dict[str, list[str]]
    lines: list[str]

    @classmethod
    def begin(cls, course: Course, plan: Plan, graded: set[str]) -> "Journal":
        """The course is still as it was, but from now on only `upgrade` will work in it."""
        staged = Course(course.root / _STAGE)
        shutil.rmtree(staged.root, ignore_errors=True)
        for folder in filter(Path.is_dir, (course.solutions, course.exercises)):
            shutil.copytree(folder, staged.root / folder.name, ignore=shutil.ignore_patterns(".*"))
        write_whole(staged.root / ".secret", course.secret())
        for name, raw in plan.changes.items():
            if raw is None:
                (staged.root / name).unlink(missing_ok=True)
            else:
                write_whole(staged.root / name, raw)
        versions = {}
        for id in sorted(graded.intersection(course.lesson_ids())):
            with suppress(UserError):  # Then its results are held until it is graded again.
                versions[id] = [Assignment(each, id).version for each in (course, staged)]
        removed = [name for name, raw in plan.changes.items() if raw is None]
        journal = cls(sorted(plan.changes.keys() - removed), removed, versions, plan.lines)
        write_whole(course.root / UPGRADING, json.dumps(asdict(journal), indent=1))
        return journal

    @classmethod
    def unfinished(cls, course: Course) -> "Journal | None":
        path = course.root / UPGRADING
        if not path.exists():
            return None
        with suppress(ValueError, TypeError):
            if (course.root / _STAGE).is_dir():
                return cls(**json.loads(path.read_bytes()))
        raise UserError(
            f"The upgrade cannot go on: {UPGRADING} is damaged, or {_STAGE} is gone. Delete "
            f"{path}, go back to the backup as docs/upgrading.md says, and upgrade again."
        )

    def apply(self, course: Course) -> None:
        for name in self.written:
            # One that is no longer staged was moved in before an interruption.
            if (staged := course.root / _STAGE / name).exists():
                (course.root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(staged, course.root / name)
        for name in self.removed:
            (course.root / name).unlink(missing_ok=True)

    def end(self, course: Course) -> None:
        (course.root / UPGRADING).unlink(missing_ok=True)
        shutil.rmtree(course.root / _STAGE, ignore_errors=True)


def back_up(course: Course, changing: list[str]) -> str:
    """Zip the lessons, the gradebook and whatever else is about to change. Returns its name."""
    root = course.root
    folders = (course.solutions, course.exercises, root / "notebooks")
    paths = {path for folder in folders for path in files_under(folder)}
    paths |= {root / name for name in (*changing, "gradebook.db")}
    files = {p.relative_to(root).as_posix(): p.read_bytes() for p in sorted(paths) if p.is_file()}
    name = f"backups/before-upgrade-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.zip"
    write_whole(root / "backups/.gitignore", "*\n")
    write_whole(root / name, zipped(files))
    return name
