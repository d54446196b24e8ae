"""Pack feedback pages under the names that an LMS's bulk upload expects."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from grader.lms.systems import SYSTEMS


def feedback_zip(
    system: str | None, pages: Mapping[str, Path], origins: Mapping[str, str]
) -> bytes | None:
    """None where the system has no bulk upload, or no page belongs to work in the download."""
    name_for = SYSTEMS[system].feedback_name if system else None
    students = sorted(pages.keys() & origins.keys())
    if name_for is None or not students:
        return None
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for student in students:
            # ZipInfo's fixed date makes the same pages give the same bytes.
            member = zipfile.ZipInfo(name_for(origins[student]))
            member.external_attr = 0o644 << 16
            archive.writestr(member, pages[student].read_bytes(), zipfile.ZIP_DEFLATED)
    return content.getvalue()
