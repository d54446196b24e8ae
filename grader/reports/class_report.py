"""The instructor's page."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from grader.reports import summary
from grader.reports.feedback import page_name
from grader.reports.pages import render
from grader.reports.wording import STATUSES
from grader.results import Change, ClassResult, StudentResult


def class_report(
    results: ClassResult, strays: Sequence[str], changes: Sequence[Change], set_aside: Sequence[str]
) -> str:
    students = sorted(results.students, key=lambda s: (s.name or s.id).casefold())
    scored = [student for student in students if student.score is not None]
    scores = [student.score for student in students if student.score is not None]
    by_urgency = sorted(students, key=lambda student: list(STATUSES).index(student.status))
    by_id = {student.id: student for student in students}
    return render(
        "report.html",
        title=results.title or results.lesson,
        students=students,
        statuses=Counter(student.status for student in students),
        scored=len(scored),
        out_of=max((student.max_score for student in scored), default=0),
        median=median(scores) if scores else None,
        tenths=summary.tenths(scored),
        rates=[summary.rate(item, scored) for item in results.items],
        mistakes=summary.named_mistakes(results.items, scored),
        unrecognised=summary.unrecognised(results.items, scored),
        flagged=[student for student in by_urgency if student.is_flagged],
        holds=summary.holds(results.items, scored),
        unmarked=[student for student in scored if _has_answer_to_mark(student)],
        missing=[student for student in students if student.status == "missing"],
        strays=strays,
        changes=[(by_id[c.student], c) for c in reversed(changes) if c.student in by_id],
        set_aside=set_aside,
        page_name=page_name,
        namesakes={name for name, n in Counter(s.name for s in students).items() if n > 1},
    )


def _has_answer_to_mark(student: StudentResult) -> bool:
    return any(e.score is None and e.outcome != "held" for e in student.exercises.values())
