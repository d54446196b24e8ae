"""What is stored about one student's work on one lesson, beside nbgrader's own rows."""

from dataclasses import dataclass, field

from grader.gradebook.fingerprints import Seen
from grader.results import StudentResult


@dataclass(frozen=True)
class Entry:
    """A result as graded, before manual marks, and what it was worked out from.

    `files`, `lesson` and `method` are fingerprints. `origin` is the student's name in the
    download, which was read from `source` and made by `system`. `received` are the notes made on
    reading it. `answers` is what the formgrader shows, by `cell_key`. If a later hand-in could
    not be read, this is still the earlier one's result, and `unread` is the cause.
    """

    result: StudentResult
    files: str = ""
    lesson: str = ""
    method: str = ""
    source: str = ""
    system: str = ""
    origin: str = ""
    received: tuple[str, ...] = ()
    answers: dict[str, Seen] = field(default_factory=dict)
    unread: str = ""

    def seen(self, key: str) -> Seen:
        return self.answers.get(key) or Seen(files=self.files)
