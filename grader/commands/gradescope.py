"""What Gradescope runs: grade the one submission there, and write its results.json."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from grader.errors import GraderFault
from grader.exercises.folder import Course
from grader.files import write_whole
from grader.intake.handins import Handin, folder_files
from grader.results import ExerciseResult, StudentResult
from grader.sandbox.availability import launcher_for
from grader.startup import skip_slow_import


def run(root: Path, lesson: str) -> None:
    with closing(launcher_for("sandbox or user")) as launcher:
        from grader.intake.assignment import Assignment
        from grader.intake.unpacking import unpack
        from grader.scoring.submission import Grader

        assignment = Assignment(Course(root / "source/course"), lesson)
        handin = Handin("student", tuple(folder_files(root / "submission")))
        result, _ = Grader(assignment, launcher, [root]).grade(handin, unpack(handin.files))
    if result.status == "grader_fault":
        # Gradescope reports a run without results as its own failure, not as the student's zero.
        raise GraderFault("; ".join(result.attention))
    written = {each.item.name for each in assignment.scored if each.item.written}
    write_whole(root / "results/results.json", json.dumps(_results(result, written), indent=1))


def _results(result: StudentResult, written: set[str]) -> dict[str, Any]:
    heading = ["Nothing was graded. Put this right and submit again:"] * (result.score is None)
    if result.is_held:
        heading = ["This score is not final. Ask your instructor to look at the held answers."]
    return {
        # The format has no way to say "no score", so the status is given beside the 0.
        "score": result.score or 0,
        "extra_data": {"status": result.status},
        "output": "\n".join([*heading, *result.notes]),
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": [
            _test(name, each) for name, each in result.exercises.items() if name not in written
        ],
    }


def _test(name: str, result: ExerciseResult) -> dict[str, Any]:
    output = "\n\n".join(filter(None, [result.example, result.message, result.remedy]))
    marks = {"score": result.score or 0.0, "max_score": result.max_score}
    name += " (held for a person)" * (result.outcome == "held")
    return {"name": name, **marks, "output": output, "output_format": "text"}


if __name__ == "__main__":
    skip_slow_import()
    run(Path(sys.argv[1]), sys.argv[2])
