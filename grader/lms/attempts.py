"""Turn all that one student uploaded into the one attempt that counts."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from grader.errors import Unreadable
from grader.intake.handins import File, Handin
from grader.lms.model import Upload


def may_be_notebook(name: str) -> bool:
    return ".ipynb" in name.lower() or name.lower().endswith((".zip", ".json"))


def latest_attempt(student: str, uploads: Sequence[Upload]) -> tuple[Handin, str]:
    """The hand-in and its origin. A later attempt with only a PDF or a comment is passed over."""
    attempts: dict[str, list[Upload]] = defaultdict(list)
    for upload in sorted(uploads, key=lambda upload: upload.submitted or datetime.min):
        attempts[upload.attempt].append(upload)
    ordered = list(attempts.values())
    worked = [attempt for attempt in ordered if any(map(_is_work, attempt))]
    chosen = (worked or [a for a in ordered if any(u.file for u in a)] or ordered)[-1]
    files = tuple(upload.file for upload in chosen if upload.file)

    notes: tuple[str, ...] = ()
    if not files:
        notes = ("the submission had no file attached",)
    elif len(worked) > 1 and not all(attempt[0].submitted for attempt in worked):
        files = (File(files[0].name, _refuse_unordered),)
    elif chosen is not ordered[-1]:
        notes = ("the latest attempt held no notebook, so an earlier one was graded",)
    elif len(ordered) > 1:
        notes = (f"the latest of {len(ordered)} attempts was graded",)
    main = max(chosen, key=_is_work)
    late = any(upload.late for upload in chosen)
    return Handin(student, files, main.name, main.submitted, late, notes), main.origin


def _is_work(upload: Upload) -> bool:
    return upload.file is not None and may_be_notebook(upload.file.name)


def _refuse_unordered() -> bytes:
    raise Unreadable("is one of several attempts whose dates cannot be read; keep only the latest")
