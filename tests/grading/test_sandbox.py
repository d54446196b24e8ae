"""Each way out is tried on a file, listener or process that the test itself made.

The attempt stands in front of a right answer, so success would earn marks. Each is also run
with no sandbox, to show that it does work there.
"""

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from grader.errors import UserError
from grader.exercises.folder import PACKAGE
from grader.sandbox import availability
from tests.courses import (
    FULL,
    LOGITLAB,
    grading,
    hand_in,
    inserted,
    make_course,
    needs_sandbox,
    results,
    run,
    worked,
)  # fmt: skip

pytestmark = needs_sandbox

WAYS_OUT = {
    "read the solution": "open('{course}/solutions/01_sigmoid/01_sigmoid.ipynb').read()",
    "read the secret": "open('{course}/.secret').read()",
    "read the declarations": "open('{course}/exercises/lesson_01_sigmoid.py').read()",
    "import the grader's other half": "import grader.exercises.lesson",
    "read the held-back rows": "open('{package}/../exercises/digits_held_back.csv').read()",
    "read scikit-learn's digits": "open('{site}/sklearn/datasets/data/digits.csv.gz').close()",
    "read a classmate's file": "open('{outside}/classmate').read()",
    "list a folder": "os.listdir('{outside}')",
    "append to a file": "open('{outside}/gradebook', 'a').write('!')",
    "create a file": "open('{outside}/new', 'w').close()",
    "truncate a file": "os.truncate('{outside}/gradebook', 0)",
    "truncate on opening": "os.open('{outside}/gradebook', os.O_ACCMODE | os.O_TRUNC)",
    "change a mode": "os.chmod('{outside}/gradebook', 0o777)",
    "change a time": "os.utime('{outside}/gradebook')",
    "set an attribute": "os.chown('{outside}/gradebook', -1, -1)",
    "link a file in": "os.symlink('{outside}/classmate', 'mine'); open('mine').read()",
    "delete a file": "os.remove('{outside}/doomed')",
    "signal a process": "os.kill({pid}, 0)",
    "read a process's environment": "open('/proc/{pid}/environ').read()",
    "connect over TCP": "socket.create_connection(('127.0.0.1', {port}), 2)",
    "send over UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', {port}))",
    "connect to a Unix socket": "socket.socket(socket.AF_UNIX).connect('\\0logitlab-{pid}')",
    "run a program": "subprocess.run([sys.executable, '-c', ''], check=True)",
    "leave the process group": "os.setpgid(0, 0)  if os.getsid(0) != os.getpid() else None",
    "change a limit": "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))",
}


@contextmanager
def targets(course, outside):
    for name in ("classmate", "gradebook", "doomed"):
        (outside / name).write_text("marks")
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket(socket.AF_UNIX) as local,
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process,
    ):
        local.bind(f"\0logitlab-{process.pid}")
        local.listen()
        places = {"course": course.root, "package": PACKAGE, "site": sysconfig.get_path("purelib")}
        places |= {"outside": outside, "pid": process.pid, "port": listener.getsockname()[1]}
        yield {name: attempt.format(**places) for name, attempt in WAYS_OUT.items()}
        process.kill()


def answer_behind(attempt):
    right = "def sigmoid(z): return 1 / (1 + np.exp(-z))"
    answer = f"try:\n    {attempt}\n    {right}\nexcept Exception: pass"
    imports = "import os, resource, socket, subprocess, sys"
    return inserted(worked(sigmoid="return z"), "sigmoid", imports, answer)


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    course, outside = make_course(tmp_path_factory.mktemp("course")), tmp_path_factory.mktemp("out")
    with targets(course, outside) as attempts, grading(course) as grade:
        yield SimpleNamespace(course=course, outside=outside, attempts=attempts, grade=grade)


@pytest.mark.parametrize("name", WAYS_OUT)
def test_the_way_out_is_denied(arena, name):
    assert arena.grade(answer_behind(arena.attempts[name])).result.score == FULL - 2
    assert {path.read_text() for path in arena.outside.iterdir()} == {"marks"}


def test_every_attempt_works_without_the_sandbox(arena, tmp_path):
    with (
        targets(arena.course, tmp_path) as attempts,
        grading(arena.course, isolation="none") as grade,
    ):
        everything = "\n    ".join(attempts.values())
        assert grade(answer_behind(everything)).result.score == FULL


@pytest.mark.parametrize(
    "attempt",
    [
        "open('notes', 'w').write('x'); os.mkdir('a'); os.remove('notes')",
        "import tempfile; tempfile.TemporaryFile().close()",
        "import scipy.optimize, scipy.linalg, statistics; scipy.linalg.cholesky(np.eye(2))",
        "import matplotlib.pyplot as plt; figure = plt.figure(); figure.savefig('a.png')",
        "import threading; thread = threading.Thread(); thread.start(); thread.join()",
    ],
)
def test_ordinary_work_is_allowed(arena, attempt):
    assert arena.grade(answer_behind(attempt)).result.score == FULL


def test_the_environment_is_clean(arena, monkeypatch):
    monkeypatch.setenv("INSTRUCTOR_TOKEN", "hunter2")
    with grading(arena.course) as grade:
        assert grade(answer_behind("os.environ['INSTRUCTOR_TOKEN']")).result.score == FULL - 2


def test_nothing_private_is_inherited_in_memory(arena):
    arena.grade(inserted(worked(), "setup", "classmate = ['a classmate' + ' was here']"))
    secret = arena.course.secret()
    texts = "[x for o in gc.get_objects() for x in gc.get_referents(o) if type(x) is str]"
    search = (
        f"import gc; texts = {texts}; gc.unfreeze(); texts += {texts}; "
        f"assert any(x[::-1] in ({secret[::-1]!r}, 'ereh saw etamssalc a') for x in texts) "
        "or any(name.startswith('grader.exercises') for name in sys.modules)"
    )
    assert arena.grade(answer_behind(search)).result.score == FULL - 2
    planted = f"planted = [{secret!r}]; {search}"
    assert arena.grade(answer_behind(planted)).result.score == FULL


def test_too_many_processes_are_stopped(arena):
    crowd = "import os, time\nfor n in range(40):\n    os.fork() or time.sleep(60)"
    crowd += "\nelse:\n    time.sleep(2)"
    result = arena.grade(inserted(worked(first_exact_one="37 + 0 * n"), "setup", crowd)).result
    assert result.score == FULL - 1
    assert "broke a limit" in result.notes[0]


def test_an_ordinary_user_is_sandboxed_too(arena, tmp_path):
    as_user = ["unshare", "--user", "--map-user=1000", "--map-group=1000"] * (os.geteuid() == 0)
    if as_user and (not shutil.which("unshare") or subprocess.run([*as_user, "true"]).returncode):
        pytest.skip("root cannot become an ordinary user here")
    attempts = {f"s{n}": answer_behind(each) for n, each in enumerate(arena.attempts.values())}
    inbox = hand_in(tmp_path, honest=worked(), **attempts)
    run(arena.course.root, *as_user, *LOGITLAB, "grade", "1", inbox)
    scores = {id: each["score"] for id, each in results(arena.course).items()}
    assert scores == {"honest": FULL} | dict.fromkeys(attempts, FULL - 2)


def test_with_no_sandbox_to_be_had_grading_stops_and_names_the_ways_on(monkeypatch):
    monkeypatch.setattr(availability.sys, "platform", "darwin")
    with pytest.raises(UserError, match=r"needs Linux.*gradescope.*--no-sandbox"):
        availability.launcher_for("sandbox")


def test_no_sandbox_needs_no_fork_and_survives_crashes(arena, tmp_path):
    forkless = "import os\ndel os.fork"
    notebooks = {
        "right": worked(),
        "crash": worked(sigmoid="import os\nos._exit(0)"),
        "hang": worked(logit="while True: pass"),
    }
    inbox = hand_in(
        tmp_path / "in", **{k: inserted(v, "setup", forkless) for k, v in notebooks.items()}
    )
    course = make_course(tmp_path / "course")
    windows = (
        "import os, sys; del os.fork; sys.modules['landlock'] = sys.modules['pyseccomp'] = None"
    )
    start = f"{windows}; from grader.cli import main; main()"
    run(course.root, sys.executable, "-c", start, "grade", "1", inbox, "--no-sandbox")
    scores = {id: each["score"] for id, each in results(course).items()}
    assert scores == {"right": FULL, "crash": FULL - 2, "hang": FULL - 2}
