"""The `logitlab` command. Each subcommand imports its own job, so that `--help` is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from grader import __version__
from grader.errors import GraderFault, UserError
from grader.exercises.folder import Course
from grader.startup import skip_slow_import

app = typer.Typer(
    help="A notebook course on logistic regression, and its grader.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Lesson = Annotated[str, typer.Argument(help="An id such as 03_likelihood, or its number.")]
Roster = Annotated[Path | None, typer.Option(help="Your LMS's grade sheet, to be filled in.")]
Column = Annotated[str | None, typer.Option(help="The heading of the sheet's column to fill.")]
Results = Annotated[Path | None, typer.Option(help="Where reports go [default: results/LESSON].")]
Target = Annotated[Path | None, typer.Option(help="The file to write, or a folder for it.")]


def _here(lesson: str) -> tuple[Course, str]:
    course = Course.find(Path.cwd()).require_current()
    return course, course.resolve(lesson)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"logitlab {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(context: typer.Context) -> None:
    """Open JupyterLab on your own copy of the lessons. Other options go to JupyterLab."""
    from grader.course.lab import open_lab

    raise typer.Exit(open_lab(Path.cwd(), context.args))


@app.command()
def demo() -> None:
    """Grade a made-up class in a scratch course."""
    from grader import terminal
    from grader.commands.demo import run_demo

    with terminal.progress() as watcher:
        outcome = run_demo(watcher)
    terminal.summarise(outcome)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    earlier: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="COURSE", help="Begin a new term with this course's lessons."
        ),
    ] = None,
) -> None:
    """Make a private course folder, ready to grade."""
    from grader.commands.init import init_course

    course = init_course(folder, earlier)
    print(f"Made {course.root}. It holds the solutions and the secret, so keep it private.")


@app.command()
def new(
    id: Annotated[str, typer.Argument(help="A name for its folder, such as 09_bayes or hw2.")],
    exercises: Annotated[list[str] | None, typer.Argument(metavar="[EXERCISE]...")] = None,
    assemble: Annotated[
        bool, typer.Option("--from", help="Assemble it from the exercises that follow.")
    ] = False,
) -> None:
    """Make a small lesson to edit, or a homework from other lessons' exercises."""
    from grader.course.new import new_lesson

    if assemble != bool(exercises):
        raise UserError("Give the exercises after --from, as in `new hw2 --from sigmoid gradient`.")
    for line in new_lesson(Course.find(Path.cwd()).require_current(), id, exercises or []):
        print(line)


@app.command()
def upgrade() -> None:
    """Bring this course folder to the installed release, and keep your edits."""
    from grader.commands.upgrade import upgrade_course

    for line in upgrade_course(Course.find(Path.cwd())):
        print(line, flush=True)


@app.command()
def build(
    check: Annotated[bool, typer.Option("--check", help="Only report drift.")] = False,
) -> None:
    """Regenerate notebooks/ from solutions/."""
    from grader.course.build import build_course

    course = Course.find(Path.cwd()).require_current()
    stale = build_course(course, write=not check)
    for path in stale:
        print("Out of date:" if check else "Updated", path.relative_to(course.root))
    if check and stale:
        raise UserError("Run `logitlab build`.")
    print("notebooks/ is up to date.")


@app.command()
def handout(
    lesson: Lesson,
    single_file: Annotated[
        bool, typer.Option("--single-file", help="One notebook, for Colab.")
    ] = False,
    out: Target = None,
) -> None:
    """Write a lesson for students, as a zip that works alone."""
    from grader.course.handout import write_handout

    print("Wrote", write_handout(*_here(lesson), single_file, out))


@app.command()
def grade(
    lesson: Lesson,
    path: Annotated[
        Path | None, typer.Argument(help="An LMS download or a folder [default: submitted/].")
    ] = None,
    roster: Roster = None,
    column: Column = None,
    out: Results = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Submissions to grade at once.")] = None,
    figures: Annotated[bool, typer.Option("--figures", help="Draw the figures too.")] = False,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Let student code run with all of your access.")
    ] = False,
    forget_others: Annotated[
        bool, typer.Option("--forget-others", help="Drop earlier results of anyone not in PATH.")
    ] = False,
) -> None:
    """Grade a class, and write marks, feedback and a report."""
    from grader import terminal
    from grader.commands.grade import grade_class
    from grader.commands.request import Request

    request = Request(*_here(lesson), roster, column, out)
    with terminal.progress() as watcher:
        outcome = grade_class(request, path, jobs, figures, not no_sandbox, watcher, forget_others)
    terminal.summarise(outcome)


@app.command()
def export(
    lesson: Lesson, roster: Roster = None, column: Column = None, out: Results = None
) -> None:
    """Write the sheet and reports again, after manual marks or extensions."""
    from grader import terminal
    from grader.commands.export import export_class
    from grader.commands.request import Request

    terminal.summarise(export_class(Request(*_here(lesson), roster, column, out)))


@app.command()
def gradescope(lesson: Lesson, out: Target = None) -> None:
    """Write a Gradescope autograder zip."""
    from grader.course.gradescope import write_autograder

    path = write_autograder(*_here(lesson), out)
    print(f"Wrote {path}. It holds the solutions and the secret, so give it only to Gradescope.")


def main() -> None:
    skip_slow_import()
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except (UserError, GraderFault) as error:
        sys.exit(f"logitlab: {error}")
    except OSError as error:
        sys.exit(f"logitlab: {error.filename or 'a file'}: {error.strerror or error}.")
