"""From a file's bytes to a notebook's cells as JSON, or to the reason that it has none."""

import json
import re
from typing import Any

from grader import limits
from grader.errors import Unreadable

_CONFLICT = re.compile(r"^<{7}( .*)?\r?$", re.MULTILINE)


def raw_cells(raw: bytes) -> list[Any]:
    """The cells of a notebook in format 3 or 4. Raises Unreadable, and only that."""
    try:
        notebook = json.loads(raw)
    except UnicodeDecodeError:
        raise Unreadable(_other_format(raw) or "cannot be decoded: it is not UTF-8 text") from None
    except RecursionError:
        raise Unreadable(f"is nested more than {limits.NESTING} levels deep") from None
    except ValueError as error:
        raise Unreadable(_other_format(raw) or _damage(raw, error)) from None
    _require_shallow(notebook)
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}, *_]}:
            return cells
    raise Unreadable("is JSON, but not a notebook")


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
