"""A gradebook of format 1 opens whole.

`format_1.sql` is a dump of one that the first release wrote for the tiny homework. Each student
handed in `WORK` and was given 1 for `positive`, 2 for `why` and a comment on `double`. Then Bo
resubmitted another `double`. So did Cy, who was marked again, and Dee's resubmission was cut
short. Eli fixed `double` after getting extra credit in place of the 1. Ada's work has no time.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from grader.gradebook.schema import FORMAT
from grader.intake.assignment import Assignment
from tests.courses import sql, write_files
from tests.gradebook.homework import ALSO_WRONG, RIGHT, WRONG, notebook

LATEST = {
    student: notebook(double, "It adds.")
    for student, double in {"ada": WRONG, "bo": ALSO_WRONG, "cy": ALSO_WRONG, "eli": RIGHT}.items()
}
ENTERED = {("positive", "score"): 1, ("why", "score"): 2, ("double", "comment"): "Not three."}


@pytest.fixture
def old(hw):
    dump = Path(__file__).with_name("format_1.sql").read_text("utf-8")
    with closing(sqlite3.connect(hw.book)) as db:
        db.executescript(dump.replace("<lesson>", Assignment(hw.course, "hw").version))
    write_files(hw.root / "autograded", {f"{id}/hw/week.ipynb": x for id, x in LATEST.items()})
    return hw


def test_marks_holds_and_the_missing_time_are_carried_over(old):
    for _ in range(2):
        outcome = old.export()
        assert {s.id: (s.status, s.score, s.undated) for s in outcome.results.students} == {
            "ada": ("graded", 3, True),
            "bo": ("needs_marking", 2, False),
            "cy": ("graded", 3, False),
            "dee": ("unreadable", None, False),
            "eli": ("needs_marking", 5, False),
        }
    assert old.boxes("ada") == old.boxes("cy") == ENTERED
    assert old.boxes("bo") == old.boxes("eli") == {("why", "score"): 2}
    assert [line.partition(":")[0] for line in outcome.set_aside] == [
        *["bo"] * 2, *["dee"] * 3, *["eli"] * 2,
    ]  # fmt: skip
    assert sql(old.course, "SELECT DISTINCT format FROM logitlab_result") == [(FORMAT,)]
    with closing(sqlite3.connect(min(old.root.glob("backups/gradebook-2*")))) as backup:
        assert backup.execute("SELECT DISTINCT format FROM logitlab_result").fetchall() == [(1,)]


@pytest.mark.parametrize("has_notebooks", [True, False])
def test_old_marks_stay_on_the_same_answer_and_leave_a_changed_one(old, has_notebooks):
    if not has_notebooks:
        shutil.rmtree(old.root / "autograded")
    changes = old.grade(ada=notebook(WRONG, "It adds.", "More."), cy=LATEST["eli"]).changes
    assert (old.boxes("ada"), old.boxes("cy")) == (ENTERED, {("why", "score"): 2})
    assert [line.partition(",")[0] for line in changes] == ["cy: 3 → needs marking (5 so far)"]
