"""Open the archives in a hand-in, within the limits."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from grader import limits
from grader.errors import Unreadable
from grader.intake.handins import File, archive_files


@dataclass
class Contents:
    """A hand-in's files with archives opened, and the reason for each file that was refused."""

    files: dict[str, bytes] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)

    def fingerprint(self) -> str:
        hashes = {name: hashlib.sha256(raw).hexdigest() for name, raw in self.files.items()}
        return hashlib.sha256(ascii((hashes, self.refused)).encode()).hexdigest()


def unpack(files: Iterable[File]) -> Contents:
    contents, room = Contents(), limits.UNPACKED_BYTES
    waiting = [(file.name, file, 0) for file in files]
    for name, file, depth in waiting:
        if len(waiting) > limits.FILES:
            return Contents(refused={"the submission": f"has more than {limits.FILES} files"})
        try:
            raw = file.read()
            room -= len(raw)
            if room < 0:
                most = limits.UNPACKED_BYTES // limits.MB
                return Contents(refused={"the submission": f"unpacks to more than {most} MB"})
            if not raw.startswith(b"PK\x03\x04") or name.endswith((".npz", ".xlsx", ".docx")):
                contents.files[name] = raw
            elif depth == limits.ARCHIVE_DEPTH:
                raise Unreadable(f"is a zip inside {depth} other zips")
            else:
                waiting += [(f"{name}/{each.name}", each, depth + 1) for each in archive_files(raw)]
        except Unreadable as error:
            contents.refused[name] = str(error)
    return contents
