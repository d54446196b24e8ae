"""Load `course.toml`, and its list of libraries. `lms/course_file.py` checks the rest."""

import tomllib
from pathlib import Path
from typing import Any

from grader.errors import UserError

LIBRARIES = ("numpy", "scipy", "sympy", "matplotlib", "tqdm")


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
    names = read_settings(path).get("libraries", list(LIBRARIES))
    if not isinstance(names, list) or not all(str(name).isidentifier() for name in names):
        raise UserError(
            "In course.toml, `libraries` should list names as `import` takes them, such as "
            '["numpy", "sklearn"].'
        )
    return tuple(map(str, names))
