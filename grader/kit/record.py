"""The visible cases that ship with a lesson, and how they are stored."""

import base64
import json
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .plain import decode, encode
from .spec import Spec, flatten, restore_spec

FILE = "record.txt"


@dataclass(frozen=True)
class Record:
    """`cells` has the text of all the lesson's code cells but the checks, with dots for answers.

    `supplied` are those that an answer may need, and `files` are what comes beside the notebook.
    `libraries` are those that answers may import. `by_hand` are the written answers' points.
    `waits` maps a name that the lesson's own cells bind to the answers that it needs.
    """

    lesson: str
    specs: dict[str, Spec]
    supplied: tuple[str, ...]
    files: tuple[str, ...]
    libraries: tuple[str, ...]
    cells: tuple[str, ...]
    points: dict[str, float]
    by_hand: float
    waits: dict[str, tuple[str, ...]]


def dumps(record: Record) -> bytes:
    """Packed, so that nobody comes upon an answer by opening the file."""
    data = vars(record) | {"specs": flatten(tuple(record.specs.values()))}
    return base64.encodebytes(zlib.compress(json.dumps(encode(data)).encode()))


def loads(text: bytes) -> Record:
    data = decode(json.loads(zlib.decompress(base64.b64decode(text))))
    return Record(**data | {"specs": {spec["name"]: restore_spec(spec) for spec in data["specs"]}})


@cache
def shipped() -> Record:
    """The record of the lesson that this kit was released with."""
    return loads(Path(__file__).with_name(FILE).read_bytes())
