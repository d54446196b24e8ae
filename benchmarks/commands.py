"""Time each command on small and large input: python -m benchmarks.commands [LESSON]"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import copy_with, new_course, notebooks_for, peak_megabytes, seconds, submit
from grader.course.made_up import notebook_with
from grader.exercises.folder import Course
from grader.intake.assignment import Assignment

Row = tuple[str, str]


def _single(course: Path, lesson: str) -> Iterator[Row]:
    for command in (
        "--help",
        "init ../second",
        "build",
        "build --check",
        f"handout {lesson}",
        f"handout {lesson} --single-file",
        f"gradescope {lesson}",
    ):
        yield f"`{command}`", f"{seconds(f'logitlab {command}', course):.2f} s"


def _classes(course: Path, lesson: str, seed: int) -> Iterator[Row]:
    grade = f"logitlab grade {lesson}"
    for size in (20, 200, 2000):
        notebooks = notebooks_for(course, lesson, size + 1, seed)
        last = dict([notebooks.popitem()])
        copy = copy_with(course, "copy", lesson, notebooks)
        yield f"`grade`, {size} students", f"{seconds(grade, copy):.1f} s"
        submit(copy, lesson, last)
        yield "again, with one new file", f"{seconds(grade, copy):.1f} s"
        export = f"logitlab export {lesson} --out elsewhere"
        yield "`export`: marks, feedback and report", f"{seconds(export, copy):.1f} s"
    # Reading every process's memory takes time, so it has a run of its own.
    copy = copy_with(course, "copy", lesson, notebooks)
    yield f"peak memory, {size} students", f"{peak_megabytes(grade, copy):.0f} MB"


def _endless(course: Path, id: str) -> Iterator[Row]:
    """One student, so that the other cores cannot hide the wait."""
    assignment = Assignment(Course(course), id)
    lesson = assignment.lesson
    assert lesson
    right = {name: lesson.reference(name) for name in lesson.exercises}
    functions = [name for name, each in lesson.exercises.items() if each.kind == "code"]
    for count in (0, 1, 3):
        answers = right | dict.fromkeys(functions[:count], "while True:\n    pass")
        notebook = json.dumps(notebook_with(assignment, answers)).encode()
        taken = seconds(f"logitlab grade {id}", copy_with(course, "copy", id, {"aquill": notebook}))
        yield f"one student, with endless loops in {count} exercises", f"{taken:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lesson", nargs="?", default="03")
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    with new_course() as course:
        lesson = Course(course).resolve(options.lesson)
        for rows in (
            _single(course, lesson),
            _endless(course, lesson),
            _classes(course, lesson, options.seed),
        ):
            for label, figure in rows:
                print(f"| {label} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
