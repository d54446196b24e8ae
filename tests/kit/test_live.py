"""What a student is told in a live notebook, step by step in a real kernel."""

import re
import sys
from contextlib import contextmanager

import nbformat
import pytest
from nbclient import NotebookClient

from grader.exercises.folder import source_of
from grader.kit import cards
from grader.kit.cells import first_line
from grader.kit.saved import read_saved
from tests.course.test_student import released, shown
from tests.courses import (
    FILE,
    FIRST,
    inserted,
    nbgrader,
    position,
    raw,
    run,
    worked,
)  # fmt: skip
from tests.shipped import lesson

SOFTMAX = "07_softmax"
# Cells are added to this, to stand for those of an instructor's own lesson.
SHIPPED = "import logitlab_kit.record\nvars(logitlab_kit.record.shipped())"
LOOPS = {
    "softmax": "return np.array([np.exp(z - max(z)) / sum(np.exp(z - max(z))) for z in Z])",
    "one_hot": "return np.array([[float(k == label) for k in range(K)] for label in y])",
    "softmax_gradient": """
        G, P, T = np.zeros(Theta.shape), softmax(X @ Theta), one_hot(y, Theta.shape[1])
        for i in range(len(X)):
            for j in range(X.shape[1]):
                for k in range(Theta.shape[1]):
                    G[j, k] += (T[i, k] - P[i, k]) * X[i, j]
        return G""",
}


class Session:
    """`replies` has the status of each cell that was run. Run All stops at the first error."""

    def __init__(self, client, id):
        self.client, self.lesson, self.replies = client, lesson(id), []
        client.on_cell_executed = lambda execute_reply, **_: self.replies.append(
            execute_reply["content"]["status"]
        )

    def run(self, *sources):
        """What the last of them shows."""
        for source in sources:
            self.last = nbformat.v4.new_code_cell(source)
            self.client.nb.cells = [self.last]
            self.client.execute_cell(self.last, 0)
        return shown(self.last)

    def supplied(self, *starts):
        texts = [source_of(each) for each in self.lesson.cells if each["cell_type"] == "code"]
        return self.run(
            *(next(t for t in texts if first_line(t).startswith(start)) for start in starts)
        )

    def answer(self, *names, **spellings):
        spellings = {name: self.lesson.reference(name) for name in names} | spellings
        return self.run(*(self.lesson.answer_cell(*each) for each in spellings.items()))

    def form(self, mime):
        return "".join(each.get("data", {}).get(mime, "") for each in self.last.outputs)


@contextmanager
def session(folder):
    client = NotebookClient(nbformat.v4.new_notebook(), allow_errors=True, timeout=120)
    with client.setup_kernel(cwd=folder):
        started = Session(client, folder.name)
        started.supplied("import numpy")
        yield started


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    with session(released(FIRST, tmp_path_factory.mktemp("first"))) as started:
        yield started


@pytest.fixture(scope="module")
def shared_seventh(tmp_path_factory):
    with session(released(SOFTMAX, tmp_path_factory.mktemp("seventh"))) as started:
        yield started


@pytest.fixture
def seventh(shared_seventh):
    """With every answer right, and no supplied cell run but the data's."""
    shared_seventh.run("for name in ('Theta', 'against_0'): globals().pop(name, 0)")
    shared_seventh.supplied("voters =")
    shared_seventh.answer(*lesson(SOFTMAX).exercises)
    return shared_seventh


@pytest.mark.parametrize("before", ["...", "u / (1 + u) ** 2"])
@pytest.mark.parametrize(
    ("typed", "error", "advice"),
    [
        ("u/(1+u)^2", "TypeError", "`**`"),
        ("np.exp(-u)", "TypeError", "`sp.exp`"),
        ("e**u", "NameError", "`sp.exp(x)`"),
        ("math.exp(u)", "NameError", "`sp.exp`"),
        ("exp(u)", "NameError", "`sp.exp(x)`"),
        ("u(1 + u)", "TypeError", "`*`"),
        ("2u", "SyntaxError", "`*`"),
        ("u / (1 + u", "SyntaxError", "brackets"),
        (r"\frac{u}{1+u}", "SyntaxError", "LaTeX"),
    ],
)
def test_a_cell_that_raises_shows_its_error_and_fails_its_check(
    first, before, typed, error, advice
):
    first.answer(slope_in_u=before)
    said = first.answer(slope_in_u=typed)
    assert error in said and advice in said and "This cell needs" not in said
    said = first.run('check("slope_in_u")')
    assert said.startswith("✗ slope_in_u") and "cell failed" in said
    assert error in said and advice in said and f"→  2  slope_in_u = {typed}" in said
    assert first.replies[-2:] == ["ok", "ok"]


def test_a_right_answer_is_not_blamed_for_the_one_that_it_uses(first):
    derivative = "return sigmoid(z) * (1 - sigmoid(z))"
    first.answer(sigmoid="return np.exp(z) / (1 + np.exp(z))", sigmoid_derivative=derivative)
    assert "built on `sigmoid`" in first.run("check(sigmoid_derivative)")
    said = first.run("del sigmoid", "check(sigmoid_derivative)")
    assert said.startswith("○ sigmoid_derivative uses `sigmoid`")
    first.answer("sigmoid")


def test_a_check_gives_up_on_an_endless_loop(first):
    first.answer(logit="while True:\n    p = p + 0")
    assert "loop in `logit` does not end" in first.run("check(logit)")
    assert first.replies[-1] == "ok"


@pytest.mark.parametrize(("typed", "advice"), [("sp.log", "NumPy"), ("log", "prefix")])
def test_a_function_from_the_wrong_place_gets_one_piece_of_advice(first, typed, advice):
    first.answer(logit=f"return {typed}(p / (1 - p))")
    said = first.run("check(logit)")
    assert advice in said and "would mend" not in said


def test_an_error_beside_an_answer_does_not_count_against_it(first):
    first.answer(logit="return np.log(p / (1 - p)")
    assert "cell failed" in first.run("check(logit)")
    right = first.lesson.answer_cell("logit", first.lesson.reference("logit"))
    for slip in (f"{right}\nlogit()", "logit(0.5", "logit = logit()"):
        assert "Error" in first.run(slip)
        assert first.run("check(logit)") == "✓ logit passes."
    assert first.replies[-2] == "error"
    assert "→  2  slope_in_g = g()" in first.run(
        "\n\ng = sp.Symbol('g')\nslope_in_g = g()", "check('slope_in_g')"
    )


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("sp.Eq(sp.Symbol('y'), u / (1 + u))", "no `sp.Eq`"),
        ("u == u / (1 + u)", "no `==`"),
        ("'u / (1 + u)'", "without quotes"),
        (r"r'$\frac{u}{1+u}$'", "does not read LaTeX"),
        ("sp.solve(u - 1, u)", "`sp.solve(...)[0]`"),
        ("u^u^u^sp.Symbol('v')", "`**`"),
    ],
)
def test_a_value_that_is_no_expression_is_told_what_to_type(first, typed, advice):
    first.answer(slope_in_u=typed)
    assert advice in first.run('check("slope_in_u")')


def test_a_comparison_in_place_of_an_answer_and_a_missing_import(first):
    first.answer(slope_in_g="...")
    assert "single sign" in first.run("slope_in_g == g * (1 - g)", 'check("slope_in_g")')
    first.answer(sigmoid="return 1 / (1 + math.exp(-z))")
    assert "`math` has not been imported" in first.run("check(sigmoid)")


def test_a_failing_derivation_is_typeset_and_its_line_marked(first):
    first.answer(slope_in_u="u / 1 + u**2")
    said = first.run('check("slope_in_u")')
    assert "u^{2} + u" in first.form("text/latex") and "as u**2 + u" in said
    assert re.search(r"<b [^>]*>→  2  slope_in_u = u / 1 \+ u\*\*2</b>", first.form("text/html"))
    assert read_saved([first.last]).checks["slope_in_u"].startswith("✗ slope_in_u")


def test_a_students_text_stays_text(first):
    first.answer(logit="raise ValueError('<img src=x> `<i>`')  # <script>")
    assert "<img src=x>" in first.run("check(logit)")
    assert not re.search("<(img|script|i>)", first.form("text/html"))


def test_only_the_entries_that_differ_are_picked_out():
    def marked(got):
        html = cards.example(f"call      f(x)\nexpected  [1., 2.5, nan]\ngot       {got}", 1e-6, 0)
        return re.findall("<b [^>]*>(.*?)</b>", html.html)

    assert marked("[1., -2.5, nan]") == ["2.5", "-2.5"]
    assert marked("[[1., -2.5, nan]]") == marked("ValueError: 1 2 3") == []


def test_a_skipped_or_interrupted_cell_is_named(seventh):
    wanted = "Run the cell that starts `Theta = fit_softmax("
    assert wanted in seventh.supplied("against_0 =")
    assert wanted in seventh.supplied('print(f"The log-likelihood is still')
    seventh.answer(softmax_gradient="raise KeyboardInterrupt")
    seventh.supplied("Theta =")
    assert seventh.replies[-1] == "error"
    seventh.answer("softmax_gradient")
    assert wanted in seventh.supplied("against_0 =")
    assert seventh.supplied("Theta =", "against_0 =") == ""


def test_a_value_that_a_later_cell_took_over_is_noticed(first):
    cells = ("size = 1", "print(size)", "size = 2", "print(-size)")
    first.run(f"{SHIPPED}['cells'] += {cells}", *cells[:2])
    assert "Run the cell that starts `size = 2`" in first.run(cells[3])
    assert first.run(*cells[2:]) == "-2\n"
    assert "Run the cell that starts `size = 1`" in first.run(cells[1])


def test_a_replaced_name_is_named_with_the_cell_that_restores_it(seventh):
    line = "replaced `X` and `y`, which the lesson still uses. Run the cell that starts `voters ="
    assert line in seventh.run("X, y = np.ones((2, 2)), np.array([0, 1])")
    assert seventh.run("mine = 3") == ""
    for start in ("Theta =", 'print(f"With all weights 0'):  # One runs through, and one raises.
        said = seventh.supplied(start)
        assert line in said and "Traceback" not in said
    assert seventh.supplied("voters =", "Theta =") == ""

    line = "replaced `softmax`, which the lesson still uses. Run your answer cell for `softmax`"
    assert line in seventh.run("softmax = softmax(np.ones((1, 2)))")
    for name in ("softmax", "softmax_gradient"):
        said = seventh.run(f"check({name})")
        assert line in said and "✗" not in said
    seventh.answer("softmax")
    assert seventh.run("check(softmax_gradient)").startswith("✓")


def test_a_supplied_cell_points_to_the_answer_that_spoils_it(seventh):
    seventh.answer(fit_softmax="return np.zeros(K)")
    said = seventh.supplied("Theta =", "against_0 =")
    assert 'check("fit_softmax")' in said and "Traceback" not in said
    seventh.answer(fit_softmax="return np.zeros((X.shape[1], K))")
    seventh.run("check(fit_softmax)")
    assert "rests on `fit_softmax`, which does not pass" in seventh.supplied("Theta =")
    listed = lesson(SOFTMAX).reference("fit_softmax") + ".tolist()"
    seventh.answer(fit_softmax=listed)
    seventh.run(f"{SHIPPED}['cells'] += ('fit_softmax(X, y, K, 0.1, 1).T',)")
    assert "`fit_softmax` passes its check, but returns a list" in seventh.run(
        "fit_softmax(X, y, K, 0.1, 1).T"
    )


@pytest.mark.parametrize("wrong", [{}, {"with_reference": "return Theta"}])
def test_progress_is_quick_with_loops(tmp_path, wrong):
    folder = released(SOFTMAX, tmp_path)
    (folder / f"{SOFTMAX}.ipynb").write_bytes(raw(worked(SOFTMAX, **LOOPS, **wrong)))
    with session(folder) as student:
        student.answer(*lesson(SOFTMAX).exercises, **LOOPS, **wrong)
        said = student.run("import time; began = time.process_time()", "progress()")
        assert float(student.run("print(time.process_time() - began)")) < 2
    count = len(lesson(SOFTMAX).exercises)
    assert f"{count - len(wrong)} of {count} exercises pass" in said


def test_tomorrow_progress_gives_the_saved_marks_and_runs_no_experiment(tmp_path):
    folder = released(FIRST, tmp_path)
    notebook = worked(sigmoid="return z")
    scratch = "while True: pass", "open('notes.txt', 'w').write('lost')"
    inserted(notebook, "sigmoid", *scratch, "import matplotlib.pyplot as plt\nplt.plot(sigmoid(1))")
    (folder / FILE).write_bytes(raw(notebook))
    (folder / "notes.txt").write_text("mine")
    with session(folder) as student:
        said = student.run("progress()")
        assert len(student.last.outputs) == 1 and (folder / "notes.txt").read_text() == "mine"
        for check in ("check(logit)", 'check("slope_in_u")'):
            assert "Run its answer cell first" in student.run(check)
        # Mended but not saved, which makes grading's second look try every cell of the file.
        student.answer("sigmoid")
        unsaved = student.run("import time; began = time.process_time()", "progress()")
        assert "sigmoid passes here but not in the saved file" in unsaved
        assert len(student.last.outputs) == 1 and (folder / "notes.txt").read_text() == "mine"
        assert float(student.run("print(time.process_time() - began)")) < 5
    points = {name: lesson(FIRST).points(name) for name in lesson(FIRST).exercises}
    lost = sum(points[name] for name in ("sigmoid", "sigmoid_derivative", "damage_risk"))
    assert f"{sum(points.values()) - lost:g} of {sum(points.values()):g} marks" in said
    assert f"with a right sigmoid, for up to {points['damage_risk']:g} more" in said
    assert re.search("not here just now: logit, .* Run All", said)


def test_run_all_reaches_the_end_while_validate_and_nbval_notice(tmp_path):
    folder = released(FIRST, tmp_path)
    slips = {"sigmoid": "return 1 / (1 + np.exp(-z)", "slope_in_u": "u^2 / u", "logit": "return p"}
    notebook = worked(**slips, curvature_in_g=None)
    with session(folder) as student:
        student.run(*(source_of(c) for c in notebook["cells"] if c["cell_type"] == "code"))
        assert set(student.replies) == {"ok"} and "exercises pass" in shown(student.last)

    del notebook["cells"][position(notebook, "logit-check") + 1 :]
    notebook["cells"] = [c for c in notebook["cells"] if not source_of(c).startswith("plots.")]
    (folder / FILE).write_bytes(raw(notebook))
    assert "✗ logit is not right yet" in nbgrader(folder, "validate", FILE).stdout
    nbval = run(
        folder, sys.executable, "-m", "pytest", "--nbval-lax", "--nbval-current-env", ok=False
    )
    assert "✗ logit is not right yet" in nbval.stdout and "1 failed" in nbval.stdout
