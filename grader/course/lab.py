"""The student's own copy of the lessons, and JupyterLab on it."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import nbformat

from grader.course.build import released_files
from grader.errors import UserError
from grader.exercises.folder import KIT, Course
from grader.files import write_whole
from grader.intake.assignment import title_of

_START = "START_HERE.ipynb"


def open_lab(here: Path, options: Sequence[str]) -> int:
    work = prepare_work(here)
    command = [sys.executable, "-m", "jupyterlab", f"--LabApp.default_url=/lab/tree/{_START}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    lab = subprocess.Popen([*command, *options], cwd=work)
    while lab.poll() is None:
        # Ctrl-C reaches JupyterLab too, which asks before it stops.
        with contextlib.suppress(KeyboardInterrupt):
            lab.wait()
    return lab.returncode


def prepare_work(here: Path) -> Path:
    """Add to `my_work/` whatever it lacks. Only the generated kit is ever replaced."""
    try:
        course = Course.find(here)
        work = course.root / "my_work"
    except UserError:
        course, work = Course.shipped(), here if (here / _START).exists() else here / "my_work"
    links = []
    for lesson in course.require_current().lesson_ids():
        files, folder = released_files(course, lesson), work / lesson
        # Notebooks of format 1 need the kit that is with them, and a new one would hide it.
        is_whole = (folder / f"{KIT}.py").exists() and (folder / f"{lesson}.ipynb").exists()
        if not is_whole and Course(work.parent, work.name).is_folded(lesson):
            folder /= "new"
            print(f"A fresh copy of {lesson} is in {folder}.")
        for name, content in () if is_whole else files.items():
            if name.startswith(f"{KIT}/") or not (folder / name).exists():
                write_whole(folder / name, content)
        for name in (name for name in files if name.endswith(".ipynb")):
            title = title_of(json.loads(files[name])["cells"]) or name
            links.append(f"- [{title}]({quote((folder / name).relative_to(work).as_posix())})")
    if not (work / _START).exists():
        text = Path(__file__).with_name("start.md").read_text("utf-8")
        cell = nbformat.v4.new_markdown_cell(text.replace("LESSONS", "\n".join(links)))
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        page = nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel})
        write_whole(work / _START, nbformat.writes(page))
    return work
