"""The autograder zip, unpacked as Gradescope would and installed by its own setup.sh."""

import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.courses import (
    FIRST,
    FULL,
    hand_in,
    logitlab,
    make_course,
    needs_sandbox,
    raw,
    results,
    run,
    worked,
    write_files,
)  # fmt: skip
from tests.grading.test_sandbox import answer_behind

SYSTEM_PYTHON = "/usr/bin/python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))'"
pytestmark = [
    needs_sandbox,
    pytest.mark.skipif(
        os.name != "posix"
        or os.geteuid() != 0
        or subprocess.run(SYSTEM_PYTHON, shell=True).returncode != 0,
        reason="Gradescope starts as root, and setup.sh would have to install Python here",
    ),
]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="module")
def root(course):
    # Unlike pytest's own folders, /autograder is open to other users.
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        logitlab(course.root, "gradescope", "1")
        with zipfile.ZipFile(course.root / "gradescope" / f"{FIRST}_autograder.zip") as archive:
            archive.extractall(root / "source")
        shutil.copy(root / "source/run_autograder", root)
        (root / "run_autograder").chmod(0o755)
        run(root, "bash", root / "source/setup.sh")
        yield root


def autograde(root, notebook):
    for name in ("submission", "results"):
        shutil.rmtree(root / name, ignore_errors=True)
        (root / name).mkdir()
    write_files(root / "submission", {"my work.ipynb": notebook})
    run(root, root / "run_autograder")
    return json.loads((root / "results/results.json").read_bytes())


def test_the_scores_are_those_of_grade(root, course, tmp_path):
    notebook = worked(sigmoid="return np.exp(z) / (1 + np.exp(z))", logit=None)
    logitlab(course.root, "grade", "1", hand_in(tmp_path, ada=notebook))
    ours, theirs = results(course)["ada"], autograde(root, notebook)
    assert theirs["score"] == ours["score"] == FULL - 3
    for test in theirs["tests"]:
        expected = ours["exercises"][test["name"]]
        assert (test["score"], test["max_score"]) == (expected["score"], expected["max_score"])
    assert sum(test["max_score"] for test in theirs["tests"]) == FULL


def test_an_unreadable_file_is_named_as_such(root):
    theirs = autograde(root, raw(worked())[:999])
    assert (theirs["score"], theirs["extra_data"]) == (0, {"status": "unreadable"})
    assert "truncated" in theirs["output"]


@pytest.mark.parametrize("landlock", [True, False])
def test_student_code_is_unprivileged_and_cannot_reach_source_or_results(root, landlock):
    (library,) = root.glob("venv/lib/*/site-packages/landlock/porcelain.py")
    if not landlock:
        # As in a container whose kernel has none.
        refusal = "def _refuse(self): raise LandlockError\nRuleset.__post_init__ = _refuse\n"
        library.write_text(library.read_text() + refusal)
    assert (
        autograde(root, answer_behind("assert os.getuid() == os.geteuid() != 0"))["score"] == FULL
    )
    for attempt in (f"open('{root}/source/course/.secret')", f"open('{root}/results/x', 'w')"):
        assert autograde(root, answer_behind(attempt))["score"] == FULL - 2
