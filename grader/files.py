"""List and fingerprint files, and write them so that they appear whole or not at all."""

import hashlib
import io
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step. A file that already holds `content` is left alone."""
    raw = content.encode("utf-8", "replace") if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == raw:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    # A fixed name, so that the next run reuses what a killed one left behind.
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(raw)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def is_clutter(name: str) -> bool:
    return any(
        part in {"__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"}
        or (part.startswith(".") and part != "..")
        for part in PurePosixPath(name).parts
    )


def files_under(folder: Path) -> list[Path]:
    """Every file below `folder`, without clutter. Links are listed but never followed."""
    found, waiting = list[Path](), [folder] if folder.is_dir() else []
    for each in waiting:
        for path in each.iterdir():
            if not is_clutter(path.name):
                (waiting if path.is_dir() and not path.is_symlink() else found).append(path)
    return sorted(found, key=Path.as_posix)


def digest(*parts: str | bytes) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return whole.hexdigest()


def zipped(files: Mapping[str, bytes], executable: Collection[str] = ()) -> bytes:
    """A zip whose bytes depend on nothing but these files."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, raw in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(member, raw, zipfile.ZIP_DEFLATED)
    return content.getvalue()
