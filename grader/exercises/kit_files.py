"""The kit that goes beside a lesson's notebook, as plain files."""

from grader.exercises.folder import KIT, PACKAGE
from grader.exercises.lesson import Lesson
from grader.exercises.recording import visible_record
from grader.kit import record

_EARLIER = '"""The answers from other lessons that this one builds on."""\n\n'


def kit_files(lesson: Lesson) -> dict[str, bytes]:
    """By their paths in the lesson's folder."""
    files = {path.name: path.read_bytes() for path in sorted((PACKAGE / "kit").glob("*.py"))}
    files["earlier.py"] = (_EARLIER + lesson.standalone(lesson.supplied)).encode()
    files[record.FILE] = record.dumps(visible_record(lesson))
    return {f"{KIT}/{name}": content for name, content in files.items()}
