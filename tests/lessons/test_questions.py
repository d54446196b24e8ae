"""A question accepts what its prompt asks for: an exact whole number, or one that rounds to it."""

import pytest

from grader.exercises.recording import BrokenExercise, record, try_spelling
from grader.kit.judge import judge
from tests.lessons.own_lesson import own_lesson
from tests.shipped import LESSON_IDS, lesson

QUESTIONS = [
    (id, name, exercise.digits)
    for id in LESSON_IDS
    for name, exercise in lesson(id).exercises.items()
    if exercise.kind == "question"
]


def verdict(found, name, spelling):
    spec = record(found, name)
    return judge(spec, try_spelling(found, name, spelling, spec.cases))


@pytest.mark.parametrize(("id", "name"), [each[:2] for each in QUESTIONS if each[2] is None])
def test_a_whole_number_has_to_be_exact(id, name):
    right = int(lesson(id).reference(name))
    for form in ("{}.0", "'{}'", "np.int64({})", "__import__('sympy').Integer({})", "{} + 1e-13"):
        assert verdict(lesson(id), name, form.format(right)).outcome == "passed"
    for near in (right - 0.4, right - 0.26, right + 0.001, f"'{right + 0.4}'", [right + 0.4]):
        found = verdict(lesson(id), name, str(near))
        assert (found.fraction, found.mistake) == (0, "not-whole")
    assert verdict(lesson(id), name, str(right + 1000)).mistake is None


@pytest.mark.parametrize(("id", "name", "digits"), [each for each in QUESTIONS if each[2]])
def test_a_number_to_some_decimals_may_be_left_unrounded(id, name, digits):
    right = lesson(id).reference(name)
    assert verdict(lesson(id), name, f"{right} + 0.4 / 10**{digits}").outcome == "passed"
    assert verdict(lesson(id), name, f"{right} + 0.6 / 10**{digits}").outcome == "wrong"


@pytest.mark.parametrize(
    ("declaration", "reference", "prompt", "answer", "expected"),
    [
        ("Question()", "37", "How many?", "36.74", ("wrong", "not-whole")),
        ("Question()", "['b', 37]", "Which?", "['B', 36.74]", ("wrong", "not-whole")),
        ("Question()", "['b', 37]", "Which?", "['B', '37']", ("passed", None)),
        ("Question()", "'b'", "Which?", "2.5", ("wrong", None)),
        ("Question()", "37", "How many?", "float('inf')", ("wrong", "not-whole")),
        ("Question(digits=0)", "37", "Roughly?", "36.74", ("passed", None)),
        ("Question()", "37", "To the **nearest whole number**?", "36.74", ("passed", None)),
        ("Question()", "53 * np.log(2)", "To the nearest integer?", "37", ("passed", None)),
        ("Question(also=['37'])", "53 * np.log(2)", "Roughly?", "37", ("passed", None)),
        ("Question(also=['53 * np.log(2)'])", "37", "Roughly?", "36.7", ("passed", None)),
    ],
)
def test_an_instructors_own_question(tmp_path, declaration, reference, prompt, answer, expected):
    found = verdict(own_lesson(tmp_path, declaration, reference, prompt=prompt), "answer", answer)
    assert (found.outcome, found.mistake) == expected


@pytest.mark.parametrize("reference", ["1.45", "'1.45'", "['b', 2, 1.45]"])
def test_a_fraction_needs_digits(tmp_path, reference):
    with pytest.raises(BrokenExercise, match="digits=2"):
        record(own_lesson(tmp_path, f"Question(also=[{reference!r}])", reference), "answer")
