"""Run the reference and each known mistake on an exercise's cases, and keep the numbers."""

import contextlib
import hashlib
import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from grader.errors import GraderFault
from grader.exercises.declare import Code, Derivation, Exercise, Part, Question, Rng
from grader.exercises.folder import grading_of, source_of
from grader.exercises.leeway import leeway
from grader.exercises.lesson import SOLUTION, Lesson
from grader.kit.cells import statements
from grader.kit.judge import digest, is_right, is_whole
from grader.kit.observe import observe, quiet
from grader.kit.plain import decode, encode
from grader.kit.record import Record
from grader.kit.spec import Case, Known, Observation, Report, Spec
from grader.kit.tutor.bench import Bench, bench_of, vocabulary
from grader.kit.tutor.landmarks import landmarks
from grader.settings import libraries

_POINTS = 6
_ZERO = 1e-10
_VISIBLE = "visible"


class BrokenExercise(GraderFault):
    """A reference, mistake or case generator does not work. Never a student's fault."""


def visible_record(lesson: Lesson) -> Record:
    specs = {name: record(lesson, name) for name in lesson.exercises}
    supplied = [c for c in lesson.working_cells if not grading_of(c).get("solution")]
    beside = [name for name in lesson.course.lesson_files(lesson.id) if not name.endswith(".ipynb")]
    written = [g for g in map(grading_of, lesson.cells) if g.get("grade") and g.get("solution")]
    return Record(
        lesson.id,
        specs,
        tuple(source_of(cell).strip() for cell in supplied),
        tuple(beside),
        libraries(lesson.course.root / "course.toml"),
        tuple(_student_cells(lesson)),
        {name: lesson.points(name) for name in specs},
        float(sum(each.get("points", 0) for each in written)),
        lesson.waits,
    )


def _student_cells(lesson: Lesson) -> Iterator[str]:
    """The code cells that are supplied, and each exercise's as far as where its answer begins."""
    for cell in (cell for cell in lesson.cells if cell["cell_type"] == "code"):
        grading, text = grading_of(cell), source_of(cell)
        if (name := grading.get("grade_id")) in lesson.exercises:
            head, indent, *_ = SOLUTION.split(text, maxsplit=1)
            yield f"{head}{indent or f'{name} = '}...".strip()
        elif not (grading.get("grade") or grading.get("solution")):
            yield text.strip()


@cache
def record(lesson: Lesson, name: str) -> Spec:
    """The visible cases alone."""
    spec = _visible(lesson, name)
    if spec.kind == "question":
        return spec
    spellings = (lesson.reference(name), *lesson.exercises[name].also)
    with lesson.modules.inside(), quiet():
        return replace(spec, landmarks=landmarks(spec, _benches(lesson, spec, spellings)))


def _benches(lesson: Lesson, spec: Spec, spellings: Sequence[str]) -> Iterator[Bench]:
    for spelling in spellings:
        # One may lean on an exercise that has since been dropped.
        with contextlib.suppress(Exception):
            namespace = namespace_with(lesson, spec.name, spelling)
            if bench := bench_of(spec, namespace, lesson.answer_cell(spec.name, spelling)):
                yield bench


def _visible(lesson: Lesson, name: str) -> Spec:
    exercise = lesson.exercises[name]
    with lesson.modules.inside():
        cases, expected, mistakes = _run(lesson, exercise, _VISIBLE)
    spec = Spec(
        name, exercise.kind, (), (("", 1.0),), cases, len(cases), expected, mistakes,
        tuple(exercise.hints),
    )  # fmt: skip
    if isinstance(exercise, Question):
        return replace(spec, digits=_digits(lesson, exercise))
    if isinstance(exercise, Derivation):
        return replace(spec, names=tuple(exercise.symbols), rtol=1e-8, atol=_ZERO)
    assert isinstance(exercise, Code)
    namespace = namespace_with(lesson, name, lesson.reference(name))
    if picture := exercise.picture:
        seen = try_spelling(lesson, name, lesson.reference(name), [picture.case]).observations
        picture = replace(picture, expected=seen[0].value)
    return replace(
        spec,
        names=tuple(inspect.signature(namespace[name]).parameters),
        parts=tuple((part.label, float(part.weight)) for part in exercise.parts),
        rtol=exercise.rtol,
        atol=exercise.atol,
        leeway=_leeway(lesson, exercise, cases, expected),
        guidance=tuple(part.hint for part in exercise.parts),
        lesson_names=tuple(sorted({name for each in lesson.program for name in each.binds})),
        measure=exercise.measure,
        measure_name=exercise.measure_name,
        picture=picture,
    )


@lru_cache(64)
def record_with_hidden(lesson: Lesson, name: str, secret: str) -> Spec:
    """The visible cases, followed by those that the same generators give for `secret`."""
    spec = record(lesson, name)
    if spec.kind == "question":
        return spec
    exercise = lesson.exercises[name]
    with lesson.modules.inside():
        cases, expected, mistakes = _run(lesson, exercise, f"hidden {secret}")
    return replace(
        spec,
        cases=spec.cases + cases,
        expected=spec.expected + expected,
        leeway=spec.leeway + _leeway(lesson, exercise, cases, expected),
        mistakes=tuple(
            replace(shown, observations=shown.observations + hidden.observations)
            for shown, hidden in zip(spec.mistakes, mistakes, strict=True)
        ),
    )


def namespace_with(lesson: Lesson, name: str, spelling: str) -> dict[str, Any]:
    """The notebook's names when `name` is answered with `spelling` and the rest is right."""
    namespace: dict[str, Any] = {}
    with lesson.modules.inside():
        exec(_compiled(lesson, name, spelling), namespace)
    return namespace


@cache
def _compiled(lesson: Lesson, name: str, spelling: str) -> Any:
    cell = lesson.answer_cell(name, spelling)
    parts = statements(cell)
    used = set().union(*(each.reads for each in parts)).difference(*(each.binds for each in parts))
    return compile(lesson.standalone(used) + cell, f"<{name}>", "exec")


def try_spelling(lesson: Lesson, name: str, spelling: str, cases: Sequence[Case]) -> Report:
    kind = lesson.exercises[name].kind
    with lesson.modules.inside():
        return observe(namespace_with(lesson, name, spelling), name, kind, cases)


def require_agreement(lesson: Lesson, spec: Spec) -> None:
    """A reference that no other right answer agrees with is more likely wrong than the class."""
    others = lesson.exercises[spec.name].also
    for other in others:
        # One may lean on an exercise that has since been dropped.
        with contextlib.suppress(Exception):
            if is_right(spec, try_spelling(lesson, spec.name, other, spec.cases)):
                return
    if others:
        cause = "the reference disagrees with every other right answer that is declared for it"
        raise _broken(lesson, spec.name, cause)


def _vocabulary(lesson: Lesson, name: str, spelling: str) -> tuple[str, ...]:
    cell = statements(lesson.answer_cell(name, spelling))
    return tuple(sorted({word for statement in cell for word in vocabulary(statement.node)}))


def _broken(lesson: Lesson, name: str, cause: object) -> BrokenExercise:
    return BrokenExercise(f"lesson_{lesson.id}.py, exercise `{name}`: {cause}")


def _leeway(
    lesson: Lesson, exercise: Exercise, cases: Sequence[Case], expected: Sequence[Observation]
) -> tuple[float, ...]:
    def reference(inputs: Sequence[Case]) -> tuple[Observation, ...]:
        name = exercise.name
        return try_spelling(lesson, name, lesson.reference(name), inputs).observations

    return leeway(exercise, cases, expected, reference) if isinstance(exercise, Code) else ()


def _digits(lesson: Lesson, question: Question) -> int | None:
    """None, for an exact answer, unless something in the lesson shows that rounding is meant."""
    if question.digits is not None:
        return question.digits
    name, prompt = question.name, ""
    for cell in lesson.cells:
        if grading_of(cell).get("grade_id") == name:
            break
        prompt = source_of(cell) if cell["cell_type"] == "markdown" else prompt
    if re.search(r"\bnearest\W+(whole|integer)", prompt, re.IGNORECASE):
        return 0
    values = []
    for spelling in (lesson.reference(name), *question.also):
        # One may lean on an exercise that has since been dropped.
        with contextlib.suppress(Exception):
            values.append(try_spelling(lesson, name, spelling, [Case()]).observations[0].value)
    # Where 36.74 and 37 are both declared right, rounding is meant.
    if values and all(digest(name, each, 0) != digest(name, each, None) for each in values):
        raise ValueError(
            "its answer is not a whole number, so say how many decimals count, as in "
            f'`Question("{name}", digits=2)`. `digits=0` rounds to a whole number.'
        )
    return None if all(map(is_whole, values)) else 0


def _run(
    lesson: Lesson, exercise: Exercise, seed: str
) -> tuple[tuple[Case, ...], tuple[Observation, ...], tuple[Known, ...]]:
    name = exercise.name

    def seen(spelling: str) -> tuple[Observation, ...]:
        try:
            report = try_spelling(lesson, name, spelling, cases)
        except Exception as error:
            raise ValueError(f"{spelling.strip()!r} raises {error!r}") from error
        if report.halt == "wrong_symbols":
            raise ValueError(
                f"{spelling.strip()!r} uses {report.detail}, which `symbols` lacks. "
                'Give each symbol a range there, such as `"x": between(1, 5)`.'
            )
        if report.halt:
            raise ValueError(f"{spelling!r} is {report.halt} {report.detail}")
        if isinstance(exercise, Question):
            value = report.observations[0].value
            return (Observation(digest(name, value, _digits(lesson, exercise))),)
        return report.observations

    try:
        cases = _cases(exercise, seed)
        expected = seen(reference := lesson.reference(name))
        for each in expected:
            if each.error or each.changed >= 0 or each.value is None:
                cause = f"{each.error} {each.detail}".strip() or "it returns None or alters input"
                raise ValueError(f"the reference fails: {cause}")
        if isinstance(exercise, Derivation):
            _require_telling(cases, expected, namespace_with(lesson, name, reference)[name])
        mistakes = tuple(
            # Error messages differ between library versions, so they are not kept.
            Known(
                each.id,
                each.hint,
                each.says,
                tuple(replace(o, detail="") for o in seen(text)),
                _vocabulary(lesson, name, text),
            )
            for each in exercise.mistakes
            for text in each.spellings
        )
    except Exception as error:
        raise _broken(lesson, name, error) from error
    return cases, expected, mistakes


def _cases(exercise: Exercise, seed: str) -> tuple[Case, ...]:
    entropy = hashlib.sha256(f"{seed} {exercise.name}".encode()).digest()
    rng = np.random.default_rng(int.from_bytes(entropy))
    if isinstance(exercise, Code):
        weights = [part.weight for part in exercise.parts]
        if not weights:
            raise ValueError("`parts` is empty, so any answer would pass. Give it a `Part`.")
        if not (min(weights) >= 0 and 0 < sum(weights) < np.inf):
            raise ValueError(f"its parts weigh {weights}. One must be above 0, and none below.")
        return tuple(
            # The round trip gives each input the very type that it will have in the sandbox.
            Case(*decode(encode((case.args, case.kwargs, case.held))), part=index)  # type: ignore[misc]
            for index, part in enumerate(exercise.parts)
            for case in _drawn(part, seed, rng)
        )
    if isinstance(exercise, Derivation):
        columns = {symbol: sample(rng, _POINTS) for symbol, sample in exercise.symbols.items()}
        return tuple(Case(kwargs={s: columns[s][i] for s in columns}) for i in range(_POINTS))
    return (Case(),)


def _drawn(part: Part, seed: str, rng: Rng) -> list[Case]:
    drawn = (part.cases if seed == _VISIBLE else part.hidden or part.cases)(rng)
    cases = list(drawn) if isinstance(drawn, Iterable) else []
    if not cases:
        raise ValueError(
            f'the part "{part.label}" has no cases, so any answer would pass it. Its function has '
            "to reach a `yield call(...)`: `return call(...)` and an empty loop give none."
        )
    if odd := [type(case).__name__ for case in cases if not isinstance(case, Case)]:
        raise ValueError(
            f'the part "{part.label}" gives a value of type {odd[0]} as a case. '
            "Write each as `yield call(a, b)`, with the answer's arguments."
        )
    return cases


def _require_telling(cases: Sequence[Case], expected: Sequence[Observation], formula: Any) -> None:
    """Refuse points at which a wrong formula would give what the right one does."""
    if cases[0].kwargs and all(case.kwargs == cases[0].kwargs for case in cases):
        cause = "each symbol has only one value"
    elif formula != 0 and not any(abs(each.value) > _ZERO for each in expected):
        cause = "the reference is undefined, or next to 0, at every point tried"
    else:
        return
    raise ValueError(f"it cannot tell answers apart: {cause}. Change the ranges in `symbols`.")
