"""Collect what a statement prints and displays, as bounded text and PNG pictures."""

import base64
import io
import sys
from typing import Any

from grader import limits


class Collector(io.TextIOBase):
    """Stands in for stdout, stderr and `display`."""

    def __init__(self) -> None:
        self.text = ""
        self.pictures: list[str] = []

    def write(self, text: str) -> int:
        self.text += text[: limits.OUTPUT_CHARACTERS - len(self.text)]
        return len(text)

    def display(self, *values: Any, raw: bool = False, **options: Any) -> None:
        for value in values:
            if raw and "image/png" in value:
                self.pictures.append(value["image/png"])
            else:
                self.write(f"{value.get('text/plain', '') if raw else repr(value)}\n")

    def gather_figures(self) -> None:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            for number in pyplot.get_fignums()[:10]:
                file = io.BytesIO()
                pyplot.figure(number).savefig(file, format="png", dpi=80)
                self.pictures.append(base64.b64encode(file.getvalue()).decode())
            pyplot.close("all")

    def take(self) -> dict[str, Any]:
        taken = {"text": self.text, "pictures": self.pictures}
        self.text, self.pictures = "", []
        return taken
