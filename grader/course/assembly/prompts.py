"""An exercise's prompt, and what in it points outside it."""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile

from grader.exercises.folder import Cell, grading_of, source_of
from grader.exercises.lesson import Lesson

_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)
_FENCED = re.compile(r"```.*?```", re.DOTALL)
_CODE = re.compile(r"```.*?```|`[^`]+`", re.DOTALL)
_POINTING = re.compile(
    r"""\b(?: (?:as|just|example|formula|symbols?|`)\ ?above | above(?=[.,:;]) | earlier | previous
    | already\ \w+
    | (?:lesson|section|figure|table|part)s?\ \d+(?:(?:,|,?\ and|\ or|\ to)\ \d+)*
    | the\ (?:(?:figure|picture|plot|table)s?|imported\ \w+) | our\ \w+(?:\ \w+s)?
    | (?:the\ )?(?:later|next|last|following|preceding)\ (?:cell|section|lesson|exercise)s?
    | (?:cell|section|figure|plot|table|exercise)s?\ (?:above|below)
    | your\ (?:answer\ is|last\ \w+|result|formula|three\ \w+|loops) | once\ more
    | the\ same\ (?:tails|way|working) | the\ \w+-\w+\ example | (?:those|these)\ weights )\b
    | \A(?:now|so|then|both)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_FORMULA = re.compile(r"\$\$.*?\$\$", re.DOTALL)


def prompt_of(lesson: Lesson, name: str) -> list[Cell]:
    """The text above an answer cell, from its heading. With no heading, the one cell above."""
    found: list[Cell] = []
    for cell in _text_above(lesson, name):
        text = source_of(cell)
        # A comment in a block of code looks like a heading.
        if headings := list(_HEADING.finditer(_FENCED.sub(lambda m: " " * len(m[0]), text))):
            return [cell | {"source": text[headings[-1].start() :]}, *found]
        found.insert(0, cell)
    return found[-1:]


def _text_above(lesson: Lesson, name: str) -> list[Cell]:
    """Nearest first."""
    above = reversed(lesson.cells[: lesson.cells.index(lesson.cell(name))])
    return list(takewhile(lambda c: c["cell_type"] == "markdown" and not grading_of(c), above))


def names_used(prompt: list[Cell], lesson: Lesson) -> set[str]:
    """The names in its code. A function that it only speaks of, and never calls, is left out."""
    functions = {name for each in lesson.program if each.is_function for name in each.binds}
    functions.update(lesson.supplied)
    return {name for name, call in _names(prompt) if call or name not in functions}


def loose_ends(lesson: Lesson, name: str, asked: Collection[str]) -> Iterator[str]:
    """What a reader of the prompt alone may look for in vain. It goes by the wording."""
    prompt = prompt_of(lesson, name)
    if not prompt:
        yield "it has no prompt"
    text = "\n".join(map(source_of, prompt))
    body = text.partition("\n")[2].strip() if _HEADING.match(text) else text
    yield from dict.fromkeys(f'"{each}"' for each in _POINTING.findall(" ".join(body.split())))
    others = {*lesson.answer_names, *lesson.supplied} - set(asked)
    spoken_of = {each for each, _ in _names(prompt)} - names_used(prompt, lesson)
    yield from (f"`{each}`" for each in sorted(spoken_of & others))
    yield from (f"the file {each}" for each in re.findall(r"!\[.*?\]\(([^):]+)\)", text))
    leading = "\n".join(map(source_of, _text_above(lesson, name)))
    if len(_FORMULA.findall(leading)) > len(_FORMULA.findall(text)):
        yield "a formula that led up to it"


def _names(prompt: list[Cell]) -> list[tuple[str, str]]:
    code = " ".join(each for cell in prompt for each in _CODE.findall(source_of(cell)))
    return re.findall(r"(?<![\w.])([^\W\d]\w*)(\(?)", code)
