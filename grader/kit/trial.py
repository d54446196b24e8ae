"""Try a notebook's answers: which plans to run, in which process, and for how long.

`progress()`, grading and the hidden tests all come through here. They differ only in the kind of
process that they give it.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from . import limits
from .judge import Verdict, judge
from .plans import Plan, Planner, may_leave_traces
from .program import Program, Step
from .replay import Action, Ran
from .spec import Case, Report, Spec
from .timekeeper import Timekeeper

# With one of these, or `while`, code may never end.
_OPEN_ENDED = re.compile(
    r"\b(count|cycle|repeat|iter|sleep)\(|range\(.*(10 *\*\* *|1e)(\d\d|[7-9])|range\([\d_]{8}"
)
_TOO_EARLY = ("NameError", "ModuleNotFoundError", "FileNotFoundError")
_NO_REFERENCES: Mapping[str, str] = {}


class Process(Protocol):
    """A fresh namespace, somewhere that a time limit can be enforced."""

    def run(self, action: Action, seconds: float) -> Ran: ...

    def observe(self, spec: Spec, cases: Sequence[Case], seconds: float) -> Report: ...


@dataclass(frozen=True)
class Attempt:
    """One answer, in one state of the notebook. `visible` is the first part of `report`.

    `ran` has the steps that it depends on, and `stand_ins` the references that replaced the
    student's own answers. `is_final` if no short limit or other answer can have had a hand in it.
    """

    verdict: Verdict
    report: Report
    visible: Report
    ran: Mapping[Step, Ran]
    stand_ins: tuple[str, ...] = ()
    is_final: bool = True

    @property
    def passed(self) -> bool:
        return self.verdict.outcome == "passed"


class Trial:
    """`vouched` are the answers that are said to have passed, which earns them a second look."""

    def __init__(
        self,
        program: Program,
        specs: Mapping[str, Spec],
        start: Callable[[], AbstractContextManager[Process]],
        vouched: Collection[str] = (),
    ) -> None:
        self.program, self.specs, self.vouched, self._start = program, specs, vouched, start
        self.planner = Planner(program, [name for name in specs if specs[name].kind == "code"])
        self._clock = Timekeeper()

    @property
    def transcript(self) -> dict[Step, Ran]:
        """What each step did. No process had seen a hidden case or a reference by then."""
        return self._clock.transcript

    def glance(self) -> dict[str, Attempt]:
        """Try the answers briefly in one process: one each would cost five times as much.

        An answer is left out if what a later one needs would disturb it.
        """
        plans = {name: self.planner.first(name) for name in self.specs}
        found = {
            name: self._judged(name, Report(halt="unattempted"), {})
            for name, plan in plans.items()
            if not any(step.own and not step.statement.is_stub for step in plan)
        }
        union, names = self.planner.shared({n: plans[n] for n in plans if n not in found})
        if names:
            with self._start() as process:
                ran = self._run(process, union)
                # Only these are ever quoted, so all are seen before any hidden case goes in.
                seen = {n: self._visible(process, n, limits.GLANCE_SECONDS) for n in names}
                is_tidy = not any(map(may_leave_traces, union))
                for name in names:
                    mine = {step: ran[step] for step in plans[name]}
                    attempt = self._finish(process, name, seen[name], mine, limits.GLANCE_SECONDS)
                    is_final = self._is_settled(name, attempt) or (is_tidy and _had_room(attempt))
                    found[name] = replace(attempt, is_final=is_final)
        return found

    def best(
        self,
        name: str,
        glanced: Attempt | None = None,
        references: Mapping[str, str] = _NO_REFERENCES,
    ) -> Attempt:
        """The best that the answer does. `references` (name -> source) replace the student's."""
        best = glanced if glanced and glanced.is_final else None
        if best and best.passed:
            return best
        tried = {self.planner.first(name)} if best else set()
        for plan, needed in self._plans(name):
            is_guess = plan is not needed and name not in self.vouched
            if is_guess and best and self._is_explained(name, best):
                break
            if plan not in tried:
                tried.add(plan)
                attempt = self._alone(name, plan, needed, references)
                best = self._better(name, best, attempt) if best else attempt
                if best.passed:
                    break
        assert best
        return best

    def restore(self, process: Process, name: str, attempt: Attempt) -> None:
        """Bring a fresh process to the state in which this attempt found the answer."""
        self._run(process, tuple(attempt.ran), name)

    def prerequisites(self, name: str) -> set[str]:
        """The other answers that the student's code for this one is built on."""
        steps = {step for plan in self.planner.states(name) for step in plan}
        return {each for step in steps for each in step.statement.binds} & self.specs.keys() - {
            name
        }

    def _plans(self, name: str) -> Iterator[tuple[Plan, Plan]]:
        """Each plan, with the part of it that the answer is known to depend on."""
        states = self.planner.states(name)
        yield from zip(states, states, strict=True)
        needed = tuple({step for plan in states for step in plan})
        for everything in (False, True) if name in self.vouched else (False,):
            failed = {step for step, ran in self.transcript.items() if ran.error}
            yield from ((plan, needed) for plan in self.planner.wider(name, everything, failed))

    def _better(self, name: str, earlier: Attempt, later: Attempt) -> Attempt:
        """Of equal marks, one for an answer that ran says more, and so does a later function."""

        def merit(attempt: Attempt) -> tuple[float, ...]:
            failures = sum(bool(ran.error or ran.halt) for ran in attempt.ran.values())
            is_attempted = attempt.verdict.outcome != "unattempted"
            return attempt.verdict.fraction, not attempt.report.halt, is_attempted, -failures

        pair = (later, earlier) if self.specs[name].kind == "code" else (earlier, later)
        return max(pair, key=merit)

    def _alone(self, name: str, plan: Plan, needed: Plan, references: Mapping[str, str]) -> Attempt:
        is_patient = name in self.vouched or always_ends(needed)
        seconds = limits.PATIENT_SECONDS if is_patient else limits.ANSWER_SECONDS
        with self._start() as process:
            ran = self._run(process, plan, name, references, set(plan) - set(needed))
            ran = {step: ran[step] for step in plan if step in needed}
            visible = self._visible(process, name, seconds)
            attempt = self._finish(process, name, visible, ran, seconds)
        if not references:
            return attempt
        # This process has held reference code, so nothing of it may be quoted.
        verdict = replace(attempt.verdict, example="")
        return replace(attempt, verdict=verdict, stand_ins=tuple(references))

    def _run(
        self,
        process: Process,
        plan: Plan,
        name: str = "",
        references: Mapping[str, str] = _NO_REFERENCES,
        guessed: Collection[Step] = (),
    ) -> dict[Step, Ran]:
        """Run each step, then again any that came before something that it needs."""

        def run(step: Step) -> Ran:
            keep = name if name and self.planner.is_usurper(step, name) else ""
            place = step.cell, step.statement.lines[0]
            action = Action(step.statement.source, step.result, keep, place=place)
            is_guess = step in guessed and name not in self.vouched
            ran = self._clock.run(partial(process.run, action), step, tuple(references), is_guess)
            for other in step.statement.binds & references.keys():
                if self._is_answering(step, other):
                    process.run(Action(references[other], stand_in=other), limits.PATIENT_SECONDS)
            return ran

        ran = {step: run(step) for step in plan}
        last = set({name: step for step in plan for name in step.statement.binds}.values())
        while early := [step for step in plan if ran[step].error in _TOO_EARLY and step in last]:
            ran |= {step: run(step) for step in early}
            if all(ran[step].error for step in early):
                break
        return ran

    def _is_answering(self, step: Step, name: str) -> bool:
        """Whether it makes that answer, and does not just work on with it after its check."""
        is_above = step.at < self.program.checks.get(name, 0)
        is_fresh = name in step.statement.replaces and name not in step.uses
        return is_above or is_fresh or self.specs[name].kind == "code"

    def _visible(self, process: Process, name: str, seconds: float) -> Report:
        spec = self.specs[name]
        return process.observe(spec, spec.cases[: spec.shown], seconds)

    def _finish(
        self, process: Process, name: str, visible: Report, ran: dict[Step, Ran], seconds: float
    ) -> Attempt:
        if visible.halt == "unattempted":
            visible = _why_undefined(name, ran)
        return self._judged(
            name, visible, ran, with_hidden(process, self.specs[name], visible, seconds)
        )

    def _judged(
        self, name: str, visible: Report, ran: dict[Step, Ran], whole: Report | None = None
    ) -> Attempt:
        report = whole or visible
        return Attempt(judge(self.specs[name], report), report, visible, ran)

    def _is_settled(self, name: str, attempt: Attempt) -> bool:
        verdict, spec = attempt.verdict, self.specs[name]
        return (
            verdict.outcome in ("passed", "unattempted")
            or attempt.report.halt in ("broken", "wrong_symbols")
            or (spec.kind == "question" and not attempt.report.halt)
            or self._is_explained(name, attempt)
        )

    def _is_explained(self, name: str, attempt: Attempt) -> bool:
        """Whether it makes a known mistake, which no statement that was left out would mend."""
        return any(attempt.verdict.mistake == known.id for known in self.specs[name].mistakes)


def with_hidden(process: Process, spec: Spec, visible: Report, seconds: float) -> Report:
    if visible.halt or spec.shown == len(spec.cases):
        return visible
    hidden = process.observe(spec, spec.cases[spec.shown :], seconds)
    if hidden.halt:
        return Report(halt=hidden.halt)
    return replace(visible, observations=visible.observations + hidden.observations)


def always_ends(steps: Collection[Step]) -> bool:
    """Whether their loops all count through something, so that a slow run is only slow."""
    return not any(
        step.statement.effects.has_while or _OPEN_ENDED.search(step.statement.source)
        for step in steps
        if step.own
    )


def _had_room(attempt: Attempt) -> bool:
    """Whether it met no limit on time or memory, both of which it had to share."""
    errors = (each.error for each in attempt.report.observations)
    return attempt.report.halt not in ("timed_out", "died") and "MemoryError" not in errors


def _why_undefined(name: str, outcomes: Mapping[Step, Ran]) -> Report:
    """An answer whose statement failed was attempted, though nothing of that name exists."""
    for step, ran in reversed(list(outcomes.items())):
        if name in step.statement.binds and (ran.halt or ran.error):
            cause = f"{ran.error}: {ran.detail}" if ran.error else ran.halt.replace("_", " ")
            return Report(halt="broken", detail=cause)
    return Report(halt="unattempted")
