"""Figures for lesson 06. Each draws the models and the functions that it is given."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from logitlab_kit import demonstration
from logitlab_kit.canvas import COLOURS, GREY, LINES, MARKERS, Slider, figure, live
from logitlab_kit.tables import Table
from scipy.ndimage import maximum_filter, minimum_filter, uniform_filter

demonstration.install()

Rule = Callable[[np.ndarray], Any]
Pairs = Mapping[tuple[int, int], Any]
PairRule = Callable[[Pairs, np.ndarray, int], Any]
Window = tuple[float, float, float, float]

SPECIES = ("Adélie", "Chinstrap", "Gentoo")

_WHOLE: Window = (30, 62, 166, 236)
_CENTRE: Window = (44.4, 46.4, 201, 205)
_NAMES_AT = ((30.8, 168), (52.5, 168), (31, 230))
_BOX = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
_PANELS = (9.0, 3.8)
# Borders wobble on a grid that is coarser than the pixels.
_SIDE, _COARSEST = 513, 8


def _grid(window: Window, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bill and flipper lengths over the window, and the same points as the rows of an X."""
    bill, flipper = np.meshgrid(np.linspace(*window[:2], side), np.linspace(*window[2:], side))
    return bill, flipper, np.column_stack([np.ones(bill.size), bill.ravel(), flipper.ravel()])


def _frame(ax: Any, title: str = "", window: Window = _WHOLE) -> None:
    ax.set(xlim=window[:2], ylim=window[2:], title=title)
    ax.set(xlabel="bill length (mm)", ylabel="flipper length (mm)")


def _birds(ax: Any, birds: Table, shown: Sequence[int] = (0, 1, 2), size: float = 3) -> None:
    for k in shown:
        at = [birds[key][birds["species"] == k] for key in ("bill_length", "flipper_length")]
        ax.plot(*at, MARKERS[k], color=COLOURS[k], ms=size, mew=0, label=SPECIES[k])


def _star(ax: Any, stranger: np.ndarray) -> None:
    ax.plot(*stranger[0, 1:], "*", color="black", mec="white", ms=14, label="the stranger")


def _line(ax: Any, theta: Any, style: str = "-", **options: Any) -> None:
    """Where the score is 0."""
    intercept, *weights = theta
    normal = np.array(weights)
    foot = -intercept * normal / (normal @ normal)
    ax.axline(foot, foot + normal[::-1] * (1, -1), linestyle=style, color="black", **options)


def _share(inside: np.ndarray) -> np.ndarray:
    """The share of each point's neighbours that are inside, whose contours have no steps."""
    return np.asarray(uniform_filter(inside.astype(float), 5, mode="nearest"))


def _hatch(ax: Any, bill: Any, flipper: Any, inside: np.ndarray, pattern: str) -> None:
    share = _share(inside.reshape(bill.shape))
    ax.contourf(bill, flipper, share, [0.5, 2], colors="none", hatches=[pattern])


def _classes(rule: Rule, X: np.ndarray) -> np.ndarray:
    """What `rule` picks on a square grid of rows, refined only where it changes its mind."""
    step = _COARSEST
    classes = np.reshape(rule(X[::step, ::step].reshape(-1, 3)), X[::step, ::step].shape[:2])
    while step := step // 2:
        classes = classes.repeat(2, axis=0).repeat(2, axis=1)[:-1, :-1]
        unsure = maximum_filter(classes, 3) != minimum_filter(classes, 3)
        if unsure.any():
            classes[unsure] = rule(X[::step, ::step][unsure])
    return classes


def _leads(rule: Rule, window: Window) -> Iterator[tuple[Any, Any, Any]]:
    """For each species, a surface over the window that is positive where `rule` picks it."""
    bill, flipper, X = _grid(window, _SIDE)
    classes = _classes(rule, X.reshape(_SIDE, _SIDE, 3))
    # The shares are smooth, so every other point is enough to draw them.
    shares = np.array([_share(classes == k)[::2, ::2] for k in range(len(SPECIES))])
    bill, flipper = bill[::2, ::2], flipper[::2, ::2]
    for k, share in enumerate(shares):
        # Comparing a share with one half would leave a false gap where three regions meet.
        yield bill, flipper, share - np.delete(shares, k, axis=0).max(axis=0) + 1e-9


def _regions(ax: Any, rule: Rule, window: Window = _WHOLE) -> None:
    for k, surface in enumerate(_leads(rule, window)):
        region = ax.contourf(*surface, [0, 2], colors=[(COLOURS[k], 0.16)])
        region.set(edgecolor=GREY, linewidth=0.9)
        if window == _WHOLE:
            ax.text(*_NAMES_AT[k], SPECIES[k], fontweight="bold")


def _circles(ax: Any, pairs: Pairs, window: Window, side: int) -> None:
    """Hatch the places where each of three classes beats the next."""
    bill, flipper, X = _grid(window, side)
    first, second, third = (X @ pairs[pair] >= 0 for pair in ((0, 1), (1, 2), (0, 2)))
    _hatch(ax, bill, flipper, (first == second) & (second != third), "xxx")


def penguins(birds: Table, stranger: np.ndarray) -> None:
    alt = (
        "Flipper length against bill length for three species. Adélies are at the lower left, "
        "Chinstraps at the lower right and Gentoos at the top. A star lies between all three."
    )
    with figure(alt, size=(6.4, 4.0)) as ax:
        _birds(ax, birds, size=5)
        _star(ax, stranger)
        _frame(ax)
        ax.legend(loc="upper left")


def claims(birds: Table, Theta: Any, stranger: np.ndarray) -> None:
    alt = (
        "Three lines, each cutting one species off from the rest. No model claims the central "
        "triangle, which holds the stranger. Two models claim each of three outer wedges."
    )
    Theta = np.asarray(Theta)
    bill, flipper, X = _grid(_WHOLE, 300)
    count = np.sum(X @ Theta >= 0, axis=1)
    with figure(alt, size=(8.2, 4.0)) as ax:
        _frame(ax)
        _hatch(ax, bill, flipper, count > 1, "//")
        ax.fill([], [], facecolor="none", edgecolor=GREY, hatch="//", label="claimed twice")
        ax.contourf(bill, flipper, _share(count.reshape(bill.shape) == 0), [0.5, 2], colors="#ccc")
        ax.fill([], [], "#ccc", label="claimed by none")
        for k, name in enumerate(SPECIES):
            _line(ax, Theta[:, k], LINES[k], linewidth=1.4, label=f"{name} against the rest")
        _birds(ax, birds, size=4)
        _star(ax, stranger)
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def one_vs_rest(birds: Table, Theta: Any, predict: Callable[[Any, np.ndarray], Any]) -> None:
    alt = (
        "The plane divided into three regions by straight borders that meet at one point. Each "
        "border passes through a crossing of the three dotted one-vs-rest lines."
    )
    with figure(alt, size=(6.4, 4.0)) as ax:
        _frame(ax, "One-vs-rest: the highest score wins")
        _regions(ax, lambda X: predict(Theta, X))
        for theta in np.transpose(Theta):
            _line(ax, theta, ":", linewidth=0.9)
        _birds(ax, birds, size=4)


def duels(birds: Table, pairs: Pairs) -> None:
    alt = "Three panels, each with two species only and the fitted line that runs between them."
    with figure(alt, panels=3, size=(9.0, 3.2)) as axes:
        for ax, (s, t) in zip(axes, sorted(pairs), strict=True):
            _frame(ax, f"{SPECIES[s]} ({s}), {SPECIES[t]} ({t})")
            _birds(ax, birds, (s, t), size=3.5)
            _line(ax, pairs[s, t], linewidth=1.4)


def votes(birds: Table, pairs: Pairs, by_votes: PairRule) -> None:
    alt = (
        "Left: three regions by votes, with a small box where they meet. Right: that box "
        "enlarged. The three lines miss one another and enclose a hatched triangle of tied votes."
    )
    left, right, bottom, top = _CENTRE
    with figure(alt, panels=2, size=_PANELS) as (whole, centre):
        _frame(whole, "One-vs-one by votes")
        _regions(whole, lambda X: by_votes(pairs, X, 3))
        _birds(whole, birds)
        whole.fill([left, right, right, left], [bottom, bottom, top, top], fill=False, zorder=3)
        _frame(centre, "The box, enlarged", _CENTRE)
        _regions(centre, lambda X: by_votes(pairs, X, 3), _CENTRE)
        centre.set(xticks=[44.5, 45, 45.5, 46], yticks=range(201, 206))
        _circles(centre, pairs, _CENTRE, 200)
        for theta in pairs.values():
            _line(centre, theta, ":", linewidth=0.9)
        for name, at in zip(SPECIES, ((44.5, 201.4), (45.55, 201.2), (44.9, 204.5)), strict=True):
            centre.text(*at, name, fontweight="bold")


def votes_and_sums(pairs: Pairs, by_votes: PairRule, by_sums: PairRule) -> None:
    def draw(ax: Any, shift: float, stretch: float) -> None:
        altered = {**pairs, (0, 1): stretch * np.add(pairs[0, 1], (shift, 0, 0))}
        _frame(ax, "Regions by votes (ties hatched). Thick borders by sums")
        ax.set(xticks=[35, 45, 55], yticks=[180, 200, 220])
        _regions(ax, lambda X: by_votes(altered, X, 3))
        _circles(ax, altered, _WHOLE, 250)
        # Every border has one of the first two species on one side.
        for surface in islice(_leads(lambda X: by_sums(altered, X, 3), _WHOLE), 2):
            ax.contour(*surface, [0], colors="black", linewidths=2.5)

    live(
        "Class regions by votes under the borders by summed scores, with sliders that shift and "
        "stretch one duel's score. Votes leave a triangle of ties, and sums leave none.",
        draw,
        shift=Slider("add to f₀₁", -10.0, 10.0, 7.0, 0.5),
        stretch=Slider("then multiply by", 0.1, 10.0, 1.0, 0.1, log=True),
    )


def costs(one_vs_one: Callable[[Any, float, float], Any]) -> None:
    """`one_vs_one(K, m, a)` is the cost of all its fits, when one on r rows costs r**a."""
    alt = (
        "The cost of one-vs-one over that of one-vs-rest, for 2 to 30 classes. The ratio rises "
        "towards 1 for a learner linear in its rows, and falls for quadratic and cubic ones."
    )
    K, m = np.arange(2.0, 31.0), 1000.0
    with figure(alt) as ax:
        for a in (1, 2, 3):
            ax.semilogy(K, one_vs_one(K, m, a) / (K * m**a), label=f"a = {a}")
        ax.axhline(1, color=GREY, linestyle=":", linewidth=1)
        ax.set(xlabel="number of classes K", ylabel="one-vs-one cost ÷ one-vs-rest cost")
        ax.legend(loc="lower left")


def tree() -> None:
    alt = (
        "A tree. All penguins split into Adélie or Chinstrap, with probability p, and Gentoo. "
        "The first group splits again into Adélie, with probability q, and Chinstrap."
    )
    nodes = {
        "all penguins": (2.5, 2),
        "Adélie or Chinstrap": (1.4, 1),
        "2 Gentoo": (3.6, 1),
        "0 Adélie": (0.6, 0),
        "1 Chinstrap": (2.2, 0),
    }
    at = np.array(list(nodes.values()))
    branches = ((0, 1, "p"), (0, 2, "1 − p"), (1, 3, "q"), (1, 4, "1 − q"))
    with figure(alt, size=(5.6, 2.6)) as ax:
        for parent, child, label in branches:
            ends = at[[parent, child]]
            ax.plot(*ends.T, "-", color=GREY, linewidth=1.2)
            ax.text(*ends.mean(axis=0), label, ha="center", va="center", bbox=_BOX)
        for name, place in nodes.items():
            box = {"boxstyle": "round,pad=0.4", "facecolor": "#eeeeee", "edgecolor": GREY}
            ax.text(*place, name, ha="center", va="center", bbox=box)
        ax.set(xlim=(0, 4.2), ylim=(-0.25, 2.25))
        ax.set_axis_off()


def hierarchy(birds: Table, models: Mapping[Any, Any], proba: Rule) -> None:
    alt = (
        "Left: the regions of the most probable species. Right: enlarged, the border of the "
        "Gentoo region bends away from the straight line of the first split, into a point."
    )
    with figure(alt, panels=2, size=_PANELS) as (whole, centre):
        for ax, title, window in (
            (whole, "The most probable species", _WHOLE),
            (centre, "The centre, enlarged", (41, 49, 199, 211)),
        ):
            _frame(ax, title, window)
            _regions(ax, lambda X: np.argmax(proba(X), axis=1), window)
        _birds(whole, birds)
        _line(centre, models[(0, 1), (2,)], "--", linewidth=1.2, label="first split: p = ½")
        for name, at in zip(SPECIES, ((41.4, 201), (46.6, 201), (46.6, 209.5)), strict=True):
            centre.text(*at, name, fontweight="bold")
        centre.legend(loc="upper left")


def with_svm(birds: Table, one_vs_rest: Rule, one_vs_one: Rule) -> None:
    alt = (
        "Class regions from a support vector machine, by one-vs-rest and by one-vs-one with "
        "summed scores. Both look much like the regions from logistic regression."
    )
    titles = ("SVM, one-vs-rest", "SVM, one-vs-one by summed scores")
    with figure(alt, panels=2, size=_PANELS) as axes:
        for ax, title, rule in zip(axes, titles, (one_vs_rest, one_vs_one), strict=True):
            _frame(ax, title)
            _regions(ax, rule)
            _birds(ax, birds)
