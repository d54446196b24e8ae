"""Grade one class in every way: python -m benchmarks.against_nbgrader [LESSON ...]

`logitlab grade` is timed on the whole class. The slower ways are timed on the same few students
and scaled up, with their start-up counted once. Every way has to give the same scores.
"""

import argparse
from collections.abc import Mapping
from pathlib import Path

from nbgrader.api import Gradebook

from benchmarks.timing import copy_with, new_course, notebooks_for, seconds
from grader.exercises.folder import Course

_STOCK_CONFIG = """c = get_config()
c.CourseDirectory.course_id = "logitlab"
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "notebooks"
"""


def scores(course: Path, lesson: str) -> dict[tuple[str, str], float]:
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        return {
            (submission.student.id, grade.name): grade.score
            for submission in book.assignment_submissions(lesson)
            for grade in submission.notebooks[0].grades
        }


def compare(course: Path, lesson: str, notebooks: Mapping[str, bytes], sample: int) -> str:
    ours = copy_with(course, "ours", lesson, notebooks)
    grade = f"logitlab grade {lesson}"
    nbgrader = f"nbgrader autograde {lesson} && nbgrader generate_feedback {lesson}"
    default, expected = seconds(grade, ours), scores(ours, lesson)

    chosen = list(notebooks.items())[:sample]

    def scaled(command: str, stock: bool = False, processes: int = 1) -> float:
        copies = [
            copy_with(course, f"copy{n}", lesson, dict(chosen[n::processes]))
            for n in range(processes)
        ]
        for copy in copies if stock else ():
            (copy / "nbgrader_config.py").write_text(_STOCK_CONFIG)
        taken = seconds(command, *copies)
        found = {key: score for copy in copies for key, score in scores(copy, lesson).items()}
        wanted = {key: score for key, score in expected.items() if key[0] in dict(chosen)}
        assert found == wanted, f"{command}: {found.items() ^ wanted.items()}"
        # A second run finds everything graded, so it is all start-up.
        start_up = seconds(command, *copies)
        return start_up + (taken - start_up) * len(notebooks) / len(chosen)

    stock = scaled(nbgrader, stock=True)
    ratios = (
        stock / default,
        scaled(nbgrader, stock=True, processes=2) / default,
        stock / scaled(f"{grade} --figures"),
        stock / scaled(nbgrader),
    )
    cells = [lesson, f"{default:.1f} s", f"{stock:.0f} s", *(f"{ratio:.1f}×" for ratio in ratios)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*")
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--sample", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Lesson | `grade` | Stock | Against stock | Against two | `--figures` | Configured |")
    print("|---" * 7 + "|")
    with new_course() as root:
        course = Course(root)
        for lesson in map(course.resolve, options.lessons or course.lesson_ids()):
            notebooks = notebooks_for(root, lesson, options.students, options.seed)
            print(compare(root, lesson, notebooks, options.sample), flush=True)


if __name__ == "__main__":
    main()
