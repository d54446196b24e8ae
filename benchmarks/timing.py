"""Scratch courses with made-up classes, and whole commands timed in them."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

from grader.course.made_up import made_up_class
from grader.exercises.folder import Course
from grader.files import write_whole
from grader.intake.assignment import Assignment

_ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def start(folder: Path, command: str) -> "subprocess.Popen[bytes]":
    with (folder / ".log").open("ab") as log:
        return subprocess.Popen(
            command, shell=True, cwd=folder, env=_ENVIRONMENT, stdout=log, stderr=log
        )


def seconds(command: str, *folders: Path) -> float:
    """The wall time of a shell command, run in all of these folders at once."""
    began = time.perf_counter()
    for folder, process in [(folder, start(folder, command)) for folder in folders]:
        if process.wait():
            raise RuntimeError(f"{command} failed:\n{(folder / '.log').read_text()[-3000:]}")
    return time.perf_counter() - began


def peak_megabytes(command: str, folder: Path) -> float:
    """The most memory that a command's processes held together, shared pages counted once."""
    process, peak = start(folder, command), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = psutil.Process(process.pid).children(recursive=True)
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.1)
    return peak / 2**20


@contextlib.contextmanager
def new_course() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="logitlab-benchmark-") as scratch:
        seconds("logitlab init course", Path(scratch))
        yield Path(scratch, "course")


def notebooks_for(course: Path, lesson: str, size: int, seed: int) -> dict[str, bytes]:
    made = made_up_class(Assignment(Course(course), lesson), size, seed)
    return {name.replace(" ", "_").lower(): notebook for name, notebook in made.items()}


def submit(course: Path, lesson: str, notebooks: Mapping[str, bytes]) -> None:
    for student, notebook in notebooks.items():
        write_whole(course / "submitted" / student / lesson / f"{lesson}.ipynb", notebook)


def copy_with(course: Path, name: str, lesson: str, notebooks: Mapping[str, bytes]) -> Path:
    """A fresh copy of the course, secret and all, in which these have been handed in."""
    copy = course.with_name(name)
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(course, copy)
    submit(copy, lesson, notebooks)
    return copy
