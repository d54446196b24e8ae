"""`logitlab new`: add a lesson to a course, built and ready, or leave the course as it was."""

import json
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from grader.course.assembly.homework import assemble
from grader.course.build import build_course
from grader.errors import UserError
from grader.exercises.folder import Course, read_notebook
from grader.files import files_under, write_whole

_STARTER = Path(__file__).with_name("starter")
_ID = re.compile(r"[A-Za-z0-9][\w-]{0,59}", re.ASCII)


def new_lesson(course: Course, id: str, exercises: Sequence[str]) -> Iterable[str]:
    """The starter lesson, or a homework of these exercises. Returns what to tell the instructor."""
    folder, release = course.solutions / id, course.root / "notebooks" / id
    declarations = course.exercises / f"lesson_{id}.py"
    _require_unused(course, id, [folder, declarations, release, course.root / "results" / id])
    files, declared, notes = assemble(course, id, exercises) if exercises else (*_starter(id), [])
    try:
        write_whole(declarations, declared)
        for name, content in files.items():
            write_whole(folder / name, content)
        build_course(course, write=True, only=id)
    except BaseException as error:
        declarations.unlink(missing_ok=True)
        for each in (folder, release):
            shutil.rmtree(each, ignore_errors=True)
        if isinstance(error, UserError):
            raise UserError(f"{id} was not made, as the build failed. {error}") from error
        raise
    made = [path.relative_to(course.root) for path in (*(folder / n for n in files), declarations)]
    return [
        f"Made and built {id}:",
        *(f"  {path}" for path in made),
        *notes,
        f"Edit it, then run `logitlab build` and `logitlab handout {id}`.",
    ]


def _require_unused(course: Course, id: str, paths: Iterable[Path]) -> None:
    if not _ID.fullmatch(id):
        like = "_".join(re.findall(r"[A-Za-z0-9]+", id))[:60] or "hw2"
        raise UserError(
            f"{id!r} cannot be a lesson's id. Use up to 60 letters, digits, _ and -, "
            f"starting with a letter or a digit, such as {like}."
        )
    taken = [f"{path} already exists" for path in paths if path.exists() or path.is_symlink()]
    with suppress(UserError):
        taken.insert(0, f"{id!r} already names the lesson {course.resolve(id)}")
    if taken:
        raise UserError(f"{taken[0]}. Choose another id.")


def _starter(id: str) -> tuple[Mapping[str, bytes], str]:
    folder = _STARTER / "lesson"
    files = {f"{id}.ipynb": json.dumps(read_notebook(_STARTER / "lesson.ipynb"), indent=1).encode()}
    files |= {p.relative_to(folder).as_posix(): p.read_bytes() for p in files_under(folder)}
    return files, (_STARTER / "declarations.py").read_text("utf-8")
