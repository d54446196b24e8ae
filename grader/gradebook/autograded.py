"""The folders under `autograded/`, which hold the notebooks that the formgrader shows."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from grader.exercises.folder import Course
from grader.files import write_whole
from grader.intake.assignment import Assignment
from grader.intake.handins import folder_files


def autograded_folder(course: Course, student: str, lesson: str) -> Path:
    return course.root / "autograded" / student / lesson


def read_notebooks(assignment: Assignment, student: str) -> dict[str, bytes]:
    folder = autograded_folder(assignment.course, student, assignment.id)
    return {path.name: path.read_bytes() for path in folder.glob("*.ipynb")}


def replace_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    if not files:
        shutil.rmtree(folder, ignore_errors=True)
        return
    for name, content in files.items():
        write_whole(folder / name, content)
    for stale in {file.name for file in folder_files(folder)} - files.keys():
        (folder / stale).unlink()
