"""Draw an answer beside its target. Plain SVG is instant and takes the theme's text colour."""

from html import escape
from typing import Any

import numpy as np

from .spec import Picture

_SIDE, _MARGIN = 200, 8
_GLYPHS = "○+■▲×◆·"
# Each has a contrast of at least 3 on white and on near-black.
_COLOURS = ("#2b8cd9", "#d9661a", "#13a077", "#c4679f", "#a8860b", "#8b7be0", "#888888")
_YOURS = f'stroke="{_COLOURS[1]}" stroke-width="2.5"'
_TARGET = f'stroke="{_COLOURS[0]}" stroke-width="2" stroke-dasharray="5 4"'


def sketch(picture: Picture, got: Any) -> str | None:
    """HTML for the two panels and their key, or None if `got` does not fit the target's axes."""
    if not isinstance(got, np.ndarray) or got.shape != picture.expected.shape:
        return None
    along = picture.case.args[picture.along]
    draw = _curves if picture.kind == "curve" else _regions
    bodies, key = draw(along, got.astype(float), picture.expected)
    panels = zip(("Yours", "Target"), bodies, strict=True)
    frames = "".join(_frame(title, body, *picture.labels) for title, body in panels)
    entries = " ".join(f'<span style="margin-right:1.2em">{entry}</span>' for entry in key)
    return (
        f'<div style="display:flex;flex-wrap:wrap">{frames}</div>'
        f'<div style="margin-left:65px;font-size:12px">{entries}</div>'
    )


def _frame(title: str, body: str, xlabel: str, ylabel: str) -> str:
    middle = _SIDE / 2
    return (
        f'<svg role="img" aria-label="{title}: {escape(ylabel)} against {escape(xlabel)}" '
        f'style="margin:0" width="280" height="265" viewBox="-65 -25 280 265" fill="currentColor" '
        f'font-size="12" text-anchor="middle">'
        f'<text x="{middle}" y="-9" font-weight="bold">{title}</text>'
        f'<rect width="{_SIDE}" height="{_SIDE}" fill="none" stroke="currentColor" opacity=".4"/>'
        f'<text x="{middle}" y="{_SIDE + 33}">{escape(xlabel)}</text>'
        f'<text transform="translate(-45 {middle}) rotate(-90)">{escape(ylabel)}</text>{body}</svg>'
    )


class _Scale:
    """An axis over some values, widened to begin and end on round numbers."""

    def __init__(self, values: np.ndarray) -> None:
        low, high = float(values.min()), float(values.max())
        if low == high:
            low, high = low - 1, high + 1
        power = 10 ** np.floor(np.log10((high - low) / 6))
        step = next(k * power for k in (1, 2, 5, 10) if (high - low) / (k * power) < 6.001)
        self.ticks = step * np.arange(np.floor(low / step + 1e-6), np.ceil(high / step - 1e-6) + 1)

    def __call__(self, value: Any) -> Any:
        """Pixels from the low end."""
        return _MARGIN + (_SIDE - 2 * _MARGIN) * (value - self.ticks[0]) / np.ptp(self.ticks)


def _ticks(across: _Scale, up: _Scale) -> str:
    def tick(value: float, line: str, place: str) -> str:
        number = f"{value + 0.0:g}".replace("-", "−")
        return f'<path d="{line}" stroke="currentColor"/><text {place}>{number}</text>'

    below = zip(across.ticks, across(across.ticks).round(1), strict=True)
    beside = zip(up.ticks, (_SIDE - up(up.ticks)).round(1), strict=True)
    return "".join(
        [tick(value, f"M{x} {_SIDE}v4", f'x="{x}" y="{_SIDE + 17}"') for value, x in below]
        + [tick(v, f"M0 {y}h-4", f'x="-7" y="{y}" dy="4" text-anchor="end"') for v, y in beside]
    )


def _curves(x: np.ndarray, got: np.ndarray, target: np.ndarray) -> tuple[list[str], list[str]]:
    # Both panels share a scale, widened for the answer but never so far as to flatten the target.
    reach = 2 * np.ptp(target) or 1.0
    fits = (got >= target.min() - reach) & (got <= target.max() + reach)
    across, up = _Scale(x), _Scale(np.append(got[fits], target))

    def line(y: np.ndarray, drawn: np.ndarray, style: str) -> str:
        moves = np.where(np.append(False, drawn[:-1]), "L", "M")[drawn]
        points = zip(moves, across(x[drawn]), _SIDE - up(y[drawn]), strict=True)
        path = "".join(f"{move}{a:.1f} {b:.1f}" for move, a, b in points)
        return f'<path d="{path}" fill="none" {style}/>'

    def entry(style: str, text: str) -> str:
        sample = f'<path d="M0 4h24" {style}/>'
        return (
            f'<svg aria-hidden="true" style="margin:0" width="28" height="8">{sample}</svg>{text}'
        )

    goal = _ticks(across, up) + line(target, np.isfinite(target), _TARGET)
    key = [entry(_YOURS, "yours"), entry(_TARGET, "target")]
    if not fits.all():
        key.append("Where yours is missing, it is off the scale or not a number.")
    return [goal + line(got, fits, _YOURS), goal], key


def _regions(grid: np.ndarray, got: np.ndarray, target: np.ndarray) -> tuple[list[str], list[str]]:
    across, up = _Scale(grid[:, -2]), _Scale(grid[:, -1])
    places = list(zip(across(grid[:, -2]), _SIDE - up(grid[:, -1]), strict=True))
    looks: dict[float, tuple[str, str]] = dict(enumerate(zip(_GLYPHS, _COLOURS, strict=True)))

    def panel(labels: np.ndarray) -> str:
        marks = []
        for (x, y), label, wanted in zip(places, labels.tolist(), target.tolist(), strict=True):
            glyph, colour = looks.get(label, ("?", "currentColor"))
            if label != wanted:
                box = f'x="{x - 6.5:.1f}" y="{y - 6.5:.1f}" width="13" height="13"'
                marks.append(f'<rect {box} opacity=".18"/>')
            marks.append(f'<text x="{x:.1f}" y="{y + 4:.1f}" fill="{colour}">{glyph}</text>')
        return _ticks(across, up) + "".join(marks)

    shown = {*got.tolist(), *target.tolist()}
    key = [
        f'<span style="color:{colour}">{glyph}</span> class {label}'
        for label, (glyph, colour) in looks.items()
        if label in shown
    ]
    if shown - looks.keys():
        key.append("? any other value")
    if np.any(got != target):
        key.append("Shaded: where yours differs.")
    return [panel(got), panel(target)], key
