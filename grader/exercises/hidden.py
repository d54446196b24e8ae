"""The hidden-test block, for stock nbgrader, where observing and judging share the kernel."""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from grader.errors import UserError
from grader.exercises.folder import Course
from grader.exercises.lesson import Lesson
from grader.exercises.marking import mark, points_for
from grader.exercises.recording import record, record_with_hidden
from grader.kit import history, limits
from grader.kit.judge import judge
from grader.kit.local import LocalProcess, apart, is_beside
from grader.kit.program import Program
from grader.kit.trial import Attempt, Trial, with_hidden

_sound: set[str] = set()


def marks(name: str) -> float:
    """The points earned by an exercise, as the plain float that nbgrader takes for a mark."""
    lesson, live = _lesson(), LocalProcess(sys._getframe(1).f_globals)
    spec = record_with_hidden(lesson, name, lesson.course.secret())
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
        files = list(filter(is_beside, map(str, Path().rglob("*"))))
        trial = Trial(Program(cells, specs, files), specs, lambda: apart(files))
        attempt = mark(lesson, trial, name, attempt, _sound)
    return points_for(lesson, name, attempt)


@cache
def _lesson() -> Lesson:
    folder = Path(str(sys.modules["logitlab_kit"].__file__)).parent
    for root in folder.parents:
        for source in ("solutions", "source"):
            if (root / source / folder.name / f"{folder.name}.ipynb").is_file():
                return Lesson(Course(root, source), folder.name)
    raise UserError(f"No course folder above {folder} holds the solution of {folder.name}.")
