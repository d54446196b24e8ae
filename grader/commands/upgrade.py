"""`logitlab upgrade`: bring a course folder to the installed release."""

from collections.abc import Iterator

from grader import __version__
from grader.course.build import build_lessons, kit_of
from grader.course.upgrade.journal import Journal, back_up
from grader.course.upgrade.plan import Plan
from grader.errors import GraderFault, UserError
from grader.exercises.folder import Course
from grader.files import write_whole
from grader.gradebook.opening import open_ledger
from grader.gradebook.upgrading import open_stamps
from grader.intake.assignment import Assignment


def upgrade_course(course: Course, is_new: bool = False) -> Iterator[str]:
    """Yields what it does, as it goes. A new course has only the lessons of an earlier one."""
    if course.is_checkout:
        raise UserError(
            f"{course.root} is logitlab's own source, which `git pull` brings up to date. To take "
            "its lessons into a course folder of your own, run `logitlab init DIR --from .` here."
        )
    with open_stamps(course.root) as stamps:
        graded = stamps.graded()
        if journal := Journal.unfinished(course):
            yield "Going on with the upgrade that was interrupted."
            # Again, since a file may have been edited in the meantime.
            yield f"Backed up to {back_up(course, journal.written + journal.removed)}."
        elif (plan := Plan(course, graded)).changes:
            yield f"Backed up to {back_up(course, list(plan.changes))}."
            journal = Journal.begin(course, plan, graded)
        else:
            yield f"This course is already at release {__version__}. Nothing was changed."
            return
        journal.apply(course)
        for lesson, (old, new) in journal.versions.items():
            stamps.renew(lesson, old, new)
    yield from journal.lines
    for lesson in sorted(graded.intersection(course.lesson_ids()) - journal.versions.keys()):
        yield f"{lesson}: grade it again before you export. What it was graded with is not known."
    yield from build_each(course)
    journal.end(course)
    marks = "stay in the earlier course" if is_new else "are as they were"
    yield f"This course is now at release {__version__}. Marks and comments {marks}."


def build_each(course: Course) -> Iterator[str]:
    """Unlike `build`, go on past a lesson that is refused. Yields what is wrong with those."""
    for lesson in course.lesson_ids():
        try:
            with open_ledger(Assignment(course, lesson), guard=False):
                pass
            try:
                build_lessons(course, [lesson], write=True)
            except UserError:
                # Its author needs the kit in order to run it and put it right.
                for name, raw in kit_of(course, lesson).items():
                    write_whole(course.solutions / lesson / name, raw)
                raise
        except (UserError, GraderFault) as fault:
            yield f"{lesson} needs your attention: {fault}"
            yield f"notebooks/{lesson} was not rebuilt. Put that right, then run `logitlab build`."
