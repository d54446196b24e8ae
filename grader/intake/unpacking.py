"""Open the archives in a hand-in, within the limits."""

import bz2
import gzip
import hashlib
import io
import lzma
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader import limits
from grader.errors import Unreadable
from grader.intake.handins import File, archive_files, is_archive_name, require_plain
from grader.intake.tars import is_tar, tar_files
from grader.notebook_json import looks_like_notebook

_ZIP = b"PK\x03\x04"
_COMPRESSED: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_UNSUPPORTED = {b"Rar!\x1a\x07": "RAR", b"7z\xbc\xaf": "7z", b"\x28\xb5\x2f\xfd": "Zstandard"}


@dataclass
class Contents:
    """A hand-in's files with archives opened, and the reason for each file that was refused."""

    files: dict[str, bytes] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)

    def fingerprint(self) -> str:
        hashes = {name: hashlib.sha256(raw).hexdigest() for name, raw in self.files.items()}
        return hashlib.sha256(ascii((hashes, self.refused)).encode()).hexdigest()


class _TooLarge(Exception):
    """The whole submission is refused, and not only the file in hand."""


@dataclass
class _Allowance:
    room: int = limits.UNPACKED_BYTES

    def spend(self, raw: bytes) -> bytes:
        self.room -= len(raw)
        if self.room < 0:
            raise _TooLarge(f"unpacks to more than {limits.UNPACKED_BYTES // limits.MB} MB")
        return raw


def unpack(files: Iterable[File]) -> Contents:
    # Two allowances, so that a compressed tar and the files in it do not count twice.
    contents, for_files, for_streams = Contents(), _Allowance(), _Allowance()
    waiting = [(file.name, file, 0) for file in files]
    for name, file, depth in waiting:
        try:
            if len(waiting) > limits.FILES:
                raise _TooLarge(f"has more than {limits.FILES} files")
            raw = for_files.spend(file.read())
            members = _members(name, raw, for_streams)
            if members is None:
                contents.files[name] = raw
            elif depth == limits.ARCHIVE_DEPTH:
                raise Unreadable(f"is an archive inside {depth} other zips or tars")
            else:
                waiting += [(f"{name}/{each.name}", each, depth + 1) for each in members]
        except Unreadable as error:
            contents.refused[name] = str(error)
        except _TooLarge as error:
            return Contents(refused={"the submission": str(error)})
    return contents


def may_be_work(file: File) -> bool:
    """Whether this holds a notebook, whole or damaged, or cannot be opened to tell."""
    contents = unpack([file])
    return bool(contents.refused) or any(_is_notebook(*each) for each in contents.files.items())


def _is_notebook(name: str, raw: bytes) -> bool:
    return name.lower().endswith(".ipynb") or looks_like_notebook(raw)


def _members(name: str, raw: bytes, allowance: _Allowance) -> list[File] | None:
    """None for a file that is to be kept as it is."""
    if is_tar(raw):
        return tar_files(raw)
    if raw.startswith(_ZIP):
        return None if name.endswith((".npz", ".xlsx", ".docx")) else archive_files(raw)
    for mark, opener in _COMPRESSED.items():
        if raw.startswith(mark):
            return _inside(name, _decompressed(opener(io.BytesIO(raw)), allowance))
    for mark, kind in _UNSUPPORTED.items():
        if raw.startswith(mark):
            raise Unreadable(f"is a {kind} archive, which cannot be opened; use a zip")
    if is_archive_name(name) and not looks_like_notebook(raw):
        raise Unreadable("is not a readable archive: it is empty, damaged or misnamed")
    return None


def _decompressed(stream: io.BufferedIOBase, allowance: _Allowance) -> bytes:
    content = io.BytesIO()
    try:
        while block := stream.read(limits.MB):
            content.write(allowance.spend(block))
    # An xz header can ask for gigabytes to work in.
    except (OSError, EOFError, zlib.error, lzma.LZMAError, MemoryError) as error:
        raise Unreadable(f"cannot be unpacked ({str(error) or 'out of memory'})") from error
    return content.getvalue()


def _inside(name: str, raw: bytes) -> list[File] | None:
    """What a compressed file held. Data stays compressed, as the notebook expects to find it."""
    if is_tar(raw):
        return tar_files(raw)
    require_plain(0, len(raw))
    inner = PurePosixPath(name).stem
    is_packed = raw.startswith((_ZIP, *_COMPRESSED, *_UNSUPPORTED)) or is_archive_name(inner)
    return [File(inner, lambda: raw)] if is_packed or _is_notebook(inner, raw) else None
