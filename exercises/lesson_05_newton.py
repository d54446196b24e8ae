"""Lesson 05: Newton's method, the Hessian and standard errors."""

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
    given,
    labels,
    numbers,
)

gradient = log_likelihood = sigmoid = IN_NOTEBOOK

Problem = tuple[np.ndarray, np.ndarray]


# `given` sets these two for each case.
turn = calls = IN_NOTEBOOK


IN_THE_TAILS = (
    "Far from 0, a float cannot keep up: an exponential overflows, and a probability is rounded "
    "to exactly 0 or 1. A small constant, a clip or a patch for nan hides that and gives wrong "
    "values. Use a form that never makes the troublesome number."
)


def cubic_that_cycles(x):
    """From 0, Newton's method goes to `turn` and back for ever."""
    calls.append(x)
    if len(calls) > 300:
        raise RuntimeError("still going after 300 calls of f")
    return x**3 - 2 * turn**2 * x + 2 * turn**3


def roots(rng: Rng) -> Cases:
    square = Given(f"lambda x: x**2 - {rng.integers(2, 8)}"), Given("lambda x: 2 * x")
    growth = Given(f"lambda x: np.exp(x) - {rng.integers(2, 6)}"), Given("lambda x: np.exp(x)")
    at, a = round(rng.uniform(1, 2), 2), rng.integers(1, 5)
    triple = Given(f"lambda x: (x - {at})**3"), Given(f"lambda x: 3 * (x - {at})**2")
    cubic = given(cubic_that_cycles, turn=int(a), calls=[])
    cycle = cubic, Given(f"lambda x: 3 * x**2 - {2 * a**2}")
    yield call(*square, round(rng.uniform(4, 7), 1), 1)
    yield call(*square, -int(rng.integers(5, 10)), 2)
    yield call(*growth, round(rng.uniform(3, 4), 2), 3)
    yield call(*square, round(rng.uniform(4, 7), 2), 0)
    yield call(*triple, -round(rng.uniform(2, 4), 1), 12)
    yield call(*cycle, 0.0, 7)
    # A small value is no sign of a root nearby.
    shallow = Given("lambda x: (x**2 - 2) / 1e8"), Given("lambda x: 2 * x / 1e8")
    yield call(*shallow, round(rng.uniform(4, 7), 1), 2)


def whole_numbers(rng: Rng) -> Problem:
    """An integer theta and X, with at least four different rows."""
    feature = rng.permutation([-1, 0, 1, 2, int(rng.integers(-3, 0))])
    return np.array([rng.choice([-1, 1]), 0]), np.column_stack([np.ones(5, dtype=int), feature])


def spread_out(rng: Rng, m: int, n: int) -> Problem:
    """A modest theta, and an X whose columns are far from dependent."""
    X = design_matrix(rng, m, n)
    while np.linalg.cond(X) > 6:
        X = design_matrix(rng, m, n)
    return numbers(rng, n, high=0.7), X


def invertible(rng: Rng) -> Cases:
    for m, n in ((3, 2), (6, 3), (9, 4), (4, 1)):
        yield call(*spread_out(rng, m, n))
    yield call(*whole_numbers(rng))


def any_rows(rng: Rng) -> Cases:
    yield from invertible(rng)
    yield call(numbers(rng, 3, high=0.7), design_matrix(rng, 1, 3))
    yield call(numbers(rng, 2, low=0.1, high=0.4) + np.array([8, 0]), design_matrix(rng, 3, 2))


def far_rows(rng: Rng) -> Cases:
    X = design_matrix(rng, 4, 2)
    X[:2, 1] = rng.integers(2000, 4000, 2) * np.array([1, -1])
    yield call(numbers(rng, 2, low=0.6, high=1.2), X)


def full_steps(rng: Rng) -> Cases:
    for case in invertible(rng):
        yield call(*case.args, labels(rng, len(case.args[1])))
    yield call(*intercept_only(rng, 2.6, 3.1))


def intercept_only(rng: Rng, low: float, high: float) -> tuple[np.ndarray, ...]:
    """One halving is needed from 2.18, two from 3.27, three from 4.22 and seven from 7.57."""
    return (
        numbers(rng, 1, low=low, high=high) * rng.choice([-1, 1]),
        np.ones((2, 1)),
        labels(rng, 2),
    )


def in_other_units(rng: Rng, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """X and y shuffled, with features rescaled and shifted, and the matrix that did so.

    Newton's method gives the same scores in any units, so it halves and stops at the same steps.
    """
    n, order = X.shape[1], rng.permutation(len(y))
    change = np.diag([1, *numbers(rng, n - 1, low=0.5)])
    change[0, 1:] = numbers(rng, n - 1, high=1)
    return (X @ change)[order], y[order], change


OVERLAPPING = (
    np.column_stack([np.ones(7), [-2, -1, -0.5, 0, 0.5, 1, 2.5]]),
    np.array([0, 0, 1, 0, 1, 1, 1]),
)
# The sixth full step from zero lowers the log-likelihood from -1.8 to -3.9.
OUTLIER = (
    np.column_stack([np.ones(6), [1, 1, 2, -2, -40, -5], [0, 0, 0, -6, 0, -3]]),
    np.array([0, 1, 0, 1, 1, 1]),
)


def starting_at(rng: Rng, *theta: float) -> tuple[np.ndarray, ...]:
    X, y, change = in_other_units(rng, *OVERLAPPING)
    return np.linalg.solve(change, theta), X, y


def good_and_bad_steps(rng: Rng) -> Cases:
    for low, high in ((0.5, 1.5), (2.6, 3.1), (3.5, 4.0), (4.4, 4.9), (7.7, 8.1)):
        yield call(*intercept_only(rng, low, high))
    for theta in ((0, 1), (1, -2), (2, 3), (4, 2)):
        yield call(*starting_at(rng, *theta))


def slacks(rng: Rng) -> Cases:
    yield call(*intercept_only(rng, 2.3, 2.4), slack=round(rng.uniform(0.7, 0.9), 2))
    yield call(*starting_at(rng, 4, 2), slack=round(rng.uniform(15, 25), 1))
    yield call(*starting_at(rng, 0, 1), slack=round(rng.uniform(0.1, 0.2), 2))


def with_a_maximum(rng: Rng) -> Cases:
    yield call(*in_other_units(rng, *OVERLAPPING)[:2])
    # Each row comes with both labels, so that nothing separates them.
    for rows, n in ((3, 1), (5, 3)):
        y = np.concatenate([np.zeros(rows, int), np.ones(rows, int), labels(rng, rows)])
        yield call(np.tile(spread_out(rng, rows, n)[1], (3, 1)), y)
    X, y, _ = in_other_units(rng, *OVERLAPPING)
    yield call(X * [1, 500] + [0, 4000], y)


def rules(rng: Rng) -> Cases:
    for max_steps in (1, 3):
        yield call(*in_other_units(rng, *OVERLAPPING)[:2], max_steps=max_steps)
    # The steps gain 1.96, 0.37, 0.080 and 0.0055.
    for tol in (rng.uniform(0.1, 0.14), rng.uniform(0.04, 0.07), rng.uniform(2.1, 3)):
        yield call(*in_other_units(rng, *OVERLAPPING)[:2], tol=round(tol, 2))
    yield call(*in_other_units(rng, *OUTLIER)[:2], max_steps=6)


def tangent_steps(f, df, x0, steps):
    x = x0
    for _ in range(steps):
        x = x - f(x) / df(x)
    return x


def until_a_root(f, df, x0, steps):
    while abs(f(x0)) > 1e-6:
        x0 = x0 - f(x0) / df(x0)
    return x0


def list_of_guesses(f, df, x0, steps):
    guesses = [float(x0)]
    while len(guesses) <= steps and f(guesses[-1]) != 0:
        x = guesses[-1]
        guesses.append((x * df(x) - f(x)) / df(x))
    return guesses[-1]


newton_root = Code(
    "newton_root",
    parts=[Part("roots", roots)],
    hints=[
        "Keep one number, the present guess, and replace it once on each pass of a loop.",
        "`f` and `df` are functions: call both at the present guess, on every pass.",
    ],
    mistakes=[
        Mistake(
            "moves-away",
            "Your guess moves away from the root. Where f is positive and rising, the root lies "
            "to the left.",
            edited(tangent_steps, "x - f", "x + f"),
        ),
        Mistake(
            "ratio-inverted",
            "The fraction is upside down. A steep tangent reaches the axis after a short move.",
            edited(tangent_steps, "f(x) / df(x)", "df(x) / f(x)"),
        ),
        Mistake(
            "guess-inside-fraction",
            "The guess itself has been divided by the slope. Only the height should be.",
            edited(tangent_steps, "x - f(x)", "(x - f(x))"),
        ),
        Mistake(
            "slope-not-recomputed",
            "Every step uses the slope at the start. Each guess has a tangent of its own.",
            edited(tangent_steps, "df(x)", "df(x0)"),
        ),
        Mistake(
            "only-one-step",
            "You get no further than the first step. Each pass must start from the last guess, "
            "and the result is returned only after the loop.",
            edited(tangent_steps, "x - f(x) / df(x)", "x0 - f(x0) / df(x0)"),
            "for _ in range(steps):\n    return x0 - f(x0) / df(x0)",
            "return x0 - f(x0) / df(x0)",
        ),
        Mistake(
            "step-count",
            "The steps are right, but there is one too few or one too many.",
            edited(tangent_steps, "steps", "1, steps"),
            edited(tangent_steps, "steps", "steps + 1"),
        ),
        Mistake(
            "no-iteration-cap",
            "Your loop runs until it finds a root, which from some starts is never. It has to "
            "count its steps.",
            *(edited(until_a_root, "1e-6", f"1e-{k}") for k in (6, 8, 9, 10, 12)),
            says="still going",
        ),
    ],
    also=[
        "return newton_root(f, df, x0 - f(x0) / df(x0), steps - 1) if steps else x0",
        list_of_guesses,
    ],
)

next_error = Derivation(
    "next_error",
    symbols={"r": between(1, 4), "d": between(0.1, 0.9)},
    hints=[
        "Write out the step for this f and its derivative, with r + d in place of x.",
        "Subtract r and put everything over one denominator. Most of the top cancels.",
    ],
    mistakes=[
        Mistake(
            "guess-not-error",
            "That is the new guess. Its error is how far it lies beyond the root.",
            "r + d**2 / (2 * (r + d))",
        ),
        Mistake(
            "slope-at-root",
            "The tangent is drawn at the guess, so the slope is taken there and not at the root.",
            "d**2 / (2 * r)",
            "-(d**2) / (2 * r)",
        ),
        Mistake(
            "sign-reversed",
            "The error is the guess minus the root. A tangent to this parabola stops short of the "
            "root, so the error stays positive.",
            "-(d**2) / (2 * (r + d))",
        ),
    ],
    also=["d - ((r + d) ** 2 - r**2) / (2 * (r + d))", "(r + d + r**2 / (r + d)) / 2 - r"],
)

error_ratio = Derivation(
    "error_ratio",
    symbols={"k": between(2.2, 7)},
    hints=[
        "Divide f by its derivative. All but one power of x cancels.",
        "Subtract that from x to get the new error, then divide by the old error, which is x.",
    ],
    mistakes=[
        Mistake(
            "share-removed",
            "That is the share of the error that a step removes. We want the share that is left.",
            "1 / k",
        ),
        Mistake(
            "old-over-new",
            "That is the old error over the new. As the error shrinks, the ratio is below 1.",
            "k / (k - 1)",
        ),
        Mistake(
            "move-added",
            "This would make the error grow. Look at the sign in Newton's step.",
            "1 + 1 / k",
        ),
    ],
    also=["1 - 1 / k"],
)

cube_root_guess = Question(
    "cube_root_guess",
    hints=[
        "This f is a power of x, so your last derivation applies, with a k below 1.",
        "Each step multiplies the guess by the same number. Mind its sign.",
    ],
    mistakes=[
        Mistake(
            "assumes-convergence",
            "That is the root, but nothing says that the method gets there. Work out one step.",
            "0",
        ),
        Mistake(
            "side-forgotten",
            "The size is right. On which side of the root does each step land?",
            "32",
        ),
        Mistake(
            "step-count",
            "The rule is right, but count again: the start is not a step.",
            "16",
            "64",
        ),
        Mistake(
            "move-for-guess",
            "You have multiplied by the move. The new guess is the old guess plus the move.",
            "-243",
            "243",
        ),
    ],
    also=["(1 - 3) ** 5"],
)

intercept_move = Derivation(
    "intercept_move",
    symbols={"g": between(0.05, 0.95)},
    hints=[
        "By the chain rule each logarithm gives a fraction, whose bottom cancels with a factor of "
        "the sigmoid's slope. So ℓ′ is linear in g.",
        "Differentiating again brings in the sigmoid's slope once more. Then use Newton's step.",
    ],
    mistakes=[
        Mistake(
            "sign-reversed",
            "When g is above a half, θ is beyond the maximum, so the move has to be negative.",
            "(2 * g - 1) / (2 * g * (1 - g))",
        ),
        Mistake(
            "inner-derivative-missing",
            "A derivative has been taken with respect to g. With respect to θ, each one also has "
            "a factor dg/dθ.",
            "(1 - 2 * g) / 2",
            "(1 / g - 1 / (1 - g)) / (1 / g**2 + 1 / (1 - g) ** 2)",
        ),
        Mistake(
            "one-example-of-two",
            "The move is twice too long. Both examples add to the second derivative.",
            "(1 - 2 * g) / (g * (1 - g))",
        ),
        Mistake(
            "gradient-only",
            "That is ℓ′. Newton's move also takes the second derivative into account.",
            "1 - 2 * g",
        ),
    ],
    also=["(1 / g - 1 / (1 - g)) / 2", "-sp.sinh(sp.log(g / (1 - g)))"],
)

hessian_entry = Derivation(
    "hessian_entry",
    symbols={"h": between(0.05, 0.95), "x_j": between(0.5, 3), "x_k": between(-3, -0.5)},
    hints=[
        "The label and the features are constants. Only h depends on θ.",
        "h is the sigmoid of the score. Multiply the sigmoid's slope by the derivative of the "
        "score with respect to weight k.",
    ],
    mistakes=[
        Mistake(
            "sign-lost",
            "h is subtracted from the label, and that sign survives differentiation.",
            "h * (1 - h) * x_j * x_k",
        ),
        Mistake(
            "inner-derivative-missing",
            "One feature is missing. The chain rule also needs the derivative of the score.",
            "-h * (1 - h) * x_j",
            "-h * (1 - h) * x_k",
        ),
        Mistake(
            "sigmoid-slope-wrong",
            "The features are right, but between h and the score stands the sigmoid's slope.",
            "-x_j * x_k",
            "-h * x_j * x_k",
        ),
        Mistake(
            "same-feature-twice",
            "That is a diagonal entry. The second derivative is with respect to another weight.",
            "-h * (1 - h) * x_j**2",
        ),
    ],
    also=["(h**2 - h) * x_k * x_j"],
)


def weighted_product(theta, X):
    h = sigmoid(X @ theta)
    w = h * (1 - h)
    return -(X.T * w) @ X


def entry_by_entry(theta, X):
    m, n = X.shape
    H = [[0.0] * n for _ in range(n)]
    for i in range(m):
        w = 0.25 / np.cosh(X[i] @ theta / 2) ** 2
        for j in range(n):
            for k in range(n):
                H[j][k] -= w * X[i, j] * X[i, k]
    return H


hessian = Code(
    "hessian",
    parts=[
        Part("ordinary scores", any_rows, weight=3),
        Part("the tails", far_rows, hint=IN_THE_TAILS),
    ],
    hints=[
        "First find the m weights, one for each row, from the probabilities.",
        "Multiplying by a diagonal matrix scales each example by its weight. You can build W, use "
        "broadcasting, or add up outer products in a loop.",
    ],
    mistakes=[
        Mistake(
            "sign-reversed",
            "That is the Hessian of −ℓ, the loss. Ours bends down, so its diagonal is negative.",
            edited(weighted_product, "return -", "return "),
        ),
        Mistake(
            "mean-for-sum",
            "Every entry is m times too small. ℓ is a sum over the examples, and so is H.",
            edited(weighted_product, "@ X", "@ X / len(X)"),
        ),
        Mistake(
            "weights-missing",
            "Your result does not depend on θ. Each example has to be scaled by its weight.",
            "return -X.T @ X",
        ),
        Mistake(
            "weight-is-h",
            "The weight is the sigmoid's slope at the score, not its value.",
            edited(weighted_product, "h * (1 - h)", "h"),
        ),
        Mistake(
            "score-for-probability",
            "The weights have been made from the scores. Turn those into probabilities first.",
            "z = X @ theta\nreturn -(X.T * (z * (1 - z))) @ X",
        ),
        Mistake(
            "weights-twice",
            "Both copies of X have been scaled, so each weight counts squared.",
            edited(weighted_product, "@ X", "@ (X.T * w).T"),
        ),
        Mistake(
            "inner-for-outer",
            "A row times itself with `@` or `dot` is one number, even with `.T`. Each example "
            "should give a whole matrix: its outer product.",
            edited(weighted_product, "-(X.T * w) @ X", "-w @ (X * X).sum(axis=1)"),
            edited(
                weighted_product,
                "-(X.T * w) @ X",
                "np.zeros((len(theta),) * 2) - w @ (X * X).sum(axis=1)",
            ),
        ),
        Mistake(
            "weights-summed",
            "The weights have been added into one number, as a dot product does. Each example "
            "keeps its own.",
            edited(weighted_product, "-(X.T * w) @ X", "-(h @ (1 - h)) * X.T @ X"),
        ),
        Mistake(
            "weights-broadcast",
            "Your W is full, not diagonal. A column of shape (m, 1) times an array of shape (m,) "
            "broadcasts to (m, m).",
            edited(weighted_product, "-(X.T * w) @ X", "-X.T @ (h[:, None] * (1 - h)) @ X"),
        ),
        Mistake(
            "last-example-only",
            "Only the last example counts. Each one should be added to a running total.",
            edited(weighted_product, "-(X.T * w) @ X", "-w[-1] * np.outer(X[-1], X[-1])"),
        ),
        Mistake(
            "ratio-overflows",
            "In one tail both halves of your weight overflow, and inf/inf is nan. Build the "
            "weight from the probability.",
            "u = np.exp(-X @ theta)\nreturn -(X.T * (u / (1 + u) ** 2)) @ X",
        ),
    ],
    also=[
        edited(weighted_product, "-(X.T * w) @ X", "-X.T.dot(np.diag(w)).dot(X)"),
        "z = X @ theta\nreturn -np.einsum('i,ij,ik->jk', sigmoid(z) * sigmoid(-z), X, X)",
        edited(
            weighted_product,
            "-(X.T * w) @ X",
            "-sum(weight * np.outer(x, x) for weight, x in zip(w, X))",
        ),
        entry_by_entry,
    ],
)

curvature_along = Derivation(
    "curvature_along",
    symbols={"w": between(0.02, 0.25), "s": between(-3, 3)},
    hints=[
        "Take one term of the sum for H, with v transposed on its left and v on its right.",
        "Matrix products can be regrouped. Pair each v with the x beside it.",
    ],
    mistakes=[
        Mistake(
            "sign-lost",
            "Each term of H has a minus sign in front, and nothing here cancels it.",
            "w * s**2",
        ),
        Mistake(
            "one-side-only",
            "There is a v on each side of H, and each makes a dot product with x.",
            "-w * s",
        ),
        Mistake(
            "weight-squared",
            "The weight appears only once in an example's term of H.",
            "-((w * s) ** 2)",
        ),
    ],
    also=["-s * w * s"],
)


def solved_step(theta, X, y):
    return theta - np.linalg.solve(hessian(theta, X), gradient(theta, X, y))


def updates_a_copy(theta, X, y):
    new = theta.copy()
    new -= np.linalg.solve(hessian(theta, X), gradient(theta, X, y))
    return new


def by_cholesky(theta, X, y):
    L = np.linalg.cholesky(-hessian(theta, X))
    return theta + np.linalg.solve(L.T, np.linalg.solve(L, gradient(theta, X, y)))


def reweighted_least_squares(theta, X, y):
    z = X @ theta
    h = sigmoid(z)
    W = np.diag(h * (1 - h))
    return np.linalg.solve(X.T @ W @ X, X.T @ W @ (z + (y - h) / (h * (1 - h))))


def row_by_row(theta, X, y):
    H, slope = 0, 0
    for x, label in zip(X, y, strict=True):
        h = sigmoid(x @ theta)
        H, slope = H - h * (1 - h) * np.outer(x, x), slope + (label - h) * x
    return theta - np.linalg.solve(H, slope)


newton_step = Code(
    "newton_step",
    parts=[Part("full steps", full_steps)],
    needs=["hessian"],
    rtol=1e-6,
    atol=1e-7,
    hints=[
        "You need a matrix and a vector, both at the present θ, and you have a function for each.",
        "Solve the linear system for the move, minding its minus sign, then add the move to θ.",
    ],
    mistakes=[
        Mistake(
            "signs-mixed",
            "Your step goes downhill, as if the Hessian were that of −ℓ and the gradient that of "
            "ℓ. Our H is negative already: count the minus signs.",
            edited(solved_step, "hessian", "-hessian"),
        ),
        Mistake(
            "hessian-averaged",
            "The move is m times too long: an averaged Hessian has met a summed gradient.",
            edited(solved_step, "hessian(theta, X)", "hessian(theta, X) / len(X)"),
        ),
        Mistake(
            "gradient-averaged",
            "The move is m times too short: an averaged gradient has met a summed Hessian.",
            edited(solved_step, "hessian(theta, X)", "hessian(theta, X) * len(X)"),
        ),
        Mistake(
            "weights-wrong",
            "The matrix in your step is not the Hessian: its weights are missing, or are just h.",
            edited(solved_step, "hessian(theta, X)", "-X.T @ X"),
            edited(solved_step, "hessian(theta, X)", "-(X.T * sigmoid(X @ theta)) @ X"),
        ),
        Mistake(
            "elementwise-division",
            "Dividing by a matrix works entry by entry, as does its power of −1. Neither solves a "
            "linear system.",
            "return theta - gradient(theta, X, y) / hessian(theta, X)",
            "return theta - (1 / hessian(theta, X)) @ gradient(theta, X, y)",
            "return theta - gradient(theta, X, y) / np.diag(hessian(theta, X))",
        ),
        Mistake(
            "multiplies-by-hessian",
            "You have multiplied by H. More curvature should mean a shorter move.",
            "return theta - hessian(theta, X) @ gradient(theta, X, y)",
        ),
        Mistake(
            "move-only",
            "That is the move, or its negative. Return the place where θ ends up.",
            "return np.linalg.solve(hessian(theta, X), gradient(theta, X, y))",
            "return -np.linalg.solve(hessian(theta, X), gradient(theta, X, y))",
        ),
        Mistake(
            "ridge-off-diagonal",
            "A number added to a matrix goes into every entry. A ridge belongs on the diagonal "
            "alone, and this step needs none.",
            *(edited(solved_step, "X),", f"X) {sign} 1e-{k},") for sign in "+-" for k in (2, 3, 4)),
        ),
        Mistake(
            "residuals-broadcast",
            "Every label has been compared with every probability. A column of shape (m, 1) "
            "minus an array of shape (m,) broadcasts to (m, m).",
            *(
                edited(solved_step, "gradient(theta, X, y)", f"X.T @ ({residuals}).sum(1)")
                for residuals in (
                    "y[:, None] - sigmoid(X @ theta)",
                    "y - sigmoid(X @ theta)[:, None]",
                )
            ),
        ),
        Mistake(
            "updates-in-place",
            "`-=` and `+=` write into the caller's θ, and cannot put fractions into an array of "
            "integers. Make a new array.",
            "theta -= np.linalg.solve(hessian(theta, X), gradient(theta, X, y))\nreturn theta",
            says="Cannot cast",
        ),
        Mistake(
            "integer-copy",
            "A copy of an array of integers holds only integers, so `+=` and `-=` cannot put "
            "fractions into it. Plain `+` and `-` make a new array of the right type.",
            updates_a_copy,
            says="Cannot cast",
        ),
    ],
    also=[
        "return theta - np.linalg.inv(hessian(theta, X)).dot(gradient(theta, X, y))",
        "return theta + np.linalg.lstsq(hessian(theta, X), -gradient(theta, X, y), rcond=None)[0]",
        "return list(theta - np.linalg.pinv(hessian(theta, X)) @ gradient(theta, X, y))",
        by_cholesky,
        reweighted_least_squares,
        row_by_row,
    ],
)


def halving_loop(theta, X, y, slack):
    new, before = newton_step(theta, X, y), log_likelihood(theta, X, y)
    for _ in range(20):
        after = log_likelihood(new, X, y)
        if after >= before - slack:
            break
        new = (theta + new) / 2
    return new


FIFTY_TRIES = edited(halving_loop, "range(20)", "range(50)")


def shrinking_size(theta, X, y, slack):
    move, size = np.linalg.inv(-np.array(hessian(theta, X))) @ gradient(theta, X, y), 1
    while log_likelihood(theta + size * move, X, y) < log_likelihood(theta, X, y) - slack:
        size *= 0.5
    return theta + size * move


halved_step = Code(
    "halved_step",
    parts=[
        Part("steps that do and do not overshoot", good_and_bad_steps, weight=3),
        Part("a larger slack", slacks),
    ],
    needs=["newton_step"],
    rtol=1e-6,
    atol=1e-7,
    # An overshoot starts where h is nearly 1, so 1 - h keeps only four of float32's digits.
    float32_atol=1e-2,
    hints=[
        "The full move is the result of your Newton step minus θ. Work it out just once.",
        "Note ℓ at θ. While ℓ at θ plus the move is below that by more than the slack, halve the "
        "move.",
    ],
    mistakes=[
        Mistake(
            "never-halves",
            "You always take the full step, even when it ends lower than it began.",
            "return newton_step(theta, X, y)",
        ),
        Mistake(
            "halves-once",
            "One halving is not always enough. Test the shorter move too, and keep going.",
            edited(halving_loop, "range(20)", "range(1)"),
        ),
        Mistake(
            "full-step-never-tried",
            "You halve before the first test. Try the full move first: near the top it is best.",
            edited(
                halving_loop, "newton_step(theta, X, y)", "(theta + newton_step(theta, X, y)) / 2"
            ),
            "return (theta + newton_step(theta, X, y)) / 2",
        ),
        Mistake(
            "halves-theta",
            "You are halving the new θ, which pulls it towards zero. Halve the move, which pulls "
            "it back towards the old θ.",
            edited(halving_loop, "(theta + new) / 2", "new / 2"),
        ),
        Mistake(
            "new-theta-as-move",
            "`newton_step` returns the new θ, not the move. The move is how far that lies from "
            "the old θ.",
            edited(halving_loop, "newton_step", "theta + newton_step"),
        ),
        Mistake(
            "rise-refused",
            "You refuse any large change in ℓ. Only a fall counts against a step: a rise is what "
            "we want.",
            edited(FIFTY_TRIES, "after >= before - slack", "abs(after - before) <= slack"),
        ),
        Mistake(
            "slack-wrong-side",
            "You demand a rise of `slack`. It is an allowance: ℓ may fall by that much.",
            edited(FIFTY_TRIES, "- slack", "+ slack"),
        ),
        Mistake(
            "comparison-reversed",
            "You keep the steps that go down and shrink those that go up. ℓ is to be maximised.",
            edited(FIFTY_TRIES, ">= before - slack", "<= before + slack"),
        ),
        Mistake(
            "slack-ignored",
            "A fall that is no bigger than `slack` should be accepted, whatever its value is.",
            edited(halving_loop, "before - slack", "before"),
        ),
    ],
    also=[
        edited(halving_loop, "after >= before - slack", "before - after <= slack"),
        shrinking_size,
    ],
)


def fit_loop(X, y, max_steps, tol):
    theta = np.zeros(X.shape[1])
    for _ in range(max_steps):
        old, theta = theta, halved_step(theta, X, y)
        gain = log_likelihood(theta, X, y) - log_likelihood(old, X, y)
        if gain < tol:
            break
    return theta


def swallows_the_error(X, y, max_steps, tol):
    theta = np.zeros(X.shape[1])
    for _ in range(max_steps):
        try:
            theta = theta - np.linalg.solve(gradient(theta, X, y), hessian(theta, X))
        except np.linalg.LinAlgError:
            break
    return theta


def list_of_heights(X, y, max_steps, tol):
    theta, heights = np.zeros(len(X[0])), [-len(y) * np.log(2)]
    while len(heights) <= max_steps:
        theta = halved_step(theta, X, y)
        heights.append(log_likelihood(theta, X, y))
        if abs(heights[-1] - heights[-2]) <= tol:
            break
    return theta.tolist()


fit_newton = Code(
    "fit_newton",
    parts=[
        Part("finding the maximum", with_a_maximum),
        Part("`max_steps`, `tol` and step halving", rules),
    ],
    needs=["halved_step"],
    # Wide enough for any sound stopping rule to earn the first part.
    rtol=1e-4,
    atol=1e-4,
    # In float32, ℓ stops rising a step sooner.
    float32_atol=3e-3,
    hints=[
        "θ has one entry for each column of X. Let a `for` loop count the steps.",
        "On each pass note ℓ, take the step, and leave the loop if ℓ has risen by too little.",
    ],
    mistakes=[
        Mistake(
            "error-swallowed",
            "θ never leaves zero. Check that each new θ is kept, and that no `try` hides an error "
            "from the solver: a failed step is not convergence.",
            swallows_the_error,
        ),
        Mistake(
            "stops-at-once",
            "You stop after the first step. The gain is the new ℓ minus the old, and the loop "
            "ends only when that is small.",
            edited(fit_loop, "gain < tol", "-gain < tol"),
        ),
        Mistake(
            "hessian-not-recomputed",
            "Every step uses the Hessian at zero, so the quadratic rate is lost. The weights "
            "change whenever θ does.",
            edited(
                fit_loop,
                "halved_step(theta, X, y)",
                "theta - np.linalg.solve(hessian(0 * theta, X), gradient(theta, X, y))",
            ),
        ),
        Mistake(
            "no-iteration-cap",
            "Your loop takes no notice of `max_steps`. Without a cap, a fit that does not settle "
            "never ends.",
            edited(fit_loop, "max_steps", "1000"),
        ),
        Mistake(
            "step-count",
            "When `max_steps` ends the loop, you have taken one step too few or one too many.",
            edited(fit_loop, "max_steps", "1, max_steps"),
            edited(fit_loop, "max_steps", "max_steps + 1"),
        ),
        Mistake(
            "tolerance-ignored",
            "You go on after a step has gained less than `tol`. Test the rise in ℓ over that one "
            "step: not the gradient, the move, or the rise since the start.",
            edited(fit_loop, "tol", "1e-10"),
            edited(
                fit_loop,
                "gain <",
                "np.linalg.norm(theta - old) <",
                "max_steps",
                "min(max_steps, 8)",
            ),
        ),
        Mistake(
            "last-step-dropped",
            "You stop at the right moment, but return the θ from before the last step.",
            edited(fit_loop, "break", "return old"),
        ),
        Mistake(
            "no-halving",
            "You take full steps. Even from zero, an outlier can make one of them overshoot.",
            edited(fit_loop, "halved_step", "newton_step"),
        ),
    ],
    also=[
        list_of_heights,
        edited(fit_loop, "halved_step(theta, X, y)", "halved_step(theta, X, y, slack=0)"),
    ],
)

working_target = Derivation(
    "working_target",
    symbols={
        "z": between(-2, 2),
        "y": between(0, 1),
        "h": between(0.1, 0.9),
        "w": between(0.05, 0.25),
    },
    hints=[
        "Move the term in the old θ to the right. X times the old θ is the vector of scores.",
        "Both terms on the right must begin with X transposed times W. The residuals lack the W, "
        "so put it in together with its inverse.",
    ],
    mistakes=[
        Mistake(
            "score-missing",
            "Fitting that target gives the move. The new θ also contains the old one.",
            "(y - h) / w",
        ),
        Mistake(
            "weight-left-in",
            "That is the target times its weight. Least squares supplies that factor itself.",
            "w * z + y - h",
        ),
        Mistake(
            "weight-not-undone",
            "Least squares multiplies each target by its weight, but Newton's residual has no "
            "such factor. The target has to undo it.",
            "z + y - h",
            "z + w * (y - h)",
        ),
        Mistake(
            "sign-reversed",
            "An example whose label is above its probability should pull its score up.",
            "z - (y - h) / w",
        ),
    ],
    also=["(w * z + y - h) / w"],
)


def one_solve_each(theta, X):
    H = hessian(theta, X)
    return [np.sqrt(-unit @ np.linalg.solve(H, unit)) for unit in np.eye(len(theta))]


standard_errors = Code(
    "standard_errors",
    parts=[Part("standard errors", invertible)],
    needs=["hessian"],
    rtol=1e-6,
    hints=[
        "Compare the order of the operations in the draft with that in the formula.",
        "The diagonal of an inverse is not the reciprocal of the diagonal. Here we do need the "
        "inverse itself.",
    ],
    mistakes=[
        Mistake(
            "reciprocal-of-diagonal",
            "This treats the other weights as known, and so ignores how they can make up for "
            "each other. Invert the whole matrix before you take its diagonal.",
            "return np.sqrt(1 / np.diag(-hessian(theta, X)))",
        ),
        Mistake(
            "variances",
            "Those are the variances. A standard error is a standard deviation.",
            "return np.diag(np.linalg.inv(-hessian(theta, X)))",
        ),
        Mistake(
            "minus-missing",
            "The inverse of H has a negative diagonal, whose square root is nan. The covariance "
            "comes from −H.",
            "return np.sqrt(np.diag(np.linalg.inv(hessian(theta, X))))",
        ),
        Mistake(
            "not-inverted",
            "That measures the curvature. A sharper peak should give a smaller error.",
            "return np.sqrt(np.diag(-hessian(theta, X)))",
        ),
        Mistake(
            "sample-size-again",
            "You are out by the square root of m. H is a sum, so it allows for m already.",
            "return np.sqrt(np.diag(np.linalg.inv(-hessian(theta, X))) / len(X))",
            "return np.sqrt(np.diag(np.linalg.inv(-hessian(theta, X))) * len(X))",
        ),
    ],
    also=["return (-np.linalg.pinv(hessian(theta, X)).diagonal()) ** 0.5", one_solve_each],
)
