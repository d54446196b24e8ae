"""Call an answer and write down what it does. This half never knows what is right."""

import contextlib
import copy
import dis
import io
import numbers
import textwrap
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from .plain import Given, same, simplify
from .precision import uses_float32
from .spec import Case, Kind, Observation, Report


class _Sink(io.TextIOBase):
    """Notes that something was printed or is deprecated, and keeps none of what was printed."""

    used = False
    deprecation = ""

    def warn(self, message: Warning | str, *where: Any) -> None:
        self.deprecation = str(message)[:300]

    def write(self, text: str) -> int:
        self.used = True
        return len(text)


@contextlib.contextmanager
def quiet() -> Iterator[_Sink]:
    """Hide prints and warnings: neither has any bearing on whether an answer is right."""
    sink = _Sink()
    with (
        contextlib.redirect_stdout(sink),
        contextlib.redirect_stderr(_Sink()),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        warnings.filterwarnings("default", category=DeprecationWarning, module="__main__")
        warnings.showwarning = sink.warn  # type: ignore[assignment]
        yield sink


def observe(namespace: Mapping[str, Any], name: str, kind: Kind, cases: Sequence[Case]) -> Report:
    answer = namespace.get(name, ...)
    if answer is ...:
        return Report(halt="unattempted")
    with quiet() as sink:
        if kind == "code":
            return _observe_code(answer, name, cases, sink)
        if kind == "derivation":
            return _observe_expression(answer, cases)
        if isinstance(answer, set | frozenset):
            answer = sorted(answer, key=str)
        return Report((Observation(simplify(answer)),) * len(cases))


@cache
def _compile(source: str) -> CodeType:
    source = textwrap.dedent(source).strip()
    return compile(
        f"given = {source}" if source.startswith("lambda") else source, "<given>", "exec"
    )


def load(given: Given) -> Callable[..., Any]:
    scope: dict[str, Any] = {"np": np}
    exec(_compile(given.source), scope)
    function: Callable[..., Any] = next(reversed(scope.values()))
    return function


def fresh_arguments(case: Case) -> list[Any]:
    """The positional ones and then the others, for a call that may do anything to them."""

    def fresh(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value.copy()
        return load(value) if isinstance(value, Given) else copy.deepcopy(value)

    return list(map(fresh, (*case.args, *case.kwargs.values())))


def unfinished(error: BaseException) -> str:
    """The name of the function whose stub raised `error`."""
    return [frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)][-1]


def _observe_code(function: Any, name: str, cases: Sequence[Case], sink: _Sink) -> Report:
    if not callable(function):
        return Report(halt="wrong_kind", detail=type(function).__name__)
    observations = []
    for case in cases:
        originals = [*case.args, *case.kwargs.values()]
        fresh, count = fresh_arguments(case), len(case.args)
        sink.used = False
        try:
            result = function(*fresh[:count], **dict(zip(case.kwargs, fresh[count:], strict=True)))
            seen = Observation(simplify(result), printed=sink.used)
        except NotImplementedError as error:
            stub = unfinished(error)
            return Report(halt="unattempted") if stub == name else Report((), "blocked", stub)
        except (Exception, SystemExit) as error:
            seen = _failure(error)
        changed = (
            position
            for position, (now, before) in enumerate(zip(fresh, originals, strict=True))
            if not isinstance(before, Given) and not same(now, before)
        )
        observations.append(replace(seen, changed=next(changed, -1)))
    report = Report(tuple(observations), detail=sink.deprecation, single=uses_float32(function))
    return _with_clues(report, function)


def _failure(error: BaseException) -> Observation:
    return Observation(error=type(error).__name__[:60], detail=str(error)[:300])


def _with_clues(report: Report, function: Any) -> Report:
    if not isinstance(function, FunctionType):
        return report
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    steps = [step for code in codes for step in dis.get_instructions(code)]
    scope = function.__globals__
    read = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})
    literals = {s.argval for s in steps if s.opname in ("LOAD_CONST", "LOAD_SMALL_INT")}
    whole = sorted(x for x in literals if type(x) is int and 2 <= x < 10**6)
    sizes = {size for x in list(scope.values()) if isinstance(x, np.ndarray) for size in x.shape}
    return replace(
        report,
        # By convention a name in capitals, such as EPS, is a constant. X is not.
        borrowed=tuple(
            name
            for name in read
            if isinstance(scope.get(name), np.ndarray)
            or (isinstance(scope.get(name), numbers.Real) and not (name.isupper() and name[1:]))
        ),
        literals=tuple(whole),
        sizes=tuple(x for x in whole if x in sizes),
    )


def _observe_expression(answer: Any, cases: Sequence[Case]) -> Report:
    import sympy as sp

    if isinstance(answer, numbers.Real) and not isinstance(answer, sp.Basic | bool):
        answer = sp.Float(float(answer))
    if not isinstance(answer, sp.Expr):
        is_latex = isinstance(answer, str) and not set(answer).isdisjoint("\\${")
        return Report(halt="wrong_kind", detail=type(answer).__name__ + " with LaTeX" * is_latex)
    try:
        if answer.has(sp.Derivative, sp.Integral, sp.Sum, sp.Product, sp.Subs, sp.Limit):
            answer = answer.doit()
        symbols = {symbol: str(symbol) for symbol in answer.free_symbols}
    except Exception as error:
        return Report((_failure(error),) * len(cases))
    if stray := sorted(set(symbols.values()) - set(cases[0].kwargs)):
        return Report(halt="wrong_symbols", detail=", ".join(stray)[:200])

    def at(point: Mapping[str, float]) -> Observation:
        try:
            values = {symbol: sp.Number(point[name]) for symbol, name in symbols.items()}
            value = complex(answer.xreplace(values))
            return Observation(np.array(value.real if abs(value.imag) < 1e-12 else np.nan))
        except Exception as error:
            return _failure(error)

    return Report(tuple(at(case.kwargs) for case in cases))
