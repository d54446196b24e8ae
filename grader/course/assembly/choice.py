"""Find the exercises that an instructor names."""

from collections.abc import Sequence
from difflib import get_close_matches

from grader.errors import UserError
from grader.exercises.folder import Course
from grader.exercises.lesson import Lesson


class Catalogue:
    """The course's lessons, in its order, and which of them has each exercise."""

    def __init__(self, course: Course) -> None:
        self.course = course
        ids = filter(course.find_declarations, course.lesson_ids())
        self.lessons = {id: Lesson(course, id) for id in ids}

    def homes(self, name: str) -> list[Lesson]:
        """A homework's copy counts only when no original is left."""
        found = [lesson for lesson in self.lessons.values() if name in lesson.answer_names]
        return [lesson for lesson in found if not lesson.is_assembled] or found

    def choose(self, requests: Sequence[str]) -> dict[str, Lesson]:
        """Each request is `name` or `LESSON:name`. The result is in the course's order."""
        chosen: dict[str, Lesson] = {}
        for name, lesson in map(self._find, requests):
            if chosen.setdefault(name, lesson) is not lesson:
                raise UserError(
                    f"One notebook cannot hold `{name}` from both {chosen[name].id} "
                    f"and {lesson.id}."
                )
        return {
            name: lesson
            for lesson in self.lessons.values()
            for name in lesson.answer_names
            if chosen.get(name) is lesson
        }

    def _find(self, request: str) -> tuple[str, Lesson]:
        where, _, name = request.strip(", ").rpartition(":")
        among, homes = list(self.lessons.values()), self.homes(name)
        if where:
            where = self.course.resolve(where)
            among = [lesson for lesson in among if lesson.id == where]
            homes = [lesson for lesson in among if name in lesson.answer_names]
        if len(homes) > 1:
            options = " or ".join(f"{lesson.id}:{name}" for lesson in homes)
            raise UserError(f"More than one lesson has `{name}`. Write {options}.")
        if not homes:
            known = dict.fromkeys(each for lesson in among for each in lesson.answer_names)
            near = " or ".join(f"`{each}`" for each in get_close_matches(name.lower(), known))
            advice = f"Did you mean {near}?" if near else "Give the name in its `check(...)`."
            raise UserError(f"{where or 'The course'} has no autograded `{name}`. {advice}")
        return name, homes[0]
