"""The templates, compiled once. Everything put into them is escaped."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from grader.reports import wording

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["STATUSES"] = wording.STATUSES
    environment.filters.update(
        points=wording.points,
        counted=wording.count,
        verdict=wording.verdict,
        tone=wording.tone,
        prose=wording.prose,
        sentence=wording.sentence,
    )
    return environment
