"""From observations to a mark, with follow-through for a failed prerequisite."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from grader.kit.judge import Verdict, judge
from grader.kit.spec import Case, Report, Spec

# Observes the answer on some cases, with these references (name -> source) standing in.
Look = Callable[[Sequence[Case], Mapping[str, str]], Report]


@dataclass(frozen=True)
class Mark:
    """`follow_through` names the references that stood in for the student's own answers."""

    verdict: Verdict
    report: Report
    follow_through: tuple[str, ...] = ()

    @property
    def passed_unaided(self) -> bool:
        return self.verdict.outcome == "passed" and not self.follow_through

    def score(self, points: float) -> float:
        return round(self.verdict.fraction * points, 2)


def mark(spec: Spec, visible: Report, look: Look, references: Mapping[str, str]) -> Mark:
    """`visible` is the answer on the visible cases; `references` are its failed prerequisites."""
    report = _with_hidden(spec, visible, look, {})
    unaided = Mark(judge(spec, report), report)
    # An expression built on an unfinished step never came to exist, so it only looks untouched.
    untouched = report.halt == "unattempted" and spec.kind == "code"
    if unaided.passed_unaided or untouched or not references:
        return unaided
    report = _with_hidden(spec, look(spec.cases[: spec.shown], references), look, references)
    # This run has held hidden inputs and reference code, so nothing of it may be quoted.
    aided = replace(judge(spec, report), example="")
    same_story = replace(unaided.verdict, example="") == aided
    if same_story or aided.fraction < unaided.verdict.fraction:
        return unaided
    return Mark(aided, report, tuple(references))


def _with_hidden(spec: Spec, visible: Report, look: Look, references: Mapping[str, str]) -> Report:
    if visible.halt or spec.shown == len(spec.cases):
        return visible
    hidden = look(spec.cases[spec.shown :], references)
    if hidden.halt:
        return Report(halt=hidden.halt)
    return replace(visible, observations=visible.observations + hidden.observations)
