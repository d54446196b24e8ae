"""What `nbgrader_config.py` names, so that nbgrader's own commands grade as `logitlab` does."""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Bool

from grader.errors import GraderFault, UserError
from grader.exercises.folder import Course
from grader.files import files_under, write_whole
from grader.gradebook.autograded import autograded_folder
from grader.gradebook.batch import grade_all
from grader.gradebook.opening import guard_gradebook, open_ledger
from grader.intake.assignment import Assignment
from grader.intake.handins import from_submitted
from grader.sandbox.availability import launcher_for
from grader.scoring.submission import Grader

_LOCK_WAIT_SECONDS = 120
_warm: dict[object, Grader] = {}


def expect_lesson(assignment: str, student: str, notebooks: list[str]) -> None:
    """Have nbgrader ask for the lesson's notebooks, whatever the student's files are called."""
    folder = Path(notebooks[0]).parent
    names = sorted(
        path.name for path in (Course(Path.cwd()).solutions / folder.name).glob("*.ipynb")
    )
    notebooks[:] = [str(folder / name) for name in names]


@contextmanager
def _refusing(converter: Any) -> Iterator[None]:
    """nbgrader stops quietly on its own exception, and prints a traceback for any other."""
    try:
        yield
    except UserError as error:
        converter.log.error(str(error))
        raise NbGraderException(str(error)) from None


class Guard(NotebookExporter):
    """Made before nbgrader opens the gradebook, and so before it can replace one that is lost."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        assert self.parent
        with _refusing(self.parent):
            course = Course(Path(self.parent.coursedir.root)).require_current()
            guard_gradebook(course.root, _LOCK_WAIT_SECONDS)


class Reader(Guard):
    """Leaves the reading of a submitted file to `Grade`: nbformat refuses too many of them."""

    def __init__(self, parent: Any, **options: Any) -> None:
        """This is the last moment to refuse a run before nbgrader enters students with a 0."""
        super().__init__(parent=parent, **options)
        course = Course(Path(parent.coursedir.root).resolve())
        with _refusing(parent):
            for lesson in {Path(folder).name for folder in parent.assignments}:
                _grader(course, lesson, Grade(parent=parent).sandbox)
        # nbgrader removes these before it knows whether a resubmission can be read.
        self._earlier = {
            folder: {
                path: path.read_bytes()
                for path in autograded_folder(course, *folder.parts[-2:]).glob("*.ipynb")
            }
            for folder in map(Path, parent.assignments)
        }

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        assert self.parent
        directories = self.parent.coursedir
        if Path(filename).is_relative_to(Path(directories.root, directories.autograded_directory)):
            return super().from_filename(filename, resources, **options)
        for path, content in self._earlier.pop(Path(filename).parent, {}).items():
            write_whole(path, content)
        resources["submitted_folder"] = Path(filename).parent
        return self.from_notebook_node(nbformat.v4.new_notebook(), resources, **options)


class Grade(NbGraderPreprocessor):
    """Repairs, runs, judges and records the submission, and returns its autograded notebook."""

    sandbox = Bool(True, help="False lets student code run with all of your access.").tag(
        config=True
    )

    def preprocess(self, nb: Any, resources: Any) -> Any:
        about, course = resources["nbgrader"], Course(Path.cwd())
        handin = from_submitted(resources["submitted_folder"], about["student"])
        if handin.id != about["student"]:
            raise UserError(f"The id {about['student']!r} is not safe to show. Rename its folder.")
        grader = _grader(course, about["assignment"], self.sandbox)
        with open_ledger(grader.assignment, _LOCK_WAIT_SECONDS, guard=False) as ledger:
            # nbgrader has just reset the scores of any notebook that it could not find by name.
            grade_all(grader, ledger, [handin], jobs=1, force=True)
            entry = ledger.entries([handin.id])[handin.id]
        if entry.unread:
            # Not an error, since nbgrader would then remove the earlier version.
            self.log.warning("%s: %s. The earlier version stays.", handin.id, entry.unread)
        if (result := entry.result).score is None:
            raise GraderFault(f"{result.status}: {'; '.join(result.notes + result.attention)}")
        folder = autograded_folder(course, handin.id, about["assignment"])
        return nbformat.read(folder / f"{about['notebook']}.ipynb", 4), resources


def _grader(course: Course, lesson: str, sandbox: bool) -> Grader:
    """One warm grader, kept from student to student until the course changes under it."""
    course.secret()
    watched = [
        *files_under(course.solutions),
        *files_under(course.exercises),
        course.root / ".secret",
    ]
    key = (lesson, sandbox, *((path, path.stat().st_mtime_ns) for path in watched))
    if key not in _warm or not _warm[key].launcher.is_alive:
        _shut_down()
        launcher = launcher_for("sandbox" if sandbox else "none")
        try:
            _warm[key] = Grader(Assignment(course, lesson), launcher)
        except BaseException:
            launcher.close()
            raise
    return _warm[key]


@atexit.register
def _shut_down() -> None:
    while _warm:
        _warm.popitem()[1].launcher.close()
