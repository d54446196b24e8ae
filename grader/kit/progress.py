"""The last cell of a lesson: what passes, what is left, and what would differ at grading."""

import ast
import contextlib
import json
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from .cells import statements_or_none
from .checks import being_graded, try_out
from .observe import quiet
from .record import Record, shipped
from .replay import execute, fresh_namespace, only_shows, uses_results

_SIGNS = {"passed": "✓", "unattempted": "○"}


def progress() -> None:
    """List every exercise, then run the saved notebook afresh and compare."""
    if being_graded():
        return
    record, live = shipped(), sys._getframe(1).f_globals
    verdicts = {name: try_out(spec, live) for name, spec in record.specs.items()}
    outcomes = {name: verdict.outcome for name, verdict in verdicts.items()}
    for name, outcome in outcomes.items():
        print(f"{_SIGNS.get(outcome, '✗')} {name:<32} {outcome.replace('_', ' ')}")
    passed = [name for name, outcome in outcomes.items() if outcome == "passed"]
    print(f"\n{len(passed)} of {len(outcomes)} exercises pass.")
    slow = [verdicts[name].message for name in passed if verdicts[name].message]
    for line in [*slow, *_differences(record, passed, live)]:
        print(line)


def _differences(record: Record, passed: list[str], live: dict[str, Any]) -> list[str]:
    named = live.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME") or ""
    paths = [Path(Path(named).name), Path(f"{record.lesson}.ipynb")]
    path = next((path for path in paths if path.is_file()), None)
    if path is None:
        return ["Before you hand in, restart and run all cells: grading starts from nothing."]
    saved = _run_afresh(path, record)
    warnings = []
    for name in passed:
        verdict = try_out(record.specs[name], saved)
        if verdict.outcome != "passed":
            cause = verdict.example.rpartition("\ngot")[2].strip()
            cause = f" ({cause})" if verdict.outcome == "crashed" else ""
            warnings.append(
                f"! {name} passes here but not in the saved file{cause}. Save the notebook; if "
                "this stays, the answer relies on a cell that was changed or deleted."
            )
    warnings += [
        f"! {name} is now a library's function. An import below its check does not count as "
        "your answer."
        for name in passed
        if getattr(live[name], "__name__", "") == name
        and getattr(live[name], "__module__", "") != "__main__"
    ]
    warnings += [
        f"! Only the notebook is graded, so {name}.py will not be there. Copy its code into a cell."
        for name in sorted(_local_modules(saved))
    ]
    return warnings or ["The saved notebook gives the same results."]


def _run_afresh(path: Path, record: Record) -> dict[str, Any]:
    namespace = fresh_namespace()
    cells = [
        statements_or_none("".join(cell["source"]))
        for cell in json.loads(path.read_bytes())["cells"]
        if cell["cell_type"] == "code" and "show" not in cell["metadata"].get("tags", ())
    ]
    keep_results = uses_results(statement for cell in cells for statement in cell)
    for cell in cells:
        for statement in cell:
            # The hidden tests of a solution notebook are not part of anyone's answer.
            if not only_shows(statement, {*record.specs, "marks"}, keep_results):
                is_result = statement is cell[-1] and isinstance(statement.node, ast.Expr)
                with quiet(), contextlib.suppress(Exception, SystemExit):
                    execute(statement.source, namespace, is_result)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
    return namespace


def _local_modules(namespace: dict[str, Any]) -> set[str]:
    used = {
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        for value in namespace.values()
    }
    return {path.stem for path in Path().glob("*.py") if path.stem in used} - {"logitlab_kit"}
