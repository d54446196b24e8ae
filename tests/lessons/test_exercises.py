"""Every exercise, tried with right answers, its stub, its mistakes and a table of answers."""

import re
from functools import cache

import pytest

from benchmarks.checks import mutation
from grader.exercises.recording import namespace_with, record, record_with_hidden, try_spelling
from grader.kit.cells import statements
from grader.kit.judge import judge
from grader.kit.observe import observe
from grader.kit.plain import same
from grader.kit.spec import Report
from tests.shipped import LESSON_IDS, lesson

SECRETS = 20
each_exercise = pytest.mark.parametrize(
    ("id", "name"), [(id, name) for id in LESSON_IDS for name in lesson(id).answer_names]
)


@cache
def specs(id, name):
    hidden = [record_with_hidden(lesson(id), name, f"test {n}") for n in range(SECRETS)]
    return [record(lesson(id), name), *hidden]


def verdicts(id, name, spelling):
    """On the visible cases, then on those together with each secret's hidden ones."""
    visible, *others = specs(id, name)
    seen = try_spelling(lesson(id), name, spelling, visible.cases)
    yield judge(visible, seen)
    for spec in others:
        if hidden := spec.cases[spec.shown :]:
            more = try_spelling(lesson(id), name, spelling, hidden).observations
            yield judge(spec, Report(seen.observations + more, seen.halt))


@each_exercise
def test_the_reference_and_each_other_right_form_pass(id, name):
    reference, others = lesson(id).reference(name), lesson(id).exercises[name].also
    assert others and reference not in others
    for spelling in (reference, *others):
        for verdict in verdicts(id, name, spelling):
            assert (verdict.outcome, verdict.fraction) == ("passed", 1), (spelling, verdict)


@each_exercise
def test_the_stub_is_unattempted(id, name):
    is_code = lesson(id).exercises[name].kind == "code"
    verdict = next(verdicts(id, name, "raise NotImplementedError()" if is_code else "..."))
    assert (verdict.outcome, verdict.fraction) == ("unattempted", 0)


@each_exercise
def test_each_mistake_fails_with_its_own_hint(id, name):
    mistakes = lesson(id).exercises[name].mistakes
    assert len({each.id for each in mistakes}) == len({each.hint for each in mistakes}) > 0
    for mistake in mistakes:
        for spelling in mistake.spellings:
            found = list(verdicts(id, name, spelling))
            for verdict in found:
                assert verdict.mistake == mistake.id, (spelling, verdict)
                assert mistake.hint in verdict.message
                assert verdict.fraction < 1
            assert len({verdict.fraction for verdict in found}) == 1, (
                f"the mark for {mistake.id} depends on the secret"
            )


@each_exercise
def test_a_mistake_that_only_raises_says_how(id, name):
    """Otherwise any error of the same type would be given its hint."""
    spec = record(lesson(id), name)
    for known in spec.mistakes:
        faults = [
            (case.part, seen.error)
            for case, seen, right in zip(spec.cases, known.observations, spec.expected, strict=True)
            if not same(seen.value, right.value, spec.rtol, spec.atol) or seen.changed >= 0
        ]
        assert known.says or not all(error for part, error in faults if part == faults[0][0])


@each_exercise
def test_a_table_of_the_visible_answers_earns_nothing(id, name):
    visible, *others = specs(id, name)
    if visible.kind == "question":
        assert all(isinstance(each.value, str) for each in visible.expected)
        return
    for spec in others:
        # The most a table can do: replay a visible answer wherever one would fit.
        replayed = [
            next((old for old in visible.expected if same(old.value, new.value)), old_in_place)
            for new, old_in_place in zip(spec.expected, visible.expected * 2, strict=True)
        ]
        assert judge(spec, Report(tuple(replayed))).fraction == 0


@each_exercise
def test_every_mutant_that_differs_is_caught(id, name):
    assert [line for verdict, line in mutation(lesson(id), name) if verdict.isupper()] == []


@each_exercise
def test_hints_come_in_steps_and_never_give_the_code(id, name):
    exercise = lesson(id).exercises[name]
    assert len(exercise.hints) >= 2
    told = re.sub(r"\s", "", "".join([*exercise.hints, *(each.hint for each in exercise.mistakes)]))
    for line in lesson(id).reference(name).splitlines():
        code = re.sub(r"\s", "", line.strip().removeprefix("return"))
        assert len(code) < 9 or code not in told


@each_exercise
def test_prerequisites_come_earlier_and_cover_what_the_right_answers_use(id, name):
    found, exercise = lesson(id), lesson(id).exercises[name]
    assert set(exercise.needs) <= set(found.prerequisites(name))
    for spelling in (found.reference(name), *exercise.also):
        cell = statements(found.answer_cell(name, spelling))
        used = set().union(*(statement.reads for statement in cell))
        assert used & set(found.answer_names) <= {name, *found.prerequisites(name)}
        assert used.isdisjoint(found.waits)


@each_exercise
def test_a_prerequisite_is_no_answer_in_itself(id, name):
    """Or follow-through would pay for work that the student never did."""
    found, spec = lesson(id), record(lesson(id), name)
    others = found.answer_names[: found.answer_names.index(name)]
    for other in others if spec.kind != "question" else ():
        stand_in = namespace_with(found, other, found.reference(other))[other]
        assert judge(spec, observe({name: stand_in}, name, spec.kind, spec.cases)).fraction == 0
