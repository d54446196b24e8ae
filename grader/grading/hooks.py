"""What `nbgrader_config.py` names, so that nbgrader's own commands grade as `logitlab` does."""

import atexit
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbgrader.converters import NbGraderException
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Bool

from grader.errors import GraderFault, UserError
from grader.exercises.folder import Course
from grader.gradebook.batch import autograded_folder, grade_all, open_ledger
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


class Reader(NotebookExporter):
    """Leaves the reading of a submitted file to `Grade`: nbformat refuses too many of them."""

    def __init__(self, parent: Any, **options: Any) -> None:
        """This is the last moment to refuse a run before nbgrader enters students with a 0."""
        super().__init__(parent=parent, **options)
        course = Course(Path(parent.coursedir.root).resolve())
        try:
            for lesson in {Path(folder).name for folder in parent.assignments}:
                _grader(course, lesson, Grade(parent=parent).sandbox)
        except UserError as error:
            parent.log.error(error)
            raise NbGraderException(str(error)) from None

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        assert self.parent
        directories = self.parent.coursedir
        if Path(filename).is_relative_to(Path(directories.root, directories.autograded_directory)):
            return super().from_filename(filename, resources, **options)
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
        with open_ledger(grader.assignment, _LOCK_WAIT_SECONDS) as ledger:
            # nbgrader has just reset the scores of any notebook that it could not find by name.
            grade_all(grader, ledger, [handin], jobs=1, force=True)
            result = ledger.entries([handin.id])[handin.id].result
        if result.score is None:
            raise GraderFault(f"{result.status}: {'; '.join(result.notes + result.attention)}")
        folder = autograded_folder(course, handin.id, about["assignment"])
        return nbformat.read(folder / f"{about['notebook']}.ipynb", 4), resources


def _grader(course: Course, lesson: str, sandbox: bool) -> Grader:
    """One warm grader, kept from student to student until the course changes under it."""
    course.secret()
    watched = [*course.solutions.glob("*/*"), course.root / ".secret", course.declarations(lesson)]
    key = (lesson, sandbox, *((path, path.stat().st_mtime_ns) for path in watched if path))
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
