"""Figures for lesson 02. Each draws the functions that it is given."""

from collections.abc import Callable
from typing import Any

import numpy as np
from logitlab_kit import demonstration
from logitlab_kit.canvas import COLOURS, GREY, MARKERS, Slider, figure, live
from logitlab_kit.tables import Table
from scipy.special import logit

demonstration.install()

Function = Callable[..., Any]

_SEXES = ("female", "male")
_MASS, _DEPTH = (2.5, 6.5), (12.5, 22.0)
_CENTRE = np.array([4.2, 17.0])
_SHADE = "#e8e8e8"
_LEVELS = {0.1: ":", 0.5: "-", 0.9: "--"}
_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
_WIDE = (7.6, 3.8)


def _grid(side: int) -> np.ndarray:
    """Rows of (1, mass, depth) that cover the picture."""
    axes = np.meshgrid([1.0], np.linspace(*_MASS, side), np.linspace(*_DEPTH, side))
    return np.stack(axes, axis=-1).reshape(-1, 3)


def _square(values: Any) -> np.ndarray:
    return np.asarray(values, dtype=float).reshape(-1, round(len(values) ** 0.5))


def _birds(ax: Any, across: Any, up: Any, y: np.ndarray) -> None:
    for k, fill in enumerate(("none", "full")):
        style = {"color": COLOURS[k], "fillstyle": fill, "markersize": 4, "markeredgewidth": 0.8}
        ax.plot(across[y == k], up[y == k], MARKERS[k], label=_SEXES[k], **style)


def _plane(ax: Any, features: Any, y: np.ndarray) -> None:
    """The last two columns are mass and depth, with or without the ones before them."""
    mass, depth = np.asarray(features)[:, -2:].T
    _birds(ax, mass, depth, y)
    ax.set(xlim=_MASS, ylim=_DEPTH, xlabel="mass x₁ (kg)", ylabel="bill depth x₂ (mm)")
    ax.set(xticks=[3, 4, 5, 6], yticks=[14, 17, 20])


def _contours(ax: Any, probability: Function, levels: dict[float, str], shade: float = 0.5) -> None:
    """Lines of equal probability, and grey wherever it is above `shade`."""
    grid = _grid(25)
    # Contours are interpolated, which in log-odds is exact even on a coarse grid.
    height = logit(np.clip(_square(probability(grid)), 1e-15, 1 - 1e-15))
    surface = _square(grid[:, 1]), _square(grid[:, 2]), height
    ax.contourf(*surface, [logit(shade), 99], colors=[_SHADE])
    style = {"colors": "black", "linewidths": 1.4, "linestyles": list(levels.values())}
    ax.contour(*surface, logit(list(levels)), **style)
    for level, line in levels.items():
        ax.plot([], [], line, color="black", linewidth=1.4, label=f"P(male) = {level:.2g}")


def _right(predicted: Any, y: np.ndarray) -> str:
    return f"{np.sum(np.asarray(predicted) == y)} of {len(y)} right"


def _rows(ax: Any, across: np.ndarray, y: np.ndarray) -> None:
    """Females in a band below 0 and males in one above 1, spread out so that all can be seen."""
    spread = np.random.default_rng(0).uniform(0.03, 0.15, len(y))
    _birds(ax, across, np.where(y == 1, 1 + spread, -spread), y)
    ax.set(ylabel="P(male)", yticks=[0, 0.5, 1])


def by_mass(penguins: Table, probability: Function) -> None:
    alt = (
        "The probability of being male rises gently with mass, and is 0.45 at 4,000 g. The masses "
        "of the females, drawn below it, overlap widely with those of the males, drawn above."
    )
    grams = np.linspace(2600, 6400, 100)
    with figure(alt, size=_WIDE) as ax:
        _rows(ax, penguins["mass"], penguins["male"])
        ax.plot(grams, probability(grams), "-", color="black", label="the model")
        ax.plot(4000, probability(4000), "*", color="black", markersize=15, label="new bird")
        ax.set_xlabel("mass (g)")
        ax.legend(**_BESIDE)


def measurements(features: np.ndarray, y: np.ndarray, new_bird: np.ndarray) -> None:
    alt = (
        "Bill depth against mass. There are two clouds of penguins, and in each the males lie "
        "above and to the right of the females. The new bird is in the upper cloud."
    )
    with figure(alt, size=_WIDE) as ax:
        _plane(ax, features, y)
        ax.plot(*new_bird, "*", color="black", mec="white", markersize=18, label="new bird")
        ax.text(4.9, 20.2, "Adélie and Chinstrap", color=GREY)
        ax.text(5.7, 13.5, "Gentoo", color=GREY)
        ax.legend(**_BESIDE)


def network(theta: np.ndarray, measured: np.ndarray, score: float, probability: float) -> None:
    alt = (
        "Three inputs, the constant 1, mass and bill depth, are joined by weighted arrows to a "
        f"sum of {score}. One more arrow, the sigmoid, leads to a probability of {probability}."
    )

    def node(x: float, height: float, text: str) -> None:
        ax.plot(x, height, "o", color="white", mec="black", markersize=44)
        ax.text(x, height, text, ha="center", va="center")

    def arrow(start: tuple[float, float], end: tuple[float, float], text: str) -> None:
        style = {"arrowstyle": "-|>", "color": COLOURS[0], "shrinkA": 23, "shrinkB": 23, "lw": 1.5}
        ax.annotate("", end, start, arrowprops=style)
        middle = np.add(start, end) / 2
        ax.text(*middle, text, ha="center", va="center", backgroundcolor="white")

    inputs = zip((1, 0, -1), ("constant", "mass", "bill depth"), (1, *measured), strict=True)
    with figure(alt, size=(7.4, 3.0)) as ax:
        for j, (height, name, value) in enumerate(inputs):
            node(0, height, f"{value:g}")
            ax.text(-0.4, height, name, ha="right", va="center")
            arrow((0, height), (2.8, 0), f"θ{'₀₁₂'[j]} = {theta[j]:g}".replace("-", "−"))
        arrow((2.8, 0), (4.7, 0), "g")
        for x, value, name in ((2.8, score, "sum:\nthe score"), (4.7, probability, "P(male)")):
            node(x, 0, f"{value:g}")
            ax.text(x, -0.5, name, ha="center", va="top")
        ax.set(xlim=(-1.2, 5.2), ylim=(-1.45, 1.45))
        ax.set_axis_off()


def weights_by_hand(X: Any, y: np.ndarray, predict_proba: Function, predict: Function) -> None:
    def draw(ax: Any, centre: float, mass: float, depth: float) -> None:
        theta = np.array([centre - _CENTRE @ (mass, depth), mass, depth])
        _plane(ax, X, y)
        _contours(ax, lambda grid: predict_proba(theta, grid), _LEVELS)
        ax.plot(*_CENTRE, "X", color="black", mec="white", markersize=11)
        weights = ", ".join(f"{each:.1f}" for each in theta).replace("-", "−")
        ax.set_title(f"θ = ({weights}): {_right(predict(theta, np.asarray(X)), y)}")
        ax.legend(title="grey: called male", **_BESIDE)

    live(
        "The penguins with your lines of probability 0.1, 0.5 and 0.9, which are straight and "
        "parallel. Three sliders set the weights, and the title counts the right predictions.",
        draw,
        size=_WIDE,
        centre=Slider("score at the cross", -6.0, 6.0, 0.0, 0.1),
        mass=Slider("θ₁ (mass)", -8.0, 8.0, 2.0, 0.1),
        depth=Slider("θ₂ (bill depth)", -4.0, 4.0, 0.2, 0.1),
    )


def boundary(X: Any, y: np.ndarray, theta: np.ndarray, predict: Function, height: Function) -> None:
    alt = (
        "Your boundary slopes down through both clouds of penguins, along the edge of the "
        "region that your predict calls male. Most males are above it and most females below."
    )
    grid, ends = _grid(120), np.array(_MASS)
    line = np.array([float(height(*theta, mass)) for mass in ends])
    # In small batches, because a right answer may redo every probability for each row.
    labels = np.concatenate([predict(theta, rows) for rows in np.split(grid, 720)])
    with figure(alt, size=_WIDE) as ax:
        _plane(ax, X, y)
        surface = map(_square, (grid[:, 1], grid[:, 2], labels))
        ax.contourf(*surface, [0.5, 1.5], colors=[_SHADE])
        ax.plot(ends, line, "-", color="black", label="boundary_x2")
        ax.set_title(_right(predict(theta, np.asarray(X)), y))
        ax.legend(title="grey: called male", **_BESIDE)


def threshold(
    X: Any, y: np.ndarray, theta: np.ndarray, predict_proba: Function, predict: Function
) -> None:
    def draw(ax: Any, t: float) -> None:
        _plane(ax, X, y)
        levels = dict(sorted({0.5: ":", t: "-"}.items()))
        _contours(ax, lambda grid: predict_proba(theta, grid), levels, shade=t)
        wrong = np.asarray(predict(theta, np.asarray(X), t)) != y
        false, missed = np.bincount(y[wrong], minlength=2)
        ax.set_title(f"Females called male: {false}.  Males missed: {missed}.")
        ax.legend(title="grey: called male", **_BESIDE)

    live(
        "The boundary for a threshold set by a slider runs parallel to the one for 0.5. The "
        "title counts the females that are called male and the males that are missed.",
        draw,
        size=_WIDE,
        t=Slider("threshold t", 0.01, 0.99, 0.9, 0.01),
    )


def shortest_way() -> None:
    alt = (
        "A sloping boundary with the arrow w at a right angle to it. A dashed path, parallel to "
        "w, leads from a point p on the positive side to the point p − s w on the boundary."
    )
    w, along = np.array([0.6, 0.8]), np.array([0.8, -0.6])
    base, foot = np.array([1.4, 2.2]), np.array([3.0, 1.0])
    point = foot + 2.2 * w
    with figure(alt) as ax:
        line = np.array([foot - 5 * along, foot + 5 * along]).T
        ax.fill_between(*line, 5, color=_SHADE)
        ax.plot(*line, "-", color="black")
        for corner in (base, foot):
            ax.plot(*(corner + 0.16 * np.array([w, w + along, along])).T, "-", color=GREY, lw=1)
        style = {"arrowstyle": "-|>", "color": COLOURS[0], "lw": 2, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", base + w, base, arrowprops=style)
        ax.plot(*np.transpose([point, foot]), "o--", color=COLOURS[1])
        for at, text in ((base + w, "w"), (point, "p"), (foot - (0.85, 0.25), "p − s w")):
            ax.text(at[0] + 0.1, at[1], text, fontsize=12, style="italic")
        ax.text(4.4, 1.2, "score > 0")
        ax.text(0.3, 0.9, "score < 0")
        ax.set(xlim=(0, 5.6), ylim=(0, 3.4), xlabel="x₁", ylabel="x₂", aspect="equal")
        ax.set(xticks=[], yticks=[])


def distances(
    X: Any, y: np.ndarray, theta: np.ndarray, signed_distance: Function, predict_proba: Function
) -> None:
    alt = (
        "Probability against signed distance. The curve for doubled weights is steeper, but both "
        "cross 0.5 at distance 0. Some males lie to the left of 0 and some females to the right."
    )
    X = np.asarray(X)
    with figure(alt, size=_WIDE) as ax:
        _rows(ax, np.asarray(signed_distance(theta, X)), y)
        for scale, line, label in ((1, "-", "weights θ"), (2, "--", "weights 2θ")):
            distance = np.asarray(signed_distance(scale * theta, X))
            order = np.argsort(distance)
            h = predict_proba(scale * theta, X[order])
            ax.plot(distance[order], h, line, color="black", linewidth=1.5, label=label)
        ax.axvline(0, color=GREY, linestyle=":", linewidth=1.2)
        ax.set_xlabel("signed distance from the boundary")
        ax.legend(**_BESIDE)


def equal_steps(theta: np.ndarray, predict_proba: Function) -> None:
    alt = (
        "Birds with an 18 mm bill, in steps of 100 g. Left: on a logarithmic axis their odds "
        "climb in equal steps. Right: their probabilities climb most steeply in the middle."
    )
    rows = np.linspace((1, 3.2, 18), (1, 4.5, 18), 14)
    h = np.asarray(predict_proba(theta, rows))
    with figure(alt, panels=2) as (left, right):
        for ax, values in ((left, h / (1 - h)), (right, h)):
            ax.plot(rows[:, 1], values, "-", drawstyle="steps-post", color=GREY, linewidth=1)
            ax.plot(rows[:, 1], values, "o", color=COLOURS[0])
            ax.set_xlabel("mass (kg), with an 18 mm bill")
        left.set(yscale="log", ylabel="odds of male (log scale)", title="Equal steps")
        left.set_yticks([0.1, 1, 10], ["0.1", "1", "10"])
        right.set(ylabel="P(male)", title="Unequal steps")


def two_routes(
    X: Any, y: np.ndarray, theta: np.ndarray, predict_proba: Function, naive_bayes: Function
) -> None:
    alt = (
        "Lines of probability 0.1, 0.5 and 0.9 for two models. Those of logistic regression are "
        "straight and close together. Those of naive Bayes are curved and far apart."
    )
    features = np.asarray(X)[:, 1:]
    models: dict[str, Function] = {
        "Logistic regression": lambda grid: predict_proba(theta, grid),
        "Naive Bayes": lambda grid: naive_bayes(features, y, grid[:, 1:]),
    }
    with figure(alt, panels=2, size=(9.2, 3.6)) as axes:
        for ax, (name, probability) in zip(axes, models.items(), strict=True):
            _plane(ax, X, y)
            _contours(ax, probability, _LEVELS)
            ax.set_title(name)
        axes[1].legend(title="grey: called male", **_BESIDE)
