"""Find, among all that a student handed in, the notebook to grade."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader import limits
from grader.errors import Unreadable, UserError
from grader.exercises.folder import KIT
from grader.intake.assignment import Assignment, signature
from grader.intake.handins import Handin
from grader.intake.notebook import Cell, read_notebook, read_work
from grader.intake.repair import Repaired, repair
from grader.intake.unpacking import Contents, unpack
from grader.kit.saved import Saved

# nbgrader's exchange needs these beside the autograded notebook in order to return feedback.
RECEIPTS = ("timestamp.txt", "submission_secret.txt")


@dataclass(frozen=True)
class Copy:
    """A notebook as handed in. It has no `name` if the handout stands in for a missing one."""

    name: str
    work: Repaired


@dataclass
class Choice:
    """For each of the assignment's notebooks, the copies worth grading, likeliest first."""

    copies: dict[str, list[Copy]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)


def choose(assignment: Assignment, contents: Contents) -> Choice:
    """Raises Unreadable if the work to grade is, or may be, in a file that cannot be read."""
    choice, problems, foreign = Choice(), dict(contents.refused), set[str]()
    found = list(_candidates(assignment, contents, problems, foreign))
    # A PDF or a data file beside a notebook is no cause for alarm; a broken notebook is.
    alarming = [name for name in problems if name in contents.refused or ".ipynb" in name.lower()]
    damaged = [name for name in alarming if name not in foreign]
    for template in assignment.templates:
        mine = _distinct([copy for of, copy in found if of == template.name])
        if not mine:
            choice.notes.append(f"{template.name}.ipynb was not handed in")
            choice.attention.append(choice.notes[-1])
            mine = [Copy("", repair(template, [o.cell for o in template.originals], Saved()))]
        elif not mine[0].work.answers and any(o.is_answer for o in template.originals):
            choice.attention.append(f"{mine[0].name} has no answer in it, so may be the wrong file")
        if mine[limits.COPIES :]:
            choice.attention.append(f"handed in {len(mine)} worked copies; not all were tried")
        choice.copies[template.name] = mine[: limits.COPIES]
    is_blank = not all(copies[0].work.answers for copies in choice.copies.values())
    if not found or (is_blank and (damaged or (alarming and len(assignment.templates) == 1))):
        causes = [f"{name} {problems[name]}" for name in alarming or problems]
        raise Unreadable("; ".join(causes[:5]) or "no notebook was handed in")
    choice.notes += [f"left out {name}, which {problems[name]}" for name in alarming]
    choice.attention += [f"{name} {problems[name]}; graded another file" for name in damaged]
    return choice


def _distinct(copies: list[Copy]) -> list[Copy]:
    """The worked ones that differ, with the most answers first. Failing those, one blank."""
    by_text: dict[tuple[str, ...], Copy] = {}
    for copy in sorted(copies, key=lambda copy: -len(copy.work.answers)):
        by_text.setdefault(tuple(each.cell.text for each in copy.work.cells if each.own), copy)
    return [copy for copy in by_text.values() if copy.work.answers] or copies[:1]


def files_beside(contents: Contents, copy: Copy) -> dict[str, bytes]:
    """The student's other files, under the names by which the notebook would find them."""
    folder = PurePosixPath(copy.name).parent
    others = {
        PurePosixPath(n): raw for n, raw in contents.files.items() if ".ipynb" not in n.lower()
    }
    others = {path: raw for path, raw in others.items() if _is_work(path)}
    # An upload form or a hurried zip loses the folders, so a file is also there by its name alone.
    found = {path.name: raw for path, raw in others.items()}
    found |= {str(p.relative_to(folder)): raw for p, raw in others.items() if folder in p.parents}
    return found


def _is_work(path: PurePosixPath) -> bool:
    return path.name not in RECEIPTS and {KIT, "logitlab_files"}.isdisjoint(
        (*path.parts, path.stem)
    )


def require_right_lesson(assignment: Assignment, handins: Sequence[Handin]) -> None:
    """Refuse another lesson's download, before it makes a whole class unreadable."""
    handins = [handin for handin in handins if handin.files]
    # A few are enough to clear the usual case.
    for chosen in (handins[:5], handins):
        found = Counter(id for handin in chosen for id in _lessons_in(assignment, handin))
        other, count = max(found.items(), key=lambda each: each[1], default=("", 0))
        if count < 3 or found[assignment.id] >= count:
            return
    raise UserError(f"This is work on {other}, not on {assignment.id}. Nothing was graded.")


def _lessons_in(assignment: Assignment, handin: Handin) -> set[str]:
    found = set()
    for raw in unpack(handin.files).files.values():
        with contextlib.suppress(Unreadable):
            found.add(_recognised(assignment, read_notebook(raw))[0])
    return {assignment.id} if assignment.id in found else found - {""}


def _recognised(assignment: Assignment, cells: list[Cell]) -> tuple[str, str]:
    """The course's assignment and notebook that these cells are most like, or two blanks."""
    keys = signature(cells)
    which, known = max(assignment.signatures.items(), key=lambda each: len(each[1] & keys))
    # A short homework with much of a lesson pasted into it is still the homework.
    if which[0] != assignment.id:
        for own, marks in assignment.hallmarks.items():
            if 2 * len(marks & keys) > len(marks):
                return own
    return which if known & keys else ("", "")


def _candidates(
    assignment: Assignment, contents: Contents, problems: dict[str, str], foreign: set[str]
) -> Iterator[tuple[str, Copy]]:
    """Each file that is one of this assignment's notebooks, with that notebook's name.

    The others go in `problems`, and in `foreign` too if they are sound work on another lesson.
    """
    templates = {template.name: template for template in assignment.templates}
    # Of equally good copies the first is taken: the one with the lesson's own name, if any.
    for name in sorted(contents.files, key=lambda name: PurePosixPath(name).stem not in templates):
        if not _is_work(PurePosixPath(name)):
            continue
        try:
            cells, saved = read_work(contents.files[name])
            lesson, notebook = _recognised(assignment, cells)
            if not lesson:
                raise Unreadable(f"holds nothing of {assignment.id}")
            if lesson != assignment.id or notebook not in templates:
                foreign.add(name)
                raise Unreadable(f"is the notebook of {lesson}, not of {assignment.id}")
            yield notebook, Copy(name, repair(templates[notebook], cells, saved))
        except Unreadable as error:
            problems[name] = str(error)
