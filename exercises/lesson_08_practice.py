"""Lesson 08: the penalty, honest evaluation, a hidden layer and a digits classifier."""

from functools import cache
from pathlib import Path

import numpy as np
from logitlab_kit import data
from logitlab_kit.tables import read_matrix

from grader.exercises.declare import (
    IN_NOTEBOOK,
    Cases,
    Code,
    Derivation,
    Given,
    Mistake,
    Part,
    Question,
    Rng,
    between,
    call,
    design_matrix,
    edited,
    given,
    labels,
    numbers,
)
from grader.kit.spec import Case

add_bias = gradient = hessian = hidden_layer = predict_proba = sigmoid = IN_NOTEBOOK
predict_one_vs_rest = softmax = softmax_gradient = IN_NOTEBOOK

# A measure is capped at its bar, which the reference clears. So the target is the round number
# that the lesson states, whatever the reference happens to score.
VISIBLE_BAR, HIDDEN_BAR = 0.92, 0.87
ACCURACY = Given("lambda read, *args, truth, bar: min(np.mean(read == truth), bar)")


def worst_corner(W, off, on):
    X = np.array([[1, off, off], [1, off, on], [1, on, off], [1, on, on]])
    hidden = 1 / (1 + np.exp(-X @ W[:2].T))
    scores = (W[2, 0] + hidden @ W[2, 1:]) * [-1, 1, 1, -1]
    return min(1 / (1 + np.exp(-scores.min())), 0.9)


def ridge_least_squares(X, y, lam):
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ (4 * y - 2))


_digits = cache(data.digits)


@cache
def held_back_digits() -> tuple[np.ndarray, np.ndarray]:
    """The features and labels of the digits that no handout holds."""
    table = read_matrix(Path(__file__).with_name("digits_held_back.csv"), "digit")
    return table["features"], table["digit"]


def strength(rng: Rng, low: float = 2.2, high: float = 3.8) -> float:
    return round(rng.uniform(low, high), 2)


def varying_columns(rng: Rng) -> Cases:
    yield call(numbers(rng, 2, 1, high=9), numbers(rng, 3, 1, high=9))
    yield call(numbers(rng, 4, 2, high=9), numbers(rng, 5, 2, high=9) * [1, 0.01])
    yield call(numbers(rng, 1, 3, high=9), numbers(rng, 4, 3, high=9))
    yield call(rng.integers(0, 17, (3, 2)), rng.permutation(17)[:8].reshape(4, 2))


def constant_columns(rng: Rng) -> Cases:
    for value in (0, rng.integers(2, 6)):
        F_train = numbers(rng, 4, 3, high=9)
        F_train[:, rng.integers(3)] = value
        yield call(numbers(rng, 2, 3, low=6, high=9), F_train)


def weights_and_strengths(rng: Rng) -> Cases:
    for m, n, lam in ((3, 2, strength(rng)), (5, 4, strength(rng, 0.2, 0.8)), (1, 3, 3), (4, 3, 0)):
        yield call(numbers(rng, n, high=1.5), design_matrix(rng, m, n), labels(rng, m), lam)
    whole = rng.permutation([-2, 1, 3])
    yield call(whole, design_matrix(rng, 4, 3) / [1, 2, 2], labels(rng, 4), strength(rng, 0.1, 0.3))


def overlapping(rng: Rng) -> Cases:
    def rows(m: int, n: int) -> tuple[np.ndarray, np.ndarray]:
        # n independent rows come with both labels, so that no boundary separates the classes.
        twice = np.column_stack([np.ones(n), 2 * np.eye(n)[:, 1:] - 1])
        X = np.vstack([design_matrix(rng, m - 2 * n, n), twice, twice])
        return X, np.concatenate([X[: m - 2 * n, 1] < 1, np.zeros(n), np.ones(n)]).astype(int)

    yield call(*rows(7, 2), strength(rng, 1.2, 1.8))
    yield call(*rows(15, 4), strength(rng, 0.2, 0.8))
    X, y = rows(13, 3)
    yield call(X * [1, 20, 0], y, 2)


def extremes(rng: Rng) -> Cases:
    for m, n, lam in ((5, 2, strength(rng, 0.2, 0.8)), (9, 3, 0.001), (3, 5, strength(rng))):
        X, y = design_matrix(rng, m, n), labels(rng, m)
        X[:, 1] = np.abs(X[:, 1]) * (2 * y - 1)
        yield call(X, y, lam)
    X, y = design_matrix(rng, 7, 3), labels(rng, 7)
    yield call(X * [1, 20, 1], y, int(rng.integers(2000, 5000)))


def splits(rng: Rng) -> Cases:
    fit = given(ridge_least_squares)
    for count, m, n, held in ((2, 5, 2, 3), (4, 7, 3, 5), (1, 6, 4, 1)):
        lams = np.array([strength(rng) * scale for scale in (1, 0.1, 10, 3)[:count]])
        train = design_matrix(rng, m, n), labels(rng, m)
        yield call(fit, lams, *train, design_matrix(rng, held, n), labels(rng, held))
    yield call(fit, np.array([1, 10]), *train, design_matrix(rng, 3, n), labels(rng, 3))


def flags(rng: Rng) -> Cases:
    def case(threshold: float, counts: list[int], tie: bool = False) -> Case:
        hits, alarms, misses, rest = counts
        y = np.repeat([1, 0, 1, 0], counts)
        above = rng.uniform(threshold + 0.02, threshold + 0.2, hits + alarms)
        p = np.append(above, rng.uniform(0.01, threshold - 0.02, misses + rest)).round(2)
        p[0] = threshold if tie else p[0]
        order = rng.permutation(len(y))
        return call(y[order], p[order], threshold)

    yield case(0.5, [int(rng.integers(2, 4)), 1, 2, 1])
    yield case(strength(rng, 0.1, 0.25), list(1 + rng.permutation(8)[:4]))
    yield case(strength(rng, 0.6, 0.75), list(1 + rng.permutation(8)[:4]), tie=True)
    yield case(strength(rng, 0.3, 0.45), [0, 2, 1, 2])


def empty_shares(rng: Rng) -> Cases:
    yield call(labels(rng, 4), rng.uniform(0.1, 0.6, 4).round(2), strength(rng, 0.7, 0.9))
    yield call(np.zeros(3, int), rng.uniform([0.1, 0.6, 0.6], [0.4, 0.9, 0.9]).round(2), 0.5)
    yield call(np.zeros(1, int), rng.uniform(0.1, 0.4, 1).round(2), 0.5)


def distinct_scores(rng: Rng) -> Cases:
    def ranked(y: np.ndarray, scores: np.ndarray) -> Case:
        order = rng.permutation(len(y))
        return call(y[order], np.sort(scores)[order])

    yield ranked(np.array([0, 1, 0, 0, 1, 1, 1]), rng.permutation(np.arange(1, 100))[:7] / 100)
    for m in (13, 23):
        yield ranked(labels(rng, m, 3) // 2, rng.permutation(np.arange(-90, 90))[:m] / 20)
    yield ranked(np.array([1, 0]), numbers(rng, 2))


def tied_scores(rng: Rng) -> Cases:
    low, middle, high = np.sort(rng.permutation(np.arange(1, 10))[:3]) / 10
    yield call(np.array([0, 1, 0, 1, 0]), np.array([middle, high, low, middle, middle]))
    yield call(labels(rng, 3), np.full(3, middle))
    yield call(labels(rng, 11), rng.integers(-1, 3, 11))


def voltages(rng: Rng) -> Cases:
    yield call(0, 1)
    yield call(int(rng.integers(1, 4)), int(rng.integers(6, 10)))
    yield call(-strength(rng, 3, 9), strength(rng, 0.5, 2))
    for sign in (1, -1):
        off = sign * strength(rng, 2, 9)
        yield call(off, round(off + 0.01, 2))
    yield call(strength(rng), strength(rng, 100, 240))


def shipped_digits(rng: Rng) -> Cases:
    pixels, y = _digits()["features"], _digits()["digit"]
    yield call(pixels[:400], y[:400], pixels[-300:], held={"truth": y[-300:], "bar": VISIBLE_BAR})


def unseen_digits(rng: Rng) -> Cases:
    """The visible training rows again, so that a fit that worked there cannot diverge here.

    The secret only orders the held-back rows, and so has no say in the accuracy.
    """
    (visible,) = shipped_digits(rng)
    new_pixels, truth = held_back_digits()
    order = rng.permutation(len(truth))
    held = {"truth": truth[order], "bar": HIDDEN_BAR}
    yield call(*visible.args[:2], new_pixels[order], held=held)


INTERCEPT_PENALISED = "The intercept is being penalised too. It should go free."
PER_EXAMPLE = "The penalty is counted once for every row. It is paid once, however many there are."
OVER_M = "The penalty is divided by the number of rows. That suits a mean loss, but our ℓ is a sum."


def scaled(F, F_train):
    centre, spread = F_train.mean(axis=0), F_train.std(axis=0)
    return (F - centre) / np.where(spread == 0, 1, spread)


def zeroes_constant_columns(F, F_train):
    spread = F_train.std(axis=0)
    return np.where(spread == 0, 0, (F - F_train.mean(axis=0)) / spread)


def column_by_column(F, F_train):
    result = np.zeros(F.shape)
    for j in range(F.shape[1]):
        result[:, j] = (F[:, j] - np.mean(F_train[:, j])) / (np.std(F_train[:, j]) or 1)
    return result


def spread_by_hand(F, F_train):
    centre = F_train.sum(axis=0) / len(F_train)
    spread = np.sqrt(((F_train - centre) ** 2).mean(axis=0))
    spread[spread < 1e-12] = 1
    return ((F - centre) / spread).tolist()


standardise_like = Code(
    "standardise_like",
    parts=[Part("columns that vary", varying_columns), Part("constant columns", constant_columns)],
    hints=[
        "The draft never looks at its second argument. Whose mean and spread should it use?",
        "To leave a column unscaled, divide it by 1. `np.where` chooses entry by entry.",
    ],
    mistakes=[
        Mistake(
            "own-statistics",
            "The new rows are still scaled by their own mean and spread, so a row's features "
            "depend on its company.",
            "return (F - F.mean(axis=0)) / F.std(axis=0)",
            edited(scaled, "F_train.mean", "F.mean", "F_train.std", "F.std"),
        ),
        Mistake(
            "half-mended",
            "One of the two statistics still comes from the new rows. Both belong to training.",
            "return (F - F_train.mean(axis=0)) / F.std(axis=0)",
            edited(scaled, "F_train.std", "F.std"),
            edited(scaled, "F_train.mean", "F.mean"),
        ),
        Mistake(
            "pooled",
            "The statistics come from both sets together, so the new rows leak into the model.",
            edited(
                scaled,
                "F_train.mean",
                "np.vstack([F, F_train]).mean",
                "F_train.std",
                "np.vstack([F, F_train]).std",
            ),
        ),
        Mistake(
            "whole-matrix",
            "One mean or spread serves the whole table. Each column needs its own.",
            edited(scaled, "mean(axis=0)", "mean()", "std(axis=0)", "std()"),
            edited(scaled, "std(axis=0)", "std()"),
        ),
        Mistake(
            "constant-column-not-centred",
            "A column that is constant in training may vary in the new rows. It is left "
            "unscaled, but its training mean is still subtracted.",
            zeroes_constant_columns,
            edited(zeroes_constant_columns, "== 0, 0", "== 0, F"),
        ),
        Mistake(
            "sample-deviation",
            "That standard deviation divides by m − 1. The population one divides by m.",
            edited(scaled, "std(axis=0)", "std(axis=0, ddof=1)"),
        ),
        Mistake(
            "divides-by-zero",
            "A column that is constant in training has no spread, and you divide by it.",
            "return (F - F_train.mean(axis=0)) / F_train.std(axis=0)",
        ),
        Mistake(
            "epsilon-in-spread",
            "A tiny constant avoids dividing by zero, but turns any new value in that column "
            "into a huge one. Leave such a column unscaled.",
            *(
                f"return (F - F_train.mean(axis=0)) / (F_train.std(axis=0) + 1e-{k})"
                for k in (8, 9, 10, 12)
            ),
        ),
    ],
    rtol=1e-5,
    also=[column_by_column, spread_by_hand],
)


def running_total(theta, X, y, lam):
    total = 0
    for x, label in zip(X, y, strict=True):
        total += label * x.dot(theta) - np.logaddexp(0, x.dot(theta))
    for weight in theta[1:]:
        total -= 0.5 * lam * weight * weight
    return total


penalised_log_likelihood = Code(
    "penalised_log_likelihood",
    parts=[Part("weights and strengths", weights_and_strengths)],
    hints=[
        "`log_likelihood` is imported already. Only the penalty is new.",
        "A slice that starts at 1 leaves out the intercept.",
    ],
    mistakes=[
        Mistake(id, hint, f"return log_likelihood(theta, X, y) {penalty}")
        for id, hint, penalty in (
            ("intercept-penalised", INTERCEPT_PENALISED, "- lam / 2 * theta @ theta"),
            ("penalty-per-example", PER_EXAMPLE, "- len(y) * lam / 2 * theta[1:] @ theta[1:]"),
            ("penalty-over-m", OVER_M, "- lam / (2 * len(y)) * theta[1:] @ theta[1:]"),
            (
                "half-missing",
                "The penalty is twice too large. Look at the factor in front of the sum.",
                "- lam * theta[1:] @ theta[1:]",
            ),
            (
                "penalty-added",
                "Large weights are being rewarded. A penalty is added to a loss, but we maximise.",
                "+ lam / 2 * theta[1:] @ theta[1:]",
            ),
            (
                "square-of-sum",
                "You square the sum of the weights, so opposite signs cancel. Square each first.",
                "- lam / 2 * np.sum(theta[1:]) ** 2",
            ),
            (
                "norm-not-squared",
                "That charges for the length of the weight vector. The penalty uses its square.",
                "- lam / 2 * np.linalg.norm(theta[1:])",
            ),
        )
    ],
    also=[
        running_total,
        "return log_likelihood(theta, X, y) - lam * (theta @ theta - theta[0] ** 2) / 2",
    ],
)

penalised_slope = Derivation(
    "penalised_slope",
    symbols={"g": between(0.55, 0.95), "w": between(0.3, 3), "lam": between(0.2, 4)},
    hints=[
        "Write J out first: the ℓ given above, less the penalty on the one weight w.",
        "The derivative of log g is g′ over g, and lesson 1 gives g′ in terms of g.",
    ],
    mistakes=[
        Mistake(
            "penalty-added",
            "The penalty is subtracted from ℓ, so it pulls a positive weight down.",
            "2 * (1 - g) + lam * w",
        ),
        Mistake(
            "half-kept",
            "Differentiating the square brings down a 2, which meets the half in the penalty.",
            "2 * (1 - g) - lam * w / 2",
            "2 * (1 - g) - 2 * lam * w",
        ),
        Mistake("one-row", "There are two rows, and each of them pulls on w.", "1 - g - lam * w"),
        Mistake(
            "chain-rule-half",
            "The chain rule gives two factors here: one from the logarithm, one from the sigmoid.",
            "2 / g - lam * w",
            "2 * g * (1 - g) - lam * w",
        ),
        Mistake("penalty-missing", "That is the slope of ℓ. J has a second term.", "2 * (1 - g)"),
    ],
    also=["2 / g * g * (1 - g) - sp.diff(lam * w**2 / 2, w)", "2 - 2 * g - w * lam"],
)


def zeroes_the_intercept(theta, X, y, lam):
    slope = gradient(theta, X, y)
    w = theta
    w[0] = 0
    return slope - lam * w


def zeroes_the_intercept_first(theta, X, y, lam):
    w = theta
    w[0] = 0
    return gradient(theta, X, y) - lam * w


def freezes_the_intercept(theta, X, y, lam):
    slope = gradient(theta, X, y) - lam * theta
    slope[0] = 0
    return slope


def penalty_on_a_slice(theta, X, y, lam):
    slope = X.T.dot(y - sigmoid(X.dot(theta)))
    slope[1:] -= lam * theta[1:]
    return slope


def entry_by_entry(theta, X, y, lam):
    slope = [0.0] + [-lam * weight for weight in theta[1:]]
    for x, label in zip(X, y, strict=True):
        for j in range(len(theta)):
            slope[j] += (label - sigmoid(x @ theta)) * x[j]
    return slope


penalised_gradient = Code(
    "penalised_gradient",
    parts=[Part("weights and strengths", weights_and_strengths)],
    hints=[
        "Start from the imported `gradient`. Each weight's penalty involves that weight alone.",
        "The intercept's entry is the same as without a penalty. Take care not to alter `theta`.",
    ],
    mistakes=[
        *(
            Mistake(id, hint, *(f"return gradient(theta, X, y) {pull}" for pull in pulls))
            for id, hint, *pulls in (
                ("intercept-penalised", INTERCEPT_PENALISED, "- lam * theta"),
                ("penalty-per-example", PER_EXAMPLE, "- len(y) * lam * np.r_[0, theta[1:]]"),
                ("penalty-over-m", OVER_M, "- lam / len(y) * np.r_[0, theta[1:]]"),
                (
                    "scaled-unlike-objective",
                    "The pull is out by a factor of 2, so this is not the gradient of your J. "
                    "The half cancels the 2 that the square brings down.",
                    "- lam / 2 * np.r_[0, theta[1:]]",
                    "- 2 * lam * np.r_[0, theta[1:]]",
                ),
                (
                    "penalty-added",
                    "This pushes each weight away from 0. The penalty should pull it back.",
                    "+ lam * np.r_[0, theta[1:]]",
                ),
                (
                    "pulls-summed",
                    "The pulls are added into one number. Each weight feels only its own.",
                    "- lam * np.sum(theta[1:])",
                    "- lam * np.sum(theta[1:]) * (np.arange(len(theta)) > 0)",
                ),
            )
        ),
        Mistake(
            "intercept-zeroed-in-place",
            "Setting the intercept to 0 has changed the caller's `theta`. A second name for an "
            "array is not a copy of it.",
            zeroes_the_intercept,
            zeroes_the_intercept_first,
        ),
        Mistake(
            "intercept-frozen",
            "The intercept's entry is 0, so it could never be fitted. It escapes the penalty, "
            "but still feels the data.",
            freezes_the_intercept,
        ),
    ],
    also=[penalty_on_a_slice, entry_by_entry],
)


def newton_loop(X, y, lam):
    theta, D = np.zeros(X.shape[1]), np.eye(X.shape[1])
    D[0, 0] = 0
    for _ in range(7):
        theta -= np.linalg.solve(hessian(theta, X) - lam * D, penalised_gradient(theta, X, y, lam))
    return theta


SLOPE = "penalised_gradient(theta, X, y, lam)"


def with_step_halving(X, y, lam):
    theta = np.zeros(X.shape[1])
    ridge = lam * np.diag([0] + [1] * (len(theta) - 1))
    for _ in range(100):
        step = np.linalg.inv(ridge - hessian(theta, X)) @ penalised_gradient(theta, X, y, lam)
        if np.abs(step).max() < 1e-5:
            break
        height = penalised_log_likelihood(theta, X, y, lam)
        while penalised_log_likelihood(theta + step, X, y, lam) < height:
            step /= 2
        theta += step
    return list(theta)


def reweighted_least_squares(X, y, lam):
    theta = np.zeros(X.shape[1])
    for _ in range(20):
        h = sigmoid(X @ theta)
        W = np.diag(h * (1 - h))
        A = X.T @ W @ X
        for j in range(1, len(theta)):
            A[j, j] += lam
        theta = np.linalg.lstsq(A, X.T @ (W @ X @ theta + y - h))[0]
    return theta


def by_scipy(X, y, lam):
    from scipy.optimize import minimize

    return minimize(
        lambda theta: -penalised_log_likelihood(theta, X, y, lam),
        np.zeros(X.shape[1]),
        jac=lambda theta: -penalised_gradient(theta, X, y, lam),
        tol=1e-7,
    ).x


fit_penalised = Code(
    "fit_penalised",
    parts=[Part("overlapping classes", overlapping), Part("the extremes", extremes)],
    needs=["penalised_log_likelihood", "penalised_gradient"],
    rtol=0,
    atol=1e-3,
    hints=[
        "This is lesson 5's loop with the gradient and the Hessian of J in place of those of ℓ.",
        "At each step, solve a linear system with the penalised Hessian. The penalty belongs on "
        "its diagonal alone: subtracting a plain number would change every entry.",
        "Mind the signs: H curves downwards, and the penalty adds to that. Stop when a step is "
        "tiny, and cap the number of steps at a few dozen.",
    ],
    mistakes=[
        Mistake(
            "intercept-penalised",
            INTERCEPT_PENALISED,
            edited(newton_loop, "] = 0", "] = 1", SLOPE, "gradient(theta, X, y) - lam * theta"),
        ),
        Mistake(
            "penalty-per-example",
            PER_EXAMPLE + " A mean gradient beside the full penalty has the same effect.",
            edited(newton_loop, "lam * D", "len(y) * lam * D", "y, lam)", "y, len(y) * lam)"),
        ),
        Mistake(
            "gradient-unpenalised",
            "The penalty is in the Hessian alone. That shortens the steps, but it is the "
            "gradient that decides where they end.",
            edited(newton_loop, SLOPE, "gradient(theta, X, y)", "range(7)", "range(25)"),
        ),
        Mistake(
            "one-step",
            "That is where the first Newton step lands. Keep stepping until the steps are tiny.",
            edited(newton_loop, "range(7)", "range(1)"),
        ),
        Mistake(
            "stopped-early",
            "The steps go the right way, but end too soon. Separable rows with a tiny penalty "
            "need more of them, so stop by the size of the step.",
            edited(newton_loop, "range(7)", "range(5)"),
        ),
    ],
    also=[
        edited(newton_loop, "range(7)", "range(20)"),
        with_step_halving,
        reweighted_least_squares,
        by_scipy,
    ],
)

limiting_intercept = Question(
    "limiting_intercept",
    digits=2,
    hints=[
        "A huge penalty drives every weight that it covers to 0. What is left of the score?",
        "Every row then gets one probability. Which one makes the training labels most likely, "
        "and what score gives it?",
    ],
    mistakes=[
        Mistake(
            "intercept-penalised",
            "That would be so if the penalty covered the intercept, but it does not.",
            "0",
        ),
        Mistake(
            "probability-for-score",
            "That is the probability that every row gets. The intercept is a score.",
            "0.40",
        ),
        Mistake(
            "odds-against",
            "Malignant tumours are the minority, so their log-odds are negative.",
            "0.42",
        ),
        Mistake(
            "log-of-share",
            "That is the log of a probability. A score is the log of the odds.",
            "-0.93",
        ),
    ],
    also=["np.log(67 / 102)"],
)


def from_probabilities(fit, lams, X, y, X_held, y_held):
    scores = []
    for lam in lams:
        h = predict_proba(fit(X, y, lam=lam), X_held)
        scores.append(np.log(np.where(y_held == 1, h, 1 - h)).sum())
    return scores


validation_scores = Code(
    "validation_scores",
    parts=[Part("a learner and two sets of rows", splits)],
    needs=["penalised_log_likelihood", "fit_penalised"],
    hints=[
        "For each strength there are two steps, and each uses a different set of rows.",
        "Call the learner that you are given, then score its weights with plain `log_likelihood`.",
    ],
    mistakes=[
        Mistake(id, hint, f"return [{score} for lam in lams]")
        for id, hint, score in (
            (
                "scored-on-training",
                "These are the scores of the training rows, which always favour the weakest "
                "penalty.",
                "log_likelihood(fit(X, y, lam), X, y)",
            ),
            (
                "fitted-on-validation",
                "The learner is fitted to the held rows, so they are no longer new to it.",
                "log_likelihood(fit(X_held, y_held, lam), X_held, y_held)",
            ),
            (
                "fitted-on-both",
                "The learner sees both sets. The held rows must stay out of the fit.",
                "log_likelihood(fit(np.r_[X, X_held], np.r_[y, y_held], lam), X_held, y_held)",
            ),
            (
                "penalty-in-score",
                "The score includes the penalty, so each strength is measured by its own ruler.",
                "penalised_log_likelihood(fit(X, y, lam), X_held, y_held, lam)",
            ),
            (
                "mean-for-sum",
                "These are scores per row. The log-likelihood is a sum.",
                "log_likelihood(fit(X, y, lam), X_held, y_held) / len(y_held)",
            ),
            (
                "learner-ignored",
                "You call your own learner by name. Use the one that is passed in.",
                "log_likelihood(fit_penalised(X, y, lam), X_held, y_held)",
            ),
        )
    ],
    also=[
        from_probabilities,
        "return [penalised_log_likelihood(fit(X, y, lam), X_held, y_held, 0) for lam in lams]",
    ],
)


def counted(y, p, threshold):
    def share(part, rest):
        return part / (part + rest) if part + rest else 1

    flagged = p >= threshold
    tp, fp = np.sum(flagged & (y == 1)), np.sum(flagged & (y == 0))
    fn = np.sum(~flagged & (y == 1))
    return share(tp, fp), share(tp, fn)


BOTH_SHARES = "share(tp, fp), share(tp, fn)"


def counted_in_a_loop(y, p, threshold):
    hits = flagged = positives = 0
    for label, probability in zip(y, p, strict=True):
        positives += label
        if probability >= threshold:
            flagged += 1
            hits += label
    return np.array([hits / flagged if flagged else 1, hits / positives if positives else 1])


precision_recall = Code(
    "precision_recall",
    parts=[Part("ordinary counts", flags, 3), Part("empty shares", empty_shares)],
    hints=[
        "Make two boolean arrays: which rows are flagged, and which have label 1.",
        "Both shares have the true positives on top. Look at each denominator before you divide.",
    ],
    mistakes=[
        Mistake(
            "swapped",
            "The two are the other way round. Precision is a share of the flagged rows, and "
            "comes first.",
            edited(counted, BOTH_SHARES, "share(tp, fn), share(tp, fp)"),
        ),
        Mistake(
            "tie-not-flagged",
            "A probability equal to the threshold is flagged too.",
            edited(counted, ">=", ">"),
        ),
        Mistake(
            "threshold-ignored",
            "You flag from 0.5 upwards, whatever threshold is given.",
            edited(counted, "threshold", "0.5"),
        ),
        Mistake(
            "accuracy-for-precision",
            "Your first number is the accuracy. Rows that are not flagged have no part in "
            "precision.",
            edited(counted, "share(tp, fp)", "np.mean(flagged == y)"),
        ),
        Mistake(
            "recall-over-all-rows",
            "Recall is a share of the rows with label 1, not of all the rows.",
            edited(counted, "share(tp, fn)", "tp / len(y)"),
        ),
        Mistake(
            "empty-share",
            "When a denominator is 0 there was no chance to go wrong, and we count the share as 1.",
            edited(counted, "else 1", "else np.nan"),
            edited(counted, "else 1", "else 0"),
        ),
        Mistake(
            "both-shares-excused",
            "One empty denominator sets both of your shares to 1. The other share can still be "
            "worked out, and may be 0.",
            edited(counted, BOTH_SHARES, f"({BOTH_SHARES}) if tp + fp and tp + fn else (1, 1)"),
        ),
    ],
    also=[edited(counted, BOTH_SHARES, f"[{BOTH_SHARES}]"), counted_in_a_loop],
)

cost_threshold = Derivation(
    "cost_threshold",
    symbols={"a": between(0.5, 3), "b": between(4, 12)},
    hints=[
        "Not flagging costs something only if the tumour is malignant. How likely is that?",
        "Set the two expected costs equal, and bring the terms with p to one side.",
    ],
    mistakes=[
        Mistake(
            "costs-swapped",
            "This rises as misses get dearer. Dear misses should make us flag sooner.",
            "b / (a + b)",
        ),
        Mistake(
            "odds-for-probability",
            "That is a ratio of costs, and can exceed 1. Equal costs should give one half.",
            "a / b",
            "b / a",
        ),
        Mistake(
            "sign-when-collecting",
            "This blows up for equal costs. A term changes sign when it crosses the equals sign.",
            "a / (b - a)",
            "a / (a - b)",
        ),
    ],
    also=["1 / (1 + b / a)", "1 - b / (b + a)"],
)


def pairs_won(y, scores):
    ones, zeros = scores[y == 1][:, None], scores[y == 0]
    wins = (ones > zeros) + 0.5 * (ones == zeros)
    return np.mean(wins)


def in_sorted_order(y, scores):
    z = y[np.argsort(-scores, kind="stable")]
    return np.cumsum(z)[z == 0].mean() / z.sum()


def pair_by_pair(y, scores):
    wins = pairs = 0
    for i in range(len(y)):
        for j in range(len(y)):
            if y[i] == 1 and y[j] == 0:
                pairs += 1
                wins += 1 if scores[i] > scores[j] else 0.5 if scores[i] == scores[j] else 0
    return wins / pairs


def by_trapezoids(y, scores):
    thresholds = [np.inf, *np.unique(scores)[::-1]]
    up = [precision_recall(y, scores, t)[1] for t in thresholds]
    return np.trapezoid(up, [np.mean(scores[y == 0] >= t) for t in thresholds])


def by_ranks(y, scores):
    from scipy.stats import rankdata

    P = y.sum()
    return (rankdata(scores) @ y - P * (P + 1) / 2) / (P * (len(y) - P))


auc = Code(
    "auc",
    parts=[Part("distinct scores", distinct_scores), Part("ties", tied_scores)],
    needs=["precision_recall"],
    hints=[
        "Split the scores by label, then compare every positive with every negative.",
        "Two loops will do. So will a column of positives set against a row of negatives. "
        "Sorting is riskier, because it puts tied rows in an arbitrary order.",
    ],
    mistakes=[
        Mistake(
            "classes-swapped",
            "That is the area above the curve. Count the pairs that the positive row wins.",
            edited(pairs_won, ">", "<"),
        ),
        Mistake(
            "ties-lost",
            "A tied pair earns nothing from you. It should count as half.",
            edited(pairs_won, "0.5", "0"),
        ),
        Mistake(
            "ties-won",
            "A tied pair earns a whole win, so a constant score would look perfect.",
            edited(pairs_won, "0.5", "1"),
        ),
        Mistake(
            "ties-by-position",
            "Sorting puts tied rows in some order, and your area depends on it. Rows with "
            "equal scores have to be taken together.",
            in_sorted_order,
            edited(in_sorted_order, "-scores", "scores", ")]", ")[::-1]]"),
        ),
        Mistake(
            "wrong-number-of-pairs",
            "Look at what the wins are divided by: the number of pairs. Each has one row from "
            "each class.",
            *(
                edited(pairs_won, "np.mean(wins)", f"np.sum(wins) / {pairs}")
                for pairs in ("1", "len(y)", "len(y) ** 2", "(len(y) * (len(y) - 1) / 2)")
            ),
        ),
        Mistake(
            "one-threshold",
            "That is the accuracy at one threshold. The area depends on the order alone.",
            "return np.mean((scores >= 0.5) == y)",
        ),
    ],
    also=[pair_by_pair, by_trapezoids, by_ranks],
)

fourth_score = Derivation(
    "fourth_score",
    symbols={"z00": between(-4, -0.5), "z01": between(0.5, 4), "z10": between(0.5, 4)},
    hints=[
        "Write each of the four scores in terms of the three weights.",
        "The row with both switches off gives the intercept. Each other known row gives a slope.",
    ],
    mistakes=[
        Mistake(
            "intercept-twice",
            "Each of those two scores includes the intercept, so it is counted twice.",
            "z01 + z10",
        ),
        Mistake(
            "scores-for-weights",
            "A score with one switch on is not that switch's weight: it holds the intercept too.",
            "z00 + z01 + z10",
        ),
        Mistake(
            "intercept-lost",
            "That is the sum of the two slopes. The fourth score has an intercept as well.",
            "z01 + z10 - 2 * z00",
        ),
    ],
    also=["z00 + (z10 - z00) + (z01 - z00)"],
)


def one_switch_above_the_other(off, on):
    k = 40 / (on - off)
    return [[-20, k, -k], [-20, -k, k], [-10, 20, 20]]


def rescaled_gates(off, on):
    W = np.array([[-10.0, 20, 20], [30, -20, -20], [-30, 20, 20]])
    for row in W[:2]:
        row[1:] /= on - off
        row[0] -= off * row[1:].sum()
    return W


def fitted_gates(off, on):
    bits = add_bias(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))
    gates = np.array([[0, 1, 1, 1], [0, 0, 0, 1]])
    W = np.array([fit_penalised(bits, y, 0.001) for y in gates])
    output = fit_penalised(add_bias(hidden_layer(W, bits)), np.array([0, 1, 1, 0]), 0.001)
    slopes = W[:, 1:] / (on - off)
    return np.vstack([np.column_stack([W[:, 0] - off * slopes.sum(axis=1), slopes]), output])


xor_weights = Code(
    "xor_weights",
    parts=[Part("pairs of voltages", voltages)],
    needs=["fit_penalised"],
    atol=0,
    measure=given(worst_corner),
    measure_name="lowest probability for a right label",
    hints=[
        "Exactly one switch is on when at least one is on, but not both. A line can decide each "
        "of those two questions.",
        "The sum of the voltages takes three values. Put each hidden unit's boundary midway "
        "between two of them.",
        "Multiplying a row by a large number keeps its boundary and makes it surer. The closer "
        "the voltages, the larger it must be.",
    ],
    mistakes=[
        Mistake(
            "voltages-ignored",
            "These weights suit switches that read 0 or 1. The hidden units' boundaries have to "
            "move with the voltages.",
            *(
                f"return np.array({rows}) * {scale}"
                for rows in (
                    [[-1, 2, 2], [-3, 2, 2], [-1, 2, -2]],
                    [[-1, 2, 2], [3, -2, -2], [-3, 2, 2]],
                )
                for scale in (5, 10)
            ),
        ),
        Mistake(
            "trained-from-zero",
            "Every weight is 0. On XOR the gradient vanishes there, so training never starts. "
            "The two hidden units have to differ.",
            "return np.zeros((3, 3))",
        ),
    ],
    also=[one_switch_above_the_other, rescaled_gates, fitted_gates],
)


def divides_by_no_spread(pixels, y, new_pixels):
    centre, spread = pixels.mean(axis=0), pixels.std(axis=0)
    X, X_new = (add_bias((F - centre) / spread) for F in (pixels, new_pixels))
    return predict_one_vs_rest(softmax_gradient(np.zeros((65, 10)), X, y), X_new)


def by_softmax(pixels, y, new_pixels):
    X, X_new = (add_bias((F - pixels.mean(axis=0)) / 16) for F in (pixels, new_pixels))
    Theta = np.zeros((65, 10))
    for _ in range(80):
        slope = softmax_gradient(Theta, X, y)
        slope[1:] -= 0.1 * Theta[1:]
        Theta += 4 / len(y) * slope
    return softmax(X_new @ Theta).argmax(axis=1).tolist()


def by_one_vs_rest(pixels, y, new_pixels):
    X, X_new = (add_bias(standardise_like(F, pixels)) for F in (pixels, new_pixels))
    scores = [X_new @ fit_penalised(X, (y == k).astype(int), 3) for k in range(10)]
    return np.argmax(scores, axis=0).astype(float)


classify_digits = Code(
    "classify_digits",
    parts=[Part("new digits", shipped_digits, hidden=unseen_digits)],
    needs=["standardise_like", "fit_penalised", "validation_scores"],
    atol=0,
    measure=ACCURACY,
    measure_name="accuracy",
    hints=[
        "Lesson 6 turns any binary learner into a multiclass one, and you have just written a "
        "learner that copes with separable data.",
        "Those reductions call a learner with two arguments, so wrap yours in a function that "
        "fixes the strength. Prepare both sets of pixels in the same way.",
        "The best strength depends on the scale: raw pixels need a much larger one than pixels "
        "between 0 and 1. Try powers of ten.",
        "One-vs-one by summed scores seldom clears the bar here: a digit's total is swayed by "
        "models that never saw the true one. Try one-vs-rest or softmax.",
    ],
    mistakes=[
        Mistake(
            "nan-scores",
            "Every digit is read as 0, which is what argmax makes of scores that are all nan or "
            "all equal. Some pixels are always blank: do you divide by their spread?",
            divides_by_no_spread,
        ),
        Mistake(
            "no-penalty",
            "The Hessian is singular. A pixel that is always blank says nothing about its "
            "weight, so only a penalty can settle it. A very weak one lets Newton's method "
            "overshoot, with the same result.",
            "return newton_step(np.zeros(65), add_bias(pixels), y == 0)",
            says="Singular matrix",
        ),
        Mistake(
            "strength-not-fixed",
            "Your learner was called without a strength. The reductions pass it only rows and "
            "labels, so wrap it in a function of those two.",
            "return fit_one_vs_rest(fit_penalised, add_bias(pixels), y, 10)",
            says="required positional argument: 'lam'",
        ),
        Mistake(
            "training-rows-read",
            "These are the digits of the training rows. It is the new rows that need reading.",
            "return y",
        ),
    ],
    also=[by_softmax, by_one_vs_rest],
)
