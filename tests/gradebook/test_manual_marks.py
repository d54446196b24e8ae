"""What a person entered is never deleted, and never applied to an answer they did not see."""

from datetime import datetime

import pytest

from grader import terminal
from grader.commands.grade import grade_class
from grader.commands.request import Request
from grader.course.build import build_course
from grader.gradebook.batch import Source, grade_all
from grader.gradebook.opening import open_ledger
from grader.intake.assignment import Assignment
from grader.intake.handins import File, Handin
from tests.courses import cell, changed, code, hand_in, raw, sql
from tests.gradebook.homework import (
    ALSO_WRONG,
    REMEDY,
    RIGHT,
    WRONG,
    StandIn,
    notebook,
    solution,
    task,
)

WORK = notebook(WRONG, "It adds x to x.")
ENTERED = {
    ("positive", "score"): 1,
    ("negative", "extra"): 0.5,
    ("why", "score"): 2,
    ("double", "comment"): "Not three.",
    ("why", "comment"): "Terse.",
    ("remarks", "comment"): "Glad to hear it.",
}


@pytest.fixture
def marked(hw):
    hw.grade(ada=WORK)
    for (name, kind), value in ENTERED.items():
        if kind == "comment":
            hw.comment(name, value)
        else:
            hw.mark(name, *([value] if kind == "score" else [None, value]))
    return hw


def regraded_as(name, **grading):
    lesson = solution()
    cell(lesson, name)["metadata"]["nbgrader"].update(grading)
    return lesson


EDITS = {
    "a test's id": (regraded_as("positive", grade_id="other"),),
    "an answer's id": (regraded_as("double", grade_id="other"),),
    "a written answer's id": (regraded_as("why", grade_id="other"),),
    "no id": (changed(solution(), "why", metadata={}),),
    "a cell's type": (regraded_as("why", grade=False, solution=False, task=True, locked=True),),
    "dropped": (solution() | {"cells": solution()["cells"][3:]},),
    "the notebook's name": (solution(), "renamed"),
}
COMMANDS = {
    "export": lambda hw: hw.export(),
    "build": lambda hw: build_course(hw.course, write=True),
    "grade": lambda hw: hw.grade(),
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("edit", EDITS)
def test_marks_come_back_when_an_edit_to_the_lesson_is_undone(marked, edit, command):
    marked.set(*EDITS[edit])
    COMMANDS[command](marked)
    marked.set(solution())
    COMMANDS[command](marked)
    assert marked.boxes() == ENTERED
    assert (marked.uploaded(), marked.export().set_aside) == (3.5, [])
    with marked.formgrader() as (grades, _):
        assert (grades["positive"].auto_score, grades["why"].needs_manual_grade) == (0, False)


def test_marks_follow_a_renamed_notebook(marked):
    marked.set(solution(), "renamed")
    marked.grade()
    assert (marked.boxes(), marked.uploaded()) == (ENTERED, 3.5)


def test_a_dropped_exercises_marks_are_listed_and_do_not_return_to_another_answer(marked):
    marked.set(*EDITS["dropped"])
    listed = marked.grade().set_aside
    assert "ada: a score of 1 on `positive`, which the lesson no longer has" in listed
    assert marked.uploaded() == 2
    marked.set(solution())
    marked.grade(ada=notebook(ALSO_WRONG, "It adds x to x."))
    assert (marked.uploaded(), ("positive", "score") in marked.boxes()) == (None, False)


@pytest.mark.parametrize("answer", [RIGHT, ALSO_WRONG])
def test_a_changed_answer_shows_none_of_its_old_marks_until_it_changes_back(marked, answer):
    marked.grade(ada=notebook(answer, "It adds x to x."))
    assert marked.boxes() == {box: x for box, x in ENTERED.items() if box[0] in ("why", "remarks")}
    ada = marked.ada()
    assert (ada.status, ada.score) == ("needs_marking", 5 if answer == RIGHT else 2)
    assert [line.split()[0] for line in ada.attention] == ["`positive`", "`negative`"]
    assert "Not three." not in marked.page("feedback/ada")
    assert "Not three." in marked.page()
    with marked.formgrader() as (grades, _):
        assert grades["negative"].needs_manual_grade
    marked.grade(ada=changed(notebook(WRONG + "  \n"), "why", source="It adds x to x."))
    assert (marked.boxes(), marked.uploaded()) == (ENTERED, 3.5)


def test_any_entry_confirms_and_each_version_keeps_its_own_marks(marked):
    fixed = notebook(RIGHT, "It adds x to x.")
    marked.grade(ada=fixed)
    marked.mark("positive", 1)
    assert marked.uploaded() is None
    marked.mark("negative", extra_credit=0)
    assert marked.uploaded() == 4
    for work, total in ((WORK, 3.5), (fixed, 4)):
        marked.grade(ada=work)
        assert marked.uploaded() == total


def test_a_comment_alone_is_set_aside_and_holds_nothing(hw):
    hw.grade(ada=notebook(WRONG))
    hw.comment("double", "Not three.")
    hw.comment("remarks", "Glad to hear it.")
    hw.comment("why", "")
    outcome = hw.grade(ada=notebook(RIGHT, remarks="It was dull."))
    assert len(outcome.set_aside) == 2
    assert (hw.boxes(), hw.uploaded()) == ({("why", "comment"): ""}, 3)


def test_a_mark_that_a_person_cleared_stays_cleared(marked):
    marked.mark("positive", None)
    marked.grade(ada=notebook(RIGHT))
    marked.grade(ada=WORK)
    assert marked.uploaded() == 2.5


@pytest.mark.parametrize("what", ["picture", "helper", "task"])
def test_an_answer_changes_with_its_picture_its_helper_or_for_a_task_anything(hw, what):
    def work(version):
        helper = code(f"twice = lambda x: {version if what != 'picture' else 3} * x")
        picture = {"a.png": {"image/png": str(version if what == "picture" else 3)}}
        made = notebook(
            "double = twice", "![](attachment:a.png)", "", task(), helper | {"id": "helper"}
        )
        return changed(made, "why", attachments=picture)

    name = {"picture": "why", "helper": "positive", "task": "sketch"}[what]
    hw.set(solution(task()))
    hw.grade(ada=work(3))
    hw.mark(name, 1)
    hw.grade(ada=work(4 if what == "task" else 2))
    assert hw.boxes() == {}
    assert f"`{name}` has changed" in hw.ada().attention[0]


def test_a_page_left_open_cannot_save_onto_a_new_answer(marked):
    def rows():
        with marked.formgrader() as (grades, _):
            return {name: row.id for name, row in grades.items()}

    before = rows()
    marked.grade(ada=notebook(RIGHT, "It adds x to x."))
    assert [name for name, id in rows().items() if before[name] == id] == ["why"]


def test_marks_given_after_nbgraders_own_grading_count_for_the_same_answers(marked):
    sql(marked.course, "DELETE FROM logitlab_result")
    marked.grade(ada=notebook(WRONG, "I forget."))
    assert marked.boxes() == {box: x for box, x in ENTERED.items() if box[0] != "why"}


def test_an_unreadable_resubmission_leaves_the_earlier_version_and_is_not_uploaded(marked):
    shown = marked.root / "autograded/ada/hw/week.ipynb"
    earlier = shown.read_bytes()
    for _ in range(2):
        marked.grade(ada=earlier[:200])
        assert (shown.read_bytes(), marked.boxes()) == (earlier, ENTERED)
        assert (marked.ada().score, marked.uploaded()) == (3.5, None)
    assert "(it is truncated), so the earlier version stays" in marked.page()
    assert "could not be read, so this is an earlier one" in marked.page("feedback/ada")
    marked.grade(ada=WORK)
    assert marked.uploaded() == 3.5


def test_a_forgotten_students_marks_come_back_with_the_work(marked, tmp_path):
    other = hand_in(tmp_path / "other", bo=WORK)
    grade_class(Request(marked.course, "hw"), other, forget_others=True)
    assert sql(marked.course, "SELECT student_id FROM submitted_assignment") == [("bo",)]
    marked.grade()
    assert marked.boxes() == ENTERED


def test_a_held_answer_is_always_run_again_and_a_mark_given_meanwhile_stands(
    hw, monkeypatch, capsys
):
    work = notebook(f"import seaborn\n{RIGHT}")
    terminal.summarise(hw.grade(ada=work, bo=work, cy=notebook()))
    printed = capsys.readouterr().out
    assert f"2 students: {REMEDY}" in printed
    assert "positive 100% 2.0 / 2" in " ".join(printed.split())
    hw.mark("positive", 1.5)
    assert hw.uploaded() is None
    hw.mark("negative", 1)
    assert hw.uploaded() == 2.5
    monkeypatch.setattr(StandIn, "installed", True)
    outcome = hw.grade()
    assert (outcome.unchanged, hw.grade().unchanged) == (1, 3)
    assert [each.score for each in outcome.results.students] == [2.5, 3, 3]
    assert {each.status for each in outcome.results.students} == {"graded"}


def test_names_and_missing_students_stay_without_the_roster(hw, tmp_path):
    roster = tmp_path / "class.csv"
    roster.write_text("id,name\n4101,Nell Vellum\n4102,Bo Marsh\n")
    hw.grade(roster, vellumnell_4101_88001_week=WORK)
    for work in (WORK, notebook(), b"{"):
        students = hw.grade(vellumnell_4101_88001_week=work).results.students
        assert [each.name for each in students] == ["Nell Vellum", "Bo Marsh"]
    roster.write_text("id,name\n4101,Nell VELLUM\n")
    students = hw.grade(roster, vellumnell_4101_88001_week=b"{").results.students
    assert [each.name for each in students] == ["Nell VELLUM"]


def test_a_time_from_the_roster_stays_with_the_same_files_only(hw):
    assignment, noon = Assignment(hw.course, "hw"), datetime(2027, 3, 1, 12)

    def graded(work, submitted=None):
        files = (File("week.ipynb", lambda: raw(work)),)
        handin = Handin("ada", files, submitted=submitted, undated=not submitted)
        with open_ledger(assignment) as ledger:
            source = Source(has_roster=bool(submitted))
            grade_all(StandIn(assignment, None), ledger, [handin], 1, source)
        return hw.ada().submitted, hw.ada().undated

    assert graded(WORK, noon) == graded(WORK) == (noon, False)
    assert graded(notebook()) == (None, True)
