"""Tell whether an answer is still the one that a marker saw."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from grader.exercises.folder import grading_of, source_of
from grader.intake.assignment import Assignment
from grader.intake.notebook import Cell
from grader.results import ExerciseResult

_BLANK = "blank"


@dataclass(frozen=True)
class Seen:
    """An answer as the formgrader showed it. Whatever is not known is empty.

    `answer` has a fingerprint for each of its cells, and `files` one for the whole hand-in.
    """

    answer: str = ""
    outcome: str = ""
    files: str = ""

    @property
    def is_attempt(self) -> bool:
        return self.answer not in ("", _BLANK)

    def is_same(self, other: "Seen") -> bool:
        mine, theirs = set(self.answer.split()), set(other.answer.split())
        if self.files and self.files == other.files:
            # An edit to the lesson may change how many of the same cells a test covers.
            return mine <= theirs or theirs <= mine
        # The same text with another outcome leans on something else that the student changed.
        outcomes = {self.outcome, other.outcome} - {""}
        return bool(mine) and mine == theirs and len(outcomes) < 2


def cell_key(notebook: str, cell: str) -> str:
    return f"{notebook}/{cell}"


def fingerprints(
    assignment: Assignment,
    autograded: Mapping[str, bytes],
    exercises: Mapping[str, ExerciseResult],
    files: str,
) -> dict[str, Seen]:
    """For each cell that takes a score or a comment, by `cell_key`."""
    found = {}
    for template in assignment.templates:
        given = {original.cell.text for original in template.originals}
        cells = list(_cells(autograded.get(f"{template.name}.ipynb", b""), given))
        by_id, answer = dict(cells), set[str]()
        for original in (each for each in template.originals if each.is_answer):
            found[cell_key(template.name, original.id)] = Seen(
                by_id.get(original.id, ""), "", files
            )
        for scored in (each for each in assignment.scored if each.notebook == template.name):
            result = exercises.get(scored.item.name)
            if scored.is_task:
                answer = {digest for _, digest in cells}  # It may be answered anywhere.
            elif scored.answer_ids:  # Otherwise this is one more test of the answer above.
                answer = {by_id[id] for id in scored.answer_ids if id in by_id}
                if result and result.answer and len(scored.answer_ids) == 1:
                    answer.add(_digest(result.answer))  # It may share another answer's cell.
            seen = Seen(" ".join(sorted(answer)), result.outcome if result else "", files)
            for id in (scored.grade_id, *scored.answer_ids):
                found[cell_key(template.name, id)] = seen
    return found


def _cells(notebook: bytes, given: set[str]) -> Iterator[tuple[str, str]]:
    """The grade id and the fingerprint of each cell. The instructor's own text counts as blank."""
    try:
        nodes = json.loads(notebook)["cells"]
    except ValueError:
        return
    for node in nodes:
        text = Cell(node["cell_type"], source_of(node)).text
        digest = _digest(text, node.get("attachments")) if text not in given else _BLANK
        yield grading_of(node).get("grade_id", ""), digest


def _digest(text: str, attachments: Any = None) -> str:
    content = json.dumps([text, attachments or None], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]
