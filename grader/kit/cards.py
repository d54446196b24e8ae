"""What the kit says to a student: a small card, in HTML and as plain text.

Styles are inline, and colours inherited or translucent, so that a card suits any theme and
survives the sanitiser of a reopened notebook.
"""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

_TINTS = {"✓": "46,160,67", "✗": "226,88,62", "!": "214,158,20"}
_CALM = "128,128,128"
_MARK = "background-color:rgba(240,180,20,0.35);color:inherit"
_CODE = "font-family:monospace;font-size:13px;color:inherit;white-space:pre-wrap"
_NUMBER = re.compile(r"((?<![\w.])-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf))")
_COMPARED = re.compile(r"(.*?^expected )(.*?)(\ngot )(.*)", re.DOTALL | re.MULTILINE)
_LINES_AROUND = 3


@dataclass(frozen=True)
class Block:
    text: str = ""
    html: str = ""


@dataclass(frozen=True, repr=False)
class Card:
    """`saved.py` reads a verdict back from the first line of the plain text."""

    sign: str
    title: str
    blocks: Sequence[Block] = ()

    def __repr__(self) -> str:
        texts = (block.text for block in self.blocks if block.text)
        return "\n\n".join([f"{self.sign} {self.title}".strip(), *texts])

    def _repr_html_(self) -> str:
        tint = _TINTS.get(self.sign, _CALM)
        style = (
            f"border-left:4px solid rgb({tint});background-color:rgba({tint},0.08);"
            "padding:6px 12px;margin:2px 0;max-width:760px;line-height:1.5"
        )
        title = f"<b>{self.sign}</b> {_inline(self.title)}"
        title = f"<b>{title}</b>" if self.blocks and self.sign in ("✓", "✗") else title
        body = "".join(
            f'<div style="margin-top:6px">{each.html}</div>' for each in self.blocks if each.html
        )
        # Without these classes, MathJax would typeset whatever lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{title}{body}</div>'

    def show(self) -> None:
        from IPython.display import display

        display(self)


def not_right(name: str, *blocks: Block) -> Card:
    return Card("✗", f"{name} is not right yet.", blocks)


def prose(text: str) -> Block:
    return Block(text, _inline(text))


def quoted(text: str) -> Block:
    return _preformatted(text, escape(text))


def example(text: str, rtol: float, atol: float) -> Block:
    """A call as `wording.example` sets it out, with the entries that differ picked out."""
    if not (found := _COMPARED.fullmatch(text)):
        return quoted(text)
    wanted, got = _NUMBER.split(found[2]), _NUMBER.split(found[4])
    layouts = [["".join(each.split()) for each in side[::2]] for side in (wanted, got)]
    if layouts[0] != layouts[1] or len(got) <= 3:
        return quoted(text)
    differing = {
        at
        for at in range(1, len(got), 2)
        if not math.isclose(float(got[at]), float(wanted[at]), rel_tol=rtol, abs_tol=atol)
        and got[at] != wanted[at]
    }
    above, below = (
        "".join(_marked(each, at in differing) for at, each in enumerate(side))
        for side in (wanted, got)
    )
    return _preformatted(text, f"{escape(found[1])}{above}{found[3]}{below}")


def excerpt(source: str, line: int | None) -> Block:
    """A cell's lines around number `line`, which is marked."""
    lines = source.splitlines()
    if not line or line > len(lines):
        return Block()
    rows = {
        number: f"{'→' if number == line else ' '}{number:>3}  {text[:200]}"
        for number, text in enumerate(lines, 1)
        if abs(number - line) <= _LINES_AROUND and text.strip()
    }
    html = "\n".join(_marked(row, number == line) for number, row in rows.items())
    return _preformatted("\n".join(rows.values()), html)


def table(rows: Iterable[tuple[str, str, str, str]]) -> Block:
    """Each row has a sign, a name, an outcome and marks."""
    texts, cells = [], []
    for sign, name, outcome, marks in rows:
        texts.append(f"{sign} {name:<32} {outcome:<12} {marks}")
        colour = f"color:rgb({_TINTS.get(sign, _CALM)})"
        cells.append(f'<b style="{colour}">{sign}</b>{escape(texts[-1][1:])}')
    return Block("\n".join(texts), _pre("\n".join(cells)))


def _inline(text: str) -> str:
    style = f"{_CODE};background-color:rgba({_CALM},0.15);padding:0 3px"
    return re.sub(r"`([^`]+)`", rf'<code style="{style}">\1</code>', escape(text))


def _marked(text: str, is_marked: bool) -> str:
    return f'<b style="{_MARK}">{escape(text)}</b>' if is_marked else escape(text)


def _preformatted(text: str, html: str) -> Block:
    return Block(textwrap.indent(text, "    "), _pre(html)) if text else Block()


def _pre(html: str) -> str:
    style = f"{_CODE};background-color:rgba({_CALM},0.1);margin:0;padding:6px 8px"
    return f'<pre style="{style}">{html}</pre>'
