"""Which lesson a person means, on the command line or in `course.toml`."""

from collections.abc import Collection


def lessons_named(name: str, ids: Collection[str]) -> list[str]:
    """The ids that `name` gives in full, or failing that by their number."""
    wanted = name.strip().rstrip("/\\").casefold().lstrip("0")
    in_full = [id for id in ids if id.casefold().lstrip("0") == wanted]
    return in_full or [id for id in ids if id.partition("_")[0].lstrip("0") == wanted]
