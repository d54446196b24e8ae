"""Score an ordinary nbgrader notebook, whose tests have to run beside the student's code."""

import builtins
import math
from collections.abc import Mapping

from grader import limits
from grader.errors import GraderFault
from grader.intake.assignment import Original
from grader.intake.notebook import Cell
from grader.intake.repair import Repaired
from grader.results import ExerciseResult
from grader.sandbox.launch import Launcher
from grader.sandbox.replies import Ran
from grader.sandbox.session import Session
from grader.scoring.running import Executor, Step, steps_of


def plain_executor(session: Session) -> Executor:
    """With the time that stock nbgrader allows, since such work was written for that."""
    return Executor(session, limits.PLAIN_STEP_SECONDS, limits.PLAIN_CELLS_SECONDS)


def score_plain(
    launcher: Launcher, work: Repaired, files: Mapping[str, bytes]
) -> dict[str, ExerciseResult]:
    """By grade id. Nothing that this run prints is kept: it has seen the hidden tests."""
    results, waiting = {}, [step for _, step in steps_of(work)][::-1]
    with Session(launcher, files) as session:
        executor = plain_executor(session)
        for index, placed in enumerate(work.cells):
            while waiting and waiting[-1].cell == index:
                executor.run(waiting.pop())
            if placed.original and placed.original.is_test:
                last = _run_test(executor, index, placed.original)
                results[placed.original.id] = _result(
                    last, float(placed.original.grading["points"])
                )
    return results


def _run_test(executor: Executor, index: int, test: Original) -> Ran:
    """The outcome of the first statement that fails, or else of the last."""
    cell, ran = Cell("code", test.master.source), Ran()
    if cell.syntax_error:
        raise GraderFault(f"the test cell `{test.id}` has a syntax error")
    for statement in cell.statements:
        ran = executor.run(Step(index, statement, statement is cell.statements[-1]))
        if ran.halt or ran.error:
            break
    return ran


def _result(ran: Ran, points: float) -> ExerciseResult:
    if ran.halt == "timed_out":
        return ExerciseResult("timed_out", 0.0, points, message="The test did not finish.")
    if ran.error == "NotImplementedError":
        return ExerciseResult("unattempted", 0.0, points, message="Not attempted.")
    if ran.error == "AssertionError":
        return ExerciseResult("wrong", 0.0, points, message="A test failed.")
    if ran.halt or ran.error:
        name = ran.error if ran.error in vars(builtins) else "an error"
        return ExerciseResult("crashed", 0.0, points, message=f"The test stopped with {name}.")
    score = _partial_credit(ran.result, points)
    if score < points:
        return ExerciseResult("wrong", score, points, message="The test gave less than full marks.")
    return ExerciseResult("passed", points, points)


def _partial_credit(result: str | None, points: float) -> float:
    """As nbgrader, but `False`, `nan`, a negative and NumPy's zero do not earn full marks."""
    text = (result or "").removeprefix("np.").rstrip(")_")
    if text == "False":
        return 0.0
    try:
        score = float(text.partition("(")[2] if text.startswith(("float", "int")) else text)
    except ValueError:
        return points
    return 0.0 if math.isnan(score) else min(max(score, 0.0), points)
