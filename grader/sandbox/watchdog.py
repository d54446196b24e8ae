"""Enforce the limits from outside, where student code cannot switch them off."""

import contextlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path

import psutil

from grader import limits
from grader.kit.limits import TICK, Budget
from grader.sandbox.launch import Process

_BUSY = {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP}


class Watchdog:
    """Kills a process that goes past a limit, which also frees whoever is waiting on its pipes."""

    def __init__(self, process: Process, scratch: Path) -> None:
        self.budget: Budget | None = None
        self.timed_out = False
        self._process, self._scratch = process, scratch
        self._allowance = limits.SCRATCH_BYTES + sum(_sizes(scratch))
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._done.wait(TICK):
            if self._is_past_a_limit():
                self._process.kill()
                return

    def _is_past_a_limit(self) -> bool:
        budget, cpu, busy, alive, memory = self.budget, 0.0, False, 0, 0
        for member in self._process.members():
            with contextlib.suppress(psutil.Error), member.oneshot():
                cpu += sum(member.cpu_times()[:4])
                busy |= member.status() in _BUSY
                alive += member.status() != psutil.STATUS_ZOMBIE
                memory = max(memory, member.memory_info().rss)
        if budget:
            budget.charge(cpu, asleep=not busy)
            self.timed_out = budget.spent
        if self.timed_out or alive > limits.PROCESSES or memory > 2 * limits.MEMORY_BYTES:
            return True
        written = 0
        for size in _sizes(self._scratch):
            written += size
            if written > self._allowance:
                return True
        return False


def _sizes(folder: Path) -> Iterator[int]:
    """Every entry is charged a minimum, so that a flood of empty files counts too."""
    waiting = [os.fspath(folder)]
    while waiting:
        with contextlib.suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                yield max(entry.stat(follow_symlinks=False).st_size, 16_384)
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
