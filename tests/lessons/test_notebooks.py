"""What every solution notebook holds to."""

import re
from collections import Counter
from itertools import pairwise

import pytest

from grader.exercises.folder import grading_of, source_of
from grader.exercises.lesson import check_id, is_show
from grader.kit.cells import statements
from tests.shipped import LESSON_IDS, lesson

each_lesson = pytest.mark.parametrize("id", LESSON_IDS)


def code_cells(id):
    return [cell for cell in lesson(id).cells if cell["cell_type"] == "code"]


@each_lesson
def test_there_are_eight_exercises_of_three_kinds_and_one_unscored_written_question(id):
    kinds = Counter(exercise.kind for exercise in lesson(id).exercises.values())
    assert kinds.total() >= 8
    assert set(kinds) == {"code", "derivation", "question"}
    (written,) = [c for c in lesson(id).cells if c["cell_type"] == "markdown" and grading_of(c)]
    assert grading_of(written)["points"] == 0
    assert "Rubric" in source_of(written)


@each_lesson
def test_cells_that_only_show_bind_no_names(id):
    for cell in code_cells(id):
        assert is_show(cell) != bool(grading_of(cell)), source_of(cell)
        if is_show(cell):
            assert not any(each.binds for each in statements(source_of(cell))), source_of(cell)


@each_lesson
def test_no_other_cell_rebinds_an_answer(id):
    bound = Counter(name for statement in lesson(id).program for name in statement.binds)
    assert all(bound[name] == 1 for name in lesson(id).answer_names)


@each_lesson
def test_each_hidden_test_marks_its_own_exercise_and_the_reference_gets_full_points(id):
    cells = {grading_of(cell).get("grade_id"): cell for cell in code_cells(id)}
    for name in lesson(id).answer_names:
        test = cells[check_id(name)]
        assert f'marks("{name}")' in source_of(test)
        assert float("".join(test["outputs"][-1]["data"]["text/plain"])) == lesson(id).points(name)


@each_lesson
def test_figures_have_text_alternatives_are_discussed_and_one_is_live(id):
    cells, forms = lesson(id).cells, []
    for cell, following in pairwise(cells):
        for output in cell.get("outputs", ()):
            assert output["output_type"] != "error" and output.get("name") != "stderr"
            if "image/png" in output.get("data", {}):
                forms.append(output["data"])
                assert re.search(r'<img alt="[^"]{40,}"', "".join(output["data"]["text/html"]))
                assert is_show(cell) and following["cell_type"] == "markdown"
    assert len(forms) >= 5
    assert any("application/vnd.jupyter.widget-view+json" in data for data in forms)


@each_lesson
def test_the_last_cell_shows_progress(id):
    assert source_of(code_cells(id)[-1]) == "progress()"
