"""Tell whether an answer works in single precision, which earns it room for float32's rounding."""

import gc
import sys
from collections.abc import Iterator
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_NAMES = frozenset({"float32", "single"})
_DTYPES = _NAMES | {"f", "f4", "<f4", "=f4"}
_HOLDERS = (dict, list, tuple, partial, CellType, MethodType, staticmethod, classmethod)
_MOST_OBJECTS = 2000


def uses_float32(answer: Any) -> bool:
    """Whether float32 appears in `answer`, or in the helpers and values that it refers to."""
    found, seen = [answer], {id(answer)}
    for item in found:
        if _is_float32(item):
            return True
        for part in _parts(item):
            if id(part) not in seen and len(found) < _MOST_OBJECTS:
                seen.add(id(part))
                found.append(part)
    return False


def _is_float32(item: Any) -> bool:
    if isinstance(item, CodeType):
        return not _NAMES.isdisjoint(item.co_names)
    if isinstance(item, np.ndarray | np.generic):
        item = item.dtype
    if isinstance(item, np.dtype):
        item = item.type
    return item is np.float32 or (type(item) is str and item in _DTYPES)


def _parts(item: Any) -> Iterator[Any]:
    if isinstance(item, CodeType):
        yield from item.co_consts
    elif isinstance(item, FunctionType):
        yield from (item.__closure__, vars(item))
        if not _is_library(item.__module__):
            yield from (item.__code__, item.__defaults__, item.__kwdefaults__)
            yield from _globals(item.__code__, item.__globals__)
    elif isinstance(item, np.vectorize):
        yield from (item.pyfunc, item.otypes)
    elif isinstance(item, type):
        yield from () if _is_library(item.__module__) else vars(item).values()
    elif isinstance(item, _HOLDERS) or not _is_library(type(item).__module__):
        yield from gc.get_referents(item)


def _globals(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    for value in (scope[name] for name in code.co_names if name in scope):
        if isinstance(value, ModuleType) and not _is_library(value.__name__):
            yield from (vars(value).get(name) for name in code.co_names)
        yield value
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals(inner, scope)


def _is_library(module: str | None) -> bool:
    """Libraries name float32 for reasons of their own."""
    package = str(module).partition(".")[0]
    file = str(getattr(sys.modules.get(package), "__file__", ""))
    return package != "__main__" and (package in sys.stdlib_module_names or "-packages" in file)
