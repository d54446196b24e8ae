"""Prove the checks: python -m benchmarks.checks [LESSON ...] [--secrets N]

Every mutant of a reference answer must fail the visible check unless it is in equivalent.toml,
and every right form must earn full marks whatever the secret.
"""

import argparse
import signal
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.mutants import mutants
from grader.exercises.folder import Course
from grader.exercises.lesson import Lesson
from grader.exercises.recording import record, record_with_hidden, try_spelling
from grader.kit import limits
from grader.kit.judge import judge
from grader.kit.spec import Spec


class _Endless(BaseException):
    pass


_EQUIVALENT = tomllib.loads(Path(__file__).with_name("equivalent.toml").read_text("utf-8"))


def _stop(number: int, frame: object) -> None:
    raise _Endless


def passes(lesson: Lesson, spec: Spec, spelling: str) -> bool:
    signal.signal(signal.SIGPROF, _stop)
    signal.setitimer(signal.ITIMER_PROF, limits.ANSWER_SECONDS)
    try:
        report = try_spelling(lesson, spec.name, spelling, spec.cases)
    except (Exception, _Endless):
        return False
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return judge(spec, report).outcome == "passed"


def mutation(lesson: Lesson, name: str) -> Iterator[tuple[str, str]]:
    """For each mutant: caught, equivalent or SURVIVED, and a line about it."""
    reasons = dict(_EQUIVALENT.get(lesson.id, {}).get(name, {}))
    for label, spelling in mutants(lesson.reference(name)).items():
        if not passes(lesson, record(lesson, name), spelling):
            yield "caught", label
        elif label in reasons:
            yield "equivalent", f"{label}: {reasons.pop(label)}"
        else:
            yield "SURVIVED", label
    yield from (("STALE", f"{label} is declared equivalent but is not") for label in reasons)


def fairness(lesson: Lesson, name: str, secrets: int) -> Iterator[tuple[str, str]]:
    for secret in range(secrets):
        spec = record_with_hidden(lesson, name, f"benchmark {secret}")
        for spelling in lesson.exercises[name].also:
            verdict = "right form passed" if passes(lesson, spec, spelling) else "REFUSED"
            yield verdict, f"secret {secret}: {spelling!r}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*")
    parser.add_argument("--secrets", type=int, default=200)
    options = parser.parse_args()
    course, tally = Course.shipped(), Counter[str]()
    for id in map(course.resolve, options.lessons or course.lesson_ids()):
        lesson = Lesson(course, id)
        for name in lesson.exercises:
            for verdict, line in [
                *mutation(lesson, name),
                *fairness(lesson, name, options.secrets),
            ]:
                tally[verdict] += 1
                if verdict not in ("caught", "right form passed"):
                    print(f"{verdict:<10} {id} {name}: {line}", flush=True)
    differing = tally["caught"] + tally["SURVIVED"]
    print(f"Caught {tally['caught']} of {differing} mutants that differ", end="; ")
    print(f"{tally['equivalent']} more are equivalent.")
    print(f"Right forms: {tally['right form passed']} passed and {tally['REFUSED']} were refused.")
    return int(any(verdict.isupper() for verdict in tally))


if __name__ == "__main__":
    sys.exit(main())
