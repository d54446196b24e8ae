"""`logitlab new`: what it refuses, and what a homework takes from its lessons."""

import pytest

from grader.course.assembly.homework import assemble
from grader.course.made_up import notebook_with
from grader.course.new import new_lesson
from grader.errors import Unreadable, UserError
from grader.exercises.lesson import Lesson
from grader.exercises.recording import record, record_with_hidden
from grader.files import files_under
from grader.intake.assignment import Assignment
from grader.intake.choosing import choose
from grader.intake.unpacking import Contents
from grader.kit.cells import statements
from tests.courses import (
    FIRST,
    cell,
    code,
    editing_solution,
    make_course,
    raw,
    worked,
    write_files,
)  # fmt: skip
from tests.shipped import LESSON_IDS, lesson

HOMES = {name: lesson(id) for id in LESSON_IDS for name in lesson(id).answer_names}


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course", lessons=len(LESSON_IDS))


def homework(course, *names, id="hw"):
    """Assembled but not built, which would take a kernel."""
    files, declared, notes = assemble(course, id, names)
    write_files(course.solutions / id, files)
    write_files(course.exercises, {f"lesson_{id}.py": declared.encode()})
    return Lesson(course, id), "\n".join(notes)


@pytest.mark.parametrize(
    ("id", "names", "says"),
    [
        ("Week 3", [], "such as Week_3"),
        ("../up", [], "cannot be a lesson's id"),
        ("01_Sigmoid", [], "already names the lesson 01_sigmoid"),
        ("2", [], "already names the lesson 02_model"),
        ("hw", ["sigmod"], "Did you mean `sigmoid`"),
        ("hw", ["2:logit"], "02_model has no autograded `logit`"),
    ],
)
def test_refusals_say_why_and_write_nothing(course, id, names, says):
    before = files_under(course.root)
    with pytest.raises(UserError, match=says):
        new_lesson(course, id, names)
    assert files_under(course.root) == before


def test_a_homework_that_does_not_build_leaves_nothing(tmp_path):
    course = make_course(tmp_path / "course", lessons=1)
    with editing_solution(course) as solution:
        answer = cell(solution, "logit")
        answer["source"] = answer["source"].replace("np.log(", "np.log2(")
    with pytest.raises(UserError, match=r"(?s)00_hw was not made.*`logit`.*disagrees"):
        new_lesson(course, "00_hw", ["logit"])
    assert not list(tmp_path.rglob("*hw*"))


@pytest.mark.parametrize("start", range(3))
def test_every_exercise_is_declared_in_a_homework_as_in_its_lesson(course, start):
    names = list(HOMES)[start::3]
    made, _ = homework(course, *reversed(names))
    assert made.answer_names == names and not made.dropped
    supplied = {n for each in statements(made.standalone(made.supplied)) for n in each.binds}
    assert supplied.isdisjoint(names)
    for name in names:
        ours, theirs = made.exercises[name], HOMES[name].exercises[name]
        assert (ours.also, made.points(name)) == (theirs.also, HOMES[name].points(name))
        assert repr(record(made, name).cases) == repr(record(HOMES[name], name).cases)
        assert repr(record(made, name).mistakes) == repr(record(HOMES[name], name).mistakes)


def test_only_the_data_that_is_needed_is_copied(course):
    made, _ = homework(course, "classify_digits", "standardised_limit")
    files = course.lesson_files("hw")
    assert set(files) == {"hw.ipynb", "data/__init__.py", "data/challenger.csv", "data/digits.csv"}
    assert b"wisconsin" not in files["data/__init__.py"]
    spec = record_with_hidden(made, "classify_digits", "secret")
    assert len(spec.cases) > spec.shown


def test_edits_are_taken_and_loose_ends_are_listed(course):
    with editing_solution(course) as solution:
        cell(solution, "logit-check")["metadata"]["nbgrader"]["points"] = 7
    made, notes = homework(
        course, "curvature_in_g", "logit", "log_sigmoid", "first_exact_one", id="00_first"
    )
    assert made.points("logit") == 7
    assert 'curvature_in_g (01_sigmoid): "The picture"' in notes
    assert "log_sigmoid (01_sigmoid): `sigmoid`" in notes
    assert "first_exact_one (" not in notes


def test_a_homework_drawn_on_in_its_turn_does_not_give_away_what_it_supplied(course):
    homework(course, "sigmoid", "newton_step", id="first")
    made, _ = homework(course, "first:newton_step", "gradient")
    assert made.answer_names == ["gradient", "newton_step"]
    assert sum("gradient" in each.binds for each in made.program) == 1


DECLARED = """
from grader.exercises.declare import *
scale = offset = IN_NOTEBOOK
SIZE = {size}
def cases(rng):
    yield call(SIZE + len([SIZE for SIZE in range(SIZE)]))
def other(x):
    SIZE = x * scale
    return SIZE + offset
EXERCISES = [Code("{name}", parts=[Part("all", cases)], also=[edited(other, "SIZE +", "SIZE -")])]
"""


def own_lessons(course, **sizes):
    """Lessons whose helpers and modules have the same names. Each exercise has its lesson's."""
    for name, size in sizes.items():
        answer = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
        check = {"grade_id": f"{name}-check", "grade": True, "points": 1}
        cells = [
            code("from units import offset\nscale = 2"),
            code(answer) | {"metadata": {"nbgrader": {"grade_id": name, "solution": True}}},
            code("") | {"metadata": {"nbgrader": check}},
        ]
        files = {f"{name}.ipynb": {"cells": cells}, "units.py": b"offset = 0\nunused = 1"}
        write_files(course.solutions / name, files)
        text = DECLARED.format(name=name, size=size)
        write_files(course.exercises, {f"lesson_{name}.py": text.encode()})


def test_helpers_of_one_name_are_kept_apart_and_answers_are_not_rewritten(course):
    own_lessons(course, one=1, cases_2=5)
    made, _ = homework(course, "one", "cases_2")
    assert [record(made, name).cases[0].args for name in ("one", "cases_2")] == [(2,), (10,)]
    assert made.exercises["one"].also == ["SIZE = x * scale\nreturn SIZE - offset"]
    assert b"unused" not in course.lesson_files("hw")["units.py"]


def test_what_differs_between_lessons_under_one_name_is_refused(course):
    own_lessons(course, one=1, two=2, logit=3)
    with pytest.raises(UserError, match="Write 01_sigmoid:logit or logit:logit"):
        assemble(course, "hw", ["logit"])
    (course.solutions / "two/units.py").write_text("offset = 0.0")
    with pytest.raises(UserError, match=r"`offset` in units\.py differs between one and two"):
        assemble(course, "hw", ["one", "two"])
    with editing_solution(course, "two") as solution:
        solution["cells"][0]["source"] += ".0"
    with pytest.raises(UserError, match="`scale` means one thing in one and another in two"):
        assemble(course, "hw", ["one", "two"])


def test_a_homework_and_its_lesson_are_not_taken_for_each_other(course):
    homework(course, "sigmoid")
    homework(course, *lesson(FIRST).answer_names, id="whole")
    assignments = {id: Assignment(course, id) for id in ("hw", "whole", FIRST)}
    answers = {"sigmoid": lesson(FIRST).reference("sigmoid")}
    for id, assignment in assignments.items():
        for written, source in assignments.items():
            contents = Contents({"work.ipynb": raw(notebook_with(source, answers))}, {})
            if written == id:
                assert choose(assignment, contents).copies[id][0].work.answers
            else:
                with pytest.raises(Unreadable, match=f"is the notebook of {written}"):
                    choose(assignment, contents)
    pasted = notebook_with(assignments["hw"], answers)
    pasted["cells"] += worked()["cells"][:23]
    assert choose(assignments["hw"], Contents({"work.ipynb": raw(pasted)}, {})).copies["hw"][0].name
