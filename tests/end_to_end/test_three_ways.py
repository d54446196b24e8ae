"""`logitlab grade`, nbgrader with our configuration and stock nbgrader give the same marks."""

import shutil

import pytest

from grader.exercises.folder import Course
from tests.courses import (
    FILE,
    FIRST,
    FULL,
    auto_scores,
    blank,
    inserted,
    logitlab,
    make_course,
    nbgrader,
    needs_sandbox,
    position,
    raw,
    submit,
    totals,
    use_stock_nbgrader,
    worked,
    write_files,
)  # fmt: skip
from tests.shipped import LESSON_IDS, lesson

pytestmark = needs_sandbox


def mixed(id):
    """A known mistake in every other exercise, and another right form in the rest."""
    return worked(id, **{
        name: exercise.also[0] if number % 2 else exercise.mistakes[-1].spellings[0]
        for number, (name, exercise) in enumerate(lesson(id).exercises.items())
    })  # fmt: skip


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("built"), lessons=len(LESSON_IDS))
    logitlab(course.root, "build")
    return course


@pytest.fixture
def course(built, tmp_path):
    return Course(shutil.copytree(built.root, tmp_path / "course"))


@pytest.mark.parametrize("id", LESSON_IDS)
def test_blank_worked_and_mixed_notebooks_score_alike(built, tmp_path, id):
    scores = []
    for way in ("logitlab", "configured", "stock"):
        course = Course(shutil.copytree(built.root, tmp_path / way))
        submit(course, id, blank=blank(id), worked=worked(id), mixed=mixed(id))
        if way == "stock":
            use_stock_nbgrader(course)
        if way == "logitlab":
            logitlab(course.root, "grade", id)
        else:
            nbgrader(course.root, "autograde", id)
        found, full = totals(course), sum(map(lesson(id).points, lesson(id).answer_names))
        assert 0 == found["blank"] < found["mixed"] < found["worked"] == full, way
        scores.append(auto_scores(course))
    assert scores[0] == scores[1] == scores[2]


def test_a_right_but_slow_prerequisite_costs_nothing_under_stock_nbgrader_either(course):
    notebook = worked(
        sigmoid="__import__('time').sleep(0.01)\nreturn 1 / (1 + np.exp(-z))",
        damage_risk="return [sigmoid(theta0 + theta1 * t) for _ in range(1500)][0]",
    )
    notebook["cells"] = notebook["cells"][: position(notebook, "damage_risk-check") + 1]
    submit(course, aquill=notebook)
    use_stock_nbgrader(course)
    nbgrader(course.root, "autograde", FIRST)
    assert totals(course) == {"aquill": FULL}


def test_nbgrader_gets_the_repairs_and_the_sandbox_and_records_no_zero_for_a_bad_file(course):
    secret = f"open({str(course.root / '.secret')!r})\nreturn np.log(p / (1 - p))"
    submit(course, thief=worked(logit=secret), broken=raw(worked())[:999])
    files = {f"renamed/{FIRST}/Copy of it.ipynb": b"\xef\xbb\xbf" + raw(worked())}
    write_files(course.root / "submitted", files | {f"renamed/{FIRST}/{FILE}": blank()})
    assert "truncated" in nbgrader(course.root, "autograde", FIRST, ok=False).stderr
    assert totals(course) == {"thief": FULL - 2, "renamed": FULL}


@pytest.mark.parametrize("name", ["expect_lesson", "Reader", "Grade"])
def test_nbgrader_runs_nothing_if_our_code_cannot_load(course, tmp_path, name):
    config, trace = course.root / "nbgrader_config.py", tmp_path / "ran"
    config.write_text(config.read_text().replace(f"hooks.{name}", f"absent.{name}"))
    submit(course, aquill=inserted(worked(), "setup", f"open({str(trace)!r}, 'w')"))
    nbgrader(course.root, "autograde", FIRST, ok=False)
    assert not trace.exists()
    assert not any(totals(course).values())


def test_nbgrader_releases_the_same_notebook_as_build(course):
    path = course.root / "notebooks" / FIRST / FILE
    ours = path.read_bytes()
    nbgrader(course.root, "generate_assignment", FIRST, "--force")
    assert path.read_bytes().strip() == ours.strip()


def test_from_release_to_returned_feedback_through_the_exchange(course, tmp_path):
    home, exchange = tmp_path / "home", tmp_path / "exchange"
    home.mkdir()
    exchange.mkdir()
    options = [f"--Exchange.root={exchange}", f"--Exchange.cache={tmp_path / 'cache'}"]
    options += ["--course=logitlab"]
    nbgrader(course.root, "release_assignment", FIRST, *options)
    nbgrader(home, "fetch_assignment", FIRST, *options)
    assert (home / FIRST / "logitlab_kit/checks.py").is_file()
    (home / FIRST / FILE).write_bytes(raw(worked(sigmoid="return 1 / (1 + np.exp(z))")))
    nbgrader(home, "submit", FIRST, *options)
    nbgrader(course.root, "collect", FIRST, *options)
    logitlab(course.root, "grade", FIRST)
    nbgrader(course.root, "generate_feedback", FIRST)
    nbgrader(course.root, "release_feedback", FIRST, *options)
    nbgrader(home, "fetch_feedback", FIRST, *options)
    (page,) = (home / FIRST / "feedback").rglob("*.html")
    assert f"Score: {FULL - 2} / {FULL}" in page.read_text()
    assert "Your curve falls where it should rise" in page.read_text()
