"""Put calls, values and outcomes into plain words."""

import re
import textwrap
from typing import Any

import numpy as np

from . import notation
from .plain import Given, Opaque
from .spec import Observation, Report, Spec

DIFFERS = "The result differs from the expected one."
_KINDS = {"code": "a function", "derivation": "a SymPy expression", "question": "a value"}
_NOT_A_FUNCTION = "Define it with `def`, and keep what it returns under another name."


def show(value: Any, digits: int = 6) -> str:
    if isinstance(value, np.ndarray | float):
        style: Any = {"float_kind": lambda x: f"{x:.{digits}g}" + "." * _looks_whole(x, digits)}
        return np.array2string(
            np.asarray(value), 76, separator=", ", formatter=style, threshold=48, edgeitems=2
        )
    if isinstance(value, Given):
        names = re.findall(r"^def (\w+)", textwrap.dedent(value.source), re.MULTILINE)
        return f"the function {names[-1]}" if names else value.source.strip()
    if isinstance(value, Opaque):
        return value.description
    if isinstance(value, dict):
        return "{" + ",\n ".join(f"{k}: {show(v, digits)}" for k, v in value.items()) + "}"
    if isinstance(value, tuple):
        return "(" + ",\n ".join(show(item, digits) for item in value) + ")"
    return repr(value)


def _looks_whole(x: float, digits: int) -> bool:
    return f"{x:.{digits}g}".lstrip("-").isdigit()


def _rows(rows: list[tuple[str, str]]) -> str:
    width = max(len(label) for label, _ in rows) + 2
    return "\n".join(
        label.ljust(width) + text[:1000].replace("\n", "\n" + " " * width) for label, text in rows
    )


def _call(spec: Spec, index: int, seen: Observation) -> list[tuple[str, str]]:
    case = spec.cases[index]
    if spec.kind == "derivation":
        point = ", ".join(f"{name} = {value:g}" for name, value in case.kwargs.items())
        return [("at", point)] if point else []
    given = dict(zip(spec.names, case.args, strict=False)) | case.kwargs
    rows = [("call", f"{spec.name}({', '.join(given)})")]
    rows += [(f"  {name} =", show(value)) for name, value in given.items()]
    if 0 <= seen.changed < len(given):
        rows.append(("changed", f"{list(given)[seen.changed]} is different after the call"))
    return rows


def example(spec: Spec, index: int, seen: Observation) -> str:
    expected = spec.expected[index].value
    digits = 12 if show(expected) == show(seen.value) and seen.changed < 0 else 6
    wanted, got = show(expected, digits), show(seen.value, digits)
    if seen.error:
        got = f"{seen.error}: {seen.detail}"
    elif type(expected) is type(seen.value) is np.ndarray and expected.shape != seen.value.shape:
        wanted += f"  (shape {expected.shape})"
        got += f"  (shape {seen.value.shape})"
    return _rows([*_call(spec, index, seen), ("expected", wanted), ("got", got)])


def measured_example(spec: Spec, index: int, seen: Observation, target: float, got: float) -> str:
    wanted = ("expected", f"{spec.measure_name} of at least {target:.9g}")
    return _rows([*_call(spec, index, seen), wanted, ("got", f"{got:.9g}")])


def parts_passed(spec: Spec, failed: int) -> str:
    labels = [label for label, _ in spec.parts]
    if failed == 0:
        return f"Fails on {labels[0]}."
    return f"Right on {' and '.join(labels[:failed])}, but not on {labels[failed]}."


def halt(spec: Spec, report: Report) -> tuple[str, str | None, str, str]:
    """The outcome, mistake, message and example for an answer that could not be tried out."""
    match report.halt:
        case "unattempted":
            return "unattempted", None, "Not attempted yet.", ""
        case "broken":
            message = f"Its cell stops with an error before `{spec.name}` is defined."
            mistake, advice = notation.for_error(report.detail, spec.kind)
            return "crashed", mistake, f"{message} {advice}".strip(), report.detail
        case "blocked":
            message = "It calls a function that is not written yet."
            return "unattempted", None, message, f"unfinished  {report.detail}"
        case "wrong_kind":
            message = f"`{spec.name}` should be {_KINDS[spec.kind]}."
            advice = _NOT_A_FUNCTION if spec.kind == "code" else notation.for_value(report.detail)
            message = f"{message} {advice}".strip()
            return "wrong", "wrong-kind", message, f"got  a value of type {report.detail}"
        case "wrong_symbols":
            allowed = ", ".join(f"`{name}`" for name in spec.names)
            message = f"Write it in terms of {allowed} only." if allowed else "It is a number."
            return "wrong", "wrong-symbols", message, f"also uses  {report.detail}"
        case "timed_out":
            message = "It did not finish. Look for a loop whose condition never becomes false."
            return "timed_out", None, message, ""
    return (
        "crashed",
        None,
        "It stopped Python altogether, or went past a limit on memory or files.",
        "",
    )
