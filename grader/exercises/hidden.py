"""The hidden-test block, for stock nbgrader, where observing and judging share the kernel."""

import _thread
import sys
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from grader.errors import UserError
from grader.exercises.folder import Course
from grader.exercises.lesson import Lesson
from grader.exercises.marking import mark
from grader.exercises.recording import record_with_hidden
from grader.kit.cells import statements_or_none
from grader.kit.observe import observe, standing_in
from grader.kit.replay import rebuilding
from grader.kit.spec import ANSWER_SECONDS, Case, Report

_passed_unaided: set[str] = set()


def marks(name: str) -> float:
    """The points earned by an exercise, as the plain float that nbgrader takes for a mark."""
    lesson, namespace = _lesson(), sys._getframe(1).f_globals
    spec = record_with_hidden(lesson, name, lesson.course.secret())

    def look(cases: Sequence[Case], references: Mapping[str, str]) -> Report:
        history = namespace.get("In", ()) if references else ()
        program = [statement for cell in history for statement in statements_or_none(cell)]
        with standing_in(namespace, references, rebuilding(name, program, references)):
            return observe(namespace, name, spec.kind, cases)

    needs = lesson.prerequisites(name)
    # Slow prerequisites would use up nbgrader's time for the cell, so references stand in for all.
    timer = threading.Timer(ANSWER_SECONDS, _thread.interrupt_main)
    try:
        if needs:
            timer.start()
        visible = look(spec.cases[: spec.shown], {})
        needs = [other for other in needs if other not in _passed_unaided]
    except KeyboardInterrupt:
        visible = Report(halt="timed_out")
    finally:
        timer.cancel()
    result = mark(spec, visible, look, {other: lesson.standalone([other]) for other in needs})
    if result.passed_unaided:
        _passed_unaided.add(name)
    return result.score(lesson.points(name))


@cache
def _lesson() -> Lesson:
    folder = Path(str(sys.modules["logitlab_kit"].__file__)).parent
    for root in folder.parents:
        for source in ("solutions", "source"):
            if (root / source / folder.name / f"{folder.name}.ipynb").is_file():
                return Lesson(Course(root, source), folder.name)
    raise UserError(f"No course folder above {folder} holds the solution of {folder.name}.")
