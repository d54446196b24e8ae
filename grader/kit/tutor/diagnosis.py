"""Put the findings about a failing answer into one message. Nothing here sets a mark."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from .. import wording
from ..cells import statements
from ..fence import fenced
from ..history import stopwatch
from ..judge import Verdict, has_value, judge
from ..limits import Budget
from ..local import within
from ..observe import observe, quiet
from ..plain import numbers_in
from ..relations import Finding, relate
from ..spec import Known, Report, Spec
from ..symptoms import HINTS
from . import crashes, probes
from .bench import Bench, Endless, bench_for, names_reached, vocabulary
from .edits import KINDS, Edit
from .landmarks import first_departure
from .repairs import Repair, Search

SEARCH_SECONDS, _BRIEF_SECONDS = 0.65, 0.12
# Mistakes that say all there is to say, whatever the code looks like.
_PLAIN = {"prints-only", "sympy-in-numpy", "memorised", "wrong-kind", "wrong-symbols"}
# Findings that add nothing once the place is known, and those that give no idea of the place.
_VAGUE = {"unfinished", "impossible-value", "some-entries", "right-for-one"}
_GENERAL = _VAGUE | {"shape", "whole-numbers"}
# Crashes whose mend is plain, and is not among the edits.
_COMPLETE = {"no-prefix", "not-imported", "sympy-in-numpy"}
# Edits that name the cause of a crash more surely than a likeness to a known mistake does.
_SPELT_OUT = {"caret", "mask-brackets"}
# Edits that may bring in an argument which the answer ignores.
_BRINGING_A_NAME = {"name", "number", "wrong-value", "missing-factor", "missing-term", "wrong-part"}


def diagnose(
    spec: Spec, namespace: Mapping[str, Any], report: Report, verdict: Verdict, source: str = ""
) -> Verdict:
    """`verdict` with a better message and a line, if any are found. `spec` has no hidden case.

    `source` is the cell that made a derivation.
    """
    is_open = verdict.outcome in ("wrong", "crashed", "timed_out") and verdict.mistake not in _PLAIN
    if not is_open or spec.kind == "question" or report.halt not in ("", "timed_out"):
        return verdict
    elapsed, seeds = stopwatch(), (random.getstate(), np.random.get_state())

    def work() -> Verdict:
        # A fault of ours in here must not cost the student the plain message.
        with quiet(), fenced(None), suppress(Exception):
            bench = bench_for(spec, namespace, source)
            # On a large case the answer is slow to run again, and only a crash can be placed.
            if bench and (bench.is_small or verdict.outcome == "crashed"):
                return _diagnose(bench, report, verdict, elapsed)
            got = [each.value for each in report.observations]
            for found in probes.of_results(spec, list(range(len(got))), got):
                if found.id == "shape" and not verdict.mistake:
                    return replace(verdict, mistake=found.id, message=found.text)
        return verdict

    try:
        return within(Budget(SEARCH_SECONDS + 0.2), work, verdict)
    finally:
        random.setstate(seeds[0])
        np.random.set_state(seeds[1])


def failing_prerequisite(
    specs: Mapping[str, Spec],
    name: str,
    namespace: Mapping[str, Any],
    source: str,
    is_partly_right: bool,
) -> str | None:
    """Another exercise that this answer is built on, and that does not pass either."""
    answer = namespace.get(name)
    used = {each for statement in statements(source) for each in statement.reads}
    if isinstance(answer, FunctionType):
        used = set(names_reached(answer, answer.__globals__))
    for other, spec in specs.items():
        if other != name and other in used:
            look = partial(observe, namespace, other, spec.kind, spec.cases)
            report = within(Budget(SEARCH_SECONDS), look, Report(halt="timed_out"))
            # One that fails only in a later part, such as the tails, spoils only later parts.
            earned = judge(spec, report).fraction
            if not earned or (is_partly_right and earned < 1):
                return other
    return None


class _Failure:
    """The first part that an answer fails. `indices` are the cases up to the end of that part."""

    def __init__(self, bench: Bench, results: list[Any], elapsed: Callable[[], float]) -> None:
        cases = bench.spec.cases
        self.bench, self.results, self._elapsed = bench, results, elapsed
        self.right = [has_value(bench.spec, at, each) for at, each in enumerate(results)]
        wrong = [at for at, good in enumerate(self.right) if not good]
        self.part = min((cases[at].part for at in wrong), default=0)
        self.indices = [at for at, case in enumerate(cases) if case.part <= self.part]
        self.failing = [at for at in self.indices if at in wrong]
        self.guidance = bench.spec.guidance[self.part]
        errors = (results[at] for at in self.failing if isinstance(results[at], BaseException))
        self.error = next(errors, None)
        self.crash = _crash(bench, self.error) if self.error else None

    def search(self, seconds: float) -> Search:
        # One case has to tell most wrong edits from a right one, so it is the richest that fails.
        expected = self.bench.spec.expected
        first = max(self.failing, key=lambda at: min(numbers_in(expected[at].value).size, 3))
        order = [first, *(at for at in self.indices if at != first)]
        return Search(self.bench, order, lambda: self._elapsed() > seconds)


def _diagnose(
    bench: Bench, report: Report, verdict: Verdict, elapsed: Callable[[], float]
) -> Verdict:
    spec = bench.spec
    bench.build()
    failure = _Failure(bench, list(map(bench.result, spec.cases)), elapsed)
    calls = zip(spec.cases, report.observations, strict=False)
    altered = [(case, seen.changed) for case, seen in calls if seen.changed >= 0]
    changed = [probes.changed_argument(bench, *each) for each in altered[:1]]
    if not failure.failing:
        return replace(verdict, line=_first_line(changed))
    # If the copy does not behave as the answer did, nothing that it shows need be true.
    is_late, raised = verdict.outcome == "timed_out", any(o.error for o in report.observations)
    if isinstance(failure.error, Endless) != is_late or (failure.error and not (raised or is_late)):
        return verdict
    known = next((each for each in spec.mistakes if each.id == verdict.mistake), None)
    if known and (places := _placing(known, failure)) is not None:
        message = f"{verdict.message} {failure.crash.text}" if failure.crash else verdict.message
        return replace(verdict, message=message, line=_first_line(places + changed))
    findings = _worked_out(failure) + changed
    text = " ".join(each.text for each in findings) or wording.DIFFERS
    mistake, message = findings[0].id if findings else None, _with_parts(spec, failure.part, text)
    return replace(verdict, mistake=mistake, message=message, line=_first_line(findings))


def _placing(known: Known, failure: _Failure) -> list[Finding] | None:
    """Where a known mistake is, if that is found. None if its hint may not be true of this code.

    Other code can act as a known mistake does, and a hint may be about how that one is written.
    """
    is_like = _is_written_like(known, failure.bench)
    if not is_like and (failure.crash or failure.guidance):
        return None
    repair = failure.search(_BRIEF_SECONDS).likeliest()
    if failure.crash:
        return None if repair and repair.edits[0].kind in _SPELT_OUT else [failure.crash]
    if not (repair or is_like):
        repair = failure.search(_BRIEF_SECONDS).best()
    if not (repair and repair.whole):
        return []
    return [_pointing(failure.bench, repair)] if len(repair.edits) == 1 else None


def _worked_out(failure: _Failure) -> list[Finding]:
    bench, results = failure.bench, failure.results
    bench.build()
    facts = [failure.crash] if failure.crash else list(_facts(failure))[:2]
    unbounded = [at for at in failure.failing if not np.isfinite(numbers_in(results[at])).all()]
    if not failure.error and (failure.part or unbounded == failure.failing):
        trouble = probes.float_trouble(bench, [bench.spec.cases[at] for at in unbounded])
        facts = [trouble] if trouble else facts
    if failure.crash and failure.crash.id in _COMPLETE:
        return facts
    if failure.guidance:
        return [*(each for each in facts[:1] if each.line), Finding("edge-case", failure.guidance)]
    hints = list((probes.borrowed if failure.error else probes.of_code)(bench))
    findings = _combined(bench, facts, failure.search(SEARCH_SECONDS).best(), hints)
    # Where results are measured, right answers need have no value in common.
    if not bench.spec.measure and all(each.id in _GENERAL and not each.line for each in findings):
        findings += filter(None, [first_departure(bench)])
    return findings


def _first_line(findings: list[Finding]) -> int | None:
    return next((each.line for each in findings if each.line), None)


def _with_parts(spec: Spec, part: int, text: str) -> str:
    return f"{wording.parts_passed(spec, part)} {text}" if len(spec.parts) > 1 else text


def _is_written_like(known: Known, bench: Bench) -> bool:
    words = {word for piece in bench.pieces for word in vocabulary(piece.node)}
    spellings = [set(each.vocabulary) for each in bench.spec.mistakes if each.id == known.id]
    return any(2 * len(words & each) > len(words | each) for each in spellings)


def _crash(bench: Bench, error: BaseException) -> Finding | None:
    if isinstance(error, Endless) and (found := crashes.locate(bench, error)):
        piece = found[0]
        return Finding("endless-loop", f"A `while` loop in `{piece.node.name}` does not end.")
    return crashes.explain(bench, error)


def _facts(failure: _Failure) -> Iterator[Finding]:
    """The most telling first."""
    bench, indices, right = failure.bench, failure.indices, failure.right
    spec, got = bench.spec, [failure.results[index] for index in indices]
    cases, wanted = [spec.cases[i] for i in indices], [spec.expected[i].value for i in indices]
    if all(each is None for each in got):
        yield Finding("no-return", "Your function returns `None`: no `return` gives its result.")
        return
    oddities = list(probes.of_calls(bench, indices, got))
    if not oddities and (
        found := relate(spec, cases, got, wanted) or probes.right_for_other_input(bench, indices)
    ):
        yield found
        return
    yield from oddities
    yield from probes.of_landmarks(spec, indices, got)
    yield from probes.of_cases(spec, indices, [right[index] for index in indices])
    if spec.kind == "code":
        yield from probes.of_results(spec, indices, got)


def _combined(
    bench: Bench, facts: list[Finding], repair: Repair | None, hints: list[Finding]
) -> list[Finding]:
    if repair is None or (
        isinstance(repair.then, Known) and not _is_written_like(repair.then, bench)
    ):
        return [*facts, *hints]
    # Once a crash has a name, a far-fetched way round it would only mislead.
    if facts and facts[0].id in HINTS and any(KINDS[edit.kind][0] > 1 for edit in repair.edits):
        return facts
    # A slip that a relation has described already needs no second description.
    if facts and isinstance(repair.then, Finding) and facts[0].id not in _GENERAL:
        return facts
    # Where a relation has said what is wrong, a far-fetched pair adds only doubt.
    is_far = len(repair.edits) > 1 and any(KINDS[each.kind][0] > 2 for each in repair.edits)
    if is_far and bench.spec.kind == "derivation" and facts and facts[0].id not in _GENERAL:
        return facts
    # Once the place is known, only what says more about the slip is worth reading.
    is_single = repair.whole and len(repair.edits) == 1
    vague = _VAGUE | ({"labels-swapped"} if is_single else set())
    kept = [each for each in facts[:1] if each.id not in vague]
    if any(edit.kind in _BRINGING_A_NAME for edit in repair.edits):
        kept += hints[:1]
    return [*kept, _pointing(bench, repair)]


def _pointing(bench: Bench, repair: Repair) -> Finding:
    def where(edit: Edit) -> str:
        piece = bench.piece_of(edit.place)
        is_printed = bench.spec.kind == "derivation" and piece.above is None
        return "Look" if is_printed else f"{crashes.at_line(piece, edit.place)}, look"

    def what(edit: Edit) -> str:
        piece = bench.piece_of(edit.place)
        place, part = piece.quoted(edit.place), edit.part and piece.quoted(edit.part)
        form = KINDS[edit.kind][1]
        form = form.replace(" in {place}", "") if part == place and "{part}" in form else form
        return form.format(place=place, part=part) + "." * (not form.endswith("?"))

    first, *rest = sorted(repair.edits, key=lambda edit: getattr(edit.place, "lineno", 0))
    lead = "Two changes would mend this." if rest else "One change would mend this."
    if rest and bench.spec.kind == "derivation":
        lead = "There seem to be two slips. Of the ways to mend them, here is one."
    texts = [
        lead if repair.whole else "There seem to be two slips.",
        f"{where(first)} at {what(first)}",
    ]
    for edit in rest:
        texts.append(
            f"{'Then look' if where(edit) == where(first) else where(edit)} at {what(edit)}"
        )
    if not repair.whole and not repair.then:
        texts[0] = "One change would put more of the cases right, though not yet all."
    if repair.then:
        rest_of_it = repair.then.hint if isinstance(repair.then, Known) else repair.then.text
        texts.append(f"With that mended, this would remain. {rest_of_it}")
    line = bench.piece_of(first.place).line_of(first.place)
    return Finding(first.kind if repair.whole and not rest else "two-slips", " ".join(texts), line)
