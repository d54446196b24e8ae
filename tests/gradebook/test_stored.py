"""What is stored comes back as it was, or the damage is named."""

from datetime import datetime
from types import SimpleNamespace

import pytest

from grader.errors import UserError
from grader.gradebook.entry import Entry
from grader.gradebook.fingerprints import Seen
from grader.gradebook.stored import dumps, loads
from grader.results import ExerciseResult, StudentResult
from tests.courses import sql
from tests.gradebook.homework import notebook


@pytest.mark.parametrize("time", ["2027-03-01 12:00", "2027-03-01 12:00:00.5-05:00"])
def test_an_entry_comes_back_whole_whatever_its_text(time):
    answer = ExerciseResult("wrong", 0.5, 2, answer="σ \ud83d \0", follow_through=("odds",))
    submitted = datetime.fromisoformat(time)
    result = StudentResult("ada", "graded", 0.5, 2, exercises={"f": answer}, submitted=submitted)
    entry = Entry(result, received=("\udc80.ipynb",), answers={"hw/f": Seen("blank")})
    assert loads(Entry, SimpleNamespace(content=dumps(entry)), "content") == entry


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("logitlab_result SET content = substr(content, 1, 20)", "line 1"),
        ("logitlab_result SET content = json_set(content, '$.result.score', 'x')", "result.score"),
        ("logitlab_history SET total = json_remove(total, '$.status')", "`status`"),
    ],
)
def test_a_damaged_row_is_named_and_left_as_it_is(hw, damage, cause):
    hw.grade(ada=notebook())
    sql(hw.course, f"UPDATE {damage}")
    for _ in range(2):
        with pytest.raises(
            UserError, match=f"damaged record of ada's work on hw.*{cause}.*backups"
        ):
            hw.export()
