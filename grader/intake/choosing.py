"""Find, among all that a student handed in, the notebook to grade."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.errors import Unreadable, UserError
from grader.intake.assignment import Assignment, signature
from grader.intake.handins import Handin
from grader.intake.notebook import Cell, read_notebook
from grader.intake.repair import Repaired, repair
from grader.intake.unpacking import Contents, unpack


@dataclass
class Choice:
    notebooks: dict[str, Repaired] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)


def choose(assignment: Assignment, contents: Contents) -> Choice:
    """Raises Unreadable if the work to grade is, or may be, in a file that cannot be read."""
    problems, choice = dict(contents.refused), Choice()
    found = list(_candidates(assignment, contents, problems))
    # A PDF or a data file beside a notebook is no cause for alarm; a broken notebook is.
    alarming = [name for name in problems if name in contents.refused or ".ipynb" in name.lower()]
    for template in assignment.templates:
        mine = [(name, work) for of, name, work in found if of == template.name]
        if not mine:
            choice.notes.append(f"{template.name}.ipynb was not handed in")
            choice.attention.append(choice.notes[-1])
            choice.notebooks[template.name] = repair(template, [o.cell for o in template.originals])
            continue
        name, work = max(mine, key=lambda each: len(each[1].answers))
        choice.notebooks[template.name] = work
        if PurePosixPath(name).name != f"{template.name}.ipynb" or len(mine) > 1:
            choice.notes.append(f"graded {name}" + ", which has the most answers" * (len(mine) > 1))
        texts = {tuple(cell.text for cell in w.answers.values()) for _, w in mine if w.answers}
        if len(texts) > 1:
            names = ", ".join(other for other, _ in mine)
            choice.attention.append(f"handed in several worked copies ({names}); graded {name}")
        choice.notes += work.notes
    is_blank = not all(work.answers for work in choice.notebooks.values())
    damaged = [name for name in alarming if not problems[name].startswith("is the notebook of")]
    if not found or (is_blank and (damaged or (alarming and len(assignment.templates) == 1))):
        causes = [f"{name} {problems[name]}" for name in alarming or problems]
        raise Unreadable("; ".join(causes[:5]) or "no notebook was handed in")
    choice.notes += [f"left out {name}, which {problems[name]}" for name in alarming]
    choice.attention += [f"{name} {problems[name]}; graded another file" for name in damaged]
    return choice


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
    return which if known & keys else ("", "")


def _candidates(
    assignment: Assignment, contents: Contents, problems: dict[str, str]
) -> Iterator[tuple[str, str, Repaired]]:
    """(notebook, file name, work) for each file that is one of this assignment's notebooks."""
    templates = {template.name: template for template in assignment.templates}
    # Of equally complete copies the first is taken: the one with the lesson's own name, if any.
    for name in sorted(contents.files, key=lambda name: PurePosixPath(name).stem not in templates):
        if PurePosixPath(name).name in ("timestamp.txt", "logitlab_kit.py"):
            continue
        try:
            cells = read_notebook(contents.files[name])
        except Unreadable as error:
            problems[name] = str(error)
            continue
        lesson, notebook = _recognised(assignment, cells)
        if not lesson:
            problems[name] = f"holds nothing of {assignment.id}"
        elif lesson != assignment.id or notebook not in templates:
            problems[name] = f"is the notebook of {lesson}, not of {assignment.id}"
        else:
            yield notebook, name, repair(templates[notebook], cells)
