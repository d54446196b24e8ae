"""`logitlab init`: a private course folder of the instructor's own."""

import json
import re
import shutil
from pathlib import Path

from grader.commands.upgrade import build_each, upgrade_course
from grader.course.build import build_course
from grader.course.upgrade.shipped import CONFIG, IGNORED, RECORD, Shipped
from grader.errors import UserError
from grader.exercises.folder import KIT, UPGRADING, Course
from grader.lms import COURSE_TOML
from grader.settings import read_settings


def init_course(folder: Path, earlier: Path | None = None) -> Course:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists and is not an empty folder. Choose another name.")
    if earlier:
        return _new_term(folder, Course(earlier.resolve()))
    course = copy_course(folder)
    build_course(course, write=True)
    return course


def copy_course(folder: Path) -> Course:
    """The shipped lessons and declarations, with a fresh secret, and nothing yet built."""
    course = _copy(Course.shipped(), folder, COURSE_TOML)
    (folder / RECORD).write_bytes(Shipped.of(course).dumps())
    return course


def _new_term(folder: Path, earlier: Course) -> Course:
    if not (earlier.solutions.is_dir() and (earlier.root / CONFIG).is_file()):
        raise UserError(f"{earlier.root} is not a course folder: it lacks solutions/ or {CONFIG}.")
    if folder.resolve().is_relative_to(earlier.root) and not earlier.is_checkout:
        raise UserError(f"{folder} is inside the earlier course. Choose a place beside it.")
    if any(map(folder.resolve().is_relative_to, (earlier.solutions, earlier.exercises))):
        raise UserError(f"{folder} is among the lessons to copy. Choose another place.")
    if (earlier.root / UPGRADING).exists():
        earlier.require_current()
    settings, text = read_settings(earlier.root / "course.toml"), COURSE_TOML
    for key in settings.keys() & {"libraries", "timezone"}:
        line = f"{key} = {json.dumps(settings[key], default=str)}"
        text = re.sub(rf"(?m)^# {key} = .*$", line.replace("\\", "\\\\"), text)
    course = _copy(earlier, folder, text)
    is_old = any(map(course.is_folded, course.lesson_ids()))
    if (earlier.root / RECORD).exists():
        shutil.copyfile(earlier.root / RECORD, folder / RECORD)
    elif not is_old:
        (folder / RECORD).write_bytes(Shipped.of(Course.shipped()).dumps())
    for line in upgrade_course(course, is_new=True) if is_old else build_each(course):
        print(line)
    return course


def _copy(source: Course, folder: Path, settings: str) -> Course:
    course = Course(folder.resolve())
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    clutter = shutil.ignore_patterns(".*", "__pycache__", KIT)
    shutil.copytree(source.solutions, course.solutions, ignore=clutter)
    course.exercises.mkdir()
    # A checkout of format 1 had its declarations in the package.
    for path in source.root.glob("grader/exercises/lesson_*.py"):
        shutil.copy(path, course.exercises)
    if source.exercises.is_dir():
        shutil.copytree(source.exercises, course.exercises, ignore=clutter, dirs_exist_ok=True)
    shutil.copyfile(source.root / CONFIG, folder / CONFIG)
    (folder / "course.toml").write_text(settings, "utf-8")
    (folder / ".gitignore").write_text("".join(f"{line}\n" for line in IGNORED))
    course.secret()
    return course
