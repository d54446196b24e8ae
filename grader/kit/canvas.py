"""One look for every figure, with a text alternative, and sliders where widgets work."""

import base64
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from typing import Any

import matplotlib as mpl
import numpy as np
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from PIL import Image

from .demonstration import Unusable

# Okabe and Ito's palette. Pair a colour with the marker or line of the same index, so that
# nothing is told apart by colour alone.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")
MARKERS = ("o", "^", "s", "D", "v", "P", "X")
LINES = ("-", "--", "-.", ":")
GREY = "#666666"

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS[:4], linestyle=LINES),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.facecolor": "white",
    "figure.facecolor": "white",
    "font.size": 10,
    "legend.fontsize": 9,
    "lines.linewidth": 2,
}

# A widget dies with its kernel, and JupyterLab then shows an error and not the output's other
# forms. So a hidden copy of the picture follows each widget, and takes the place of a dead one.
_DEAD = ".jp-OutputArea-child:not(:has(img, .widget-slider))"
_STAND_IN = (
    f"<style>{_DEAD}:has(+ * .logitlab-still) {{display: none}} "
    f"{_DEAD} + * .logitlab-still {{display: block !important}}</style>"
)


@dataclass(frozen=True)
class Slider:
    """With `log`, the slider moves through powers of ten and `step` is in decades."""

    label: str
    low: float
    high: float
    start: float
    step: float
    log: bool = False


@contextmanager
def figure(alt: str, panels: int = 1, size: tuple[float, float] | None = None) -> Iterator[Any]:
    """Yield the axes (an array of them for several panels), then show the figure."""
    with mpl.rc_context(_STYLE):
        fig, axes = _blank(panels, size)
        yield axes
        _show(_png(fig), alt)


def live(
    alt: str,
    draw: Callable[..., None],
    panels: int = 1,
    size: tuple[float, float] | None = None,
    **sliders: Slider,
) -> None:
    """Show `draw(axes, **values)`, and draw it again whenever a slider moves."""
    with mpl.rc_context(_STYLE):
        fig, axes = _blank(panels, size)

    def render(values: dict[str, float]) -> str:
        with mpl.rc_context(_STYLE):
            for ax in fig.axes:
                ax.clear()
            draw(axes, **values)
            return _png(fig)

    first = render({name: slider.start for name, slider in sliders.items()})
    # Keeping the first layout halves the time of a redraw, and holds the axes still.
    fig.set_layout_engine("none")
    try:
        view = _widget(render, first, alt, sliders)
    except ImportError:
        _show(first, alt)
        return
    _show(first, alt, view)
    still = f"{_img(first, alt)}<p>Run this cell again to get its sliders.</p>"
    html = f'{_STAND_IN}<div class="logitlab-still" style="display:none">{still}</div>'
    display({"text/html": html}, raw=True)


def _blank(panels: int, size: tuple[float, float] | None) -> tuple[Figure, Any]:
    size = size or ((6.4, 3.6) if panels == 1 else (9.0, 3.4))
    fig = Figure(figsize=size, dpi=90, layout="tight")
    FigureCanvasAgg(fig)
    return fig, fig.subplots(1, panels)


def _png(fig: Any) -> str:
    with np.errstate(all="ignore"):
        fig.canvas.draw()
    image = Image.fromarray(np.asarray(fig.canvas.buffer_rgba())).convert("RGB")
    file = io.BytesIO()
    # A palette makes the file a third of the size.
    image.quantize(255, Image.Quantize.MAXCOVERAGE).save(file, "png")
    return base64.b64encode(file.getvalue()).decode()


def _img(png: str, alt: str) -> str:
    return f'<img alt="{escape(alt)}" style="max-width:100%" src="data:image/png;base64,{png}">'


def _show(png: str, alt: str, view: dict[str, Any] | None = None) -> None:
    # Each front end takes the richest form that it knows. JupyterLab keeps `alt` only in HTML.
    forms = {"text/plain": f"[Figure: {alt}]", "image/png": png, "text/html": _img(png, alt)}
    display(forms | (view or {}), raw=True, metadata={"image/png": {"alt": alt}})


def _widget(
    render: Callable[[dict[str, float]], str], first: str, alt: str, sliders: dict[str, Slider]
) -> dict[str, Any]:
    import ipywidgets as widgets

    def control(slider: Slider) -> Any:
        kind, low, high = widgets.FloatSlider, slider.low, slider.high
        readout = ".3r" if slider.log else f".{len(str(slider.step).partition('.')[2])}f"
        if slider.log:
            kind, low, high = widgets.FloatLogSlider, np.log10(low), np.log10(high)
        elif isinstance(slider.step, int):
            kind = widgets.IntSlider
        return kind(
            value=slider.start,
            min=low,
            max=high,
            step=slider.step,
            description=slider.label,
            readout_format=readout,
            style={"description_width": "11em"},
            layout={"width": "36em", "max_width": "95%"},
        )

    controls = {name: control(slider) for name, slider in sliders.items()}
    image = widgets.HTML(_img(first, alt))

    def redraw(change: Any) -> None:
        try:
            image.value = _img(render({name: each.value for name, each in controls.items()}), alt)
        except Unusable as error:
            image.value = escape(str(error))
        except Exception as error:  # Otherwise it would go to a log that nobody has open.
            image.value = f"<pre>{escape(f'{type(error).__name__}: {error}')}</pre>"

    for each in controls.values():
        each.observe(redraw, "value")
    box = widgets.VBox([*controls.values(), image])
    view = {"version_major": 2, "version_minor": 0, "model_id": box.model_id}
    return {"application/vnd.jupyter.widget-view+json": view}
