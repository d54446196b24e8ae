"""One student's live namespace, which is rebuilt whenever their code takes its process down."""

import contextlib
import errno
import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

from grader import limits
from grader.errors import GraderFault
from grader.kit.judge import Verdict
from grader.kit.limits import ANSWER_SECONDS, Budget
from grader.kit.plain import encode
from grader.kit.replay import Action, Ran
from grader.kit.spec import Case, Report, Spec
from grader.sandbox import replies
from grader.sandbox.launch import Launcher, Process
from grader.sandbox.watchdog import Watchdog

T = TypeVar("T")
_START_SECONDS = 120.0
# Why a name from an archive may not be one that this file system can take.
_BAD_NAMES = (
    errno.EEXIST,
    errno.ENOTDIR,
    errno.EISDIR,
    errno.ENAMETOOLONG,
    errno.EINVAL,
    errno.EILSEQ,
)


class _Halted(Exception):
    """The process is gone. The argument is timed_out or died."""


class Session:
    """`files` are put in the scratch folder."""

    def __init__(self, launcher: Launcher, files: Mapping[str, bytes]) -> None:
        self._launcher, self._files, self._used = launcher, files, 0.0
        self._history: list[tuple[dict[str, Any], float]] = []
        self._live: tuple[Process, Watchdog] | None = None
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stop()

    def run(self, action: Action, seconds: float, figures: bool = False) -> Ran:
        request = {"do": "run", "action": vars(action), "figures": figures}
        self._revive()
        try:
            ran = self._ask(request, seconds, replies.ran)
        except _Halted as halted:
            return Ran(halt=halted.args[0], seconds=self._used)
        self._history.append((request, seconds))
        return replace(ran, seconds=self._used) if self._used else ran

    def forget_last(self) -> None:
        """The statement that has just run left nothing that a new process would need."""
        self._history.pop()

    def observe(self, spec: Spec, cases: Sequence[Case], seconds: float) -> Report:
        inputs = encode([(case.args, case.kwargs) for case in cases])
        request = {"do": "observe", "name": spec.name, "kind": spec.kind, "cases": inputs}
        self._revive()
        try:
            return self._ask(request, seconds, lambda reply: replies.report(reply, len(cases)))
        except _Halted as halted:
            return Report(halt=halted.args[0])

    def diagnose(self, name: str, source: str, verdict: Verdict) -> Verdict:
        """`verdict` with the message, mistake and line that the kit works out, if it manages to."""
        is_late = verdict.outcome == "timed_out"
        request = {"do": "diagnose", "name": name, "source": source, "timed_out": is_late}
        self._revive()
        try:
            return self._ask(
                request, ANSWER_SECONDS, lambda reply: replies.diagnosis(reply, verdict)
            )
        except _Halted:
            return verdict

    def _ask(self, request: Any, seconds: float, read: Callable[[Any], T]) -> T:
        assert self._live
        process, watchdog = self._live
        budget = watchdog.budget = Budget(seconds)
        try:
            if request:
                process.requests.write(json.dumps(request).encode() + b"\n")
                process.requests.flush()
            return read(replies.parse(process.replies.readline(limits.REPLY_BYTES)))
        except (OSError, ValueError):
            self._stop()
            self._launcher.require_alive()
            raise _Halted("timed_out" if watchdog.timed_out else "died") from None
        finally:
            watchdog.budget = None
            self._used = budget.used

    def _revive(self) -> None:
        """Start a process and repeat what has run so far, dropping whatever now proves fatal."""
        while self._live is None:
            self._start()
            for index, (request, seconds) in enumerate(self._history):
                try:
                    self._ask(request, 2 * seconds, replies.ran)
                except _Halted:
                    del self._history[index]
                    break

    def _start(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="logitlab-", ignore_cleanup_errors=True)
        self._cleanup.callback(_remove, folder)
        scratch = Path(folder.name)
        for name, content in self._files.items():
            _place(scratch / name, content)
        process = self._launcher.start(scratch)
        self._live = process, Watchdog(process, scratch)
        try:
            greeting = self._ask(None, _START_SECONDS, dict)
        except _Halted:
            greeting = {"refused": "it ended at once"}
        if "ready" not in greeting:
            self._stop()
            raise GraderFault(f"the process for student code did not start: {greeting['refused']}")

    def _stop(self) -> None:
        with self._cleanup:
            if self._live:
                (process, watchdog), self._live = self._live, None
                watchdog.stop()
                process.kill()
                for pipe in (process.requests, process.replies):
                    with contextlib.suppress(OSError):
                        pipe.close()
                process.release()


def _place(path: Path, content: bytes) -> None:
    """A file that cannot have its name is left out. A full disk is still raised."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        if error.errno not in _BAD_NAMES:
            raise


def _remove(folder: "tempfile.TemporaryDirectory[str]") -> None:
    with contextlib.suppress(RecursionError):  # Folders nested a thousand deep.
        folder.cleanup()
