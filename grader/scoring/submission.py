"""Grade one hand-in: choose, repair, run and judge. Every way of grading comes through here."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from mimetypes import guess_type
from pathlib import Path, PurePosixPath

from grader import limits
from grader.errors import GraderFault, Unreadable, UserError
from grader.exercises.folder import PACKAGE
from grader.exercises.kit_files import kit_files
from grader.files import digest, files_under
from grader.intake.assignment import Assignment, Scored, Template
from grader.intake.choosing import RECEIPTS, Choice, Copy, choose, files_beside
from grader.intake.handins import Handin
from grader.intake.repair import Repaired
from grader.intake.unpacking import Contents
from grader.kit.limits import NOTEBOOK_SECONDS
from grader.results import ExerciseResult, Status, StudentResult, total
from grader.sandbox.launch import Launcher
from grader.sandbox.session import Session
from grader.scoring.autograded import autograded
from grader.scoring.lesson import LessonScorer
from grader.scoring.plain import plain_executor, score_plain
from grader.scoring.running import Executor, Transcript, notes_on

# The first figure of a process loads fonts and widgets, so it is drawn before any fork.
_FIRST_FIGURE = """
from logitlab_kit import canvas
canvas.live("", lambda ax, x: ax.plot([0, x]), x=canvas.Slider("", 0, 1, 1, 0.1))
"""
# A result, and what the student's folder under `autograded/` should hold.
Graded = tuple[StudentResult, dict[str, bytes]]


@dataclass(frozen=True)
class _Marked:
    """One copy of one notebook."""

    copy: Copy
    files: dict[str, bytes]
    exercises: dict[str, ExerciseResult]
    transcript: Transcript

    @property
    def merit(self) -> tuple[float, float]:
        """The most that it may come to once a person has looked, then what it is sure of."""
        results = self.exercises.values()
        most = sum(each.max_score if each.score is None else each.score for each in results)
        return most, total(self.exercises)


@cache
def _engine_version() -> str:
    packages = ("kit", "exercises", "intake", "sandbox", "scoring")
    code = (path.read_bytes() for each in packages for path in files_under(PACKAGE / each))
    return digest(*map(version, ("numpy", "scipy", "sympy")), *code)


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
            lesson = assignment.lesson
            kit = assignment.support_files | kit_files(lesson) if lesson else {}
            self._scorer = lesson and LessonScorer(lesson, launcher)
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
        return StudentResult(handin.id, status, None, most, "", (note,), attention), {}

    def _grade(self, handin: Handin, contents: Contents) -> Graded:
        assignment, choice = self.assignment, choose(self.assignment, contents)
        files = {name: contents.files[name] for name in RECEIPTS if name in contents.files}
        exercises: dict[str, ExerciseResult] = {}
        for template in assignment.templates:
            scored = [each for each in assignment.scored if each.notebook == template.name]
            copies = [self._mark(scored, copy, contents) for copy in choice.copies[template.name]]
            best = max(copies, key=lambda marked: marked.merit)
            _note_which(choice, template, best, copies)
            transcript = self._outputs(best)
            by_cell = {each.grade_id: best.exercises[each.item.name] for each in scored}
            notebook = autograded(template, best.copy.work, transcript, by_cell)
            files[f"{template.name}.ipynb"] = json.dumps(notebook).encode()
            exercises |= best.exercises
            choice.notes += [*best.copy.work.notes, *notes_on(transcript)]
        is_held = any(each.outcome == "held" for each in exercises.values())
        result = StudentResult(
            handin.id,
            "needs_marking" if is_held else "graded",
            total(exercises),
            assignment.max_score,
            notes=tuple(dict.fromkeys(choice.notes)),
            attention=tuple(choice.attention),
            exercises=exercises,
        )
        beside = assignment.support_files
        if assignment.lesson:  # The formgrader needs only the pictures.
            beside = {n: raw for n, raw in beside.items() if "image" in str(guess_type(n)[0])}
        return result, beside | files

    def _mark(self, scored: Sequence[Scored], copy: Copy, contents: Contents) -> _Marked:
        files = files_beside(contents, copy) | self.assignment.support_files
        if self._scorer:
            by_name, transcript = self._scorer.score(copy.work, files)
            tests = {s.grade_id: by_name[s.item.name] for s in scored if not s.item.written}
        else:
            tests, transcript = score_plain(self.launcher, copy.work, files), {}
        exercises = {each.item.name: _with_answer(each, copy.work, tests) for each in scored}
        return _Marked(copy, files, exercises, transcript)

    def _outputs(self, marked: _Marked) -> Transcript:
        if self._scorer and not self.figures:
            return marked.transcript
        # These come from a run of their own, so they can neither change a score nor leak a test.
        with Session(self.launcher, marked.files) as session:
            executor = Executor(session, limits.SHOWN_STEP_SECONDS, NOTEBOOK_SECONDS)
            executor = executor if self._scorer else plain_executor(session)
            executor.run_for_show(marked.copy.work)
        return executor.transcript


def _note_which(choice: Choice, template: Template, best: _Marked, copies: list[_Marked]) -> None:
    name = best.copy.name
    if len(copies) > 1:
        names = ", ".join(each.copy.name for each in copies)
        choice.notes.append(f"graded {name}, the best of several worked copies ({names})")
        # No program can tell which of two written or held answers is the better.
        if any(each.score is None for copy in copies for each in copy.exercises.values()):
            choice.attention.append(choice.notes[-1])
    elif name and PurePosixPath(name).name != f"{template.name}.ipynb":
        choice.notes.append(f"graded {name}")


def _with_answer(
    scored: Scored, work: Repaired, tests: Mapping[str, ExerciseResult]
) -> ExerciseResult:
    answer = "\n\n".join(work.answers[id].text for id in scored.answer_ids if id in work.answers)
    if not scored.item.written:
        return replace(
            tests[scored.grade_id], answer=(tests[scored.grade_id].answer or answer)[:20_000]
        )
    points = scored.item.points
    if scored.grade_id in work.answers or scored.is_task:
        return ExerciseResult("written", None if points else 0.0, points, answer=answer[:20_000])
    return ExerciseResult("unattempted", 0.0, points, message="No response.")
