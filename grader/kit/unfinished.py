"""Say why a cell stopped, or cannot be trusted, if the cause lies in another cell."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from traceback import walk_tb
from types import TracebackType
from typing import Any

from . import history, notation, origins
from .cards import Card, excerpt, not_right, prose, quoted
from .demonstration import Unusable
from .folding import unfolded
from .judge import Verdict, judge
from .limits import ANSWER_SECONDS, Budget
from .local import GRADING, LocalProcess, within
from .observe import fresh_arguments, quiet, unfinished
from .record import shipped
from .spec import Spec

# The answers whose latest check earned nothing, as they were then.
wrong: dict[str, Any] = {}


def being_tested() -> bool:
    """Whether a program has to see each failure: nbgrader, `logitlab build`, or nbval."""
    return GRADING in os.environ or ".ipynb::" in os.environ.get("PYTEST_CURRENT_TEST", "")


def without_answer(name: str, namespace: Mapping[str, Any]) -> Card | None:
    """For an answer whose cell failed, or has not been run."""
    if failure := history.failures.get(name):
        if card := waiting(name, failure.error):
            return card
        _, advice = notation.for_error(failure.error, shipped().specs[name].kind)
        message = "Its cell failed the last time that it ran, so there is no new answer to check."
        return not_right(
            name,
            prose(f"{message} {advice or 'Mend the cell, and run it again.'}"),
            excerpt(failure.source, failure.line),
            quoted(failure.error),
        )
    if name not in namespace:
        return Card("○", f"{name}: Run its answer cell first. This session has not seen it yet.")
    return None


def waiting(name: str, error: str) -> Card | None:
    """For an answer that stopped only because another has not been run."""
    for other in re.findall(r"name '(\w+)' is not defined", error):
        if other != name and other in shipped().specs:
            return Card("○", f"{name} uses `{other}`. Run that answer's cell, then this one's.")
    return None


def install(shell: Any) -> None:
    explained: list[BaseException] = []
    running = ""
    # A supplied cell that is edited is still the lesson's, where the front end names its cells.
    supplied: dict[str, str] = {}

    def before(info: Any) -> None:
        nonlocal running
        running = unfolded(info.raw_cell).strip()

    def handle(
        shell: Any, kind: type, error: Exception, trace: TracebackType, tb_offset: int | None = None
    ) -> None:
        cell, is_ours = running, hasattr(error, "_render_traceback_")
        card = None if is_ours else _cause(error, cell, shell.user_ns)
        if isinstance(error, Unusable):
            card = error.card
        elif card:
            error._render_traceback_ = lambda: [repr(card)]  # type: ignore[attr-defined]
        if card and not being_tested():
            explained[:] = [error]
            card.show()
            return
        shell.showtraceback((kind, error, trace), tb_offset=tb_offset)
        if not (card or is_ours) and (advice := _advice(error, cell, shell.user_ns)):
            advice.show()

    def after(result: Any) -> None:
        if not result or not result.info.raw_cell:
            return
        cell, namespace = unfolded(result.info.raw_cell).strip(), shell.user_ns
        error = result.error_before_exec or result.error_in_exec
        if (id := getattr(result.info, "cell_id", None)) and origins.is_supplied(cell):
            supplied[id] = cell
        ran = history.ran(result.info.raw_cell, error)
        taken = origins.note(supplied.get(id or "", cell), ran, namespace)
        if being_tested():
            return
        for line in origins.replacements(taken, namespace):
            Card("!", line).show()
        if not error and origins.is_supplied(cell):
            for line in _doubts(cell, namespace):
                Card("!", line).show()
        # The reply's status is what stops Run All. An answer's own error is left to its check.
        if isinstance(error, Exception) and (error in explained or origins.answers_in(cell)):
            result.error_before_exec = result.error_in_exec = None

    shell.set_custom_exc((Exception,), handle)
    shell.events.register("pre_run_cell", before)
    shell.events.register("post_run_cell", after)


def _cause(error: Exception, cell: str, namespace: dict[str, Any]) -> Card | None:
    """What is shown in place of a traceback that would lead the student astray."""
    specs, own = shipped().specs, origins.answers_in(cell)
    used = origins.reached(origins.needs(cell), namespace)
    if isinstance(error, NotImplementedError) and unfinished(error) in specs:
        return _to_check(unfinished(error), namespace)
    if isinstance(error, NameError) and error.name in specs and error.name not in own:
        is_check = cell.startswith(f"check({error.name})")
        return (without_answer if is_check else _to_check)(error.name, namespace)
    blank = [n for n in specs if n in used and n not in own and namespace.get(n) is ...]
    if blank and (origins.is_supplied(cell) or "ellipsis" in str(error).lower()):
        return _to_check(blank[0], namespace) if blank[0] in history.failures else _needs(blank)
    said = quoted(history.described(error))
    if not origins.is_supplied(cell):
        return None
    if lines := [*origins.replacements(used, namespace), *origins.out_of_order(cell, namespace)]:
        return Card("!", " ".join(lines), [said])
    if isinstance(error, NameError) and (card := _missing(error.name or "", cell, namespace)):
        return card
    answers = _answers_behind(cell, namespace)
    earned = {name: _verdict(name, namespace).fraction for name in answers}
    if earned and earned[worst := min(earned, key=earned.__getitem__)] < 1:
        return _to_check(worst, namespace, history.described(error))
    for name in answers:
        if _returns_a_list(specs[name], namespace):
            title = f"`{name}` passes its check, but returns a list, and this cell stops."
            advice = "Make it return `np.array(...)`, then run its cell and those below it again."
            return Card("!", title, [said, prose(advice)])
    return None


def _advice(error: Exception, cell: str, namespace: dict[str, Any]) -> Card | None:
    """What is shown below the traceback of a student's own cell."""
    used = origins.reached(origins.needs(cell), namespace)
    if lines := list(origins.replacements(used, namespace)):
        return Card("!", " ".join(lines))
    specs, answers = shipped().specs, origins.answers_in(cell)
    frames = [frame for frame, _ in walk_tb(error.__traceback__) if frame.f_globals is namespace]
    is_lacking = isinstance(error, NameError) and len(frames) == 1 and not answers
    if is_lacking and (home := origins.maker(name := getattr(error, "name", ""))):
        return Card("○", f"The lesson makes `{name}` in {origins.called(home)}.")
    mistake, text = notation.for_error(str(error), specs[answers[0]].kind if answers else "code")
    return Card("!", text) if text and (answers or mistake == "numpy-in-sympy") else None


def _missing(name: str, cell: str, namespace: dict[str, Any]) -> Card | None:
    """For a name that one of the lesson's cells should have made."""
    if not (home := origins.maker(name, cell)) or name not in _read_by_lesson(cell):
        return None
    for answer in _answers_behind(home, namespace):
        if not _verdict(answer, namespace).fraction:
            return _to_check(answer, namespace)
    # The first cell of a chain that was never run is the one to start from.
    lacking = sorted(n for n in origins.needs(home) - namespace.keys() if origins.maker(n, home))
    if lacking and origins.is_supplied(home):
        return _missing(lacking[0], home, namespace)
    return Card(
        "○",
        f"This cell needs `{name}`. Run {origins.called(home)}, let it finish, and go on "
        "from there.",
    )


def _read_by_lesson(cell: str) -> set[str]:
    """What a cell reads, itself or through supplied code, but not inside an answer."""
    names = list(origins.needs(cell))
    for name in names:
        if origins.is_supplied(home := origins.maker(name, cell)):
            names += origins.reads(home).difference(names)
    return set(names)


def _doubts(cell: str, namespace: dict[str, Any]) -> Iterator[str]:
    """Why what a supplied cell has just shown may be wrong."""
    used = origins.reached(origins.needs(cell), namespace)
    yield from origins.replacements(used, namespace)
    yield from origins.out_of_order(cell, namespace)
    behind = _answers_behind(cell, namespace)
    if failing := [name for name in behind if name in wrong and wrong[name] is namespace.get(name)]:
        yield f"This rests on `{failing[0]}`, which does not pass its check yet."


def _answers_behind(cell: str, namespace: dict[str, Any]) -> list[str]:
    behind = origins.reached(_read_by_lesson(cell), namespace)
    return [name for name in shipped().specs if name in behind]


def _verdict(name: str, namespace: dict[str, Any]) -> Verdict:
    spec = shipped().specs[name]
    return judge(spec, LocalProcess(namespace).observe(spec, spec.cases, ANSWER_SECONDS))


def _needs(names: list[str]) -> Card:
    listed = " and ".join(f"`{name}`" for name in names)
    return Card("○", f"This cell needs {listed}. Finish that exercise, then run it again.")


def _to_check(name: str, namespace: dict[str, Any], error: str = "") -> Card:
    if name not in history.failures and _verdict(name, namespace).outcome == "unattempted":
        return without_answer(name, namespace) or _needs([name])
    title = f'This cell needs `{name}`, which is not right yet. `check("{name}")` says why.'
    return Card("○", title, [quoted(error)])


def _returns_a_list(spec: Spec, namespace: dict[str, Any]) -> bool:
    case = spec.cases[0]

    def call() -> bool:
        with quiet(), suppress(Exception):
            given, count = fresh_arguments(case), len(case.args)
            named = dict(zip(case.kwargs, given[count:], strict=True))
            return isinstance(namespace[spec.name](*given[:count], **named), list)
        return False

    return spec.kind == "code" and within(Budget(ANSWER_SECONDS), call, False)
