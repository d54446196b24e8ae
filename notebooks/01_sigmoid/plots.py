"""Figures for lesson 01. Each draws the functions that it is given."""

from collections.abc import Callable
from typing import Any

import numpy as np
from logitlab_kit import demonstration
from logitlab_kit.canvas import COLOURS, GREY, MARKERS, Slider, figure, live
from logitlab_kit.tables import Table

demonstration.install()

Curve = Callable[[Any], Any]

_TEMPERATURES = np.linspace(28, 88, 200)
_CLEAR = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}


def _flights(ax: Any, flights: Table, ylabel: str = "probability of damage") -> None:
    for outcome, label in enumerate(("no damage", "damage")):
        at, count = np.unique(
            flights["temperature"][flights["damaged"] == outcome], return_counts=True
        )
        style = {"color": COLOURS[outcome], "marker": MARKERS[outcome], "zorder": 3}
        ax.scatter(at, np.full(len(at), outcome), s=28 * count, label=label, **style)
    ax.axvline(31, color=GREY, linestyle=":", linewidth=1.2)
    ax.text(31.6, 0.12, "Challenger\n31°F", color=GREY)
    ax.set(xlim=(28, 88), xlabel="temperature at launch (°F)", ylabel=ylabel)


def flights(flights: Table) -> None:
    alt = (
        "Damage against launch temperature for 23 flights. All four flights below 65°F were "
        "damaged, and only three of the 19 warmer ones. 31°F is far to the left of them all."
    )
    with figure(alt) as ax:
        _flights(ax, flights, "O-ring damage (0 or 1)")
        ax.set_yticks([0, 1])
        ax.legend(loc="center right")


def straight_line(flights: Table, slope: float, intercept: float) -> None:
    alt = "A line through the flights rises above 1 in the cold and falls below 0 in the heat."
    with figure(alt) as ax:
        _flights(ax, flights, "predicted damage")
        for low, high in ((1, 2), (-0.5, 0)):
            ax.axhspan(low, high, color="#eeeeee", zorder=0)
        ax.text(48, 1.75, "not a probability", color=GREY)
        ax.text(45, -0.32, "not a probability", color=GREY)
        line = intercept + slope * _TEMPERATURES
        ax.plot(_TEMPERATURES, line, color="black", label="least-squares line")
        ax.set_ylim(-0.5, 2)
        ax.legend(loc="upper right")


def stretching() -> None:
    alt = (
        "Three number lines joined by threads. Probabilities from 0 to 1 become odds from 0 "
        "upwards, which become log-odds spread evenly on both sides of 0."
    )
    odds = np.array([1 / 9, 1 / 3, 1, 3, 9])
    rows = (
        ("probability", [0.1, 0.25, 0.5, 0.75, 0.9], (0, 1), ["0.1", "0.25", "0.5", "0.75", "0.9"]),
        ("odds", odds, (0, 10), ["1/9", "1/3", "1", "3", "9"]),
        ("log-odds", np.log(odds), (-3, 3), ["−2.2", "−1.1", "0", "1.1", "2.2"]),
    )
    with figure(alt, size=(7.4, 3.0)) as ax:
        places = [(np.array(values) - low) / (high - low) for _, values, (low, high), _ in rows]
        for index, thread in enumerate(zip(*places, strict=True)):
            ax.plot(thread, [2, 1, 0], ":", color=GREY, linewidth=0.8)
            ax.scatter(thread, [2, 1, 0], color=COLOURS[index], marker=MARKERS[index], zorder=3)
        ends = (("0", "1"), ("0", "∞"), ("−∞", "∞"))
        for height, row, at, (left, right) in zip((2, 1, 0), rows, places, ends, strict=True):
            ax.plot([0, 1], [height, height], "-", color="black", linewidth=1)
            ax.text(-0.025, height, left, ha="right", va="center")
            ax.text(1.015, height, right, va="center")
            for x, text in zip(at, row[3], strict=True):
                x += {"1/9": -0.012, "1/3": 0.016}.get(text, 0)  # Too close to be centred.
                ax.text(x, height - 0.25, text, ha="center", fontsize=9, bbox=_CLEAR)
        ax.set(xlim=(-0.09, 1.06), ylim=(-0.4, 2.25), xticks=[])
        ax.set_yticks([2, 1, 0], [row[0] for row in rows])
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)


def curve(sigmoid: Curve) -> None:
    alt = "Your sigmoid: an S-shaped curve from near 0 to near 1, with g(−2) and 1 − g(2) marked."
    z = np.linspace(-6, 6, 200)
    low, high = sigmoid(np.array([-2.0, 2.0]))
    with figure(alt) as ax:
        ax.plot(z, sigmoid(z))
        ax.hlines([0, 1], -6, 6, color=GREY, linestyle=":", linewidth=1)
        ax.vlines([-2, 2], [0, high], [low, 1], color=COLOURS[1], linewidth=4)
        ax.text(-2.2, low + 0.04, "g(−2)", ha="right")
        ax.text(2.2, high - 0.06, "1 − g(2)")
        ax.plot([0], sigmoid(np.zeros(1)), "o", color="black")
        ax.set(xlabel="score z", ylabel="g(z)")


def slope(sigmoid: Curve, derivative: Curve) -> None:
    alt = "Left: tangents to the sigmoid at z = −3, 0 and 2. Right: the slope, a bell around 0."
    z, touch, reach = np.linspace(-6, 6, 200), np.array([-3.0, 0.0, 2.0]), np.array([-1.3, 1.3])
    with figure(alt, panels=2) as (left, right):
        left.plot(z, sigmoid(z))
        right.plot(z, derivative(z))
        points = zip(touch, sigmoid(touch), derivative(touch), MARKERS, strict=False)
        for at, height, steepness, marker in points:
            left.plot(at + reach, height + steepness * reach, "--", color=COLOURS[1])
            left.plot(at, height, marker, color="black")
            right.plot(at, steepness, marker, color="black")
        left.set(xlabel="score z", ylabel="g(z)", title="Tangents drawn with your derivative")
        right.set(xlabel="score z", ylabel="g′(z)", title="Their slopes")


def tails(sigmoid: Curve, log_sigmoid: Curve) -> None:
    alt = (
        "The log of 1 − g(z) computed in two ways. Subtraction turns into steps near z = 34 and "
        "ends near 37; log_sigmoid(−z) goes on as a straight line."
    )
    z = np.linspace(32, 40, 800)
    with figure(alt) as ax, np.errstate(divide="ignore"):
        ax.plot(z, log_sigmoid(-z), "--", label="log_sigmoid(−z)")
        ax.plot(z, np.log(1 - np.asarray(sigmoid(z))), "-", label="log(1 − sigmoid(z))")
        ax.set(xlabel="score z", ylabel="log-probability of no damage")
        ax.legend()


def fit_by_hand(flights: Table, sigmoid: Curve) -> None:
    def draw(ax: Any, middle: float, slope: float) -> None:
        _flights(ax, flights)
        ax.plot(_TEMPERATURES, sigmoid(slope * (_TEMPERATURES - middle)), color="black")
        sign = "-" if slope < 0 else "+"
        ax.set_title(f"z = {-slope * middle:.2f} {sign} {abs(slope):.2f} t".replace("-", "−"))
        ax.legend(loc="center right")

    live(
        "Your sigmoid drawn over the flights, with sliders for its midpoint and its slope.",
        draw,
        middle=Slider("midpoint (°F)", 45.0, 85.0, 55.0, 0.5),
        slope=Slider("slope θ₁", -1.0, 0.3, -0.1, 0.01),
    )


def forecast(flights: Table, risk: Curve) -> None:
    alt = (
        "The fitted curve falls from near 1 at 31°F to near 0 at 81°F. It is dashed outside "
        "53 to 81°F, where there are no flights."
    )
    seen = np.linspace(flights["temperature"].min(), flights["temperature"].max(), 100)
    with figure(alt) as ax:
        _flights(ax, flights)
        ax.plot(seen, risk(seen), "-", color="black", label="within the data")
        beyond = (seen[0] > _TEMPERATURES) | (seen[-1] < _TEMPERATURES)
        guessed = np.where(beyond, risk(_TEMPERATURES), np.nan)
        ax.plot(_TEMPERATURES, guessed, "--", color=GREY, lw=1.2, label="extrapolated")
        ax.legend(loc="center right")
