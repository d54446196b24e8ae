"""What a saved notebook's outputs say happened. It is a reason to look again, and never proof."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

_VERDICT = re.compile(r"^([✓✗○]) (\w+)(?: passes\.| is not right yet\.|:)", re.MULTILINE)
_MOST_OUTPUTS, _MOST_LINES, _MOST_CHARACTERS = 50, 200, 10_000


@dataclass(frozen=True)
class Saved:
    """`checks` has the text of each answer's latest check. `errors` has every error shown."""

    checks: dict[str, str] = field(default_factory=dict)
    errors: str = ""

    @property
    def passed(self) -> set[str]:
        return {name for name, text in self.checks.items() if text.startswith("✓")}


def execution_count(cell: dict[str, Any]) -> int | None:
    count = cell.get("execution_count")
    return count if type(count) is int and 0 < count < 10**6 else None


def read_saved(cells: Iterable[dict[str, Any]]) -> Saved:
    """`cells` are as in the file, and may hold anything."""
    checks, errors = {}, []
    for cell in sorted(cells, key=lambda cell: execution_count(cell) or 0):
        for text, is_error in _texts(cell.get("outputs")):
            verdicts = list(_VERDICT.finditer(text))
            ends = [found.start() for found in verdicts[1:]] + [len(text)]
            for found, end in zip(verdicts, ends, strict=False):
                checks[found[2]] = text[found.start() : end].strip()[:2000]
            # A card that begins in one of these ways stands in for a traceback.
            is_error |= text.startswith(("○ This cell", "! "))
            if is_error or any(found[1] == "✗" for found in verdicts):
                errors.append(text)
    return Saved(checks, "\n".join(errors))


def _texts(outputs: Any) -> Iterator[tuple[str, bool]]:
    for output in outputs[-_MOST_OUTPUTS:] if isinstance(outputs, list) else ():
        match output:
            case {"ename": "CheckFailed", "evalue": str(text)}:
                yield _bounded(text), True
            case {"ename": str(name), "evalue": str(text)}:
                yield _bounded(f"{name}: {text}"), True
            case {"text": text} | {"data": {"text/plain": text}}:
                yield _bounded(text), False


def _bounded(text: Any) -> str:
    lines = text[-_MOST_LINES:] if isinstance(text, list) else [text]
    whole = "".join(line[-_MOST_CHARACTERS:] for line in lines if isinstance(line, str))
    return whole[-_MOST_CHARACTERS:].encode(errors="replace").decode()
