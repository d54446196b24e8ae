"""Pack the grader and one lesson as a Gradescope autograder."""

from importlib.metadata import requires
from pathlib import Path

from grader.course.build import released_files
from grader.course.handout import target
from grader.course.proof import Proofs
from grader.exercises.folder import PACKAGE, Course
from grader.files import write_whole, zipped
from grader.intake.handins import folder_files

_SETUP = """#!/usr/bin/env bash
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
venv=$source/../venv
umask 022
# The system's own Python, since student code runs as a user who must be able to read it.
for python in /usr/bin/python3 /usr/bin/python3.11 none; do
    "$python" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
done
if [ "$python" = none ]; then
    python=/usr/bin/python3
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || python=/usr/bin/python3.11
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y "$(basename "$python")-venv" libseccomp2
fi
"$python" -m venv "$venv"
"$venv/bin/python" -m pip install -r "$source/requirements.txt"
"$venv/bin/python" -c 'import matplotlib.figure'
"$venv/bin/python" -m compileall -q "$source/grader"
"""
_RUN = """#!/usr/bin/env bash
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
chmod 700 "$root/source" "$root/results" "$root/submission"
cd "$root/source"
exec "$root/venv/bin/python" -m grader.commands.gradescope "$root" "$(cat lesson)"
"""


def write_autograder(course: Course, lesson: str, out: Path | None) -> Path:
    course.declarations(lesson)  # Refuses a lesson that has lost them.
    Proofs(course).require(lesson, released_files(course, lesson))
    # Other lessons supply functions, and help to recognise a wrong file.
    files = {
        f"course/exercises/{file.name}": file.read() for file in folder_files(course.exercises)
    }
    for id in course.lesson_ids():
        files |= {f"course/solutions/{id}/{n}": raw for n, raw in course.lesson_files(id).items()}
    for file in folder_files(PACKAGE):
        if not file.name.startswith("bundled/"):
            files[f"grader/{file.name}"] = file.read()
    needed = [line for line in requires("logitlab") or () if "extra ==" not in line]
    texts = {"setup.sh": _SETUP, "run_autograder": _RUN, "requirements.txt": "\n".join(needed)}
    texts |= {"lesson": lesson, "course/.secret": course.secret()}
    files |= {name: text.encode() for name, text in texts.items()}
    path = target(course.root / "gradescope", f"{lesson}_autograder.zip", out)
    write_whole(path, zipped(files, executable=("setup.sh", "run_autograder")))
    return path
