"""From a file's bytes to a notebook's cells as JSON, or to the reason that it has none."""

import json
import re
import threading
from typing import Any

from grader import limits
from grader.errors import Unreadable

_CONFLICT = re.compile(r"^<{7}( .*)?\r?$", re.MULTILINE)
_OPENING = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*+[\[{]")
_NOTEBOOK_KEY = re.compile(rb'"nbformat"\s*:|"cells"\s*:\s*\[\s*\{')
# A long list of lines under a key. A quote after a letter always ends a string, so this cannot
# begin inside one.
_LINE = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"(?<=\\[nr]")'
_LINES = re.compile(rb'"(?<=\w")\s*+:\s*+\[\s*+%b(,\s*+)(?:%b\1){50,}+' % (_LINE, _LINE))
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[{,:'))

# Parsed, three bytes of JSON can take seventy. So keys and values are counted first, and files
# are parsed one at a time, which the interpreter's own lock makes no slower.
_PARSING = threading.Lock()


def load(raw: bytes) -> dict[str, Any]:
    """A notebook in format 3 or 4. Raises Unreadable, and only that."""
    with _PARSING:
        return _load(raw)


def raw_cells(raw: bytes) -> list[Any]:
    return _cells(load(raw)) or []


def looks_like_notebook(raw: bytes) -> bool:
    """Whether these bytes are a notebook or the start of one, without parsing them."""
    # Without its zeros, UTF-16 has the same keys.
    return bool(_OPENING.match(raw) and _NOTEBOOK_KEY.search(raw.replace(b"\0", b"")))


def _load(raw: bytes) -> dict[str, Any]:
    try:
        notebook = json.loads(_affordable(raw) if len(raw) > limits.JSON_VALUES else raw)
    except UnicodeDecodeError:
        raise Unreadable(_other_format(raw) or "cannot be decoded: it is not UTF-8 text") from None
    except RecursionError:
        raise Unreadable(f"is nested more than {limits.NESTING} levels deep") from None
    except ValueError as error:
        raise Unreadable(_other_format(raw) or _damage(raw, error)) from None
    _require_shallow(notebook)
    if _cells(notebook) is None:
        raise Unreadable("is JSON, but not a notebook")
    return dict(notebook)


def _cells(notebook: Any) -> list[Any] | None:
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}, *_]}:
            return cells
    return None


def _affordable(raw: bytes) -> str | bytes:
    """The same notebook with long texts in one piece, unless it still has too many values."""
    if not _OPENING.match(raw):
        return raw
    encoding = json.detect_encoding(raw)
    if encoding != "utf-8":
        raw = raw.decode(encoding, "surrogatepass").encode(errors="surrogatepass")
    raw = _LINES.sub(_joined, raw)
    if _count_values(raw) > limits.JSON_VALUES:
        raise Unreadable(
            f"has more than the limit of {limits.JSON_VALUES:,} JSON keys and values; "
            "clear its outputs"
        )
    return raw.decode(errors="surrogatepass")


def _joined(lines: re.Match[bytes]) -> bytes:
    text, gap = lines[0], b'"%b"' % lines[1]
    joined = text.replace(b"n" + gap, b"n").replace(b"r" + gap, b"r")
    # Damage further on is reported by its line in the file.
    return joined + b"\n" * (text.count(b"\n") - joined.count(b"\n"))


def _count_values(raw: bytes) -> int:
    """Each key and value follows a bracket, a comma or a colon that is not inside a string."""
    marks = raw.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    count = in_string = 0
    for start in range(0, len(marks), limits.MB):
        pieces = marks[start : start + limits.MB].split(b'"')
        count += sum(map(len, pieces[in_string::2]))
        in_string = (in_string + len(pieces) - 1) % 2
        if count > limits.JSON_VALUES:
            break
    return count


def _require_shallow(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        level = [
            item
            for container in level
            for item in (container.values() if isinstance(container, dict) else container)
            if isinstance(item, dict | list)
        ]
    if level:
        raise Unreadable(f"is nested more than {limits.NESTING} levels deep")


def has_conflict(text: str) -> bool:
    return bool(_CONFLICT.search(text)) and "\n>>>>>>>" in text


def _other_format(raw: bytes) -> str | None:
    start = raw[:1000].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if not start:
        return "is empty"
    if start.startswith(b"%pdf"):
        return "is a PDF, not a notebook"
    if start.startswith(b"<") and not start.startswith(b"<<<<<<<"):
        return "is an HTML page, not a notebook"
    return None


def _damage(raw: bytes, error: ValueError) -> str:
    text = raw.decode("utf-8-sig", errors="replace").strip()
    if has_conflict(text):
        return "has git conflict markers in it"
    if not text.startswith("{"):
        return "is not a notebook"
    if isinstance(error, json.JSONDecodeError) and text.endswith("}") and error.pos < len(text):
        return f"is truncated or damaged: its JSON breaks at line {error.lineno}"
    return "is truncated: it ends before the notebook does"
