"""Find the processes that a command of ours started, by the temporary folder it was given."""

import os
import time
from contextlib import suppress

import psutil


def marked_environment(scratch):
    return os.environ | {"TMPDIR": str(scratch)}


def started_with(scratch):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd().startswith(str(scratch)):
                found.append(process)
    return found


def left_behind(scratch):
    """Those still there once they have had ample time to end."""
    deadline = time.monotonic() + 30
    while (found := started_with(scratch)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found
