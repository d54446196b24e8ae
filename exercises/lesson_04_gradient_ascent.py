"""Lesson 04: the update, its step size, scaling, stopping, mini-batches and separable data."""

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
    between,
    call,
    design_matrix,
    edited,
    labels,
    numbers,
    one_of,
)

add_bias = gradient = sigmoid = IN_NOTEBOOK

Problem = tuple[np.ndarray, np.ndarray, np.ndarray, float]


def problem(rng: Rng, m: int, n: int, whole: bool = False) -> Problem:
    """X, y, a start (of integers if `whole`) and a step size that is safe, so never chaotic."""
    X = design_matrix(rng, m, n)
    start = rng.choice([-1, 1], n) if whole else numbers(rng, n, high=0.9)
    alpha = rng.uniform(1.5, 2.5) / max(np.linalg.eigvalsh(X.T @ X)[-1], 4)
    return X, labels(rng, m), start, round(float(alpha), 3)


def row_counts(rng: Rng, m: int) -> np.ndarray:
    """All different, none 1 and some not whole, so that `gradient` cannot take the step."""
    return rng.choice([0.5, 1.5, 2, 2.5, 3], m, replace=False)


def single_steps(rng: Rng) -> Cases:
    for m, n in ((3, 2), (5, 3), (1, 4), (2, 5)):
        X, y, theta, alpha = problem(rng, m, n)
        yield call(theta, X, y, alpha, row_counts(rng, m))


def single_steps_from_integers(rng: Rng) -> Cases:
    for m, n in ((3, 2), (4, 3)):
        X, y, theta, alpha = problem(rng, m, n, whole=True)
        yield call(theta, X, y, alpha, row_counts(rng, m))


def climbs(rng: Rng) -> Cases:
    for m, n, steps in ((4, 2, 3), (5, 3, 1), (6, 4, int(rng.integers(7, 12))), (1, 3, 4)):
        yield call(*problem(rng, m, n), steps)


def unusual_climbs(rng: Rng) -> Cases:
    yield call(*problem(rng, 3, 2), 0)
    yield call(*problem(rng, 4, 3, whole=True), 2)


def designs(rng: Rng) -> Cases:
    yield call(design_matrix(rng, 3, 2))
    yield call(design_matrix(rng, 7, 3))
    yield call(np.column_stack([np.ones(4, dtype=int), rng.choice(np.arange(50, 85), 4, False)]))


def measurements(rng: Rng, m: int, count: int) -> np.ndarray:
    """Integer columns that differ in centre and in spread, none of them constant."""
    columns = [rng.choice(12, m, replace=False) * (2 + 5 * j) for j in range(count)]
    return np.asarray(np.column_stack(columns) + rng.integers(3, 40, count))


def tables(rng: Rng) -> Cases:
    yield call(measurements(rng, 3, 2) / 2)
    yield call(measurements(rng, 4, 1) / 2)
    yield call(measurements(rng, 5, 3))
    yield call(-measurements(rng, 3, 4) / 4)


def fits(rng: Rng) -> Cases:
    """With enough rows that no two columns are collinear by chance: the answer is unique."""
    yield call(numbers(rng, 2), measurements(rng, 3, 1) / 2)
    yield call(numbers(rng, 3), measurements(rng, 8, 2) / 2)
    yield call(numbers(rng, 4), measurements(rng, 10, 3))


def stopping_after(rng: Rng, steps: int, given: Problem, narrowly: bool = True) -> float:
    """A tolerance that the gradient only just meets after `steps`, or only just misses."""
    X, y, theta, alpha = given
    for _ in range(steps + 1):
        uphill = X.T @ (y - 1 / (1 + np.exp(-X @ theta)))
        theta = theta + alpha * uphill
    margin = rng.uniform(0.002, 0.004) * (1 if narrowly else -1)
    return float(f"{np.linalg.norm(uphill) * (1 + margin):.4g}")


def tolerances(rng: Rng) -> Cases:
    for m, n, steps, narrowly in ((4, 2, 3, True), (6, 3, 5, False), (7, 4, 2, False)):
        given = problem(rng, m, n)
        yield call(*given, stopping_after(rng, steps, given, narrowly), 20)


def stopping_edges(rng: Rng) -> Cases:
    for cap in (int(rng.integers(2, 5)), 0):
        given = problem(rng, 5, 3)
        yield call(*given, stopping_after(rng, 7, given), cap)
    yield call(*problem(rng, 3, 2), 50.0, 10)
    given = problem(rng, 4, 3, whole=True)
    yield call(*given, stopping_after(rng, 2, given), 10)
    # Twin rows with opposite labels: at zero the gradient is exactly 0 in any order of summing.
    twins = np.array([[1.0, rng.integers(2, 9)]] * 2)
    yield call(twins, labels(rng, 2), np.zeros(2), 0.05, 0.0, 5)


def epochs(rng: Rng, *shapes: tuple[int, int, int]) -> Cases:
    for m, n, size in shapes:
        X, y, theta, alpha = problem(rng, m, n)
        yield call(theta, X, y, alpha, size)


def whole_batches(rng: Rng) -> Cases:
    return epochs(rng, (4, 3, 2), (9, 2, 3), (3, 4, 1), (5, 2, 5))


def short_batches(rng: Rng) -> Cases:
    return epochs(rng, (5, 3, 2), (7, 2, 4), (3, 2, 8), (7, 2, 3))


DESCENDS = "You are walking downhill. Descent is for a loss; a log-likelihood is climbed."
MEAN = "Your steps are too short by the number of rows. Our gradient is a sum, not a mean."
ONE_BY_ONE = (
    "The weights change one after another, so the later ones see a mixture of old and new. "
    "Work out the whole gradient before you change any of them."
)
PER_EXAMPLE = (
    "The weights change after every example, so later examples see new weights. One step uses "
    "the errors of all the rows, measured at the same weights."
)
ALIAS = (
    "Assignment gives an array a second name, not a copy, so your update writes into the "
    "caller's starting weights."
)
INTEGERS = "A copy of an array of integers still holds integers, and has no room for fractions."

# Edits that several exercises share, as old text and new.
DOWNHILL = ("theta + alpha", "theta - alpha")
IN_PLACE = ("theta = theta +", "theta +=")
NO_COPY = ("theta0.astype(float)", "theta0")

CLIMB_PARTS = (Part("ordinary climbs", climbs, 3), Part("unusual starts", unusual_climbs))

score_change = Derivation(
    "score_change",
    symbols={
        "alpha": between(0.05, 0.9),
        "x": between(-3, 4),
        "h": between(0.1, 0.9),
        "label": one_of(0, 1),
    },
    hints=[
        "With one example the sum has one term. Write down the change in each of the two weights.",
        "The score changes by the change in the intercept, plus x times the change in the slope.",
    ],
    mistakes=[
        Mistake(
            "weight-not-score",
            "That is the change in one weight. The score depends on both.",
            "alpha * (label - h) * x",
            "alpha * (label - h)",
        ),
        Mistake(
            "intercept-forgotten",
            "That is what the slope contributes. The intercept moves too: its input is 1.",
            "alpha * (label - h) * x**2",
        ),
        Mistake(
            "input-used-once",
            "The input comes in twice: in the slope's update, and again in the score.",
            "alpha * (label - h) * (1 + x)",
        ),
        Mistake(
            "sign-reversed",
            "A label of 1 should raise the score. Look at the order in the error.",
            "alpha * (h - label) * (1 + x**2)",
        ),
    ],
    also=["alpha * (label - h) + x * (alpha * label * x - alpha * h * x)"],
)


def one_step(theta, X, y, alpha, counts):
    h = sigmoid(X @ theta)
    errors = counts * (y - h)
    return theta + alpha * (X.T @ errors)


def step_by_weight(theta, X, y, alpha, counts):
    theta = theta * 1.0
    for j in range(len(theta)):
        theta[j] += alpha * (X.T @ (counts * (y - sigmoid(X @ theta))))[j]
    return theta


def step_by_example(theta, X, y, alpha, counts):
    for row, label, count in zip(X, y, counts, strict=True):
        theta = theta + alpha * count * (label - sigmoid(row @ theta)) * row
    return theta


def step_into_a_copy(theta, X, y, alpha, counts):
    new = theta.copy()
    new[:] = theta + alpha * (X.T @ (counts * (y - sigmoid(X @ theta))))
    return new


def step_by_sums(theta, X, y, alpha, counts):
    new = []
    for j in range(len(theta)):
        total = 0
        for i in range(len(y)):
            score = sum(theta[k] * X[i][k] for k in range(len(theta)))
            total += counts[i] * (y[i] - 1 / (1 + np.exp(-score))) * X[i][j]
        new.append(theta[j] + alpha * total)
    return new


step_with_loops = Code(
    "step_with_loops",
    parts=[
        Part("ordinary weights", single_steps, 3),
        Part("integer weights", single_steps_from_integers),
    ],
    hints=[
        "Keep two arrays: the old weights, which you only read, and new ones, made of floats.",
        "For each example, add up its score, squash it, and subtract that from the label.",
        "Each example then adds to each new weight its error, times its count, that input and α.",
    ],
    mistakes=[
        Mistake(
            "counts-ignored",
            "Every row counts once in your step, as it does in `gradient`. Each row's term has "
            "to be scaled by its own count.",
            "return theta + alpha * gradient(theta, X, y)",
        ),
        Mistake(
            "count-misplaced",
            "A count scales the row's whole term, and leaves its label and its score alone.",
            edited(one_step, "(y - h)", "y - h"),
            "return theta + alpha * gradient(theta, counts[:, None] * X, y)",
        ),
        Mistake(
            "descends",
            "You step downhill. For ascent the error is the label minus the probability, and "
            "the step is added.",
            edited(one_step, "X.T", "-X.T"),
        ),
        Mistake("mean-for-sum", MEAN, edited(one_step, "X.T @ errors", "X.T @ errors / len(y)")),
        Mistake(
            "feature-factor-missing",
            "Every weight moves by the same amount. Each error has to be multiplied by the input "
            "that belongs to that weight.",
            edited(one_step, "X.T @ errors", "np.sum(errors)"),
        ),
        Mistake(
            "extra-sigmoid-slope",
            "There is a factor h(1 − h) too many. It cancelled when you derived the gradient.",
            edited(one_step, "(y - h)", "(y - h) * h * (1 - h)"),
        ),
        Mistake(
            "last-example-only",
            "Only the last example counts. Each one should add to the total, not replace it.",
            edited(one_step, "X.T @ errors", "errors[-1] * X[-1]"),
        ),
        Mistake(
            "first-example-only",
            "Only the first example counts. Is the `return` inside the loop?",
            edited(one_step, "X.T @ errors", "errors[0] * X[0]"),
        ),
        Mistake(
            "elementwise-product",
            "You have one row for each example. Those rows still have to be added up.",
            edited(one_step, "X.T @ errors", "errors[:, None] * X"),
        ),
        Mistake(
            "summed-to-one-number",
            "All the weights share one total. Sum over the examples only, once for each weight.",
            edited(one_step, "X.T @ errors", "np.sum(X.T @ errors)"),
        ),
        Mistake(
            "total-not-reset",
            "The first weight is right, but its total spills into the next. Start each from zero.",
            edited(one_step, "X.T @ errors", "np.cumsum(X.T @ errors)"),
        ),
        Mistake(
            "score-not-reset",
            "Each example's score carries on from the one before. Start each from zero.",
            edited(one_step, "X @ theta", "np.cumsum(X @ theta)"),
        ),
        Mistake(
            "score-not-summed",
            "Each weight gets a probability of its own. An example has one score, summed over "
            "all its inputs before the sigmoid is applied.",
            edited(one_step, "X.T @ errors", "counts @ ((y[:, None] - sigmoid(X * theta)) * X)"),
        ),
        Mistake(
            "sigmoid-missing",
            "The label is compared with the raw score. Turn the score into a probability first.",
            edited(one_step, "sigmoid(X @ theta)", "X @ theta"),
        ),
        Mistake(
            "broadcast-in-sum",
            "Every label meets every probability: a column of shape (m, 1) and an array of shape "
            "(m,) broadcast to (m, m), and the sum hides it.",
            edited(one_step, "X.T @ errors", "(counts * X.T @ (y[:, None] - h)).sum(axis=1)"),
            edited(one_step, "X.T @ errors", "(counts * X.T @ (y - h[:, None])).sum(axis=1)"),
        ),
        Mistake(
            "step-size-ignored",
            "You add the whole gradient. It should be scaled by the step size.",
            edited(one_step, "alpha * ", ""),
        ),
        Mistake(
            "change-only",
            "That is the move, not where it leads. Add it to the old weights.",
            edited(one_step, "theta + ", ""),
            edited(one_step, "theta + alpha * ", ""),
        ),
        Mistake("one-after-another", ONE_BY_ONE, step_by_weight),
        Mistake("updates-per-example", PER_EXAMPLE, step_by_example),
        Mistake(
            "copy-is-alias",
            ALIAS,
            edited(step_by_weight, "theta * 1.0", "theta"),
            edited(step_into_a_copy, "theta.copy()", "theta"),
            edited(step_by_example, "theta =", "theta[:] ="),
        ),
        Mistake(
            "integer-buffer",
            INTEGERS,
            step_into_a_copy,
        ),
    ],
    also=[
        step_by_sums,
        "return theta + alpha * sum("
        "c * (t - sigmoid(row.dot(theta))) * row for row, t, c in zip(X, y, counts))",
        "return theta - alpha * np.einsum('ij,i,i->j', X, counts, sigmoid(X @ theta) - y)",
    ],
)


def climb(X, y, theta0, alpha, steps):
    theta = theta0.astype(float)
    for _ in range(steps):
        theta = theta + alpha * gradient(theta, X, y)
    return theta


def climb_by_weight(X, y, theta0, alpha, steps):
    theta = theta0.astype(float)
    for _ in range(steps):
        for j in range(len(theta)):
            theta[j] += alpha * gradient(theta, X, y)[j]
    return theta


def climb_by_example(X, y, theta0, alpha, steps):
    theta = theta0.astype(float)
    for _ in range(steps):
        for row, target in zip(X, y, strict=True):
            theta = theta + alpha * (target - sigmoid(row @ theta)) * row
    return theta


def climb_by_earlier_step(X, y, theta0, alpha, steps):
    theta = theta0
    for _ in range(steps):
        theta = step_with_loops(theta, X, y, alpha, np.ones(len(y)))
    return theta


def climb_counting_down(X, y, theta0, alpha, steps):
    while steps > 0:
        theta0 = theta0 - alpha * (sigmoid(X.dot(theta0)) - y).dot(X)
        steps -= 1
    return list(theta0)


gradient_ascent = Code(
    "gradient_ascent",
    parts=CLIMB_PARTS,
    needs=["step_with_loops"],
    hints=[
        "Begin with a copy of the start that holds floats, and repeat one update `steps` times.",
        "The gradient changes as the weights do, so it has to be worked out inside the loop.",
    ],
    mistakes=[
        Mistake("descends", DESCENDS, edited(climb, *DOWNHILL)),
        Mistake(
            "mean-for-sum",
            MEAN,
            edited(climb, "gradient(theta, X, y)", "gradient(theta, X, y) / len(y)"),
        ),
        Mistake("one-after-another", ONE_BY_ONE, climb_by_weight),
        Mistake("updates-per-example", PER_EXAMPLE, climb_by_example),
        Mistake("copy-is-alias", ALIAS, edited(climb, *IN_PLACE, *NO_COPY)),
        Mistake(
            "step-size-ignored",
            "Your steps are the same whatever `alpha` is. It should scale each one.",
            *(edited(climb, "alpha", fixed) for fixed in ("1", "0.1", "0.01")),
        ),
        Mistake(
            "start-ignored",
            "You always start from zero. The caller chooses the start.",
            edited(climb, "theta0.astype(float)", "np.zeros(X.shape[1])"),
        ),
        Mistake(
            "one-step-too-few",
            "You stop one update early. Count how many times your loop runs.",
            edited(climb, "range(steps)", "range(1, steps)"),
        ),
        Mistake(
            "one-step-too-many",
            "You make one update too many. With `steps` at 0 there should be none.",
            edited(climb, "range(steps)", "range(steps + 1)"),
        ),
        Mistake(
            "gradient-computed-once",
            "You walk in a straight line, along the gradient at the start. Measure it afresh "
            "at the current weights before every step.",
            edited(climb, "gradient(theta, X, y)", "gradient(theta0, X, y)"),
        ),
        Mistake(
            "only-one-step",
            "The result is one step from the start. Is the `return` inside the loop, or does "
            "each pass begin from the start again?",
            edited(climb, "theta +", "theta0 +", "gradient(theta, X, y)", "gradient(theta0, X, y)"),
        ),
    ],
    also=[
        climb_by_earlier_step,
        climb_counting_down,
    ],
)


def path_of_copies(X, y, theta0, alpha, steps):
    theta = theta0.astype(float)
    path = [theta.copy()]
    for _ in range(steps):
        theta += alpha * gradient(theta, X, y)
        path.append(theta.copy())
    return np.array(path)


def path_by_weight(X, y, theta0, alpha, steps):
    theta = theta0.astype(float)
    path = [theta.copy()]
    for _ in range(steps):
        for j in range(len(theta)):
            theta[j] += alpha * gradient(theta, X, y)[j]
        path.append(theta.copy())
    return np.array(path)


def path_by_earlier_step(X, y, theta0, alpha, steps):
    path = np.zeros((steps + 1, len(theta0)))
    path[0] = theta0
    for k in range(steps):
        path[k + 1] = step_with_loops(path[k], X, y, alpha, np.ones(len(y)))
    return path


FIRST_ROW_ALIAS = ("[theta.copy()]", "[theta]")
LATER_ROWS_ALIAS = ("append(theta.copy())", "append(theta)")

ascent_path = Code(
    "ascent_path",
    parts=CLIMB_PARTS,
    needs=["step_with_loops", "gradient_ascent"],
    hints=[
        "How many arrays does the draft ever make? A list holds the array itself, not a snapshot.",
        "When the draft updates the second weight, at which point does it measure the gradient?",
    ],
    mistakes=[
        Mistake(
            "both-bugs-remain",
            "Both bugs are still there. Begin by asking why all the rows are the same.",
            edited(path_by_weight, *FIRST_ROW_ALIAS, *LATER_ROWS_ALIAS),
        ),
        Mistake(
            "rows-are-aliases",
            "The last row is right, but every row is that same array, changed in place. Each "
            "row needs an array of its own.",
            edited(path_of_copies, *FIRST_ROW_ALIAS, *LATER_ROWS_ALIAS),
        ),
        Mistake(
            "first-row-is-alias",
            "Only the first row is wrong: it is still the very array that you go on to change.",
            edited(path_of_copies, *FIRST_ROW_ALIAS),
        ),
        Mistake(
            "one-after-another",
            f"The rows differ now, which leaves one bug. {ONE_BY_ONE}",
            path_by_weight,
        ),
        Mistake("copy-is-alias", ALIAS, edited(path_of_copies, *NO_COPY)),
        Mistake("descends", DESCENDS, edited(path_of_copies, "+=", "-=")),
        Mistake(
            "start-left-out",
            "The first row is missing: row 0 is the start, before any update.",
            edited(path_of_copies, "(path)", "(path[1:])"),
        ),
        Mistake(
            "end-left-out",
            "The last row is missing: record the weights after the final update too.",
            edited(path_of_copies, "(path)", "(path[:-1])"),
        ),
    ],
    also=[
        path_of_copies,
        "return [gradient_ascent(X, y, theta0, alpha, k) for k in range(steps + 1)]",
        path_by_earlier_step,
    ],
)

guaranteed_gain = Derivation(
    "guaranteed_gain",
    symbols={"alpha": between(0.1, 0.9), "G": between(1.2, 4), "lam": between(2, 30)},
    hints=[
        "With a constant second derivative, the slope is a straight line in s. You know its value "
        "at 0.",
        "The gain is the area under that line from 0 to α, like distance under steady braking.",
    ],
    mistakes=[
        Mistake(
            "half-missing",
            "The loss to curvature is twice too large. Integrating s brings in a half.",
            "alpha * G**2 - lam * alpha**2 * G**2 / 4",
        ),
        Mistake(
            "quarter-missing",
            "The bound on the curvature has a quarter in it, from the sigmoid's steepest slope.",
            "alpha * G**2 - lam * alpha**2 * G**2 / 2",
        ),
        Mistake(
            "integrated-once",
            "That is the slope at the end of the step. Integrate once more to get the height.",
            "G**2 - lam * alpha * G**2 / 4",
        ),
        Mistake(
            "starting-slope-lost",
            "That is only the loss to curvature. The first integration has a constant: the slope "
            "at the start.",
            "-lam * alpha**2 * G**2 / 8",
        ),
        Mistake(
            "curves-upwards",
            "In your answer a longer step is always better. The ground curves downwards.",
            "alpha * G**2 + lam * alpha**2 * G**2 / 8",
        ),
    ],
    also=[
        "alpha * G**2 * (1 - 0.125 * alpha * lam)",
        "sp.Integral(G**2 - lam * G**2 * sp.Symbol('s') / 4, (sp.Symbol('s'), 0, alpha))",
    ],
)

step_limit = Code(
    "step_limit",
    parts=[Part("design matrices", designs)],
    hints=[
        "The matrix that you need is square, with a row and a column for each weight.",
        "`eigvalsh` returns all the eigenvalues, from the smallest to the largest.",
    ],
    mistakes=[
        Mistake(
            "smallest-eigenvalue",
            "That uses the smallest eigenvalue. The sharpest curvature is what limits the step.",
            "return 8 / np.linalg.eigvalsh(X.T @ X)[0]",
        ),
        Mistake(
            "every-eigenvalue",
            "You have one limit for each eigenvalue. Only the strictest is wanted.",
            "return 8 / np.linalg.eigvalsh(X.T @ X)",
        ),
        Mistake(
            "half-the-limit",
            "That is the step size that we shall use. The exercise asks for the limit itself.",
            "return 4 / np.linalg.eigvalsh(X.T @ X)[-1]",
        ),
        Mistake(
            "product-missing",
            "Only a square matrix has eigenvalues. Form the matrix product in the formula first.",
            "return 8 / np.linalg.eigvalsh(X)[-1]",
            says="must be square",
        ),
        Mistake(
            "largest-entry",
            "That uses the largest entry of the matrix, which is not its largest eigenvalue.",
            "return 8 / np.max(X.T @ X)",
        ),
        Mistake(
            "singular-value",
            "That uses the largest singular value of X. The eigenvalue is its square.",
            "return 8 / np.linalg.norm(X, 2)",
        ),
        Mistake(
            "mean-for-sum",
            "That is the limit for the mean log-likelihood. Ours is a sum, and curves more.",
            "return 8 / np.linalg.eigvalsh(X.T @ X / len(X))[-1]",
        ),
    ],
    also=[
        "return 8 / np.linalg.norm(X, 2) ** 2",
        "return 8 / max(np.linalg.eigvals(sum(np.outer(row, row) for row in X)))",
    ],
)


def scaled_into_a_copy(X):
    Z = X.copy()
    Z[:] = (X - X.mean(axis=0)) / X.std(axis=0)
    return Z


def scaled_by_column(X):
    Z = np.zeros(X.shape)
    for j in range(X.shape[1]):
        centred = X[:, j] - sum(X[:, j]) / len(X)
        Z[:, j] = centred / np.sqrt(centred @ centred / len(X))
    return Z


standardise = Code(
    "standardise",
    parts=[Part("tables of features", tables)],
    hints=[
        "You need one mean and one standard deviation for each column. Which axis is summed away?",
        "An array with one entry for each column broadcasts across all the rows.",
    ],
    mistakes=[
        Mistake(
            "whole-matrix",
            "A mean or a spread is taken over the whole table. Each column needs its own.",
            "return (X - X.mean()) / X.std()",
            "return (X - X.mean(axis=0)) / X.std()",
            "return (X - X.mean()) / X.std(axis=0)",
        ),
        Mistake(
            "by-rows",
            "You have standardised each example. A feature is a column.",
            "return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)",
        ),
        Mistake(
            "variance-for-deviation",
            "You divide by the variance. The standard deviation is its square root.",
            "return (X - X.mean(axis=0)) / X.var(axis=0)",
        ),
        Mistake(
            "sample-deviation",
            "Your variance divides by m − 1. Here it divides by m.",
            "return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)",
        ),
        Mistake(
            "brackets-missing",
            "Python divides before it subtracts, so only the mean was scaled.",
            "return X - X.mean(axis=0) / X.std(axis=0)",
        ),
        Mistake(
            "half-done",
            "There are two things to do to each column, a shift and a scaling. One is missing.",
            "return X / X.std(axis=0)",
            "return X - X.mean(axis=0)",
        ),
        Mistake(
            "integer-buffer",
            INTEGERS,
            scaled_into_a_copy,
        ),
    ],
    also=[
        "from scipy.stats import zscore\nreturn zscore(X)",
        "return (X - np.mean(X, 0, keepdims=True)) / (np.std(X, 0, keepdims=True) + 1e-8)",
        scaled_by_column,
    ],
)

standardised_limit = Question(
    "standardised_limit",
    digits=2,
    hints=[
        "Each entry is the dot product of two columns. What do standardised values add up to, "
        "and what do their squares add up to?",
        "The eigenvalues of a diagonal matrix are its diagonal entries.",
    ],
    mistakes=[
        Mistake(
            "mean-for-sum",
            "The squares in each column average 1, but the matrix holds their sum.",
            "8",
        ),
        Mistake(
            "half-the-limit",
            "That is half of the limit. Did you halve it, or add the two eigenvalues together?",
            "0.17",
        ),
        Mistake("cut-short", "Nearly. Round to the nearest hundredth, not down.", "0.34"),
        Mistake("eigenvalue-only", "That is the eigenvalue. Now turn it into a step size.", "23"),
        Mistake(
            "sample-deviation",
            "Our variance divides by m, not by m − 1. Look again at the sums of squares.",
            "0.36",
        ),
    ],
    also=["8 / 23"],
)


def climb_until_flat(X, y, theta0, alpha, tol, max_steps):
    theta = theta0.astype(float)
    steps = 0
    while steps < max_steps and np.linalg.norm(gradient(theta, X, y)) > tol:
        theta = theta + alpha * gradient(theta, X, y)
        steps += 1
    return theta, steps


def counted_by_loop_variable(X, y, theta0, alpha, tol, max_steps):
    theta = theta0
    for k in range(max_steps):  # noqa: B007
        if np.linalg.norm(gradient(theta, X, y)) <= tol:
            break
        theta = theta + alpha * gradient(theta, X, y)
    return theta, k


def tested_after_update(X, y, theta0, alpha, tol, max_steps):
    theta = theta0
    for k in range(max_steps):
        uphill = gradient(theta, X, y)
        theta = theta + alpha * uphill
        if np.linalg.norm(uphill) <= tol:
            return theta, k + 1
    return theta, max_steps


def first_flat_row_of_path(X, y, theta0, alpha, tol, max_steps):
    for k, theta in enumerate(ascent_path(X, y, theta0, alpha, max_steps)):  # noqa: B007
        if sum(part**2 for part in gradient(theta, X, y)) <= tol**2:
            break
    return [list(theta), k]


LENGTH = "np.linalg.norm(gradient(theta, X, y))"

ascend_until = Code(
    "ascend_until",
    parts=[Part("ordinary stops", tolerances), Part("the edges", stopping_edges)],
    needs=["step_with_loops", "gradient_ascent", "ascent_path"],
    hints=[
        "In each pass: find the gradient, test its length, and only then update.",
        "There are two ways out, flat ground and the cap. Both return the weights and the count.",
    ],
    mistakes=[
        Mistake(
            "no-cap",
            "You climb on past `max_steps`. Without a cap, a bad step size means an endless loop.",
            edited(climb_until_flat, "steps < max_steps and ", ""),
        ),
        Mistake(
            "cap-off-by-one",
            "At the cap you are out by one. Exactly `max_steps` updates are allowed, and counted.",
            edited(climb_until_flat, "< max_steps", "<= max_steps"),
            edited(climb_until_flat, "max_steps", "max_steps - 1"),
        ),
        Mistake(
            "loop-variable-as-count",
            "When the loop runs to its end, its variable is one less than the number of updates. "
            "With a cap of 0, the loop never sets it at all.",
            counted_by_loop_variable,
            edited(counted_by_loop_variable, "theta = theta0", "theta, k = theta0, 0"),
        ),
        Mistake(
            "tolerance-ignored",
            "You always run to the cap. Stop as soon as the gradient is short enough.",
            edited(climb_until_flat, f" and {LENGTH} > tol", ""),
        ),
        Mistake(
            "tests-the-step",
            "You test the length of the step, which a small step size makes small anywhere. "
            "Test the gradient itself.",
            edited(climb_until_flat, "np.linalg.norm", "alpha * np.linalg.norm"),
        ),
        Mistake(
            "other-length",
            "You measure the gradient in some other way. Its Euclidean length is the square root "
            "of the sum of its squares.",
            edited(climb_until_flat, LENGTH, "np.abs(gradient(theta, X, y)).max()"),
            edited(climb_until_flat, LENGTH, "np.abs(gradient(theta, X, y)).sum()"),
            edited(climb_until_flat, LENGTH, "np.sum(gradient(theta, X, y) ** 2)"),
        ),
        Mistake(
            "tie-goes-on",
            "A gradient whose length equals the tolerance is short enough.",
            edited(climb_until_flat, "> tol", ">= tol"),
        ),
        Mistake(
            "tests-after-update",
            "You make one more update after the gradient is short enough. Test it first.",
            tested_after_update,
        ),
        Mistake(
            "count-off-by-one",
            "The weights are right, but the count is out by one. Count updates, not tests.",
            edited(climb_until_flat, "theta, steps", "theta, steps + 1"),
            edited(climb_until_flat, "theta, steps", "theta, steps - 1"),
        ),
        Mistake(
            "not-the-pair",
            "Return two things: first the weights, then the number of updates.",
            edited(climb_until_flat, "theta, steps", "theta"),
            edited(climb_until_flat, "theta, steps", "steps, theta"),
        ),
        Mistake("descends", DESCENDS, edited(climb_until_flat, *DOWNHILL)),
        Mistake("copy-is-alias", ALIAS, edited(climb_until_flat, *IN_PLACE, *NO_COPY)),
    ],
    also=[
        climb_until_flat,
        edited(
            climb_until_flat,
            "theta + alpha * gradient(theta, X, y)",
            "gradient_ascent(X, y, theta, alpha, 1)",
        ),
        first_flat_row_of_path,
    ],
)


def epoch_by_slices(theta, X, y, alpha, size):
    for i in range(0, len(y), size):
        rows = slice(i, i + size)
        theta = theta + alpha * gradient(theta, X[rows], y[rows])
    return theta


def epoch_by_example(theta, X, y, alpha, size):
    for row, target in zip(X, y, strict=True):
        theta = theta + alpha * (target - sigmoid(row @ theta)) * row
    return theta


def epoch_by_splitting(theta, X, y, alpha, size):
    cuts = list(range(size, len(y), size))
    for rows, targets in zip(np.split(X, cuts), np.split(y, cuts), strict=True):
        theta = gradient_ascent(rows, targets, theta, alpha, 1)
    return theta


def epoch_by_running_total(theta, X, y, alpha, size):
    theta, total = theta.copy(), 0
    for i in range(len(y)):
        total = total + (y[i] - sigmoid(X[i] @ theta)) * X[i]
        if (i + 1) % size == 0 or i == len(y) - 1:
            theta += alpha * total
            total = 0
    return theta


minibatch_epoch = Code(
    "minibatch_epoch",
    parts=[Part("whole batches", whole_batches), Part("a short last batch", short_batches)],
    needs=["step_with_loops", "gradient_ascent"],
    hints=[
        "Loop over the first row of each batch: `range` takes a stride as its third argument.",
        "Cut the same rows from `X` and `y`. A slice that runs past the end just stops there.",
    ],
    mistakes=[
        Mistake(
            "last-batch-dropped",
            "The rows left over at the end are never used. They make one more, shorter, batch.",
            edited(epoch_by_slices, "len(y)", "len(y) // size * size"),
        ),
        Mistake(
            "mean-for-sum",
            "You average over each batch. Our gradient is a sum, for a batch too.",
            edited(epoch_by_slices, "y[rows])", "y[rows]) / size"),
        ),
        Mistake(
            "all-rows-each-time",
            "Every update uses all the rows. Each should see only its own batch.",
            edited(epoch_by_slices, "slice(i, i + size)", "slice(None)"),
        ),
        Mistake(
            "slice-one-short",
            "Each batch loses its last row. A slice already stops just before its end.",
            edited(epoch_by_slices, "i + size", "i + size - 1"),
        ),
        Mistake(
            "batches-overlap",
            "Your batches overlap. Each should begin where the one before it ended.",
            edited(epoch_by_slices, "range(0, len(y), size)", "range(len(y))"),
            edited(epoch_by_slices, "range(0, len(y), size)", "range(-(-len(y) // size))"),
        ),
        Mistake(
            "gradient-computed-once",
            "This adds up to one full step. Each batch should start from the weights that the "
            "batch before it left.",
            "return theta + alpha * gradient(theta, X, y)",
        ),
        Mistake(
            "first-batch-only",
            "Only the first batch is used. An epoch goes through all of them.",
            edited(epoch_by_slices, "range(0, len(y), size)", "[0]"),
        ),
        Mistake(
            "updates-per-example",
            "You update after every row, whatever `size` is. A batch makes one update.",
            epoch_by_example,
        ),
        Mistake("descends", DESCENDS, edited(epoch_by_slices, *DOWNHILL)),
    ],
    also=[
        epoch_by_splitting,
        epoch_by_running_total,
    ],
)

stretch_slope = Derivation(
    "stretch_slope",
    symbols={"a": between(-2, 3), "c": between(0.3, 2.5)},
    hints=[
        "There are three links in the chain: the logarithm, the sigmoid and the product ca.",
        "The sigmoid's slope has a factor g, which cancels. Write what is left with `sp.exp`.",
    ],
    mistakes=[
        Mistake(
            "inner-derivative-missing",
            "That is the derivative with respect to the score ca. One link of the chain remains.",
            "1 / (1 + sp.exp(c * a))",
        ),
        Mistake(
            "wrong-variable",
            "That is the derivative with respect to a. It is c that changes.",
            "c / (1 + sp.exp(c * a))",
        ),
        Mistake(
            "logarithm-forgotten",
            "That is the slope of the probability. We want the slope of its logarithm.",
            "a * sp.exp(-c * a) / (1 + sp.exp(-c * a)) ** 2",
        ),
        Mistake(
            "wrong-factor-cancelled",
            "The gain should die away as a right answer becomes certain. Which factor of the "
            "sigmoid's slope does the logarithm cancel?",
            "a / (1 + sp.exp(-c * a))",
        ),
    ],
    also=["a * (1 - 1 / (1 + sp.exp(-a * c)))", "sp.diff(-sp.log(1 + sp.exp(-c * a)), c)"],
)

raw_intercept = Derivation(
    "raw_intercept",
    symbols={
        "beta0": between(-2, 2),
        "beta1": between(0.3, 3),
        "mu": between(2, 70),
        "sigma": between(1.5, 9),
    },
    hints=[
        "Multiply out the right-hand side, and gather the terms that have no t in them.",
        "The intercept is the score at t = 0.",
    ],
    mistakes=[
        Mistake(
            "intercept-unchanged",
            "That is the score at the mean temperature. The raw intercept is the score at 0°F.",
            "beta0",
        ),
        Mistake(
            "sign-reversed",
            "The mean is subtracted from t, and it keeps that sign when you multiply out.",
            "beta0 + beta1 * mu / sigma",
        ),
        Mistake(
            "shift-not-scaled",
            "The standard deviation divides the mean as well as t.",
            "beta0 - beta1 * mu",
        ),
        Mistake("slope-given", "That is the slope θ₁. Enter the intercept.", "beta1 / sigma"),
    ],
    also=["(beta0 * sigma - mu * beta1) / sigma"],
)


def mapped_back(beta, features):
    b, w, mean, sd = beta[0], beta[1:], features.mean(0), features.std(0)
    slopes = w / sd
    return np.append(b - slopes @ mean, slopes)


def mapped_back_by_column(beta, features):
    theta = list(beta)
    for j, column in enumerate(features.T, start=1):
        theta[j] = beta[j] / np.std(column)
        theta[0] -= theta[j] * np.mean(column)
    return theta


def refitted_to_the_scores(beta, features):
    scores = add_bias(standardise(features)) @ beta
    return np.linalg.lstsq(add_bias(features), scores, rcond=None)[0]


unstandardise = Code(
    "unstandardise",
    parts=[Part("fitted weights", fits)],
    needs=["standardise"],
    hints=[
        "Find the raw slopes first. Each depends only on its own feature's spread.",
        "Every feature then shifts the intercept just as the one feature did in your derivation.",
    ],
    mistakes=[
        Mistake(
            "intercept-unchanged",
            "The slopes are right. But centring moved the origin, so the intercept changes too.",
            edited(mapped_back, "b - slopes @ mean", "b"),
        ),
        Mistake(
            "slopes-unchanged",
            "The intercept is right, but the slopes are still per standard deviation.",
            edited(mapped_back, ", slopes)", ", w)"),
        ),
        Mistake(
            "slopes-multiplied",
            "Weights scale the opposite way to features: a wider spread needs a smaller weight.",
            edited(mapped_back, "w / sd", "w * sd"),
            edited(mapped_back, ", slopes)", ", w * sd)"),
        ),
        Mistake(
            "shift-not-scaled",
            "The intercept is corrected with the standardised slopes. It needs the raw ones.",
            edited(mapped_back, "slopes @ mean", "w @ mean"),
        ),
        Mistake(
            "shift-added",
            "The intercept is corrected in the wrong direction. The means were subtracted.",
            edited(mapped_back, "b -", "b +"),
        ),
        Mistake(
            "shifts-not-summed",
            "This works for one feature only. There is one intercept, and every feature shifts it.",
            edited(mapped_back, "slopes @ mean", "slopes * mean"),
            edited(mapped_back, "slopes @ mean", "(slopes * mean)[0]"),
        ),
        Mistake(
            "broadcast-in-sum",
            "Every slope meets every mean: a column and a flat array broadcast to a square, and "
            "the sum hides it.",
            edited(mapped_back, "slopes @ mean", "np.sum(slopes[:, None] * mean)"),
        ),
        Mistake(
            "whole-matrix",
            "The mean and spread are taken over the whole table. Each feature has its own.",
            edited(
                mapped_back,
                "mean(0)",
                "mean()",
                "std(0)",
                "std()",
                "slopes @ mean",
                "np.sum(w) * mean / sd",
            ),
        ),
        Mistake(
            "sample-deviation",
            "Your variance divides by m − 1. It has to match `standardise`, which divides by m.",
            edited(mapped_back, "std(0)", "std(0, ddof=1)"),
        ),
    ],
    also=[
        mapped_back_by_column,
        refitted_to_the_scores,
    ],
)
