"""Prove a lesson before students get it, and remember which lessons have been proved."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from grader.course.leaks import answers_in_modules
from grader.errors import UserError
from grader.exercises.folder import Course, grading_of, read_notebook, source_of
from grader.exercises.lesson import Lesson, check_id
from grader.exercises.recording import BrokenExercise, record_with_hidden, try_spelling
from grader.files import digest, files_under, write_whole
from grader.kit.cells import first_line
from grader.kit.judge import is_right, judge
from grader.kit.local import GRADING
from grader.kit.spec import Report, Spec

_CELL_SECONDS = 300
_HIDDEN = re.compile(r"^ *### BEGIN HIDDEN TESTS.*?### END HIDDEN TESTS", re.MULTILINE | re.DOTALL)
_NAMED = re.compile(r"""^(check|marks)\(\s*['"]?(\w+)""", re.MULTILINE)


class Proofs:
    """`exercises/proved.json` has a fingerprint of each lesson as it last passed."""

    def __init__(self, course: Course) -> None:
        self.course, self.path = course, course.exercises / "proved.json"
        self.subject = cache(self._subject)
        self._proved: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):  # Then all are proved again.
            self._proved = dict(json.loads(self.path.read_bytes()))

    def holds(self, id: str) -> bool:
        return self._proved.get(id, "") == self.subject(id)

    def require(self, id: str, released: Mapping[str, bytes]) -> None:
        """Refuse a lesson that is at fault, naming each cell. A plain assignment always passes."""
        if self.holds(id):
            return
        lesson = Lesson(self.course, id)
        try:
            faults = [*_of_tests(lesson), *_of_declarations(lesson)]
            faults += [_at(lesson, *each) for each in answers_in_modules(lesson, released)]
        except BrokenExercise as error:
            raise UserError(str(error)) from error
        if faults := faults or list(_of_running(lesson, released)):
            raise UserError(f"{lesson.path.name} cannot be released.\n" + "\n".join(faults))
        ids = self.course.lesson_ids()
        self._proved = {k: v for k, v in self._proved.items() if k in ids} | {id: self.subject(id)}
        write_whole(self.path, json.dumps(self._proved, indent=1, sort_keys=True) + "\n")

    def _subject(self, id: str) -> str:
        """All that a proof is about, which leaves out prose and outputs."""
        if not (declarations := self.course.declarations(id)):
            return ""
        lesson = Lesson(self.course, id)
        code = [cell for cell in lesson.cells if cell["cell_type"] == "code"]
        files = self.course.lesson_files(id).items()
        shared = [p for p in files_under(self.course.exercises) if not p.name.startswith("lesson_")]
        text = declarations.read_text("utf-8")
        return digest(
            *(f"{grading_of(cell).get('grade_id')} {source_of(cell)}" for cell in code),
            *(part for name, raw in files if not name.endswith(".ipynb") for part in (name, raw)),
            *(path.read_bytes() for path in shared if path.name in text or path.suffix == ".py"),
            text,
            lesson.standalone(lesson.supplied),
        )[:16]


def _at(lesson: Lesson, which: str | int, fault: str) -> str:
    """`which` is a cell's index, or its id in the Create Assignment panel."""
    ids = [grading_of(cell).get("grade_id") for cell in lesson.cells]
    index = ids.index(which) if isinstance(which, str) else which
    name = ids[index] or first_line(source_of(lesson.cells[index]))
    return f"  Cell {index + 1} (`{name}`): {fault}"


def _of_tests(lesson: Lesson) -> Iterator[str]:
    for name in lesson.exercises:
        calls = _NAMED.findall(source_of(lesson.cell(check_id(name))))
        for call, other in calls:
            if other != name:
                yield _at(lesson, check_id(name), f"it calls `{call}` on `{other}`, not `{name}`.")
        if "marks" not in dict(calls):
            fault = f'it lacks the hidden test `marks("{name}")`, so nbgrader would give it away.'
            yield _at(lesson, check_id(name), fault)


def _of_declarations(lesson: Lesson) -> Iterator[str]:
    for name, exercise in lesson.exercises.items():
        spec = record_with_hidden(lesson, name, "proof")
        for number, spelling in enumerate(exercise.also, 1):
            try:
                report = try_spelling(lesson, name, spelling, spec.cases)
                errors = [f"{o.error}: {o.detail}" for o in report.observations if o.error]
                fault = "" if is_right(spec, report) else next(iter(errors), "the results differ")
            except Exception as error:
                fault = f"{type(error).__name__}: {error}"
            # One may lean on an exercise that has since been dropped.
            if fault and not any(f"name '{each}'" in fault for each in lesson.dropped):
                what = f"the reference disagrees with `also` number {number} ({fault})."
                yield _at(lesson, name, what)
        for known in spec.mistakes:
            if _passes(spec, Report(known.observations)):
                yield _at(
                    lesson, name, f"the mistake `{known.id}` passes. Add a case that it fails."
                )


def _passes(spec: Spec, report: Report) -> bool:
    if spec.kind == "question":  # Its recorded answers are digests already.
        return bool(report.observations[0].value == spec.expected[0].value)
    return judge(spec, report).outcome == "passed"


def _of_running(lesson: Lesson, released: Mapping[str, bytes]) -> Iterator[str]:
    """Run the solution in a real kernel, beside the very files that students get."""
    import nbformat
    from jupyter_client.manager import KernelManager
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

    notebook = nbformat.reads(json.dumps(read_notebook(lesson.path)), 4)
    manager = KernelManager()
    assert manager.kernel_spec
    manager.kernel_spec.argv = [sys.executable, "-m", "ipykernel", "-f", "{connection_file}"]
    client = NotebookClient(notebook, manager, timeout=_CELL_SECONDS)
    with tempfile.TemporaryDirectory(prefix="logitlab-", ignore_cleanup_errors=True) as folder:
        for name, content in released.items():
            if not name.endswith(".ipynb"):
                write_whole(Path(folder, name), content)
        # As under nbgrader's Validate, a check that fails then raises.
        env = os.environ | {GRADING: "validate"}
        with client.setup_kernel(cwd=folder, env=env, cleanup_kc=True, stderr=subprocess.DEVNULL):
            for index, cell in enumerate(notebook.cells):
                cell.source = _HIDDEN.sub("", cell.source)
                try:
                    client.execute_cell(cell, index)
                except CellExecutionError as error:
                    fault = f"{error.ename}: {error.evalue.strip()[:500]}"
                except (CellTimeoutError, DeadKernelError):
                    fault = f"it stopped Python, or ran for over {_CELL_SECONDS} s."
                else:
                    continue
                yield _at(lesson, index, fault)
                break
