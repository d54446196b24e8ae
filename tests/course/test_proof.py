"""`build` refuses a lesson that would fail its class, and skips one that has not changed."""

import json
import shutil

import pytest

from grader.course import proof
from grader.course.build import build_course
from grader.course.handout import write_handout
from grader.errors import UserError
from grader.exercises.folder import Course
from tests.courses import FILE, FIRST, cell, editing_solution, make_course


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"), lessons=1)
    build_course(course, write=True)
    return course


@pytest.fixture
def course(built, tmp_path):
    return Course(shutil.copytree(built.root, tmp_path / "course"))


def in_notebook(old, new):
    def change(course):
        with editing_solution(course) as solution:
            for each in solution["cells"]:
                each["source"] = each["source"].replace(old, new)

    return change


def appended(path, text):
    def change(course):
        with (course.root / path).open("a") as file:
            file.write(f"\n{text}\n")

    return change


DECLARED, PLOTS = f"exercises/lesson_{FIRST}.py", f"solutions/{FIRST}/plots.py"
FAULTS = {
    "reference": (in_notebook("np.log(p /", "np.log2(p /"), r"\(`logit`\).*disagrees with `also`"),
    "one also": (appended(DECLARED, "logit.also.append('return p')"), r"`logit`.*disagrees"),
    "mistake": (
        appended(DECLARED, "slope_in_g.mistakes.append(Mistake('fine', '?', 'g - g**2'))"),
        r"`slope_in_g`.*the mistake `fine` passes",
    ),
    "question's mistake": (
        appended(DECLARED, "first_exact_one.mistakes.append(Mistake('fine', '?', '37.0'))"),
        r"`first_exact_one`.*the mistake `fine` passes",
    ),
    "check": (
        in_notebook("check(sigmoid)", "check(logit)"),
        r"`sigmoid-check`.*`check` on `logit`",
    ),
    "marks": (in_notebook('marks("sigmoid")', 'marks("logit")'), r"`sigmoid-check`.*`marks` on"),
    "no marks": (in_notebook('marks("sigmoid")', ""), r"`sigmoid-check`.*lacks the hidden test"),
    "plot": (
        in_notebook("plots.curve(", "plots.kurve("),
        r"Cell \d+ \(`plots.kurve.*AttributeError",
    ),
    "answer in a module": (
        appended(PLOTS, "def _odds(p):\n    return np.log(p) - np.log1p(-p)"),
        r"`logit`.*its answer in plots.py, as `_odds`",
    ),
    "formula in a module": (appended(PLOTS, "first_exact_one = 37"), r"its answer in plots.py"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_refused_by_its_cell_and_the_release_stays(course, fault):
    change, cause = FAULTS[fault]
    before = (course.root / "notebooks" / FIRST / FILE).read_bytes()
    change(course)
    with pytest.raises(UserError, match=cause):
        build_course(course, write=True)
    assert (course.root / "notebooks" / FIRST / FILE).read_bytes() == before


def test_a_kit_that_would_hold_the_lessons_own_answer_is_refused(tmp_path):
    course = make_course(tmp_path / "course", lessons=3)
    with editing_solution(course) as solution:
        cell(solution, "setup")["source"] += "\nfrom logitlab_kit.earlier import predict_proba"
    with pytest.raises(UserError, match=r"`sigmoid`.*its answer in logitlab_kit/earlier.py"):
        write_handout(course, FIRST, False, tmp_path)


def test_a_lesson_is_run_only_when_its_code_has_changed(course, monkeypatch):
    runs = []
    monkeypatch.setattr(proof, "_of_running", lambda *arguments: runs.append(1) or ())
    assert build_course(course, write=True) == []
    in_notebook("What you have learned", "To remember")(course)
    assert build_course(course, write=True) and not runs
    appended(PLOTS, "# Reviewed.")(course)
    assert course.exercises / "proved.json" in build_course(course, write=False)
    build_course(course, write=True)
    build_course(course, write=True)
    assert len(runs) == 1
    assert FIRST in json.loads((course.exercises / "proved.json").read_bytes())


def test_a_released_file_that_was_changed_or_lost_is_made_again(course):
    path = course.root / "notebooks" / FIRST / "logitlab_kit/checks.py"
    path.unlink()
    assert build_course(course, write=True) == [path.parent]
    assert path.is_file()
