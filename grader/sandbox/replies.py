"""Read what comes out of the sandbox. Anything but the expected plain data is a ValueError."""

import base64
import json
from dataclasses import replace
from typing import Any

from grader import limits
from grader.kit.judge import Verdict
from grader.kit.plain import decode, is_simple
from grader.kit.replay import Ran
from grader.kit.spec import Observation, Report

_HALTS = ("", "unattempted", "blocked", "wrong_kind", "wrong_symbols")


def parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def _text(text: str, most: int) -> str:
    return text[:most].encode(errors="replace").decode()


def ran(reply: Any) -> Ran:
    match reply:
        case {
            "text": str(text),
            "pictures": list(pictures),
            "result": str() | None as result,
            "error": str(error),
            "detail": str(detail),
        } if all(isinstance(picture, str) for picture in pictures):
            return Ran(
                _text(text, limits.OUTPUT_CHARACTERS),
                tuple(base64.b64encode(base64.b64decode(each)).decode() for each in pictures[:10]),
                result and _text(result, 1000),
                _text(error, 60),
                _text(detail, 300),
            )
    raise ValueError("not the result of a statement")


def report(reply: Any, cases: int) -> Report:
    match decode(reply.get("report")) if isinstance(reply, dict) else None:
        case {
            "observations": tuple(seen),
            "halt": str(halt),
            "detail": str(detail),
            "borrowed": tuple(borrowed),
            "literals": tuple(literals),
            "sizes": tuple(sizes),
            "single": bool(single),
        } if (
            halt in _HALTS
            and len(seen) == (0 if halt else cases)
            and all(type(name) is str for name in borrowed)
            and all(type(number) is int for number in literals + sizes)
        ):
            observations = tuple(map(_observation, seen))
            return Report(observations, halt, _text(detail, 300), borrowed, literals, sizes, single)
    raise ValueError("not a report")


def diagnosis(reply: Any, verdict: Verdict) -> Verdict:
    """Only words are taken from it, and only if the visible cases fail. The mark stays."""
    match reply:
        case {"outcome": "passed" | "unattempted"}:
            return verdict
        case {"mistake": str() | None as id, "message": str(text), "line": int() | None as line}:
            line = line if line is not None and 0 < line < 10**5 else None
            return replace(
                verdict, mistake=id and _text(id, 60), message=_text(text, 2000), line=line
            )
    raise ValueError("not a diagnosis")


def _observation(data: Any) -> Observation:
    match data:
        case {
            "value": value,
            "error": str(error),
            "detail": str(detail),
            "changed": int(changed),
            "printed": bool(printed),
        } if is_simple(value):
            return Observation(value, _text(error, 60), _text(detail, 300), changed, printed)
    raise ValueError("not an observation")
