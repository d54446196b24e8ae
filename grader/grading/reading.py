"""Read a submitted notebook, keeping only what a student can have typed."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from grader.errors import Unreadable
from grader.grading import limits
from grader.kit.cells import Statement, statements

KIT_CELL_MARK = "# @title Run this first: the lesson's checks, data and figures"
_CONFLICT = re.compile(r"^<{7}( .*)?\r?$", re.MULTILINE)
_PICTURES = ("image/png", "image/jpeg")


@dataclass(frozen=True)
class Cell:
    """`ids` are all the names that the cell goes by. They are clues, never proof."""

    kind: str
    source: str
    ids: frozenset[str] = frozenset()
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)

    @cached_property
    def text(self) -> str:
        """The source without the white space that editors add and remove."""
        return "\n".join(line.rstrip() for line in self.source.strip().split("\n"))

    @cached_property
    def _parsed(self) -> list[Statement] | SyntaxError:
        try:
            return statements(self.source) if self.kind == "code" else []
        except SyntaxError as error:
            return error

    @property
    def statements(self) -> list[Statement]:
        return [] if isinstance(self._parsed, SyntaxError) else self._parsed

    @property
    def syntax_error(self) -> str:
        error = self._parsed
        return f"{error.msg}, line {error.lineno or 1}" if isinstance(error, SyntaxError) else ""


def read_notebook(raw: bytes) -> list[Cell]:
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
            return cells_of(cells)
    raise Unreadable("is JSON, but not a notebook")


def cells_of(items: list[Any]) -> list[Cell]:
    if len(items) > limits.CELLS:
        raise Unreadable(f"has more than the limit of {limits.CELLS} cells")
    cells = [_cell(item) for item in items if isinstance(item, dict)]
    cells = [cell for cell in cells if not cell.source.startswith(KIT_CELL_MARK)]
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > limits.SOURCE_BYTES:
        raise Unreadable(
            f"has more than the limit of {limits.SOURCE_BYTES // limits.MB} MB of code"
        )
    if any(cell.kind == "code" and _has_conflict(cell.source) for cell in cells):
        raise Unreadable("has git conflict markers in it")
    return cells


def _cell(item: dict[str, Any]) -> Cell:
    metadata = _mapping(item.get("metadata"))
    ids = (item.get("id"), metadata.get("id"), _mapping(metadata.get("nbgrader")).get("grade_id"))
    kind = item.get("cell_type")
    return Cell(
        "markdown" if kind in ("markdown", "heading") else "raw" if kind == "raw" else "code",
        re.sub(r"\r\n?", "\n", _joined(item.get("source", item.get("input")))),
        frozenset(id for id in ids if isinstance(id, str)),
        {
            name: pictures
            for name, bundle in _mapping(item.get("attachments")).items()
            if (pictures := _pictures(_mapping(bundle)))
        },
    )


def _pictures(bundle: dict[str, Any]) -> dict[str, str]:
    found = {kind: _joined(bundle[kind]) for kind in _PICTURES if kind in bundle}
    return {kind: re.sub(r"[^A-Za-z0-9+/=]", "", data) for kind, data in found.items()}


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _joined(value: Any) -> str:
    lines = value if isinstance(value, list) else [value]
    return (
        "".join(line for line in lines if isinstance(line, str)).encode(errors="replace").decode()
    )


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


def _has_conflict(text: str) -> bool:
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
    if _has_conflict(text):
        return "has git conflict markers in it"
    if not text.startswith("{"):
        return "is not a notebook"
    if isinstance(error, json.JSONDecodeError) and text.endswith("}") and error.pos < len(text):
        return f"is truncated or damaged: its JSON breaks at line {error.lineno}"
    return "is truncated: it ends before the notebook does"
