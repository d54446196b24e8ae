"""This lesson's checks, data and figures. Keep this file beside the notebook.

Written by `logitlab build`; edits here are lost. It is a whole package folded into one file.
"""

import sys
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import PurePath

FILES: dict[str, str] = {}


class _Folded(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    def get_filename(self, fullname: str) -> str:
        stem = fullname.replace(".", "/")
        is_package = f"{stem}/__init__.py".partition("/")[2] in FILES
        return f"{stem}/__init__.py" if is_package else f"{stem}.py"

    def get_data(self, path: str) -> bytes:
        inside = PurePath(path).as_posix().rpartition(f"{__name__}/")[2]
        if inside not in FILES:
            raise FileNotFoundError(f"{inside} is not part of this lesson's kit")
        return FILES[inside].encode()

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, inside = self.get_filename(fullname).partition("/")
        if package != __name__ or inside not in FILES:
            return None
        return spec_from_file_location(fullname, self.get_filename(fullname), loader=self)


__path__: list[str] = []
__package__ = __name__
__spec__ = ModuleSpec(__name__, None, is_package=True)
sys.meta_path.insert(0, _Folded())
exec(compile(FILES["__init__.py"], f"{__name__}/__init__.py", "exec"))
