"""Run statements inside this kernel, apart from the notebook's names, files and output."""

import ctypes
import os
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .fence import fenced
from .leniency import lenient_libraries
from .limits import TICK, Budget
from .observe import observe, quiet
from .replay import Action, Ran, execute, fresh_namespace
from .spec import Case, Report, Spec

T = TypeVar("T")
GRADING = "NBGRADER_EXECUTION"


class LocalProcess:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace

    def run(self, action: Action, seconds: float) -> Ran:
        def run() -> Ran:
            try:
                with quiet():
                    execute(action, self.namespace)
            except (Exception, SystemExit) as error:
                return Ran(error=type(error).__name__, detail=str(error)[:300])
            return Ran()

        budget = Budget(seconds)
        return replace(within(budget, run, Ran(halt="timed_out")), seconds=budget.used)

    def observe(self, spec: Spec, cases: Sequence[Case], seconds: float) -> Report:
        def look() -> Report:
            return observe(self.namespace, spec.name, spec.kind, cases)

        return within(Budget(seconds), look, Report(halt="timed_out"))


@contextmanager
def apart(files: Collection[str] = ()) -> Iterator[LocalProcess]:
    """A fresh namespace in a scratch folder, which has copies of those `files` that are here."""
    from IPython.utils.capture import capture_output

    here = str(Path.cwd())
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        for path in filter(is_beside, files):
            Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, Path(scratch, path))
        stack.callback(_restorer(scratch, files))
        stack.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
        for context in (chdir(scratch), capture_output(), lenient_libraries(), fenced(scratch)):
            stack.enter_context(context)
        sys.path[:] = [*(each for each in sys.path if each != here), scratch]
        os.environ[GRADING], tempfile.tempdir = "autograde", scratch
        yield LocalProcess(fresh_namespace())


def is_beside(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in name and Path(name).is_file()


def _restorer(scratch: str, files: Collection[str]) -> Callable[[], None]:
    """Put away the student's own modules, so that they are imported afresh, and later undo all."""

    def figures() -> set[int]:
        pyplot = sys.modules.get("matplotlib.pyplot")
        return set(pyplot.get_fignums() if pyplot else ())

    def take(folder: str, names: Collection[str]) -> dict[str, Any]:
        found = {n: getattr(sys.modules.get(n), "__file__", None) or "" for n in names}
        return {n: sys.modules.pop(n) for n in found if Path(found[n]).parent == Path(folder)}

    helpers = take(str(Path.cwd()), {Path(name).stem for name in files} - {__name__.split(".")[0]})
    path, modules, environment, drawn = sys.path[:], set(sys.modules), dict(os.environ), figures()
    seeds = random.getstate(), np.random.get_state()

    def restore() -> None:
        take(scratch, sys.modules.keys() - modules)
        sys.modules.update(helpers)
        sys.path[:] = path
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
        for number in figures() - drawn:
            sys.modules["matplotlib.pyplot"].close(number)
        random.setstate(seeds[0])
        np.random.set_state(seeds[1])

    return restore


def within(budget: Budget, job: Callable[[], T], late: T) -> T:
    """The result of `job`, or `late` if it had to be interrupted. The student's ■ still works."""
    done, target = threading.Event(), threading.current_thread()

    def watch() -> None:
        while not done.wait(TICK):
            # A library's own threads would count twice, and grading gives it only one.
            cpu = min(time.process_time() - began, (budget.cpu or 0) + TICK)
            budget.charge(cpu, asleep=cpu - (budget.cpu or 0) < TICK / 100)
            if budget.spent and not done.is_set():
                _interrupt(target)

    began, watcher = time.process_time(), threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        try:
            return job()
        finally:
            done.set()
            watcher.join()
    except KeyboardInterrupt:
        if not budget.spent:
            raise
        done.set()
        return late


def _interrupt(thread: threading.Thread) -> None:
    assert thread.ident
    if thread is threading.main_thread() and hasattr(signal, "pthread_kill"):
        with suppress(OSError):  # The sandbox allows no signals.
            return signal.pthread_kill(thread.ident, signal.SIGINT)  # This also ends a sleep.
    error = ctypes.py_object(KeyboardInterrupt)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), error)
    return None
