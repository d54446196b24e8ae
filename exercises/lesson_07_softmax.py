"""Lesson 07: softmax, its log-likelihood, its gradient and its fit."""

from collections.abc import Iterator

import numpy as np

from grader.exercises.declare import (
    IN_NOTEBOOK,
    Cases,
    Code,
    Derivation,
    Mistake,
    Part,
    Question,
    Rng,
    Spelling,
    between,
    call,
    design_matrix,
    edited,
    labels,
    numbers,
    one_of,
)

sigmoid = IN_NOTEBOOK

Problem = tuple[np.ndarray, np.ndarray, np.ndarray]


IN_THE_TAILS = (
    "For scores in the hundreds the exponentials overflow or vanish. A clip, a small constant or "
    "a patch for nan hides that and gives wrong values. Shifting each row by its own largest "
    "score changes nothing, and keeps them in range."
)


def spread(rng: Rng, classes: int, gap: int) -> np.ndarray:
    """Whole numbers in random order, no two of them closer than `gap`."""
    return rng.permutation(np.cumsum(rng.integers(gap, 2 * gap, classes)))


def scores(rng: Rng) -> Cases:
    yield call(numbers(rng, 2, 3))
    yield call(numbers(rng, 1, 4))
    yield call(numbers(rng, 5, 2, high=4))
    yield call(np.array([spread(rng, 4, 1) - 2, spread(rng, 4, 2) - 6, rng.integers(0, 3, 4)]))
    yield call(numbers(rng, 2, 1) * np.array([[1, 1, -1], [1, 1, 1]]))


def extreme_scores(rng: Rng) -> Cases:
    level = rng.integers(1000, 3000)
    yield call(numbers(rng, 1, 3) + level)
    yield call(numbers(rng, 1, 3) - level)
    yield call(numbers(rng, 3, 4) + np.array([[level], [0], [-level]]))
    yield call(np.array([spread(rng, 3, 1500), -spread(rng, 3, 1500)], dtype=float))


def labellings(rng: Rng) -> Cases:
    yield call(labels(rng, 4, 3), 3)
    yield call(labels(rng, 7, 2), 2)
    yield call(labels(rng, 6, 3), 5)
    yield call(rng.permutation([0, 2, 2, 3, 5]), 6)
    yield call(rng.integers(1, 8, 1), 9)


def problems(rng: Rng) -> Iterator[Problem]:
    """Weights, inputs and labels. The later ones lack a class, have one row, or hold integers."""
    yield numbers(rng, 2, 3), design_matrix(rng, 4, 2), labels(rng, 4, 3)
    yield numbers(rng, 3, 2), design_matrix(rng, 5, 3), labels(rng, 5, 2)
    yield numbers(rng, 3, 4), design_matrix(rng, 6, 3), labels(rng, 6, 3)
    yield numbers(rng, 2, 4), design_matrix(rng, 1, 2), rng.integers(1, 3, 1)
    whole = np.column_stack([np.ones(5, dtype=int), rng.permutation([-2, -1, 1, 2, 3])])
    yield numbers(rng, 2, 4, high=1), whole, rng.permutation([0, 0, 2, 3, 3])


def models(rng: Rng) -> Cases:
    return (call(*problem) for problem in problems(rng))


def extreme_models(rng: Rng) -> Cases:
    Theta = np.array([numbers(rng, 3), spread(rng, 3, 1000)])
    # The class with the steepest slope is all but impossible wherever the input is negative.
    steepest = Theta[1].argmax()
    yield call(Theta, np.array([[1.0, -1.0]]), np.array([steepest]))
    X = np.column_stack([np.ones(4), numbers(rng, 4, low=1)])
    yield call(Theta, X, np.full(4, steepest))
    high = numbers(rng, 2, 4) + np.array([[rng.integers(1000, 3000)], [0]])
    yield call(high, design_matrix(rng, 3, 2), labels(rng, 3, 4))


def climbs(rng: Rng) -> Cases:
    for (Theta, X, y), steps in zip(problems(rng), (1, 2, 12, 3, 5), strict=True):
        yield call(X, y, Theta.shape[1], round(rng.uniform(0.03, 0.12), 3), steps)
    yield call(design_matrix(rng, 4, 2), labels(rng, 4, 3), 3, 0.1, 0)


def references(rng: Rng) -> Cases:
    yield call(numbers(rng, 2, 3), 0)
    yield call(numbers(rng, 3, 5), int(rng.integers(1, 3)))
    yield call(numbers(rng, 4, 2), 1)
    yield call(numbers(rng, 1, 4), 0)


SCORE = between(-2, 2)
SCORE_PARTS = (
    Part("ordinary scores", scores),
    Part("the tails", extreme_scores, hint=IN_THE_TAILS),
)
SHIFTED = "S = Z - Z.max(axis=1, keepdims=True)\n"
ROWS = "np.arange(len(y))"
BROADCAST = "could not be broadcast"

p_from_scores = Derivation(
    "p_from_scores",
    symbols={"a": SCORE, "b": SCORE},
    hints=[
        "Undo each logarithm, to write p₁ and p₂ as multiples of p₀.",
        "Put those multiples into the sum that equals 1 and solve for p₀. Then go back to p₂.",
    ],
    mistakes=[
        Mistake(
            "separate-sigmoid",
            "That is the chance of class 2 if class 1 is ruled out. All three classes share the "
            "total, so both scores must appear.",
            "1 / (1 + sp.exp(-b))",
        ),
        Mistake(
            "reference-left-out",
            "Class 0 has no share of your total. Its odds against itself are even, not zero.",
            "sp.exp(b) / (sp.exp(a) + sp.exp(b))",
        ),
        Mistake(
            "other-class",
            "That is the probability of another of the three classes. Which score is class 2's?",
            "1 / (1 + sp.exp(a) + sp.exp(b))",
            "sp.exp(a) / (1 + sp.exp(a) + sp.exp(b))",
        ),
        Mistake(
            "scores-taken-for-odds",
            "The scores are logarithms of odds, and may be negative. Undo the logarithms first.",
            "b / (1 + a + b)",
        ),
    ],
    also=["1 / (1 + sp.exp(-b) + sp.exp(a - b))"],
)

binary_score = Derivation(
    "binary_score",
    symbols={"z0": SCORE, "z1": SCORE},
    hints=[
        "The sigmoid has a 1 on top. Divide the top and the bottom by whatever makes that so.",
        "Compare the exponent that is left with the one in the sigmoid, which has a minus sign.",
    ],
    mistakes=[
        Mistake(
            "sign-reversed",
            "Raising class 1's score must raise its probability. Mind the minus inside g.",
            "z0 - z1",
        ),
        Mistake(
            "exponents-divided",
            "Dividing one exponential by another subtracts the exponents.",
            "z1 / z0",
            "z0 / z1",
            "-z0 / z1",
        ),
        Mistake(
            "probability-not-score",
            "That is the probability itself. The question asks for what goes inside the sigmoid.",
            "1 / (1 + sp.exp(z0 - z1))",
        ),
        Mistake("rival-ignored", "That holds only when the other class scores 0.", "z1"),
    ],
    also=["sp.log(sp.exp(z1) / sp.exp(z0))"],
)

doubled_and_raised = Question(
    "doubled_and_raised",
    digits=2,
    hints=[
        "You do not need the scores. Their exponentials are in the ratio 2 : 3 : 5.",
        "What does doubling an exponent do to a power? And adding 100? Then share out again.",
    ],
    mistakes=[
        Mistake(
            "doubling-cancels",
            "Only one of the two changes cancels. Doubling the scores widens their gaps.",
            "0.5",
        ),
        Mistake(
            "not-shared-out",
            "You have the right power, but the three new values no longer add up to 1.",
            "0.25",
        ),
        Mistake(
            "shift-evens-out",
            "Scores near 100 look alike, but softmax depends on their gaps, not on their ratios.",
            "0.33",
        ),
        Mistake(
            "probability-doubled",
            "It is the scores that are doubled. The other two classes still get a share.",
            "1",
        ),
    ],
    also=["25 / 38", "'0.658'"],
)


def shares(Z):
    E = np.exp(Z - Z.max(axis=1, keepdims=True))
    return E / E.sum(axis=1, keepdims=True)


def log_shares(Z):
    S = Z - Z.max(axis=1, keepdims=True)
    return S - np.log(np.exp(S).sum(axis=1, keepdims=True))


def normalising_mistakes(right: Spelling) -> list[Mistake]:
    """What can go wrong with the shift and the sum, in softmax and in its logarithm alike."""
    shift, total = "Z.max(axis=1, keepdims=True)", "sum(axis=1, keepdims=True)"
    return [
        Mistake(
            "whole-matrix",
            "The whole matrix shares one total. Each row is a separate example, with a total of "
            "its own.",
            edited(right, total, "sum()"),
            edited(right, shift, "0", total, "sum()"),
            edited(right, shift, "Z.max()", total, "sum()"),
        ),
        Mistake(
            "wrong-axis",
            "You have worked down the columns, across examples. The classes that compete lie "
            "along a row.",
            edited(right, total, "sum(axis=0)"),
            edited(right, shift, "0", total, "sum(axis=0)"),
            edited(right, shift, "Z.max(axis=0)", total, "sum(axis=0)"),
            edited(right, shift, "Z.max(axis=0)"),
        ),
        Mistake(
            "dimension-lost",
            "A sum or maximum of each row has shape (m,), which NumPy lines up with the columns. "
            "It has to stay a column, of shape (m, 1).",
            edited(right, total, "sum(axis=1)"),
            says=BROADCAST,
        ),
        Mistake(
            "no-shift",
            "The exponentials overflow, or all vanish. Shift each row first, which leaves its "
            "probabilities as they were.",
            edited(right, shift, "0"),
        ),
        Mistake(
            "one-global-shift",
            "One shift for the whole matrix suits only the highest row. In a much lower row "
            "every exponential vanishes, so each row needs its own.",
            edited(right, shift, "Z.max()"),
        ),
        Mistake(
            "shift-too-small",
            "Your shift leaves some scores far above 0, and those still overflow. After it, "
            "none should be positive.",
            edited(right, "max", "mean"),
            edited(right, "max", "min"),
        ),
    ]


def shares_in_lists(Z):
    import math

    rows = []
    for z in Z:
        powers = [math.exp(score - max(z)) for score in z]
        rows.append([power / sum(powers) for power in powers])
    return rows


softmax = Code(
    "softmax",
    parts=SCORE_PARTS,
    hints=[
        "There are three steps, each row by row: shift, exponentiate, divide by the total.",
        "NumPy's reductions take an `axis`, and `keepdims` keeps the result as a column.",
    ],
    mistakes=[
        *normalising_mistakes(shares),
        Mistake(
            "exponential-missing",
            "Scores can be negative, so they cannot be shared out as they are. Make them "
            "positive first.",
            "return Z / Z.sum(axis=1, keepdims=True)",
        ),
        Mistake(
            "not-normalised",
            "The entries are positive, but the rows do not add up to 1 yet.",
            SHIFTED + "return np.exp(S)",
            "return np.exp(Z)",
        ),
        Mistake(
            "separate-sigmoids",
            "Each score has been squashed on its own, as in one-vs-rest. Softmax shares out the "
            "exponentials of the scores.",
            "return 1 / (1 + np.exp(-Z))",
            "G = 1 / (1 + np.exp(-Z))\nreturn G / G.sum(axis=1, keepdims=True)",
        ),
        Mistake(
            "shift-on-one-side",
            "The shift cancels only if both the top and the bottom of the fraction have it.",
            SHIFTED + "return np.exp(S) / np.exp(Z).sum(axis=1, keepdims=True)",
        ),
    ],
    also=[
        "from scipy import special\nreturn special.softmax(Z, axis=1)",
        "return np.exp(Z - np.logaddexp.reduce(Z, axis=1)[:, None])",
        "E = np.exp(Z.T - np.max(Z, axis=1))\nreturn (E / sum(E)).T",
        "return 1 / np.exp(Z[:, None, :] - Z[:, :, None]).sum(axis=2)",
        shares_in_lists,
    ],
)


def logs_row_by_row(Z):
    result = np.zeros(Z.shape)
    for i, z in enumerate(Z):
        result[i] = z - (max(z) + np.log(sum(np.exp(z - max(z)))))
    return result


log_softmax = Code(
    "log_softmax",
    parts=SCORE_PARTS,
    needs=["softmax"],
    hints=[
        "A log-probability is the score minus the log-sum-exp of its row.",
        "Shift each row as you did for softmax. Its sum of exponentials is then at least 1, "
        "so the logarithm is safe.",
    ],
    mistakes=[
        *normalising_mistakes(log_shares),
        Mistake(
            "log-of-saturated",
            "A very small probability is rounded to 0 before the logarithm sees it. Work with "
            "the scores, and never form the probability.",
            "return np.log(softmax(Z))",
        ),
        Mistake(
            "epsilon-in-log",
            "A small constant inside the logarithm puts a floor under the result. The true value "
            "keeps falling with the score.",
            *(f"return np.log(softmax(Z) + 1e-{k})" for k in (12, 15, 16)),
            *(f"return np.log(np.maximum(softmax(Z), 1e-{k}))" for k in (10, 12, 15)),
        ),
        Mistake(
            "shift-not-restored",
            "Each row is out by its largest score. What was taken out of the sum has to be put "
            "back, or taken from the score as well.",
            SHIFTED + "return Z - np.log(np.exp(S).sum(axis=1, keepdims=True))",
        ),
        Mistake(
            "log-sum-exp-only",
            "That is L, one number for each row. Each class's log-probability compares its own "
            "score with L.",
            "return np.logaddexp.reduce(Z, axis=1, keepdims=True)",
            "return np.logaddexp.reduce(Z, axis=1)",
        ),
        Mistake(
            "log-of-sum-missing",
            "The logarithm of a fraction is a difference of two logarithms. The denominator has "
            "lost its own.",
            SHIFTED + "return S - np.exp(S).sum(axis=1, keepdims=True)",
        ),
    ],
    also=[
        "from scipy.special import logsumexp\nreturn Z - logsumexp(Z, axis=1, keepdims=True)",
        "return Z - np.logaddexp.reduce(Z, axis=1)[:, None]",
        SHIFTED + "return S + np.log(softmax(Z).max(axis=1, keepdims=True))",
        logs_row_by_row,
    ],
)


def ones_set_in_zeros(y, K):
    Y = np.zeros((len(y), K))
    Y[np.arange(len(y)), y] = 1
    return Y


one_hot = Code(
    "one_hot",
    parts=[Part("labels", labellings)],
    hints=[
        "Entry (i, k) answers one question: is example i in class k?",
        "Start from zeros and set one entry in each row, or compare a column of labels with a "
        "row of class numbers.",
    ],
    mistakes=[
        Mistake(
            "classes-from-labels",
            "The number of columns comes from the labels that happen to be there. A class with "
            "no examples still needs its column.",
            "return np.eye(y.max() + 1)[y]",
            "return y[:, None] == np.unique(y)",
        ),
        Mistake(
            "labels-off-by-one",
            "Each 1 is a column out of place. Our classes are numbered from 0.",
            "return np.eye(K)[y - 1]",
            "return y[:, None] == np.arange(1, K + 1)",
        ),
        Mistake(
            "whole-columns-set",
            "A slice sets those columns in every row. Each row has to be paired with its own "
            "label.",
            edited(ones_set_in_zeros, "np.arange(len(y))", ":"),
        ),
    ],
    also=[
        "return y[:, None] == np.arange(K)",
        ones_set_in_zeros,
        "return [[int(label == k) for k in range(K)] for label in y]",
    ],
)


def log_of_probabilities(Theta, X, y):
    Y, P = one_hot(y, Theta.shape[1]), softmax(X @ Theta)
    return np.sum(Y * np.log(P))


def running_total(Theta, X, y):
    total = 0
    for x, label in zip(X, y, strict=True):
        z = x @ Theta
        total += z[label] - max(z) - np.log(np.exp(z - max(z)).sum())
    return float(total)


softmax_log_likelihood = Code(
    "softmax_log_likelihood",
    parts=[Part("ordinary scores", models), Part("the tails", extreme_models, hint=IN_THE_TAILS)],
    needs=["softmax", "log_softmax", "one_hot"],
    hints=[
        "Turn the scores into log-probabilities, keep one from each row, and add those up.",
        "The one-hot matrix can do the picking. The shape of the weights tells you K.",
    ],
    mistakes=[
        Mistake(
            "sign-reversed",
            "That is the loss. A log-likelihood is a sum of logs of probabilities, so it is "
            "never positive.",
            f"return -log_softmax(X @ Theta)[{ROWS}, y].sum()",
            f"return -log_softmax(X @ Theta)[{ROWS}, y].mean()",
        ),
        Mistake(
            "mean-for-sum",
            "That is an average. In this course the log-likelihood is a sum over the examples.",
            f"return log_softmax(X @ Theta)[{ROWS}, y].mean()",
            "return np.mean(one_hot(y, Theta.shape[1]) * log_softmax(X @ Theta))",
        ),
        Mistake(
            "all-classes-counted",
            "Every class is counted for every example. Only the class that was observed enters "
            "the likelihood.",
            "return log_softmax(X @ Theta).sum()",
        ),
        Mistake(
            "rows-not-paired",
            "Every example has been paired with every label, in an (m, m) table. Each row "
            "should meet only its own label.",
            "return log_softmax(X @ Theta)[:, y].sum()",
        ),
        Mistake(
            "labels-off-by-one",
            "You have picked the column before the right one. Our classes are numbered from 0.",
            f"return log_softmax(X @ Theta)[{ROWS}, y - 1].sum()",
        ),
        Mistake(
            "applied-twice",
            "Softmax has been applied twice. Its logarithmic version takes scores, not "
            "probabilities.",
            f"return log_softmax(softmax(X @ Theta))[{ROWS}, y].sum()",
        ),
        Mistake(
            "softmax-never-applied",
            "These are the raw scores of the true classes. They have not been set against their "
            "rivals yet.",
            f"return (X @ Theta)[{ROWS}, y].sum()",
        ),
        Mistake(
            "log-missing",
            "You have combined the probabilities themselves. It is their logarithms that add up.",
            f"return softmax(X @ Theta)[{ROWS}, y].sum()",
            f"return softmax(X @ Theta)[{ROWS}, y].prod()",
        ),
        Mistake(
            "binary-terms-added",
            "The other classes need no term for not happening: the true class's probability has "
            "already taken them into account.",
            edited(log_of_probabilities, "np.log(P)", "np.log(P) + (1 - Y) * np.log(1 - P)"),
        ),
        Mistake(
            "log-of-saturated",
            "A probability was rounded to 0 before its logarithm was taken. You have a function "
            "that goes straight from scores to log-probabilities.",
            f"return np.log(softmax(X @ Theta)[{ROWS}, y]).sum()",
            log_of_probabilities,
        ),
        Mistake(
            "epsilon-in-log",
            "A small constant inside the logarithm caps the cost of a confident error. The true "
            "cost has no cap.",
            *(edited(log_of_probabilities, "log(P)", f"log(P + 1e-{k})") for k in (12, 15)),
        ),
        Mistake(
            "classes-from-labels",
            "The shapes clash, as they do when K is read from labels that lack a class. The "
            "weights always have one column for each class.",
            "return np.sum(one_hot(y, y.max() + 1) * log_softmax(X @ Theta))",
            says=BROADCAST,
        ),
    ],
    also=[
        f"return log_softmax(X @ Theta)[{ROWS}, y].sum()",
        "return np.einsum('ik,ik', one_hot(y, len(Theta.T)), log_softmax(X.dot(Theta)))",
        running_total,
    ],
)

TOTAL = "(sp.exp(z0) + sp.exp(z1) + sp.exp(z2))"

log_sum_slope = Derivation(
    "log_sum_slope",
    symbols={"z0": SCORE, "z1": SCORE, "z2": SCORE},
    hints=[
        "Use the chain rule. The outer function is the logarithm, and the inner one is the sum.",
        "Only one term of the sum changes when z₁ does.",
    ],
    mistakes=[
        Mistake(
            "inner-derivative-missing",
            "That is the derivative of the logarithm alone. Multiply by that of the sum inside.",
            f"1 / {TOTAL}",
        ),
        Mistake(
            "log-ignored",
            "That is the derivative of the sum. The logarithm round it gives a factor too.",
            "sp.exp(z1)",
        ),
        Mistake(
            "log-split",
            "The log of a sum is not a sum of logs, and the other two scores are held still.",
            "1",
        ),
        Mistake(
            "other-score",
            "That is the slope along another score. The question asks for z₁.",
            f"sp.exp(z0) / {TOTAL}",
            f"sp.exp(z2) / {TOTAL}",
        ),
    ],
    also=[f"sp.diff(sp.log{TOTAL}, z1)", "1 / (1 + sp.exp(z0 - z1) + sp.exp(z2 - z1))"],
)

weight_slope = Derivation(
    "weight_slope",
    symbols={"t": one_of(0, 1), "p": between(0.05, 0.95), "x": between(1.2, 4)},
    hints=[
        "First differentiate with respect to the score of class k. There are two terms, and "
        "you have just done the second.",
        "The first term changes with that score only if k is the true class. Then use the chain "
        "rule to go from the score to the weight.",
    ],
    mistakes=[
        Mistake(
            "true-class-only",
            "This is 0 for a wrong class. But every score is in the log-sum-exp, so the wrong "
            "classes have slopes too.",
            "t * (1 - p) * x",
        ),
        Mistake(
            "always-true-class",
            "That is right when k is the true class. Use `t` to cover the other classes as well.",
            "(1 - p) * x",
        ),
        Mistake(
            "sign-reversed",
            "That is the slope of the loss. Raising the true class's score should raise ℓ.",
            "(p - t) * x",
        ),
        Mistake(
            "input-missing",
            "That is the slope along the score. How fast does the score move with the weight?",
            "t - p",
        ),
        Mistake(
            "input-on-one-term",
            "Both terms reach the weight through the score, so both get the chain rule's factor.",
            "t - p * x",
            "t * x - p",
        ),
    ],
    also=[
        "t * (1 - p) * x - (1 - t) * p * x",
        "sp.Piecewise(((1 - p) * x, sp.Eq(t, 1)), (-p * x, True))",
    ],
)


def from_residuals(Theta, X, y):
    Y, P = one_hot(y, Theta.shape[1]), softmax(X @ Theta)
    return X.T @ (Y - P)


def without_one_hot(Theta, X, y):
    R = -np.exp(log_softmax(X @ Theta))
    R[np.arange(len(y)), y] += 1
    return X.T.dot(R)


def entry_by_entry(Theta, X, y):
    P = softmax(X @ Theta)
    G = np.zeros_like(Theta)
    for i in range(len(X)):
        for j in range(X.shape[1]):
            for k in range(Theta.shape[1]):
                G[j, k] += ((y[i] == k) - P[i, k]) * X[i, j]
    return G


softmax_gradient = Code(
    "softmax_gradient",
    parts=[Part("models", models)],
    needs=["softmax", "log_softmax", "one_hot"],
    hints=[
        "Build two (m, K) matrices: what was observed, and what the model predicts.",
        "One matrix product can multiply by the inputs and sum over the examples. Let the "
        "shapes guide you: (n, m) times (m, K).",
    ],
    mistakes=[
        Mistake(
            "true-class-only",
            "Each example moves only its true class's column. It should also push down every "
            "class that took some of the probability.",
            edited(from_residuals, "Y - P", "Y * (1 - P)"),
        ),
        Mistake(
            "sign-reversed",
            "This points downhill, as the gradient of a loss does. We are climbing ℓ.",
            edited(from_residuals, "Y - P", "P - Y"),
            edited(from_residuals, "(Y - P)", "(P - Y) / len(y)"),
        ),
        Mistake(
            "mean-for-sum",
            "That is an average over the examples. ℓ is a sum, and so is its gradient.",
            edited(from_residuals, "(Y - P)", "(Y - P) / len(y)"),
        ),
        Mistake(
            "labels-not-encoded",
            "The class numbers have been broadcast across the columns as if they were amounts. "
            "Each class needs its own 0 or 1.",
            "return X.T @ (y[:, None] - softmax(X @ Theta))",
        ),
        Mistake(
            "softmax-never-applied",
            "The labels are compared with scores or log-probabilities. They should be compared "
            "with probabilities.",
            edited(from_residuals, "Y - P", "Y - X @ Theta"),
            edited(from_residuals, "softmax", "log_softmax"),
        ),
        Mistake(
            "applied-twice",
            "Softmax has been applied to what were already probabilities, which flattens them.",
            edited(from_residuals, "Y - P", "Y - softmax(P)"),
        ),
        Mistake(
            "separate-sigmoids",
            "Each score has been squashed on its own, which gives the gradient of one-vs-rest. "
            "Here the classes share one unit of probability.",
            edited(from_residuals, "softmax", "sigmoid"),
        ),
        Mistake(
            "extra-slope-factor",
            "There is a spare factor like the sigmoid's slope. The logarithm has cancelled it.",
            edited(from_residuals, "Y - P", "(Y - P) * P * (1 - P)"),
        ),
        Mistake(
            "input-missing",
            "That is only the intercepts' row. Each of the other rows is weighted by its input.",
            edited(from_residuals, "X.T @ (Y - P)", "(Y - P).sum(axis=0)"),
        ),
        Mistake(
            "last-example-only",
            "Only the last example counts. Each one should add to the total, not replace it.",
            edited(from_residuals, "X.T @ (Y - P)", "np.outer(X[-1], Y[-1] - P[-1])"),
        ),
        Mistake(
            "summed-to-one-number",
            "The slopes have been added into one number. Every weight needs its own.",
            edited(from_residuals, "X.T @ (Y - P)", "np.sum(X.T @ (Y - P))"),
        ),
        Mistake(
            "classes-from-labels",
            "The shapes clash, as they do when K is read from labels that lack a class. The "
            "weights always have one column for each class.",
            "return X.T @ (one_hot(y, y.max() + 1) - softmax(X @ Theta))",
            "return X.T @ ((y[:, None] == np.unique(y)) - softmax(X @ Theta))",
            says=BROADCAST,
        ),
    ],
    also=[
        edited(from_residuals, "X.T @ (Y - P)", "np.einsum('ij,ik->jk', X, Y - P)"),
        without_one_hot,
        entry_by_entry,
    ],
)

probability_slope = Derivation(
    "probability_slope",
    symbols={"p": between(0.05, 0.95), "v": between(1.2, 3), "w": between(-2, -0.2)},
    hints=[
        "The probability is an exponential, and you know how fast both parts of its exponent move.",
        "An exponential's derivative is the exponential itself times that of its exponent.",
    ],
    mistakes=[
        Mistake(
            "slope-of-log",
            "That is how fast the log-probability moves. One more factor undoes the logarithm.",
            "v - w",
        ),
        Mistake(
            "total-held-still",
            "The log-sum-exp moves too. If all scores rise together, no probability changes.",
            "p * v",
        ),
        Mistake(
            "rivals-held-still",
            "That holds if this class's score is the only one to move. Here all of them do.",
            "p * (1 - p) * v",
        ),
        Mistake(
            "sign-reversed",
            "A class whose score rises faster than the average should gain probability.",
            "p * (w - v)",
        ),
    ],
    also=["p * v - w * p"],
)


def ascent(X, y, K, alpha, steps):
    Theta = np.zeros((X.shape[1], K))
    for _ in range(steps):
        Theta = Theta + alpha * softmax_gradient(Theta, X, y)
    return Theta


def one_class_at_a_time(X, y, K, alpha, steps):
    Theta = np.zeros((X.shape[1], K))
    for _ in range(steps):
        for k in range(K):
            Theta[:, k] += alpha * softmax_gradient(Theta, X, y)[:, k]
    return Theta


def one_example_at_a_time(X, y, K, alpha, steps):
    Theta = np.zeros((X.shape[1], K))
    for _ in range(steps):
        for i in range(len(y)):
            Theta += alpha * softmax_gradient(Theta, X[i : i + 1], y[i : i + 1])
    return Theta


def descent_on_the_loss(X, y, K, alpha, steps):
    Theta, Y = np.zeros((len(X.T), K)), one_hot(y, K)
    while steps > 0:
        Theta -= alpha * X.T @ (softmax(X @ Theta) - Y)
        steps -= 1
    return Theta


fit_softmax = Code(
    "fit_softmax",
    parts=[Part("short climbs", climbs)],
    needs=["softmax", "one_hot", "softmax_gradient"],
    hints=[
        "Start with a matrix of zeros: a row for each column of X, and a column for each class.",
        "The loop is lesson 4's. Work out the gradient afresh at every step.",
    ],
    mistakes=[
        Mistake(
            "descends",
            "You are walking downhill. The gradient points towards a higher ℓ, so follow it.",
            edited(ascent, "+ alpha", "- alpha"),
        ),
        Mistake(
            "step-size-ignored",
            "Each step is the whole gradient. The step size should scale it.",
            edited(ascent, "alpha * ", ""),
        ),
        Mistake(
            "mean-for-sum",
            "Your steps are m times too short. The step size multiplies the summed gradient.",
            edited(ascent, "X, y)", "X, y) / len(y)"),
        ),
        Mistake(
            "miscounted",
            "You take one step too few or too many. With no steps, the start comes back.",
            edited(ascent, "steps", "steps - 1"),
            edited(ascent, "steps", "steps + 1"),
        ),
        Mistake(
            "gradient-computed-once",
            "Every step uses the gradient at the start. It changes as the weights move.",
            edited(ascent, "(Theta,", "(0 * Theta,"),
        ),
        Mistake(
            "start-not-zero",
            "You start from ones. That gives the same probabilities, but not the weights that "
            "were asked for.",
            edited(ascent, "zeros", "ones"),
        ),
        Mistake(
            "classes-from-labels",
            "The number of columns comes from the labels, which may lack a class. You are told "
            "how many classes there are.",
            edited(ascent, "K", "y.max() + 1"),
        ),
        Mistake(
            "classes-one-after-another",
            "Later classes see weights that have already moved in this step. All the columns "
            "should move together, from one gradient.",
            one_class_at_a_time,
        ),
        Mistake(
            "updates-per-example",
            "The weights move after every example. One step here uses all the examples at once.",
            one_example_at_a_time,
        ),
    ],
    also=[descent_on_the_loss],
)


def zeroes_the_reference(Theta, r):
    result = Theta.copy()
    result[:, r] = 0
    return result


def column_by_column(Theta, r):
    result = Theta.copy()
    for k in range(Theta.shape[1]):
        result[:, k] -= Theta[:, r]
    return result


with_reference = Code(
    "with_reference",
    parts=[Part("weights", references)],
    hints=[
        "Follow the draft by hand with the example. What does the reference column hold after "
        "the first pass?",
        "Every column needs the reference column as it was before anything changed.",
    ],
    mistakes=[
        Mistake(
            "reference-zeroed-early",
            "The reference column becomes zero part of the way through, so the columns after it "
            "have nothing taken away. A slice of it is a view, and changes with it.",
            edited(column_by_column, "Theta[:, r]", "result[:, r]"),
        ),
        Mistake(
            "only-reference-zeroed",
            "Only the reference column has moved, so the gaps between the scores have changed. "
            "Every column must move by the same amount.",
            zeroes_the_reference,
        ),
        Mistake(
            "reference-ignored",
            "Class 0 is always your reference. It should be the class that was asked for.",
            "return Theta - Theta[:, :1]",
        ),
        Mistake(
            "dimension-lost",
            "A column taken out by one index has shape (n,), which NumPy lines up with a row. It "
            "has to stay a column, of shape (n, 1).",
            "return Theta - Theta[:, r]",
            says=BROADCAST,
        ),
        Mistake(
            "row-for-column",
            "You have subtracted a row, which belongs to an input. A class is a column.",
            "return Theta - Theta[r]",
        ),
        Mistake(
            "sign-reversed",
            "These weights give the log-odds of the reference against each class, which reverses "
            "the model's preferences.",
            "return Theta[:, [r]] - Theta",
        ),
    ],
    also=["return (Theta.T - Theta[:, r]).T", column_by_column],
)
