"""The shipped lessons, loaded once for all tests."""

from functools import cache

from grader.exercises.folder import Course
from grader.exercises.lesson import Lesson

COURSE = Course.shipped()
LESSON_IDS = COURSE.lesson_ids()


@cache
def lesson(id):
    return Lesson(COURSE, COURSE.resolve(id))


def references(id):
    """A lesson's reference answers, and those supplied to it, by name."""
    found, namespace = lesson(id), {}
    exec(found.standalone([*found.answer_names, *found.supplied]), namespace)
    return namespace
