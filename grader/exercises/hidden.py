"""The hidden-test block, for stock nbgrader, where observing and judging share the kernel."""

import os
import sys
import time
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

from grader.errors import GraderFault, UserError
from grader.exercises.folder import KIT, Course
from grader.exercises.lesson import Lesson
from grader.exercises.marking import mark, points_for
from grader.exercises.recording import record, record_with_hidden
from grader.files import files_under
from grader.kit import history, limits
from grader.kit.checks import being_graded
from grader.kit.judge import judge
from grader.kit.local import LocalProcess, apart
from grader.kit.program import Program
from grader.kit.trial import Attempt, Trial, with_hidden

_sound: set[str] = set()


def marks(name: str) -> float:
    """The points earned by an exercise, as the plain float that nbgrader takes for a mark."""
    try:
        lesson = _lesson()
        spec = record_with_hidden(lesson, name, lesson.course.secret())
    except (UserError, GraderFault) as fault:
        if being_graded():
            # nbgrader would make this error the student's zero. For a dead kernel it stops.
            print(f"logitlab: {fault}", file=sys.__stderr__, flush=True)
            time.sleep(0.2)  # The kernel passes that on from another thread.
            os._exit(1)
        raise
    live = LocalProcess(sys._getframe(1).f_globals)
    visible = live.observe(spec, spec.cases[: spec.shown], limits.ANSWER_SECONDS)
    report = with_hidden(live, spec, visible, limits.ANSWER_SECONDS)
    attempt = Attempt(judge(spec, report), report, visible, {}, is_final=False)
    if attempt.passed:
        _sound.add(name)
    else:
        specs = {other: record(lesson, other) for other in lesson.exercises} | {name: spec}
        cells = [
            replace(cell, checked=[n for n in specs if f'marks("{n}")' in source])
            for cell, source in zip(history.cells(), history.sources(), strict=True)
        ]
        files = [str(path) for path in files_under(Path()) if KIT not in path.parts]
        trial = Trial(Program(cells, specs, files), specs, lambda: apart(files))
        attempt = mark(lesson, trial, name, attempt, _sound)
    return points_for(lesson, name, attempt)


@cache
def _lesson() -> Lesson:
    kit = Path(str(sys.modules[KIT].__file__))
    for folder in kit.parents[:2]:
        for root, source in product(folder.parents, ("solutions", "source")):
            if (root / source / folder.name / f"{folder.name}.ipynb").is_file():
                return Lesson(Course(root, source).require_current(), folder.name)
    raise UserError(f"No course folder above {kit.parent} holds this lesson's solution.")
