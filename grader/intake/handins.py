"""What each student handed in, as files that are read only when needed."""

import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PureWindowsPath

from grader import limits
from grader.errors import Unreadable
from grader.files import files_under, is_clutter

# zipfile reports damage, encryption and unknown compression in all of these ways.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_ARCHIVE = r"\.(zip|rar|7z|tgz|tbz2?|txz|tar|(tar\.)?(gz|bz2|xz|zst))"
_DOCUMENT = r"\.(ipynb|json|txt|zip|html?|pdf|py)"
_EXTENSIONS = re.compile(rf"({_DOCUMENT})*({_DOCUMENT}|{_ARCHIVE})$", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    """`name` is a relative path with forward slashes. `read` may raise `Unreadable`."""

    name: str
    read: Callable[[], bytes]

    @classmethod
    def refused(cls, name: str, reason: str) -> "File":
        def read() -> bytes:
            raise Unreadable(reason)

        return cls(name, read)


@dataclass(frozen=True)
class Handin:
    """One student's work. Without files, the student is `missing`.

    `submitted` has no time zone where the source gives none; the course's zone then applies.
    `late` is an LMS's own flag, for downloads that carry no time. `undated` is work from a system
    that should have given a time, and did not; or that came in parts, the last at `submitted`.
    """

    id: str
    files: tuple[File, ...] = ()
    name: str = ""
    submitted: datetime | None = None
    late: bool = False
    notes: tuple[str, ...] = ()
    undated: bool = False


def safe_id(text: str) -> str:
    """An id that can name a folder anywhere, and that the formgrader can show unescaped."""
    text = unicodedata.normalize("NFC", text)
    text = re.sub(r'[<>"/\\:*?|\x00-\x1f\ud800-\udfff]', "_", text).strip()
    return re.sub(r"^\.", "_", text.encode()[:120].decode(errors="ignore")) or "_"


def unused_id(text: str, taken: set[str]) -> str:
    """A safe id that differs from those `taken` by more than its case, and then joins them."""
    student = safe_id(text)
    while student.casefold() in taken:
        student += "_"
    taken.add(student.casefold())
    return student


def unique_ids(owners: Iterable[str]) -> dict[str, str]:
    """Ids that need no change go first, so that an altered one can never take their place."""
    taken: set[str] = set()
    in_order = sorted(owners, key=lambda owner: (safe_id(owner) != owner, owner))
    return {owner: unused_id(owner, taken) for owner in in_order}


def is_archive_name(name: str) -> bool:
    return bool(re.search(rf"{_ARCHIVE}$", name, re.IGNORECASE))


def archive_files(source: Path | bytes) -> list[File]:
    """The members of a zip, without clutter. Nothing is unpacked to disk."""
    try:
        archive = zipfile.ZipFile(source if isinstance(source, Path) else io.BytesIO(source))
    except _ZIP_ERRORS as error:
        raise Unreadable(f"is not a readable zip ({error})") from error
    members = [(info.filename.replace("\\", "/"), info) for info in archive.infolist()]
    return [
        File(name, partial(_read_member, archive, info))
        for name, info in members
        if not name.endswith("/") and not is_clutter(name)
    ]


def folder_files(folder: Path) -> list[File]:
    """Every file below `folder`, without clutter. Links are listed but never followed."""
    names = [path.relative_to(folder).as_posix() for path in files_under(folder)]
    return [File(name, partial(_read_path, folder / name)) for name in names]


def by_student(files: Iterable[File]) -> list[Handin]:
    """Group `<student>.ipynb` and `<student>/...` files."""
    groups: dict[str, list[File]] = defaultdict(list)
    for file in files:
        owner, _, rest = file.name.partition("/")
        groups[owner if rest else _EXTENSIONS.sub("", owner)].append(
            replace(file, name=rest or owner)
        )
    return [Handin(id, tuple(groups[owner])) for owner, id in unique_ids(groups).items()]


def from_submitted(folder: Path, student: str) -> Handin:
    """One `submitted/<student>/<lesson>` folder, with the time that nbgrader collected it."""
    from nbgrader.utils import parse_utc

    if folder.is_symlink() or folder.parent.is_symlink():
        return Handin(safe_id(student), (File.refused(folder.name, "is a link"),))
    files = {file.name: file for file in folder_files(folder)}
    stamp = files.get("timestamp.txt")
    handin = Handin(safe_id(student), tuple(files.values()))
    if stamp is None:
        return handin
    try:
        moment = parse_utc(stamp.read().decode("utf-8-sig").strip())
    except (Unreadable, ValueError, OverflowError):
        return replace(handin, notes=("timestamp.txt does not hold a date, so it was ignored",))
    return replace(handin, submitted=moment.replace(tzinfo=UTC))


def require_inside(name: str) -> None:
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts:
        raise Unreadable("has a path that leaves the archive")


def require_plain(mode: int, size: int) -> None:
    if stat.S_ISLNK(mode):
        raise Unreadable("is a link")
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG):
        raise Unreadable("is not an ordinary file")
    if size > limits.FILE_BYTES:
        raise Unreadable(f"is larger than the limit of {limits.FILE_BYTES // limits.MB} MB")


def _read_path(path: Path) -> bytes:
    try:
        status = path.lstat()
        require_plain(status.st_mode, status.st_size)
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(f"cannot be opened ({error.strerror})") from error


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    require_inside(info.filename)
    require_plain(info.external_attr >> 16, info.file_size)
    # zipfile bounds what one read unpacks only for these two methods.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("is compressed in an unusual way; zip it again with default settings")
    try:
        with archive.open(info) as member:
            return member.read(info.file_size + 1)
    except _ZIP_ERRORS as error:
        raise Unreadable(f"cannot be unpacked ({error})") from error
