"""Let code that is right on a student's machine be right on the grader's.

Colab's NumPy is older than ours, and the sandbox has no shared memory for a pool of processes.
"""

import ast
import concurrent.futures
import itertools
import math
import multiprocessing
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import GeneratorType, SimpleNamespace
from typing import Any

import numpy as np

from .cells import altered

_TAKE_NUMBERS = {"float", "int", *(name for name in dir(math) if not name.startswith("_"))}
# Parsing and rewriting cost more than compiling, so most statements are spared them.
MAY_NEED_REWRITING = re.compile(
    rf"(?<!np\.)(?<!sp\.)\b({'|'.join(sorted(_TAKE_NUMBERS))})\(|sum\(|\] *[-+*/]?=[^=]"
)


def _single(value: Any) -> Any:
    return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value


def _tolerant(function: Any) -> Any:
    if function is float or function is int or getattr(function, "__self__", None) is math:
        return lambda *values, **options: function(*map(_unwrapped(function), values), **options)
    return _sum if function is np.sum else function


def _unwrapped(function: Any) -> Callable[[Any], Any]:
    return (lambda value: value) if function in (math.fsum, math.prod, math.dist) else _single


def _sum(values: Any, *others: Any, **options: Any) -> Any:
    is_lazy = isinstance(values, GeneratorType)
    return sum(values) if is_lazy else np.sum(values, *others, **options)


HELPERS = {"_logitlab_single": _single, "_logitlab_tolerant": _tolerant}


class AsInOlderNumpy(ast.NodeTransformer):
    """Until 2.4, an array of one entry could stand for a number, and `np.sum` took a generator."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node.func, node.args:
            case (ast.Name(name) | ast.Attribute(_, name), [_, *_]) if name in _TAKE_NUMBERS:
                pass
            case (ast.Name("sum") | ast.Attribute(_, "sum"), [ast.GeneratorExp(), *_]):
                pass
            case _:
                return node
        node.func = _call("_logitlab_tolerant", node.func)
        return node

    def visit_Assign(self, node: ast.Assign) -> Any:
        return self._store(node, node.targets[0] if len(node.targets) == 1 else None)

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        return self._store(node, node.target)

    def _store(self, node: ast.Assign | ast.AugAssign, target: ast.expr | None) -> Any:
        self.generic_visit(node)
        if not isinstance(target, ast.Subscript):
            return node
        value = ast.Name("_logitlab_value", ast.Load())
        first, again = (altered(node, value=v) for v in (value, _call("_logitlab_single", value)))
        handler = ast.ExceptHandler(ast.Name("ValueError", ast.Load()), None, [again])
        kept = ast.Assign([ast.Name(value.id, ast.Store())], node.value)
        return [ast.copy_location(n, node) for n in (kept, ast.Try([first], [handler], [], []))]


def _call(name: str, argument: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), [argument], []), argument)


class _Pool(ExitStack):
    """A `multiprocessing.Pool` that does the work itself."""

    def __init__(
        self, processes: Any = None, initializer: Any = None, initargs: Any = (), **options: Any
    ) -> None:
        super().__init__()
        self.join = self.terminate = self.close
        self.imap = self.imap_unordered = lambda *job, **options: iter(self.map(*job))
        for name in ("apply", "map", "starmap"):
            setattr(self, f"{name}_async", partial(self._promise, getattr(self, name)))
        if initializer:
            initializer(*initargs)

    def apply(self, function: Any, args: Any = (), kwds: Any = None) -> Any:
        return function(*args, **kwds or {})

    def map(self, function: Any, items: Iterable[Any], chunksize: Any = None) -> list[Any]:
        return list(map(function, items))

    def starmap(self, function: Any, items: Iterable[Any], chunksize: Any = None) -> list[Any]:
        return list(itertools.starmap(function, items))

    def _promise(self, method: Any, *job: Any, callback: Any = None, **options: Any) -> Any:
        result = method(*job, **options)
        if callback:
            callback(result)
        return SimpleNamespace(get=lambda timeout=None: result, wait=lambda timeout=None: None)


@contextmanager
def lenient_libraries() -> Iterator[None]:
    removed = {
        "trapz": getattr(np, "trapezoid", None),
        "in1d": lambda *values, **options: np.isin(*values, **options).ravel(),
        "row_stack": np.vstack,
    }
    wanted = [(np, name, value) for name, value in removed.items() if name not in vars(np)]
    wanted.append((multiprocessing, "Pool", _Pool))
    wanted.append((concurrent.futures, "ProcessPoolExecutor", _Executor))
    with ExitStack() as undo:
        for module, name, value in wanted:
            if name in vars(module):
                undo.callback(setattr, module, name, vars(module)[name])
            else:
                undo.callback(delattr, module, name)
            setattr(module, name, value)
        yield


class _Executor(concurrent.futures.ThreadPoolExecutor):
    def __init__(self, max_workers: Any = None, mp_context: Any = None, **options: Any) -> None:
        super().__init__(1, **options)
