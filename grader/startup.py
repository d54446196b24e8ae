"""Start-up time that our own commands can save."""

import sys


def skip_slow_import() -> None:
    """jsonschema spends over a second on an optional parser for IRIs, which no notebook uses."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
