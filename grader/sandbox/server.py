"""The warm interpreter. It only imports libraries and forks, and never sees anyone's work."""

import contextlib
import gc
import json
import os
import shutil
import signal
import socket
import sys
import tempfile
import traceback
from pathlib import Path
from typing import NoReturn

from grader.sandbox import runner, self_test
from grader.sandbox.confine import Confinement


def main() -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    runner.warm_up()
    setup = json.loads(sys.stdin.buffer.read() or b"null")
    if setup is None:
        return
    os.umask(0o022)  # Student code may run as another user.
    lesson = Path(tempfile.mkdtemp(prefix="logitlab-"))
    running: dict[int, str] = {}
    try:
        lesson.chmod(0o755)
        runner.load_kit(lesson, setup["kit"], setup["imports"])
        confinement = Confinement(setup["private"], setup["user_is_enough"], lesson)
        # Collections in a fork would touch, and so copy, every page that holds an object.
        gc.collect()
        gc.freeze()
        with contextlib.suppress(ConnectionError):
            failure = self_test.failure(confinement.apply, user_only=confinement.optional)
            control.send(json.dumps(failure).encode())
            if failure is None:
                _serve(control, confinement, running)
    except Exception:
        traceback.print_exc()
    finally:
        # The socket also closes when the grader is killed, so nothing outlives it.
        for pid, scratch in running.items():
            _end(pid)
            shutil.rmtree(scratch, ignore_errors=True)
        shutil.rmtree(lesson, ignore_errors=True)
        os._exit(0)


def _serve(control: socket.socket, confinement: Confinement, running: dict[int, str]) -> None:
    """A message with two pipes starts a session in the folder named. A pid alone ends one."""
    while True:
        message, pipes, _, _ = socket.recv_fds(control, 4096, 2)
        if not message:
            return
        if not pipes:
            pid = int(message)
            _end(pid)
            del running[pid]
        elif pid := os.fork():
            os.setpgid(pid, pid)
            running[pid] = os.fsdecode(message)
            for pipe in pipes:
                os.close(pipe)
        else:
            control.close()
            _session(confinement, os.fsdecode(message), pipes)
        control.send(str(pid).encode())


def _end(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


def _session(confinement: Confinement, scratch: str, pipes: list[int]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        for descriptor, pipe in enumerate(pipes):
            os.dup2(pipe, descriptor)
            os.close(pipe)
        requests, replies = runner.detach()
        try:
            confinement.apply(scratch)
        except Exception as error:
            replies.write(json.dumps({"refused": str(error)}).encode() + b"\n")
            replies.flush()
        else:
            runner.Runner(requests, replies, scratch).serve()
    finally:
        os._exit(1)
