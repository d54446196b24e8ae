"""The parts of lessons' own modules and data files that some code needs."""

import ast
import posixpath
from collections.abc import Iterable, Sequence

from grader.course.assembly.excerpts import Joined, excerpt, program_of
from grader.errors import UserError
from grader.exercises.folder import KIT
from grader.exercises.lesson import Lesson
from grader.kit.cells import ANY_NAME, Statement


def module_of(lesson: Lesson, statement: Statement, inside: str = "") -> tuple[str, str] | None:
    """The lesson's file that an import of one name reads, and the name, unless it takes all.

    `inside` is the folder of the file that has the import.
    """
    match statement.node:
        case ast.Import([alias]):
            path = alias.name.replace(".", "/")
        case ast.ImportFrom(module, [alias], level):
            start = [inside, *[".."] * (level - 1)] if level else []
            path = posixpath.join(*start, *(module or "").split("."), alias.name)
        case _:
            return None
    path = posixpath.normpath(path).removeprefix(f"{KIT}/")
    for stem, name in ((path, ""), posixpath.split(path)):
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if stem and (lesson.path.parent / file).is_file():
                return file, name
    return None


class Support:
    """Lessons' modules of the same name, such as `data`, become one."""

    def __init__(self) -> None:
        self._wanted: dict[tuple[Lesson, str], set[str]] = {}
        self._parts: dict[tuple[Lesson, str], list[Statement]] = {}
        self._copied: dict[tuple[Lesson, str], bytes] = {}

    def add(self, lesson: Lesson, code: Sequence[Statement], inside: str = "") -> None:
        """`code` has its imports in it."""
        named = _strings(code)
        for name, raw in lesson.course.lesson_files(lesson.id).items():
            if not name.endswith((".py", ".ipynb")) and _is_named(name, named):
                self._copied[lesson, name] = raw
        imports = [node for each in code for node in ast.walk(each.node) if _is_import(node)]
        for each in (part for node in imports for part in program_of(ast.unparse(node))):
            if found := module_of(lesson, each, inside):
                file, name = found
                self._take(lesson, file, {name} if name else _attributes(code, *each.binds))

    def _take(self, lesson: Lesson, file: str, names: set[str]) -> None:
        key, folder = (lesson, file), posixpath.dirname(file)
        if key in self._wanted and names <= self._wanted[key]:
            return
        wanted = self._wanted[key] = self._wanted.get(key, set()) | names
        program = program_of((lesson.path.parent / file).read_text("utf-8-sig"))
        roots = [each for each in program if ANY_NAME in wanted or each.binds & wanted]
        self._parts[key] = excerpt(program, roots)
        self.add(lesson, self._parts[key], folder)
        # A file that its package never names is presumably found by a name that is worked out.
        named = _strings(program)
        for name, raw in lesson.course.lesson_files(lesson.id).items() if folder else ():
            is_data = name.startswith(f"{folder}/") and not name.endswith((".py", ".ipynb"))
            if is_data and not _is_named(name, named):
                self._copied[lesson, name] = raw

    def files(self) -> dict[str, bytes]:
        modules, files, first = dict[str, Joined](), dict[str, bytes](), dict[str, Lesson]()
        for (lesson, file), part in self._parts.items():
            first.setdefault(file, lesson)
            renamed, wanted = (
                modules.setdefault(file, Joined()).add(part),
                self._wanted[lesson, file],
            )
            if clash := [name for name in renamed if wanted & {name, ANY_NAME}]:
                raise _clash(f"`{clash[0]}` in {file}", first[file], lesson)
        for (lesson, file), raw in self._copied.items():
            first.setdefault(file, lesson)
            if files.setdefault(file, raw) != raw:
                raise _clash(file, first[file], lesson)
        title = "What this lesson's exercises use."
        return {file: each.text(title).encode() for file, each in modules.items()} | files


def _clash(what: str, one: Lesson, other: Lesson) -> UserError:
    return UserError(
        f"{what} differs between {one.id} and {other.id}, and these exercises need both. "
        "Rename one of them."
    )


def _is_import(node: ast.AST) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _strings(code: Iterable[Statement]) -> set[str]:
    nodes = (node for each in code for node in ast.walk(each.node))
    return {str(node.value) for node in nodes if isinstance(node, ast.Constant)}


def _is_named(file: str, strings: Iterable[str]) -> bool:
    return any(f"/{file}".endswith(f"/{each.removeprefix('./')}") for each in strings)


def _attributes(code: Iterable[Statement], module: str) -> set[str]:
    """What is taken from a module, or ANY_NAME if it is passed around whole."""
    return {
        parent.attr if isinstance(parent, ast.Attribute) else ANY_NAME
        for each in code
        if module in each.reads
        for parent in ast.walk(each.node)
        for child in ast.iter_child_nodes(parent)
        if isinstance(child, ast.Name) and child.id == module
    }
