"""`logitlab init`: a private course folder of the instructor's own."""

import shutil
from pathlib import Path

from grader.course.build import build_course
from grader.errors import UserError
from grader.exercises.folder import KIT, Course
from grader.lms import COURSE_TOML

_PRIVATE = """.secret .grading.lock gradebook.db* backups/ submitted/ autograded/ feedback/
    results/ handouts/ gradescope/"""


def init_course(folder: Path) -> Course:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists and is not an empty folder. Choose another name.")
    course = copy_course(folder)
    build_course(course, write=True)
    return course


def copy_course(folder: Path) -> Course:
    """The shipped lessons and declarations, with a fresh secret, and nothing yet built."""
    shipped, course = Course.shipped(), Course(folder.resolve())
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    clutter = shutil.ignore_patterns(".*", "__pycache__", KIT)
    shutil.copytree(shipped.solutions, course.solutions, ignore=clutter)
    shutil.copytree(shipped.exercises, course.exercises, ignore=clutter)
    shutil.copyfile(shipped.root / "nbgrader_config.py", folder / "nbgrader_config.py")
    (folder / "course.toml").write_text(COURSE_TOML, "utf-8")
    (folder / ".gitignore").write_text(
        "".join(f"/{name}\n" for name in _PRIVATE.split()) + f"{KIT}/\n__pycache__/\n"
    )
    course.secret()
    return course
