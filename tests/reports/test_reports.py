import csv
import json
import re
from dataclasses import replace
from datetime import datetime

import pytest

from grader.errors import UserError
from grader.reports import feedback_page, write_reports
from grader.results import Change, ClassResult, ExerciseResult, Item, StudentResult
from tests.browser import page  # noqa: F401
from tests.reports.invented import invented_class

# ruff: noqa: F811

ITEMS = (Item("log_loss", 4, "From products to sums"),)
NOON = datetime(2027, 3, 1, 12)
SCRIPT = "`</title></pre>\"'><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>`"


def student(name, outcome="wrong", score=0, **more):
    answer = ExerciseResult(outcome, score, 4, **more)
    return StudentResult(name.lower(), "graded", score, 4, name, exercises={"log_loss": answer})


def lesson(*students):
    return ClassResult("03_likelihood", "Likelihood", ITEMS, students)


def text_of(html):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]+>", " ", html, flags=re.DOTALL).split())


def sections(folder):
    html = (folder / "report.html").read_text("utf-8")
    return {k: text_of(v) for k, v in re.findall(r'(?s)<section id="(\w+)">(.*?)</section>', html)}


def test_grades_keep_text_as_text_and_no_score_blank(tmp_path):
    missing = StudentResult("=1+1", "missing", None, 4, "@Bö", notes=("-nothing",))
    write_reports(lesson(student("Quill, Jr."), missing), tmp_path)
    with (tmp_path / "grades.csv").open(encoding="utf-8-sig", newline="") as sheet:
        assert list(csv.reader(sheet)) == [
            ["id", "name", "status", "score", "max_score", "late_penalty", "log_loss", "notes"],
            ["quill, jr.", "Quill, Jr.", "graded", "0", "4", "", "0", ""],
            ["'=1+1", "'@Bö", "missing", "", "4", "", "", "'-nothing"],
        ]


def test_results_json(tmp_path):
    ada = student("Ada", mistake="sum-not-mean", message="Divide.", answer="x", behaviour="y")
    ada = replace(ada, submitted=datetime(2027, 3, 1, 21, 14))
    write_reports(lesson(ada, StudentResult("bo", "missing", None, 4)), tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    ada, bo = results["students"]
    assert (results["lesson"], bo["score"], bo["status"]) == ("03_likelihood", None, "missing")
    assert ada["submitted"] == "2027-03-01T21:14:00"
    assert ada["exercises"]["log_loss"]["mistake"] == "sum-not-mean"
    assert not {"answer", "behaviour"} & ada["exercises"]["log_loss"].keys()


def test_pages_of_students_who_are_gone_are_removed(tmp_path):
    write_reports(lesson(student("Ada"), student("../Bo")), tmp_path)
    assert len(list(tmp_path.glob("feedback/*.html"))) == 2
    write_reports(lesson(student("Ada")), tmp_path)
    assert [path.name for path in tmp_path.glob("feedback/*")] == ["ada.html"]
    write_reports(lesson(), tmp_path)
    assert not list(tmp_path.glob("feedback/*"))


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(UserError, match=r"Cannot write .*out"):
        write_reports(lesson(student("Ada")), tmp_path / "out")


def test_feedback_explains_and_keeps_the_instructors_notes_private():
    shown = {"example": "got -0.58", "answer": "return total", "comment": "Nearly there."}
    ada = student("Ada", score=3, message="Use `np.mean`.", behaviour="PRIVATE", **shown)
    ada = replace(ada, score=2.6, late_penalty=0.4, notes=("a day late",), attention=("PRIVATE",))
    html = feedback_page(lesson(ada), ada)
    assert "<code>np.mean</code>" in html
    assert "PRIVATE" not in html
    for words in (*shown.values(), "2.6 out of 4", "Late penalty −0.4", "A day late.", "to sums"):
        assert words in text_of(html)


@pytest.mark.parametrize("status", ["missing", "unreadable", "grader_fault"])
def test_feedback_without_a_score_shows_no_number(status):
    ada = replace(student("Ada"), status=status, score=None, notes=("this is the cause",))
    text = text_of(feedback_page(lesson(ada), ada))
    assert "This is the cause." in text
    assert not re.search(r"\d", text)


def test_the_report_counts_and_groups(tmp_path):
    results = lesson(
        student("Ada", "passed", 4),
        student("Bo", mistake="ones-only"),
        student("Cy", mistake="sum-not-mean"),
        student("Dee", mistake="sum-not-mean"),
        student("Eli", behaviour="a", answer="return 0 * y"),
        student("Fen", behaviour="a", answer="return 0"),
        student("Gus", behaviour="b", answer="return 1"),
        replace(student("Hana", "passed", 4), attention=("look at this",)),
        StudentResult("ivo", "unreadable", None, 4, notes=("it is a PDF",)),
    )
    write_reports(results, tmp_path, ["A stray."], [Change(NOON, "bo", "A change.")], ["A mark."])
    html = (tmp_path / "report.html").read_text("utf-8")
    part = sections(tmp_path)
    assert "log_loss 25% 1 / 4" in part["exercises"]
    assert "0% to 10%: 6 students" in html and "90% to 100%: 2 students" in html
    assert re.search("2 students.*sum not mean.*Cy · Dee 1 student.*ones only", part["mistakes"])
    assert "2 students log_loss return 0 Eli · Fen 1 student log_loss" in part["unrecognised"]
    assert re.search("ivo Unreadable It is a PDF. Hana Look at this.*A stray", part["attention"])
    assert "1 Mar 12:00 Bo : A change." in part["changes"]
    assert "A mark." in part["aside"]


def test_holds_are_grouped_by_remedy_and_count_as_waiting(tmp_path):
    def held(name, remedy, score=None, **more):
        one = student(name, "held", score, remedy=remedy, message=f"{name}'s cause.", **more)
        return replace(one, status="needs_marking", score=score or 0)

    results = lesson(
        held("Ada", "Add the file."),
        held("Bo", "Install it.", answer="import seaborn", saved_check="✓ passes", example="line"),
        held("Cy", "Install it."),
        held("Dee", "Install it.", 4, marked_by_hand=True),
        student("Eli", mistake="ones-only"),
    )
    write_reports(results, tmp_path)
    part = sections(tmp_path)
    assert re.search(
        "2 students Held Install it. Bo : log_loss Bo&#39;s cause. line import seaborn Their saved "
        "check showed ✓ passes .* Cy : .* 1 student Held Add the file. Ada",
        part["attention"],
    )
    assert not re.search("Dee|Answers to mark|Nothing", part["attention"])
    assert "log_loss 50% 2 / 4" in part["exercises"]
    assert "unrecognised" not in part

    bo, dee = (text_of(feedback_page(results, results.students[at])) for at in (1, 3))
    assert "a person will look at it" in bo and "Bo&#39;s cause. Your code import seaborn" in bo
    assert not re.search("Reread|Install it|Not right", bo)
    assert "Marked by hand" in dee and "will look" not in dee


def test_script_is_shown_and_never_run(page, tmp_path):
    fields = dict.fromkeys(("message", "example", "answer", "comment"), SCRIPT)
    ada = replace(student(SCRIPT, **fields), id="a#d%a", notes=(SCRIPT,), attention=(SCRIPT,))
    held = student("zed", "held", None, remedy=SCRIPT, saved_check=SCRIPT, **fields)
    results = replace(lesson(ada, replace(held, score=0)), title=SCRIPT)
    write_reports(results, tmp_path, [SCRIPT], [Change(NOON, "zed", SCRIPT)], [SCRIPT])
    for path, times in (("feedback/a#d%a.html", 7), ("report.html", 16)):
        page.goto((tmp_path / path).as_uri())
        assert page.evaluate("window.ran") is None
        assert page.locator("script, img").count() == 0
        assert page.inner_text("body").count("<script>window.ran = 1</script>") == times
    page.click("#students a")
    page.wait_for_selector("text=Your answers")

    # The policy is a second line of defence: it must stop script that escaping missed.
    html = (tmp_path / "report.html").read_text("utf-8")
    (tmp_path / "missed.html").write_text(html.replace("<main>", SCRIPT), "utf-8")
    page.goto((tmp_path / "missed.html").as_uri())
    assert (page.locator("script").count(), page.evaluate("window.ran")) == (1, None)


def test_pages_fit_a_phone_and_load_nothing_else(page, tmp_path):
    write_reports(invented_class(), tmp_path, ["x" * 200])
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 340, "height": 700})
    addresses = [(tmp_path / name).as_uri() for name in ("report.html", "feedback/4101.html")]
    for address in addresses:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert requests == addresses
