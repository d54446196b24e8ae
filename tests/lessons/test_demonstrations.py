"""Supplied cells in a real kernel, with answers that are unlike the reference."""

import ast
import re
import shutil
import time
from contextlib import contextmanager
from itertools import takewhile

import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel

from grader.exercises.folder import grading_of, source_of
from grader.exercises.lesson import is_show
from grader.exercises.recording import record
from grader.kit.cells import statements
from grader.kit.demonstration import MARK
from grader.kit.sketch import sketch
from tests.shipped import LESSON_IDS, lesson, module

each_lesson = pytest.mark.parametrize("id", LESSON_IDS)

# Figures are compared by the numbers in them, which is far quicker than drawing them.
HELPERS = """
import sys
import numpy as np
from logitlab_kit import canvas

def _numbers(fig):
    lines = [line.get_xydata() for ax in fig.axes for line in ax.lines]
    return f"{sum(np.abs(xy[np.isfinite(xy)]).sum() for xy in lines):.5g}"

canvas._png = _numbers

def _altered(function, change):
    "The same answer, but for the form of what it gives to the lesson's cells and figures."
    def answer(*args, **kwargs):
        result = function(*args, **kwargs)
        return change(result) if "logitlab_kit" in sys._getframe(1).f_code.co_filename else result
    return answer

def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    value = np.asarray(value)
    if value.ndim and value.dtype.kind == "i":
        value = value.astype(bool if value.max() < 2 else float)
    return value.tolist() if value.ndim else value
"""


class Kernel:
    def __init__(self, client):
        self.client = client

    def run(self, code):
        """What a cell prints, the HTML that it shows, and its error as the student sees it."""
        seen = []

        def note(message):
            content = message["content"]
            seen.append(content.get("text", "") + "\n".join(content.get("traceback", ())))
            if message["msg_type"] == "display_data":
                html, plain = (content["data"].get(f"text/{x}", "") for x in ("html", "plain"))
                seen.append(plain.replace("`", "") if plain.startswith("○") else html)

        self.client.execute_interactive(code, output_hook=note, timeout=240, stop_on_error=False)
        return re.sub(r"\s*[\d.]+ ms", "", "".join(seen))


@contextmanager
def opened(id, folder):
    shutil.copytree(lesson(id).path.parent, folder / id)
    manager, client = start_new_kernel(cwd=folder / id)
    try:
        kernel = Kernel(client)
        assert kernel.run(HELPERS) == ""
        yield kernel
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def cells(id):
    """All but the checks and `progress()`."""
    code = [cell for cell in lesson(id).cells if cell["cell_type"] == "code"][:-1]
    return [c for c in code if grading_of(c).get("solution") or not grading_of(c).get("grade")]


def reads(cell):
    nodes = ast.walk(ast.parse(source_of(cell)))
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


def cell_with(id, text):
    return next(source_of(cell) for cell in cells(id) if text in source_of(cell))


@each_lesson
def test_a_cell_that_shows_answers_says_so(id):
    theirs = {*lesson(id).answer_names, *lesson(id).waits}
    for cell in filter(is_show, cells(id)):
        assert source_of(cell).startswith(MARK) == bool(reads(cell) & theirs), source_of(cell)


@each_lesson
def test_no_example_in_a_prompt_rebinds_the_lessons_data(id):
    supplied = [cell for cell in cells(id) if not grading_of(cell).get("solution")]
    bound = {name for cell in supplied for s in statements(source_of(cell)) for name in s.binds}
    prose = " ".join(source_of(c) for c in lesson(id).cells if c["cell_type"] == "markdown")
    assert bound and not bound & set(re.findall(r"`(\w+) = ", prose))


@each_lesson
def test_cells_take_any_form_that_passes_and_stop_at_a_wrong_shape(id, tmp_path):
    found = lesson(id)
    functions = [n for n in found.answer_names if found.exercises[n].kind == "code"]
    with opened(id, tmp_path) as kernel:

        def alter(change):
            kernel.run("\n".join(f"{n} = _altered(_right_{n}, {change})" for n in functions))

        usual = [kernel.run(source_of(cell)) for cell in cells(id)]
        assert not re.search("Traceback|○", "".join(usual))
        kernel.run("\n".join(f"_right_{name} = {name}" for name in functions))
        alter("_plain")
        supplied = [
            (cell, shown)
            for cell, shown in zip(cells(id), usual, strict=True)
            if not grading_of(cell).get("solution") and reads(cell) & {*functions, *found.waits}
        ]
        for cell, shown in supplied:
            assert kernel.run(source_of(cell)) == shown, source_of(cell)
        alter("lambda result: np.expand_dims(result, -1)")
        for cell, _ in supplied:
            if reads(cell) & set(functions):
                line = r'○ This needs (\w+), .* right shape yet. Run check\("\1"\) to see why.'
                assert re.fullmatch(line, kernel.run(source_of(cell))), source_of(cell)


def test_sliders_follow_an_answer_and_only_supplied_cells_are_stopped(tmp_path):
    id = LESSON_IDS[1]
    with opened(id, tmp_path) as kernel:

        def answer(name, spelling):
            assert kernel.run(lesson(id).answer_cell(name, spelling)) == ""

        def move(to):
            return kernel.run(f"_slider.value = {to}; print(_image.value)")

        for cell in lesson(id).working_cells:
            kernel.run(source_of(cell))
        kernel.run(cell_with(id, "plots.equal_steps"))
        kernel.run("canvas._png = lambda fig: fig.axes[0].get_title()")
        answer("predict", "return np.zeros(len(X))")
        assert "Males missed: 168" in kernel.run(cell_with(id, "plots.threshold"))
        kernel.run(
            "import gc, ipywidgets\n"
            "(_box,) = [x for x in gc.get_objects() if type(x) is ipywidgets.VBox]\n"
            "_slider, _image = _box.children"
        )
        answer("predict", "return np.ones(len(X))")
        assert "Females called male: 165.  Males missed: 0." in move(0.8)
        answer("predict", "return np.ones((len(X), 1))")
        assert move(0.7).startswith("○ This needs predict, which does not return")
        assert kernel.run("print(predict(theta, X).shape)") == "(333, 1)\n"

        answer("predict", "return 1 / 0")
        line = '○ This needs predict, which is not right yet. Run check("predict") to see why.'
        assert kernel.run(cell_with(id, "plots.threshold")) == line
        answer("odds_ratio", "sp.exp(sp.Symbol('theta1', real=True) * d)")
        assert "multiplies the odds by 1.69" in kernel.run(cell_with(id, "plots.equal_steps"))


def test_a_slow_cell_says_why_and_ends_as_it_should(tmp_path):
    id = LESSON_IDS[6]
    with opened(id, tmp_path) as kernel:
        fit = cell_with(id, "Theta = fit_softmax")
        for source in takewhile(fit.__ne__, map(source_of, lesson(id).working_cells)):
            kernel.run(source)
        kernel.run("sys.modules['logitlab_kit.demonstration'].PATIENCE = 0.5")
        rows = "return sum(map(np.outer, X, one_hot(y, len(Theta.T)) - softmax(X @ Theta)))"
        kernel.run(lesson(id).answer_cell("softmax_gradient", rows))
        assert kernel.run(fit).startswith("Still working, above all in your softmax_gradient.")
        assert "-1461.922747" in kernel.run("print(f'{softmax_log_likelihood(Theta, X, y):.6f}')")


def test_waiting_for_a_busy_machine_is_not_taken_for_loops(capsys):
    def step(theta, X, y):
        time.sleep(0.31 * (len(theta) == 32))

    module("05", "plots").clock(step, step)
    assert "newton_step" in capsys.readouterr().out


def test_sketches_have_round_ticks_and_a_key():
    def drawn(id, name, change):
        picture = record(lesson(id), name).picture
        html = sketch(picture, change(picture.expected))
        return re.findall(r">([^<]+)<", html)

    curve = drawn("01", "logit", lambda target: np.where(target > 0, target, np.nan))
    ticks = ["0", "0.2", "0.4", "0.6", "0.8", "1", "−4", "−2", "0", "2", "4"]
    assert curve[3:14] == ticks
    assert {"yours", "target"} <= set(curve) and "not a number" in curve[-1]
    key = "".join(drawn("02", "predict", lambda target: 2 * target))
    assert key.endswith("○ class 0 + class 1 ■ class 2 Shaded: where yours differs.")
