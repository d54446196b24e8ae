"""The lines that a single-file handout adds to a lesson, and that no answer depends on."""

import re

MARK = "  # handout"
# Handouts of format 1 hold their kit in a line of the second form.
_ADDED = re.compile(
    rf'^(.*{MARK}|pathlib\.Path\("logitlab_kit\.py"\)\.write_bytes\(.*)$\n?', re.MULTILINE
)


def unfolded(source: str) -> str:
    """The cell without them. A student may have added lines of their own."""
    return _ADDED.sub("", source) if MARK in source or ".write_bytes(" in source else source
