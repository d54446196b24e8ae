"""Read a submitted notebook, keeping only what a student can have typed."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from grader import limits
from grader.errors import Unreadable
from grader.kit.cells import Statement, statements
from grader.kit.folding import unfolded
from grader.kit.saved import Saved, execution_count, read_saved
from grader.notebook_json import has_conflict, raw_cells

_PICTURES = ("image/png", "image/jpeg")


@dataclass(frozen=True)
class Cell:
    """`ids` are all the names that the cell goes by. They are clues, never proof.

    `count` is the cell's number in the student's session.
    """

    kind: str
    source: str
    ids: frozenset[str] = frozenset()
    attachments: dict[str, dict[str, str]] = field(default_factory=dict)
    count: int | None = None

    @cached_property
    def text(self) -> str:
        """The source without the white space that editors add and remove."""
        return "\n".join(line.rstrip() for line in self.source.strip().split("\n"))

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        return statements(self.source) if self.kind == "code" else ()

    @property
    def syntax_error(self) -> str:
        return next((each.error for each in self.statements if each.error), "")


def read_notebook(raw: bytes) -> list[Cell]:
    """Raises Unreadable, and only that."""
    return cells_of(raw_cells(raw))


def read_work(raw: bytes) -> tuple[list[Cell], Saved]:
    """The cells, and what their saved outputs show."""
    items = raw_cells(raw)
    return cells_of(items), read_saved(item for item in items if isinstance(item, dict))


def cells_of(items: list[Any]) -> list[Cell]:
    if len(items) > limits.CELLS:
        raise Unreadable(f"has more than the limit of {limits.CELLS} cells")
    cells = [_cell(item) for item in items if isinstance(item, dict)]
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > limits.SOURCE_BYTES:
        raise Unreadable(
            f"has more than the limit of {limits.SOURCE_BYTES // limits.MB} MB of code"
        )
    if any(cell.kind == "code" and has_conflict(cell.source) for cell in cells):
        raise Unreadable("has git conflict markers in it")
    return cells


def _cell(item: dict[str, Any]) -> Cell:
    metadata = _mapping(item.get("metadata"))
    ids = (item.get("id"), metadata.get("id"), _mapping(metadata.get("nbgrader")).get("grade_id"))
    kind = item.get("cell_type")
    source = re.sub(r"\r\n?", "\n", _joined(item.get("source", item.get("input"))))
    return Cell(
        "markdown" if kind in ("markdown", "heading") else "raw" if kind == "raw" else "code",
        unfolded(source),
        frozenset(id for id in ids if isinstance(id, str)),
        {
            name: pictures
            for name, bundle in _mapping(item.get("attachments")).items()
            if (pictures := _pictures(_mapping(bundle)))
        },
        execution_count(item),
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
