"""Runs beside student code: execute statements and observe answers, on request.

Nothing here is trusted. It holds no expected values, so lying gains it nothing.
"""

import builtins
import importlib
import json
import os
import random
import sys
import tempfile
import types
import warnings
from typing import IO, Any, NoReturn

import IPython.display
import numpy as np

from grader.kit.observe import observe, standing_in
from grader.kit.plain import decode, encode
from grader.kit.replay import execute, fresh_namespace
from grader.kit.spec import Case, flatten
from grader.sandbox.outputs import Collector

# Held by name, out of reach of a student's careless rebinding.
_dumps, _getpid, _exit = json.dumps, os.getpid, os._exit
_OUTPUT = Collector()
_LIBRARIES = ("sympy", "scipy.special", "matplotlib.figure", "matplotlib.backends.backend_agg")


def warm_up() -> None:
    """Import what lessons use, and take SymPy once through the paths that it loads lazily."""
    IPython.display.display = _OUTPUT.display
    sp, *_ = map(importlib.import_module, _LIBRARIES)
    x = sp.Symbol("x")
    example = {"x": sp.diff(x * sp.log(1 + sp.exp(-x)) / (1 - x) ** 2, x)}
    observe(example, "x", "derivation", [Case(kwargs={"x": 0.5})])


def load_kit(source: str, imports: str) -> None:
    """Import a lesson's kit, and run the import statements of its own cells."""
    if source:
        kit = sys.modules["logitlab_kit"] = types.ModuleType("logitlab_kit")
        exec(compile(source, "logitlab_kit.py", "exec"), vars(kit))
    exec(imports, {})
    _OUTPUT.take()


class Runner:
    def __init__(self, requests: IO[bytes], replies: IO[bytes], scratch: str) -> None:
        self.requests, self.replies = requests, replies
        os.chdir(scratch)
        os.environ.update(HOME=scratch, TMPDIR=scratch)
        tempfile.tempdir = scratch
        sys.path.append(scratch)
        # A real module, so that pickle and dataclasses can find what the student defines.
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        self.namespace = vars(main)
        self.namespace.update(fresh_namespace())
        self.builtins = dict(vars(builtins))
        self.functions: dict[str, Any] = {}
        self.displaced: dict[str, tuple[Any, Any]] = {}
        random.seed(0)
        np.random.seed(0)
        warnings.simplefilter("ignore")

    def serve(self) -> NoReturn:
        self._reply({"ready": True})
        pid = _getpid()
        for line in self.requests:
            request = json.loads(line)
            reply = self._observe(request) if "observe" in request else self._run(**request)
            if _getpid() != pid:  # A copy made by the student's own `fork` must not answer too.
                break
            self._reply(reply)
        _exit(0)

    def _reply(self, reply: Any) -> None:
        self.replies.write(_dumps(reply).encode() + b"\n")
        self.replies.flush()

    def _run(
        self, source: str, value: bool, figures: bool, functions: list[str], shielded: list[str]
    ) -> dict[str, Any]:
        sys.stdout = sys.stderr = _OUTPUT
        answers = {name: self._answer(name) for name in shielded}
        result, error, detail = None, "", ""
        try:
            found = execute(source, self.namespace, value)
            result = None if found is None else repr(found)[:1000]
            if figures:
                _OUTPUT.gather_figures()
        except BaseException as raised:
            self._mend()
            error, detail = type(raised).__name__, str(raised)[:300]
        self._mend()
        self.displaced |= {name: (self.namespace.get(name), answers[name]) for name in shielded}
        for name in functions:
            # `gradient = gradient(...)` in a scratch cell does not take the answer away.
            if callable(self.namespace.get(name)):
                self.functions[name] = self.namespace[name]
            elif name in self.functions:
                self.namespace[name] = self.functions[name]
        return {"result": result, "error": error, "detail": detail, **_OUTPUT.take()}

    def _answer(self, name: str) -> Any:
        """What `name` holds, or what it held until an import took it."""
        usurper, answer = self.displaced.get(name, (..., ...))
        now = self.namespace.get(name, ...)
        return answer if now is usurper else now

    def _mend(self) -> None:
        """Undo any change to what the observer itself relies on."""
        builtins.__dict__.update(self.builtins)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000))

    def _observe(self, request: dict[str, Any]) -> Any:
        cases = [Case(*case) for case in decode(request["cases"])]
        name = request["observe"]
        with standing_in(self.namespace, request["references"], request["rebuild"]):
            self.namespace[name] = self._answer(name)
            report = observe(self.namespace, name, request["kind"], cases)
        self._mend()
        return {"report": encode(flatten(report))}


def detach() -> tuple[IO[bytes], IO[bytes]]:
    """Keep standard input and output for the grader, and give everything else the null device."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    os.close(null)
    return requests, replies


def main() -> None:
    """Serve one submission in this very process, with no sandbox and no `fork`."""
    requests, replies = detach()
    warm_up()
    setup = json.loads(requests.readline())
    load_kit(setup["kit"], setup["imports"])
    Runner(requests, replies, setup["scratch"]).serve()
