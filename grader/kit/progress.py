"""The last cell of a lesson: try the saved notebook as grading will, and say what it finds."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import history, limits, origins
from .cards import Card, prose, table
from .cells import statements
from .checks import being_graded
from .folding import unfolded
from .holds import hold_for
from .judge import is_right
from .local import LocalProcess, apart, is_beside
from .program import CodeCell, Program
from .record import Record, shipped
from .replay import Action, Ran
from .saved import Saved, execution_count, read_saved
from .trial import Attempt, Trial

_SIGNS = {"passed": "✓", "unattempted": "○", "held": "!"}


def progress() -> None:
    """List how each exercise stands in the saved notebook, and where that differs from here."""
    if being_graded():
        return
    record, namespace = shipped(), sys._getframe(1).f_globals
    live = LocalProcess(namespace)
    here = {
        name
        for name, spec in record.specs.items()
        if name not in history.failures
        if is_right(spec, live.observe(spec, spec.cases, limits.ANSWER_SECONDS))
    }
    path = _saved_file(record, namespace)
    cells, saved = _read(path, record) if path else (_session(), Saved())
    trial = _trial(record, cells, here | saved.passed)
    glanced = trial.glance()
    attempts = {name: trial.best(name, glanced.get(name)) for name in record.specs}
    holds = {name: hold_for(record.specs[name], each, saved) for name, each in attempts.items()}
    marks = {n: round(each.verdict.fraction * record.points[n], 2) for n, each in attempts.items()}
    rows = []
    for name, attempt in attempts.items():
        outcome = "held" if holds[name] else attempt.verdict.outcome
        earned = f"{'?' if holds[name] else format(marks[name], 'g')} / {record.points[name]:g}"
        rows.append((_SIGNS.get(outcome, "✗"), name, outcome.replace("_", " "), earned))
    lines = [
        f"! {name} would have to be marked by a person. {hold.cause}"
        for name, hold in holds.items()
        if hold
    ]
    lines += _remarks(record, trial, attempts, here)
    if path is None:
        lines.append("Before you hand in, restart and run all cells: grading starts from nothing.")
    lines = lines or ["The saved notebook gives the same results."]
    if record.by_hand:
        lines.append(f"A person marks the written answers, for up to {record.by_hand:g} more.")
    passed = sum(attempt.passed for attempt in attempts.values())
    total = sum(marks[name] for name in marks if not holds[name])
    title = (
        f"{passed} of {len(attempts)} exercises pass{' in the saved notebook' * bool(path)}: "
        f"{total:g} of {sum(record.points.values()):g} marks."
    )
    sign = "✓" if passed == len(attempts) else ""
    Card(sign, title, [table(rows), *map(prose, lines)]).show()


def _saved_file(record: Record, namespace: dict[str, Any]) -> Path | None:
    named = namespace.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME") or ""
    paths = [Path(Path(named).name), Path(f"{record.lesson}.ipynb")]
    return next((path for path in paths if path.is_file()), None)


def _read(path: Path, record: Record) -> tuple[list[CodeCell], Saved]:
    """The file's code, with any supplied cell that it lacks put back, as grading does."""
    found = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    texts = [unfolded("".join(cell["source"])).strip() for cell in found]
    cells = []
    for text, cell in zip(texts, found, strict=True):
        id = cell["metadata"].get("nbgrader", {}).get("grade_id", "")
        checked = [name for name in record.specs if id == f"{name}-check"]
        own = text not in record.supplied
        parts = () if _only_shows(text) else statements(text)
        cells.append(CodeCell(parts, own, execution_count(cell), checked))
    at = 0
    for text in record.supplied:
        if text not in texts:
            texts.insert(at, text)
            cells.insert(at, CodeCell(statements(text), own=False))
        at = texts.index(text) + 1
    return cells, read_saved(found)


def _session() -> list[CodeCell]:
    ran = zip(history.cells(), history.sources(), strict=True)
    return [
        replace(cell, own=not origins.is_supplied(text.strip()))
        for cell, text in ran
        if not _only_shows(text.strip())
    ]


def _only_shows(text: str) -> bool:
    """Grading never runs such a cell of the lesson's, and it may be slow."""
    return origins.is_supplied(text) and text not in shipped().supplied


def _trial(record: Record, cells: list[CodeCell], vouched: set[str]) -> Trial:
    effects = [statement.effects for cell in cells for statement in cell.statements]
    files = {name for each in effects for name in (*each.files, *(f"{m}.py" for m in each.imports))}
    files = set(filter(is_beside, files))

    @contextmanager
    def start() -> Iterator[LocalProcess]:
        with apart(files) as process:
            yield _Brief(process.namespace, unneeded)

    trial = Trial(Program(cells, record.specs, files), record.specs, start, vouched)
    needed = {step for name in record.specs for plan in trial.planner.states(name) for step in plan}
    others = (step for step in trial.program.steps if step not in needed)
    unneeded = {(s.cell, s.statement.lines[0]) for s in others if not s.statement.is_import}
    unneeded -= {(step.cell, step.statement.lines[0]) for step in needed}
    return trial


class _Brief(LocalProcess):
    """Grading may wait long for an experiment that an answer only might need. A student won't."""

    def __init__(self, namespace: dict[str, Any], unneeded: set[tuple[int, int]]) -> None:
        super().__init__(namespace)
        self._unneeded = unneeded

    def run(self, action: Action, seconds: float) -> Ran:
        return super().run(
            action, limits.LAST_SECONDS if action.place in self._unneeded else seconds
        )


def _remarks(
    record: Record, trial: Trial, attempts: dict[str, Attempt], here: set[str]
) -> Iterator[str]:
    failed = [name for name, attempt in attempts.items() if not attempt.passed]
    for name, attempt in attempts.items():
        if attempt.passed:
            yield from history.about_imports_and_files(record, name, tuple(attempt.ran))
        elif name in here:
            cause = attempt.verdict.example.rpartition("\ngot")[2].strip()
            cause = f" ({cause})" if attempt.verdict.outcome == "crashed" else ""
            yield (
                f"! {name} passes here but not in the saved file{cause}. Save the notebook; if "
                "this stays, the answer relies on a cell that was changed or deleted, or on an "
                "import below its check."
            )
        elif name in history.failures and attempt.verdict.outcome == "unattempted":
            yield f"! {name} has no answer that runs. Mend its cell, and save the notebook."
        elif causes := [other for other in failed if other in trial.prerequisites(name)]:
            more = round((1 - attempt.verdict.fraction) * record.points[name], 2)
            yield (
                f"{name} may still earn marks: grading tries it with a right {causes[0]}, "
                f"for up to {more:g} more."
            )
    if stale := [name for name in attempts if name not in failed and name not in here]:
        yield (
            f"Passing in the saved file, but not here just now: {', '.join(stale)}. Run their "
            "cells again before you build on them: Run All does that."
        )
