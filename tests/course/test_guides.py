"""The guides' own examples, run as they are written."""

import json
import re
import shlex
import shutil
from pathlib import Path

from tests.courses import (
    FILE,
    FIRST,
    FULL,
    cell,
    code,
    editing_solution,
    hand_in,
    inserted,
    logitlab,
    make_course,
    needs_sandbox,
    results,
    worked,
)  # fmt: skip
from tests.processes import marked_environment
from tests.shipped import COURSE

pytestmark = needs_sandbox


def blocks(page, language):
    text = (COURSE.root / "docs" / page).read_text("utf-8")
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def test_the_authoring_example_builds_and_grades(tmp_path):
    course = make_course(tmp_path / "course")
    answer, test, declaration = blocks("authoring.md", "python")
    with editing_solution(course) as solution:
        for id, like, source in (("odds-check", "logit-check", test), ("odds", "logit", answer)):
            grading = cell(solution, like)["metadata"]["nbgrader"] | {"grade_id": id}
            grading |= {"points": 1} if grading["grade"] else {}
            new = {"id": id, "metadata": {"nbgrader": grading}, "execution_count": None}
            inserted(solution, "logit-check", code(source) | new)
    with course.declarations(FIRST).open("a") as file:
        file.write(declaration)
    logitlab(course.root, "build")
    released = json.loads((course.root / "notebooks" / FIRST / FILE).read_bytes())
    assert "raise NotImplementedError" in "".join(cell(released, "odds")["source"])
    folder = hand_in(
        tmp_path / "in",
        right=inserted(worked(), "logit", "def odds(p): return -p / (p - 1)"),
        wrong=inserted(worked(), "logit", "def odds(p): return 1 / p - 1"),
    )
    logitlab(course.root, "grade", "1", folder)
    assert [each["score"] for each in results(course).values()] == [FULL + 1, FULL]
    assert results(course)["wrong"]["exercises"]["odds"]["mistake"] == "upside-down"


def test_a_week_of_the_instructors_guide(tmp_path):
    shown = logitlab(tmp_path, "demo", env=marked_environment(tmp_path)).stdout
    demo, course = Path(re.search(r"(?m)^Course +(.+)", shown)[1]), tmp_path / "course"
    logitlab(tmp_path, "init", course)
    for name in ("submissions.zip", "gradebook.csv"):
        shutil.copy(demo / name, course)
    (course / "course.toml").write_text(*blocks("instructors.md", "toml"))
    for line in "".join(blocks("instructors.md", "sh")[1:]).splitlines():
        logitlab(course, *shlex.split(line)[1:])
    assert {path.suffix for path in (course / "handouts").iterdir()} == {".zip", ".ipynb"}
    ours, theirs = (
        (root / "results/03_likelihood/upload.csv").read_text().splitlines()
        for root in (course, demo)
    )
    # The two differ only in the late student, whose days the demo's course file gives.
    (held,) = set(ours) - set(theirs)
    assert ",4103," in held and held.endswith(",")
    assert sum(bool(re.search(r",[\d.]+$", row)) for row in ours[2:]) == 33
