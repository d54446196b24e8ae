"""The confinement is really broken, in one way at a time, and the run has to be refused."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from grader.errors import UserError
from grader.sandbox.availability import launcher_for
from tests.courses import FIRST, make_course, needs_sandbox, run, submit, totals, worked

pytestmark = needs_sandbox

NO_FILE_RULES = "Confinement._limit_files = lambda self, scratch: None"
NO_FILTER = "confine._syscall_filter = lambda: None"
NO_LANDLOCK = """
def refuse(self, scratch): raise landlock.LandlockError
Confinement._limit_files = refuse"""
# Rules that are accepted but have no effect, as on a file system that Landlock cannot follow.
IGNORED = """
allow = landlock.Ruleset.allow
landlock.Ruleset.allow = lambda self, path, rules: {} or allow(self, path, rules=rules)"""
NO_PACKAGES = """
readable = confine._readable
confine._readable = lambda private: readable([*private, Path(numpy.__file__).resolve().parent])"""
NO_STANDARD_LIBRARY = NO_PACKAGES.replace("numpy.__file__", "os.__file__")
ONLY_READING_LIMITED = """
handled = confine.handled_access() & ~landlock.FSAccess.WRITE_FILE
confine.handled_access = lambda: handled
allow = landlock.Ruleset.allow
landlock.Ruleset.allow = lambda self, path, rules: allow(self, path, rules=rules & handled)"""


def python_with(folder, damage):
    """An interpreter for the warm server, which first does `damage` to the confinement."""
    script = folder / "damaged.py"
    script.write_text(
        "import os, sys, landlock, numpy\nfrom pathlib import Path\n"
        "from grader.sandbox import confine\nfrom grader.sandbox.confine import Confinement\n"
        f"{damage}\ndel sys.argv[:3]\nexec(sys.argv[0])"
    )
    path = folder / "python"
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    def prepare(damage, isolation="sandbox"):
        monkeypatch.setattr(sys, "executable", python_with(tmp_path, damage))
        with closing(launcher_for(isolation)) as launcher:
            launcher.prepare({}, "import colorsys", [])
            return launcher.is_alive

    return prepare


def test_a_sound_sandbox_passes(prepare):
    assert prepare("")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (NO_PACKAGES, r"cannot import numpy.version from .*numpy.*/mnt/c.*local disk"),
        (NO_STANDARD_LIBRARY, "cannot import colorsys"),
        (IGNORED.format("path.endswith('scratch')"), "cannot write in its own folder.*TMPDIR"),
        (NO_FILE_RULES, "can read a file outside"),
        (ONLY_READING_LIMITED, "can write to a file outside"),
        (NO_FILTER, "can open a socket"),
        (NO_LANDLOCK, "could not be confined.*LandlockError"),
        ("Confinement.apply = lambda self, scratch: os._exit(0)", "ended before it could"),
    ],
    ids=["packages", "stdlib", "scratch", "read", "write", "socket", "error", "silence"],
)
def test_a_broken_one_is_refused_with_the_cause_and_the_ways_on(prepare, damage, cause):
    with pytest.raises(UserError, match=f"{cause}.*gradescope.*--no-sandbox"):
        prepare(damage)


def nobody_can_use_python():
    if os.geteuid() != 0:
        return False
    try:
        attempt = [sys.executable, "-P", "-c", "import psutil"]
        return subprocess.run(attempt, user=65534, capture_output=True).returncode == 0
    except PermissionError:
        return False


def test_the_unprivileged_user_is_held_to_what_it_promises(prepare):
    fallback = f"{NO_LANDLOCK}\n{NO_FILTER}"
    if not nobody_can_use_python():
        with pytest.raises(UserError, match="could not be confined"):
            prepare(fallback, "sandbox or user")
        return
    assert prepare(fallback, "sandbox or user")
    with pytest.raises(UserError, match="can read a file outside"):
        prepare(f"{fallback}\nConfinement._leave_root = lambda *_: None", "sandbox or user")


@pytest.mark.parametrize(
    ("start", "command"),
    [
        ("from grader.cli import main", "grade"),
        ("from nbgrader.apps.nbgraderapp import main", "autograde"),
    ],
    ids=["grade", "autograde"],
)
def test_nobody_gets_a_mark_from_a_refused_run(tmp_path, start, command):
    course = make_course(tmp_path / "course", 1)
    run(course.root, sys.executable, "-m", "grader", "build")
    submit(course, ada=worked(), cut=b"{")
    start = f"import sys; {start}; sys.executable = {python_with(tmp_path, NO_PACKAGES)!r}; main()"
    said = run(course.root, sys.executable, "-c", start, command, FIRST, ok=False).stderr
    assert "cannot import numpy" in said
    assert totals(course) == {}
    assert not [*course.root.glob("results/*"), *course.root.glob("autograded/**/*.ipynb")]
