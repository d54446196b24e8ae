"""Figures for lesson 03. Each draws the functions that it is given.

The second column of `X` is the temperature in tens of degrees above 70°F.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from logitlab_kit import demonstration
from logitlab_kit.canvas import COLOURS, GREY, LINES, MARKERS, Slider, figure, live
from scipy.special import logit

demonstration.install()

Function = Callable[..., Any]
Rivals = Mapping[str, np.ndarray]

_OUTCOMES = ("no damage", "damage")
_TEMPERATURE = "temperature at launch (°F)"
_LEVELS = np.arange(-27, -10, 1.5)


def _spread(X: np.ndarray) -> np.ndarray:
    """Each flight's temperature in °F, with equal ones set side by side."""
    degrees = 70 + 10 * X[:, 1]
    for value in np.unique(degrees):
        (equal,) = np.nonzero(degrees == value)
        degrees[equal] += 0.36 * (np.arange(len(equal)) - (len(equal) - 1) / 2)
    return np.asarray(degrees)


def _stems(ax: Any, X: np.ndarray, y: np.ndarray, tips: np.ndarray, ends: np.ndarray) -> None:
    degrees = _spread(X)
    for outcome, label in enumerate(_OUTCOMES):
        rows, colour = y == outcome, COLOURS[outcome]
        ax.vlines(degrees[rows], tips[rows], ends[rows], color=colour, linewidth=1.4)
        style = {"color": colour, "marker": MARKERS[outcome], "linestyle": "", "markersize": 5}
        ax.plot(degrees[rows], tips[rows], label=label, zorder=3, **style)
    ax.set(xlim=(51, 83), xlabel=_TEMPERATURE)


def _bars(ax: Any, theta: np.ndarray, X: np.ndarray, y: np.ndarray, model: Function) -> None:
    x = np.linspace(-1.9, 1.3, 80)
    ax.plot(70 + 10 * x, model(theta, np.column_stack([np.ones_like(x), x])), color="black")
    _stems(ax, X, y, np.asarray(model(theta, X)), 1.0 - y)
    ax.set(ylim=(0, 1.17), yticks=[0, 0.5, 1], ylabel="probability of damage")
    ax.axhline(1, color=GREY, linewidth=0.8, linestyle="-")
    ax.legend(loc="upper right", ncols=2, frameon=False, borderaxespad=0)


def rivals(rivals: Rivals, X: np.ndarray, y: np.ndarray, model: Function) -> None:
    alt = (
        "A falling curve and a flat one. Each damaged flight has a bar from the curve down to 0, "
        "and each other flight one up to 1. Most bars are longer for the falling curve."
    )
    with figure(alt, panels=len(rivals)) as axes:
        for ax, (name, theta) in zip(axes, rivals.items(), strict=True):
            _bars(ax, theta, X, y, model)
            ax.set_title(name)


def mass(mass: Function) -> None:
    alt = "Your mass against h: a rising straight line for y = 1, and a falling one for y = 0."
    outputs = np.linspace(0.001, 0.999, 15)
    with figure(alt, size=(5.6, 3.2)) as ax:
        for label, outcome in enumerate(_OUTCOMES):
            ax.plot(outputs, [mass(h, label) for h in outputs], label=f"y = {label} ({outcome})")
        ax.set(xlabel="the model's output h", ylabel="probability of the label")
        ax.legend(loc="upper center")


def fit_by_hand(X: np.ndarray, y: np.ndarray, model: Function, likelihood: Function) -> None:
    def draw(ax: Any, intercept: float, slope: float) -> None:
        theta = np.array([intercept, slope])
        _bars(ax, theta, X, y, model)
        ax.set_title(f"product of the bars: L = {1e6 * likelihood(theta, X, y):.3g} in a million")

    live(
        "A curve and its bars, with a slider for each weight and your likelihood in the title.",
        draw,
        intercept=Slider("intercept θ₀", -4.0, 2.0, -0.5, 0.05),
        slope=Slider("slope θ₁", -10.0, 2.0, -1.0, 0.1),
    )


def underflow(rivals: Rivals, X: np.ndarray, y: np.ndarray, likelihood: Function) -> None:
    alt = (
        "On a logarithmic scale, both likelihoods fall in straight lines as rows are added. "
        "Each ends at the smallest float64, after which it is exactly 0."
    )
    copies = np.arange(1, 101)
    rows = copies * len(y)
    with figure(alt) as ax:
        for index, (name, theta) in enumerate(rivals.items()):
            values = np.array(
                [likelihood(theta, np.tile(X, (int(c), 1)), np.tile(y, c)) for c in copies]
            )
            alive = values > 0
            ax.plot(rows[alive], np.log10(values[alive]), label=name)
            floor = np.full(rows[~alive].shape, -375.0 + 12 * index)
            ax.plot(rows[~alive], floor, color=COLOURS[index], linestyle=LINES[index])
        ax.axhline(-323.3, color=GREY, linestyle=":", linewidth=1.2)
        ax.text(20, -315, "the smallest positive float64", color=GREY)
        ticks = ["1", "$10^{-100}$", "$10^{-200}$", "$10^{-300}$", "exactly 0"]
        ax.set_yticks([0, -100, -200, -300, -369], ticks)
        ax.set(xlim=(0, rows[-1]), xlabel="rows in the table", ylabel="your likelihood")
        ax.legend()


def one_flight(log_likelihood_signed: Function) -> None:
    alt = (
        "One flight's log-likelihood against its score, for each label. It is nearly 0 where the "
        "score has the label's sign, and falls in a straight line on the other side."
    )
    scores = np.linspace(-6, 6, 61)
    with figure(alt) as ax:
        for sign, label in ((-1, "s = −1 (no damage)"), (1, "s = +1 (damage)")):
            flight = np.ones((1, 1)), np.array([sign])
            terms = [log_likelihood_signed(np.array([z]), *flight) for z in scores]
            ax.plot(scores, terms, label=label)
        ax.set(xlabel="score z", ylabel="one flight's log-likelihood")
        ax.legend(loc="lower center")


def flat_curves(
    X: np.ndarray, y: np.ndarray, likelihood: Function, log_likelihood: Function, best: float
) -> None:
    alt = "The likelihood of a flat curve at height p, and its logarithm. Both peak at the same p."
    p = np.linspace(0.03, 0.8, 78)
    thetas = np.column_stack([logit(p), np.zeros_like(p)])
    with figure(alt, panels=2) as (left, right):
        left.plot(p, [1e6 * likelihood(theta, X, y) for theta in thetas])
        right.plot(p, [log_likelihood(theta, X, y) for theta in thetas])
        for ax, label in ((left, "likelihood L (in a million)"), (right, "log-likelihood ℓ")):
            ax.axvline(best, color="black", linestyle=":", label=f"your best p: {best:.3f}")
            ax.set(xlabel="probability p given to every flight", ylabel=label)
        left.legend()


def _contours(ax: Any, X: np.ndarray, y: np.ndarray, log_likelihood: Function) -> Any:
    """The slope runs across, and both axes have one scale so that right angles look right."""
    slopes, intercepts = np.linspace(-6.2, 1.2, 55), np.linspace(-3.4, 0.9, 35)
    heights = [[log_likelihood(np.array([a, b]), X, y) for b in slopes] for a in intercepts]
    ax.set(xlabel="slope θ₁", ylabel="intercept θ₀", aspect="equal")
    style = {"colors": GREY, "linestyles": "solid", "linewidths": 0.9}
    return ax.contour(slopes, intercepts, heights, _LEVELS, **style)


def landscape(X: np.ndarray, y: np.ndarray, log_likelihood: Function, flat: np.ndarray) -> None:
    alt = (
        "Contours of the log-likelihood form ovals round one summit, at a negative slope. The "
        "flat curves lie on the line of zero slope, which passes well to one side of it."
    )
    with figure(alt, size=(6.4, 4.2)) as ax:
        ax.clabel(_contours(ax, X, y, log_likelihood), _LEVELS[-1:-8:-2], fmt="%g", fontsize=8)
        ax.axvline(0, color=COLOURS[1], linestyle="--", linewidth=1.4, label="all flat curves")
        ax.plot(flat[1], flat[0], "s", color=COLOURS[1], label="the best of them")
        ax.set_title("Contours of your log-likelihood")
        ax.legend(loc="upper left", framealpha=1)


def uphill(X: np.ndarray, y: np.ndarray, log_likelihood: Function, gradient: Function) -> None:
    alt = (
        "Arrows of your gradient on the contours of the log-likelihood. They point inwards, at "
        "right angles to the contours, and are shortest near the summit."
    )
    slopes, intercepts = np.linspace(-5.7, 0.7, 9), np.linspace(-3, 0.5, 6)
    thetas = np.array([(a, b) for a in intercepts for b in slopes])
    arrows = np.array([gradient(theta, X, y) for theta in thetas])
    with figure(alt, size=(6.4, 4.2)) as ax:
        _contours(ax, X, y, log_likelihood)
        style = {"angles": "xy", "scale_units": "xy", "scale": 13, "width": 0.005, "zorder": 3}
        ax.quiver(*thetas.T[::-1], *arrows.T[::-1], color=COLOURS[0], **style)
        ax.set_title("Your gradient, drawn to a reduced scale")


def nudges(f: Function, exact: np.ndarray, numerical_gradient: Function, theta: np.ndarray) -> None:
    alt = (
        "The gap between the two gradients against the size of the nudge, on logarithmic axes. "
        "It forms a V, lowest near 0.00001, with a ragged left side and a straight right side."
    )
    sizes = np.logspace(-13, 0, 40)
    gaps = [np.linalg.norm(np.subtract(numerical_gradient(f, theta, e), exact)) for e in sizes]
    with figure(alt) as ax:
        ax.loglog(sizes, gaps, marker="o", markersize=3, linewidth=1.2)
        ax.text(0.08, 0.86, "too small:\nrounding error", color=GREY, transform=ax.transAxes)
        ax.text(0.62, 0.86, "too large:\nthe curve bends", color=GREY, transform=ax.transAxes)
        ax.set(xlabel="nudge ε", ylabel="distance between the two gradients")


def evidence(
    X: np.ndarray, y: np.ndarray, log_likelihood: Function, best: np.ndarray, flat: np.ndarray
) -> None:
    alt = (
        "What each flight adds to the log of the likelihood ratio. The four coldest add most, and "
        "undamaged warm flights a little. The damaged flight at 75°F takes most away."
    )
    each = [(X[i : i + 1], y[i : i + 1]) for i in range(len(y))]
    gains = np.array([log_likelihood(best, *row) - log_likelihood(flat, *row) for row in each])
    with figure(alt) as ax:
        _stems(ax, X, y, gains, np.zeros(len(y)))
        ax.axhline(0, color="black", linewidth=0.8, linestyle="-")
        ax.text(82.5, 1.0, "↑ favours “cold matters”", ha="right", color=GREY)
        ax.text(82.5, -1.6, "↓ favours “flat”", ha="right", color=GREY)
        ax.set(ylim=(-1.75, 1.3), ylabel="gain in log-likelihood")
        ax.legend(loc="lower left")
