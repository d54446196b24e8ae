"""Rules that hold across the tree."""

import ast
import re
import tomllib
from collections import Counter

from grader import limits
from grader.kit import limits as time_limits
from tests.shipped import COURSE, LESSON_IDS, lesson

ROOT = COURSE.root
LAYERS = [
    {"__main__"},
    {"cli"},
    {"terminal"},
    {"commands"},
    {"course", "lms", "reports", "grading.hooks"},
    {"gradebook"},
    {"scoring"},
    {"intake", "sandbox"},
    {"grading.release", "grading.__init__"},
    {"exercises"},
    {"settings", "notebook_json"},
    {"kit", "errors", "files", "limits", "results", "startup", "__init__", "__version__"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer(parts):
    return ".".join(parts[:2]) if parts[0] == "grading" else parts[0]


def test_imports_point_one_way():
    for path in (ROOT / "grader").rglob("*.py"):
        owner = layer(path.relative_to(ROOT / "grader").with_suffix("").parts)
        for name in imports(path):
            package, *inside = name.split(".")
            assert package not in ("sklearn", "statsmodels", "tests", "benchmarks"), path
            if package == "grader":
                used = layer(inside)
                assert owner != "kit", f"{path} is released alone, so it must import relatively"
                assert used == owner or DEPTH[used] > DEPTH[owner], f"{path} imports {name}"


def test_the_conda_environment_is_in_step_with_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = {*project["dependencies"], *project["optional-dependencies"]["test"]}
    from_pip = ("landlock", "pyseccomp", "tzdata", "playwright")
    wanted = {each for each in wanted if not each.startswith(from_pip)}
    listed = re.findall(r"(?m)^  - (\S+>=\S+)$", (ROOT / "environment.yml").read_text())
    listed = {each.replace("matplotlib-base", "matplotlib") for each in listed}
    assert listed == wanted | {f"python{project['requires-python']}"}


def test_the_syllabus_has_each_lessons_exercises_and_points():
    syllabus = (ROOT / "docs/syllabus.md").read_text("utf-8")
    for id in LESSON_IDS:
        found = lesson(id)
        kinds = Counter(exercise.kind for exercise in found.exercises.values())
        counts = [kinds["code"], kinds["derivation"], kinds["question"]]
        counts += [sum(len(exercise.mistakes) for exercise in found.exercises.values())]
        counts += [round(sum(map(found.points, found.exercises)))]
        assert re.search(rf"`{id}` \|.*\| {' . '.join(map(str, counts))} \|", syllabus), (
            id,
            counts,
        )


def test_the_sandbox_page_states_the_limits_in_force():
    page = (ROOT / "docs/sandbox.md").read_text("utf-8")
    for name, value in (vars(limits) | vars(time_limits)).items():
        if name.endswith("_BYTES"):
            assert f" {value // limits.MB} MB" in page, name
        elif name.isupper() and name not in ("MB", "TICK"):
            assert re.search(rf" {int(value) if value >= 1 else value:,}\b", page), name
