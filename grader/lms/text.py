"""Compare names, ids and headings however they were typed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher, get_close_matches
from typing import TypeVar

from grader.intake.handins import safe_id

T = TypeVar("T")


def words(text: str) -> list[str]:
    """The runs of letters and of digits, in lower case and without accents."""
    plain = unicodedata.normalize("NFKD", text).casefold()
    if not plain.isascii():
        plain = "".join(c for c in plain if not unicodedata.combining(c))
    return re.findall(r"\d+|[^\W\d_]+", plain)


def squash(text: str) -> str:
    return "".join(words(text))


def spellings(name: str) -> set[str]:
    """`name`, squashed, from each word on: `Ada Quill` is also `Quill, Ada` and `quillada`."""
    parts = words(name)
    return {"".join(parts[start:] + parts[:start]) for start in range(len(parts))}


def resembles(given: str, name: str) -> bool:
    """Whether `given` could be `name`, misspelt or with more around it."""
    given = squash(given)
    return all(word in given for word in words(name)) or any(
        SequenceMatcher(None, given, spelling).ratio() >= 0.7 for spelling in spellings(name)
    )


def id_key(student: str) -> str:
    """An id without the zeros that spreadsheets drop, or the `_` that made it unique."""
    key = safe_id(student).casefold().rstrip("_")
    return key.lstrip("0") if key.isdecimal() else key


def index(students: Iterable[T], keys: Callable[[T], Iterable[str]]) -> dict[str, list[T]]:
    """Everyone who goes by each key, so that a namesake is never overlooked."""
    found = defaultdict(list)
    for student in students:
        for key in set(keys(student)) - {""}:
            found[key].append(student)
    return found


def suggestion(typed: str, choices: Iterable[str]) -> str:
    by_key = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(typed.casefold(), by_key, 1)
    return f" Did you mean `{by_key[close[0]]}`?" if close else ""


def listing(items: list[str], most: int = 8) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
