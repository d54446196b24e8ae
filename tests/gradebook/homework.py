"""A tiny assignment, graded by a stand-in that runs no code, and marked as the formgrader would."""

import json
from contextlib import contextmanager

from nbgrader import api

from grader.commands.export import export_class
from grader.commands.grade import grade_class
from grader.commands.request import Request
from grader.exercises.folder import Course
from grader.results import ExerciseResult, StudentResult
from tests.courses import hand_in, write_files

RIGHT, WRONG, ALSO_WRONG = (f"def double(x):\n    return {n} * x" for n in (2, 3, 4))
REMEDY = "The answer imports `seaborn`, which is not installed. Install it and grade again."


def _cell(kind, id, source, points=None, **flags):
    grading = {"grade_id": id, "schema_version": 3, "locked": "solution" not in flags}
    grading |= {
        "grade": points is not None and "task" not in flags,
        "solution": False,
        "task": False,
    }
    grading |= flags | ({} if points is None else {"points": points})
    cell = {"cell_type": kind, "id": id, "metadata": {"nbgrader": grading}, "source": source}
    return cell | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def notebook(double=RIGHT, why="YOUR ANSWER HERE", remarks="It was fun.", *more):
    """Out of 6. `remarks` has no points, and so takes only a comment."""
    cells = [
        _cell("code", "double", double, solution=True),
        _cell("code", "positive", "assert double(1) == 2", 2),
        _cell("code", "negative", "assert double(-1) == -2", 1),
        _cell("markdown", "why", why, 3, solution=True),
        _cell("code", "remarks", f"remarks = {remarks!r}", solution=True),
        *more,
    ]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}


def task():
    return _cell("markdown", "sketch", "Sketch it, anywhere.", 1, task=True)


def solution(*more):
    double = f"### BEGIN SOLUTION\n{RIGHT}\n### END SOLUTION"
    return notebook(double, "Because.", "None.", *more)


class StandIn:
    """Passes the one right answer, and holds it while a library that it imports is absent."""

    method, installed = "stand-in", False

    def __init__(self, assignment, launcher, *_):
        self.assignment, self.launcher = assignment, launcher

    def grade(self, handin, contents):
        most = self.assignment.max_score
        try:
            (raw,) = contents.files.values()
            cells = {cell["id"]: cell["source"] for cell in json.loads(raw)["cells"]}
        except ValueError:
            status, note = ("unreadable", "it is truncated") if handin.files else ("missing", "")
            return StudentResult(handin.id, status, None, most, notes=(note,)), {}
        exercises = {each.item.name: self._judge(each, cells) for each in self.assignment.scored}
        score = sum(each.score or 0 for each in exercises.values())
        result = StudentResult(handin.id, "graded", score, most, exercises=exercises)
        files = {f"{template.name}.ipynb": raw for template in self.assignment.templates}
        return result, files

    def _judge(self, scored, cells):
        answer = "\n\n".join(cells.get(id, "").strip() for id in scored.answer_ids)
        points, code = scored.item.points, cells["double"] + cells.get("helper", "")
        if answer in ("", "YOUR ANSWER HERE") and scored.item.written:
            return ExerciseResult("unattempted", 0.0, points)
        if scored.item.written:
            return ExerciseResult("written", None, points, answer=answer)
        if "seaborn" in code and not self.installed:
            return ExerciseResult("held", None, points, answer=answer, remedy=REMEDY)
        if "2 * x" in code:
            return ExerciseResult("passed", points, points, answer=answer)
        return ExerciseResult("wrong", 0.0, points, answer=answer)


class Homework:
    def __init__(self, folder):
        self.course, self.inbox = Course(folder / "course"), folder / "in"
        self.root, self.book = self.course.root, self.course.root / "gradebook.db"
        self.set(solution())

    def set(self, notebook, name="week"):
        for path in self.course.solutions.glob("hw/*"):
            path.unlink()
        write_files(self.course.solutions / "hw", {f"{name}.ipynb": notebook})

    def grade(self, roster=None, **notebooks):
        request = Request(self.course, "hw", roster)
        return grade_class(request, hand_in(self.inbox, **notebooks), jobs=1)

    def export(self):
        return export_class(Request(self.course, "hw"))

    def ada(self):
        """Her result, as `export` gives it now."""
        return next(each for each in self.export().results.students if each.id == "ada")

    def uploaded(self):
        return ada.score if (ada := self.ada()).status == "graded" else None

    def page(self, name="report"):
        return (self.root / f"results/hw/{name}.html").read_text("utf-8")

    @contextmanager
    def formgrader(self, student="ada"):
        """The student's rows of grades and of comments, by cell."""
        with api.Gradebook(f"sqlite:///{self.book}") as book:
            (page,) = book.find_submission("hw", student).notebooks
            yield ({row.name: row for row in rows} for rows in (page.grades, page.comments))
            book.db.commit()

    def mark(self, cell, score=None, extra_credit=None, student="ada"):
        with self.formgrader(student) as (grades, _):
            grade = grades[cell]
            grade.manual_score, grade.extra_credit = score, extra_credit
            grade.needs_manual_grade = score is None and grade.auto_score is None

    def comment(self, cell, text, student="ada"):
        with self.formgrader(student) as (_, comments):
            comments[cell].manual_comment = text

    def boxes(self, student="ada"):
        """All that stands typed in the formgrader's boxes."""
        with self.formgrader(student) as (grades, comments):
            found = {(n, "score"): row.manual_score for n, row in grades.items()}
            found |= {(n, "extra"): row.extra_credit for n, row in grades.items()}
            found |= {(n, "comment"): row.manual_comment for n, row in comments.items()}
        return {box: value for box, value in found.items() if value is not None}
