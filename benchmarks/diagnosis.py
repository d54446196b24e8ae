"""What the check says to each wrong answer of a set, and how long it takes.

`python -m benchmarks.diagnosis SET` prints the messages, to be judged against the slips. The sets
in `wrong_answers/` were written by models that had seen only the students' lessons.
"""

import json
import linecache
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

from grader.exercises.folder import Course
from grader.exercises.lesson import Lesson
from grader.exercises.recording import record
from grader.kit.judge import Verdict, judge
from grader.kit.observe import observe, quiet
from grader.kit.tutor.diagnosis import diagnose

SETS = Path(__file__).with_name("wrong_answers")


@cache
def _above(lesson: Lesson, name: str) -> dict[str, Any]:
    """The notebook's names just above an answer, with all else right."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    with lesson.modules.inside(), quiet():
        exec(lesson.standalone(lesson.supplied), namespace)
        for statement in lesson.program:
            if name in statement.binds:
                break
            with suppress(ImportError):  # The earlier answers are there already.
                exec(statement.source, namespace)
    return namespace


def checked(lesson: Lesson, name: str, cell: str) -> tuple[Verdict, float]:
    """The verdict on this cell, and the seconds that the check took."""
    spec, namespace, file = record(lesson, name), dict(_above(lesson, name)), f"<{hash(cell)}>"
    linecache.cache[file] = len(cell), None, cell.splitlines(keepends=True), file
    try:
        with quiet():
            exec(compile(cell, file, "exec"), namespace)
    except Exception as error:
        return Verdict("crashed", message=f"The cell itself raises {error!r}."), 0.0
    began = time.perf_counter()
    report = observe(namespace, name, spec.kind, spec.cases)
    verdict = diagnose(spec, namespace, report, judge(spec, report), cell)
    return verdict, time.perf_counter() - began


def verdicts(name: str) -> Iterator[tuple[dict[str, Any], Verdict, float]]:
    lesson = cache(lambda id: Lesson(Course.shipped(), id))
    for item in json.loads((SETS / f"{name}.json").read_bytes()):
        yield item, *checked(lesson(item["lesson"]), item["exercise"], item["code"])


def main() -> None:
    times = []
    for number, (item, verdict, seconds) in enumerate(verdicts(sys.argv[1])):
        times.append(seconds)
        print(f"## {number}. {item['exercise']}: {item['slip']}\n{item['code'].rstrip()}")
        print(f"=> {verdict.outcome}, line {verdict.line}, {seconds:.2f} s: {verdict.message}\n")
    slow = sum(seconds > 1 for seconds in times)
    print(f"Median {median(times):.2f} s, longest {max(times):.2f} s, {slow} over 1 s.")


if __name__ == "__main__":
    main()
