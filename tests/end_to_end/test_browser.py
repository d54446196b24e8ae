"""A student in JupyterLab, and a marker in the formgrader, each in a real browser."""

import json
import re
import sys

import pytest

from tests.browser import page  # noqa: F401
from tests.courses import (
    FILE,
    FIRST,
    FULL,
    LOGITLAB,
    cell,
    changed,
    editing_solution,
    hand_in,
    inserted,
    logitlab,
    make_course,
    needs_sandbox,
    raw,
    results,
    sql,
    submit,
    worked,
)  # fmt: skip
from tests.jupyter import command, jupyter, wait_for_kernel
from tests.lms.invented import canvas

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)
pytestmark = needs_sandbox


def run_cell(page, text, typed=None):
    found = (
        page.locator(".jp-CodeCell").filter(has=page.locator(".cm-content", has_text=text)).first
    )
    found.scroll_into_view_if_needed()
    found.locator(".cm-content").click()
    if typed:
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(typed)
    page.keyboard.press("ControlOrMeta+Enter")
    return found.locator(".jp-OutputArea")


def test_a_student_learns_from_a_mistake_and_the_saved_file_is_graded(page, tmp_path):
    course = make_course(tmp_path / "course")
    page.set_default_timeout(60_000)
    with jupyter([*LOGITLAB, "lab"], course.root, tmp_path) as url:
        page.goto(url("lab/tree/START_HERE.ipynb"))
        page.get_by_role("link", name="The sigmoid").click()
        expect(page.get_by_role("heading", name="Why a line fails")).to_be_attached()
        wait_for_kernel(page)
        for text in ("import numpy as np", "data.challenger()"):
            run_cell(page, text)

        run_cell(page, "def sigmoid(z)", "def sigmoid(z):\n    while True: pass")
        output = run_cell(page, "check(sigmoid)")
        page.wait_for_timeout(4000)
        command(page, "notebook:interrupt-kernel")
        expect(output).to_contain_text(re.compile("not right yet.*loop.*Interrupted"))

        run_cell(page, "def sigmoid(z)", "def sigmoid(z):\n    return 1 / (1 + np.exp(z))")
        output = run_cell(page, "check(sigmoid)")
        expect(output).to_contain_text("Your curve falls where it should rise")
        expect(output.get_by_role("img")).to_have_count(2)
        expect(output).not_to_contain_text("Traceback")

        run_cell(page, "def sigmoid(z)", "def sigmoid(z):\n    return 1 / (1 + np.exp(-z))")
        expect(run_cell(page, "check(sigmoid)")).to_contain_text("✓ sigmoid passes")

        symbol = 'u = sp.symbols("u")\nslope_in_u = '
        run_cell(page, "slope_in_u = ...")
        expect(run_cell(page, 'check("slope_in_u")')).to_contain_text("Not attempted yet")
        output = run_cell(page, "slope_in_u =", symbol + "u/(1+u)^2")
        expect(output).to_contain_text(re.compile(r"TypeError.*a power is written \*\*", re.S))
        run_cell(page, "slope_in_u =", symbol + "u / 1 + u**2")
        output = run_cell(page, 'check("slope_in_u")')
        expect(output.locator("mjx-container mjx-msup")).to_be_visible()
        expect(output.locator("pre b")).to_contain_text("slope_in_u = u / 1 + u**2")

        output = run_cell(page, "plots.fit_by_hand")
        slider = output.locator(".noUi-handle").first
        slider.wait_for()
        before = output.get_by_role("img").get_attribute("src")
        slider.press("ArrowRight")
        expect(output.get_by_role("img")).not_to_have_attribute("src", before)
        command(page, "docmanager:save")

        # Tomorrow: a new kernel, the first cell and the last.
        page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        wait_for_kernel(page)
        run_cell(page, "import numpy as np")
        output = run_cell(page, "progress()")
        expect(output).to_contain_text(f"in the saved notebook: 2 of {FULL:g} marks")
        expect(output).to_contain_text("not here just now: sigmoid")
        # The wrong derivation and the unfinished exercises do not stop Run All.
        command(page, "notebook:run-all-cells")
        expect(output).to_contain_text("The saved notebook gives the same results")
        command(page, "docmanager:save")

    saved = (course.root / "my_work" / FIRST / FILE).read_bytes()
    logitlab(course.root, "grade", "1", hand_in(tmp_path / "in", aquill=saved))
    assert results(course)["aquill"]["score"] == 2


def enter(page, typed):
    for field, value in typed.items():
        with page.expect_response(lambda reply: reply.request.method == "PUT"):
            page.fill(field, value)
            page.locator(field).blur()


def test_a_mark_and_a_comment_from_the_formgrader_survive_a_regrade(page, tmp_path):
    course = make_course(tmp_path / "course")
    with editing_solution(course) as solution:
        cell(solution, "extrapolation")["metadata"]["nbgrader"]["points"] = 3
    script = "<img src=x onerror='window.hacked=1'><script>window.hacked=1</script>"
    notebook = changed(worked(), "extrapolation", source=f"Too cold, $a<b$. {script}")
    notebook = inserted(
        notebook, "setup", f'raise ValueError("{script}")', f'x = print("{script}")'
    )
    notebook["cells"].append({"cell_type": "raw", "metadata": {}, "source": script})
    download = canvas({"Ada Quill": json.dumps(notebook).encode()}, title="Sigmoid", points=20)
    zip, sheet = download.write(tmp_path)
    out = course.root / "results" / FIRST
    logitlab(course.root, "grade", "1", zip, "--roster", sheet)
    assert results(course)["4101"]["status"] == "needs_marking"
    assert download.marks((out / "upload.csv").read_bytes()) == [""]

    submit(course, bmarsh=worked(sigmoid="return z"))
    ((submission,),) = sql(course, "SELECT id FROM submitted_notebook")
    page.set_default_timeout(60_000)
    # The formgrader asks a CDN for MathJax; nothing but our own server may be contacted.
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
    with jupyter([sys.executable, "-m", "jupyterlab"], course.root, tmp_path) as url:
        page.goto(url("lab"))
        page.goto(url(f"formgrader/submissions/{submission}/"), wait_until="networkidle")
        expect(page.locator("body")).to_contain_text("onerror")
        assert page.evaluate("window.hacked") is None
        typed = {"#extrapolation": "2.5", "#extrapolation-comment": "Well argued."}
        enter(page, typed)

        # The answer changes, and is marked just as before. Then a resubmission is cut short.
        def resubmit(content):
            canvas({"Ada Quill": content}, title="Sigmoid", points=20).write(tmp_path)
            logitlab(course.root, "grade", "1", zip, "--roster", sheet)
            page.reload(wait_until="networkidle")
            expect(page.locator("body")).to_contain_text("Far too cold.")
            assert results(course)["4101"]["status"] == "needs_marking"
            return {field: page.input_value(field) for field in typed}

        revised = raw(changed(notebook, "extrapolation", source="Far too cold."))
        assert resubmit(revised) == dict.fromkeys(typed, "")
        enter(page, typed)
        assert resubmit(revised[:5000]) == typed
        canvas({"Ada Quill": revised}, title="Sigmoid", points=20).write(tmp_path)

        page.goto(url(f"formgrader/manage_submissions/{FIRST}"))
        page.locator("tr", has_text="bmarsh").locator(".autograde a").click()
        expect(page.locator("#success-modal")).to_be_visible()

    with editing_solution(course) as solution:
        cell(solution, "logit-check")["metadata"]["nbgrader"]["points"] = 7
    logitlab(course.root, "grade", "1", zip, "--roster", sheet)
    logitlab(course.root, "export", "1", "--roster", sheet)
    assert results(course)["4101"]["score"] == FULL + 5 + 2.5
    assert float(*download.marks((out / "upload.csv").read_bytes())) == 19.6
    assert "Well argued." in (out / "feedback/4101.html").read_text()
    # The button graded with follow-through marks, as only our grader does.
    assert results(course)["bmarsh"]["score"] == FULL - 2
