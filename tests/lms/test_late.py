import re
from dataclasses import replace
from datetime import datetime

import pytest

from grader.errors import UserError
from grader.lms import COURSE_TOML, apply_late_policy, read_download
from grader.results import ClassResult, StudentResult
from tests.lms import invented
from tests.lms.flow import run

# New York's clocks go forward on 14 March 2027, and back on 7 November.
POLICY = """timezone = "America/New_York"
[lessons.03_likelihood]
due = "2027-03-13 23:59"
percent_per_day = 10
grace_minutes = 15
"""


def ada(time=None, score=18, **more):
    submitted = time and datetime.fromisoformat(f"2027-{time}")
    return StudentResult("aquill", "graded", score, 20, "Ada Quill", submitted=submitted, **more)


@pytest.fixture
def apply(tmp_path):
    def apply(course, *students, lesson="03_likelihood"):
        (tmp_path / "course.toml").write_text(course, "utf-8-sig")
        results = ClassResult(lesson, "Likelihood", (), students)
        return apply_late_policy(tmp_path / "course.toml", results).students[0]

    return apply


@pytest.mark.parametrize(
    ("time", "penalty"),
    [
        ("03-13 23:59:59", 0),
        ("03-14 00:14", 0),
        ("03-14 00:15", 2),
        ("03-14 04:59Z", 0),
        ("03-14 05:15Z", 2),
        ("03-14 23:59", 2),
        ("03-15 00:00", 4),
        ("03-15 04:00Z", 4),
        ("05-01 12:00", 18),
    ],
)
def test_each_day_begun_costs_the_penalty(apply, time, penalty):
    student = apply(POLICY, ada(time))
    assert (student.score, student.late_penalty) == (18 - penalty, penalty)
    assert len(student.notes) == bool(penalty)


def test_a_day_of_25_hours_is_one_day(apply):
    assert apply(POLICY.replace("03-13", "11-06"), ada("11-07 23:59")).score == 16


def test_points_per_day_and_the_note(apply):
    course = POLICY.replace("percent_per_day = 10", "points_per_day = 1.5")
    assert apply(course, ada("03-15 09:00")).notes == (
        "handed in 2 days late (on 15 March at 09:00; the deadline was 13 March at 23:59), "
        "which cost 3 of 20 points",
    )


@pytest.mark.parametrize(
    ("line", "score"),
    [
        ("AQuill = 2027-03-16", 18),
        ('"Quill, Ada" = 2027-03-16 08:00:00', 16),
        ("aquill = 2027-03-16T13:00:00Z", 18),
    ],
)
def test_extensions(apply, line, score):
    course = f"{POLICY}[lessons.03_likelihood.extensions]\n{line}"
    assert apply(course, ada("03-16 09:00")).score == score


def test_a_student_without_a_score_is_left_alone(apply):
    student = StudentResult("aquill", "unreadable", None, 20, late=True)
    assert apply(POLICY, student) == student


def test_no_policy_changes_nothing(apply, tmp_path):
    late = ada("05-01 12:00", late=True)
    results = ClassResult("03_likelihood", "", (), (late,))
    assert apply_late_policy(tmp_path / "absent.toml", results) == results
    assert apply(COURSE_TOML, late, lesson="01_sigmoid") == late
    assert apply(POLICY, late, lesson="13_likelihood") == late


def test_the_template_works_once_uncommented(apply):
    course = re.sub(r'^# (?=\[|"|\w+ = )', "", COURSE_TOML, flags=re.MULTILINE)
    others = [StudentResult(name, "missing", None, 20, name) for name in ("Bo Marsh", "Cy Vega")]
    assert apply(course, ada("03-05 12:00"), *others, lesson="01_sigmoid").score == 16


@pytest.mark.parametrize(
    ("stated", "mark"),
    [
        ("", ""),
        ('extensions = {4102 = "2027-03-20"}', ""),
        ("days_late = {4102 = 2}", "8"),
        ('days_late = {"Bo Marsh" = 0}', "10"),
        ('submitted = {4102 = "2027-03-14 08:00"}', "9"),
    ],
)
def test_canvas_late_work_waits_until_the_file_says_how_late(stated, mark, tmp_path):
    lms = invented.canvas(
        {"Ada Quill": b"20", "Bo Marsh": b"20"}, submitted={"Bo Marsh": datetime(2027, 3, 14)}
    )
    assert run(lms, tmp_path, POLICY + stated)[1] == ["10", mark]


def test_held_work_says_what_to_write(apply):
    student = apply(POLICY, ada(late=True))
    assert (student.status, student.score) == ("needs_marking", 18)
    assert "[lessons.03_likelihood.days_late]" in student.attention[0]


def test_moodle_without_its_worksheet_is_not_taken_to_be_on_time(apply, tmp_path):
    archive, _ = invented.moodle({"Ada Quill": b"20"}).write(tmp_path)
    results = invented.pretend_to_grade(read_download(archive, None))
    assert apply(POLICY, *results.students).status == "needs_marking"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("timezone", "time_zone", "Did you mean `timezone`"),
        ("grace_minutes", "grace_mins", "Did you mean `grace_minutes`"),
        ("New_York", "New York", "Did you mean `America/New_York`"),
        ("America/New_York", "EST", "not a known time zone"),
        ('timezone = "America/New_York"', "", "`timezone` is missing"),
        ("2027-03-13", "03/04/2027", "Write a time such as"),
        ('due = "2027-03-13 23:59"', "", "no `due` date"),
        ("= 10", '= "10%"', "plain number"),
        ("= 10", "= -10", "plain number"),
        ("= 10", "= nan", "plain number"),
        ("= 15", "= 15\ndays_late.aquill = true", "days_late.aquill` is True"),
        ("= 15", '= 15\n[owners]\n4101 = " "', "owners.4101` should be an id"),
        ("= 10", "= 10\npoints_per_day = 1", "either"),
        ("= 10", "= 10%", "not valid TOML.*line 4"),
        ("03_likelihood", "03_likelyhood", "Did you mean `03_likelihood`"),
        ("= 15", "= 15\nextensions = {aquil = 2027-03-20}", "not in this class.*`aquill`"),
        ("= 15", '= 15\ndays_late.aquill = 1\nextensions.aquill = "2027-03-04"', "override"),
        ("= 15", '= 15\ndays_late = {"Ada Quill" = 1}', "could be any of aquill, aquill2"),
        ("= 15", "= 15\nextensions = 3", "should be a section"),
    ],
)
def test_a_mistake_in_the_file_is_named(apply, old, new, message, tmp_path):
    (tmp_path / "solutions" / "03_likelihood").mkdir(parents=True)
    namesake = StudentResult("aquill2", "missing", None, 20, "Ada Quill")
    with pytest.raises(UserError, match=message):
        apply(POLICY.replace(old, new), ada(), namesake)


def test_a_name_that_several_lessons_begin_with_is_refused(apply, tmp_path):
    (tmp_path / "solutions" / "week_2").mkdir(parents=True)
    with pytest.raises(UserError, match="week` is not a lesson"):
        apply(POLICY.replace("03_likelihood", "week"), ada(), lesson="week_1")


@pytest.mark.parametrize(
    "entry",
    [
        'extensions = {"Cy Vega" = 2027-03-20}',
        "extensions = {4103 = 2027-03-20}",
        "days_late = {cvega = 0}",
        "submitted = {cvega = 2027-03-13}",
    ],
)
def test_an_entry_for_someone_yet_to_hand_in_stops_nobody(apply, entry):
    on_time = ada("03-13 12:00")
    assert apply(POLICY + entry, on_time) == on_time
    late = apply(POLICY + entry, replace(ada("03-14 12:00"), id="4102"))
    assert (late.status, late.score) == ("graded", 16)
    assert "who has handed in nothing" in late.attention[0]


@pytest.mark.parametrize("typed", ["Ada Qill", "Quil, Ada", "Ada", "aquill", "4120"])
def test_a_misspelt_extension_holds_the_student_that_it_would_help(apply, typed):
    course = f'{POLICY}extensions = {{"{typed}" = 2027-03-20}}'
    late = apply(course, replace(ada("03-14 12:00"), id="4102"))
    assert (late.status, late.score) == ("needs_marking", 18)
    assert typed in late.attention[0]
    assert apply(course, replace(ada("03-13 12:00"), id="4102")).status == "graded"


@pytest.mark.parametrize(
    ("time", "stated", "status", "score"),
    [
        (None, "", "needs_marking", 18),
        ("03-13 12:00", "", "graded", 18),
        ("03-14 12:00", "", "needs_marking", 18),
        ("03-14 12:00", "submitted = {aquill = 2027-03-15}", "graded", 14),
    ],
)
def test_work_whose_time_is_in_doubt_is_held_if_it_may_be_late(apply, time, stated, status, score):
    student = apply(POLICY + stated, ada(time, undated=True))
    assert (student.status, student.score) == (status, score)
