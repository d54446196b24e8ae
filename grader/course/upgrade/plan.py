"""Decide what an upgrade changes. Nothing here writes."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import unified_diff
from pathlib import PurePosixPath

from grader import __version__
from grader.course.upgrade.format_1 import Format1
from grader.course.upgrade.shipped import (
    CONFIG,
    IGNORED,
    PROOFS,
    RECORD,
    Files,
    Shipped,
    as_written,
    declarations_name,
    files_of,
    fingerprints,
    shared_files,
)
from grader.errors import UserError
from grader.exercises.folder import KIT, Course, read_notebook
from grader.files import files_under

OFFERS = "new_versions"


class Plan:
    """`changes` has each file's new content, or None to remove it. `lines` say what and why."""

    def __init__(self, course: Course, graded: Collection[str]) -> None:
        self._course, self._shipped, self._graded = course, Course.shipped(), graded
        self._old = Format1(course, self._shipped)
        self._is_first = not (course.root / RECORD).exists()
        self._before = self._old.record if self._is_first else Shipped.read(course.root / RECORD)
        self._now = Shipped.of(self._shipped)
        if _numbers(self._before.release) > _numbers(__version__):
            raise UserError(
                f"This course is at release {self._before.release}, and logitlab {__version__} is "
                "older. Install the newer one."
            )
        self.lines: list[str] = []
        self._wanted: dict[str, bytes | None] = {}
        # A lesson that was deleted stays in the record, and so is never taken for a new one.
        self._untouched = self._before.lessons | self._now.lessons
        self._kept: Files = {}
        self._taken: list[str] = []

        for path in course.solutions.glob(f"*/{KIT}.py"):
            self._wanted[path.relative_to(course.root).as_posix()] = None
        present = course.lesson_ids()
        for id in sorted({*present, *self._now.lessons}):
            if id in present:
                self._lesson(id)
            elif id not in self._before.lessons and not course.find_declarations(id):
                self._take(id, {}, "added. It is new in this release")
        self._shared()
        self._proofs()
        self._wanted[RECORD] = Shipped(__version__, self._untouched, self._now.shared).dumps()
        if self._is_first or self._before.release != __version__:
            self._ignore()
        self.changes = {name: raw for name, raw in self._wanted.items() if raw != self._read(name)}

    def _read(self, name: str) -> bytes | None:
        path = self._course.root / name
        return path.read_bytes() if path.is_file() else None

    def _lesson(self, id: str) -> None:
        mine, declarations = files_of(self._course, id), declarations_name(id)
        for name in (name for name in mine if name.endswith(".ipynb")):
            read_notebook(self._course.root / name)  # It names one that cannot be read.
        prints, latest = fingerprints(mine), self._now.lessons.get(id)
        if prints == latest:
            return
        before = self._before.lessons.get(id, {})
        is_old = self._is_first or self._course.is_folded(id)
        if is_old and declarations in before and declarations not in mine and latest:
            # Format 1 fell back on the package's own.
            mine[declarations] = (self._shipped.root / declarations).read_bytes()
            prints[declarations] = before[declarations]
        is_untouched = prints in (before, self._old.record.lessons.get(id))
        if latest and is_untouched and id not in self._graded:
            self._take(id, mine, "replaced with the new version")
            return
        kept = self._old.migrate(id, mine) if is_old else mine
        self._kept |= kept
        self._wanted |= kept
        if is_untouched:
            # So that it can still be replaced in a later term.
            self._untouched[id] = fingerprints(kept)
        why = (
            "it is your own" if not before else "it is graded" if is_untouched else "you edited it"
        )
        line = f"{id}: kept, because {why}."
        if kept != mine:
            line += " It now has its plots and data in its folder, and imports to match."
        if latest and latest not in (fingerprints(kept), None if is_old else before):
            self._offer(id, kept)
            line += f" The new version is in {OFFERS}/, and {OFFERS}/{id}.diff has the difference."
        self.lines.append(line)

    def _take(self, id: str, mine: Files, what: str) -> None:
        self._wanted |= dict.fromkeys(mine) | files_of(self._shipped, id) | self._offered(id)
        self._taken.append(id)
        self.lines.append(f"{id}: {what}.")

    def _offered(self, id: str) -> dict[str, None]:
        """What an earlier upgrade left for this lesson."""
        folder = self._course.root / OFFERS
        paths = [*files_under(folder / id), folder / f"{id}.diff", folder / f"lesson_{id}.py"]
        return dict.fromkeys(path.relative_to(self._course.root).as_posix() for path in paths)

    def _offer(self, id: str, mine: Files) -> None:
        new = files_of(self._shipped, id)
        self._wanted |= self._offered(id)
        self._wanted |= {f"{OFFERS}/{name.partition('/')[2]}": raw for name, raw in new.items()}
        self._wanted[f"{OFFERS}/{id}.diff"] = "".join(_difference(mine, new)).encode()

    def _shared(self) -> None:
        """The config, and data that is held back. What a kept lesson names is not replaced."""
        for name, new in shared_files(self._shipped).items():
            mine, word = self._read(name), PurePosixPath(name).name.encode()
            is_needed = any(word in raw for n, raw in self._kept.items() if n.endswith(".py"))
            before = self._before.shared.get(name)
            if mine is None or (before == fingerprints({name: mine})[name] and not is_needed):
                self._wanted[name] = new
            elif name == CONFIG and self._is_first:
                text = self._old.rewrite("config", mine.decode(errors="surrogateescape"))
                self._wanted[name] = text.encode(errors="surrogateescape")
            elif before != self._now.shared[name] and mine != new:
                self._wanted[f"{OFFERS}/{word.decode()}"] = new
                self.lines.append(f"{name}: kept. The new version is in {OFFERS}/.")
            if mine and self._wanted.get(name, mine) != mine:
                self.lines.append(f"{name}: brought up to date, with any edits of yours.")

    def _proofs(self) -> None:
        shipped = json.loads((self._shipped.root / PROOFS).read_bytes())
        if proofs := {id: shipped[id] for id in self._taken if id in shipped}:
            with suppress(ValueError, TypeError):  # Then the others are proved again.
                proofs = json.loads(self._read(PROOFS) or b"{}") | proofs
            self._wanted[PROOFS] = json.dumps(proofs, indent=1, sort_keys=True).encode() + b"\n"

    def _ignore(self) -> None:
        lines = (self._read(".gitignore") or b"").splitlines()
        if absent := [line.encode() for line in IGNORED if line.encode() not in lines]:
            self._wanted[".gitignore"] = b"\n".join([*lines, *absent, b""])
            self.lines.append(f".gitignore: added {b', '.join(absent).decode()}")


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)]


def _difference(mine: Files, new: Files) -> Iterator[str]:
    yield "Lines marked - are only in your lesson, and lines marked + only in the new version.\n"
    for name in sorted(mine | new, key=lambda name: (not name.endswith(".ipynb"), name)):
        both = [as_written(name, each[name]) if name in each else b"" for each in (mine, new)]
        if both[0] == both[1]:
            continue
        if name.endswith((".ipynb", ".py")):
            ours, theirs = (raw.decode(errors="replace").splitlines() for raw in both)
            lines = unified_diff(ours, theirs, f"your {name}", f"new {name}", lineterm="")
            yield from (f"{line}\n" for line in ("", *lines))
        else:
            state = "differs" if all(both) else "is only yours" if both[0] else "is new"
            yield f"\n{name} {state}.\n"
