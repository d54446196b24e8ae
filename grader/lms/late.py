"""Take the late penalty off each total."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from grader.exercises.naming import lessons_named
from grader.lms.course_file import Policy, read_course_file
from grader.lms.model import label
from grader.lms.text import index, listing, resembles, spellings, squash, suggestion
from grader.results import ClassResult, StudentResult
from grader.settings import fault

_TABLES = ("extensions", "days_late", "submitted")


def apply_late_policy(course_toml: Path, results: ClassResult) -> ClassResult:
    """`results` must hold the totals before any penalty. With no students, this only checks."""
    lessons = read_course_file(course_toml).lessons
    key = _section_for(results.lesson, list(lessons), course_toml.parent / "solutions")
    if key is None or not results.students:
        return results
    policy, where = lessons[key], f"lessons.{key}"
    unknown: list[tuple[str, str, Any]] = []
    for table in _TABLES:
        placed, rest = _by_id(getattr(policy, table), results.students, f"{where}.{table}")
        policy = _with_table(policy, table, placed)
        unknown += [(table, name, value) for name, value in rest.items()]
    for id in policy.extensions.keys() & policy.days_late.keys():
        raise fault(
            f"{where}.days_late",
            f"would override the extension of {id!r}. Keep the days alone, or give the time "
            f"under `[{where}.submitted]` instead.",
        )
    students = (_apply_warily(policy, where, student, unknown) for student in results.students)
    return replace(results, students=tuple(students))


def _section_for(lesson: str, keys: list[str], solutions: Path) -> str | None:
    known = sorted({lesson, *(path.name for path in solutions.glob("*"))})
    named = {key: lessons_named(key, known) for key in keys}
    found = [key for key in keys if lesson in named[key]]
    if len(found) > 1:
        raise fault(f"lessons.{found[1]}", f"is the same lesson as `lessons.{found[0]}`.")
    # A misspelt lesson would otherwise waive every penalty without a word.
    for key in found or (keys if solutions.is_dir() else []):
        if not named[key] or (len(named[key]) > 1 and not key.isdecimal()):
            raise fault(f"lessons.{key}", f"is not a lesson.{suggestion(key, known)}")
    return next(iter(found), None)


def _with_table(policy: Policy, table: str, entries: Any) -> Policy:
    return replace(policy, **{table: entries})


def _by_id(
    entries: Mapping[str, Any], students: Sequence[StudentResult], where: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The entries by student id, and those that may be for someone who has yet to hand in."""
    # Only a roster lists students of whom the download has no trace.
    is_whole_class = any(s.status == "missing" and not s.submitted for s in students)
    by_id = index(students, lambda student: [student.id.casefold()])
    by_name = index(students, lambda student: spellings(student.name))
    resolved: dict[str, Any] = {}
    unknown = {}
    for key, value in entries.items():
        found = by_id.get(key.casefold()) or by_name.get(squash(key))
        if not found and not is_whole_class:
            unknown[key] = value
            continue
        if not found:
            known = (text for student in students for text in (student.id, student.name))
            hint = suggestion(key, known) or " Use an id or a name from the roster or download."
            raise fault(where, f"names {key!r}, who is not in this class.{hint}")
        if len(found) > 1:
            ids = listing([student.id for student in found])
            raise fault(where, f"names {key!r}, who could be any of {ids}. Use the id.")
        if found[0].id in resolved:
            raise fault(where, f"names {label(found[0].id, found[0].name)} twice.")
        resolved[found[0].id] = value
    return resolved, unknown


def _apply_warily(
    policy: Policy, where: str, student: StudentResult, unknown: Sequence[tuple[str, str, Any]]
) -> StudentResult:
    """List a student whom an entry for nobody would help. Hold one whose name it is close to."""
    result = _apply(policy, where, student)
    for table, name, value in unknown:
        if result.score is None or student.id in getattr(policy, table):
            continue
        theirs = _apply(_with_table(policy, table, {student.id: value}), where, student).score or 0
        doubt = f"`[{where}.{table}]` in course.toml names {name!r}, who has handed in nothing."
        if theirs != result.score and _may_mean(name, student):
            advice = f'If that is this student, write "{student.id}". If not, grade with --roster.'
            return _hold(student, f"{doubt} {advice}")
        if theirs > result.score:
            advice = "If it was meant for this late work, correct it."
            result = replace(result, attention=(*result.attention, f"{doubt} {advice}"))
    return result


def _may_mean(typed: str, student: StudentResult) -> bool:
    """Numbered ids all look alike, so any digits must be the student's own, in some order."""
    digits = sorted(re.findall(r"\d", typed))
    return any(
        (resembles(typed, known) or resembles(known, typed))
        and digits in ([], sorted(re.findall(r"\d", known)))
        for known in (student.id, student.name)
        if squash(known)
    )


def _apply(policy: Policy, where: str, student: StudentResult) -> StudentResult:
    per_day = policy.points_per_day or policy.percent_per_day / 100 * student.max_score
    if student.score is None or not per_day:
        return student
    due = _local(policy.extensions.get(student.id, policy.due), policy)
    deadline = "the extended deadline" if student.id in policy.extensions else "the deadline"
    submitted = policy.submitted.get(student.id, student.submitted)
    if student.id in policy.days_late:
        days, when = policy.days_late[student.id], ""
    elif submitted:
        submitted = _local(submitted, policy)
        days = _days_late(submitted, due, policy.grace_minutes)
        when = f" (on {_shown(submitted)}; {deadline} was {_shown(due)})"
        if days and student.undated and student.id not in policy.submitted:
            return _hold(student, _ask_for_time(policy, where, student))
    elif student.late or student.undated:
        return _hold(student, _ask_for_time(policy, where, student))
    else:
        return student
    if not days:
        return replace(student, late=False)
    penalty = min(round(days * per_day, 4), max(student.score, 0))
    note = (
        f"handed in {days} day{'s' * (days != 1)} late{when}, "
        f"which cost {round(penalty, 2):g} of {student.max_score:g} points"
    )
    score = round(student.score - penalty, 6)
    return replace(
        student, score=score, late=True, late_penalty=penalty, notes=(*student.notes, note)
    )


def _ask_for_time(policy: Policy, where: str, student: StudentResult) -> str:
    if student.submitted:
        cause = (
            "A module that the notebook imports came in a later attempt, past the deadline. Give"
        )
    elif student.late:
        cause = "Canvas marks this late but does not say by how much. Give"
    else:
        cause = "The submission time is unknown. Grade again with Moodle's worksheet, or give"
    what, table, value = "days", "days_late", "1"
    if student.id in policy.extensions:
        what, table, value = "time", "submitted", '"2027-03-02 08:30"'
    line = f'"{student.id}" = {value}'
    return f"{cause} the {what} under `[{where}.{table}]` in course.toml, such as `{line}`."


def _hold(student: StudentResult, reason: str) -> StudentResult:
    return replace(
        student,
        status="needs_marking",
        notes=(*student.notes, "any late penalty has yet to be decided"),
        attention=(*student.attention, reason),
    )


def _local(moment: datetime, policy: Policy) -> datetime:
    """To the minute, so that 23:59:30 meets a deadline of 23:59 in every system."""
    moment = moment.astimezone(policy.zone) if moment.tzinfo else moment.replace(tzinfo=policy.zone)
    return moment.replace(second=0, microsecond=0)


def _days_late(submitted: datetime, due: datetime, grace_minutes: float) -> int:
    if submitted.timestamp() - due.timestamp() <= 60 * grace_minutes:
        return 0
    # Times in one zone subtract by the wall clock, so a day is a day when the clocks change too.
    return max(1, math.ceil((submitted - due) / timedelta(days=1)))


def _shown(moment: datetime) -> str:
    return f"{moment.day} {moment:%B at %H:%M}"
