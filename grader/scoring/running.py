"""A repaired notebook as a program, and running all of one: for its outputs, or for plain tests."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from grader.exercises.lesson import check_id
from grader.intake.repair import Placed, Repaired
from grader.kit.holds import Hold
from grader.kit.program import CodeCell, Program, Step
from grader.kit.replay import Action, Ran
from grader.results import ExerciseResult
from grader.sandbox.session import Session

Transcript = dict[Step, Ran]


def program_of(
    work: Repaired, answers: Collection[str] = (), files: Collection[str] = ()
) -> Program:
    """Its cells are numbered as in `work`. The tests are left out."""

    def code(placed: Placed) -> CodeCell:
        test = placed.original.id if placed.original and placed.original.is_test else None
        checked = [id.removesuffix(check_id("")) for id in (test, *placed.tested) if id]
        statements = () if test else placed.cell.statements
        return CodeCell(statements, placed.own, placed.cell.count, checked)

    return Program(list(map(code, work.cells)), answers, files)


def notes_on(transcript: Transcript) -> Iterator[str]:
    for step, ran in transcript.items():
        if ran.halt:
            why = "did not finish" if ran.halt == "timed_out" else "stopped Python or broke a limit"
            yield f"skipped `{step.statement.first_line}`, which {why}"


def held(result: ExerciseResult, hold: Hold) -> ExerciseResult:
    """The same answer with no score, and with nothing said against it."""
    return ExerciseResult(
        "held",
        None,
        result.max_score,
        message=hold.cause,
        example=result.example,
        answer=result.answer,
        remedy=hold.remedy,
    )


@dataclass
class Executor:
    """Runs every step that it is given, within limits on each and on them all."""

    session: Session
    seconds: float
    total_seconds: float
    transcript: Transcript = field(default_factory=dict)
    _spent: float = 0.0

    def run(self, step: Step, figures: bool = False) -> Ran:
        statement = step.statement
        if statement.error:
            ran = Ran(error="SyntaxError", detail=statement.error)
        elif self._spent > self.total_seconds * (2 if statement.is_definition else 1):
            ran = Ran(halt="timed_out")
        else:
            ran = self.session.run(Action(statement.source, step.result), self.seconds, figures)
            # A halt is charged a second more, for the restart that follows it.
            self._spent += ran.seconds + bool(ran.halt)
        self.transcript[step] = ran
        return ran

    def run_for_show(self, work: Repaired) -> None:
        """Run the notebook as a reader would see it, for its outputs alone."""
        steps = program_of(work).steps
        last = {step.cell: step for step in steps}
        for step in steps:
            ran = self.run(step, figures=last[step.cell] is step)
            original = work.cells[step.cell].original
            if original and original.is_show and not ran.halt:
                self.session.forget_last()
