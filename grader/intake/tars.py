"""The members of a tar, with the same refusals as a zip's. Nothing is unpacked to disk."""

import io
import re
import stat
import tarfile
from functools import partial
from pathlib import PurePosixPath

from grader import limits
from grader.errors import Unreadable
from grader.files import is_clutter
from grader.intake.handins import File, require_inside, require_plain

# tarfile believes its headers, and can be made to spend any time and memory on them.
_HEADER_FIELDS = 100
_ENDLESS_NUMBER = re.compile(rb"(?<!\d)\d{200}")


class _Headers(io.BytesIO):
    """A tar of which only so much may be read. Listing it seeks past the files themselves."""

    room = limits.TAR_HEADER_BYTES

    def read(self, size: int | None = -1, /) -> bytes:
        block = super().read(size)
        self.room -= len(block)
        if self.room < 0 or _ENDLESS_NUMBER.search(block):
            raise tarfile.TarError("its list of files is too long")
        return block


def is_tar(raw: bytes) -> bool:
    return raw.startswith((b"ustar\0", b"ustar  \0"), 257)


def tar_files(raw: bytes) -> list[File]:
    files = []
    try:
        with tarfile.open(fileobj=_Headers(raw), mode="r:", errors="replace") as archive:
            for info in archive:
                if len(info.pax_headers) > _HEADER_FIELDS or info.size < 0:
                    raise tarfile.TarError("a header is damaged")
                name = PurePosixPath(info.name.replace("\\", "/")).as_posix()
                if not info.isdir() and not is_clutter(name):
                    files.append(File(name, partial(_read_member, raw, info)))
    except (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError) as error:
        raise Unreadable(f"is not a readable tar ({error})") from error
    return files


def _read_member(raw: bytes, info: tarfile.TarInfo) -> bytes:
    require_inside(info.name)
    is_link, is_plain = info.issym() or info.islnk(), info.isreg() and not info.issparse()
    require_plain(stat.S_IFLNK if is_link else 0 if is_plain else stat.S_IFCHR, info.size)
    return raw[info.offset_data : info.offset_data + info.size]
