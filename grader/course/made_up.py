"""Invented students and their notebooks, for the demo, the tests and the benchmarks."""

import copy
import itertools
import json
import random
from collections.abc import Iterator, Mapping
from typing import Any

from grader.exercises.folder import grading_of
from grader.exercises.lesson import Lesson, is_show
from grader.intake.assignment import Assignment

_FIRST = "Ada Bo Cy Dee Eli Fay Gus Hal Ivy Jo Kit Lou Max Nell Oz Pia Quin Rex Sol Tam Zoë"
_LAST = "Quill Inkwell Blotter Vellum Nib Foolscap Margin Ledger Folio Serif"


def notebook_with(assignment: Assignment, answers: Mapping[str, str]) -> dict[str, Any]:
    """The released lesson with these spellings filled in, and outputs stored as after Run All."""
    lesson, (template,) = assignment.lesson, assignment.templates
    assert lesson
    cells = []
    for original, solved in zip(template.originals, lesson.cells, strict=True):
        cell = json.loads(json.dumps(original.node))
        if original.id in answers:
            answer = answers[original.id]
            is_code = original.cell.kind == "code"
            cell["source"] = lesson.answer_cell(original.id, answer) if is_code else answer
        if answers and is_show(solved):
            cell["outputs"] = solved["outputs"]
        cells.append(cell)
    metadata = copy.deepcopy(template.metadata)
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def made_up_class(assignment: Assignment, size: int, seed: int = 0) -> dict[str, bytes]:
    """Distinct notebooks by name, with a realistic mix of right, wrong and blank answers."""
    assert assignment.lesson
    rng, notebooks = random.Random(seed), {}
    for name in itertools.islice(_names(), size):
        notebook = notebook_with(assignment, _answers(assignment.lesson, rng))
        answer = next(cell for cell in notebook["cells"] if grading_of(cell).get("solution"))
        answer["source"] = f"# {name}\n{answer['source']}"
        notebooks[name] = json.dumps(notebook, indent=1).encode()
    return notebooks


def _names() -> Iterator[str]:
    first, last = _FIRST.split(), _LAST.split()
    for number in itertools.count():
        generation = number // (len(first) * len(last)) or ""
        yield f"{first[number % len(first)]} {last[number % len(last)]}{generation}"


def _answers(lesson: Lesson, rng: random.Random) -> dict[str, str]:
    skill, names = rng.betavariate(7, 2), lesson.answer_names
    finished = len(names) if rng.random() < 0.8 else rng.randrange(len(names))
    answers = {}
    for name in names[:finished]:
        exercise, reference, luck = lesson.exercises[name], lesson.reference(name), rng.random()
        if rng.random() < skill:
            answers[name] = reference if luck < 0.5 else rng.choice(exercise.also)
        elif luck < 0.75:
            # Some mistakes are far commoner than others.
            weights = [1 / rank**1.5 for rank in range(1, len(exercise.mistakes) + 1)]
            answers[name] = rng.choice(rng.choices(exercise.mistakes, weights)[0].spellings)
        elif luck < 0.85 and exercise.kind == "derivation":
            answers[name] = f"1 - 2 * ({reference})"
        elif luck < 0.85 and exercise.kind == "code":
            answers[name] = "return result"
    return answers
