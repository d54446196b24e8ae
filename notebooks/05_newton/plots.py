"""Figures for lesson 05. Each draws the functions that it is given."""

from collections.abc import Callable, Sequence
from time import perf_counter, thread_time
from timeit import timeit
from typing import Any

import numpy as np
from logitlab_kit import demonstration
from logitlab_kit.canvas import COLOURS, GREY, LINES, MARKERS, Slider, figure, live
from logitlab_kit.tables import Table
from scipy.special import expit, log_expit

demonstration.install()

Function = Callable[..., Any]


def _style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "marker": MARKERS[index], "linestyle": LINES[index]}


def _guesses(root: Function, f: Function, df: Function, start: float, steps: int) -> np.ndarray:
    return np.array([root(f, df, start, k) for k in range(steps + 1)], dtype=float)


def _tangents(ax: Any, f: Function, guesses: np.ndarray, low: float, high: float) -> None:
    x, before, after = np.linspace(low, high, 120), guesses[:-1], guesses[1:]
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.plot(x, f(x), "-", color="black")
    ax.vlines(before, 0, f(before), color=GREY, linestyle=":", linewidth=1.2)
    ax.plot([before, after], [f(before), 0 * after], "--", color=COLOURS[1], linewidth=1.4)
    ax.plot(guesses, 0 * guesses, "o", color=COLOURS[0], markersize=5)
    ax.set(xlim=(low, high), xlabel="x", ylabel="f(x)")


def tangents() -> None:
    alt = "The parabola x² − 2. Its tangent at 4 meets the axis at 2.25, and the next at 1.57."
    guesses = np.array([4, 9 / 4, 113 / 72])
    with figure(alt) as ax:
        _tangents(ax, lambda x: x**2 - 2, guesses, 0.8, 4.3)
        for name, x in zip(("start", "step 1", "step 2"), guesses, strict=True):
            ax.text(x, -0.7, f"{name}\n{x:.3g}", ha="center", va="top")
        ax.annotate("root", (2**0.5, 0), (1.1, 3), arrowprops={"arrowstyle": "->"})
        ax.set_ylim(-4, 16)


def rates(root: Function) -> None:
    alt = (
        "Error against step, on a logarithmic scale. At a simple root it dives to 1e-15 in five "
        "steps. At a double and a triple root it falls slowly, along straight lines."
    )
    with figure(alt) as ax:
        for index, name in enumerate(("simple", "double", "triple")):
            f = np.polynomial.Polynomial.fromroots([0] * (index + 1) + [-3])
            errors = np.abs(_guesses(root, f, f.deriv(), 1.5, 20 if index else 5))
            if index:
                name += f" root: last ratio {errors[-1] / errors[-2]:.3f}"
            ax.semilogy(errors, label=name if index else "simple root", ms=4, **_style(index))
        ax.set(xlabel="step", ylabel="distance from the root", xticks=range(0, 21, 5))
        ax.legend(loc="lower right")


def starting_point(root: Function) -> None:
    f = np.polynomial.Polynomial([2, -2, 0, 1])

    def draw(axes: Any, start: float) -> None:
        left, right = axes
        guesses = _guesses(root, f, f.deriv(), start, 12)
        _tangents(left, f, guesses[:5], -2.6, 2.6)
        left.set(ylim=(-3, 6), xticks=[-2, 0, 2], yticks=[-2, 0, 2, 4])
        left.set_title("The first four tangents")
        right.axhline(-1.7693, color=GREY, linestyle=":", linewidth=1.2)
        right.plot(guesses, "o-", color=COLOURS[0], linewidth=1, markersize=5)
        right.set(xlabel="step", ylabel="guess", xticks=[0, 4, 8, 12])
        right.set_title(f"After 12 steps: x = {guesses[-1]:.3f}".replace("-", "−"))
        right.locator_params(axis="y", nbins=4)
        right.text(0.01, -1.7693, "root", va="bottom", transform=right.get_yaxis_transform())

    live(
        "Newton's tangents on a cubic, and the guess at each step, with a slider for the start. "
        "From 0 the guesses alternate between 0 and 1, and never reach the root.",
        draw,
        panels=2,
        start=Slider("starting point", -2.5, 2.5, 0.0, 0.05),
    )


def two_starts(root: Function, sigmoid: Function) -> None:
    alt = (
        "A hill with almost straight sides, twice. From 2.1 the steps cross from side to side and "
        "climb to the top. From 2.2 they cross from side to side and descend."
    )
    theta = np.linspace(-6.5, 6.5, 200)

    def height(t: Any) -> Any:
        return log_expit(t) + log_expit(-t)

    def slope(t: float) -> Any:
        return sigmoid(-t) - sigmoid(t)

    def bend(t: float) -> Any:
        return -2 * sigmoid(t) * sigmoid(-t)

    with figure(alt, panels=2) as axes:
        for ax, start, steps in zip(axes, (2.1, 2.2), (5, 4), strict=True):
            path, away = _guesses(root, slope, bend, start, steps), theta - start
            parabola = height(start) + slope(start) * away + bend(start) * away**2 / 2
            ax.plot(theta, height(theta), "-", color="black", label="ℓ")
            ax.plot(theta, parabola, "--", color=COLOURS[1], lw=1.4, label="first parabola")
            ax.plot(path, height(path), "o-", color=COLOURS[0], lw=0.8, ms=4, label="steps")
            ax.annotate("start", (start, height(start)), (8, 2), textcoords="offset points")
            ax.set(xlim=(-6.5, 6.5), ylim=(-7, 0), xlabel="θ", ylabel="ℓ(θ)", title=f"From {start}")
        axes[0].legend(loc="lower center")


def halving(
    log_likelihood: Function, full: Function, halved: Function, X: np.ndarray, y: np.ndarray
) -> None:
    alt = (
        "Contours of the log-likelihood. From a poor start the full Newton step shoots out of the "
        "picture. The halved steps begin along the same line, then turn and reach the top."
    )
    path = [np.array([-3.0, 1.0])]
    for _ in range(6):
        path.append(np.asarray(halved(path[-1], X, y)))
    across, up = np.linspace(-5, 4, 36), np.linspace(-8, 2, 36)
    heights = [[log_likelihood(np.array([a, b]), X, y) for a in across] for b in up]
    with figure(alt, size=(6.4, 4.0)) as ax:
        levels = [-40, -30, -22, -16, -13, -11]
        lines = ax.contour(across, up, heights, levels, colors=GREY, linewidths=0.7, linestyles="-")
        ax.clabel(lines, fontsize=8)
        leap = np.transpose([path[0], full(path[0], X, y)])
        ax.plot(*leap, "--", color=COLOURS[1], label="full step")
        ax.plot(*np.transpose(path), label="halved steps", lw=1.2, ms=5, **_style(0))
        ax.annotate("start", path[0], (-32, 2), textcoords="offset points")
        ax.set(xlim=(-5, 4), ylim=(-8, 2), xlabel="intercept θ₀", ylabel="standardised slope θ₁")
        ax.legend(loc="lower left", framealpha=1)


def _step_size(X: np.ndarray) -> float:
    return float(4 / np.linalg.eigvalsh(X.T @ X)[-1])


def _ascent(ascend: Function, X: np.ndarray, y: np.ndarray, stops: Sequence[int]) -> list[Any]:
    """Where gradient ascent stands after each number of steps in `stops`."""
    path, alpha = [np.zeros(X.shape[1])], _step_size(X)
    for steps in np.diff([0, *stops]):
        path.append(ascend(X, y, path[-1], alpha, int(steps)))
    return path[1:]


def race(
    fit: Function,
    ascend: Function,
    log_likelihood: Function,
    raw: np.ndarray,
    scaled: np.ndarray,
    y: np.ndarray,
) -> None:
    alt = (
        "Distance below the maximum against steps, both on logarithmic scales. Newton's two runs "
        "coincide and plunge in four steps. Ascent takes about 20 on standardised temperatures, "
        "and has hardly moved after 100,000 on raw ones."
    )
    top = log_likelihood(fit(scaled, y), scaled, y)
    few, some, many = range(1, 5), range(1, 20), [10**power for power in range(6)]
    runs = (
        ("Newton, raw", raw, few, [fit(raw, y, max_steps=k) for k in few]),
        ("Newton, standardised", scaled, few, [fit(scaled, y, max_steps=k) for k in few]),
        ("ascent, standardised", scaled, some, _ascent(ascend, scaled, y, some)),
        ("ascent, raw", raw, many, _ascent(ascend, raw, y, many)),
    )
    with figure(alt) as ax:
        for index, (name, X, steps, path) in enumerate(runs):
            gaps = [top - log_likelihood(theta, X, y) for theta in path]
            look = {"markersize": 4} if index else {"markersize": 11, "fillstyle": "none"}
            ax.loglog(steps, gaps, label=name, linewidth=1.4, **look, **_style(index))
            print(f"{name:21}{gaps[-1]:9.3g} short after {steps[-1]:,} steps")
        ax.set(xlabel="steps", ylabel="distance of ℓ below its maximum")
        ax.legend(loc="lower right")


def made_up(n: int, m: int = 2000) -> tuple[np.ndarray, np.ndarray]:
    """X and y with independent features, whose true scores vary alike whatever n is."""
    rng = np.random.default_rng(5)
    X = np.column_stack([np.ones(m), rng.standard_normal((m, n - 1))])
    return X, (rng.random(m) < expit(2 * X[:, 1:].sum(axis=1) / np.sqrt(n - 1))).astype(int)


def _seconds(step: Function, n: int, timer: Callable[[], float] = perf_counter) -> float:
    X, y = made_up(n)
    return min(timeit(lambda: step(np.zeros(n), X, y), timer=timer, number=1) for _ in range(3))


def _too_slow(step: Function) -> bool:
    """Whether Python loops over every entry of H would keep the student waiting for minutes."""
    # By the clock, a busy machine would make any answer look slow.
    slow = _seconds(step, 32, thread_time) > 0.3
    if slow:
        print(
            "Your Newton step would take minutes on the larger problems. Rewrite `hessian` with\n"
            "matrix products in place of loops, then run this cell again."
        )
    return slow


def _steps_needed(
    step: Function, ascend: Function, log_likelihood: Function, X: np.ndarray, y: np.ndarray
) -> tuple[int, int]:
    """For Newton and for ascent to come within 1e-6 of the top, which six Newton steps reach."""
    theta, heights = np.zeros(X.shape[1]), []
    for _ in range(6):
        theta = np.asarray(step(theta, X, y))
        heights.append(log_likelihood(theta, X, y))
    goal = heights[-1] - 1e-6
    newton = 1 + int(np.argmax(np.array(heights) > goal))
    theta, alpha, ascent = np.zeros(X.shape[1]), _step_size(X), 0
    while ascent < 1000 and log_likelihood(theta, X, y) <= goal:
        theta, ascent = ascend(X, y, theta, alpha, 1), ascent + 1
    return newton, ascent


def cost(step: Function, ascend: Function, log_likelihood: Function) -> None:
    if _too_slow(step):
        return
    alt = (
        "Left: as the number of weights grows, Newton needs about five steps and ascent many more. "
        "Right: in multiplications Newton is cheaper for few weights, and ascent for many."
    )
    m, n = 2000, 2 ** np.arange(1, 8)
    problems = (made_up(int(size), m) for size in n)
    steps = np.transpose([_steps_needed(step, ascend, log_likelihood, X, y) for X, y in problems])
    prices = (2 * m * n + m * n**2 + n**3 / 3, 2 * m * n)
    for name, row in (("n", n), ("Newton steps", steps[0]), ("ascent steps", steps[1])):
        print(f"{name:12}", *(f"{value:4}" for value in row))
    with figure(alt, panels=2) as (left, right):
        for index, name in enumerate(("Newton", "gradient ascent")):
            left.plot(n, steps[index], label=name, **_style(index))
            right.plot(n, steps[index] * prices[index], label=name, **_style(index))
        left.set(ylabel="steps", ylim=(0, None), title="Steps to within 10⁻⁶ of the top")
        right.set(ylabel="multiplications", yscale="log", title="Work in all")
        for ax in (left, right):
            ax.set_xscale("log", base=2)
            ax.set_xticks(n, map(str, n))
            ax.set_xlabel("number of weights n")
        left.legend(loc="upper left")


def clock(gradient: Function, step: Function) -> None:
    if _too_slow(step):
        return
    print(f"{'n = 4':>23}{'n = 256':>12}")
    for name, function in (("gradient", gradient), ("newton_step", step)):
        print(f"{name:11}", *(f"{1000 * _seconds(function, n):8.2f} ms" for n in (4, 256)))


def band(flights: Table, interval: Function) -> None:
    alt = (
        "The fitted probability of damage with its 95% band, which is narrowest among the warm "
        "flights and reaches from about a half to 1 at 31°F."
    )
    t = np.linspace(28, 88, 41)
    low, middle, high = np.transpose([interval(each) for each in t])
    with figure(alt) as ax:
        ax.fill_between(t, low, high, color="#dddddd", label="95% interval")
        ax.plot(t, middle, "-", color="black", label="estimate")
        for outcome, label in enumerate(("no damage", "damage")):
            chosen = flights["temperature"][flights["damaged"] == outcome]
            at, count = np.unique(chosen, return_counts=True)
            style = {"color": COLOURS[outcome], "marker": MARKERS[outcome], "zorder": 3}
            ax.scatter(at, np.full(len(at), outcome), s=28 * count, label=label, **style)
        ax.axvline(31, color=GREY, linestyle=":", linewidth=1.2)
        ax.text(31.6, 0.12, "Challenger\n31°F", color=GREY)
        ax.set(xlim=(28, 88), xlabel="temperature at launch (°F)", ylabel="probability of damage")
        ax.legend(loc="center right", bbox_to_anchor=(1, 0.66))
