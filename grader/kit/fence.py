"""Keep a replay in the kernel from changing the student's files, as the sandbox would.

This guards against accidents. It is no defence against code that means to get out.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

_CHANGING = {"os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.truncate", "shutil.rmtree"}
_LEAVING = {"subprocess.Popen", "os.system", "socket.connect"}
_WATCHED = {"open", *_CHANGING, *_LEAVING}
# For each thread that is replaying, the folder that it may write in.
_folders: dict[int, Path] = {}


@contextmanager
def fenced(folder: str | None) -> Iterator[None]:
    _install()
    thread = threading.get_ident()
    outer = _folders.get(thread)
    _folders[thread] = Path(folder or os.devnull).resolve()
    try:
        yield
    finally:
        del _folders[thread]
        _folders.update({thread: outer} if outer else {})


@cache
def _install() -> None:
    sys.addaudithook(_audit)  # Python has no way to remove one, so it stays and does nothing.


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not _folders or event not in _WATCHED or threading.get_ident() not in _folders:
        return
    if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
        return
    named = arguments[: 1 + (event == "os.rename")]
    paths = [
        Path(os.fsdecode(each)) for each in named if isinstance(each, str | bytes | os.PathLike)
    ]
    allowed = _folders[threading.get_ident()]
    is_outside = any(
        not path.resolve().is_relative_to(allowed) and str(path) != os.devnull for path in paths
    )
    if is_outside or event in _LEAVING:
        raise PermissionError("grading allows no program, network or file outside its folder")
