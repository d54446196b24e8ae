"""A course that release 0.1.0 made, edited and graded, taken to this release."""

import io
import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from contextlib import closing
from types import SimpleNamespace

import nbformat
import pytest

from grader.commands.init import init_course
from grader.commands.upgrade import upgrade_course
from grader.course.lab import prepare_work
from grader.course.upgrade import journal
from grader.course.upgrade.plan import Plan
from grader.course.upgrade.shipped import Shipped
from grader.errors import UserError
from grader.exercises.folder import Course, grading_of, source_of
from grader.files import files_under
from tests.courses import (
    FILE,
    FIRST,
    LOGITLAB,
    auto_scores,
    cell,
    editing_solution,
    inserted,
    logitlab,
    make_course,
    mark_by_hand,
    nbgrader,
    needs_sandbox,
    results,
    run,
    submit,
    use_stock_nbgrader,
    write_files,
)
from tests.shipped import COURSE

pytestmark = needs_sandbox
RELEASED, SECOND = "3893ed9", "02_model"
PROSE, HINT = "Bring a pencil on Tuesday.", "Ask at the help desk about odds."
ODDS = """
def chances(rng):
    yield call(round(rng.uniform(0.1, 0.4), 2))
    yield call(rng.uniform(0.05, 0.95, (2, 3)).round(2))


odds = Code(
    "odds",
    parts=[Part("probabilities", chances)],
    hints=["Odds compare two chances.", "Which chance goes on top?"],
    mistakes=[Mistake("upside-down", "These are the odds against.", "return (1 - p) / p")],
    also=["return 1 / (1 - p) - 1"],
)
EXERCISES += (odds,)
"""
OWN_SETUP = """from logitlab_kit import check, data
from logitlab_kit.plots import canvas, lesson03
from logitlab_kit.plots import lesson02 as plots

assert len(data.penguins()["mass"]) == 333 and plots.figure is lesson03.figure is canvas.figure"""
OWN_DECLARATIONS = """
from grader.exercises.declare import Code, Mistake, Part, call, held_back_digits
from grader.kit import data

sizes = Part("sizes", lambda rng: [call(1 / len(x)) for x in (*held_back_digits(), data.anes())])
wrong = Mistake("wrong", "Not so.", "return {}")
odds = Code("odds", parts=[sizes], hints=["ℓ"], equivalent={{"é": ""}}, mistakes=[wrong], also=[])
EXERCISES = (odds,)
"""


def odds_cells():
    answer = "def odds(p):\n    ### BEGIN SOLUTION\n    return p / (1 - p)\n    ### END SOLUTION"
    test = "check(odds)\n### BEGIN HIDDEN TESTS\nfrom grader.exercises.hidden import marks\n\n"
    test += 'marks("odds")\n### END HIDDEN TESTS'
    for id, source, flags in (
        ("odds", answer, {"solution": True, "grade": False, "locked": False}),
        ("odds-check", test, {"solution": False, "grade": True, "locked": True, "points": 1}),
    ):
        grading = {"grade_id": id, "schema_version": 3, "task": False, **flags}
        yield nbformat.v4.new_code_cell(source, metadata={"nbgrader": grading})


def edit(course):
    with editing_solution(course) as notebook:
        notebook["cells"][0]["source"] += f"\n\n{PROSE}"
        inserted(notebook, "logit-check", *odds_cells())
        metadata = notebook["metadata"]
    path = course.exercises / f"lesson_{FIRST}.py"
    text = path.read_text("utf-8").replace("First form the odds:", HINT)
    path.write_text(text + ODDS, "utf-8")
    with editing_solution(course, SECOND) as notebook:  # Only run again, and saved.
        for each in (each for each in notebook["cells"] if "outputs" in each):
            each.update(outputs=[], execution_count=None)
        notebook["cells"].append(nbformat.v4.new_code_cell())
        notebook["metadata"]["language_info"] = {"name": "python", "version": "3.99"}
    # The mistake of `faulty` is a right answer, which the old `build` let through.
    for id, mistake in (("faulty", "p / (1 - p)"), ("own", "p")):
        cells = [nbformat.v4.new_code_cell(OWN_SETUP), *odds_cells()]
        files = {
            f"solutions/{id}/{id}.ipynb": nbformat.v4.new_notebook(cells=cells, metadata=metadata),
            f"exercises/lesson_{id}.py": OWN_DECLARATIONS.format(mistake).encode(),
        }
        write_files(course.root, files)
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("c.Exchange.timezone = 'Europe/Oslo'\n")


def answered(course, id, handout):
    """The handout, with the solution's code in its answer cells."""
    notebook = json.loads(handout)
    for each in json.loads((course.solutions / id / f"{id}.ipynb").read_bytes())["cells"]:
        if grading_of(each).get("solution"):
            cell(notebook, grading_of(each)["grade_id"])["source"] = source_of(each)
    return notebook


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """Never changed by a test. Lessons 03 to 08 have been deleted from it."""
    here = tmp_path_factory.mktemp("released")
    git = ["git", "-C", COURSE.root, "archive", "--format=zip", RELEASED]
    if not shutil.which("git") or (done := subprocess.run(git, capture_output=True)).returncode:
        pytest.skip(f"git does not have {RELEASED}")
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(here / "package")
    for folder in sorted((here / "package/solutions").iterdir())[2:]:
        shutil.rmtree(folder)

    # Our libraries, but its `grader`. PYTHONPATH would not reach the sandbox's interpreter.
    venv.create(here / "venv", symlinks=True)
    (site,) = here.glob("venv/lib/*/site-packages")
    (site / "released.pth").write_text(f"{here / 'package'}\n{sysconfig.get_path('purelib')}\n")

    def released(cwd, *arguments):
        run(cwd, here / "venv/bin/python", *LOGITLAB[1:], *arguments)

    released(here, "init", "course")
    course, work = Course(here / "course"), {}
    edit(course)
    released(course.root, "build")
    for id in (FIRST, SECOND):
        released(course.root, "handout", id)
        released(course.root, "handout", id, "--single-file")
        with closing(zipfile.ZipFile(course.root / f"handouts/{id}.zip")) as archive:
            archive.extractall(course.root / "my_work")
        paths = {"aquill": f"my_work/{id}/{id}.ipynb", "bmarsh": f"handouts/{id}.ipynb"}
        work[id] = {
            name: answered(course, id, (course.root / path).read_bytes())
            for name, path in paths.items()
        }
    cell(work[FIRST]["bmarsh"], "odds")["source"] = "def odds(p):\n    return (1 - p) / p"
    submit(course, **work[FIRST])
    released(course.root, "grade", FIRST)
    mark_by_hand(course, "bmarsh", "odds-check", 0.5)
    mark_by_hand(course, "bmarsh", "odds", None, "Nearly: turn it over.")
    released(course.root, "export", FIRST)
    return SimpleNamespace(course=course, work=work, marks=marks(course))


@pytest.fixture(scope="module")
def upgraded(old, tmp_path_factory):
    course = copied(old.course, tmp_path_factory.mktemp("upgraded"))
    return SimpleNamespace(course=course, said=logitlab(course.root, "upgrade").stdout)


def copied(course, folder):
    return Course(shutil.copytree(course.root, folder / "course"))


def marks(course, id=FIRST):
    return {
        name: (
            student["status"],
            student["score"],
            {k: (x["score"], x["comment"]) for k, x in student["exercises"].items()},
        )
        for name, student in results(course, id).items()
    }


def contents(root, *folders):
    paths = [path for folder in folders or [""] for path in files_under(root / folder)]
    return {path.relative_to(root): path.read_bytes() for path in paths}


def test_edits_and_marks_survive(old, upgraded, tmp_path):
    course = copied(upgraded.course, tmp_path)
    assert old.marks["bmarsh"][2]["odds"] == (0.5, "Nearly: turn it over.")
    assert old.marks["bmarsh"][:2] == ("graded", old.marks["aquill"][1] - 0.5)
    for command in ("export", "grade"):
        shutil.rmtree(course.root / "results")
        logitlab(course.root, command, FIRST)
        assert marks(course) == old.marks, command
    assert [student["notes"] for student in results(course).values()] == [[], []]
    release = course.root / "notebooks" / FIRST
    assert PROSE in (release / FILE).read_text("utf-8")
    ask = "from logitlab_kit import hint; hint('logit')"
    assert HINT in run(release, sys.executable, "-c", ask).stdout
    config = (course.root / "nbgrader_config.py").read_text()
    assert config.startswith((COURSE.root / "nbgrader_config.py").read_text()) and "Oslo" in config
    assert {"/backups/", "logitlab_kit/"} <= {*(course.root / ".gitignore").read_text().split()}


def test_each_lesson_is_replaced_or_kept_and_it_says_which(old, upgraded):
    course, said = upgraded.course, upgraded.said
    assert course.require_current().lesson_ids() == [FIRST, SECOND, "faulty", "own"]
    assert f"{SECOND}: replaced" in said and f"{FIRST}: kept, because you edited it" in said
    assert course.lesson_files(SECOND) == COURSE.lesson_files(SECOND)
    offers = course.root / "new_versions"
    assert (offers / FIRST / FILE).read_bytes() == (COURSE.solutions / FIRST / FILE).read_bytes()
    difference = (offers / f"{FIRST}.diff").read_text("utf-8")
    assert f"\n-{PROSE}\n" in difference and HINT in difference and '"outputs"' not in difference
    assert said.count("needs your attention") == 1 and "the mistake `wrong` passes" in said
    assert (course.root / "notebooks/own/data/penguins.csv").is_file()
    assert (course.solutions / "faulty/logitlab_kit/__init__.py").is_file()
    left = {*course.root.glob("solutions/*/*_kit.py"), *course.root.glob("notebooks/*/*_kit.py")}
    assert left == {course.root / "notebooks/faulty/logitlab_kit.py"}
    (backup,) = course.root.glob("backups/before-upgrade-*.zip")
    with zipfile.ZipFile(backup) as archive:
        for path, raw in contents(old.course.root, "solutions", "exercises").items():
            assert archive.read(path.as_posix()) == raw
    before = contents(course.root, "solutions", "exercises", "notebooks", "new_versions")
    assert "Nothing was changed" in "".join(upgrade_course(course))
    assert contents(course.root, "solutions", "exercises", "notebooks", "new_versions") == before


def test_old_handouts_grade_on_a_replaced_lesson(old, upgraded, tmp_path):
    course, work = copied(upgraded.course, tmp_path), json.loads(json.dumps(old.work[SECOND]))
    setup = next(c for c in work["aquill"]["cells"] if "import check" in source_of(c))
    work["cvega"] = json.loads(json.dumps(work["aquill"]))
    setup["source"] = source_of(setup) + "\nimport math"
    submit(course, SECOND, **work)
    logitlab(course.root, "grade", SECOND)
    for name, student in results(course, SECOND).items():
        scored = [x for x in student["exercises"].values() if x["outcome"] != "written"]
        assert {x["outcome"] for x in scored} == {"passed"}
        edited = ["restored an edited supplied cell (setup)"]
        assert student["notes"] == (edited if name == "aquill" else [])


def test_a_students_old_folder_still_runs(upgraded, tmp_path):
    course = copied(upgraded.course, tmp_path)
    before = contents(course.root, "my_work")
    folder = prepare_work(course.root) / FIRST
    assert before.items() <= contents(course.root, "my_work").items()
    cells = json.loads((folder / FILE).read_bytes())["cells"]
    setup = next(source_of(each) for each in cells if "import check" in source_of(each))
    code = f"{setup}\ndef odds(p): return p / (1 - p)\ncheck(odds)\nprint(plots.__name__)"
    assert "lesson01" in run(folder, sys.executable, "-c", code).stdout
    (folder / "logitlab_kit.py").unlink()
    prepare_work(course.root)
    assert (folder / "new/logitlab_kit").is_dir() and not (folder / "logitlab_kit").exists()


def test_until_then_each_command_names_the_upgrade_and_records_nothing(old, tmp_path):
    course = copied(old.course, tmp_path)
    before = auto_scores(course)
    submit(course, cvega=old.work[FIRST]["aquill"])
    commands = [["build"], ["lab"], ["handout", "1"], ["gradescope", "1"], ["grade", "1"]]
    for command in [*commands, ["export", "1"]]:
        assert "logitlab upgrade" in logitlab(course.root, *command, ok=False).stderr
    autograde = ("autograde", FIRST, "--student", "cvega")
    assert "logitlab upgrade" in nbgrader(course.root, *autograde, ok=False).stderr
    assert auto_scores(course) == before
    use_stock_nbgrader(course)
    assert "logitlab upgrade" in nbgrader(course.root, *autograde, ok=False).stderr
    after = auto_scores(course)
    assert set(after.pop("cvega", {}).values()) <= {None} and after == before
    assert "nbgrader_config.py" not in Plan(course, ()).changes


def test_a_course_whose_kits_were_not_in_git_is_recognised(old, tmp_path):
    course = copied(old.course, tmp_path)
    for path in [*course.root.glob("*/*/logitlab_kit.py"), course.find_declarations(SECOND)]:
        path.unlink()
    with pytest.raises(UserError, match="logitlab upgrade"):
        course.require_current()
    course.find_declarations("faulty").unlink()
    plan = Plan(course, {SECOND})
    assert b"_kit.plots" not in plan.changes["solutions/faulty/faulty.ipynb"]
    assert f"{SECOND}: kept, because it is graded" in "".join(plan.lines)
    needed = {"solutions/own/lesson03.py", "solutions/own/data/anes.csv"}
    assert {*needed, f"exercises/lesson_{SECOND}.py"} <= plan.changes.keys()


@pytest.mark.parametrize("moves", [0, 9])
def test_an_interrupted_upgrade_goes_on(old, upgraded, tmp_path, monkeypatch, moves):
    course, move, left = copied(old.course, tmp_path), shutil.move, iter(range(moves))

    def interrupted(*paths):
        if next(left, None) is None:
            raise KeyboardInterrupt
        move(*paths)

    monkeypatch.setattr("grader.commands.upgrade.build_each", lambda course: ())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(journal.shutil, "move", interrupted)
        list(upgrade_course(course))
    with pytest.raises(UserError, match="logitlab upgrade"):
        course.require_current()
    assert f"{SECOND}: replaced" in "".join(upgrade_course(course))
    for id in course.require_current().lesson_ids():
        assert course.lesson_files(id) == upgraded.course.lesson_files(id)
    if moves:
        logitlab(course.root, "export", FIRST)
        assert marks(course) == old.marks


def test_a_later_release_replaces_only_what_was_not_edited(tmp_path, monkeypatch):
    course, later = make_course(tmp_path / "mine"), make_course(tmp_path / "later", lessons=3)
    shutil.copytree(COURSE.root / "upgrades", later.root / "upgrades")
    assert not Plan(course, ()).changes
    for each, id in ((course, FIRST), (later, FIRST), (later, SECOND)):
        with editing_solution(each, id) as notebook:
            notebook["cells"][0]["source"] += each.root.name
    shutil.copytree(later.solutions / SECOND, later.solutions / "fresh")
    monkeypatch.setattr(Course, "shipped", lambda: later)
    said = [line.partition(".")[0] for line in Plan(course, ()).lines]
    assert said == [
        f"{FIRST}: kept, because you edited it",
        f"{SECOND}: replaced with the new version",
        "fresh: added",
    ]


def test_a_new_term_has_the_lessons_and_nothing_of_the_class(upgraded, tmp_path):
    earlier = copied(upgraded.course, tmp_path)
    (earlier.root / "course.toml").write_text(
        'libraries = ["numpy", "scipy", "sympy", "csv"]\ntimezone = "UTC"\n'
        f'[lessons.{SECOND}]\ndue = "2027-03-01 23:59"\npercent_per_day = 10\n'
    )
    before = contents(earlier.root)
    course = init_course(tmp_path / "autumn", earlier.root)
    assert contents(earlier.root) == before
    assert Shipped.of(course) == Shipped.of(earlier)
    assert course.secret() != earlier.secret() and not auto_scores(course)
    assert not contents(course.root, "submitted", "results", "autograded", "my_work")
    lines = (course.root / "course.toml").read_text("utf-8").splitlines()
    assert [line for line in lines if line and not line.startswith("#")] == [
        'libraries = ["numpy", "scipy", "sympy", "csv"]',
        'timezone = "UTC"',
    ]
    assert "Oslo" in (course.root / "nbgrader_config.py").read_text()


def test_refusals(tmp_path):
    with pytest.raises(UserError, match="git pull"):
        list(upgrade_course(COURSE))
    with pytest.raises(UserError, match="not a course folder"):
        init_course(tmp_path / "autumn", tmp_path)
    assert not (tmp_path / "autumn").exists()
