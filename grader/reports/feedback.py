"""One student's page."""

from grader.intake.handins import safe_id
from grader.reports.pages import render
from grader.reports.wording import tone
from grader.results import ClassResult, StudentResult


def page_name(student: StudentResult) -> str:
    return f"{safe_id(student.id)}.html"


def feedback_page(results: ClassResult, student: StudentResult) -> str:
    answers = [
        (item, student.exercises[item.name])
        for item in results.items
        if item.name in student.exercises and student.score is not None
    ]
    return render(
        "feedback.html",
        title=results.title or results.lesson,
        student=student,
        answers=answers,
        waiting=sum(tone(result) == "waiting" for _, result in answers),
    )
