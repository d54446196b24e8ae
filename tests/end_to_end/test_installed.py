"""The package, installed away from the checkout."""

import os
import shutil
import site
import sys
import venv

import pytest

from grader.exercises.folder import Course
from tests.courses import FILE, FIRST, FULL, hand_in, needs_sandbox, results, run, worked
from tests.grading.test_sandbox import answer_behind
from tests.shipped import COURSE, LESSON_IDS

PIP = (sys.executable, "-m", "pip")
OFFLINE = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index")


def wheel(folder):
    run(folder, *PIP, "wheel", *OFFLINE, COURSE.root)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (COURSE.root / ".git").exists() or not shutil.which("git"):
        pytest.skip("this is not a git checkout")
    return f"git+{COURSE.root.as_uri()}"


def install(source, folder):
    """A new environment that borrows only the libraries from this one."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    run(folder, *PIP, "--python", folder / "bin/python", "install", "-I", *OFFLINE, source)
    return packages


@needs_sandbox
@pytest.mark.parametrize("source", [wheel, git_url])
def test_demo_and_init_work_and_the_installed_solutions_are_out_of_reach(source, tmp_path):
    packages, command = install(source(tmp_path), tmp_path / "env"), tmp_path / "env/bin/logitlab"
    demo = run(tmp_path, command, "demo", env=os.environ | {"TMPDIR": str(tmp_path)}).stdout
    assert "34 graded" in demo and "1 unreadable" in demo and "1 missing" in demo
    (out,) = tmp_path.glob("logitlab-demo-*/results/*")
    assert {"upload.csv", "feedback.zip", "report.html"} <= {path.name for path in out.iterdir()}

    run(tmp_path, command, "init", "course")
    course = Course(tmp_path / "course")
    assert sorted(path.name for path in (course.root / "notebooks").iterdir()) == LESSON_IDS
    assert course.secret() != Course(out.parents[1]).secret()

    # The hardest layout: the environment inside the course folder, the solutions inside that.
    inside = shutil.move(tmp_path / "env", course.root / ".venv")
    bundled = inside / packages.relative_to(tmp_path / "env") / "grader/bundled/solutions" / FIRST
    assert (bundled / FILE).is_file()
    thief = answer_behind(f"open('{bundled / FILE}').read()")
    inbox = hand_in(tmp_path / "in", honest=worked(), thief=thief)
    run(course.root, inside / "bin/python", "-m", "grader", "grade", "1", inbox)
    assert [each["score"] for each in results(course).values()] == [FULL, FULL - 2]
