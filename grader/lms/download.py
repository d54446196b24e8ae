"""Sort a download into one hand-in a student."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.errors import Unreadable, UserError
from grader.intake.handins import (
    File,
    Handin,
    archive_files,
    by_student,
    folder_files,
    is_archive_name,
    unique_ids,
    unused_id,
)
from grader.lms.attempts import latest_attempt
from grader.lms.matching import match
from grader.lms.model import Roster, Upload
from grader.lms.systems import SYSTEMS
from grader.lms.text import spellings, squash

_LESSON_NAME = re.compile(r"\b\d\d_[a-z]")
_NO_TIME = "the download did not say when this was handed in"
_NOBODY_FITS = {
    "moodle": "Moodle's numbers change with each assignment, so use this assignment's worksheet",
    "brightspace": "Brightspace is matched by name, so export it with First Name and Last Name",
}


@dataclass(frozen=True)
class Download:
    """`origins` maps a student's id to what `feedback_zip` needs of the download's naming."""

    handins: list[Handin]
    system: str | None = None
    strays: list[str] = field(default_factory=list)
    origins: dict[str, str] = field(default_factory=dict)


def read_download(path: Path, roster: Roster | None = None) -> Download:
    files = _read_files(path)
    inner = _unwrapped(files)
    download = _from_lms(files, roster) or _from_lms(inner, roster)
    if download is None:
        download = Download(by_student(inner if _is_wrapped(files, inner, roster) else files))
    if roster is not None:
        download = with_roster(download, roster)
    if download.system in (None, "canvas"):
        return download
    handins = [
        replace(h, notes=(*h.notes, _NO_TIME), undated=True) if h.files and not h.submitted else h
        for h in download.handins
    ]
    return replace(download, handins=handins)


def _read_files(path: Path) -> list[File]:
    if not path.exists():
        raise UserError(f"{path} does not exist. Give the download's zip, or a folder.")
    try:
        files = folder_files(path) if path.is_dir() else archive_files(path)
    except Unreadable as error:
        raise UserError(f"{path.name} {error}. Give the download's zip, or a folder.") from error
    except OSError as error:
        raise UserError(f"{error.filename} cannot be opened: {error.strerror}.") from error
    if not files:
        raise UserError(f"{path.name} holds no files.")
    return [replace(file, name=_legible(file.name)) for file in files]


def _legible(name: str) -> str:
    # A zip made on a Mac holds UTF-8 names without saying so, and zipfile reads them as cp437.
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


def _unwrapped(files: Sequence[File]) -> list[File]:
    """What lies inside the one folder that holds everything, if there is one."""
    top = files[0].name.partition("/")[0] + "/"
    if not all(file.name.startswith(top) for file in files):
        return []
    return [replace(file, name=file.name.removeprefix(top)) for file in files]


def _is_named_like_work(name: str) -> bool:
    return ".ipynb" in name.lower() or name.lower().endswith(".json") or is_archive_name(name)


def _is_wrapped(files: Sequence[File], inner: Sequence[File], roster: Roster | None) -> bool:
    """Whether a lone folder holds a class, and is not one student's own."""
    top = files[0].name.partition("/")[0]
    students = {
        handin.id: ""
        for handin in by_student(inner)
        if any(_is_named_like_work(file.name) for file in handin.files)
        and not _LESSON_NAME.search(handin.id)
    }
    if roster is not None:
        if match(roster, {top: ""})[top].students:
            return False
        if any(found.students for found in match(roster, students).values()):
            return True
    return len(students) > 1


def _from_lms(files: Sequence[File], roster: Roster | None) -> Download | None:
    readings = {name: system.read_uploads(files, roster) for name, system in SYSTEMS.items()}
    system, uploads = max(readings.items(), key=lambda reading: len(reading[1]))
    placed = {upload.entry for upload in uploads} | {"index.html"}
    rest = [file.name for file in files if file.name not in placed]
    if not uploads or sum(map(_is_named_like_work, rest)) > len(uploads):
        return None
    groups: dict[str, list[Upload]] = defaultdict(list)
    for upload in uploads:
        groups[upload.id].append(upload)
    handins, origins = [], {}
    for owner, id in unique_ids(groups).items():
        handin, origin = latest_attempt(id, groups[owner])
        handins.append(handin)
        if origin:
            origins[handin.id] = origin
    strays = [f"`{name}` is not named for any student, so it was not graded." for name in rest]
    return Download(handins, system, strays, origins)


def with_roster(download: Download, roster: Roster) -> Download:
    if download.system and roster.system and download.system != roster.system:
        raise UserError(
            f"The download is from {download.system.title()}, but {roster.table.path.name} is a "
            f"{roster.system.title()} sheet."
        )
    matches = match(roster, {handin.id: handin.name for handin in download.handins})
    namesakes = Counter(key for student in roster.students for key in spellings(student.name))
    handins = []
    for handin in download.handins:
        found = matches[handin.id]
        if found.students:
            student = found.students[0]
            # Filling the sheet has only this name to go by, so it must stay as telling as it was.
            has_username = download.system == "brightspace" and namesakes[squash(student.name)] > 1
            name = handin.name if found.is_group or has_username else student.name or handin.name
            recorded = max((s.submitted for s in found.students if s.submitted), default=None)
            handin = replace(handin, name=name, submitted=handin.submitted or recorded)
        handins.append(handin)

    placed = {student for found in matches.values() for student in found.students}
    suspects = {student for found in matches.values() for student in found.suspects}
    taken = {handin.id.casefold() for handin in handins}
    unsure = ("some work may be this student's, but its owner has not been settled",)
    handins += [
        Handin(unused_id(s.ids[0], taken), name=s.name, notes=unsure if s in suspects else ())
        for s in roster.students
        if s not in placed
    ]
    strays = [found.problem for found in matches.values() if found.problem]
    if not placed and not suspects:
        advice = _NOBODY_FITS.get(download.system or "", "check that both are for the same class")
        strays.insert(0, f"Nobody in the download is in {roster.table.path.name}: {advice}.")
    return replace(download, handins=handins, strays=strays + download.strays)
