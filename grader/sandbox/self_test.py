"""Prove the confinement in a fork before any student's code runs. It suits any system's sandbox."""

import contextlib
import importlib
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

# Tiny modules, from the standard library and from each library that lessons rely on.
_MODULES = ("colorsys", "numpy.version", "scipy.version", "sympy.release")
_SECONDS = 60
_PASSED = b"passed"
_MISMATCH = (
    "The sandbox's rules may not match that file system, as under /mnt/c in WSL 2 or on a "
    "network drive"
)


def failure(confine: Callable[[str], None], user_only: bool) -> str | None:
    """What is wrong with a process after `confine(scratch)`, or None if nothing is.

    With `user_only`, all that is promised is a user who cannot enter our private folders.
    """
    try:
        return _try_out(confine, user_only)
    except OSError as error:
        return f"its self-test could not be run ({error})"


def _try_out(confine: Callable[[str], None], user_only: bool) -> str | None:
    with tempfile.TemporaryDirectory(prefix="logitlab-") as name:
        scratch, outside = Path(name, "scratch"), Path(name, "outside")
        for folder in (scratch, outside):
            folder.mkdir()
        # Open to every user, so that only the sandbox itself can be what keeps the fork out.
        for file in (outside / "canary", outside / "target"):
            file.touch()
            file.chmod(0o666)
        outside.chmod(0o700 if user_only else 0o755)
        Path(name).chmod(0o755)
        return _in_a_fork(_faults(confine, scratch, outside, user_only))


def _in_a_fork(faults: Iterator[str]) -> str | None:
    """The first fault. Silence is one too."""
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        try:
            signal.alarm(_SECONDS)
            fault = next(faults, None)
            os.write(writing, fault.encode(errors="replace") if fault else _PASSED)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        said = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if said == _PASSED:
        return None
    return said.decode() or f"a confined process ended before it could be tested (status {status})"


def _faults(
    confine: Callable[[str], None], scratch: Path, outside: Path, user_only: bool
) -> Iterator[str]:
    homes = {name: _home(name) for name in _MODULES}
    try:
        confine(str(scratch))
    except Exception as error:
        yield f"a process could not be confined ({error!r})"
    # Whatever the warm server remembers is dropped, so that each import has to go to the disk.
    sys.path_importer_cache.clear()
    for name, home in homes.items():
        sys.modules.pop(name, None)
        try:
            importlib.import_module(name)
        except Exception as error:
            yield (
                f"confined code cannot import {name} from {home} ({error!r}). {_MISMATCH}: "
                "install Python and logitlab on a local disk, such as your home folder in WSL 2"
            )
    if not _succeeds((scratch / "notes").write_bytes, b"x"):
        yield (
            f"confined code cannot write in its own folder under {scratch.parents[1]}. "
            f"{_MISMATCH}: set TMPDIR to a folder on a local disk"
        )
    if _succeeds((outside / "canary").read_bytes):
        yield "confined code can read a file outside its own folder"
    if _succeeds((outside / "target").write_bytes, b"x"):
        yield "confined code can write to a file outside its own folder"
    families = () if user_only else (socket.AF_INET, socket.AF_INET6, socket.AF_UNIX)
    if any(_succeeds(socket.socket, family) for family in families):
        yield "confined code can open a socket"


def _home(module: str) -> Path:
    """The folder that holds the library of which `module` is part."""
    package, dot, _ = module.partition(".")
    return Path(str(importlib.import_module(package if dot else "os").__file__)).parent


def _succeeds(attempt: Callable[..., object], *arguments: object) -> bool:
    with contextlib.suppress(OSError):
        attempt(*arguments)
        return True
    return False
