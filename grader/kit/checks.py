"""`check` and `hint`, as a student calls them."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from . import cards, history, origins, unfinished
from .cards import Block, Card, prose
from .judge import Verdict, judge
from .limits import ANSWER_SECONDS, Budget
from .local import GRADING, within
from .observe import observe
from .record import shipped
from .sketch import sketch
from .spec import Report, Spec

_hints_given: Counter[str] = Counter()


class CheckFailed(AssertionError):
    """Fails the cell, so that Validate and nbval notice, but shows no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def being_graded() -> bool:
    """A visible check that raised during grading would cancel the partial credit after it."""
    return os.environ.get(GRADING) == "autograde"


def check(answer: Any) -> None:
    """Try an answer on the visible cases. Pass the function, or the exercise's name in quotes."""
    if being_graded():
        return
    spec, namespace = _find(answer, sys._getframe(1).f_globals)
    unfinished.wrong.pop(spec.name, None)
    if card := unfinished.without_answer(spec.name, namespace):
        _fail(card)
        return
    elapsed, report, is_interrupted = history.stopwatch(), Report(halt="timed_out"), False
    try:
        # Longer than grading allows, so that a slow but right answer passes with a caution.
        look = partial(observe, namespace, spec.name, spec.kind, spec.cases)
        report = within(Budget(2 * ANSWER_SECONDS), look, report)
    except KeyboardInterrupt:
        is_interrupted = True
    seconds = elapsed()
    verdict = judge(spec, report)
    if verdict.outcome == "passed":
        cautions = [prose(line) for line in _cautions(spec, report, seconds)]
        Card("✓", f"{spec.name} passes.", cautions).show()
    elif verdict.outcome == "unattempted":
        _fail(_of_unattempted(spec, verdict))
    else:
        if spec.kind == "derivation":
            _typeset(namespace[spec.name])
        _fail(_of_wrong(spec, namespace, report, verdict))
    if is_interrupted:
        raise CheckFailed("Interrupted.")  # ■ is also meant for the cells that are waiting.


def explained(
    spec: Spec, namespace: Mapping[str, Any], report: Report, verdict: Verdict, source: str
) -> Verdict:
    """A failing verdict, with all that can be found out about its cause."""
    from .tutor.diagnosis import diagnose, failing_prerequisite

    is_tried = verdict.outcome != "unattempted"
    specs, is_partly_right = shipped().specs, bool(verdict.fraction)
    if is_tried and (
        other := failing_prerequisite(specs, spec.name, namespace, source, is_partly_right)
    ):
        message = f"It is built on `{other}`, which does not pass its own check. Mend that first."
        return replace(verdict, mistake=None, message=message)
    return diagnose(spec, namespace, report, verdict, source)


def hint(answer: Any) -> None:
    """Show one more hint for an exercise each time it is called."""
    spec, _ = _find(answer, sys._getframe(1).f_globals)
    total = len(spec.hints)
    count = _hints_given[spec.name] = min(_hints_given[spec.name] + 1, total)
    lines = [f"Hint {at} of {total}: {text}" for at, text in enumerate(spec.hints[:count], 1)]
    first, *rest = lines or [f"{spec.name} has no hints."]
    Card("", first, [prose(line) for line in rest]).show()


def _cautions(spec: Spec, report: Report, seconds: float) -> Iterator[str]:
    """Why an answer that passes here may not at grading."""
    # The grader's machine may be slower than this one.
    if seconds > ANSWER_SECONDS / 2:
        yield (
            f"! {spec.name} took {seconds:.0f} s, and grading may stop an answer after "
            f"{ANSWER_SECONDS:.0f} s. Take fewer steps, or replace a loop by array operations."
        )
    if report.detail:
        yield f"! {spec.name} uses something that later versions will drop: {report.detail}"
    yield from history.cautions(shipped(), spec.name)


def _find(answer: Any, namespace: dict[str, Any]) -> tuple[Spec, Mapping[str, Any]]:
    specs = shipped().specs
    if isinstance(answer, str) and answer in specs:
        return specs[answer], namespace
    names = [name for name in specs if namespace.get(name, specs) is answer]
    if getattr(answer, "__name__", None) in specs and len(names) != 1:
        return specs[answer.__name__], {answer.__name__: answer}
    if len(names) == 1:
        return specs[names[0]], namespace
    raise CheckFailed(f"Which exercise? Give one of these names, in quotes: {', '.join(specs)}.")


def _fail(card: Card) -> None:
    """A student's Run All goes on. A program that tests the notebook gets an error."""
    if unfinished.being_tested():
        raise CheckFailed(repr(card))
    card.show()


def _offer(spec: Spec) -> Block:
    return prose(f'For a hint, run `hint("{spec.name}")` in a new cell.' * bool(spec.hints))


def _of_unattempted(spec: Spec, verdict: Verdict) -> Card:
    placeholder = "the line `raise NotImplementedError()`" if spec.kind == "code" else "the dots"
    advice = f"Put your answer in place of {placeholder}, and run its cell."
    if any(re.search(rf"(?m)^{spec.name} *==", cell) for cell in history.sources()):
        advice = f"`==` only compares. Give your answer with a single sign: `{spec.name} = ...`."
    block = cards.quoted(verdict.example) if verdict.example else prose(advice)
    return Card("○", f"{spec.name}: {verdict.message}", [block, _offer(spec)])


def _of_wrong(spec: Spec, namespace: Mapping[str, Any], report: Report, verdict: Verdict) -> Card:
    errors = " ".join(each.detail for each in report.observations if each.error)
    if card := unfinished.waiting(spec.name, errors):
        return card
    used = origins.reached([spec.name], namespace)
    # Data that an answer reads from the notebook is its own slip, whatever the data holds.
    if lines := list(origins.replacements(origins.tools(used), namespace)):
        return Card("!", f"{spec.name} cannot be checked. {' '.join(lines)}")
    if not verdict.fraction:
        unfinished.wrong[spec.name] = namespace[spec.name]
    source = history.source_of(spec.name)
    verdict = explained(spec, namespace, report, verdict, source)
    return cards.not_right(
        spec.name,
        prose(verdict.message),
        cards.excerpt(source, verdict.line),
        cards.example(verdict.example, spec.rtol, spec.atol),
        _drawn(spec, namespace) if verdict.outcome == "wrong" else Block(),
        _offer(spec),
    )


def _typeset(answer: Any) -> None:
    """An output of its own: LaTeX is the one form that every front end typesets."""
    import sympy as sp
    from IPython.display import display

    if isinstance(answer, sp.Basic | int | float):
        lead = "Python reads your answer as"
        latex = rf"$\displaystyle \text{{{lead}}} \quad {sp.latex(answer)}$"
        display({"text/latex": latex, "text/plain": f"{lead} {answer}"}, raw=True)


def _drawn(spec: Spec, namespace: Mapping[str, Any]) -> Block:
    if spec.picture is None:
        return Block()
    seen = observe(namespace, spec.name, spec.kind, [spec.picture.case]).observations
    html = sketch(spec.picture, seen[0].value) if seen else None
    # In a notebook that it does not trust, JupyterLab drops the drawing but leaves its numbers.
    return Block(html=f'<div style="font-size:0px">{html}</div>' if html else "")
