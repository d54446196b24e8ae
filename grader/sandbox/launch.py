"""Start the processes that run student code: forks of a warm server, or plain interpreters."""

import base64
import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

import psutil

from grader.errors import GraderFault, UserError

Isolation = Literal["sandbox", "sandbox or user", "none"]

# What the interpreter and Matplotlib need in order to start. None of it is a secret.
_INHERITED = """HOME USERPROFILE SYSTEMROOT LD_LIBRARY_PATH MPLCONFIGDIR XDG_CACHE_HOME TMPDIR
    OPENBLAS_CORETYPE OPENBLAS_L2_SIZE"""
_FIXED = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")},
    "MPLBACKEND": "agg",
    "NBGRADER_EXECUTION": "autograde",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
}


@dataclass(frozen=True)
class Process:
    """`members` lists it and all that it has started. `kill` ends them; `release` cleans up."""

    requests: IO[bytes]
    replies: IO[bytes]
    members: Callable[[], list[psutil.Process]]
    kill: Callable[[], None]
    release: Callable[[], object]


def refusal(reason: str) -> UserError:
    return UserError(
        f"Student code cannot be sandboxed here: {reason}. Grade where it can be, such as on a "
        "recent Linux in a virtual machine or WSL 2, or with `logitlab gradescope`. Or pass "
        "--no-sandbox to `logitlab grade`, to let it run with all of your own access to files and "
        "the network."
    )


def _python(module: str, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    home = str(Path(__file__).resolve().parents[2])
    start = (
        f"import sys; sys.path.append({home!r}); from {__package__}.{module} import main; main()"
    )
    inherited = {name: os.environ[name] for name in _INHERITED.split() if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", start, *arguments],
        env=inherited | _FIXED,
        stdin=subprocess.PIPE,
        cwd=tempfile.gettempdir(),
        start_new_session=True,
        **options,
    )


class Launcher:
    """Plain interpreters, one a submission, for systems without a sandbox."""

    def __init__(self) -> None:
        self.closed = False
        self._setup: dict[str, Any] = {}
        self._running: set[Callable[[], None]] = set()

    def prepare(self, kit: Mapping[str, bytes], imports: str, private: Sequence[Path]) -> None:
        """Give the lesson's files, the imports to warm, and the folders to keep out of reach."""
        files = {name: base64.b64encode(content).decode() for name, content in kit.items()}
        self._setup = {"kit": files, "imports": imports, "private": list(map(str, private))}

    def start(self, scratch: Path) -> Process:
        self.require_alive()
        child = _python("runner", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert child.stdin and child.stdout
        handle = psutil.Process(child.pid)

        def members() -> list[psutil.Process]:
            with contextlib.suppress(psutil.Error):
                return [handle, *handle.children(recursive=True)]
            return []

        def kill() -> None:
            for member in members():
                with contextlib.suppress(psutil.Error):
                    member.kill()
            if hasattr(os, "killpg") and child.returncode is None:
                _kill_group(child.pid)

        def release() -> None:
            self._running.discard(kill)
            child.wait()

        self._running.add(kill)
        with contextlib.suppress(OSError):
            child.stdin.write(json.dumps(self._setup | {"scratch": str(scratch)}).encode() + b"\n")
            child.stdin.flush()
        return Process(child.stdin, child.stdout, members, kill, release)

    @property
    def is_alive(self) -> bool:
        return not self.closed

    def require_alive(self) -> None:
        if not self.is_alive:
            raise self._fault()

    def _fault(self) -> GraderFault:
        return GraderFault("grading was stopped")

    def close(self) -> None:
        self.closed = True
        for kill in list(self._running):
            kill()


class ForkLauncher(Launcher):
    """Sandboxed forks of one warm server, which starts importing as soon as this is made."""

    def __init__(self, user_is_enough: bool) -> None:
        super().__init__()
        self._user_is_enough = user_is_enough
        self._lock = threading.Lock()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            fd = theirs.fileno()
            self._server = _python(
                "server", str(fd), pass_fds=[fd], stdout=self._log, stderr=self._log
            )

    def prepare(self, kit: Mapping[str, bytes], imports: str, private: Sequence[Path]) -> None:
        """Also waits for the sandbox to prove itself, so that a refusal precedes any marks."""
        super().prepare(kit, imports, private)
        setup = json.dumps(self._setup | {"user_is_enough": self._user_is_enough})
        assert self._server.stdin
        with contextlib.suppress(OSError), self._server.stdin as pipe:
            pipe.write(setup.encode())
        # A server that has stopped says nothing, and `start` then gives its last words.
        if failure := json.loads(self._control.recv(65536) or b"null"):
            raise refusal(failure)

    def start(self, scratch: Path) -> Process:
        (their_in, requests), (replies, their_out) = os.pipe(), os.pipe()
        ours = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        try:
            pid = self._call(os.fsencode(scratch), [their_in, their_out])
        finally:
            os.close(their_in)
            os.close(their_out)
        return Process(
            *ours,
            members=lambda: _group(pid),
            kill=lambda: _kill_group(pid),
            release=lambda: self._call(str(pid).encode(), []),
        )

    def _call(self, message: bytes, pipes: list[int]) -> int:
        with self._lock, contextlib.suppress(OSError, ValueError):
            socket.send_fds(self._control, [message], pipes)
            return int(self._control.recv(32))
        raise self._fault()

    @property
    def is_alive(self) -> bool:
        return not self.closed and self._server.poll() is None

    def _fault(self) -> GraderFault:
        last = b"" if self.closed else os.pread(self._log.fileno(), 100_000, 0).strip()
        cause = last.decode(errors="replace").rpartition("\n")[2]
        return GraderFault(f"the sandbox's server stopped{cause and f' ({cause})'}")

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        if not self._setup:
            self._server.kill()
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        self._server.wait()
        self._control.close()
        self._log.close()


def _kill_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _group(leader: int) -> list[psutil.Process]:
    members = []
    for pid in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getpgid(pid) == leader:
                members.append(psutil.Process(pid))
    return members
