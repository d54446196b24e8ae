"""`check` and `hint`, as a student calls them."""

import os
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from . import history
from .judge import Verdict, judge
from .limits import ANSWER_SECONDS
from .local import GRADING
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
    elapsed = history.stopwatch()
    try:
        report = observe(namespace, spec.name, spec.kind, spec.cases)
    except KeyboardInterrupt:
        report = Report(halt="timed_out")
    seconds = elapsed()
    verdict = judge(spec, report)
    if verdict.outcome == "passed":
        print("\n".join([f"✓ {spec.name} passes.", *map(fill, _cautions(spec, report, seconds))]))
        return
    verdict = explained(spec, namespace, report, verdict, history.source_of(spec.name))
    if verdict.outcome == "wrong":
        _draw(spec, namespace)
    raise CheckFailed(_explain(spec, verdict))


def explained(
    spec: Spec, namespace: Mapping[str, Any], report: Report, verdict: Verdict, source: str
) -> Verdict:
    """A failing verdict, with all that can be found out about its cause."""
    from .tutor.diagnosis import diagnose, failing_prerequisite

    is_tried = verdict.outcome != "unattempted"
    if is_tried and (other := failing_prerequisite(shipped().specs, spec.name, namespace, source)):
        message = f"It is built on `{other}`, which does not pass its own check. Mend that first."
        return replace(verdict, mistake=None, message=message)
    return diagnose(spec, namespace, report, verdict, source)


def hint(answer: Any) -> None:
    """Show one more hint for an exercise each time it is called."""
    spec, _ = _find(answer, sys._getframe(1).f_globals)
    if not spec.hints:
        print(f"{spec.name} has no hints.")
    count = _hints_given[spec.name] = min(_hints_given[spec.name] + 1, len(spec.hints))
    for number, text in enumerate(spec.hints[:count], 1):
        print(fill(f"Hint {number} of {len(spec.hints)}: {text}"))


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
    raise CheckFailed(
        fill(f"Which exercise? Give one of these names, in quotes: {', '.join(specs)}.")
    )


def _explain(spec: Spec, verdict: Verdict) -> str:
    example = textwrap.indent(verdict.example, "    ")
    ask = f'For a hint, run hint("{spec.name}") in a new cell.' if spec.hints else ""
    if verdict.outcome == "unattempted":
        placeholder = (
            "the line `raise NotImplementedError()`" if spec.kind == "code" else "the dots"
        )
        advice = example or f"Put your answer in place of {placeholder}, and run its cell."
        return f"○ {spec.name}: {verdict.message}\n{advice}\n{ask}".strip()
    heading = f"✗ {spec.name} is not right yet."
    return "\n\n".join(filter(None, [heading, example, fill(verdict.message), ask]))


def fill(text: str) -> str:
    return textwrap.fill(text, 88)


def _draw(spec: Spec, namespace: Mapping[str, Any]) -> None:
    if spec.picture is None:
        return
    seen = observe(namespace, spec.name, spec.kind, [spec.picture.case]).observations
    if seen and (html := sketch(spec.picture, seen[0].value)):
        from IPython.display import display

        text = f"[Your {spec.name} drawn beside the target]"
        display({"text/html": html, "text/plain": text}, raw=True)
