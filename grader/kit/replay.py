"""Run a student's statements outside Jupyter, as IPython would."""

import __future__

import ast
import importlib
import inspect
import linecache
import os
import re
import runpy
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .cells import statements
from .leniency import HELPERS, MAY_NEED_REWRITING, AsInOlderNumpy

# Magics that are carried out, or that change nothing which a program can see.
KNOWN_MAGICS = frozenset(
    {"timeit", "writefile", "file", "pylab", "run", "env"}
    | {"matplotlib", "config", "precision", "xmode", "load_ext", "reload_ext", "autoreload"}
)
_PYLAB = """import numpy, matplotlib, numpy as np
from matplotlib import pylab, mlab, pyplot, pyplot as plt
from matplotlib.pylab import *
from numpy import *
figsize = lambda *size: None"""


@dataclass(frozen=True)
class Action:
    """A statement to run. `result` is its cell's count, if its value is that cell's result.

    It may not replace the name in `keep`. With `stand_in`, the source is a reference answer: it
    is run apart, and only that name is put in the notebook. `place` is its cell and the number of
    lines above it there, if its text is to be kept as IPython keeps a cell's.
    """

    source: str
    result: int | None = None
    keep: str = ""
    stand_in: str = ""
    place: tuple[int, int] | None = None


@dataclass(frozen=True)
class Ran:
    """What one statement did. `halt` is timed_out, or died if it took its process with it."""

    text: str = ""
    pictures: tuple[str, ...] = ()
    result: str | None = None
    error: str = ""
    detail: str = ""
    halt: str = ""
    seconds: float = 0.0


class _Shell:
    """Stands in for IPython's shell. `!commands`, and magics not named here, do nothing."""

    def __getattr__(self, name: str) -> Any:
        return lambda *args, **kwargs: None

    def run_line_magic(self, magic: str, line: str) -> None:
        self._run(magic, line, "")

    def run_cell_magic(self, magic: str, line: str, cell: str) -> None:
        self._run(magic, line, cell)

    def _run(self, magic: str, line: str, cell: str) -> None:
        caller = sys._getframe(2)
        if magic == "timeit":
            scope = caller.f_globals | dict(caller.f_locals)
            for text in (re.sub(r"\A\s*(-[nrp] *\d+\s*|-[tcqo]+\b\s*)*", "", line), cell):
                for statement in statements(text):
                    execute(Action(statement.source), scope)
        elif magic in ("writefile", "file"):
            *options, name = shlex.split(line)
            with Path(name).open("a" if options else "w", encoding="utf-8") as file:
                file.write(cell)
            importlib.invalidate_caches()
            # As under `%autoreload`. Anyone else has to restart the kernel, and would see this too.
            module = sys.modules.get(Path(name).stem)
            if (
                module
                and Path(getattr(module, "__file__", None) or "").resolve() == Path(name).resolve()
            ):
                exec(Path(name).read_text("utf-8"), vars(module))
        elif magic == "env" and (setting := re.fullmatch(r"(\w+)[= ](.*)", line)):
            os.environ[setting[1]] = setting[2]
        elif magic == "pylab":
            exec(_PYLAB, caller.f_globals)
        elif magic == "run":
            name = next(word for word in shlex.split(line) if not word.startswith("-"))
            path = name if Path(name).suffix else f"{name}.py"
            made = runpy.run_path(path, caller.f_globals, "__main__")
            caller.f_globals.update({k: v for k, v in made.items() if not k.startswith("__")})


def fresh_namespace() -> dict[str, Any]:
    from IPython.display import display

    results: dict[int, Any] = {}
    return HELPERS | {
        "__name__": "__main__",
        "display": display,
        "get_ipython": _Shell,
        "input": lambda prompt="": "",
        "Out": results,
        "_oh": results,
    }


def execute(action: Action, namespace: dict[str, Any]) -> Any:
    """Returns the value of a statement that is its cell's result."""
    if action.stand_in:
        namespace[action.stand_in] = _reference(action, namespace)
        return None
    kept = namespace.get(action.keep, ...)
    code = _compiled(action)
    value = eval(code, namespace)
    if code.co_flags & inspect.CO_COROUTINE:
        value = _awaited(value)
    if action.keep:
        namespace[action.keep] = kept
    if value is not None:
        namespace.update(___=namespace.get("__"), __=namespace.get("_"), _=value)
        if action.result:
            namespace[f"_{action.result}"] = namespace["_oh"][action.result] = value
    return value


def _compiled(action: Action) -> Any:
    # Annotations are never evaluated, as in Python 3.14.
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | __future__.annotations.compiler_flag
    mode = "exec" if action.result is None else "eval"
    code: Any = action.source
    file = "<cell>"
    if action.place:
        code, file = "\n" * action.place[1] + code, "<cell {}#{}>".format(*action.place)
        linecache.cache[file] = len(code), None, code.splitlines(keepends=True), file
    if MAY_NEED_REWRITING.search(code):
        code = ast.fix_missing_locations(AsInOlderNumpy().visit(ast.parse(code, file, mode)))
    return compile(code, file, mode, flags, dont_inherit=True)


def _awaited(coroutine: Any) -> Any:
    """An event loop needs a socket, so only what never has to wait for one can be awaited."""
    try:
        while coroutine.send(None) is None:
            pass
    except StopIteration as finished:
        return finished.value
    raise RuntimeError("no running event loop")


def _reference(action: Action, namespace: dict[str, Any]) -> Any:
    scope: dict[str, Any] = {}
    exec(action.source, scope)
    answer = scope[action.stand_in]
    if not hasattr(answer, "free_symbols"):
        return answer
    # To SymPy, a student's `symbols("u", positive=True)` is not the lesson's `u`.
    theirs = [*namespace.values(), *getattr(namespace.get(action.stand_in), "free_symbols", ())]
    by_name = {each.name: each for each in theirs if getattr(type(each), "is_Symbol", 0) is True}
    return answer.xreplace({each: by_name.get(each.name, each) for each in answer.free_symbols})
