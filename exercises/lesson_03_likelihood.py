"""Lesson 03: the likelihood, its logarithm and its gradient."""

from collections.abc import Callable
from typing import Any

import numpy as np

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
    labels,
    numbers,
    one_of,
)

log_sigmoid = sigmoid = IN_NOTEBOOK


IN_THE_TAILS = (
    "Far from 0, a float cannot keep up: an exponential overflows, and a probability is rounded "
    "to exactly 0 or 1. A small constant, a clip or a patch for nan hides that and gives wrong "
    "values. Use a form that never makes the troublesome number."
)


def ordinary(rng: Rng) -> Cases:
    """No score exceeds 3.5 in size, so a small constant inside a logarithm does no harm."""

    def weights(n: int) -> np.ndarray:
        return numbers(rng, n, high=3.4 / (2 * n - 1))

    yield call(weights(2), design_matrix(rng, 3, 2), labels(rng, 3))
    yield call(weights(3), design_matrix(rng, 5, 3), labels(rng, 5))
    yield call(weights(4), design_matrix(rng, 7, 4), labels(rng, 7))
    yield call(weights(3), design_matrix(rng, 1, 3), np.array([0]))
    yield call(weights(2), design_matrix(rng, 4, 2), np.ones(4, dtype=int))
    # A score between 0 and 1 gives a number, not nan, when it is mistaken for a probability.
    yield call(numbers(rng, 1, high=0.9), np.ones((6, 1)), labels(rng, 6))
    whole = np.column_stack([np.ones(5, dtype=int), rng.permutation(5) - 2])
    yield call(rng.choice([-1, 1], 2), whole, labels(rng, 5))


def tails(rng: Rng) -> Cases:
    """No score is between 10 and 40, where 1 − h is rounding noise."""

    def scored(size: int, signs: list[int], y: list[int]) -> Any:
        x = np.round(signs * rng.uniform(1, 1.3, len(y)), 2)
        theta = np.array([numbers(rng, 1)[0], size])
        return call(theta, np.column_stack([np.ones(len(y)), x]), np.array(y))

    yield scored(int(rng.integers(45, 60)), [1, -1, 1], [0, 1, 1])
    yield scored(int(rng.integers(1000, 3000)), [1, -1, -1], [1, 0, 0])
    yield scored(int(rng.integers(1000, 3000)), [1, 1, -1, -1], [1, 0, 1, 0])
    yield scored(int(rng.integers(1000, 3000)), [-1], [1])
    # Each probability is accurate here, and only their product underflows.
    yield scored(int(rng.integers(150, 200)), [-1] * 6, [1] * 6)


def signed(cases: Callable[[Rng], Cases]) -> Callable[[Rng], Cases]:
    return lambda rng: [call(*case.args[:2], 2 * case.args[2] - 1) for case in cases(rng)]


def cubics(rng: Rng) -> list[tuple[int, Given]]:
    """Functions of n weights whose central differences depend on the nudge."""
    a, b, c = rng.integers(2, 9, 3)
    return [
        (2, Given(f"lambda t: t[0] ** 3 + {a} * t[0] * t[1]")),
        (3, Given(f"lambda t: {b} * t[0] * t[1] ** 2 - t[1] * t[2] + t[2] ** 3")),
        (1, Given(f"lambda t: {c} * t[0] ** 3")),
    ]


def nudged(rng: Rng) -> Cases:
    for (n, f), eps in zip(cubics(rng), (0.1, 0.25, 0.01), strict=True):
        yield call(f, numbers(rng, n), eps)


def nudged_integers(rng: Rng) -> Cases:
    for n, f in cubics(rng)[:2]:
        yield call(f, rng.permutation(np.arange(2, 8))[:n], 0.1)


def in_turn(*values: int) -> Callable[[Rng, int], list[float]]:
    """Values in a fixed order, so that two symbols can meet in every combination."""
    return lambda rng, count: [values[i % len(values)] for i in range(count)]


OUTPUT = between(0.05, 0.95)
LABEL = one_of(0, 1)
SCORE = between(-3, 3)
# Wide enough that a constant of up to 1e-5 inside a logarithm costs only the tails' marks.
LOG_TOLERANCE = 1e-4
EPSILONS = ("1e-5", "1e-6", "1e-7", "1e-8", "1e-9", "1e-10", "1e-12", "1e-15")

MEAN = "This is the mean over the examples. In this course they are added up, and not averaged."
NEGATED = (
    "This is −ℓ, a loss to be minimised. The log-likelihood is the logarithm of a probability, "
    "so it is never positive."
)
BROADCAST = (
    "Every label has been paired with every example's score. A column of shape (m, 1) combined "
    "with an array of shape (m,) broadcasts to (m, m)."
)
NOT_SUMMED = "These are the examples' separate terms. The log-likelihood is their total."
SATURATED = (
    "Far out, the probability is rounded to exactly 0 or 1 before its logarithm is taken. Go "
    "from the score to the log-probability in one step, as in lesson 1."
)
EPSILON = (
    "A small constant or a clip hides the infinity, but caps the cost of a confident mistake. "
    "The true cost keeps growing with the score."
)
PRODUCT_FIRST = (
    "The product underflows to 0 before the logarithm can help. Take each example's logarithm "
    "first, straight from its score, and then add."
)
OVERFLOW = (
    "For a score in the thousands the exponential overflows before the logarithm can bring it "
    "back. Lesson 1 has a way to avoid forming it."
)

bernoulli_mass = Derivation(
    "bernoulli_mass",
    symbols={"h": OUTPUT, "y": LABEL},
    hints=[
        "Multiply the two cases together, each with an exponent that switches it on or off.",
        "One exponent must be 1 exactly when y is 1. The other must be 1 exactly when y is 0.",
    ],
    mistakes=[
        Mistake(
            "cases-swapped",
            "Your switches are the wrong way round. When y is 1, the factor left should be h.",
            "h ** (1 - y) * (1 - h) ** y",
        ),
        Mistake(
            "powers-added",
            "A power that is switched off equals 1. That is harmless in a product, not in a sum.",
            "h**y + (1 - h) ** (1 - y)",
        ),
        Mistake(
            "one-case-only",
            "This is right for one label, but gives 1 for the other. Each case needs a factor.",
            "h**y",
            "(1 - h) ** (1 - y)",
        ),
        Mistake(
            "switches-multiplied",
            "This is 0 for both labels. The switches belong in the exponents.",
            "h * y * (1 - h) * (1 - y)",
        ),
    ],
    also=["y * h + (1 - y) * (1 - h)", "(1 - h) * (h / (1 - h)) ** y", "1 - abs(y - h)"],
)

signed_mass = Derivation(
    "signed_mass",
    symbols={"s": one_of(-1, 1), "z": SCORE},
    hints=[
        "Write both cases as a sigmoid of something. How do the two arguments differ?",
        "Multiplying by s leaves a number alone for one label, and negates it for the other.",
    ],
    mistakes=[
        Mistake(
            "other-label",
            "This is the probability of the label that was not seen. With s = +1, a high score "
            "should give nearly 1.",
            "1 / (1 + sp.exp(s * z))",
        ),
        Mistake(
            "sign-outside",
            "A probability cannot be negative. The sign acts on the score, inside the sigmoid.",
            "s / (1 + sp.exp(-z))",
        ),
        Mistake(
            "sign-unused",
            "This is the probability of damage, whichever label was seen. It must depend on s.",
            "1 / (1 + sp.exp(-z))",
        ),
        Mistake(
            "signs-as-switches",
            "Exponents work as switches only when they are 0 or 1, and s can be −1.",
            "(1 / (1 + sp.exp(-z))) ** s * (1 / (1 + sp.exp(z))) ** (1 - s)",
        ),
    ],
    also=[
        "sp.exp(s * z) / (1 + sp.exp(s * z))",
        "(1 - s) / 2 + s / (1 + sp.exp(-z))",
        "bernoulli_mass.subs({'h': 1 / (1 + sp.exp(-z)), 'y': (s + 1) / 2})",
    ],
    needs=["bernoulli_mass"],
)


def product_of_masses(theta, X, y):
    h = sigmoid(X @ theta)
    return np.prod(h**y * (1 - h) ** (1 - y))


def product_by_example(theta, X, y):
    product = 1
    for row, label in zip(X, y, strict=True):
        h = 1 / (1 + np.exp(-row.dot(theta)))
        product *= h if label == 1 else 1 - h
    return product


likelihood = Code(
    "likelihood",
    parts=[Part("ordinary scores", ordinary)],
    atol=0.0,
    hints=[
        "First find the model's output for every row, with a function from lesson 2.",
        "Turn each output into the probability of that row's own label, then multiply them all.",
    ],
    mistakes=[
        Mistake(
            "sum-for-product",
            "The probabilities of independent events are multiplied, not added or averaged.",
            edited(product_of_masses, "np.prod", "np.sum"),
            edited(product_of_masses, "np.prod", "np.mean"),
        ),
        Mistake(
            "not-multiplied",
            "These are the examples' separate probabilities. The likelihood is one number for all.",
            edited(product_of_masses, "np.prod", ""),
        ),
        Mistake(
            "labels-ignored",
            "This is the probability that every label is 1. Each factor depends on its own label.",
            "return np.prod(sigmoid(X @ theta))",
        ),
        Mistake(
            "zero-labels-missing",
            "Only the examples labelled 1 count here. Those labelled 0 have a probability too.",
            "return np.prod(sigmoid(X @ theta) ** y)",
        ),
        Mistake(
            "cases-swapped",
            "Each example is given the probability of the label that it does not have.",
            "h = sigmoid(X @ theta)\nreturn np.prod(h ** (1 - y) * (1 - h) ** y)",
        ),
        Mistake(
            "sigmoid-missing",
            "The scores are used as if they were probabilities. They need the sigmoid first.",
            edited(product_of_masses, "sigmoid(X @ theta)", "X @ theta"),
        ),
        Mistake(
            "logarithm-taken",
            "This is the logarithm of the likelihood. Here we want the probability itself.",
            "h = sigmoid(X @ theta)\nreturn np.sum(y * np.log(h) + (1 - y) * np.log(1 - h))",
        ),
        Mistake(
            "broadcast",
            BROADCAST,
            "h = sigmoid(X @ theta)\nreturn np.prod(np.where(y[:, None], h, 1 - h))",
        ),
    ],
    also=[
        "h = sigmoid(X @ theta)\nreturn np.where(y == 1, h, 1 - h).prod()",
        "h = sigmoid(X @ theta)\nreturn np.prod(h[y == 1]) * np.prod(1 - h[y == 0])",
        "return np.prod(sigmoid((2 * y - 1) * (X @ theta)))",
        "h = sigmoid(X @ theta)\nreturn np.exp(y @ np.log(h) + (1 - y) @ np.log(1 - h))",
        product_by_example,
    ],
)

copies_to_zero = Question(
    "copies_to_zero",
    hints=[
        "Each further copy multiplies the likelihood by the same number, so c copies give a power.",
        "Take logarithms: how many powers of ten does one copy cost, and how many can be spent?",
    ],
    mistakes=[
        Mistake(
            "rounded-down",
            "Nearly. With that many copies the product is still just large enough to be stored.",
            "73",
        ),
        Mistake("one-too-many", "Nearly. The product has already vanished by then.", "75"),
        Mistake(
            "leading-digits-dropped",
            "One copy does not cost a whole number of powers of ten. The 3.9 counts too.",
            "65",
            "81",
            "82",
        ),
        Mistake(
            "rows-for-copies",
            "That counts the rows of the table. The question asks for copies of the 23 flights.",
            "74 * 23",
        ),
    ],
    also=["np.ceil(np.log(5e-324) / np.log(3.9e-5))"],
)

log_of_product = Derivation(
    "log_of_product",
    symbols={
        "y1": in_turn(1, 0),
        "y2": in_turn(0, 1, 1, 0),
        **dict.fromkeys(("a1", "a2", "b1", "b2"), between(-3, -0.1)),
    },
    hints=[
        "The likelihood of two flights is a product of four powers. Its logarithm has four terms.",
        "In each term the exponent comes down in front, and what is left is one of the a's or b's.",
    ],
    mistakes=[
        Mistake(
            "logs-multiplied",
            "The flights' probabilities are multiplied, so their logarithms are added.",
            "(y1 * a1 + (1 - y1) * b1) * (y2 * a2 + (1 - y2) * b2)",
        ),
        Mistake(
            "factors-multiplied",
            "This is 0 for both labels. Within one flight, too, the product becomes a sum.",
            "y1 * a1 * (1 - y1) * b1 + y2 * a2 * (1 - y2) * b2",
        ),
        Mistake(
            "logarithm-twice",
            "The a's and b's are logarithms already, so your answer needs no `sp.log`.",
            "y1 * sp.log(a1) + (1 - y1) * sp.log(b1) + y2 * sp.log(a2) + (1 - y2) * sp.log(b2)",
        ),
        Mistake(
            "exponents-kept",
            "The logarithm of a power is not a power of the logarithm. The exponent comes down.",
            "a1**y1 + b1 ** (1 - y1) + a2**y2 + b2 ** (1 - y2)",
        ),
        Mistake(
            "zero-labels-missing",
            "A flight labelled 0 adds nothing here, yet its probability is a factor too.",
            "y1 * a1 + y2 * a2",
        ),
        Mistake(
            "one-flight-only",
            "That is the first flight's share. The second has one of its own.",
            "y1 * a1 + (1 - y1) * b1",
        ),
        Mistake(
            "sign-reversed",
            NEGATED,
            "-(y1 * a1 + (1 - y1) * b1 + y2 * a2 + (1 - y2) * b2)",
        ),
    ],
    also=["b1 + b2 + y1 * (a1 - b1) + y2 * (a2 - b2)"],
)


def sum_of_logs(theta, X, y):
    z = X @ theta
    return np.sum(y * log_sigmoid(z) + (1 - y) * log_sigmoid(-z))


def total_by_example(theta, X, y):
    total = 0
    for i in range(len(y)):
        z = sum(X[i, j] * theta[j] for j in range(len(theta)))
        total += log_sigmoid(z) if y[i] else log_sigmoid(-z)
    return total


def padded_logs(theta, X, y):
    h, epsilon = sigmoid(X @ theta), 1e-5
    return y @ np.log(h + epsilon) + (1 - y) @ np.log(1 - h + epsilon)


def clipped_logs(theta, X, y):
    h = sigmoid(X @ theta)
    return np.sum(np.log(np.clip(np.where(y, h, 1 - h), 1e-15, 1 - 1e-15)))


def total_by_einsum(theta, X, y):
    z = X @ theta
    return np.einsum("i,i", y, log_sigmoid(z)) + np.einsum("i,i", 1 - y, log_sigmoid(z) - z)


def total_by_softplus(theta, X, y):
    z = X @ theta
    return float(np.sum(y * z - np.maximum(z, 0) - np.log1p(np.exp(-np.abs(z)))))


log_likelihood = Code(
    "log_likelihood",
    parts=[Part("ordinary scores", ordinary), Part("the tails", tails, hint=IN_THE_TAILS)],
    rtol=LOG_TOLERANCE,
    atol=LOG_TOLERANCE,
    needs=["likelihood"],
    hints=[
        "Work out all the scores, then each example's term, then the total.",
        "For the tails, never form h. A function from lesson 1 gives log h from the score.",
        "By symmetry, 1 − h is the sigmoid of another score, so the same function gives its log.",
    ],
    mistakes=[
        Mistake(
            "sign-reversed",
            NEGATED,
            edited(sum_of_logs, "np.sum", "-np.sum"),
        ),
        Mistake(
            "minus-on-one-term",
            "One of the two terms has the wrong sign. Both are log-probabilities, and both are "
            "added as they are.",
            edited(sum_of_logs, "y *", "-y *"),
            edited(sum_of_logs, "+ (1 - y)", "- (1 - y)"),
        ),
        Mistake("mean-for-sum", MEAN, edited(sum_of_logs, "np.sum", "np.mean")),
        Mistake(
            "mean-loss",
            "This is the mean loss C that libraries minimise. Our ℓ is a sum, and never positive.",
            edited(sum_of_logs, "np.sum", "-np.mean"),
        ),
        Mistake("not-summed", NOT_SUMMED, edited(sum_of_logs, "np.sum", "")),
        Mistake(
            "zero-labels-missing",
            "Only the examples labelled 1 count here. Those labelled 0 have a term too.",
            "return np.sum(y * log_sigmoid(X @ theta))",
        ),
        Mistake(
            "cases-swapped",
            "Each example is given the log-probability of the label that it does not have.",
            "z = X @ theta\nreturn np.sum(y * log_sigmoid(-z) + (1 - y) * log_sigmoid(z))",
        ),
        Mistake(
            "complement-of-log",
            "The logarithm of 1 − h is not 1 minus the logarithm of h. Use the sigmoid's symmetry.",
            edited(sum_of_logs, "log_sigmoid(-z)", "(1 - log_sigmoid(z))"),
        ),
        Mistake(
            "complement-of-score",
            "It is the probability that is taken from 1, not the score. By symmetry, which score "
            "has 1 − h as its sigmoid?",
            edited(sum_of_logs, "-z", "1 - z"),
        ),
        Mistake(
            "sigmoid-twice",
            "`log_sigmoid` applies the sigmoid itself, so it needs a score and not a probability.",
            edited(sum_of_logs, "X @ theta", "sigmoid(X @ theta)", "-z", "1 - z"),
            edited(sum_of_logs, "X @ theta", "sigmoid(X @ theta)"),
        ),
        Mistake(
            "sigmoid-missing",
            "You take logarithms of the scores, which can be negative. The formula has the "
            "logarithms of probabilities.",
            "z = X @ theta\nreturn np.sum(y * np.log(z) + (1 - y) * np.log(1 - z))",
        ),
        Mistake(
            "sigmoid-for-softplus",
            "In the short form of ℓ, what is subtracted is the logarithm of 1 plus an "
            "exponential. That is neither the sigmoid nor its logarithm.",
            "z = X @ theta\nreturn np.sum(y * z - sigmoid(z))",
            "z = X @ theta\nreturn np.sum(y * z - log_sigmoid(z))",
        ),
        Mistake(
            "zero-one-as-signs",
            "This form needs labels of −1 and +1. A label of 0 wipes out the score.",
            "return np.sum(log_sigmoid(y * (X @ theta)))",
        ),
        Mistake(
            "broadcast",
            BROADCAST,
            edited(sum_of_logs, "y *", "y[:, None] *", "1 - y", "1 - y[:, None]"),
        ),
        Mistake(
            "saturated-probability",
            SATURATED,
            "h = sigmoid(X @ theta)\nreturn np.sum(y * np.log(h) + (1 - y) * np.log(1 - h))",
            "h = sigmoid(X @ theta)\nreturn np.sum(np.log(h**y * (1 - h) ** (1 - y)))",
            edited(sum_of_logs, "log_sigmoid(-z)", "np.log(1 - sigmoid(z))"),
            "z = X @ theta\nreturn np.sum(y * np.log(sigmoid(z)) + (1 - y) * np.log(sigmoid(-z)))",
            "z = X @ theta\nreturn np.sum(np.log(sigmoid((2 * y - 1) * z)))",
        ),
        Mistake(
            "epsilon-in-log",
            EPSILON,
            *(edited(padded_logs, "1e-5", epsilon) for epsilon in EPSILONS),
            clipped_logs,
        ),
        Mistake("log-of-product", PRODUCT_FIRST, "return np.log(likelihood(theta, X, y))"),
        Mistake(
            "exponential-overflows",
            OVERFLOW,
            "z = X @ theta\nreturn np.sum(y * z - np.log(1 + np.exp(z)))",
            "z = X @ theta\nreturn np.sum((y - 1) * z - np.log(1 + np.exp(-z)))",
        ),
    ],
    also=[
        "z = X @ theta\nreturn y.dot(z) - np.logaddexp(0, z).sum()",
        "z = X @ theta\nreturn np.sum(log_sigmoid(np.where(y == 1, z, -z)))",
        total_by_einsum,
        total_by_softplus,
        total_by_example,
    ],
)

log_likelihood_signed = Code(
    "log_likelihood_signed",
    parts=[
        Part("ordinary scores", signed(ordinary)),
        Part("the tails", signed(tails), hint=IN_THE_TAILS),
    ],
    rtol=LOG_TOLERANCE,
    atol=LOG_TOLERANCE,
    needs=["log_likelihood"],
    hints=[
        "Each example's probability is the sigmoid of its margin. Work out all the margins first.",
        "A function from lesson 1 gives the logarithm of a sigmoid safely. Then add up.",
    ],
    mistakes=[
        Mistake(
            "signs-in-zero-one-formula",
            "The formula with two terms needs labels of 0 and 1. A label of −1 does not switch "
            "a term off.",
            "return log_likelihood(theta, X, s)",
        ),
        Mistake("sign-reversed", NEGATED, "return -np.sum(log_sigmoid(s * (X @ theta)))"),
        Mistake(
            "margin-negated",
            "Your margins are negative where the score points to the true label. They should be "
            "positive there.",
            "return np.sum(log_sigmoid(-s * (X @ theta)))",
        ),
        Mistake(
            "sign-outside",
            "The label's sign acts on the score, before the sigmoid and the logarithm.",
            "return np.sum(s * log_sigmoid(X @ theta))",
        ),
        Mistake(
            "logarithm-missing",
            "This adds up the probabilities. The log-likelihood adds up their logarithms.",
            "return np.sum(sigmoid(s * (X @ theta)))",
        ),
        Mistake("mean-for-sum", MEAN, "return np.mean(log_sigmoid(s * (X @ theta)))"),
        Mistake("not-summed", NOT_SUMMED, "return log_sigmoid(s * (X @ theta))"),
        Mistake("broadcast", BROADCAST, "return np.sum(log_sigmoid(s[:, None] * (X @ theta)))"),
        # The logarithm of a sigmoid and that of its denominator fail on the very same inputs.
        Mistake(
            "exponential-overflows",
            OVERFLOW,
            "return -np.sum(np.log(1 + np.exp(-s * (X @ theta))))",
            "return np.sum(np.log(sigmoid(s * (X @ theta))))",
        ),
        Mistake(
            "epsilon-in-log",
            EPSILON,
            *(f"return np.sum(np.log(sigmoid(s * (X @ theta)) + {e}))" for e in EPSILONS),
        ),
        Mistake(
            "log-of-product", PRODUCT_FIRST, "return np.log(np.prod(sigmoid(s * (X @ theta))))"
        ),
    ],
    also=[
        "return log_likelihood(theta, X, (s + 1) / 2)",
        "return -np.logaddexp(0, -s * X.dot(theta)).sum()",
        "return sum(log_sigmoid(sign * (row @ theta)) for row, sign in zip(X, s))",
    ],
)

best_constant = Derivation(
    "best_constant",
    symbols={"k": between(1, 9), "m": between(20, 40)},
    hints=[
        "The derivative of the second logarithm has a minus sign, from the 1 − p inside it.",
        "Set the two fractions equal and multiply out. The terms with both k and p cancel.",
    ],
    mistakes=[
        Mistake("odds", "Those are the odds of damage. We want its probability.", "k / (m - k)"),
        Mistake("upside-down", "This is more than 1, so it cannot be a probability.", "m / k"),
        Mistake("complement", "That is the best probability of no damage.", "1 - k / m"),
        Mistake(
            "inner-minus-lost",
            "This can be negative. Differentiating the logarithm of 1 − p brings out a minus sign.",
            "k / (2 * k - m)",
        ),
    ],
    also=["1 / (1 + (m - k) / k)"],
)

dl_dh = Derivation(
    "dl_dh",
    symbols={"h": OUTPUT, "y": LABEL},
    hints=[
        "Take one term at a time. The derivative of a logarithm is the reciprocal of its argument.",
        "The second logarithm has 1 − h inside it, so it also needs the derivative of that.",
    ],
    mistakes=[
        Mistake(
            "inner-minus-lost",
            "When y is 0, raising h makes the fit worse. The 1 − h inside the logarithm brings "
            "out a minus sign.",
            "y / h + (1 - y) / (1 - h)",
        ),
        Mistake(
            "sign-reversed",
            "This is the derivative of the loss, −ℓ. When y is 1, raising h should raise ℓ.",
            "(1 - y) / (1 - h) - y / h",
        ),
        Mistake(
            "zero-labels-missing",
            "The second term depends on h too, so it has a derivative of its own.",
            "y / h",
        ),
        Mistake(
            "link-too-far",
            "That is the derivative with respect to the score. This link stops at h.",
            "y - h",
        ),
    ],
    also=[
        "(y - h) / (h * (1 - h))",
        "1 / (h + y - 1)",
        "sp.diff(y * sp.log(h) + (1 - y) * sp.log(1 - h), h)",
    ],
)

dh_dz = Derivation(
    "dh_dz",
    symbols={"h": OUTPUT},
    hints=[
        "The slope vanishes in both tails, where h is 0 and where h is 1.",
        "Differentiate the sigmoid, and split the result into two fractions with the same "
        "denominator. Each can be written with h.",
    ],
    mistakes=[
        Mistake(
            "factor-missing",
            "That is one of two factors. The slope has to vanish in both tails.",
            "h",
            "1 - h",
        ),
        Mistake(
            "sign-reversed",
            "For h between 0 and 1 this is negative, but the sigmoid always rises.",
            "h * (h - 1)",
        ),
        Mistake(
            "output-taken-for-score",
            "`h` is already the sigmoid's output, so it does not go through the sigmoid again.",
            "sp.exp(-h) / (1 + sp.exp(-h)) ** 2",
        ),
    ],
    also=["h - h**2"],
)

dz_dtheta = Derivation(
    "dz_dtheta",
    symbols=dict.fromkeys(("theta0", "theta1", "theta2", "x1", "x2"), between(0.5, 4)),
    hints=[
        "In a partial derivative, the inputs and all the other weights are constants.",
        "Only one term of the score holds this weight. How fast does that term grow with it?",
    ],
    mistakes=[
        Mistake(
            "with-respect-to-input",
            "That is the derivative with respect to the input. Here it is the weight that moves.",
            "theta2",
        ),
        Mistake(
            "other-terms-kept",
            "The terms without this weight are constants, so they contribute nothing.",
            "1 + x1 + x2",
            "x1 + x2",
            "theta0 + theta1 * x1 + x2",
        ),
        Mistake(
            "not-differentiated",
            "That is the right term of the score, but it has yet to be differentiated.",
            "theta2 * x2",
        ),
    ],
    also=["sp.diff(theta0 + theta1 * x1 + theta2 * x2, theta2)"],
)

dl_dtheta = Derivation(
    "dl_dtheta",
    symbols={"y": LABEL, "z": SCORE, "x2": between(1.5, 4)},
    needs=["dl_dh", "dh_dz", "dz_dtheta"],
    hints=[
        "Multiply each fraction of the first link by the second link, and cancel its denominator.",
        "Expand the brackets, and two terms cancel. Then replace h by the sigmoid of z.",
    ],
    mistakes=[
        Mistake(
            "sign-reversed",
            "This belongs to the loss, −ℓ. When y is 1 and the input is positive, raising the "
            "weight should raise ℓ.",
            "(1 / (1 + sp.exp(-z)) - y) * x2",
        ),
        Mistake(
            "third-link-missing",
            "That is the derivative with respect to the score. One link is still missing.",
            "y - 1 / (1 + sp.exp(-z))",
        ),
        Mistake(
            "second-link-missing",
            "Nothing has cancelled, because the sigmoid's slope is missing from the product.",
            "(y * (1 + sp.exp(-z)) - (1 - y) * (1 + sp.exp(z))) * x2",
        ),
        Mistake(
            "slope-kept",
            "The sigmoid's slope is used up in clearing the denominators, so it does not remain.",
            "(y - 1 / (1 + sp.exp(-z))) * x2 * sp.exp(-z) / (1 + sp.exp(-z)) ** 2",
        ),
        Mistake(
            "score-for-output",
            "The score has taken the place of h. The output is the sigmoid of the score.",
            "(y - z) * x2",
        ),
    ],
    also=[
        "(dl_dh * dh_dz * dz_dtheta).subs('h', 1 / (1 + sp.exp(-z)))",
        "x2 * y / (1 + sp.exp(z)) - x2 * (1 - y) / (1 + sp.exp(-z))",
    ],
)


def matrix_gradient(theta, X, y):
    h = sigmoid(X @ theta)
    return X.T @ (y - h)


def gradient_by_loops(theta, X, y):
    slopes = np.zeros(len(theta))
    for j in range(len(theta)):
        for i in range(len(y)):
            z = sum(theta[k] * X[i, k] for k in range(len(theta)))
            slopes[j] += (y[i] - sigmoid(z)) * X[i, j]
    return slopes


gradient = Code(
    "gradient",
    parts=[
        Part("ordinary scores", ordinary, weight=2),
        Part("the tails", tails, hint=IN_THE_TAILS),
    ],
    hints=[
        "First work out the residuals, one for each row of X.",
        "Entry j of the gradient is the dot product of the residuals with column j of X.",
        "A matrix times a vector takes a dot product with each row, and you need the columns.",
    ],
    mistakes=[
        Mistake(
            "sign-reversed",
            "This points downhill: it is the gradient of −ℓ. A residual is what happened minus "
            "what was predicted.",
            edited(matrix_gradient, "y - h", "h - y"),
        ),
        Mistake("mean-for-sum", MEAN, edited(matrix_gradient, "(y - h)", "(y - h) / len(y)")),
        Mistake(
            "mean-loss",
            "This is the gradient of the mean loss C. Ours is a sum, and points up the slope of ℓ.",
            edited(matrix_gradient, "(y - h)", "(h - y) / len(y)"),
        ),
        Mistake(
            "feature-missing",
            "The third link is missing. For each weight, a residual is multiplied by the input "
            "that goes with that weight.",
            "return np.full(len(theta), np.sum(y - sigmoid(X @ theta)))",
            "return np.sum(y - sigmoid(X @ theta))",
            "return y - sigmoid(X @ theta)",
        ),
        Mistake(
            "slope-kept",
            "There is an extra factor of the sigmoid's slope. It cancelled in the derivation.",
            edited(matrix_gradient, "y - h", "(y - h) * h * (1 - h)"),
        ),
        Mistake(
            "sigmoid-missing",
            "Your residuals compare the labels with the scores. They need the probabilities.",
            "return X.T @ (y - X @ theta)",
        ),
        Mistake(
            "predictions-for-probabilities",
            "Your residuals use the predicted classes. They need the probabilities, unrounded.",
            edited(matrix_gradient, "y - h", "y - (h >= 0.5)"),
        ),
        Mistake(
            "last-example-only",
            "Only the last example counts. Each one should add to the total, not replace it.",
            "h = sigmoid(X @ theta)\nreturn (y[-1] - h[-1]) * X[-1]",
        ),
        Mistake(
            "elementwise-product",
            "These are the separate products of residuals and inputs. They have yet to be added "
            "up over the examples.",
            edited(matrix_gradient, "X.T @", "X.T *"),
            edited(matrix_gradient, "X.T @ (y - h)", "X * (y - h)[:, None]"),
        ),
        Mistake(
            "residuals-against-columns",
            "`*` lines a vector up with the columns of a matrix, but there is one residual for "
            "each row.",
            "h = sigmoid(X @ theta)\nreturn np.sum(X * (y - h), axis=0)",
            says="could not be broadcast",
        ),
        Mistake(
            "summed-to-one-number",
            "The entries have been added into one number. Sum over the examples only, and keep "
            "one entry for each weight.",
            "h = sigmoid(X @ theta)\nreturn np.sum(X.T * (y - h))",
        ),
        Mistake(
            "broadcast",
            BROADCAST,
            edited(matrix_gradient, "y - h", "y[:, None] - h"),
            edited(matrix_gradient, "y - h", "y - h[:, None]"),
            "h = sigmoid(X @ theta)\nreturn np.sum(X.T @ (y[:, None] - h), axis=1)",
        ),
        Mistake(
            "links-not-cancelled",
            "When h is rounded to 0 or 1, the first link divides by zero. Cancel on paper, so "
            "that the code has no division left.",
            edited(matrix_gradient, "y - h", "(y / h - (1 - y) / (1 - h)) * h * (1 - h)"),
        ),
        Mistake(
            "ratio-overflows",
            "For a large score both halves of your sigmoid overflow, and inf/inf is nan. The "
            "sigmoid from lesson 1 has no such trouble.",
            "z = X @ theta\nreturn X.T @ (y - np.exp(z) / (1 + np.exp(z)))",
        ),
    ],
    also=[
        "h = sigmoid(X @ theta)\nreturn (y - h).dot(X)",
        "h = sigmoid(X @ theta)\nreturn np.einsum('i,ij->j', y - h, X)",
        "h = sigmoid(X @ theta)\nreturn np.sum((y - h)[:, None] * X, axis=0).tolist()",
        "z = X @ theta\nreturn X.T @ ((2 * y - 1) * sigmoid((1 - 2 * y) * z))",
        gradient_by_loops,
    ],
)


def central_differences(f, theta, eps=1e-5):
    slopes = np.zeros(len(theta))
    for j in range(len(theta)):
        up, down = theta.astype(float), theta.astype(float)
        up[j] += eps
        down[j] -= eps
        slopes[j] = (f(up) - f(down)) / (2 * eps)
    return slopes


def copied_only_once(f, theta, eps=1e-5):
    up, down = theta.astype(float), theta.astype(float)
    slopes = np.zeros(len(theta))
    for j in range(len(theta)):
        up[j] += eps
        down[j] -= eps
        slopes[j] = (f(up) - f(down)) / (2 * eps)
    return slopes


def one_nudge_at_a_time(f, theta, eps=1e-5):
    slopes = []
    for j in range(theta.size):
        step = np.zeros(theta.size)
        step[j] = eps
        slopes.append((f(theta + step) - f(theta - step)) / 2 / eps)
    return slopes


COPIES = "theta.astype(float), theta.astype(float)"

numerical_gradient = Code(
    "numerical_gradient",
    parts=[Part("decimal weights", nudged, weight=3), Part("integer weights", nudged_integers)],
    hints=[
        "Print `up` and `down` just before the slope is worked out. How do they differ?",
        "Assignment gives an array another name. The two points need arrays of their own.",
    ],
    mistakes=[
        Mistake(
            "copy-is-alias",
            "Both points are still one array, so the second nudge undoes the first. Neither "
            "assignment nor slicing makes a copy of an array.",
            edited(central_differences, COPIES, "theta, theta"),
            edited(copied_only_once, "up, down", "up = down", COPIES, "theta.astype(float)"),
        ),
        Mistake(
            "nudges-pile-up",
            "The first slope is right, but each nudge is still there when the next weight is "
            "tried. Start from the original point every time.",
            copied_only_once,
            edited(central_differences, COPIES, "theta.astype(float), theta"),
            edited(central_differences, COPIES, "theta, theta.astype(float)"),
        ),
        Mistake(
            "run-halved",
            "Every slope is twice what it should be. How far apart are the two points?",
            edited(central_differences, "(2 * eps)", "eps"),
        ),
        Mistake(
            "run-not-bracketed",
            "Python works from left to right, so you multiply by the nudge instead of dividing.",
            edited(central_differences, "(2 * eps)", "2 * eps"),
        ),
        Mistake(
            "one-sided",
            "This nudges one way only, which is less accurate. Use a point on each side.",
            edited(central_differences, "f(down)", "f(theta)", "(2 * eps)", "eps"),
        ),
        Mistake(
            "nudge-ignored",
            "You use a nudge of your own. Use the one that is passed in, even if it is large.",
            edited(central_differences, "slopes =", "eps = 1e-5\nslopes ="),
        ),
        Mistake(
            "integer-copy",
            "A copy of an array of integers holds integers too, so the nudge is cut to a whole "
            "number. The two points must hold floats.",
            edited(central_differences, COPIES, "theta.copy(), theta.copy()"),
        ),
    ],
    also=[
        central_differences,
        edited(central_differences, COPIES, "np.array(theta, dtype=float), 1.0 * theta"),
        one_nudge_at_a_time,
    ],
)
