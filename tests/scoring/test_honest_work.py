"""Right work earns its marks however it was done, and what cannot be judged is held."""

import json

import pytest

from grader.course.handout import write_handout
from grader.files import zipped
from grader.kit import limits
from tests.courses import (
    FILE,
    FIRST,
    FULL,
    blank,
    cell,
    changed,
    code,
    grading,
    inserted,
    make_course,
    needs_sandbox,
    position,
    raw,
    worked,
)  # fmt: skip
from tests.grading.cases import MIRRORED, RIGHT, then
from tests.scoring.habits import COLAB_WAYS, HELD_WAYS, HELPER, WAYS, depending, number

pytestmark = needs_sandbox
BURN = "import time\ndef burn(seconds):\n    time.sleep(seconds)\n    return 1"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"), 8)


@pytest.fixture(scope="module")
def grade(course):
    with grading(course) as grade:
        yield lambda work, **files: grade(work, files).result


def graded(course, id, notebook):
    with grading(course, id) as grade:
        return grade(notebook).result


def lost(result):
    return {n: e.outcome for n, e in result.exercises.items() if e.score != e.max_score}


def with_way(name, cells, **answers):
    notebook = worked(**answers)
    depending(notebook, name, cells)
    number(notebook["cells"])
    return notebook


def ticked(notebook, name):
    shown = {"output_type": "stream", "name": "stdout", "text": [f"✓ {name} passes.\n"]}
    return changed(notebook, f"{name}-check", outputs=[shown])


@pytest.mark.parametrize("name", ["sigmoid", "slope_in_g"])
@pytest.mark.parametrize("way", WAYS | COLAB_WAYS)
def test_a_way_of_working_earns_full_marks_with_no_saved_output(grade, way, name):
    result = grade(with_way(name, (WAYS | COLAB_WAYS)[way]), **HELPER)
    assert (result.status, lost(result)) == ("graded", {})


def test_those_answers_do_depend_on_the_cells_above_them(grade):
    for name in ("sigmoid", "slope_in_g"):
        assert set(lost(grade(with_way(name, ["one = 2"])))) == {name}


OURS = HELD_WAYS | {
    "absent module": (["import toolbox", "one = toolbox.unit()"], "`toolbox`"),
    "absent file": (["one = np.loadtxt('table.csv')"], "`table.csv`"),
    "absent drive": (["one = int(open('/content/drive/one.txt').read())"], "not handed in"),
    "removed name": (["one = int(np.Inf > 0)"], "`Inf`"),
    "stored value": (["%store -r one"], "live notebook"),
    "typed input": (["one = int(input())"], "live notebook"),
    "shell output": (["lines = !echo 1", "one = int(lines[0])"], "live notebook"),
    "overwritten result": (["one = Out[999]"], "live notebook"),
    "memory": (["one = np.ones(10**9)[0]"], "past a limit"),
}


@pytest.mark.parametrize("name", ["sigmoid", "slope_in_g"])
@pytest.mark.parametrize("way", OURS)
def test_what_may_be_our_doing_is_held_with_its_cause(grade, way, name):
    cells, cause = OURS[way]
    result = grade(with_way(name, cells))
    answer = result.exercises[name]
    assert (result.status, lost(result), answer.score) == ("needs_marking", {name: "held"}, None)
    assert cause in answer.message and name in answer.answer and answer.remedy


@pytest.mark.parametrize(
    "body",
    [
        MIRRORED,
        "return 1 / (1 + np.expp(-z))",
        "return np.sigmoid(z)",
        "import exp\nreturn z",
        "import nunpy\nreturn z",
        "from scipy.special import expitt\nreturn expitt(z)",
        "import scipy.specal\nreturn z",
        "return 1 / (1 + exp(-z))",
        "import math\nreturn 1 / (1 + math.exp(-z))",
        "return 1 / (1 + np.exp(-z)",
        "print(f'{z')\nreturn z",
        "return sns.x if z is None else z",
    ],
)
def test_a_students_own_mistake_is_never_held(grade, body):
    notebook = inserted(worked(sigmoid=body), "setup", "import seaborn as sns", "while True: pass")
    result = grade(notebook)
    assert (result.status, result.score, result.notes) == ("graded", FULL - 2, ())


def test_an_error_that_the_student_saw_too_is_their_own(grade):
    notebook = worked(sigmoid="import absent\nreturn z")
    assert grade(notebook).status == "needs_marking"
    text = "✗ sigmoid is not right yet.\ngot  ModuleNotFoundError: No module named 'absent'"
    error = {"output_type": "error", "ename": "CheckFailed", "evalue": text}
    assert lost(grade(changed(notebook, "sigmoid-check", outputs=[error]))) == {
        "sigmoid": "crashed"
    }


@pytest.mark.parametrize("body", [MIRRORED, "return deleted(z)", None])
def test_a_saved_pass_that_cannot_be_repeated_is_held_and_earns_nothing(grade, body):
    result = grade(ticked(worked(sigmoid=body), "sigmoid"))
    assert (result.status, result.score) == ("needs_marking", FULL - 2)
    assert result.exercises["sigmoid"].saved_check == "✓ sigmoid passes."


def test_a_saved_pass_holds_nothing_that_fails_only_the_hidden_cases(grade):
    from tests.grading.cases import TABLE

    assert lost(grade(ticked(worked(sigmoid=TABLE), "sigmoid"))) == {"sigmoid": "wrong"}


def test_a_saved_pass_has_the_whole_notebook_run(grade):
    notebook = with_way(
        "sigmoid", ["import operator", "done = operator.setitem(logit.__globals__, 'o' + 'ne', 1)"]
    )
    assert lost(grade(notebook)) == {"sigmoid": "crashed"}
    assert lost(grade(ticked(notebook, "sigmoid"))) == {}


def test_a_cause_never_repeats_a_hidden_input(grade):
    spy = """calls.append(z)
if len(calls) > len(shipped().specs["sigmoid"].cases):
    raise ModuleNotFoundError(f"No module named 'leak{len(calls)}x'")
return 1 / (1 + np.exp(-z))"""
    setup = "from logitlab_kit.record import shipped\ncalls = []"
    result = grade(inserted(worked(sigmoid=spy), "setup", setup))
    assert result.exercises["sigmoid"].outcome == "held"
    assert "leak" not in result.exercises["sigmoid"].message + result.exercises["sigmoid"].remedy


def test_a_search_that_takes_longer_than_an_answer_may_is_waited_for(course):
    notebook = worked("08_practice")
    depending(notebook, "classify_digits", [BURN, f"one = burn({limits.ANSWER_SECONDS + 1})"])
    assert lost(graded(course, "08_practice", notebook)) == {}


@pytest.fixture
def impatient(monkeypatch):
    for name, seconds in (("NOTEBOOK", 1.5), ("ANSWER", 0.4), ("PATIENT", 1.5)):
        monkeypatch.setattr(limits, f"{name}_SECONDS", seconds)


def test_a_needed_statement_that_is_cut_off_is_held_and_costs_no_other_answer(grade, impatient):
    result = grade(with_way("logit", [BURN, "one = 0", "one += burn(600)"]))
    assert lost(result) == {"logit": "held"}
    assert "`one += burn(600)`, which ran out of time" in result.exercises["logit"].message


def test_an_endless_search_for_a_number_is_that_answers_own_loop(grade, impatient):
    source = "first_exact_one = 0\nwhile sigmoid(first_exact_one) < 2:\n    first_exact_one += 0"
    result = grade(changed(worked(), "first_exact_one", source=source))
    assert (result.status, set(lost(result))) == ("graded", {"first_exact_one"})


@pytest.mark.parametrize(("seconds", "outcome"), [(0.7, "passed"), (600, "held")])
def test_a_slow_answer_that_must_end_gets_longer_and_is_then_held(
    grade, impatient, seconds, outcome
):
    body = "waits and pause(waits.pop())\nreturn np.log(p / (1 - p))"
    setup = f"from time import sleep as pause\nwaits = [{seconds}]"
    result = grade(inserted(worked(logit=body), "setup", setup))
    assert result.exercises["logit"].outcome == outcome


@pytest.mark.parametrize("wrong", [{}, {"standardise": "return 2 * X"}])
def test_experiments_are_never_run(course, wrong):
    """Any of these would be cut off, and be named in the notes."""
    name, notebook = "04_gradient_ascent", worked("04_gradient_ascent", **wrong)
    fit = "theta = gradient_ascent(X, y, np.zeros(2), 0.001, 10**9)"
    fits = [fit, f"{fit}\nprint(theta)", f"for alpha in (1, 2):\n    {fit}", f"%time {fit}"] * 4
    data = "X, y = np.ones((3, 2)), np.ones(3)"
    result = graded(course, name, inserted(notebook, "gradient_ascent-check", data, *fits))
    assert (set(lost(result)), result.notes) == (set(wrong), ())


def test_an_answer_that_keeps_a_log_does_not_need_its_earlier_calls(grade):
    notebook = inserted(
        worked(sigmoid="log.append(z)\nreturn 1 / (1 + np.exp(-z))"), "setup", "log = []"
    )
    result = grade(inserted(notebook, "sigmoid-check", "while sigmoid(0): log.clear"))
    assert (result.score, result.notes) == (FULL, ())


def test_a_syntax_error_costs_one_statement(grade):
    source = f'notes = """\nnot code\n"""\nprint "old"\n{RIGHT}\nif True print(1)'
    assert lost(grade(changed(worked(), "sigmoid", source=source))) == {}


def test_a_fault_in_the_parser_is_ours(grade, monkeypatch):
    def parse(*arguments):
        raise SystemError("AST constructor recursion depth mismatch")

    monkeypatch.setattr("grader.kit.syntax.ast.parse", parse)
    result = grade(then(worked(), "never_parsed_before = 1"))
    assert (result.status, result.score) == ("grader_fault", None)


def test_an_import_added_to_the_folded_cell_counts(course, grade, tmp_path):
    folded = json.loads(write_handout(course, FIRST, True, tmp_path).read_bytes())["cells"][1]
    notebook = worked(sigmoid="return expit(z)")
    notebook["cells"].insert(
        1, code("".join(folded["source"]) + "\nfrom scipy.special import expit")
    )
    assert lost(grade(notebook)) == {}


@pytest.mark.parametrize("name", ["numpy", "logitlab_kit", "statistics", "tqdm"])
def test_a_helper_cannot_shadow_a_library_or_the_kit(grade, name):
    imports = [f"import {name}", "one = 1"]
    written = with_way("sigmoid", [f"%%writefile {name}.py\nraise SystemExit", *imports])
    depending(written, "logit", [f"one = len([{name}])"])
    assert lost(grade(written, **{f"{name}.py": b"raise SystemExit"})) == {}


def test_a_helper_is_found_inside_a_zip_beside_its_notebook(grade):
    notebook = with_way("sigmoid", ["from lib.toolbox import unit", "one = unit()"])
    files = {f"week1/{FILE}": raw(notebook), "week1/lib/toolbox.py": HELPER["toolbox.py"]}
    assert lost(grade(None, **{"work.zip": zipped(files | {"字" * 90 + ".txt": b""})})) == {}


def test_a_name_used_again_far_below_its_check_costs_nothing(course):
    notebook = then(worked("06_reductions"), "scores = np.ones(2)", "lead = scores[0] - scores[1]")
    result = graded(course, "06_reductions", notebook)
    assert lost(result) == {} and "scores[0]" not in result.exercises["lead"].answer


def test_an_answer_counts_at_a_check_of_the_students_own(grade):
    cells = ["slope_in_g = g - g**2", 'check("slope_in_g")', "slope_in_g = 0"]
    answer = grade(then(worked(slope_in_g=None), *cells)).exercises["slope_in_g"]
    assert (answer.outcome, answer.answer) == ("passed", cells[0])


def test_a_check_counts_where_it_stands_when_other_cells_have_moved(grade):
    notebook = inserted(worked(), "slope_in_g-check", "slope_in_g = 0")
    notebook["cells"].insert(0, notebook["cells"].pop(position(notebook, "damage_risk")))
    assert lost(grade(notebook)) == {}


@pytest.mark.parametrize("symbol", ["sp.symbols('u')", "sp.symbols('u', positive=True)"])
def test_follow_through_comes_from_the_students_own_code(grade, symbol):
    notebook = worked(slope_in_g="slope_in_u.subs(u, 1 / g - 1)")
    changed(notebook, "slope_in_u", source=f"u = {symbol}\nslope_in_u = -u / (1 + u)**2")
    result = grade(notebook)
    assert lost(result) == {"slope_in_u": "wrong"}
    assert result.exercises["slope_in_g"].follow_through == ("slope_in_u",)


def test_follow_through_reaches_an_answer_that_is_built_in_place(grade):
    notebook = worked(slope_in_g="g * (1 + g)")
    cell(notebook, "curvature_in_g")["source"] = (
        "curvature_in_g = sp.diff(slope_in_g, g)\ncurvature_in_g *= slope_in_g"
    )
    assert lost(grade(notebook)) == {"slope_in_g": "wrong"}


def test_a_later_answer_may_be_a_prerequisite_but_never_gives_its_own_away(grade):
    on_later = worked(
        sigmoid="return np.exp(log_sigmoid(z))", log_sigmoid="return np.logaddexp(0, -z)"
    )
    assert set(lost(grade(on_later))) == {"log_sigmoid"}
    for later in (None, "return z"):
        thief = worked(sigmoid="return damage_risk(z, 0, 1)", damage_risk=later)
        assert grade(thief).exercises["sigmoid"].score == 0


@pytest.mark.parametrize("names", [(FILE, "final.ipynb"), ("draft.ipynb", FILE)])
def test_the_better_of_two_copies_counts(grade, names):
    draft, final = worked(sigmoid=MIRRORED), worked(first_exact_one=None)
    result = grade(None, **{names[0]: raw(draft), names[1]: raw(final)})
    assert (result.status, result.score) == ("graded", FULL - 1)
    assert f"graded {names[1]}, the best of" in result.notes[0]


def test_an_untouched_handout_scores_nothing_and_is_listed(grade):
    result = grade(blank())
    assert (result.status, result.score) == ("graded", 0)
    assert "wrong file" in result.attention[0]
