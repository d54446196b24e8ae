"""Pack feedback pages under the names that an LMS's bulk upload expects."""

from collections.abc import Mapping
from pathlib import Path

from grader.files import zipped
from grader.lms.systems import SYSTEMS


def feedback_zip(
    system: str | None, pages: Mapping[str, Path], origins: Mapping[str, str]
) -> bytes | None:
    """None where the system has no bulk upload, or no page belongs to work in the download."""
    name_for = SYSTEMS[system].feedback_name if system else None
    students = sorted(pages.keys() & origins.keys())
    if name_for is None or not students:
        return None
    return zipped({name_for(origins[id]): pages[id].read_bytes() for id in students})
