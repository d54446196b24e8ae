"""What is stored about one student's work on one lesson, beside nbgrader's own rows."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from grader.results import ExerciseResult, StudentResult


@dataclass(frozen=True)
class Entry:
    """A result as graded, before manual marks, and what it was worked out from.

    `files`, `lesson` and `method` are fingerprints. `origin` is the student's name in the
    download, which was read from `source` and made by `system`. `received` are the notes made on
    reading it. `answers` has a fingerprint of each answer as last graded, and `rewritten` names
    those that a resubmission has ever changed.
    """

    result: StudentResult
    files: str = ""
    lesson: str = ""
    method: str = ""
    source: str = ""
    system: str = ""
    origin: str = ""
    received: tuple[str, ...] = ()
    answers: dict[str, str] = field(default_factory=dict)
    rewritten: tuple[str, ...] = ()

    def following(self, old: "Entry | None") -> "Entry":
        """This entry, with what has to be remembered of the one that it replaces."""
        answers = {
            name: hashlib.sha256(ascii((each.answer, each.outcome)).encode()).hexdigest()[:12]
            for name, each in self.result.exercises.items()
        }
        new = replace(self, answers=answers or (old.answers if old else {}))
        rewritten = {*new.rewritten_since(old), *(old.rewritten if old else ())}
        return replace(new, rewritten=tuple(sorted(rewritten)))

    def rewritten_since(self, old: "Entry | None") -> set[str]:
        if old is None or old.files == self.files:
            return set()
        return {name for name, now in self.answers.items() if old.answers.get(name, now) != now}


def dumps(entry: Entry) -> str:
    return json.dumps(
        entry, default=lambda x: x.isoformat() if isinstance(x, datetime) else vars(x)
    )


def loads(text: str) -> Entry:
    def tuples(data: dict[str, Any]) -> dict[str, Any]:
        return {key: tuple(x) if isinstance(x, list) else x for key, x in data.items()}

    entry = tuples(json.loads(text))
    result = tuples(entry["result"])
    result["exercises"] = {k: ExerciseResult(**tuples(x)) for k, x in result["exercises"].items()}
    result["submitted"] = result["submitted"] and datetime.fromisoformat(result["submitted"])
    entry["result"] = StudentResult(**result)
    return Entry(**entry)
