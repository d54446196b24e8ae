"""The same command again: after a new file, a changed lesson, a manual mark or a full disk."""

import errno
import sqlite3
from contextlib import closing

import pytest
from filelock import FileLock

from grader.commands.export import export_class
from grader.commands.grade import grade_class
from grader.commands.request import Request
from grader.errors import UserError
from grader.gradebook import autograded, schema
from tests.courses import (
    FIRST,
    FULL,
    auto_scores,
    cell,
    changed,
    editing_solution,
    hand_in,
    make_course,
    mark_by_hand,
    needs_sandbox,
    position,
    results,
    sql,
    totals,
    worked,
    write_files,
)  # fmt: skip
from tests.grading.cases import MIRRORED, without

pytestmark = needs_sandbox


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course")


@pytest.fixture
def grade(course, tmp_path):
    def grade(folder="in", **notebooks):
        return grade_class(Request(course, FIRST), hand_in(tmp_path / folder, **notebooks), jobs=1)

    return grade


def test_only_changed_work_is_graded_and_a_worse_resubmission_counts(course, grade):
    grade(ada=worked(), bo=worked())
    outcome = grade(ada=without(worked(sigmoid=MIRRORED), "-check"), cy=worked())
    assert outcome.unchanged == 1
    assert totals(course) == {"ada": FULL - 2, "bo": FULL, "cy": FULL}
    assert outcome.changes == ["ada: 17 → 15, because another file came in (`sigmoid` 2 → 0)"]


@pytest.mark.parametrize("name", [".secret", f"exercises/lesson_{FIRST}.py"])
def test_a_changed_secret_or_check_regrades_all(course, grade, name):
    grade(ada=worked())
    with (course.root / name).open("a") as file:
        file.write("# changed\n")
    assert grade().unchanged == 0


def test_exercises_can_be_removed_and_added_and_manual_marks_stay(course, grade):
    with editing_solution(course) as solution:
        at = position(solution, "logit")
        removed, solution["cells"][at : at + 2] = solution["cells"][at : at + 2], []
    grade(ada=worked(sigmoid=MIRRORED), old_handout=without(worked(logit=None), "-logit"))
    mark_by_hand(course, "ada", "sigmoid-check", 1.5)
    mark_by_hand(course, "ada", "sigmoid", None, "Nearly.")
    with editing_solution(course) as solution:
        solution["cells"][at:at] = removed
        last = position(solution, "damage_risk")
        del solution["cells"][last : last + 2]
    outcome = grade()
    assert {id: each["score"] for id, each in results(course).items()} == {
        "ada": FULL - 1 - 0.5,
        "old_handout": FULL - 1 - 2,
    }
    assert results(course)["ada"]["exercises"]["sigmoid"]["comment"] == "Nearly."
    assert "the lesson, a check or the secret changed" in outcome.changes[0]
    assert (FIRST, "damage_risk-check") not in auto_scores(course)["ada"]


def test_an_unreadable_resubmission_holds_the_score_and_loses_no_manual_mark(course, grade):
    grade(ada=worked(), bo=worked())
    mark_by_hand(course, "ada", "logit-check", 1)
    grade(ada=b"", bo=b"")
    assert [(each["status"], each["score"]) for each in results(course).values()] == [
        ("needs_marking", FULL - 1),
        ("needs_marking", FULL),
    ]
    grade(ada=worked(sigmoid=MIRRORED))
    assert results(course)["ada"]["score"] == FULL - 3
    assert results(course)["ada"]["status"] == "graded"


def test_a_manual_mark_on_an_answer_that_has_changed_is_held_until_given_again(course, grade):
    grade(ada=worked(sigmoid=MIRRORED))
    mark_by_hand(course, "ada", "sigmoid-check", 1)
    grade(ada=b"")
    for notebook in (worked(), worked(logit="return p")):
        grade(ada=notebook)
        assert results(course)["ada"]["status"] == "needs_marking"
        assert "`sigmoid` has changed" in results(course)["ada"]["attention"][0]
    mark_by_hand(course, "ada", "sigmoid-check", 1)
    grade(ada=worked())
    assert (results(course)["ada"]["status"], results(course)["ada"]["score"]) == (
        "graded",
        FULL - 1,
    )


def test_another_lessons_download_is_refused_and_changes_nothing(course, grade):
    grade(ada=worked())
    with pytest.raises(UserError, match="work on 02_model"):
        grade("other", **dict.fromkeys(["ada", "bo", "cy"], worked("02_model")))
    assert totals(course) == {"ada": FULL}


def test_an_earlier_download_can_be_forgotten_but_no_manual_mark_is(course, grade, tmp_path):
    grade(ada=worked(), bo=worked(), cy=b"")
    mark_by_hand(course, "ada", "logit-check", 1)
    grade_class(
        Request(course, FIRST), hand_in(tmp_path / "real", dee=worked()), forget_others=True
    )
    assert set(results(course)) == {"dee"}
    assert totals(course) == {"dee": FULL}
    grade()
    assert results(course)["ada"]["score"] == FULL - 1


def test_a_right_form_that_leans_on_a_dropped_exercise_is_passed_over(course, grade):
    with course.declarations(FIRST).open("a") as file:
        file.write("slope_in_g.also.insert(0, 'dropped')\n")
    grade(ada=worked())
    assert totals(course) == {"ada": FULL}


def test_work_from_an_earlier_download_stays_but_is_held_once_the_lesson_changes(course, grade):
    grade(ada=worked(), bo=b"")
    grade("late", cy=worked())
    assert [each["status"] for each in results(course).values()] == [
        "graded",
        "unreadable",
        "graded",
    ]
    with editing_solution(course) as solution:
        cell(solution, "logit-check")["metadata"]["nbgrader"]["points"] = 5
    grade("late")
    assert [results(course)[id]["status"] for id in ("ada", "cy")] == ["needs_marking", "graded"]


def test_the_late_penalty_comes_off_after_manual_marks(course, grade):
    with editing_solution(course) as solution:
        cell(solution, "extrapolation")["metadata"]["nbgrader"]["points"] = 3
    policy = 'timezone = "UTC"\n[lessons.01]\ndue = "2027-03-01"\npercent_per_day = 10\n'
    (course.root / "course.toml").write_text(f"{policy}[lessons.01.days_late]\nada = 2\n")
    grade(ada=changed(worked(), "extrapolation", source="Too cold."), bo=worked())
    assert [each["status"] for each in results(course).values()] == ["needs_marking", "graded"]
    mark_by_hand(course, "ada", "extrapolation", 3)
    export_class(Request(course, FIRST))
    assert (results(course)["ada"]["status"], results(course)["ada"]["score"]) == ("graded", 16)
    assert sql(course, "SELECT sum(late_submission_penalty) FROM submitted_notebook") == [(4,)]


def test_a_manual_mark_above_the_new_points_is_held(course, grade):
    grade(ada=worked(sigmoid=MIRRORED))
    mark_by_hand(course, "ada", "sigmoid-check", 1.5)
    export_class(Request(course, FIRST))
    with editing_solution(course) as solution:
        cell(solution, "sigmoid-check")["metadata"]["nbgrader"]["points"] = 1
        cell(solution, "logit-check")["metadata"]["nbgrader"]["points"] = 3
    (change,) = grade().changes
    assert change.startswith("ada: 16.5 → needs marking (17.5 so far),")
    assert results(course)["ada"]["status"] == "needs_marking"
    assert "more than its 1 points" in results(course)["ada"]["attention"][0]


def test_figures_are_drawn_when_asked_for_and_then_kept(course, grade, tmp_path):
    grade(ada=worked())
    assert grade_class(Request(course, FIRST), tmp_path / "in", figures=True).unchanged == 0
    assert grade().unchanged == grade().unchanged == 1
    assert "image/png" in (course.root / "autograded/ada" / FIRST / f"{FIRST}.ipynb").read_text()


@pytest.mark.parametrize("name", ["grades.csv", "results.json", "feedback/notes.html"])
def test_reports_never_replace_the_instructors_own_files(course, grade, tmp_path, name):
    grade(ada=worked())
    out = write_files(tmp_path / "mine", {name: b"mine"})
    with pytest.raises(UserError, match="not written by logitlab"):
        export_class(Request(course, FIRST, out=out))
    assert (out / name).read_bytes() == b"mine"


def test_a_page_added_to_the_reports_stays_and_reports_stay_out_of_the_inbox(
    course, grade, tmp_path
):
    folder = write_files(grade(ada=worked()).written["Feedback"], {"notes.html": b"mine"})
    grade()
    assert (folder / "notes.html").exists()
    with pytest.raises(UserError, match="folder of their own"):
        export_class(Request(course, FIRST, out=tmp_path / "in/reports"))


def test_a_full_disk_leaves_no_half_recorded_student(course, grade, monkeypatch):
    def write(path, content, write_whole=autograded.write_whole):
        if "bo" in path.parts:
            raise OSError(errno.ENOSPC, "No space left on device")
        write_whole(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(autograded, "write_whole", write)
        grade(ada=worked(), bo=worked())
    assert totals(course) == {"ada": FULL}
    assert grade().unchanged == 1
    assert totals(course) == {"ada": FULL, "bo": FULL}


def test_a_locked_gradebook_and_a_second_run_are_each_named(course, grade, monkeypatch):
    grade(ada=worked())
    monkeypatch.setattr(schema, "WAIT_SECONDS", 0.1)
    with closing(sqlite3.connect(course.root / "gradebook.db")) as db:
        db.execute("BEGIN EXCLUSIVE")
        with pytest.raises(UserError, match="locked"):
            grade(bo=worked())
    with FileLock(course.root / ".grading.lock"), pytest.raises(UserError, match="Another run"):
        grade()
    grade()
    assert totals(course) == {"ada": FULL, "bo": FULL}


def test_a_gradebook_from_a_later_release_is_refused(course, grade):
    grade(ada=worked())
    sql(course, "UPDATE logitlab_result SET format = format + 1")
    with pytest.raises(UserError, match="newer logitlab"):
        grade()
