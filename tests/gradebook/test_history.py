"""Each student's total is stored whenever it moves, with the cause."""

from tests.courses import cell, sql
from tests.gradebook.homework import RIGHT, WRONG, notebook, solution

POLICY = 'timezone = "UTC"\n[lessons.hw]\ndue = "2027-03-01"\npoints_per_day = 0.5\n'


def test_totals_count_penalties_and_manual_marks_and_outlast_an_export(hw):
    def days_late(days):
        (hw.root / "course.toml").write_text(f"{POLICY}[lessons.hw.days_late]\nada = {days}\n")

    days_late(1)
    assert hw.grade(ada=notebook(WRONG, "It adds."), bo=notebook()).changes == []
    hw.mark("why", 2)
    moves = [*hw.export().changes, *hw.grade(ada=notebook(RIGHT, "It adds.")).changes]
    assert hw.grade(ada=notebook(RIGHT, "It adds.", "No matter.")).changes == []
    days_late(0)
    moves += hw.export().changes
    assert moves == [
        "ada: needs marking (0 so far) → 1.5, because a manual mark was applied and the late "
        "penalty changed (`why` to be marked → 2, late penalty 0 → 0.5)",
        "ada: 1.5 → 4.5, because another file came in (`positive` 0 → 2, `negative` 0 → 1)",
        "ada: 4.5 → 5, because the late penalty changed (late penalty 0.5 → 0)",
    ]
    assert hw.export().changes == hw.grade().changes == []
    report = hw.page()
    assert report.index("4.5 → 5") < report.index("1.5 → 4.5") < report.index("→ 1.5")


def test_a_change_to_the_lesson_is_named_even_with_an_export_in_between(hw):
    hw.grade(ada=notebook())
    lesson = solution()
    cell(lesson, "negative")["metadata"]["nbgrader"]["points"] = 2
    hw.set(lesson)
    why = "because the lesson, a check or the secret changed"
    assert hw.export().changes == [f"ada: 3 → needs marking (3 so far), {why}"]
    assert hw.grade().changes == [f"ada: needs marking (3 so far) → 4, {why} (`negative` 1 → 2)"]


def test_a_total_from_before_there_was_a_history_is_where_it_starts(hw):
    hw.grade(ada=notebook(WRONG))
    sql(hw.course, "DELETE FROM logitlab_history")
    assert hw.grade(ada=notebook()).changes[0].startswith("ada: 0 → 3, because another file")
