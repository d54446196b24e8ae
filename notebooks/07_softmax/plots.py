"""Figures for lesson 07. Each draws the functions or the results that it is given."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from logitlab_kit import demonstration
from logitlab_kit.canvas import COLOURS, GREY, LINES, MARKERS, Slider, figure, live
from logitlab_kit.tables import Table

demonstration.install()

Function = Callable[..., Any]
# For each method, the predicted classes; and for those that have them, the probabilities.
Result = tuple[Mapping[str, Any], Mapping[str, Any]]

INPUTS = ("logpopul", "selfLR", "age", "educ", "income")
PARTIES = ("strong Dem", "weak Dem", "leans Dem", "neither", "leans Rep", "weak Rep", "strong Rep")

_CLASSES = np.arange(len(PARTIES))
_TICKS = [f"{k} {name}".replace(" ", "\n") for k, name in enumerate(PARTIES)]
_LEANING = "selfLR (1 liberal, 7 conservative)"
# Classes 0 and 5 meet on the maps, so they must not be the palette's two blues.
_SHADES = [COLOURS[k] for k in (0, 1, 3, 4, 5, 2, 6)]
_MAP = np.meshgrid(np.linspace(1, 7, 200), np.linspace(19, 91, 150))


def _rows(voters: Table, **chosen: Any) -> np.ndarray:
    """Rows of X, in standard units, for voters who are average in all but the chosen inputs."""
    columns = [
        (chosen[name] - voters[name].mean()) / voters[name].std() if name in chosen else 0.0
        for name in INPUTS
    ]
    return np.column_stack(np.broadcast_arrays(1.0, *columns))


def _probability_bars(ax: Any, probabilities: Any, ticks: Sequence[str]) -> None:
    bars = ax.bar(ticks, probabilities, color=COLOURS[0])
    ax.bar_label(bars, fmt="%.2f")
    ax.set(ylim=(0, 1.08), yticks=[0, 0.5, 1], xlabel="class", ylabel="probability")


def voters(voters: Table) -> None:
    alt = (
        "Counts of voters by political leaning and party. Liberals are mostly Democrats and "
        "conservatives mostly Republicans, but moderates are found in all seven classes."
    )
    pairs = np.column_stack([voters["selfLR"], voters["party"]])
    places, counts = np.unique(pairs, axis=0, return_counts=True)
    with figure(alt, size=(6.4, 3.9)) as ax:
        ax.scatter(*places.T, s=7 * counts, color=COLOURS[5], alpha=0.6, linewidth=0)
        for (leaning, party), count in zip(places, counts, strict=True):
            ax.text(leaning, party, count, ha="center", va="center", fontsize=8)
        ax.set_yticks(_CLASSES, [tick.replace("\n", " ") for tick in _TICKS])
        ax.set(xlabel=_LEANING, ylabel="party", xlim=(0.5, 7.5), ylim=(-0.6, 6.7))


def totals(totals: np.ndarray) -> None:
    alt = "A histogram of each voter's total of seven probabilities. It spreads from 0.75 to 1.78."
    with figure(alt, size=(6.4, 2.9)) as ax:
        ax.hist(totals, bins=np.linspace(0.7, 1.8, 45), color=COLOURS[5])
        ax.axvline(1, color="black", linestyle="--", linewidth=1.2, label="what it should be")
        ax.set(xlabel="total of a voter's seven one-vs-rest probabilities", ylabel="voters")
        ax.legend()


def sharing(softmax: Function) -> None:
    def draw(axes: Any, last: float, scale: float, shift: float) -> None:
        z = scale * np.array([-1.0, 1.0, last]) + shift
        axes[0].bar_label(axes[0].bar(["0", "1", "2"], z, color=GREY), fmt="%.1f")
        axes[0].axhline(0, color="black", linewidth=0.8)
        axes[0].set(ylim=(-11, 11), yticks=[-8, 0, 8], xlabel="class", ylabel="score")
        _probability_bars(axes[1], softmax(z[None, :])[0], ["0", "1", "2"])

    live(
        "Three scores as bars, beside the probabilities that your softmax gives them. Sliders "
        "move one score, multiply all three, or shift all three.",
        draw,
        panels=2,
        size=(7.4, 3.0),
        last=Slider("score of class 2", -3.0, 3.0, 2.5, 0.1),
        scale=Slider("multiply all by", 0.0, 2.0, 1.0, 0.1),
        shift=Slider("then add to all", -3.0, 3.0, 0.0, 0.5),
    )


def tails(softmax: Function, log_softmax: Function) -> None:
    alt = (
        "Left: log-sum-exp follows the largest score, with the corner rounded off. Right: the "
        "log of softmax ends near a score of −745, while log_softmax goes on in a straight line."
    )

    def with_rivals(z: np.ndarray) -> np.ndarray:
        return np.column_stack([np.full_like(z, -1), np.ones_like(z), z])

    near, far = np.linspace(-4, 5, 100), np.linspace(-1000, 0, 400)
    with figure(alt, panels=2) as (left, right), np.errstate(divide="ignore"):
        left.plot(near, near - np.asarray(log_softmax(with_rivals(near)))[:, 2], label="L")
        left.plot(near, np.maximum(near, 1), label="largest score")
        left.set(ylabel="value", title="Close up")
        Z = with_rivals(far)
        right.plot(far, np.log(softmax(Z))[:, 2], lw=6, color=COLOURS[5], label="log of softmax")
        right.plot(far, np.asarray(log_softmax(Z))[:, 2], "--", color="black", label="log_softmax")
        right.set(ylabel="log p₂", title="Far out")
        for ax in (left, right):
            ax.set_xlabel("z₂, with z₀ = −1 and z₁ = 1")
            ax.legend()


def climb(value_after: Callable[[float, int], float], summit: float) -> None:
    alt = (
        "The gap to the maximum log-likelihood, on a log scale, against the number of steps. It "
        "falls steadily for three step sizes, and fastest for the largest."
    )
    steps = (0, 5, 20, 50, 100)
    with figure(alt) as ax:
        for alpha, marker in zip((0.0005, 0.001, 0.002), MARKERS, strict=False):
            gaps = [summit - value_after(alpha, count) for count in steps]
            ax.semilogy(steps, gaps, marker=marker, label=f"α = {alpha}")
        ax.set(xlabel="steps", ylabel="ℓ still to gain")
        ax.legend()


def weights(Theta: np.ndarray) -> None:
    alt = (
        "Each input's weights across the seven classes, with class 0 as reference. The weight of "
        "selfLR climbs from 0 to 3; those of the other four inputs stay within 0.7 of 0."
    )
    with figure(alt, size=(6.8, 3.8)) as ax:
        for j, (name, row) in enumerate(zip(INPUTS, np.asarray(Theta)[1:], strict=True)):
            style = {"color": COLOURS[j], "marker": MARKERS[j], "linestyle": LINES[(j - 1) % 4]}
            ax.plot(_CLASSES, row, label=name, linewidth=1.3, **style)
        ax.set_xticks(_CLASSES, _TICKS)
        ax.set(xlabel="class", ylabel="log-odds against class 0,\nper standard deviation")
        ax.legend()


def _marks(result: Result, name: str, y: np.ndarray) -> tuple[float, float]:
    """How many labels a method gets right, and the log-probability that it gives them all."""
    guesses, tables = result
    value = np.log(np.choose(y, tables[name].T)).sum() if name in tables else np.nan
    return np.sum(guesses[name] == y), value


def scoreboard(results: Sequence[Result], truths: Sequence[np.ndarray]) -> None:
    """Print each method's marks, added up over the held-back parts."""
    count = sum(map(len, truths))
    print(f"{'':<12}{'right':>6}{'accuracy':>10}{'held-back ℓ':>13}")
    for name in results[0][0]:
        marks = [_marks(result, name, y) for result, y in zip(results, truths, strict=True)]
        correct, value = np.sum(marks, axis=0)
        shown = "none" if np.isnan(value) else f"{value:.1f}"
        print(f"{name:<12}{correct:>6.0f}{correct / count:>10.1%}{shown:>13}")


def comparison(results: Sequence[Result], truths: Sequence[np.ndarray]) -> None:
    alt = (
        "Accuracy and mean log-probability of the four methods on each held-back third. The "
        "methods lie close together, and one-vs-one has no probabilities to score."
    )
    names = list(results[0][0])
    with figure(alt, panels=2, size=(9.0, 3.2)) as (left, right):
        for third, (result, y) in enumerate(zip(results, truths, strict=True)):
            style = {"color": COLOURS[third], "marker": MARKERS[third], "linestyle": "none"}
            heights = np.arange(len(names)) + 0.17 * (third - 1)
            correct, value = np.transpose([_marks(result, name, y) for name in names]) / len(y)
            left.plot(100 * correct, heights, **style)
            right.plot(value, heights, label=f"third {third}", **style)
        left.set_xlabel("held-back voters classed correctly (%)")
        right.set_xlabel("held-back ℓ per voter (higher is better)")
        right.legend(loc="center", ncols=3, bbox_to_anchor=(0.5, 1.06), frameon=False)
        for row, name in enumerate(names):
            if name not in results[0][1]:
                place = right.get_yaxis_transform()
                right.text(0.5, row, "no probabilities", color=GREY, ha="center", transform=place)
        for ax in (left, right):
            ax.locator_params(axis="x", nbins=5)
            ax.set_yticks(range(len(names)), names)
            ax.set_ylim(len(names) - 0.5, -0.5)
            for row in range(1, len(names)):
                ax.axhline(row - 0.5, color="#dddddd", linewidth=1)


def regions(voters: Table, classify: Callable[[np.ndarray], Mapping[str, Any]]) -> None:
    alt = (
        "Four maps of the predicted class over leaning and age, one for each method. All put "
        "Democrats on the left and Republicans on the right, and differ in the narrow classes."
    )
    leaning, age = _MAP
    guesses = classify(_rows(voters, selfLR=leaning.ravel(), age=age.ravel()))
    with figure(alt, panels=len(guesses), size=(9.0, 3.2)) as axes:
        for ax, (name, guess) in zip(axes, guesses.items(), strict=True):
            classes = np.reshape(guess, leaning.shape)
            for k in np.unique(classes).astype(int):
                inside = classes == k
                ax.contourf(leaning, age, inside, [0.5, 1], colors=[_SHADES[k]], alpha=0.3)
                ax.contour(leaning, age, inside, [0.5], colors="black", linewidths=0.7)
                centre = leaning[inside].mean(), age[inside].mean()
                ax.text(*centre, k, ha="center", va="center", fontweight="bold")
            ax.set(title=name, xlabel="selfLR", xticks=[1, 4, 7])
        axes[0].set_ylabel("age (years)")


def one_voter(voters: Table, probabilities: Function) -> None:
    def draw(ax: Any, **chosen: float) -> None:
        _probability_bars(ax, probabilities(_rows(voters, **chosen))[0], _TICKS)

    live(
        "Seven bars: your model's probability of each party for one voter, with sliders for the "
        "voter's leaning, age, education and income.",
        draw,
        size=(6.4, 3.3),
        selfLR=Slider("leaning (selfLR)", 1, 7, 4, 1),
        age=Slider("age", 19, 91, 45, 1),
        educ=Slider("education", 1, 7, 4, 1),
        income=Slider("income band", 1, 24, 16, 1),
    )
