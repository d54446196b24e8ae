"""Find, among all that a student handed in, the notebook to grade."""

import contextlib
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.errors import Unreadable, UserError
from grader.grading import limits
from grader.grading.assignment import Assignment, signature
from grader.grading.handins import File, Handin, archive_files
from grader.grading.reading import Cell, read_notebook
from grader.grading.repair import Repaired, repair


@dataclass
class Contents:
    """A hand-in's files with archives opened, and the reason for each file that was refused."""

    files: dict[str, bytes] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)

    def fingerprint(self) -> str:
        hashes = {name: hashlib.sha256(raw).hexdigest() for name, raw in self.files.items()}
        return hashlib.sha256(ascii((hashes, self.refused)).encode()).hexdigest()


@dataclass
class Choice:
    notebooks: dict[str, Repaired] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)


def unpack(files: Iterable[File]) -> Contents:
    contents, room = Contents(), limits.UNPACKED_BYTES
    waiting = [(file.name, file, 0) for file in files]
    for name, file, depth in waiting:
        if len(waiting) > limits.FILES:
            return Contents(refused={"the submission": f"has more than {limits.FILES} files"})
        try:
            raw = file.read()
            room -= len(raw)
            if room < 0:
                most = limits.UNPACKED_BYTES // limits.MB
                return Contents(refused={"the submission": f"unpacks to more than {most} MB"})
            if not raw.startswith(b"PK\x03\x04") or name.endswith((".npz", ".xlsx", ".docx")):
                contents.files[name] = raw
            elif depth == limits.ARCHIVE_DEPTH:
                raise Unreadable(f"is a zip inside {depth} other zips")
            else:
                waiting += [(f"{name}/{each.name}", each, depth + 1) for each in archive_files(raw)]
        except Unreadable as error:
            contents.refused[name] = str(error)
    return contents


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
