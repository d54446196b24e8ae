"""Open nbgrader's gradebook, and keep its cells in step with an assignment."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nbgrader
import sqlalchemy as sa
from nbgrader import api

from grader.intake.assignment import Assignment, Template

FORMAT = 2
WAIT_SECONDS = 20
# Called with the ids of grades or comments that are about to be removed with their cell.
Rescue = Callable[[set[str]], None]

STUDENTS, SUBMISSIONS, NOTEBOOKS, GRADES, COMMENTS = (
    model.__table__
    for model in (
        api.Student,
        api.SubmittedAssignment,
        api.SubmittedNotebook,
        api.Grade,
        api.Comment,
    )
)

# What nbgrader has no column for. It lives in the same file so that one commit covers both, and
# goes by names, since nbgrader's own rows come and go with the lesson's cells.
_OURS = sa.MetaData()
RESULTS = sa.Table(
    "logitlab_result",
    _OURS,
    sa.Column("assignment", sa.String(128), primary_key=True),
    sa.Column("student", sa.String(128), primary_key=True),
    sa.Column("format", sa.Integer, nullable=False),
    sa.Column("content", sa.Text, nullable=False),
)


def _table(name: str, *columns: "sa.Column[Any]") -> sa.Table:
    return sa.Table(
        name,
        _OURS,
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("assignment", sa.String(128), nullable=False),
        sa.Column("student", sa.String(128), nullable=False),
        *columns,
        sa.Index(f"{name}_by_student", "assignment", "student"),
    )


SET_ASIDE = _table(
    "logitlab_set_aside",
    *(sa.Column(name, sa.Text, nullable=False) for name in ("notebook", "cell")),
    *(sa.Column(name, sa.Float) for name in ("score", "extra_credit")),
    sa.Column("comment", sa.Text),
    *(sa.Column(name, sa.Text, nullable=False) for name in ("answer", "outcome", "files")),
)
HISTORY = _table(
    "logitlab_history",
    *(sa.Column(name, sa.Text, nullable=False) for name in ("time", "total", "change")),
)


def open_gradebook(path: Path) -> Any:
    if not path.exists() or not path.stat().st_size:
        _create(path)
    book = api.Gradebook(f"sqlite:///{path}?timeout={WAIT_SECONDS}")
    _OURS.create_all(book.engine)
    return book


def _create(path: Path) -> None:
    """nbgrader would run `alembic` from PATH for this, which is slow and may not be there."""
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory

    draft = path.with_name(f"{path.name}.partial")
    draft.unlink(missing_ok=True)
    engine = sa.create_engine(f"sqlite:///{draft}")
    with engine.begin() as connection:
        api.Base.metadata.create_all(connection)
        scripts = ScriptDirectory(str(Path(nbgrader.__file__).with_name("alembic")))
        MigrationContext.configure(connection).stamp(scripts, "head")
    engine.dispose()
    draft.replace(path)


def sync(book: Any, assignment: Assignment, rescue: Rescue) -> bool:
    """Add, change and remove cells, which nbgrader refuses to do once there are submissions.

    Says whether any came or went. The caller commits.
    """
    db, changed = book.db, False
    row = db.query(api.Assignment).filter_by(name=assignment.id).one_or_none()
    if row is None:
        db.add(row := api.Assignment(assignment.id, course_id=book.course_id))
    notebooks = {notebook.name: notebook for notebook in row.notebooks}
    for template in assignment.templates:
        notebook = notebooks.pop(template.name, None)
        if notebook is None:
            db.add(notebook := api.Notebook(name=template.name, assignment=row))
        notebook.kernelspec = json.dumps(template.metadata.get("kernelspec", {}))
        changed |= _sync_cells(db, notebook, _cells(template), rescue)
    for notebook in notebooks.values():
        changed |= _sync_cells(db, notebook, {}, rescue)
        db.query(api.SubmittedNotebook).filter_by(notebook_id=notebook.id).delete()
        db.delete(notebook)
    db.flush()
    db.expire_all()
    return changed


def _cells(template: Template) -> dict[tuple[type, str], dict[str, Any]]:
    wanted: dict[tuple[type, str], dict[str, Any]] = {}
    for original in template.originals:
        grading, kind = dict(original.master.metadata.get("nbgrader", {})), original.cell.kind
        for flag, model in (("grade", api.GradeCell), ("task", api.TaskCell)):
            if grading.get(flag):
                wanted[model, original.id] = {"max_score": grading["points"], "cell_type": kind}
        if original.is_answer:
            wanted[api.SolutionCell, original.id] = {}
        if "checksum" in grading:
            wanted[api.SourceCell, original.id] = {
                "cell_type": kind,
                "locked": not original.is_answer,
                "source": original.master.source,
                "checksum": grading["checksum"],
            }
    return wanted


def _sync_cells(
    db: Any,
    notebook: Any,
    wanted: dict[tuple[type, str], dict[str, Any]],
    rescue: Rescue,
) -> bool:
    cells = (
        notebook.grade_cells,
        notebook.solution_cells,
        notebook.task_cells,
        notebook.source_cells,
    )
    present = {(type(cell), cell.name): cell for group in cells for cell in group}
    changed = present.keys() != wanted.keys()
    for (model, name), values in wanted.items():
        cell = present.pop((model, name), None)
        if cell is None:
            db.add(cell := model(name=name, notebook=notebook))
        for key, value in values.items():
            setattr(cell, key, value)
    for cell in present.values():
        for table in (GRADES, COMMENTS):
            rescue(set(db.scalars(sa.select(table.c.id).filter_by(cell_id=cell.id))))
            db.execute(table.delete().filter_by(cell_id=cell.id))
        db.delete(cell)
    return changed
