"""The kit that goes beside a lesson's notebook, as plain files."""

from grader.exercises.folder import KIT, PACKAGE
from grader.exercises.lesson import Lesson
from grader.exercises.recording import visible_record
from grader.files import files_under
from grader.kit import record

_SOURCE = PACKAGE / "kit"
_EARLIER = '"""The answers from other lessons that this one builds on."""\n\n'


def kit_files(lesson: Lesson) -> dict[str, bytes]:
    """By their paths in the lesson's folder."""
    files = {p.relative_to(_SOURCE).as_posix(): p.read_bytes() for p in files_under(_SOURCE)}
    files["earlier.py"] = (_EARLIER + lesson.standalone(lesson.supplied)).encode()
    files[record.FILE] = record.dumps(visible_record(lesson))
    return {f"{KIT}/{name}": content for name, content in files.items()}
