"""The shipped lessons, loaded once for all tests."""

import runpy
from functools import cache
from importlib import import_module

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


def module(id, name):
    """A lesson's own `data` or `plots`."""
    with lesson(id).modules.inside():
        return import_module(f"logitlab_kit.{name}")


def declarations(id):
    with lesson(id).modules.inside():
        return runpy.run_path(str(COURSE.declarations(lesson(id).id)))
