"""Runs beside student code: execute statements and observe answers, on request.

Nothing here is trusted. It holds no hidden expected value, so lying gains it nothing.
"""

import base64
import builtins
import importlib
import json
import os
import random
import sys
import tempfile
import types
import warnings
from pathlib import Path
from typing import IO, Any, NoReturn

import IPython.display
import numpy as np

from grader.kit.leniency import lenient_libraries
from grader.kit.observe import observe
from grader.kit.plain import decode, encode
from grader.kit.replay import Action, execute, fresh_namespace
from grader.kit.spec import Case, Kind, flatten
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


def load_kit(folder: Path, files: dict[str, str], imports: str) -> None:
    """Put a lesson's files where they come first, and run the imports of its own cells."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(base64.b64decode(content))
    sys.path.insert(0, str(folder))
    os.chdir(folder)
    exec(imports, {})
    if files:
        importlib.import_module("logitlab_kit.tutor.diagnosis")
        importlib.import_module("logitlab_kit.record").shipped()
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
        random.seed(0)
        np.random.seed(0)
        warnings.simplefilter("ignore")

    def serve(self) -> NoReturn:
        with lenient_libraries():
            self._serve()

    def _serve(self) -> NoReturn:
        self._reply({"ready": True})
        pid = _getpid()
        for line in self.requests:
            request = json.loads(line)
            reply = getattr(self, f"_{request.pop('do')}")(**request)
            if _getpid() != pid:  # A copy made by the student's own `fork` must not answer too.
                break
            self._reply(reply)
        _exit(0)

    def _reply(self, reply: Any) -> None:
        self.replies.write(_dumps(reply).encode() + b"\n")
        self.replies.flush()

    def _run(self, action: dict[str, Any], figures: bool) -> dict[str, Any]:
        sys.stdout = sys.stderr = _OUTPUT
        result, error, detail = None, "", ""
        try:
            found = execute(Action(**action), self.namespace)
            result = None if found is None else repr(found)[:1000]
            if figures:
                _OUTPUT.gather_figures()
        except BaseException as raised:
            self._mend()
            error, detail = type(raised).__name__, str(raised)[:300]
        self._mend()
        return {"result": result, "error": error, "detail": detail, **_OUTPUT.take()}

    def _mend(self) -> None:
        """Undo any change to what the observer itself relies on."""
        builtins.__dict__.update(self.builtins)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000))

    def _observe(self, name: str, kind: Kind, cases: Any) -> Any:
        report = observe(self.namespace, name, kind, [Case(*case) for case in decode(cases)])
        self._mend()
        return {"report": encode(flatten(report))}

    def _diagnose(self, name: str, source: str, timed_out: bool) -> Any:
        """What the student's own check would say, by the kit that they were given."""
        checks = sys.modules["logitlab_kit.checks"]
        spec, report = checks.shipped().specs[name], checks.Report(halt="timed_out")
        if not timed_out:
            report = checks.observe(self.namespace, name, spec.kind, spec.cases)
        return vars(
            checks.explained(spec, self.namespace, report, checks.judge(spec, report), source)
        )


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
    load_kit(Path(tempfile.mkdtemp(dir=setup["scratch"])), setup["kit"], setup["imports"])
    Runner(requests, replies, setup["scratch"]).serve()
