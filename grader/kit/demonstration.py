"""Supplied cells that put a student's answers to work. A lesson's `plots.py` calls `install`.

In such a cell a result is a NumPy value, whichever form the check accepted it in, and a slider
calls the latest definition. An answer that the cell cannot use stops it with one line. Those that
bind names are known by their text. Those that only show begin with `MARK`.
"""

import ast
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, wraps
from traceback import walk_stack
from typing import Any

import numpy as np
from IPython.core.getipython import get_ipython

from .cards import Card
from .history import stopwatch
from .judge import is_right
from .observe import observe
from .plain import simplify
from .record import shipped
from .spec import Report

MARK = "# Uses your answers."
# Seconds of CPU after which a cell says what it is waiting for.
PATIENCE = 4.0

# What each answer does on its visible cases. Any cell may change that, so each cell clears it.
_reports: dict[str, Report] = {}


class Unusable(Exception):
    def __init__(self, name: str, fault: str) -> None:
        title = f'This needs `{name}`, which {fault}. Run `check("{name}")` to see why.'
        self.card = Card("○", title)
        super().__init__(repr(self.card).replace("`", ""))  # A slider shows it as plain text.

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class _Rewriter(ast.NodeTransformer):
    """Runs such a cell inside `running`, and takes each answer in it through `usable`."""

    is_ours = False

    def before(self, info: Any) -> None:
        _reports.clear()
        self.is_ours = info.raw_cell.startswith(MARK) or info.raw_cell.strip() in shipped().supplied

    def visit_Module(self, cell: ast.Module) -> ast.Module:
        if not self.is_ours:
            return cell
        self.is_ours = False  # A magic may run more code within this cell.
        record, nodes = shipped(), list(ast.walk(cell))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        own = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
        own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        read = {node.id for node in names} - own
        needed = read.union(*(record.waits.get(name, ()) for name in read))
        if not (answers := [name for name in record.specs if name in needed]):
            return cell
        body = _Answers(read & record.specs.keys()).visit(cell).body
        guard = _call(f"running({answers}, globals())")
        return ast.Module([ast.With([ast.withitem(guard)], body)], [])


class _Answers(ast.NodeTransformer):
    def __init__(self, names: set[str]) -> None:
        self.names = names

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self.names:
            return node
        call = _call(f"usable({node.id!r}, lambda: {node.id})")
        for each in ast.walk(call):
            ast.copy_location(each, node)
        return call


def _call(text: str) -> ast.expr:
    """A call to a function of this module, which adds no name to the notebook."""
    return ast.parse(f"__import__('sys').modules[{__name__!r}].{text}", mode="eval").body


@cache
def install() -> None:
    if shell := get_ipython():
        rewriter = _Rewriter()
        shell.events.register("pre_run_cell", rewriter.before)
        shell.ast_transformers.append(rewriter)


@contextmanager
def running(names: Sequence[str], namespace: Mapping[str, Any]) -> Iterator[None]:
    """`names` are the answers that the cell uses, itself or through earlier cells."""
    answers = {name: namespace[name] for name in names if name in namespace}
    with _explaining_delay(namespace):
        for name, answer in answers.items():
            _require_shape(name, answer)
        try:
            yield
        except (Unusable, NameError, NotImplementedError):  # Each of these has a line of its own.
            raise
        except Exception:
            for name, answer in answers.items():
                report = _report(name, answer)
                if not (report.halt or is_right(shipped().specs[name], report)):
                    raise Unusable(name, "is not right yet") from None
            raise


def usable(name: str, latest: Callable[[], Any]) -> Any:
    spec, answer = shipped().specs[name], latest()
    if spec.kind == "derivation":
        return _with_plain_symbols(answer)
    if not callable(answer):
        return answer

    @wraps(answer)
    def call(*args: Any, **kwargs: Any) -> Any:
        _require_shape(name, latest())
        return _like(spec.expected[0].value, latest()(*args, **kwargs))

    return call


def _report(name: str, answer: Any) -> Report:
    if name not in _reports:
        spec = shipped().specs[name]
        _reports[name] = observe({name: answer}, name, spec.kind, spec.cases)
    return _reports[name]


def _require_shape(name: str, answer: Any) -> None:
    """Wrong values are worth seeing. A wrong shape would be broadcast into nonsense."""
    report, spec = _report(name, answer), shipped().specs[name]
    if report.halt in ("wrong_kind", "wrong_symbols"):
        raise Unusable(name, "is not right yet")
    for seen, wanted in zip(report.observations, spec.expected, strict=False):
        if spec.kind == "code" and not seen.error and _shape(seen.value) != _shape(wanted.value):
            raise Unusable(name, "does not return a result of the right shape yet")


def _shape(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shape(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return list(map(_shape, value))
    return value.shape if isinstance(value, np.ndarray) else type(value)


def _like(model: Any, value: Any) -> Any:
    """`value` in the form of `model`, which is a result of the reference."""
    if isinstance(model, dict):
        item = next(iter(model.values()), None)
        return {key: _like(item, each) for key, each in simplify(value).items()}
    if isinstance(model, tuple):
        return tuple(map(_like, model, value))
    if not isinstance(model, np.ndarray):
        return value
    numbers = np.array(value).real.astype(float)
    is_whole = model.dtype.kind != "f" and np.isfinite(numbers).all() and not np.any(numbers % 1)
    return (numbers.astype(int) if is_whole else numbers)[()]


def _with_plain_symbols(answer: Any) -> Any:
    """To SymPy, a symbol that was declared positive is not the lesson's symbol of that name."""
    import sympy as sp

    if answer is ...:
        return answer
    answer = sp.sympify(answer, strict=True).doit()
    return answer.xreplace({each: sp.Symbol(str(each)) for each in answer.free_symbols})


def _about_delay(name: str) -> str:
    advice = "If it loops over rows or entries, whole-array operations would be far quicker."
    if name in _reports and not is_right(shipped().specs[name], _reports[name]):
        advice = "It does not pass its check, so it may never finish."
    return (
        f"Still working, above all in your {name}. {advice} You can wait, or interrupt the kernel."
    )


@contextmanager
def _explaining_delay(namespace: Mapping[str, Any]) -> Iterator[None]:
    cell, elapsed, done = threading.get_ident(), stopwatch(), threading.Event()

    def watch() -> None:
        busy: Counter[str] = Counter()
        while not done.wait(0.02):
            stack = walk_stack(sys._current_frames()[cell])
            inside = (frame.f_code.co_name for frame, _ in stack if frame.f_globals is namespace)
            busy[next((name for name in inside if name in shipped().specs), "")] += 1
            if elapsed() > PATIENCE and busy[""] < busy.total() / 2:
                del busy[""]
                print(_about_delay(busy.most_common(1)[0][0]), flush=True)
                return

    watcher = threading.Thread(target=watch, daemon=True)
    # Otherwise the watcher gets its turn mostly inside NumPy, and blames an answer with no loop.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        sys.setswitchinterval(interval)
