"""The progress bar and the summary that `grade`, `export` and `demo` print."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Table

from grader.commands.request import Outcome, Watcher
from grader.reports import summary
from grader.reports.wording import count

_MOST_LINES = 12


@contextmanager
def progress() -> Iterator[Watcher]:
    console = Console(stderr=True)
    columns = ("Grading", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda total: bar.update(task, total=total, advance=1)


def summarise(outcome: Outcome) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    results = outcome.results
    statuses = Counter(student.status.replace("_", " ") for student in results.students)
    counts = ", ".join(f"{number} {status}" for status, number in statuses.most_common())
    console.print(f"{results.lesson}: {counts}.", style="bold")
    if outcome.unchanged:
        console.print(f"{outcome.unchanged} had not changed, and were not run again.")
    if scored := [student for student in results.students if student.score is not None]:
        table = Table("Exercise", "Passed", "Mean", "Commonest mistake", box=box.SIMPLE_HEAD)
        for item in (item for item in results.items if item.points):
            rate, mistakes = summary.rate(item, scored), summary.named_mistakes([item], scored)
            table.add_row(
                item.name,
                "" if rate.passed is None else f"{rate.passed:.0%}",
                "" if rate.mean is None else f"{rate.mean:.1f} / {item.points:g}",
                "".join(f"{each.example.mistake} ({len(each.students)})" for each in mistakes[:1]),
            )
        console.print(table)
    by_cause = defaultdict(list)
    for student in results.students:
        if student.is_flagged:
            cause = "; ".join(student.attention or student.notes)
            by_cause[cause].append(student.name or student.id)
    waiting = [
        f"{first}{f' and {len(rest)} more' if rest else ''}: {cause}"
        for cause, (first, *rest) in by_cause.items()
    ]
    _section(console, "Changed", outcome.changes)
    holds = summary.holds(results.items, scored)
    _section(console, "Held", [f"{count(len(h.students), 'student')}: {h.remedy}" for h in holds])
    _section(console, "Marks set aside", outcome.set_aside)
    _section(console, "Needs a person", [*waiting, *outcome.strays])
    _section(console, "The sheet", outcome.sheet_notes)
    for label, path in outcome.written.items():
        console.print(f"{label:<14}{path}", soft_wrap=True)


def _section(console: Console, title: str, lines: Sequence[str]) -> None:
    if not lines:
        return
    console.print(title, style="bold")
    for line in lines[:_MOST_LINES]:
        # A file's name may hold anything, a terminal's escape codes included.
        console.print("  " + "".join(c if c.isprintable() else "?" for c in line), soft_wrap=True)
    if len(lines) > _MOST_LINES:
        console.print(f"  and {len(lines) - _MOST_LINES} more")
    console.print()
