"""The cells that this kernel has run, and what grading would make of those that an answer needs."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from traceback import walk_tb
from typing import Any

from . import limits
from .cells import Statement, statements
from .folding import unfolded
from .local import is_beside
from .origins import answers_in, defines
from .plans import Plan, Planner
from .program import SHOWING, CodeCell, Program
from .record import Record

_KIT = __package__.partition(".")[0] if __package__ else ""
_seconds: dict[str, float] = {}


@dataclass(frozen=True)
class Failure:
    """A cell that stopped before it had made its answer."""

    source: str
    error: str
    line: int | None


# By answer, for as long as that is its latest attempt.
failures: dict[str, Failure] = {}


def stopwatch() -> Callable[[], float]:
    """Seconds from now, counting neither a busy machine nor a library's further threads."""
    cpu, clock = time.process_time(), time.monotonic()
    return lambda: min(time.process_time() - cpu, time.monotonic() - clock)


def install(shell: Any) -> None:
    """Watch each cell, so that a check can tell when an answer's cell failed or is slow."""
    elapsed = stopwatch()

    def before(info: Any) -> None:
        nonlocal elapsed
        elapsed = stopwatch()

    def after(result: Any) -> None:
        if result and result.info.raw_cell:
            _seconds[result.info.raw_cell.strip()] = elapsed()
            _note(result.info.raw_cell, result.error_before_exec or result.error_in_exec)

    shell.events.register("pre_run_cell", before)
    shell.events.register("post_run_cell", after)


def _as_numbered(cell: str) -> str:
    """IPython counts a cell's lines from the first that is not blank."""
    return re.sub(r"\A\s*\n", "", cell)


def _note(cell: str, error: BaseException | None) -> None:
    left = statements(cell)[len(ran(cell, error)) :]
    for name in answers_in(cell):
        failures.pop(name, None)
        if error and any(defines(each, name) for each in left):
            failures[name] = Failure(_as_numbered(cell), described(error), _line_of(error))


def described(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {text}"[:300].removesuffix(": ")


def _line_of(error: BaseException) -> int | None:
    """In the cell that was run."""
    lines = (at for frame, at in walk_tb(error.__traceback__) if frame.f_code.co_name == "<module>")
    return next(lines, getattr(error, "lineno", None))


def ran(cell: str, error: BaseException | None) -> tuple[Statement, ...]:
    """The statements that a cell got through."""
    parts = statements(_as_numbered(cell))
    if not error:
        return parts
    line = 0 if any(each.error for each in parts) else _line_of(error) or 0
    return tuple(each for each in parts if each.lines[1] < line)


def sources() -> list[str]:
    """As they were typed, each at the index of its count."""
    from IPython.core.getipython import get_ipython

    history = getattr(get_ipython(), "history_manager", None)
    return list(map(unfolded, history.input_hist_raw)) if history else []


def source_of(name: str) -> str:
    """The latest cell that gave the answer `name`, or tried to."""
    found = (t for t in reversed(sources()) if any(defines(s, name) for s in statements(t)))
    return _as_numbered(next(found, ""))


def cells() -> list[CodeCell]:
    return [CodeCell(statements(source), count=count) for count, source in enumerate(sources())]


def cautions(record: Record, name: str) -> Iterator[str]:
    """Why an answer that passes here may not at grading."""
    ran = cells()
    everything = tuple(statement for cell in ran for statement in cell.statements)
    imports = {each for statement in everything for each in statement.effects.imports}
    is_slow = sum(_seconds.values()) > limits.NOTEBOOK_SECONDS / 2
    if not (is_slow or _foreign(record, imports) or any(s.effects.files for s in everything)):
        return
    program = Program(ran, [name])
    program.moments[name] = program.moments[name][-1:]
    plan = Planner(program, [name]).first(name)
    yield from about_imports_and_files(record, name, plan)
    if (taken := _time_of(plan, ran)) > limits.NOTEBOOK_SECONDS / 2:
        yield (
            f"! {name} needs cells that took {taken:.0f} s, and grading allows a notebook "
            f"{limits.NOTEBOOK_SECONDS:.0f} s. Write in the value that they found."
        )


def about_imports_and_files(record: Record, name: str, plan: Plan) -> Iterator[str]:
    effects = [step.statement.effects for step in plan if step.own]
    modules = _foreign(record, {module for each in effects for module in each.imports})
    written = {file for each in effects if "writefile" in each.magics for file in each.files}
    files = {f"{module}.py" for module in modules}.union(*(each.files for each in effects))
    for file in sorted(
        each for each in files - written - set(record.files) if Path(each).is_file()
    ):
        yield f"! {name} uses {file}. Unless the notebook writes that file, hand in both in a zip."
    for module in sorted(modules):
        if not is_beside(f"{module}.py") and f"{module}.py" not in written:
            yield (
                f"! {name} uses {module}, which may not be there at grading. The course's "
                f"libraries are {', '.join(record.libraries)}."
            )


def _foreign(record: Record, modules: set[str]) -> set[str]:
    supplied = (Path(name).parts[0].removesuffix(".py") for name in record.files)
    return (
        modules
        - {*record.libraries, *supplied, _KIT, "IPython", "grader"}
        - sys.stdlib_module_names
    )


def _time_of(plan: Plan, ran: list[CodeCell]) -> float:
    """Of the cells in which all the work is needed: only whole cells are timed."""
    needed, typed = {step.statement for step in plan}, sources()
    return sum(
        _seconds.get(typed[index].strip(), 0)
        for index in {step.cell for step in plan}
        if all(
            each in needed or each.is_definition or each.effects.called <= SHOWING
            for each in ran[index].statements
        )
    )
