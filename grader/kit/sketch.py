"""Draw an answer beside its target. Plain SVG is instant and takes the theme's text colour."""

from html import escape
from typing import Any

import numpy as np

from .spec import Picture

_SIDE = 200
_GLYPHS = "·+○■▲×◆"


def sketch(picture: Picture, got: Any) -> str | None:
    """HTML for the two panels, or None if `got` cannot be drawn on the target's axes."""
    if not isinstance(got, np.ndarray) or got.shape != picture.expected.shape:
        return None
    along = picture.case.args[picture.along]
    draw = _curves if picture.kind == "curve" else _regions
    panels = zip(("Yours", "Target"), draw(along, got.astype(float), picture.expected), strict=True)
    frames = "".join(_frame(title, body, *picture.labels) for title, body in panels)
    return f'<div style="display:flex;flex-wrap:wrap">{frames}</div>'


def _frame(title: str, body: str, xlabel: str, ylabel: str) -> str:
    middle = _SIDE / 2
    return (
        f'<svg role="img" aria-label="{title}: {escape(ylabel)} against {escape(xlabel)}" '
        f'style="margin:0" width="280" height="265" viewBox="-65 -25 280 265" fill="currentColor" '
        f'font-size="12" text-anchor="middle">'
        f'<text x="{middle}" y="-9" font-weight="bold">{title}</text>'
        f'<rect width="{_SIDE}" height="{_SIDE}" fill="none" stroke="currentColor" opacity=".4"/>'
        f'<text x="{middle}" y="{_SIDE + 28}">{escape(xlabel)}</text>'
        f'<text transform="translate(-45 {middle}) rotate(-90)">{escape(ylabel)}</text>{body}</svg>'
    )


def _axes(x: np.ndarray, y: np.ndarray, low: float, high: float) -> tuple[Any, Any, str]:
    """Pixel positions, and the numbers for the ends of both axes."""
    ticks = (
        f'<text y="{_SIDE + 14}">{x.min():.3g}</text>'
        f'<text x="{_SIDE}" y="{_SIDE + 14}">{x.max():.3g}</text>'
        f'<text x="-4" y="{_SIDE}" text-anchor="end">{low:.3g}</text>'
        f'<text x="-4" y="10" text-anchor="end">{high:.3g}</text>'
    )
    inner = _SIDE - 12
    return 6 + inner * (x - x.min()) / np.ptp(x), 6 + inner * (high - y) / (high - low), ticks


def _curves(x: np.ndarray, got: np.ndarray, target: np.ndarray) -> list[str]:
    # Both panels share a scale, widened for the answer but never so far as to flatten the target.
    reach = 2 * np.ptp(target)
    got = np.clip(got, target.min() - reach, target.max() + reach)
    both = np.concatenate([got[np.isfinite(got)], target])
    panels = []
    for y in (got, target):
        across, down, ticks = _axes(x, y, both.min(), both.max())
        points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(across, down, strict=True) if b == b)
        line = f'<polyline points="{points}" fill="none" stroke="currentColor" stroke-width="2"/>'
        panels.append(ticks + line)
    return panels


def _regions(grid: np.ndarray, got: np.ndarray, target: np.ndarray) -> list[str]:
    x, y = grid[:, -2], grid[:, -1]
    across, down, ticks = _axes(x, y, y.min(), y.max())
    glyphs = dict(enumerate(_GLYPHS))
    return [
        ticks
        + "".join(
            f'<text x="{a:.0f}" y="{b + 4:.0f}">{glyphs.get(label, "?")}</text>'
            for a, b, label in zip(across, down, labels.tolist(), strict=True)
        )
        for labels in (got, target)
    ]
