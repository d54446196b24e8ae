"""Figures for lesson 08. Each draws the functions that it is given."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from logitlab_kit import demonstration
from logitlab_kit.canvas import COLOURS, GREY, MARKERS, Slider, figure, live
from logitlab_kit.tables import Table

demonstration.install()

Function = Callable[..., Any]
Rows = tuple[np.ndarray, np.ndarray]

_MOST_MISREAD = 16


def _strip(images: np.ndarray) -> np.ndarray:
    """8 by 8 images side by side with a gap round each: number i is centred at 10 i + 4.5."""
    framed = np.pad(images.reshape(-1, 8, 8), ((0, 0), (1, 1), (1, 1)), constant_values=np.nan)
    return np.hstack(list(framed))


def _ink(ax: Any, picture: np.ndarray) -> None:
    # A blank pixel is pale grey, so that each image shows against the white gaps.
    ax.imshow(picture, cmap="gray_r", vmin=-1, vmax=16, interpolation="nearest")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def gallery(digits: Table) -> None:
    alt = "Three handwritten examples of each digit from 0 to 9, as coarse grids of grey pixels."
    first = np.array([np.flatnonzero(digits["digit"] == digit)[:3] for digit in range(10)])
    with figure(alt, size=(7.4, 2.7)) as ax:
        _ink(ax, np.vstack([_strip(digits["features"][rows]) for rows in first.T]))
        ax.set_xticks(10 * np.arange(10) + 4.5, range(10))
        ax.set_yticks(10 * np.arange(3) + 4.5, [1, 2, 3])
        ax.set(xlabel="label", ylabel="example")


def runaway(newton_step: Function, log_likelihood: Function, train: Rows, val: Rows) -> None:
    alt = (
        "Left: the weights grow with every Newton step. Right: the training log-likelihood "
        "rises towards 0, while the validation one rises for a few steps and then plunges."
    )
    path = [np.zeros(train[0].shape[1])]
    for _ in range(10):
        path.append(newton_step(path[-1], *train))
    with figure(alt, panels=2) as (left, right):
        left.plot(np.linalg.norm(np.array(path)[:, 1:], axis=1), "o-", color="black")
        left.set(xlabel="Newton steps", ylabel="length of the weight vector")
        for label, (X, y), marker in (("training", train, "o"), ("validation", val, "^")):
            per_row = [log_likelihood(theta, X, y) / len(y) for theta in path]
            right.plot(per_row, marker=marker, label=label)
        right.set(xlabel="Newton steps", ylabel="log-likelihood per row")
        right.legend(loc="lower left")


def two_points(objective: Function) -> None:
    alt = (
        "J against the weight w for two separable rows. With no penalty it rises for ever "
        "towards 0. With λ = 0.1 it peaks near w = 2, and with λ = 1 near w = 0.7."
    )
    X, y, weights = np.array([[1.0, 1.0], [1.0, -1.0]]), np.array([1, 0]), np.linspace(-1, 6, 141)
    with figure(alt) as ax:
        for lam in (0, 0.1, 1):
            heights = [objective(np.array([0, w]), X, y, lam) for w in weights]
            ax.plot(weights, heights, label=f"λ = {lam}")
            if lam:
                ax.plot(weights[np.argmax(heights)], max(heights), "o", color="black")
        ax.axhline(0, color=GREY, linestyle=":", linewidth=1)
        ax.set(xlabel="weight w", ylabel="J", ylim=(-3, 0.2))
        ax.legend(loc="lower right")


def penalty_dial(fit: Function, predict_proba: Function, train: Rows, val: Rows) -> None:
    X, y = val
    heights = y + np.random.default_rng(0).uniform(-0.3, 0.3, len(y))

    def draw(axes: Any, lam: float) -> None:
        left, right = axes
        theta = np.asarray(fit(*train, lam))
        p, reach = predict_proba(theta, X), max(1.0, 1.1 * np.abs(theta[1:]).max())
        features = np.arange(1, len(theta))
        left.vlines(features, 0, theta[1:], color="black", linewidth=2)
        # A dot keeps a weight in sight when its stem has shrunk to nothing.
        left.plot(features, theta[1:], "o", color="black", markersize=4)
        left.axhline(0, color=GREY, linewidth=0.8)
        largest = f"largest in size: {np.abs(theta[1:]).max():.2g}"
        left.text(0.98, 0.03, largest, color=GREY, ha="right", transform=left.transAxes)
        left.set(xlabel="feature j", ylabel="weight θⱼ", ylim=(-reach, reach), xticks=[1, 15, 30])
        left.locator_params(axis="y", nbins=4)
        rounded = float(f"{lam:.3g}")
        left.set_title(f"λ = {rounded:,g}, intercept {theta[0]:.2f}".replace("-", "−"), y=1)
        for label in (0, 1):
            style = {"color": COLOURS[label], "markersize": 4, "alpha": 0.7}
            right.plot(p[y == label], heights[y == label], MARKERS[label], **style)
        right.axvline(0.5, color=GREY, linestyle=":", linewidth=1)
        right.set(xlabel="probability of malignant", ylabel="true label", xlim=(-0.03, 1.03))
        right.set(xticks=[0, 0.5, 1], yticks=[0, 1])
        right.set_title(f"{np.sum((p >= 0.5) != y)} of {len(y)} validation rows wrong", y=1)

    live(
        "The fitted weights and the validation probabilities, with a slider for the penalty. As "
        "it grows, the weights shrink and the probabilities leave 0 and 1 to gather in between.",
        draw,
        panels=2,
        lam=Slider("penalty λ", 0.001, 100_000.0, 0.001, 0.25, log=True),
    )


def validation_curve(strengths: np.ndarray, on_train: np.ndarray, on_val: np.ndarray) -> None:
    alt = (
        "Log-likelihood per row against λ. The training curve falls steadily from 0. The "
        "validation curve rises to a broad summit near λ = 1, then falls with it."
    )
    best = np.argmax(on_val)
    with figure(alt) as ax:
        ax.semilogx(strengths, on_train, marker="o", label="training")
        ax.semilogx(strengths, on_val, marker="^", label="validation")
        ax.axvline(strengths[best], color=GREY, linestyle=":", linewidth=1)
        ax.text(strengths[best] * 1.15, on_val.min(), f"best: λ = {strengths[best]:.2g}")
        ax.set(xlabel="penalty λ", ylabel="log-likelihood per row")
        ax.legend(loc="upper right")


def trade_off(precision_recall: Function, y: np.ndarray, p: np.ndarray) -> None:
    alt = "As the threshold goes from 0 to 1, precision climbs towards 1 and recall falls from 1."
    thresholds = np.linspace(0, 0.995, 200)
    shares = np.array([precision_recall(y, p, threshold) for threshold in thresholds])
    with figure(alt) as ax:
        ax.plot(thresholds, shares, label=["precision", "recall"])
        ax.set(xlabel="threshold", ylabel="share, on the validation rows")
        ax.legend(loc="lower center")


def roc(precision_recall: Function, y: np.ndarray, rankings: Mapping[str, np.ndarray]) -> None:
    alt = (
        "Two ROC curves. The one for all 30 features hugs the top left corner. The one for "
        "texture alone lies between it and the diagonal."
    )
    with figure(alt, size=(4.8, 4.0)) as ax:
        for label, scores in rankings.items():
            ranks = np.unique(scores, return_inverse=True)[1] / len(y)
            thresholds = [1.0, *np.unique(ranks)[::-1]]
            # The false positive rate is the recall of the other class.
            across, up = (
                [precision_recall(z, ranks, t)[1] for t in thresholds] for z in (1 - y, y)
            )
            ax.plot(across, up, label=label)
        ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1, label="guessing")
        ax.set(xlabel="false positive rate", ylabel="recall", aspect="equal")
        ax.legend(loc="lower right")


def calibration(y: np.ndarray, models: Mapping[str, np.ndarray]) -> None:
    alt = (
        "The share of malignant rows against the mean probability, in five groups, for two "
        "models. Ours starts and ends on the diagonal. The heavily penalised one is far steeper."
    )
    with figure(alt, panels=2, size=(8.0, 3.8)) as axes:
        for index, (ax, (title, p)) in enumerate(zip(axes, models.items(), strict=True)):
            group = np.digitize(p, [0.2, 0.4, 0.6, 0.8])
            members = [group == each for each in np.unique(group)]
            said, found = ([values[rows].mean() for rows in members] for values in (p, y))
            ax.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1)
            ax.plot(said, found, color=COLOURS[index], marker=MARKERS[index])
            for rows, *point in zip(members, said, found, strict=True):
                offset = (-9, 6) if point[1] > point[0] else (9, -11)
                style = {"textcoords": "offset points", "ha": "center", "fontsize": 9}
                ax.annotate(rows.sum(), point, offset, **style)
            ax.set(xlabel="mean probability in the group", ylabel="share malignant")
            ax.set(title=f"{title}, with rows per group", xlim=(-0.1, 1.1), ylim=(-0.12, 1.12))


def xor(W: Any, hidden_layer: Function, network: Function) -> None:
    alt = (
        "Left: the four XOR rows, with the region where the network predicts lit shaded. Right: "
        "the same rows placed by the two hidden outputs, where one line separates lit from dark."
    )
    W = np.asarray(W, dtype=float)
    corners = np.array([[1.0, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1]])
    lit = np.array([0, 1, 1, 0])
    across, up = np.meshgrid(*[np.linspace(-0.25, 1.25, 80)] * 2)
    plane = np.column_stack([np.ones(across.size), across.ravel(), up.ravel()])
    views = (
        (corners[:, 1:], network(W, plane) - 0.5, "switch", "The network's boundary"),
        (hidden_layer(W, corners), plane @ W[2], "hidden unit", "What the output unit sees"),
    )
    with figure(alt, panels=2, size=(8.0, 3.7)) as axes:
        for ax, (points, lead, name, title) in zip(axes, views, strict=True):
            lead = lead.reshape(across.shape)
            ax.contourf(across, up, lead, [0, np.inf], colors=["#e4e4e4"])
            ax.contour(across, up, lead, [0], colors="black", linewidths=1)
            for label, text in enumerate(("dark", "lit")):
                style = {"color": COLOURS[label], "marker": MARKERS[label], "s": 80, "zorder": 3}
                ax.scatter(*points[lit == label].T, label=text, **style)
            ax.set(xlabel=f"{name} 1", ylabel=f"{name} 2", xticks=[0, 1], yticks=[0, 1])
            ax.set(title=title, aspect="equal")
        axes[1].legend(title="shaded:\npredicted lit", loc="upper left", bbox_to_anchor=(1, 1))


def misread(classify: Function, digits: Table, learn_from: int) -> None:
    pixels, new_pixels = np.split(digits["features"], [learn_from])
    y, truth = np.split(digits["digit"], [learn_from])
    read = np.asarray(classify(pixels, y, new_pixels.copy()), dtype=int)
    wrong = np.flatnonzero(read != truth)
    score = f"{len(truth) - len(wrong)} of {len(truth)} right ({np.mean(read == truth):.1%})"
    shown = wrong[:_MOST_MISREAD]
    if not len(shown):
        print(score)
        return
    alt = f"Your classifier gets {score}. Misread digits, each with its label and your reading."
    with figure(alt, size=(9.0, 1.8)) as ax:
        _ink(ax, _strip(new_pixels[shown]))
        ax.set_xticks(10 * np.arange(len(shown)) + 4.5, [f"{truth[i]}→{read[i]}" for i in shown])
        ax.set(xlabel="label → your reading", yticks=[], title=f"{score}. Among the misread:")
