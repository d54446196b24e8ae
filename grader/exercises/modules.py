"""Let a lesson's code find its own modules and files, as it does beside the notebook."""

import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from types import ModuleType

from grader import kit
from grader.exercises.folder import KIT


class Modules:
    """One lesson's. Every lesson has a `data` and a `plots`, so each keeps its own apart."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._names = {KIT, *(path.stem for path in folder.iterdir() if _is_module(path))}
        package = ModuleType(KIT)
        vars(package).update({name: getattr(kit, name) for name in kit.__all__})
        package.__path__ = [*kit.__path__, str(self._folder)]
        self._loaded: dict[str, ModuleType] | None = {KIT: package}

    @contextmanager
    def inside(self) -> Iterator[None]:
        if self._loaded is None:
            yield
            return
        others, path = self._take(), sys.path[:]
        sys.modules.update(self._loaded)
        sys.path.insert(0, str(self._folder))
        self._loaded = None
        try:
            with chdir(self._folder):
                yield
        finally:
            self._loaded, sys.path[:] = self._take(), path
            sys.modules.update(others)

    def _take(self) -> dict[str, ModuleType]:
        # A library that happens to share a name with one of these stays where it is.
        present = {name for name in self._names if self._is_a_lessons(name)}
        if not present:
            return {}
        prefixes = tuple(f"{name}." for name in present)
        names = [*present, *(name for name in list(sys.modules) if name.startswith(prefixes))]
        return {name: sys.modules.pop(name) for name in names}

    def _is_a_lessons(self, name: str) -> bool:
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        return name in sys.modules and (name == KIT or not file.startswith(_LIBRARIES))


_LIBRARIES = sys.prefix, sys.base_prefix


def _is_module(path: Path) -> bool:
    return path.suffix == ".py" or (path.is_dir() and path.name.isidentifier())
