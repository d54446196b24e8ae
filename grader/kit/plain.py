"""Plain data: all that is ever recorded with a lesson or sent out of the sandbox."""

import base64
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

_DTYPES = {"b": "|b1", "i": "<i8", "u": "<i8", "f": "<f8"}
_MOST_NUMBERS = 100_000
_MOST_ITEMS = 200
_DEEPEST = 4


@dataclass(frozen=True)
class Given:
    """A function that a case passes in, as source: a lambda, or `def`s ending with that one."""

    source: str


@dataclass(frozen=True)
class Opaque:
    """A result that is not data, known only by a description such as "a generator"."""

    description: str


def simplify(value: Any, depth: int = 0) -> Any:
    """Reduce a result to one form, so that lists, NumPy scalars and arrays compare alike."""
    if value is None:
        return None
    if isinstance(value, str):
        return str(value[:200])
    if depth < _DEEPEST and isinstance(value, Mapping) and len(value) <= _MOST_ITEMS:
        return {_key(key): simplify(item, depth + 1) for key, item in value.items()}
    array = _as_numbers(value)
    if array is not None:
        return array if array.size <= _MOST_NUMBERS else Opaque(f"an array of shape {array.shape}")
    if depth < _DEEPEST and isinstance(value, list | tuple) and len(value) <= _MOST_ITEMS:
        return tuple(simplify(item, depth + 1) for item in value)
    return Opaque(f"a value of type {type(value).__name__[:60]}")


def is_simple(value: Any) -> bool:
    """Whether `value` is something that `simplify` could have returned."""
    if isinstance(value, dict):
        return all(map(is_simple, value.values()))
    if isinstance(value, tuple):
        return all(map(is_simple, value))
    return value is None or isinstance(value, str | np.ndarray | Opaque)


def _key(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(_key(part) for part in key)
    if isinstance(key, numbers.Real) and float(key).is_integer():
        return int(float(key))
    return str(key)[:60]


def _as_numbers(value: Any) -> np.ndarray | None:
    try:
        array = np.array(value)
        if array.dtype == object and all(isinstance(x, numbers.Number) for x in array.flat):
            array = array.astype(float)
    except (ValueError, TypeError, OverflowError):
        return None
    if array.dtype.kind == "c" and not array.imag.any():
        array = array.real
    return array.astype(_DTYPES[array.dtype.kind]) if array.dtype.kind in _DTYPES else None


def numbers_in(value: Any) -> np.ndarray:
    """All the numbers of a simplified result, in one row."""
    if isinstance(value, dict):
        value = tuple(value[key] for key in sorted(value, key=repr))
    if isinstance(value, tuple):
        return np.concatenate([np.empty(0), *map(numbers_in, value)])
    return value.astype(float).ravel() if isinstance(value, np.ndarray) else np.empty(0)


def same(a: Any, b: Any, rtol: float = 0.0, atol: float = 0.0) -> bool:
    """Whether `a` equals `b` in structure, and in its numbers within the tolerances."""
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        if a.shape != b.shape:
            return False
        if a.tobytes() == b.tobytes() and a.dtype == b.dtype:
            return True
        return _close(a.astype(float, copy=False), b.astype(float, copy=False), rtol, atol)
    if type(a) is not type(b):
        return False
    if isinstance(a, float):
        return same(np.array(a), np.array(b), rtol, atol)
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key], rtol, atol) for key in a)
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(same(x, y, rtol, atol) for x, y in zip(a, b, strict=True))
    return bool(a == b)


def _close(a: np.ndarray, b: np.ndarray, rtol: float, atol: float) -> bool:
    if a.size > 32:
        with np.errstate(all="ignore"):
            return bool(np.allclose(a, b, rtol, atol, equal_nan=True))
    # The same test. For the few numbers of a typical case, it is ten times as fast as NumPy's.
    return all(
        x == y or abs(x - y) <= atol + rtol * abs(y) < math.inf or (x != x and y != y)
        for x, y in zip(a.ravel().tolist(), b.ravel().tolist(), strict=True)
    )


def encode(value: Any) -> Any:
    """Turn plain data into what JSON can carry without loss."""
    if isinstance(value, np.ndarray):
        dtype = _DTYPES[value.dtype.kind]
        content = base64.b64encode(value.astype(dtype).tobytes()).decode()
        return {"array": [dtype, list(value.shape), content]}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": [encode(item) for item in value]}
    if isinstance(value, dict):
        return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, Given):
        return {"given": value.source}
    if isinstance(value, Opaque):
        return {"opaque": value.description}
    return value


def decode(data: Any) -> Any:
    """Undo `encode`. Runs nothing, and raises ValueError on anything malformed."""
    try:
        return _decode(data, 0)
    except (TypeError, OverflowError) as error:
        raise ValueError(f"malformed data: {error}") from error


def _decode(data: Any, depth: int) -> Any:
    if depth > 20:
        raise ValueError("data nested too deeply")
    match data:
        case None | bool() | int() | float() | str():
            return data
        case list():
            return [_decode(item, depth + 1) for item in data]
        case {"array": ["|b1" | "<i8" | "<f8" as dtype, list(shape), str(content)]}:
            if len(shape) > 8 or any(not 0 <= size <= 10**6 for size in shape):
                raise ValueError("impossible shape")
            return np.frombuffer(base64.b64decode(content), dtype).reshape(shape).copy()
        case {"tuple": list(items)}:
            return tuple(_decode(item, depth + 1) for item in items)
        case {"dict": list(pairs)}:
            return {_decode(key, depth + 1): _decode(item, depth + 1) for key, item in pairs}
        case {"given": str(source)}:
            return Given(source)
        case {"opaque": str(description)}:
            return Opaque(description[:200])
    raise ValueError("malformed data")
