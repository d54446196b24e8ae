"""Grade one hand-in: choose, repair, run and judge. Every way of grading comes through here."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from grader.errors import GraderFault, Unreadable, UserError
from grader.exercises.folder import PACKAGE
from grader.exercises.packing import pack
from grader.intake.assignment import Assignment, Scored, Template
from grader.intake.choosing import choose
from grader.intake.handins import Handin
from grader.intake.repair import Repaired
from grader.intake.unpacking import Contents
from grader.results import ExerciseResult, Status, StudentResult
from grader.sandbox.launch import Launcher
from grader.sandbox.session import Session
from grader.scoring.autograded import autograded
from grader.scoring.lesson import LessonScorer
from grader.scoring.plain import plain_executor, score_plain
from grader.scoring.running import Executor, Transcript

# nbgrader's exchange needs these beside the autograded notebook in order to return feedback.
_RECEIPTS = ("timestamp.txt", "submission_secret.txt")
# The first figure of a process loads fonts and widgets, so it is drawn before any fork.
_FIRST_FIGURE = """
from logitlab_kit.plots import canvas
canvas.live("", lambda ax, x: ax.plot([0, x]), x=canvas.Slider("", 0, 1, 1, 0.1))
"""


@dataclass(frozen=True)
class Graded:
    """`files` is what the student's folder under `autograded/` should hold."""

    result: StudentResult
    files: dict[str, bytes] = field(default_factory=dict)


@cache
def _engine_version() -> str:
    digest = hashlib.sha256(" ".join(map(version, ("numpy", "scipy", "sympy"))).encode())
    for package in ("kit", "exercises", "intake", "sandbox", "scoring"):
        for path in sorted((PACKAGE / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


class Grader:
    """`private` are folders, besides the course's, that student code must not read."""

    def __init__(
        self,
        assignment: Assignment,
        launcher: Launcher,
        private: Sequence[Path] = (),
        figures: bool = False,
    ) -> None:
        self.assignment, self.launcher, self.figures = assignment, launcher, figures
        self.method = f"{_engine_version()} {type(launcher).__name__}{' figures' * figures}"
        self._scorer, self._fault = None, ""
        try:
            kit = pack(assignment.lesson) if assignment.lesson else ""
            self._scorer = assignment.lesson and LessonScorer(assignment.lesson, launcher)
        except (GraderFault, UserError) as fault:
            self._fault = str(fault)
        else:
            imports = assignment.imports + (_FIRST_FIGURE if figures and kit else "")
            launcher.prepare(kit, imports, [assignment.course.root, PACKAGE, *private])

    def grade(self, handin: Handin, contents: Contents) -> Graded:
        """Every hand-in gets a status. Only trouble with the machine itself is raised."""
        if not handin.files:
            return self._ungraded(handin, "missing", "nothing was handed in")
        try:
            if self._fault:
                raise GraderFault(self._fault)
            return self._grade(handin, contents)
        except Unreadable as error:
            return self._ungraded(handin, "unreadable", str(error))
        except OSError:
            raise
        except Exception as error:
            # The cause may quote a reference or a hidden case, so only the instructor sees it.
            cause = str(error) if isinstance(error, GraderFault) else repr(error)
            note = "the grader failed on this work, through no fault of the student's"
            return self._ungraded(handin, "grader_fault", note, cause)

    def _ungraded(self, handin: Handin, status: Status, note: str, *attention: str) -> Graded:
        most = self.assignment.max_score
        return Graded(StudentResult(handin.id, status, None, most, "", (note,), attention))

    def _grade(self, handin: Handin, contents: Contents) -> Graded:
        assignment, choice = self.assignment, choose(self.assignment, contents)
        beside = assignment.support_files
        if not assignment.lesson:
            theirs = {name: raw for name, raw in contents.files.items() if ".ipynb" not in name}
            beside = {name: theirs[name] for name in theirs.keys() - _RECEIPTS} | beside
        files = {name: contents.files[name] for name in _RECEIPTS if name in contents.files}
        exercises: dict[str, ExerciseResult] = {}
        notes = choice.notes
        for template in assignment.templates:
            work = choice.notebooks[template.name]
            scored = [each for each in assignment.scored if each.notebook == template.name]
            tests, transcript = self._run(work, beside, scored)
            exercises |= {each.item.name: _with_answer(each, work, tests) for each in scored}
            files[f"{template.name}.ipynb"] = _serialised(template, work, transcript, tests)
            notes += transcript.notes
        score = sum(each.score or 0.0 for each in exercises.values())
        result = StudentResult(
            handin.id, "graded", score, assignment.max_score, "", tuple(dict.fromkeys(notes)),
            tuple(choice.attention), exercises,
        )  # fmt: skip
        return Graded(result, assignment.support_files | files)

    def _run(
        self, work: Repaired, files: Mapping[str, bytes], scored: list[Scored]
    ) -> tuple[dict[str, ExerciseResult], Transcript]:
        """The result of each test cell by its grade id, and the outputs to show."""
        if self._scorer:
            by_name, transcript = self._scorer.score(work, files)
            tests = {
                each.grade_id: by_name[each.item.name] for each in scored if not each.item.written
            }
            if not self.figures:
                return tests, transcript
        else:
            tests = score_plain(self.launcher, work, files)
        # Outputs come from a run of their own, so they can neither change a score nor leak a test.
        with Session(self.launcher, files) as session:
            executor = Executor(session) if self._scorer else plain_executor(session)
            executor.run_for_show(work, figures=self.figures or not self._scorer)
        return tests, executor.transcript


def _with_answer(
    scored: Scored, work: Repaired, tests: Mapping[str, ExerciseResult]
) -> ExerciseResult:
    answer = "\n\n".join(work.answers[id].text for id in scored.answer_ids if id in work.answers)
    answer = answer[:20_000]
    if not scored.item.written:
        return replace(tests[scored.grade_id], answer=answer)
    points = scored.item.points
    if scored.grade_id in work.answers or scored.is_task:
        return ExerciseResult("written", None if points else 0.0, points, answer=answer)
    return ExerciseResult("unattempted", 0.0, points, message="No response.")


def _serialised(
    template: Template, work: Repaired, transcript: Transcript, tests: Mapping[str, ExerciseResult]
) -> bytes:
    return json.dumps(autograded(template, work, transcript, tests)).encode()
