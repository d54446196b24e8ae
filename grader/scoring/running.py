"""Run a repaired notebook's statements, so that one that fails costs only itself."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader import limits
from grader.exercises.lesson import Lesson, check_id
from grader.intake.answers import borrowed_names
from grader.intake.repair import Placed, Repaired
from grader.kit.cells import Statement
from grader.kit.replay import only_shows, uses_results
from grader.kit.spec import Spec
from grader.sandbox.replies import Ran
from grader.sandbox.session import Session


@dataclass(frozen=True)
class Step:
    """A statement, and the index of its cell in the repaired notebook.

    `shielded` are the answers that it may not replace, being an import below their checks.
    """

    cell: int
    statement: Statement
    ends_cell: bool
    shielded: tuple[str, ...] = ()


@dataclass
class Transcript:
    """What each cell's statements did, and what is worth telling the student."""

    cells: dict[int, list[Ran]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)


def steps_of(work: Repaired) -> Iterator[tuple[Placed, Step]]:
    """Every statement but the tests, and but a stub for something that the student has written."""
    worked = {
        name
        for placed in work.cells
        if placed.own
        for statement in placed.cell.statements
        if not statement.is_stub
        for name in statement.binds
    }
    checked: list[str] = []
    for index, placed in enumerate(work.cells):
        if placed.original and placed.original.is_test:
            checked.append(placed.original.id.removesuffix(check_id("")))
            continue
        for statement in placed.cell.statements:
            if not (statement.is_stub and statement.binds & worked):
                taken = borrowed_names(statement)
                shielded = tuple(name for name in checked if name in taken or "*" in taken)
                yield (
                    placed,
                    Step(index, statement, statement is placed.cell.statements[-1], shielded),
                )


def steps_that_count(work: Repaired, lesson: Lesson) -> list[Step]:
    """Leave out what only shows something, and demonstrations that no student's cell builds on."""
    keep_results = uses_results(step.statement for placed, step in steps_of(work) if placed.own)
    steps = [
        (placed, step)
        for placed, step in steps_of(work)
        if not (placed.original and placed.original.is_show)
        and not only_shows(step.statement, lesson.answer_names, keep_results)
    ]
    borrowed = any(
        placed.own and not step.statement.reads.isdisjoint(lesson.waits) for placed, step in steps
    )
    demonstration = set() if borrowed else {*lesson.answer_names, *lesson.waits}
    return [
        step
        for placed, step in steps
        if placed.own or step.statement.reads.isdisjoint(demonstration)
    ]


def steps_until_check(spec: Spec, work: Repaired, steps: list[Step]) -> list[Step] | None:
    """The steps above an answer's check, if a later one may disturb it or anything that it uses."""
    ids = [placed.original and placed.original.id for placed in work.cells]
    check = ids.index(check_id(spec.name))
    before = [step for step in steps if step.cell < check]
    used, waiting = {spec.name, "*"}, [step.statement for step in before]
    # A value is settled once made, but a function looks up its names each time that it is called.
    while spec.kind == "code" and (found := [each for each in waiting if each.binds & used]):
        used.update(*(each.reads for each in found))
        waiting = [each for each in waiting if each not in found]
    later = steps[len(before) :]
    return before if any(step.statement.disturbs & used for step in later) else None


@dataclass
class Executor:
    """Runs steps within the limits on one statement and on the whole notebook."""

    session: Session
    seconds: float = limits.STEP_SECONDS
    total_seconds: float = limits.CELLS_SECONDS
    transcript: Transcript = field(default_factory=Transcript)
    _halts: int = 0

    def run(self, step: Step, figures: bool = False) -> Ran:
        statement = step.statement
        # A halt is charged at least a second, for the restart that follows it.
        spent = self.session.seconds_used + self._halts
        if spent > 2 * self.total_seconds or (
            spent > self.total_seconds and not statement.is_definition
        ):
            ran, note = (
                Ran(halt="timed_out"),
                "ran out of time, and skipped the remaining statements",
            )
        else:
            value = step.ends_cell and isinstance(statement.node, ast.Expr)
            figures = figures and step.ends_cell
            ran = self.session.run(statement.source, self.seconds, value, figures, step.shielded)
            self._halts += bool(ran.halt)
            cause = (
                "did not finish" if ran.halt == "timed_out" else "stopped Python or broke a limit"
            )
            note = f"skipped `{statement.source.splitlines()[0][:60]}`, which {cause}"
        if ran.halt and note not in self.transcript.notes:
            self.transcript.notes.append(note)
        self.transcript.cells[step.cell].append(ran)
        return ran

    def run_for_marks(self, steps: list[Step]) -> list[tuple[Step, Ran]]:
        """Run each step, then again any that came before a name it needs. Returns the outcomes."""
        outcomes = [(step, self.run(step)) for step in steps]
        last_binding = {name: step for step in steps for name in step.statement.binds}
        mended = True
        while mended:
            mended = False
            for at, (step, ran) in enumerate(outcomes):
                names = step.statement.binds
                if ran.error == "NameError" and any(last_binding[name] is step for name in names):
                    self.transcript.cells[step.cell].remove(ran)
                    outcomes[at] = step, self.run(step)
                    mended |= not outcomes[at][1].error
        return outcomes

    def run_for_show(self, work: Repaired, figures: bool) -> None:
        """Run the notebook as a reader would see it, for its outputs alone."""
        for placed, step in steps_of(work):
            ran = self.run(step, figures)
            if placed.original and placed.original.is_show and not ran.halt:
                self.session.forget_last()
