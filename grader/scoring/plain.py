"""Score an ordinary nbgrader notebook, whose tests have to run beside the student's code."""

import builtins
import math
import re
from collections.abc import Mapping

from grader import limits
from grader.errors import GraderFault
from grader.intake.assignment import Original
from grader.intake.repair import Repaired
from grader.kit.cells import ANY_NAME, statements
from grader.kit.holds import Hold, of_error, of_failure
from grader.kit.program import CodeCell, Program
from grader.kit.replay import KNOWN_MAGICS, Ran
from grader.results import ExerciseResult
from grader.sandbox.launch import Launcher
from grader.sandbox.session import Session
from grader.scoring.running import Executor, held, program_of


def plain_executor(session: Session) -> Executor:
    """With the time that stock nbgrader allows, since such work was written for that."""
    return Executor(session, limits.PLAIN_STEP_SECONDS, limits.PLAIN_CELLS_SECONDS)


def score_plain(
    launcher: Launcher, work: Repaired, files: Mapping[str, bytes]
) -> dict[str, ExerciseResult]:
    """By grade id. Nothing that this run prints is kept: it has seen the hidden tests."""
    results, steps = {}, program_of(work).steps[::-1]
    with Session(launcher, files) as session:
        executor = plain_executor(session)
        for index, placed in enumerate(work.cells):
            while steps and steps[-1].cell == index:
                executor.run(steps.pop())
            if placed.original and placed.original.is_test:
                results[placed.original.id] = _test(executor, work, placed.original)
    return results


def _test(executor: Executor, work: Repaired, test: Original) -> ExerciseResult:
    steps = Program([CodeCell(statements(test.master.source), own=False)], ()).steps
    if any(step.statement.error for step in steps):
        raise GraderFault(f"the test cell `{test.id}` has a syntax error")
    before, ran = dict(executor.transcript), Ran()
    for step in steps:
        ran = executor.run(step)
        del executor.transcript[step]
        if ran.halt or ran.error:
            break
    result = _result(ran, float(test.grading["points"]))
    if not result.max_score:
        return result
    if skipped := sorted(
        {m for step in steps for m in step.statement.effects.magics} - KNOWN_MAGICS
    ):
        what = "a shell command" if skipped[0] == "!" else f"the magic `{skipped[0]}`"
        cause = f"Its test cell uses {what}, which grading cannot run."
        remedy = f"The test cell `{test.id}` uses {what}. Write it in Python and grade again."
        return held(result, Hold(cause, remedy))
    words = "\n".join(step.statement.source for step in (*before, *steps))
    holds = [of_error(ran.error, ran.detail, work.saved, words)]
    if ran.error == "NameError":
        # Follow the missing name back through the statements that failed to make it.
        lacking = set(re.findall(r"'(\w+)'", ran.detail))
        for step, earlier in reversed(before.items()):
            if earlier.error and not step.statement.binds.isdisjoint({*lacking, ANY_NAME}):
                lacking |= step.uses
                holds.append(of_failure(step, earlier, work.saved, words))
    return next((held(result, hold) for hold in holds if hold), result)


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
