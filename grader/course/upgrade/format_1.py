"""Rewrite a lesson whose plots and data were in its kit. `upgrades/format-1.toml` has the rules."""

import ast
import json
import re
import tomllib
from contextlib import suppress
from functools import cached_property

from grader.course.upgrade.shipped import Files, Shipped, declarations_name
from grader.errors import UserError
from grader.exercises.folder import KIT, Course, source_of
from grader.notebook_json import load


class Format1:
    def __init__(self, course: Course, shipped: Course) -> None:
        self._course, self._shipped = course, shipped
        self._rules = tomllib.loads((shipped.root / "upgrades/format-1.toml").read_text("utf-8"))
        self.record = Shipped(**self._rules["shipped"])

    def rewrite(self, kind: str, text: str) -> str:
        for pattern, replacement in self._rules["rewrite"][kind]:
            text = re.sub(pattern, replacement, text)
        return text

    def migrate(self, id: str, files: Files) -> Files:
        """The lesson as it has to be now, with the plots and data that it uses."""
        name, folder = declarations_name(id), f"solutions/{id}"
        text = files.get(name, b"").decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
        declared = self._declarations(name, text)
        result = dict(files)
        if declared != text:
            result[name] = declared.encode(errors="surrogateescape")
        books = {path: load(raw) for path, raw in files.items() if path.endswith(".ipynb")}
        cells = {
            path: [cell for cell in book["cells"] if cell["cell_type"] == "code"]
            for path, book in books.items()
        }
        code = "\n".join([*(source_of(c) for each in cells.values() for c in each), declared])
        own = {path.removeprefix(f"{folder}/") for path in files}
        # The module that the notebook calls `plots` becomes plots.py, unless that name is taken.
        main = set(re.findall(self._rules["main_plots"], code))
        main = (
            main if len(main) == 1 and own.isdisjoint({"plots.py", "plots/__init__.py"}) else set()
        )
        for path, book in books.items():
            for cell in cells[path]:
                source = self.rewrite("main_plots", source_of(cell)) if main else source_of(cell)
                if (source := self.rewrite("cell", source)) != source_of(cell):
                    cell["source"] = source.splitlines(keepends=True)
                    result[path] = json.dumps(book, indent=1, ensure_ascii=False).encode() + b"\n"
        added = self._plots(code, main)
        added |= self._data(code) if own.isdisjoint({"data.py", "data/__init__.py"}) else {}
        added = {f"{folder}/{path}": raw for path, raw in added.items()}
        if taken := [path for path, raw in added.items() if files.get(path, raw) != raw]:
            raise UserError(
                f"{taken[0]} is your own, and the lesson now needs that name for a part of its "
                "old kit. Nothing was changed. Rename yours, and run `logitlab upgrade` again."
            )
        return result | added

    def _plots(self, code: str, main: set[str]) -> Files:
        files = {}
        for module in self._rules["plots"]:
            if uses := len(re.findall(rf"\b{module}\b", code)):
                old = self._file(f"plots/{module}.py", self._rules["plots"][module])
                raw = self.rewrite("plots", old.decode()).encode()
                if module in main:
                    files["plots.py"] = raw
                if uses > (module in main):
                    files[f"{module}.py"] = raw
        return files

    def _data(self, code: str) -> Files:
        if not re.search(self._rules["imports_data"], code):
            return {}
        files, loaders = {}, [self._rules["data_header"]]
        for name, each in self._rules["data"].items():
            if re.search(rf"\bdata\.{name}\b|\.data import [^\n]*\b{name}\b|\b{name}\(\)", code):
                files[f"data/{name}.csv"] = self._file(f"data/{name}.csv", each["now"])
                loaders.append(each["loader"])
        return files | {"data/__init__.py": "\n\n".join(loaders).encode()}

    def _file(self, inside: str, now: str) -> bytes:
        """As the course's own kits have it, since the shipped one may have moved on."""
        if inside in self._folded:
            return self._folded[inside].encode()
        return (self._shipped.solutions / now).read_bytes()

    @cached_property
    def _folded(self) -> dict[str, str]:
        files: dict[str, str] = {}
        for folder in ("notebooks", "solutions"):
            for path in sorted((self._course.root / folder).glob(f"*/{KIT}.py")):
                with suppress(SyntaxError, ValueError):  # Another kit may have the same files.
                    for node in ast.parse(path.read_bytes()).body:
                        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Dict):
                            files |= ast.literal_eval(node.value)
        return files

    def _declarations(self, name: str, text: str) -> str:
        try:
            nodes = list(ast.walk(ast.parse(text)))
        except (SyntaxError, ValueError) as error:
            raise UserError(
                f"{name} is not valid Python: {error}. Nothing was changed. "
                "Put it right, and run `logitlab upgrade` again."
            ) from error
        moved = self._rules["moved"]
        calls = [
            n
            for n in nodes
            if isinstance(n, ast.Call) and re.search(self._rules["declares"], ast.unparse(n.func))
        ]
        gone: list[ast.keyword | ast.alias] = [
            each for call in calls for each in call.keywords if each.arg in self._rules["dropped"]
        ]
        gone += [node for node in nodes if isinstance(node, ast.alias) and node.name in moved]
        text = self.rewrite("declarations", _without(text, gone))
        for function, source in moved.items():
            if re.search(rf"(?<!\w){function}\b", text) and f"def {function}(" not in text:
                text = _after_imports(re.sub(rf"[\w.]+\.{function}\b", function, text), source)
        return text


def _without(text: str, nodes: list[ast.keyword | ast.alias]) -> str:
    """Each goes with its comma, and with its lines if it has them to itself."""
    raw = text.encode()
    starts = [0, *(match.end() for match in re.finditer(b"\n", raw))]
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        assert node.end_lineno and node.end_col_offset
        before = raw[: starts[node.lineno - 1] + node.col_offset]
        after = raw[starts[node.end_lineno - 1] + node.end_col_offset :]
        if comma := re.match(rb"\s*, *", after):
            after = after[comma.end() :]
        else:
            before = re.sub(rb", *\Z", b"", before)
        if after.startswith(b"\n"):
            before = re.sub(rb"\n *\Z", b"", before)
        raw = before + after
    return raw.decode()


def _after_imports(text: str, source: str) -> str:
    end = 0
    for node in ast.parse(text).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            end = node.end_lineno or end
        elif end:
            break
    lines = text.split("\n")
    return "\n".join([*lines[:end], source, *lines[end:]])
