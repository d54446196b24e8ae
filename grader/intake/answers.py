"""Find each answer among a student's own cells: by what it defines, by its id, or by its place."""

import ast
import re
from dataclasses import dataclass, replace

from grader.intake.assignment import Original
from grader.intake.notebook import Cell

_IN_PASSING = (ast.For, ast.AugAssign)


@dataclass
class Own:
    """A student's cell, and the index of the last instructor's cell seen above it.

    `tested` are the ids of the test cells that stand between it and the student's next.
    """

    cell: Cell
    below: int
    tested: tuple[str, ...] = ()


def find_answers(
    originals: tuple[Original, ...], own: list[Own], notes: list[str]
) -> dict[int, int]:
    """For each answered slot of `originals`, the index of its cell in `own`."""
    slots = [slot for slot, original in enumerate(originals) if original.is_answer]
    filled: dict[int, int] = {}
    # Code first, so that no cell which answers an exercise is taken for a written answer.
    for slot in sorted(slots, key=lambda slot: originals[slot].cell.kind != "code"):
        if originals[slot].cell.kind == "code":
            at = _find_code(originals, slot, own, notes)
        else:
            at = _find_text(originals, slot, own, notes, set(filled.values()))
        if at is not None:
            filled[slot] = at
    return filled


def _defines(cell: Cell, names: frozenset[str], in_place: bool = True) -> int:
    """How surely the cell answers to one of `names`, from 0 for not at all.

    3 is a function, 2 any other fresh value, and 1 a loop variable or a change to an earlier
    value. A library's function of the same name counts only `in_place`, where the answer belongs.
    """
    rank = 0
    for statement in cell.statements:
        node, bound = statement.node, statement.binds & names
        if (
            statement.is_stub
            or statement.error
            or not (bound if in_place else bound - statement.borrows)
        ):
            continue
        if statement.is_function:
            return 3
        is_fresh = statement.reads.isdisjoint(bound) and not isinstance(node, _IN_PASSING)
        rank = max(rank, 1 + is_fresh)
    return rank


def _find_code(
    originals: tuple[Original, ...], slot: int, own: list[Own], notes: list[str]
) -> int | None:
    original, names = originals[slot], originals[slot].names
    in_place = [each.below in (slot - 1, slot) for each in own]
    ranks = {
        at: rank
        for at, each in enumerate(own)
        if (rank := _defines(each.cell, names, in_place[at]))
    }
    if ranks:
        # The name may be used again further down, for something else.
        at = max(ranks, key=lambda at: (in_place[at] and ranks[at] > 1, ranks[at], at))
        if sum(rank > 1 for rank in ranks.values()) > 1:
            notes.append(f"`{original.id}` is defined in several cells")
        elif not own[at].cell.ids & original.cell.ids:
            notes.append(f"found `{original.id}` by its name, in a cell that was not marked as it")
        return at
    for at, each in reversed(list(enumerate(own))):
        if each.cell.kind != "code" and (code := _as_code(each.cell, names, originals)):
            each.cell = code
            notes.append(f"found `{original.id}` in a text cell, and ran it as code")
            return at
    # What is left cannot be run, or defines nothing; it is still the student's attempt.
    start = re.compile("|".join(rf"^\s*(def +)?{name} *[(=]" for name in names) or "$^", re.M)
    for at, each in reversed(list(enumerate(own))):
        cell = each.cell
        is_stub = any(s.binds & names and not s.error for s in cell.statements)
        if cell.ids & original.cell.ids and not is_stub:
            each.cell = replace(cell, kind="code")
            return at
        if cell.syntax_error and start.search(cell.source):
            return at
    return None


def _as_code(cell: Cell, names: frozenset[str], originals: tuple[Original, ...]) -> Cell | None:
    if not any(name in cell.source for name in names):
        return None
    blocks = re.findall(r"(?ms)^```[^\n]*\n(.*?)^```", cell.source)
    # A draft that the lesson itself shows is not the student's answer.
    blocks = [text for text in blocks if not any(text in o.cell.source for o in originals)]
    attempts = (Cell("code", text, cell.ids) for text in (cell.source, "\n".join(blocks)))
    return next((code for code in attempts if _defines(code, names)), None)


def _find_text(
    originals: tuple[Original, ...], slot: int, own: list[Own], notes: list[str], taken: set[int]
) -> int | None:
    """The written answer: by id, or else the text that stands where the answer should."""
    original = originals[slot]
    free = {
        at: each
        for at, each in enumerate(own)
        if at not in taken and not any(s.binds and not s.error for s in each.cell.statements)
    }
    marked = [at for at, each in free.items() if each.cell.ids & original.cell.ids]
    end = next((at for at, o in enumerate(originals) if at > slot and o.grading), len(originals))
    prose = [
        at for at, each in free.items() if slot - 1 <= each.below < end and _is_prose(each.cell)
    ]
    nearby = [at for at in prose if own[at].below <= slot]
    if not marked and not nearby:
        ours = {id for each in originals for id in each.cell.ids}
        nearby = [at for at in prose if own[at].cell.ids.isdisjoint(ours)]
    if not marked and not nearby:
        return None
    if not marked:
        notes.append(f"found the written answer `{original.id}` by its place")
    at = (marked or nearby)[-1]
    pieces = [own[i].cell for i in sorted({*marked, *nearby})]
    own[at].cell = Cell(
        "markdown",
        "\n\n".join(dict.fromkeys(piece.text for piece in pieces)),
        attachments={name: data for piece in pieces for name, data in piece.attachments.items()},
    )
    for other in {*marked, *nearby} - {at}:
        if own[other].cell.kind != "code":
            own[other].cell = Cell("markdown", "")
    return at


def _is_prose(cell: Cell) -> bool:
    """Text, or code that is not Python or holds only comments and strings, printed or not."""

    def is_text(node: ast.AST) -> bool:
        match node:
            case ast.Expr(ast.Constant(str())) | ast.Expr(
                ast.Call(ast.Name("print"), [ast.Constant()])
            ):
                return True
        return False

    return bool(cell.syntax_error) or all(is_text(each.node) for each in cell.statements)
