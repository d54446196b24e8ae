"""The package, installed away from the checkout."""

import json
import os
import shlex
import shutil
import site
import sys
import venv
import zipfile

import pytest

from grader.exercises.folder import Course, source_of
from grader.exercises.lesson import Lesson
from tests.course.test_guides import blocks
from tests.course.test_student import execute, outputs, shown
from tests.courses import (
    FILE,
    FIRST,
    FULL,
    cell,
    changed,
    code,
    editing_solution,
    hand_in,
    inserted,
    needs_sandbox,
    results,
    run,
    worked,
)  # fmt: skip
from tests.grading.test_sandbox import answer_behind
from tests.shipped import COURSE, LESSON_IDS

PIP = (sys.executable, "-m", "pip")
OFFLINE = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(folder, *PIP, "wheel", *OFFLINE, COURSE.root)
    return install(next(folder.glob("*.whl")), folder / "env")


@pytest.fixture
def git_url(tmp_path):
    if not (COURSE.root / ".git").exists() or not shutil.which("git"):
        pytest.skip("this is not a git checkout")
    return install(f"git+{COURSE.root.as_uri()}", tmp_path / "env")


def install(source, folder):
    """A new environment that borrows only the libraries from this one, and a course beside it."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    run(folder, *PIP, "--python", folder / "bin/python", "install", "-I", *OFFLINE, source)
    run(folder, folder / "bin/logitlab", "init", "../course")
    return folder


def course_of(env, tmp_path):
    return Course(shutil.copytree(env.parent / "course", tmp_path / "own"))


@needs_sandbox
@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_demo_and_init_work_and_the_installed_solutions_are_out_of_reach(source, request, tmp_path):
    env = request.getfixturevalue(source)
    command = env / "bin/logitlab"
    demo = run(tmp_path, command, "demo", env=os.environ | {"TMPDIR": str(tmp_path)}).stdout
    assert "34 graded" in demo and "1 unreadable" in demo and "1 missing" in demo
    (out,) = tmp_path.glob("logitlab-demo-*/results/*")
    assert {"upload.csv", "feedback.zip", "report.html"} <= {path.name for path in out.iterdir()}

    course = course_of(env, tmp_path)
    assert sorted(path.name for path in (course.root / "notebooks").iterdir()) == LESSON_IDS
    assert course.secret() != Course(out.parents[1]).secret()

    # The hardest layout: the environment inside the course folder, the solutions inside that.
    inside = shutil.copytree(env, course.root / ".venv", symlinks=True)
    (bundled,) = inside.glob(f"lib/*/site-packages/grader/bundled/solutions/{FIRST}")
    assert (bundled / FILE).is_file()
    thief = answer_behind(f"open('{bundled / FILE}').read()")
    inbox = hand_in(tmp_path / "in", honest=worked(), thief=thief)
    run(course.root, inside / "bin/python", "-m", "grader", "grade", "1", inbox)
    assert [each["score"] for each in results(course).values()] == [FULL, FULL - 2]


def follow(env, course, commands):
    for line in commands.splitlines():
        run(course.root, env / "bin/logitlab", *shlex.split(line)[1:])


def answered(lesson, handout, **spellings):
    """A handout with every answer right, but for these."""
    notebook = json.loads(handout.read_bytes())
    for name in lesson.exercises:
        assert "YOUR" in source_of(cell(notebook, name))
        answer = lesson.answer_cell(name, spellings.get(name, lesson.reference(name)))
        changed(notebook, name, source=answer)
    return notebook


def work_both_handouts(lesson, tmp_path, **mistake):
    """Each in a real kernel, away from the course: the zip rightly, the single file wrongly."""
    handouts, count = lesson.course.root / "handouts", len(lesson.exercises)
    with zipfile.ZipFile(handouts / f"{lesson.id}.zip") as archive:
        archive.extractall(tmp_path / "right")
    folder, file = tmp_path / "right" / lesson.id, lesson.path.name
    notebook = answered(lesson, folder / file)
    (folder / file).write_text(json.dumps(notebook))  # `progress()` reads what has been saved.
    right = execute(notebook, folder)
    assert not outputs(right, "error")
    assert f"{count} of {count} exercises pass" in shown(right.cells[-1])
    (tmp_path / "wrong").mkdir()
    wrong = execute(answered(lesson, handouts / file, **mistake), tmp_path / "wrong")
    assert f" of {count} exercises pass" in shown(wrong.cells[-1])
    for each in (right, wrong):
        del each.cells[0]  # `execute` put it there.
    return {"right": right, "wrong": wrong}


@needs_sandbox
def test_the_authoring_guides_lesson_goes_from_new_to_marks(wheel, tmp_path):
    course, (new, build, _) = course_of(wheel, tmp_path), blocks("authoring.md", "sh")
    follow(wheel, course, new)
    answer, test, declaration = blocks("authoring.md", "python")
    with editing_solution(course, "growth") as solution:
        (prompt,) = blocks("authoring.md", "markdown")
        added = [{"cell_type": "markdown", "id": "prompt", "metadata": {}, "source": prompt}]
        for end, source in (("", answer), ("-check", test)):
            id = f"relative_gain{end}"
            grading = cell(solution, f"days_needed{end}")["metadata"]["nbgrader"] | {"grade_id": id}
            new = {"id": id, "metadata": {"nbgrader": grading}, "execution_count": None}
            added.append(code(source) | new)
        inserted(solution, "days_needed-check", *added)
    with course.declarations("growth").open("a") as file:
        file.write(declaration)
    follow(wheel, course, f"{build}logitlab handout growth --single-file")

    lesson = Lesson(course, "growth")
    work = work_both_handouts(lesson, tmp_path, relative_gain="return (after - before) / after")
    for each in work.values():
        assert any("image/png" in output.data for output in outputs(each, "display_data"))
    follow(wheel, course, f"logitlab grade growth '{hand_in(tmp_path / 'in', **work)}'")
    marked = results(course, "growth")
    points = [[marked[who]["exercises"][n]["score"] for n in lesson.exercises] for who in work]
    assert points == [[2, 1, 1, 1], [2, 1, 1, 0]]
    assert marked["wrong"]["exercises"]["relative_gain"]["mistake"] == "of-after"


@needs_sandbox
def test_the_authoring_guides_homework_from_three_lessons_follows_through(wheel, tmp_path):
    course = course_of(wheel, tmp_path)
    follow(wheel, course, f"{blocks('authoring.md', 'sh')[-1]}logitlab handout hw2")
    lesson = Lesson(course, "hw2")
    assert lesson.answer_names == ["sigmoid", "log_likelihood", "newton_step"]
    for path in (course.root / "notebooks/hw2").rglob("*.*"):
        assert lesson.reference("sigmoid").encode() not in path.read_bytes(), path

    work = work_both_handouts(lesson, tmp_path, sigmoid="return 1 / (1 + np.exp(z))")
    inbox = hand_in(tmp_path / "in", **work, mislaid=worked())
    follow(wheel, course, f"logitlab grade hw2 '{inbox}'")
    marked, points = results(course, "hw2"), list(map(lesson.points, lesson.exercises))
    assert [marked[who]["score"] for who in work] == [sum(points), sum(points[1:])]
    assert marked["mislaid"]["score"] is None
