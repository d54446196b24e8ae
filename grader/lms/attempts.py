"""Turn all that one student uploaded into the one attempt that counts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

from grader.intake.handins import File, Handin
from grader.intake.unpacking import may_be_work, unpack
from grader.lms.model import Upload
from grader.lms.text import listing


def latest_attempt(student: str, uploads: Sequence[Upload]) -> tuple[Handin, str]:
    """The hand-in and its origin: the latest attempt that may hold a notebook.

    One that cannot be opened still counts, so that an older mark never goes up in its place.
    Data and modules come along from every attempt, each in its latest version.
    """
    uploads = sorted(uploads, key=lambda upload: upload.submitted or datetime.min)
    attempts: dict[str, list[Upload]] = defaultdict(list)
    for upload in uploads:
        attempts[upload.attempt].append(upload)
    if len(attempts) == 1:
        return _handin(student, uploads)

    work = [upload for upload in uploads if upload.file and may_be_work(upload.file)]
    last = (work or [upload for upload in uploads if upload.file] or uploads)[-1]
    handin, origin = _handin(student, attempts[last.attempt])
    if len({u.attempt for u in work}) > 1 and not all(u.submitted for u in work):
        why = "is one of several attempts whose dates cannot be read; keep only the latest"
        return replace(handin, files=(File.refused(handin.files[0].name, why),)), origin

    beside = {u.file.name: u for u in uploads if u.file and u not in work}
    added = {name: upload for name, upload in beside.items() if upload.attempt != last.attempt}
    notes = [f"the latest of {len(attempts)} attempts was graded"]
    if last.attempt != uploads[-1].attempt:
        notes = ["the latest attempt held no notebook, so an earlier one was graded"]
    elif unpack(handin.files).refused:
        notes = [f"only the latest of {len(attempts)} attempts counts, and not all of it opens"]
    if added:
        names = [f"{name} ({upload.attempt})" for name, upload in added.items()]
        notes.append(f"taken from other attempts: {listing(names)}")
    if times := [u.submitted for u in added.values() if u.submitted and _completes(u, handin)]:
        handin = replace(handin, submitted=max(times), undated=True)
    files = {file.name: file for file in handin.files}
    files |= {name: upload.file for name, upload in added.items() if upload.file}
    if not files:
        return handin, origin
    return replace(handin, files=tuple(files.values()), notes=tuple(notes)), origin


def _handin(student: str, attempt: Sequence[Upload]) -> tuple[Handin, str]:
    files = tuple(upload.file for upload in attempt if upload.file)
    main = max(attempt, key=lambda u: u.file is not None and ".ipynb" in u.file.name.lower())
    late = any(upload.late for upload in attempt)
    notes = () if files else ("the submission had no file attached",)
    return Handin(student, files, main.name, main.submitted, late, notes), main.origin


def _completes(upload: Upload, handin: Handin) -> bool:
    """Whether this is new code that the work imports, through which answers could come late."""
    if not (upload.file and upload.submitted and handin.submitted):
        return False
    if upload.submitted <= handin.submitted:
        return False
    before = unpack(handin.files).files.values()
    modules = [
        re.escape(PurePosixPath(name).stem)
        for name, raw in unpack([upload.file]).files.items()
        if name.endswith(".py") and raw not in before
    ]
    used = rf"(?:import|from|%run) (?:[\w., ]{{0,80}}[., ])?(?:{'|'.join(modules)})\b"
    return bool(modules) and any(re.search(used.encode(errors="replace"), raw) for raw in before)
