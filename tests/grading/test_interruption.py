"""Kill the grader again and again, and the same command still finishes the job."""

import random
import shutil
import signal
import subprocess
import time

from grader.course.made_up import made_up_class
from grader.exercises.folder import Course
from tests.courses import (
    FIRST,
    LOGITLAB,
    auto_scores,
    hand_in,
    logitlab,
    make_course,
    needs_sandbox,
    results,
    shipped_assignment,
)  # fmt: skip
from tests.processes import left_behind, marked_environment

KILLS = 20


def autograded(course):
    return {
        path.parts[-3]: path.read_bytes() for path in course.root.glob("autograded/*/*/*.ipynb")
    }


@needs_sandbox
def test_twenty_kills_change_nothing_and_leave_nothing_behind(tmp_path):
    inbox = hand_in(tmp_path / "in", **made_up_class(shipped_assignment(FIRST), 100))
    course, scratch, rng = make_course(tmp_path / "course"), tmp_path / "scratch", random.Random(0)
    unbroken = Course(shutil.copytree(course.root, tmp_path / "unbroken"))
    logitlab(unbroken.root, "grade", "1", inbox)
    expected, landed = auto_scores(unbroken), 0
    scratch.mkdir()
    for kill in range(KILLS):
        done = len(autograded(course))
        command = [*LOGITLAB, "grade", "1", inbox]
        with subprocess.Popen(command, cwd=course.root, env=marked_environment(scratch)) as grader:
            # A quarter fall during start-up, and the others once students are being recorded.
            while kill % 4 and len(autograded(course)) == done and grader.poll() is None:
                time.sleep(0.01)
            time.sleep(rng.uniform(0, 0.1 if kill % 4 else 2.5))
            grader.send_signal(signal.SIGINT if kill % 5 == 2 else signal.SIGKILL)
        landed += grader.returncode != 0
        assert left_behind(scratch) == []
        if (course.root / "gradebook.db").exists():
            assert auto_scores(course).items() <= expected.items()
    assert landed == KILLS
    logitlab(course.root, "grade", "1", inbox)
    assert auto_scores(course) == expected
    assert results(course) == results(unbroken)
    assert autograded(course) == autograded(unbroken)
