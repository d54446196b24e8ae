"""Rebuild a submission from the instructor's cells and the student's own.

A cell is the instructor's if its text is, whatever its metadata says. All others are the
student's, and keep their order, so that what Run All would leave in force still is.
"""

import re
from dataclasses import dataclass, replace

from grader import limits
from grader.errors import Unreadable
from grader.exercises.folder import FOLDED_PLOTS, KIT
from grader.intake.answers import Own, find_answers
from grader.intake.assignment import Original, Template
from grader.intake.notebook import Cell
from grader.kit.saved import Saved


@dataclass(frozen=True)
class Placed:
    """A cell of the rebuilt notebook. An answer is the student's `own` and has an `original`.

    `tested` are the ids of the test cells that followed it in the student's file.
    """

    cell: Cell
    original: Original | None
    own: bool
    tested: tuple[str, ...] = ()


@dataclass(frozen=True)
class Repaired:
    """`answers` has the student's cell for each answer id that was attempted."""

    cells: list[Placed]
    answers: dict[str, Cell]
    notes: list[str]
    saved: Saved


def repair(template: Template, cells: list[Cell], saved: Saved) -> Repaired:
    originals, notes = template.originals, list[str]()
    cells = [_brought_forward(cell, originals) for cell in cells]
    own = _own_cells(originals, cells, notes)
    if sum(len(each.cell.statements) for each in own) > limits.STATEMENTS:
        raise Unreadable(f"has more than the limit of {limits.STATEMENTS} statements")
    filled = find_answers(originals, own, notes)
    notes += _restorations(originals, cells)
    answers = {originals[slot].id: own[at].cell for slot, at in filled.items()}
    return Repaired(_merge(originals, own, filled), answers, notes, saved)


def _brought_forward(cell: Cell, originals: tuple[Original, ...]) -> Cell:
    """A handout of format 1 imports its figures in another way, which is no edit of theirs."""
    if cell.kind != "code" or not FOLDED_PLOTS.search(cell.source):
        return cell
    for original in originals:
        if _apart_from_kit(original.cell) == _apart_from_kit(cell):
            return replace(cell, source=original.cell.source)
    return replace(
        cell,
        source=re.sub(rf"(from {KIT})\.plots import \w+ as plots", r"\1 import plots", cell.source),
    )


def _apart_from_kit(cell: Cell) -> tuple[str, list[str]]:
    lines = cell.text.split("\n")
    return cell.kind, [
        x for x in lines if x and not re.match(rf"from {KIT}(\.plots|\.canvas|\.lesson| )", x)
    ]


def _own_cells(originals: tuple[Original, ...], cells: list[Cell], notes: list[str]) -> list[Own]:
    index = {original.cell.text: at for at, original in enumerate(originals)}
    own: list[Own] = []
    below = -1
    for cell in cells:
        if cell.text in index and not cell.attachments:
            below = index[cell.text]
            if own and originals[below].is_test:
                own[-1].tested += (originals[below].id,)
        elif own and (whole := _rejoined(own[-1].cell, cell)):
            own[-1].cell = whole
            notes.append("joined the two halves of a split cell")
        elif cell.text:
            below = next((at for at, o in enumerate(originals) if o.cell.ids & cell.ids), below)
            own.append(Own(cell, below))
    return own


def _rejoined(first: Cell, second: Cell) -> Cell | None:
    """The two as one, if the second is the rest of a function that starts in the first."""
    if first.kind == second.kind == "code" and re.match(r"\n*[ \t]+\S", second.source):
        whole = replace(first, source=f"{first.source}\n{second.source}")
        stands_alone = not second.syntax_error and not re.search(r"\breturn\b", second.source)
        if not whole.syntax_error and (first.syntax_error or not stands_alone):
            return whole
    return None


def _restorations(originals: tuple[Original, ...], cells: list[Cell]) -> list[str]:
    texts = {(cell.kind, cell.text) for cell in cells}
    ids = {id for cell in cells for id in cell.ids}
    found: dict[str, list[str]] = {}
    for original in originals:
        cell = original.cell
        if original.grading and not original.is_answer and (cell.kind, cell.text) not in texts:
            state = "an edited" if cell.ids & ids else "a deleted"
            kind = "test" if original.is_test else "supplied"
            found.setdefault(f"restored {state} {kind} cell", []).append(original.id)
    return [f"{what} ({', '.join(which)})" for what, which in found.items()]


def _merge(originals: tuple[Original, ...], own: list[Own], filled: dict[int, int]) -> list[Placed]:
    """Interleave the two, with each answer at its slot as far as the student's order allows."""
    home = {at: slot for slot, at in reversed(filled.items())}
    keyed: list[tuple[float, Placed]] = []
    place, latest = -1.0, dict[int, float]()
    for at, each in enumerate(own):
        if at in home:
            place = max(place, home[at])
        else:
            next_answer = next((home[i] for i in range(at, len(own)) if i in home), len(originals))
            # An edited copy of a supplied cell goes first, so that the instructor's prevails.
            edited = each.below >= 0 and bool(originals[each.below].cell.ids & each.cell.ids)
            place = max(place, min(each.below + (-0.5 if edited else 0.5), next_answer - 0.5))
        latest[at] = place
        if each.cell.text:
            original = originals[home[at]] if at in home else None
            keyed.append((place, Placed(each.cell, original, True, each.tested)))
    settled = -1.0
    for slot, original in enumerate(originals):
        if slot in filled:
            settled = max(settled, latest[filled[slot]])
            if home[filled[slot]] != slot:
                pointer = Cell(
                    original.cell.kind, "# Answered in the same cell as an earlier exercise."
                )
                keyed.append((slot, Placed(pointer, original, False)))
        else:
            # A test waits for every answer above it, wherever the student has moved that.
            after = max(slot, settled) if original.is_test else slot
            keyed.append((after, Placed(original.cell, original, False)))
    return [placed for _, placed in sorted(keyed, key=lambda each: each[0])]
