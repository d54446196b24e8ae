"""Turn the traceback of a cell that needs an unfinished exercise into one line."""

import ast
from traceback import walk_tb
from types import TracebackType
from typing import Any

from .cells import statements
from .observe import unfinished
from .record import shipped
from .symptoms import HINTS, named_by_error


def install(shell: Any) -> None:
    shell.set_custom_exc((Exception,), _handle)


def _handle(
    shell: Any, kind: type, error: Exception, trace: TracebackType, tb_offset: int | None = None
) -> None:
    if names := _waiting_for(error, shell.user_ns):
        message = (
            f"○ This cell needs {' and '.join(names)}. Finish that exercise, then run it again."
        )
        error._render_traceback_ = lambda: [message]  # type: ignore[attr-defined]
    elif named_by_error(str(error)) == "numpy-in-sympy":
        error.add_note(HINTS["numpy-in-sympy"])
    shell.showtraceback((kind, error, trace), tb_offset=tb_offset)


def _waiting_for(error: Exception, namespace: dict[str, Any]) -> tuple[str, ...]:
    record = shipped()
    if hasattr(error, "_render_traceback_"):
        return ()
    if isinstance(error, NotImplementedError) and unfinished(error) in record.specs:
        return (unfinished(error),)
    if isinstance(error, NameError) and error.name in record.waits:
        return record.waits[error.name]
    cell = statements(namespace.get("In", [""])[-1])
    used = {n.id for statement in cell for n in ast.walk(statement.node) if isinstance(n, ast.Name)}
    for frame, _ in walk_tb(error.__traceback__):
        if frame.f_globals is namespace:
            used.update(frame.f_code.co_names)
    return tuple(name for name in record.specs if name in used and namespace.get(name) is ...)
