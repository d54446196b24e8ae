"""Decide whether a failure may be the grader's doing, in which case a person has to look."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from importlib import import_module

import numpy as np

from .cells import ANY_NAME
from .judge import is_right
from .program import Step
from .replay import KNOWN_MAGICS, Ran
from .saved import Saved
from .spec import Spec
from .syntax import is_newer
from .trial import Attempt, always_ends

_BY_HAND = "Mark it by hand."
# A module that is nearly one of these is a typo, and no library that could be installed.
_COMMON = "numpy scipy sympy matplotlib sklearn pandas math random itertools functools logitlab_kit"
_SHORT_NAMES = ("np", "sp", "plt", "pd", "pyplot")
# What NumPy 1.26 to 2.4, SciPy or Python 3.11 to 3.14 have in some versions and not in others.
_VERSIONED = re.compile(
    r"`(?:np\.)?(\w+)` was removed (?:in|from)|"
    r"(?:has no attribute|cannot import name|unexpected keyword argument) '("
    r"product|cumproduct|alltrue|sometrue|msort|math|ptp|tostring|itemset|newshape|interpolation|"
    r"matvec|vecmat|unstack|cumulative_sum|simps|trapz|cumtrapz|derivative|batched|sumprod|fma)'"
)
_RESULTS = re.compile(r"_{1,3}|_\d+|Out|_oh")


@dataclass(frozen=True)
class Hold:
    """`cause` is for the student too. `remedy` is the same for all who share the cause."""

    cause: str
    remedy: str


def hold_for(spec: Spec, attempt: Attempt, saved: Saved) -> Hold | None:
    """None if the answer passed, or if what it lost is its own doing."""
    if attempt.verdict.fraction == 1:
        return None
    words = "\n".join(step.statement.source for step in attempt.ran)
    seen = attempt.report.observations
    errors = [(each.error, each.detail) for each in seen]
    errors += [(ran.error, ran.detail) for ran in attempt.ran.values()]
    lacks_a_name = not attempt.ran or attempt.report.halt == "unattempted"
    lacks_a_name |= any(error == "NameError" for error, _ in errors)

    def holds() -> Iterator[Hold | None]:
        # Text from a process that has held hidden cases or references must not reach a student.
        is_clean = not attempt.stand_ins
        for step, ran in attempt.ran.items():
            is_at_fault = lacks_a_name or attempt.report.halt == "broken"
            if is_at_fault or not (step.statement.is_import or ANY_NAME in step.affects):
                yield _of_step(spec, step, ran, saved, None if is_clean else words)
        for at, each in enumerate(seen):
            is_quotable = is_clean and at < spec.shown
            yield of_error(each.error, each.detail, saved, None if is_quotable else words)
        if attempt.verdict.outcome == "timed_out" and always_ends(attempt.ran):
            yield Hold(
                "It was cut off, though nothing shows that it would never end.",
                f"The answer is slower than grading allows. {_BY_HAND}",
            )
        if spec.name in saved.passed and not _passes_visible(spec, attempt):
            yield Hold(
                "Its saved check shows a pass, but the saved code fails those same cases here. "
                + attempt.verdict.message,
                "The saved check shows a pass that cannot be repeated: a cell may have been "
                f"changed, deleted or run out of order since. {_BY_HAND}",
            )

    return next(filter(None, holds()), None)


def _passes_visible(spec: Spec, attempt: Attempt) -> bool:
    shown = spec.shown
    mistakes = tuple(replace(m, observations=m.observations[:shown]) for m in spec.mistakes)
    visible = replace(spec, cases=spec.cases[:shown], leeway=spec.leeway[:shown], mistakes=mistakes)
    return is_right(visible, attempt.visible)


def _of_step(spec: Spec, step: Step, ran: Ran, saved: Saved, words: str | None) -> Hold | None:
    statement, line = step.statement, _quoted(step)
    if ran.halt or ran.error == "MemoryError":
        # Searching for a number or a formula with `while` is that answer's own endless loop.
        if spec.kind != "code" and ran.halt == "timed_out" and statement.effects.has_while:
            return None
        how = "ran out of time" if ran.halt == "timed_out" else "went past a limit"
        return Hold(
            f"It needs {line}, which {how}.",
            f"A statement that the answer needs {how}. {_BY_HAND}",
        )
    return of_failure(step, ran, saved, words)


def of_failure(step: Step, ran: Ran, saved: Saved, words: str | None) -> Hold | None:
    """Of a statement that ran to its end, or raised."""
    statement, line = step.statement, _quoted(step)
    if statement.error and is_newer(statement.source) and "SyntaxError" not in saved.errors:
        return Hold(
            f"{line} is written for a newer Python than the grader's.",
            "The answer is written for a newer Python. Grade again with one, or mark it by hand.",
        )
    is_interactive = "input" in step.uses or any(map(_RESULTS.fullmatch, step.uses))
    is_skipped = statement.own_effects.magics - KNOWN_MAGICS and statement.binds
    if is_skipped or (ran.error and is_interactive and not _is_shown(ran.error, ran.detail, saved)):
        return Hold(
            f"It needs {line}, which works only in a live notebook.",
            f"The answer needs typed input, a magic or an earlier cell's result. {_BY_HAND}",
        )
    return of_error(ran.error, ran.detail, saved, words)


def _quoted(step: Step) -> str:
    return f"`{step.statement.first_line}`"


def _is_shown(error: str, detail: str, saved: Saved) -> bool:
    return f"{error}: {detail[:100]}" in saved.errors


def of_error(error: str, detail: str, saved: Saved, words: str | None = None) -> Hold | None:
    """With `words`, nothing of `detail` is repeated unless it stands in them."""

    def named(name: str, otherwise: str) -> str:
        return f"`{name}`" if name and (words is None or name in words) else otherwise

    if not error or _is_shown(error, detail, saved):
        return None
    quoted = next(iter(re.findall(r"'([^'`\n]{1,100})'|^(\S+) not found", detail)), ())
    subject = "".join(quoted)
    if error == "ModuleNotFoundError" and not _is_typo(subject):
        module = named(subject.partition(".")[0], "a module")
        return Hold(
            f"It imports {module}, which is not installed for grading and was not handed in.",
            f"The answer imports {module}. Install it, or ask for the file, and grade again.",
        )
    if error in ("AttributeError", "ImportError", "TypeError") and (m := _VERSIONED.search(detail)):
        name = named(m[1] or m[2], "something")
        return Hold(
            f"It uses {name}, which the grader's versions of Python and its libraries lack.",
            f"The answer uses {name}, from another version of a library. {_BY_HAND}",
        )
    if error == "FileNotFoundError":
        file = named(subject, "a file")
        return Hold(
            f"It reads {file}, which was not handed in.",
            f"The answer reads {file}. Ask for it and grade again, or mark the answer by hand.",
        )
    if error in ("PermissionError", "URLError", "gaierror") or detail == "no running event loop":
        return Hold(
            "It needs the network, another program or a file that grading cannot reach.",
            f"The answer needs something that the sandbox denies. {_BY_HAND}",
        )
    return None


def _is_typo(module: str) -> bool:
    name = module.partition(".")[0].lower()
    alike = [each for each in _COMMON.split() if abs(len(each) - len(name)) <= 1]
    # `import exp` is a slip for `from math import exp`.
    is_function = hasattr(math, name) or any(
        isinstance(getattr(import_module(each), name, None), np.ufunc)
        for each in ("numpy", "scipy.special")
    )
    return is_function or name in _SHORT_NAMES or bool(get_close_matches(name, alike, 1, 0.75))
