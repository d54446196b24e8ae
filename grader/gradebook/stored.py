"""Dataclasses as the JSON in our own tables."""

import json
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from grader.errors import UserError

T = TypeVar("T")


def dumps(value: object) -> str:
    """With `json`, since msgspec refuses the lone surrogates that a student's text may hold."""
    return json.dumps(
        value, default=lambda x: x.isoformat() if isinstance(x, datetime) else vars(x)
    )


def loads(kind: type[T], row: Any, column: str, **instead: object) -> T:
    """`instead` takes the place of fields that an earlier format stored in another way."""
    try:
        value: T = msgspec.convert(json.loads(getattr(row, column)) | instead, kind)
    except (ValueError, TypeError, msgspec.ValidationError) as error:
        raise UserError(
            f"gradebook.db has a damaged record of {row.student}'s work on {row.assignment} "
            f"({error}). Stop the formgrader, and put back an earlier copy from backups/."
        ) from error
    return value
