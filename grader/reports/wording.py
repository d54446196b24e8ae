"""How numbers, outcomes and messages read on a page."""

import re

from markupsafe import Markup, escape

from grader.results import ExerciseResult

STATUSES = {
    "grader_fault": "Grader fault",
    "unreadable": "Unreadable",
    "needs_marking": "Awaiting a mark",
    "missing": "Missing",
    "graded": "Graded",
}
_OUTCOMES = {
    "passed": "Correct",
    "wrong": "Not right yet",
    "unattempted": "Not attempted",
    "crashed": "Raised an error",
    "timed_out": "Took too long",
    "written": "Marked",
}


def points(value: float | None) -> str:
    return "" if value is None else f"{round(value, 2) + 0:.10g}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def verdict(result: ExerciseResult) -> str:
    if result.score is None:
        return STATUSES["needs_marking"]
    if result.marked_by_hand and result.outcome != "written":
        return "Marked by hand"
    return _OUTCOMES.get(result.outcome, result.outcome)


def tone(result: ExerciseResult) -> str:
    """The colour that an answer is shown in."""
    if result.score is None:
        return "waiting"
    if result.score >= result.max_score and (result.score or result.outcome == "passed"):
        return "full"
    return "blank" if result.outcome == "unattempted" and not result.score else "short"


def prose(text: str) -> Markup:
    """Escaped text, with whatever stands in backticks shown as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def sentence(text: str) -> Markup:
    """Notes are fragments. One that starts with a file's name keeps its case."""
    if re.match(r"[a-z]+ ", text):
        text = text[0].upper() + text[1:]
    return prose(text if text.endswith((".", "?", "!")) else f"{text}.")
