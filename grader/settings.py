"""Load `course.toml`, and its list of libraries. `lms/course_file.py` checks the rest."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec

from grader.errors import UserError

LIBRARIES = ("numpy", "scipy", "sympy", "matplotlib", "tqdm")
_Module = Annotated[str, msgspec.Meta(pattern=r"^[^\W\d]\w*\Z")]


def read_settings(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UserError(f"{path} cannot be opened: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{path.name} is not valid TOML: {error}. Names and times go in straight quotes."
        ) from error


def libraries(path: Path) -> tuple[str, ...]:
    """What answers may import, besides Python's own modules."""
    names = read_settings(path).get("libraries", LIBRARIES)
    problem = 'should list names as `import` takes them, such as ["numpy", "sklearn"].'
    return tuple(checked(names, list[_Module], "libraries", problem))


def checked(value: Any, kind: Any, where: str, problem: str) -> Any:
    """One setting at a time, since msgspec's own messages leave out the keys of a table."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise fault(where, problem) from error


def fault(where: str, problem: str) -> UserError:
    return UserError(f"In course.toml, `{where}` {problem}")
