"""`check` and `hint`, as a student calls them."""

import os
import sys
import textwrap
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from time import perf_counter
from typing import Any

from .judge import Verdict, judge
from .observe import observe
from .record import shipped
from .sketch import sketch
from .spec import ANSWER_SECONDS, Report, Spec

_hints_given: Counter[str] = Counter()


class CheckFailed(AssertionError):
    """Fails the cell, so that Validate and nbval notice, but shows no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def being_graded() -> bool:
    """A visible check that raised during grading would cancel the partial credit after it."""
    return os.environ.get("NBGRADER_EXECUTION") == "autograde"


def check(answer: Any) -> None:
    """Try an answer on the visible cases. Pass the function, or the exercise's name in quotes."""
    if being_graded():
        return
    spec, namespace = _find(answer, sys._getframe(1).f_globals)
    verdict = try_out(spec, namespace)
    if verdict.outcome == "passed":
        print(f"✓ {spec.name} passes.\n{_fill(verdict.message)}".strip())
        return
    if verdict.outcome == "wrong":
        _draw(spec, namespace)
    raise CheckFailed(_explain(spec, verdict))


def hint(answer: Any) -> None:
    """Show one more hint for an exercise each time it is called."""
    spec, _ = _find(answer, sys._getframe(1).f_globals)
    count = _hints_given[spec.name] = min(_hints_given[spec.name] + 1, len(spec.hints))
    for number, text in enumerate(spec.hints[:count], 1):
        print(_fill(f"Hint {number} of {len(spec.hints)}: {text}"))


def try_out(spec: Spec, namespace: Mapping[str, Any]) -> Verdict:
    """The verdict. If it is a pass, any message is a warning."""
    began = perf_counter()
    try:
        verdict = judge(spec, observe(namespace, spec.name, spec.kind, spec.cases))
    except KeyboardInterrupt:
        return judge(spec, Report(halt="timed_out"))
    # The grader's machine may be slower than this one.
    if verdict.outcome == "passed" and (taken := perf_counter() - began) > ANSWER_SECONDS / 2:
        warning = (
            f"! {spec.name} took {taken:.0f} s, and grading stops an answer after "
            f"{ANSWER_SECONDS:.0f} s. Take fewer steps, or replace a loop by array operations."
        )
        return replace(verdict, message=warning)
    return verdict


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
        _fill(f"Which exercise? Give one of these names, in quotes: {', '.join(specs)}.")
    )


def _explain(spec: Spec, verdict: Verdict) -> str:
    example = textwrap.indent(verdict.example, "    ")
    ask = f'For a hint, run hint("{spec.name}") in a new cell.'
    if verdict.outcome == "unattempted":
        placeholder = (
            "the line `raise NotImplementedError()`" if spec.kind == "code" else "the dots"
        )
        advice = example or f"Put your answer in place of {placeholder}, and run its cell."
        return f"○ {spec.name}: {verdict.message}\n{advice}\n{ask}"
    heading = f"✗ {spec.name} is not right yet."
    return "\n\n".join(filter(None, [heading, example, _fill(verdict.message), ask]))


def _fill(text: str) -> str:
    return textwrap.fill(text, 88)


def _draw(spec: Spec, namespace: Mapping[str, Any]) -> None:
    if spec.picture is None:
        return
    seen = observe(namespace, spec.name, spec.kind, [spec.picture.case]).observations
    if seen and (html := sketch(spec.picture, seen[0].value)):
        from IPython.display import display

        text = f"[Your {spec.name} drawn beside the target]"
        display({"text/html": html, "text/plain": text}, raw=True)
