"""The guides' own examples, run as they are written. test_installed.py has authoring.md's."""

import re
import shlex
import shutil
from pathlib import Path

from tests.courses import logitlab, needs_sandbox
from tests.processes import marked_environment
from tests.shipped import COURSE

pytestmark = needs_sandbox


def blocks(page, language):
    text = (COURSE.root / "docs" / page).read_text("utf-8")
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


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
