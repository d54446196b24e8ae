"""Work out all that some exercises need from their notebooks, and an order in which it runs."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass

from grader.course.assembly.choice import Catalogue
from grader.course.assembly.prompts import names_used, prompt_of
from grader.course.assembly.support import module_of
from grader.errors import UserError
from grader.exercises.folder import source_of
from grader.exercises.lesson import EARLIER, MARKER, Lesson
from grader.kit.cells import Statement, statements


@dataclass(frozen=True)
class Piece:
    """Code from `lesson`. It is the whole answer cell of the exercise `asked`, or is supplied."""

    lesson: Lesson
    source: str
    asked: str = ""

    @property
    def statements(self) -> tuple[Statement, ...]:
        return statements(self.source)

    @property
    def binds(self) -> set[str]:
        return {name for each in self.statements for name in each.binds}

    @property
    def is_import(self) -> bool:
        return not self.asked and self.statements[0].is_import


class Plan:
    """`pieces` are in the course's order, but that each follows what it uses."""

    def __init__(self, catalogue: Catalogue, asked: Mapping[str, Lesson]) -> None:
        self._catalogue, self._asked = catalogue, asked
        self.pieces: list[Piece] = []
        self._seen: set[Piece] = set()
        self._uses: list[tuple[str, Piece]] = []
        # Names that a lesson defines below the place that mentions them.
        self._later: list[tuple[Lesson, str]] = []
        for name in asked:
            self._ask(name)
        for lesson, name in self._later:
            self._need(lesson, name, len(_program(lesson)))
        self._require_no_clash()

    def _ask(self, name: str) -> Piece:
        lesson = self._asked[name]
        exercise, piece = lesson.exercises[name], Piece(lesson, source_of(lesson.cell(name)), name)
        at = [answer for _, answer in _program(lesson)].index(name)
        cells = answer_cells(lesson, name)
        used = {n for cell in cells for each in statements(cell) for n in each.reads}
        used = (used | set(exercise.needs)) - piece.binds
        told = names_used(prompt_of(lesson, name), lesson) - _words(piece.source)
        above = {n for each, answer in _program(lesson)[:at] for n in _offers(each, answer)}
        return self._add(piece, used, at, told & above)

    def _add(self, piece: Piece, used: set[str], at: int, told: set[str]) -> Piece:
        if piece not in self._seen:
            self._seen.add(piece)
            for name in sorted(used | told):
                if (source := self._need(piece.lesson, name, at)) and name in used:
                    self._uses.append((name, source))
            self.pieces.append(piece)
        return piece

    def _need(self, lesson: Lesson, name: str, before: int) -> Piece | None:
        """Add what gives `name` its value at this point of `lesson`."""
        program = _program(lesson)
        binders = [at for at, (each, _) in enumerate(program) if name in each.binds]
        if not binders or binders[0] >= before:
            self._later += [(lesson, name)] if binders else []
            return None
        at = max(each for each in binders if each < before)
        statement, answer = program[at]
        if getattr(statement.node, "module", "") == EARLIER and statement.borrows:
            if name in self._asked:
                return self._ask(name)
            owner = self._catalogue.lessons[lesson.owner(name).id]
            return self._need(owner, name, len(_program(owner)))
        # A homework that is drawn on in its turn may hold an answer in a read-only cell.
        if name in self._asked and (name == answer or lesson.is_assembled):
            return self._ask(name)
        if self._asked.get(answer) is lesson:
            return self._ask(answer)
        piece = Piece(lesson, MARKER.sub("", statement.source))
        # An unedited copy stands for its original, which another exercise may need too.
        for home in self._catalogue.homes(name) if lesson.is_assembled else ():
            original = Piece(home, source_of(home.cell(name)))
            if not home.is_assembled and not _differ(name, piece, original):
                return self._need(home, name, len(_program(home)))
        if name == answer and self._can_import(lesson, name):
            return self._add(Piece(lesson, f"from {EARLIER} import {name}"), set(), at, set())
        used = set(statement.reads) - (statement.binds if statement.is_function else set())
        return self._add(piece, used, at, set())

    def _can_import(self, lesson: Lesson, name: str) -> bool:
        """Whether the kit can hold this answer: with none that is asked for, and with no files."""
        return self._catalogue.homes(name) == [lesson] and not any(
            each.binds & self._asked.keys()
            or each.effects.files
            or any(module_of(lesson, part) for part in each.parts)
            for each in statements(lesson.standalone([name]))
        )

    def _require_no_clash(self) -> None:
        """Prompts mention the notebook's names, so these cannot be changed to keep them apart."""
        for name, piece in [*self._uses, *((n, self._ask(n)) for n in self._asked)]:
            everywhere = piece.is_import or name == piece.asked
            for other in self.pieces[0 if everywhere else self.pieces.index(piece) :]:
                if other.lesson is not piece.lesson and _differ(name, piece, other):
                    raise UserError(
                        f"`{name}` means one thing in {piece.lesson.id} and another in "
                        f"{other.lesson.id}, and these exercises need both. Rename one of them."
                    )


def answer_cells(lesson: Lesson, name: str) -> list[str]:
    """An exercise's cell with the reference in it, and with each other answer that is declared."""
    exercise = lesson.exercises[name]
    spellings = [*exercise.also, *(text for each in exercise.mistakes for text in each.spellings)]
    return [source_of(lesson.cell(name)), *(lesson.answer_cell(name, text) for text in spellings)]


def _differ(name: str, piece: Piece, other: Piece) -> bool:
    ours, theirs = ([s for s in each.statements if name in s.binds] for each in (piece, other))
    return bool(theirs) and ast.dump(ours[-1].node) != ast.dump(theirs[-1].node)


def _program(lesson: Lesson) -> list[tuple[Statement, str]]:
    """Each statement, with the exercise whose cell it is in, if any."""
    names = {id(lesson.cell(name)): name for name in lesson.answer_names}
    return [
        (part, names.get(id(cell), ""))
        for cell in lesson.working_cells
        for statement in statements(source_of(cell))
        for part in statement.parts
    ]


def _offers(statement: Statement, answer: str) -> frozenset[str]:
    """Another exercise's symbols are no use to this one's prompt."""
    return statement.binds & {answer} if answer else statement.binds


def _words(cell: str) -> set[str]:
    """The names that an answer cell gives its own meaning to, such as its parameters."""
    return set(re.findall(r"\w+", cell.partition("### BEGIN")[0]))
