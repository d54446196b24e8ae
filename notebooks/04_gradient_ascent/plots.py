"""Figures for lesson 04. Every climb in them is made by the functions that they are given."""

from collections.abc import Callable
from typing import Any

import numpy as np
from logitlab_kit import demonstration
from logitlab_kit.canvas import COLOURS, GREY, LINES, MARKERS, Slider, figure, live
from logitlab_kit.tables import Table
from scipy.special import expit, log_expit

demonstration.install()

Array = np.ndarray
Function = Callable[..., Any]
Window = tuple[tuple[float, float], tuple[float, float]]

# The maximum of ℓ for the flights, and where it lies in each choice of units.
_TOP = -10.157596343933415
_SUMMIT_TENS, _SUMMIT_RAW, _SUMMIT_STD = (1.113, -2.322), (15.04, -0.2322), (-1.108, -1.602)
_LEVELS = (-40, -30, -22, -17, -14, -12, -11, -10.4)
_WINDOW: Window = ((-2.6, 3.4), (-4.4, 0.6))


def separating_weights() -> Array:
    """Weights that separate the tumours on all 30 standardised features, intercept first.

    Found by linear programming, as the smallest in total size for their margin, then rounded.
    """
    hundredths = np.array([
        215, -1442, 45, 0, 1318, 47, -297, 400, 54, -68, 46, 214, -35, -257, 434, -44,
        161, -256, 227, -108, -196, 186, 70, 264, 0, 3, -107, 30, 96, 166, 129,
    ])  # fmt: skip
    return np.asarray(hundredths / 100)


def _heights(thetas: Array, X: Array, y: Array) -> Array:
    """ℓ for each vector of weights along the last axis of `thetas`."""
    return np.asarray(log_expit((thetas @ X.T) * (2 * y - 1)).sum(axis=-1))


def _map(
    ax: Any,
    X: Array,
    y: Array,
    window: Window = _WINDOW,
    summit: tuple[float, float] = _SUMMIT_TENS,
    levels: tuple[float, ...] = _LEVELS,
    points: int = 48,
) -> Any:
    across, up = np.meshgrid(*(np.linspace(low, high, points) for low, high in window))
    heights = _heights(np.stack([across, up], axis=-1), X, y)
    contours = ax.contour(
        across, up, heights, levels, colors="#999999", linewidths=0.8, linestyles="solid"
    )
    ax.plot(*summit, "*", color="black", markersize=11, zorder=4, label="summit")
    ax.set(xlim=window[0], ylim=window[1], xlabel="intercept θ₀", ylabel="slope θ₁")
    return contours


def _walk(ax: Any, path: Array) -> None:
    ax.plot(*path.T, "o-", color=COLOURS[0], linewidth=1, markersize=3.5)
    ax.plot(*path[0], "s", color="black", markerfacecolor="white", label="start")


def hill(X: Array, y: Array, gradient: Function) -> None:
    alt = (
        "Contours of the log-likelihood form tilted ovals round a summit near (1.1, −2.3). "
        "Arrows along the gradient cross them at right angles."
    )
    places = np.array([(a, b) for a in np.arange(-2.0, 3.1) for b in np.arange(-4.0, 0.1)])
    arrows = np.array([gradient(place, X, y) for place in places])
    arrows /= np.hypot(*arrows.T)[:, None]
    with figure(alt, size=(6.4, 4.3)) as ax:
        spots = [(0.6, -2.5), (0.5, -3.45), (-0.5, -3.6), (-1.6, -3.55), (2.5, -0.6)]
        ax.clabel(_map(ax, X, y, points=100), manual=spots, fontsize=8, fmt="%g", colors=GREY)
        ax.quiver(*places.T, *arrows.T, color=COLOURS[0], angles="xy", scale=17, width=0.006)
        ax.set(aspect="equal", title="The log-likelihood ℓ of the 23 flights")
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


def together(X: Array, y: Array, step: Function, gradient: Function) -> None:
    alt = (
        "From the same start, the simultaneous update moves diagonally. Updating one weight "
        "after the other moves left and then down, and ends at a different point."
    )
    start, size = np.zeros(2), 0.2
    turns = [start]
    for axis in np.eye(2):
        turns.append(turns[-1] + size * axis * gradient(turns[-1], X, y))
    routes = {
        "your step: both at once": [start, step(start, X, y, size, np.ones(len(y)))],
        "θ₀ first, then θ₁": turns,
    }
    with figure(alt) as ax:
        _map(ax, X, y, ((-2.0, 2.0), (-2.7, 0.4)))
        for marker, (label, route) in zip(MARKERS, routes.items(), strict=False):
            ax.plot(*np.array(route).T, marker=marker, markevery=[-1], markersize=8, label=label)
        ax.plot(*start, "s", color="black", markerfacecolor="white", label="start")
        ax.set(title=f"One step of size α = {size}", xticks=range(-2, 3))
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


def passes() -> None:
    alt = (
        "A network of three inputs and one output, drawn twice. Forward, the weighted inputs "
        "flow to the output h. Backward, the error y − h flows along each wire, times its input."
    )
    inputs = ("1", "x₁", "x₂")
    sides = (
        ("Forward pass", "h", "->", ("θ₀ · 1", "θ₁ · x₁", "θ₂ · x₂"), "add up,\nthen apply g"),
        (
            "Backward pass",
            "y − h",
            "<-",
            [f"(y − h) · {x}" for x in inputs],
            "compare with\nthe label",
        ),
    )
    with figure(alt, panels=2, size=(9.0, 3.0)) as axes:
        for index, (title, output, head, wires, note) in enumerate(sides):
            ax = axes[index]
            arrow = {"arrowstyle": head, "shrinkA": 20, "shrinkB": 24, "color": COLOURS[index]}
            for height, name, wire in zip((1, 0, -1), inputs, wires, strict=True):
                ax.annotate("", (2, 0), (0, height), arrowprops=arrow | {"linewidth": 1.8})
                ax.text(0, height, name, ha="center", va="center")
                ax.text(0.55, {1: 0.85, 0: 0.09, -1: -0.98}[height], wire)
            sizes = [900, 900, 900, 1700]
            ax.scatter([0, 0, 0, 2], [1, 0, -1, 0], sizes, color="#eeeeee", edgecolors="black")
            ax.text(2, 0, output, ha="center", va="center")
            ax.text(2, -0.5, note, ha="center", va="top", color=GREY)
            ax.set(xlim=(-0.4, 2.5), ylim=(-1.4, 1.4), title=title)
            ax.set_axis_off()


def three_steps(X: Array, y: Array, ascent_path: Function) -> None:
    alt = (
        "Three walks of 30 steps. With step size 0.02 the walk stops half way, with 0.15 it "
        "all but reaches the summit, and with 0.45 it zigzags from one side of it to the other."
    )
    with figure(alt, panels=3, size=(9.0, 3.2)) as axes:
        for ax, size in zip(axes, (0.02, 0.15, 0.45), strict=True):
            _map(ax, X, y)
            _walk(ax, np.asarray(ascent_path(X, y, np.zeros(2), size, 30)))
            ax.set_title(f"α = {size}")
        axes[0].legend(loc="lower left")


def step_size(X: Array, y: Array, ascent_path: Function) -> None:
    def draw(axes: Any, alpha: float) -> None:
        left, right = axes
        path = np.asarray(ascent_path(X, y, np.zeros(2), alpha, 30))
        heights = _heights(path, X, y)
        falls = np.flatnonzero(np.diff(heights) < -1e-9) + 1
        low = np.minimum(path.min(axis=0) - 0.3, (-3.5, -6))
        high = np.maximum(path.max(axis=0) + 0.3, (3.5, 0.6))
        _map(left, X, y, ((low[0], high[0]), (low[1], high[1])))
        _walk(left, path)
        left.set_title(f"α = {alpha:.3g}")
        left.locator_params(nbins=4, integer=True)
        right.axhline(_TOP, color=GREY, linestyle=":", linewidth=1)
        right.plot(heights, "-", linewidth=1.5)
        right.plot(falls, heights[falls], "v", color=COLOURS[1])
        right.set(xlabel="step", ylabel="log-likelihood ℓ", xticks=[0, 10, 20, 30])
        right.set_ylim(min(-21, 1.06 * heights.min()), -9)
        right.locator_params(axis="y", nbins=4, steps=[1, 5, 10])
        right.set_title(f"Ends {_TOP - heights[-1]:.5f} short; steps downhill (▼): {len(falls)}")

    live(
        "Your walk on the contours of the log-likelihood, beside its height after each of 30 "
        "steps, with a slider for the step size.",
        draw,
        panels=2,
        alpha=Slider("step size α", 0.01, 0.7, 0.05, 0.01),
    )


def ridge(X: Array, y: Array, reached: Array) -> None:
    alt = (
        "In plain degrees the contours form a long, thin, slanting ridge. The summit is at "
        "intercept 15, and 100,000 steps have moved the intercept from 0 to less than 2."
    )
    with figure(alt) as ax:
        _map(ax, X, y, ((-2, 22), (-0.35, 0.05)), _SUMMIT_RAW, (-40, -17, -11), points=160)
        ax.plot(0, 0, "s", color="black", markerfacecolor="white", label="start")
        ax.plot(*reached, "o", color=COLOURS[1], label="after 100,000 steps")
        ax.set_title("Contours of ℓ at −40, −17 and −11, in plain degrees")
        ax.legend(loc="upper right")


def race(
    raw: Array, tens: Array, standard: Array, y: Array, ascent_path: Function, step_limit: Function
) -> None:
    alt = (
        "Left: on standardised temperatures the contours are rounder and the walk is short. "
        "Right: the shortfall in ℓ is below a millionth after 19 steps when standardised, falls "
        "slowly in tens of degrees, and stays level in plain degrees."
    )
    runs = {"plain degrees": raw, "tens above 60°F": tens, "standardised": standard}
    with figure(alt, panels=2) as (left, right):
        for index, (label, X) in enumerate(runs.items()):
            path = np.asarray(ascent_path(X, y, np.zeros(2), step_limit(X) / 2, 25))
            shortfall = _TOP - _heights(path, X, y)
            right.semilogy(shortfall, LINES[2 - index], color=COLOURS[2 - index], label=label)
        _map(left, standard, y, ((-3.6, 1.4), (-3.6, 0.6)), _SUMMIT_STD)
        _walk(left, path)
        left.set(xlabel="intercept", ylabel="slope", title="The standardised hill")
        right.axhline(1e-6, color=GREY, linestyle=":", linewidth=1)
        right.set(xlabel="step", ylabel="maximum − ℓ", title="How far there is to go")
        right.legend(loc="upper right", bbox_to_anchor=(1, 0.74), frameon=False)


def batches(X: Array, y: Array, minibatch_epoch: Function, full_step: float) -> None:
    alt = (
        "Log-likelihood after each of 30 epochs. Full steps climb smoothly but slowly. Batches "
        "of 32 are higher after two epochs. Batches of 8 rise at once and then jump about."
    )
    m, n = X.shape
    with figure(alt) as ax:
        for size, label in (
            (m, f"all {m} rows at once"),
            (32, "batches of 32"),
            (8, "batches of 8"),
        ):
            rng, path = np.random.default_rng(0), [np.zeros(n)]
            for _ in range(30):
                order = rng.permutation(m)
                after = minibatch_epoch(path[-1], X[order], y[order], full_step * m / size, size)
                path.append(np.array(after))
            ax.plot(range(1, 31), _heights(np.array(path[1:]), X, y), linewidth=1.6, label=label)
        ax.set(xlabel="epoch", ylabel="ℓ on all the tumours", ylim=(-130, -70), xlim=(0, 30))
        ax.legend(loc="lower right")


def runaway(
    X: Array, y: Array, perfect: Array, gradient_ascent: Function, step_limit: Function
) -> None:
    alt = (
        "Left: as separating weights are stretched, the log-likelihood rises towards 0 with no "
        "peak. Right: over 10,000 steps the length of the weights levels off with 2 features, "
        "and keeps growing with 10 and with 30."
    )
    stretches = np.geomspace(1, 1000, 80)
    stops = np.unique(np.geomspace(1, 10_000, 40).round().astype(int))
    with figure(alt, panels=2) as (left, right):
        left.semilogx(stretches, _heights(np.outer(stretches, perfect), X, y))
        left.axhline(0, color=GREY, linestyle=":", linewidth=1)
        left.set(xlabel="stretch c", ylabel="ℓ(cθ)", title="Stretching the separating weights")
        for count, kind in ((30, "separable"), (10, "overlapping"), (2, "overlapping")):
            columns, theta, lengths = X[:, : count + 1].copy(), np.zeros(count + 1), []
            size = step_limit(columns) / 2
            for more in np.diff(stops, prepend=0):
                theta = np.array(gradient_ascent(columns, y, theta, size, int(more)))
                lengths.append(np.linalg.norm(theta))
            right.semilogx(stops, lengths, label=f"{count} features, {kind}")
        right.set(xlabel="step", ylabel="length of θ", title="Your gradient ascent from zero")
        right.legend(loc="upper left")


def fitted(flights: Table, theta: Array) -> None:
    alt = (
        "Your fitted curve over the 23 flights. It falls from near 1 at 31°F to near 0 at 81°F, "
        "and is dashed outside 53 to 81°F, where there are no flights."
    )
    temperature = flights["temperature"]
    seen, every = np.linspace(temperature.min(), temperature.max(), 100), np.linspace(28, 88, 200)
    with figure(alt) as ax:
        for outcome, label in enumerate(("no damage", "damage")):
            at, count = np.unique(temperature[flights["damaged"] == outcome], return_counts=True)
            style = {"color": COLOURS[outcome], "marker": MARKERS[outcome], "zorder": 3}
            ax.scatter(at, np.full(len(at), outcome), s=28 * count, label=label, **style)
        ax.plot(every, expit(theta[0] + theta[1] * every), "--", color=GREY, linewidth=1.2)
        ax.plot(seen, expit(theta[0] + theta[1] * seen), "-", color="black", label="your fit")
        ax.axvline(31, color=GREY, linestyle=":", linewidth=1.2)
        ax.text(31.6, 0.12, "Challenger\n31°F", color=GREY)
        ax.set(xlim=(28, 88), xlabel="temperature at launch (°F)", ylabel="probability of damage")
        ax.legend(loc="center right")
