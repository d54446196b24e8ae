"""Generate `notebooks/`, and the kit beside each notebook, from `solutions/`."""

from collections.abc import Sequence
from pathlib import Path

import nbformat

from grader.errors import UserError
from grader.exercises.folder import Course
from grader.exercises.lesson import Lesson
from grader.exercises.packing import KIT_FILE, pack, same_kit
from grader.exercises.recording import BrokenExercise
from grader.files import write_whole
from grader.gradebook.opening import guard_gradebook, open_ledger
from grader.grading.release import read_solution, release, with_hidden_tests
from grader.intake.assignment import Assignment
from grader.intake.handins import folder_files


def released_files(course: Course, lesson: str) -> dict[str, bytes]:
    """A lesson's folder as students get it."""
    source = course.solutions / lesson
    files = {file.name: (source / file.name).read_bytes() for file in folder_files(source)}
    for name in files:
        if name.endswith(".ipynb"):
            master = with_hidden_tests(source / name, read_solution(source / name))
            files[name] = (nbformat.writes(release(source / name, master)) + "\n").encode()
    if course.declarations(lesson):
        try:
            kit = pack(Lesson(course, lesson))
        except BrokenExercise as error:
            raise UserError(str(error)) from error
        if not same_kit(files.get(KIT_FILE, b"").decode(), kit):
            files[KIT_FILE] = kit.encode()
    return files


def build_course(course: Course, write: bool) -> list[Path]:
    """Build every lesson, and enter it in the gradebook so that nbgrader's commands know it."""
    if write:
        guard_gradebook(course.root)
    stale = build(course, course.lesson_ids(), write)
    for lesson in course.lesson_ids() if write else ():
        with open_ledger(Assignment(course, lesson), guard=False):
            pass
    return stale


def build(course: Course, lessons: Sequence[str], write: bool) -> list[Path]:
    """The files that were out of date. Nothing is written unless every lesson can be built."""
    wanted: dict[Path, bytes | None] = {}
    for lesson in lessons:
        folder, files = course.root / "notebooks" / lesson, released_files(course, lesson)
        # A stray notebook may be somebody's work, so only other files are cleared away.
        present = folder_files(folder) if folder.is_dir() else []
        wanted |= {folder / file.name: None for file in present if not file.name.endswith(".ipynb")}
        wanted |= {folder / name: content for name, content in files.items()}
        if KIT_FILE in files:
            wanted[course.solutions / lesson / KIT_FILE] = files[KIT_FILE]
    stale = [
        path
        for path, content in wanted.items()
        if not path.exists() or path.read_bytes() != content
    ]
    for path in stale if write else ():
        if (content := wanted[path]) is None:
            path.unlink()
        else:
            write_whole(path, content)
    return stale
