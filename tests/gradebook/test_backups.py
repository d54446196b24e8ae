"""A lost or damaged gradebook stops every command, which names a backup that works."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from grader.course.build import build_course
from grader.errors import UserError
from grader.gradebook import backups, schema
from tests.courses import nbgrader, needs_sandbox, raw, sql, write_files
from tests.gradebook.homework import RIGHT, WRONG, notebook
from tests.shipped import COURSE


def remade_by_nbgrader(path):
    path.unlink()
    schema._create(path)


def scribbled_on(path):
    content = path.read_bytes()
    path.write_bytes(content[:8192] + b"\xff" * 8192 + content[16384:])


ACCIDENTS = {
    "deleted": (Path.unlink, "is missing"),
    "emptied": (lambda path: path.write_bytes(b""), "is empty"),
    "halved": (lambda path: path.write_bytes(path.read_bytes()[:65536]), "is damaged"),
    "a byte short": (lambda path: path.write_bytes(path.read_bytes()[:-1]), "is damaged"),
    "a byte long": (lambda path: path.write_bytes(b"S"), "is damaged"),
    "garbage": (lambda path: path.write_bytes(b"garbage" * 999), "is damaged"),
    "scribbled on": (scribbled_on, "is damaged"),
    "remade": (remade_by_nbgrader, "replaced by an empty one"),
}


@pytest.fixture
def marked(hw):
    hw.grade(ada=notebook(WRONG))
    hw.mark("positive", 1)
    return hw


def restore(hw):
    with pytest.raises(UserError) as stop:
        hw.export()
    shutil.copyfile(hw.root / re.search(r"backups/\S+\.db", str(stop.value))[0], hw.book)


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_every_command_stops_and_the_backup_that_it_names_has_the_marks(marked, accident):
    marked.export()
    spoil, words = ACCIDENTS[accident]
    spoil(marked.book)
    left = marked.book.exists() and marked.book.read_bytes()
    for command in (marked.export, marked.grade, lambda: build_course(marked.course, write=True)):
        with pytest.raises(UserError, match=f"{words}.*backups/gradebook-"):
            command()
    assert left == (marked.book.exists() and marked.book.read_bytes())
    restore(marked)
    assert marked.uploaded() == 1


def test_a_mark_typed_since_the_last_command_survives_a_deletion(marked):
    marked.book.unlink()
    restore(marked)
    assert marked.uploaded() == 1


def test_putting_back_an_older_copy_loses_no_later_one(marked):
    marked.book.unlink()
    shutil.copyfile(min(marked.root.glob("backups/gradebook-2*")), marked.book)
    assert marked.uploaded() == 0
    totals = set()
    for content in [path.read_bytes() for path in marked.root.glob("backups/gradebook-2*")]:
        marked.book.write_bytes(content)
        totals.add(marked.uploaded())
    assert totals == {0, 1}


def test_with_no_backup_it_says_so_and_how_to_start_again(marked):
    shutil.rmtree(marked.root / "backups")
    marked.book.unlink()
    with pytest.raises(UserError, match=r"no backup.*: autograded/, results/\."):
        marked.grade()
    for name in ("autograded", "results"):
        shutil.rmtree(marked.root / name)
    assert marked.grade().results.students[0].score == 0


def test_a_course_with_nothing_graded_has_nothing_to_lose(hw):
    build_course(hw.course, write=True)
    hw.book.unlink()
    assert hw.grade(ada=notebook()).results.students[0].score == 3


def test_backups_are_few_made_only_after_a_change_and_kept_out_of_git(marked):
    def copies():
        return sorted(path.name for path in marked.root.glob("backups/gradebook-2*"))

    old = [f"gradebook-202001{day}-120000-000000.db" for day in range(10, 20)]
    write_files(marked.root / "backups", dict.fromkeys([*old, "mine.db"], b""))
    for score in range(backups.NEWEST):
        marked.mark("positive", score / 4)
        marked.export()
    before = copies()
    assert len(before) < backups.NEWEST + backups.DAYS
    assert (old[-1] in before, (marked.root / "backups/mine.db").exists()) == (True, True)
    marked.export()
    marked.grade()
    assert copies() == before
    subprocess.run(["git", "init", "-q"], cwd=marked.root, check=True)
    status = subprocess.check_output(["git", "status", "-s"], cwd=marked.root, text=True)
    assert "solutions" in status and "backups" not in status


@pytest.mark.parametrize("command", ["autograde", "generate_assignment"])
def test_nbgrader_stops_too(marked, command):
    shutil.copy(COURSE.root / "nbgrader_config.py", marked.root)
    write_files(marked.root / "submitted", {"ada/hw/week.ipynb": notebook()})
    marked.book.unlink()
    said = nbgrader(marked.root, command, "hw", "--force", ok=False).stderr
    assert "backups/gradebook-latest.db" in said and "Traceback" not in said
    assert not marked.book.exists()
    assert (marked.root / "autograded/ada/hw/week.ipynb").exists()


@needs_sandbox
def test_nbgrader_keeps_an_earlier_version_and_sets_stale_marks_aside(hw):
    shutil.copy(COURSE.root / "nbgrader_config.py", hw.root)
    hw.grade(ada=notebook(WRONG), bo=notebook(WRONG))
    for student in ("ada", "bo"):
        hw.mark("positive", 1, student=student)
    files = {"ada/hw/week.ipynb": raw(notebook())[:99], "bo/hw/mine.ipynb": notebook(RIGHT)}
    write_files(hw.root / "submitted", files)
    assert "The earlier version stays" in nbgrader(hw.root, "autograde", "hw", "--force").stderr
    assert "3 * x" in (hw.root / "autograded/ada/hw/week.ipynb").read_text()
    assert (hw.boxes("ada"), hw.boxes("bo")) == ({("positive", "score"): 1}, {})
    assert sql(hw.course, "SELECT student, score FROM logitlab_set_aside") == [("bo", 1)]
    students = hw.export().results.students
    assert [(s.status, s.score) for s in students] == [("needs_marking", 1), ("needs_marking", 3)]
