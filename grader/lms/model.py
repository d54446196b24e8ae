"""What every system's downloads and sheets have in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from grader.intake.handins import File
from grader.lms.table import Table


@dataclass(frozen=True)
class Student:
    """One row of a sheet. The first of `ids` is the one that the sheet's system goes by."""

    row: int
    ids: tuple[str, ...]
    name: str = ""
    group: str = ""
    submitted: datetime | None = None

    @property
    def label(self) -> str:
        return label(self.ids[0], self.name)


@dataclass(frozen=True)
class Column:
    """A place for marks. `maximum` is as the sheet writes it, and empty where it does not say."""

    index: int
    heading: str
    title: str
    maximum: str = ""
    takes_points: bool = True


@dataclass(frozen=True)
class Roster:
    """`system` is None for a plain class list.

    `anonymous` is what the download calls a student whose name is hidden. `owners` is the
    instructor's word on whose work is whose, from an id in the download to one in the sheet.
    Where `identity` is given, an upload has only those columns and the lesson's.
    """

    table: Table
    students: tuple[Student, ...]
    columns: tuple[Column, ...]
    system: str | None = None
    anonymous: str = ""
    owners: Mapping[str, str] = field(default_factory=dict)
    identity: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Upload:
    """One entry of a download. `file` is under the student's own name for it; a receipt has none.

    `origin` is the part of the entry's name that feedback must repeat. Files that were handed in
    together have the same `attempt`.
    """

    entry: str
    id: str
    name: str
    file: File | None
    origin: str = ""
    attempt: str = ""
    submitted: datetime | None = None
    late: bool = False


@dataclass(frozen=True)
class System:
    """`feedback_name` turns an origin into a path in the feedback zip, where there is one."""

    name: str
    read_uploads: Callable[[Sequence[File], Roster | None], list[Upload]]
    is_header: Callable[[Sequence[str]], bool]
    read_sheet: Callable[[Table], Roster]
    feedback_name: Callable[[str], str] | None = None


def label(student: str, name: str) -> str:
    return f"{name} ({student})" if name and name != student else student
