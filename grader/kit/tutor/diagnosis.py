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
from . import crashes, probes
from .bench import Bench, Endless, bench_for, names_reached, vocabulary
from .edits import KINDS, Edit
from .landmarks import first_departure
from .repairs import Repair, Search

SEARCH_SECONDS, _BRIEF_SECONDS = 0.65, 0.12
# These say all that there is to say, whatever the code looks like.
_VAGUE = {"unfinished", "impossible-value", "some-entries", "right-for-one"}
_BRINGING_A_NAME = {"name", "number", "wrong-value", "missing-factor", "missing-term", "wrong-part"}
_GENERAL = _VAGUE | {"shape", "whole-numbers"}
_PLAIN = {"prints-only", "sympy-in-numpy", "memorised", "wrong-kind", "wrong-symbols"}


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
    specs: Mapping[str, Spec], name: str, namespace: Mapping[str, Any], source: str = ""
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
            # One that fails only in a later part, such as the tails, is seldom the cause.
            if not judge(spec, report).fraction:
                return other
    return None


def _diagnose(
    bench: Bench, report: Report, verdict: Verdict, elapsed: Callable[[], float]
) -> Verdict:
    spec = bench.spec
    bench.build()
    results = [bench.result(case) for case in spec.cases]
    right = [has_value(spec, index, each) for index, each in enumerate(results)]
    changed = [
        probes.changed_argument(bench, case, seen.changed)
        for case, seen in [
            (c, s) for c, s in zip(spec.cases, report.observations, strict=False) if s.changed >= 0
        ][:1]
    ]
    known = next((each for each in spec.mistakes if each.id == verdict.mistake), None)
    if all(right):
        return replace(verdict, line=changed[0].line) if changed else verdict
    part = min(case.part for case, good in zip(spec.cases, right, strict=True) if not good)
    indices = [index for index, case in enumerate(spec.cases) if case.part <= part]
    failing = [index for index in indices if not right[index]]
    # One case has to tell most wrong edits from a right one, so it is the richest that fails.
    first = max(failing, key=lambda index: min(numbers_in(spec.expected[index].value).size, 3))
    order = [first, *(index for index in indices if index != first)]
    error = next((results[i] for i in failing if isinstance(results[i], BaseException)), None)
    # If the copy does not behave as the answer did, nothing that it shows need be true.
    raised = any(each.error for each in report.observations)
    if isinstance(error, Endless) != (verdict.outcome == "timed_out") or (
        error and report.observations and not raised
    ):
        return verdict
    crash = _crash(bench, error) if error else None

    guidance = spec.guidance[part]

    def search(seconds: float) -> Search:
        return Search(bench, order, lambda: elapsed() > seconds)

    if known:
        repair = None if crash else search(_BRIEF_SECONDS).single(most_rank=0)
        # Other code can act as a known mistake does, and its hint may be about how it is written.
        is_unlike = not _is_written_like(known, bench)
        if is_unlike and not (repair or guidance or crash):
            repair = search(_BRIEF_SECONDS).best()
        is_two_slips = repair and repair.whole and len(repair.edits) == 2
        if not (is_unlike and (guidance or crash or is_two_slips)):
            repair = repair if repair and repair.whole else None
            pointed = crash or (repair and _pointing(bench, repair)) or next(iter(changed), None)
            message = f"{verdict.message} {crash.text}" if crash else verdict.message
            return replace(verdict, message=message, line=pointed.line if pointed else None)

    bench.build()
    facts = [crash] if crash else list(_facts(bench, indices, failing, results, right))[:2]
    unbounded = (
        [] if error else [i for i in failing if not np.isfinite(numbers_in(results[i])).all()]
    )
    if part or unbounded == failing:
        trouble = probes.float_trouble(bench, [spec.cases[index] for index in unbounded])
        facts = [trouble] if trouble else facts
    if guidance:
        findings = [*(each for each in facts[:1] if each.line), Finding("edge-case", guidance)]
    else:
        hints = [] if error else list(probes.of_code(bench))
        findings = _combined(bench, facts, search(SEARCH_SECONDS).best(), hints)
        if not any(each.line for each in findings) and all(
            each.id in _GENERAL for each in findings
        ):
            findings += filter(None, [first_departure(bench)])
    if not findings + changed:
        return replace(verdict, mistake=None, message=_with_parts(spec, part, wording.DIFFERS))
    findings += changed
    message = _with_parts(spec, part, " ".join(each.text for each in findings))
    line = next((each.line for each in findings if each.line), None)
    return replace(verdict, mistake=findings[0].id, message=message, line=line)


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


def _facts(
    bench: Bench, indices: list[int], failing: list[int], results: list[Any], right: list[bool]
) -> Iterator[Finding]:
    """The most telling first."""
    spec, got = bench.spec, [results[index] for index in indices]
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
    # A slip that a relation has described already needs no second description.
    if facts and isinstance(repair.then, Finding) and facts[0].id not in _GENERAL:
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
