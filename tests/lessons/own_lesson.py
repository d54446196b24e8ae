"""An instructor's own lesson, with one exercise named `answer`."""

import textwrap

from grader.exercises.folder import Course
from grader.exercises.lesson import Lesson
from tests.courses import code, write_files


def own_lesson(folder, declaration, reference, signature=None, prompt=""):
    """`declaration` is source such as `Question(digits=2)`, less the fields that all kinds have."""
    region = "### BEGIN SOLUTION\n{}\n### END SOLUTION"
    source = region.format(reference if signature else f"answer = {reference}")
    if signature:
        source = f"def answer({signature}):\n{textwrap.indent(source, '    ')}"
    cells = [
        code("import numpy as np"),
        {"cell_type": "markdown", "metadata": {}, "source": prompt},
        code(source) | {"metadata": {"nbgrader": {"grade_id": "answer", "solution": True}}},
        code("") | {"metadata": {"nbgrader": {"grade_id": "answer-check", "grade": True}}},
    ]
    kind, _, fields = declaration.partition("(")
    common = "dict(name='answer', hints=[], mistakes=[], also=[])"
    module = "import numpy as np\nfrom grader.exercises.declare import *\n"
    module += f"EXERCISES = [{kind}(**{common} | dict({fields})]"
    files = {"solutions/own/own.ipynb": {"cells": cells}}
    write_files(folder, files | {"exercises/lesson_own.py": module.encode()})
    return Lesson(Course(folder), "own")
