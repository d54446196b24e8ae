"""Generate `notebooks/`, and the kit beside each notebook, from `solutions/`."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from grader.course.leaks import leaks
from grader.course.proof import Proofs
from grader.errors import UserError
from grader.exercises.folder import KIT, PACKAGE, Course
from grader.exercises.kit_files import kit_files
from grader.exercises.lesson import Lesson
from grader.exercises.recording import BrokenExercise
from grader.files import digest, files_under, write_whole
from grader.settings import libraries

_BUILT, _KITS = ".built/all.json", ".built/kits.json"


def released_files(course: Course, lesson: str) -> dict[str, bytes]:
    """A lesson's folder as students get it."""
    from grader.grading.release import released_text

    files = course.lesson_files(lesson)
    for name in files:
        if name.endswith(".ipynb"):
            files[name] = released_text(course.solutions / lesson / name).encode()
    if faults := list(leaks(course, lesson, files)):
        raise UserError("\n  ".join([f"{course.solutions / lesson} cannot be released.", *faults]))
    return files | kit_of(course, lesson)


def kit_of(course: Course, lesson: str) -> dict[str, bytes]:
    """Empty for a plain assignment."""
    try:
        return kit_files(Lesson(course, lesson)) if course.declarations(lesson) else {}
    except BrokenExercise as error:
        raise UserError(str(error)) from error


def build_course(course: Course, write: bool, only: str = "") -> list[Path]:
    """Build every lesson, and enter it in the gradebook so that nbgrader's commands know it."""
    from grader.gradebook.opening import guard_gradebook, open_ledger
    from grader.intake.assignment import Assignment

    if write:
        guard_gradebook(course.root)
    is_new = not (course.root / "gradebook.db").exists()
    changed = [only] if only else _unbuilt(course, _BUILT)
    stale = build_lessons(course, changed, write)
    for lesson in (course.lesson_ids() if is_new and not only else changed) if write else ():
        with open_ledger(Assignment(course, lesson), guard=False):
            pass
    if write:
        _remember(course, _BUILT, changed)
    return stale


def build_kits(course: Course) -> None:
    """Only the kits, which git does not hold, so that a fresh checkout's notebooks can run."""
    changed = _unbuilt(course, _KITS)
    for lesson in filter(course.declarations, changed):
        for name, content in kit_files(Lesson(course, lesson)).items():
            for folder in _folders(course, lesson):
                write_whole(folder / name, content)
    _remember(course, _KITS, changed)


def build_lessons(course: Course, lessons: Iterable[str], write: bool) -> list[Path]:
    """The files that were out of date. Nothing is written unless every lesson can be built."""
    wanted: dict[Path, bytes | None] = {}
    proofs, unproved = Proofs(course), []
    for lesson in lessons:
        files, (source, release) = released_files(course, lesson), _folders(course, lesson)
        if write:
            proofs.require(lesson, files)
        elif not proofs.holds(lesson):
            unproved = [proofs.path]
        # A stray notebook may be somebody's work, so only other files are cleared away.
        wanted |= {path: None for path in files_under(release) if path.suffix != ".ipynb"}
        wanted |= dict.fromkeys(files_under(source / KIT))
        for name, content in files.items():
            is_kit = name.startswith(f"{KIT}/")
            for folder in (source, release) if is_kit else (release,):
                if write or not is_kit or (folder / KIT).exists():
                    wanted[folder / name] = content
    stale = [p for p, content in wanted.items() if not p.exists() or p.read_bytes() != content]
    for path in stale if write else ():
        if (raw := wanted[path]) is None:
            path.unlink()
        else:
            write_whole(path, raw)
    # A kit counts as one thing.
    named = (next((p for p in path.parents if p.name == KIT), path) for path in stale)
    return [*dict.fromkeys(named), *unproved]


def _folders(course: Course, lesson: str) -> tuple[Path, Path]:
    return course.solutions / lesson, course.root / "notebooks" / lesson


def _unbuilt(course: Course, record: str) -> list[str]:
    states = _states(course, record)
    return [id for id in course.lesson_ids() if states.get(id) != _state(course, id)]


def _remember(course: Course, record: str, lessons: Iterable[str]) -> None:
    states = _states(course, record) | {id: _state(course, id) for id in lessons}
    write_whole(course.root / ".built/.gitignore", "*\n")
    write_whole(course.root / record, json.dumps(states))


def _states(course: Course, record: str) -> dict[str, str]:
    with suppress(OSError, ValueError):
        return dict(json.loads((course.root / record).read_bytes()))
    return {}


def _state(course: Course, lesson: str) -> str:
    """Changes with whatever goes into a lesson's build, or came out of it."""
    engine = [path for part in ("kit", "exercises") for path in files_under(PACKAGE / part)]
    paths = [*engine, *(path for each in _folders(course, lesson) for path in files_under(each))]
    proofs = Proofs(course)
    return digest(
        *(part for path in paths for part in (path.name, path.read_bytes())),
        *libraries(course.root / "course.toml"),
        proofs.subject(lesson),
        str(proofs.holds(lesson)),
    )
