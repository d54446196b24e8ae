"""Lesson 02: from features to a probability, a decision, a boundary and a distance."""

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
    grid,
    numbers,
    one_of,
    regions,
)

sigmoid = IN_NOTEBOOK

Model = tuple[np.ndarray, np.ndarray]


IN_THE_TAILS = (
    "Far from 0, a float cannot keep up: an exponential overflows, and a probability is rounded "
    "to exactly 0 or 1. A small constant, a clip or a patch for nan hides that and gives wrong "
    "values. Use a form that never makes the troublesome number."
)


def whole(rng: Rng, *shape: int) -> np.ndarray:
    """Integers of both signs, from 1 to 3 in size."""
    return np.array(np.rint(numbers(rng, *shape, low=0.6, high=3.4)), dtype=int)


def whole_model(rng: Rng, m: int, n: int) -> Model:
    return whole(rng, n), np.column_stack([np.ones(m, dtype=int), whole(rng, m, n - 1)])


def scoring(rng: Rng, n: int, scores: np.ndarray) -> Model:
    """Weights, and rows in random order whose scores are within 0.01 of `scores`."""
    theta, X = numbers(rng, n, low=0.5), design_matrix(rng, len(scores), n)
    X[:, -1] = np.round((rng.permutation(scores) - X[:, :-1] @ theta[:-1]) / theta[-1], 2)
    return theta, X


def around(rng: Rng, cutoff: float, m: int) -> np.ndarray:
    """Scores on both sides of `cutoff`. Two are close to it, but clear of rounding."""
    near, far = numbers(rng, 2, low=0.03, high=0.08), numbers(rng, m - 2, high=3)
    return np.concatenate([cutoff + near, cutoff + far])


def single_examples(rng: Rng) -> Cases:
    for features in (2, 1, 4):
        yield call(numbers(rng, features + 1), numbers(rng, features))
    yield call(whole(rng, 4), numbers(rng, 3, high=1))


def tables(rng: Rng) -> Cases:
    for shape in ((4, 2), (3, 1), (1, 3), (2, 5)):
        yield call(numbers(rng, *shape, low=1.1, high=9))
    yield call(rng.integers(2, 10, (5, 3)))
    # A feature may happen to be all ones.
    yield call(np.column_stack([np.ones(2), numbers(rng, 2, 2, low=1.1, high=9)]))


def models(rng: Rng) -> Cases:
    for m, n in ((2, 3), (4, 2), (1, 4), (7, 5)):
        yield call(numbers(rng, n), design_matrix(rng, m, n))
    theta, X = whole_model(rng, 5, 3)
    yield call(theta, X)
    yield call(numbers(rng, 3), X)


def tails(rng: Rng) -> Cases:
    yield call(*scoring(rng, 3, numbers(rng, 2, low=1000, high=3000)))
    yield call(*scoring(rng, 2, numbers(rng, 4, low=40, high=60)))


def usual_threshold(rng: Rng) -> Cases:
    for m, n in ((4, 2), (5, 3)):
        yield call(*scoring(rng, n, around(rng, 0, m)))
    yield call(*scoring(rng, 4, rng.uniform(0.6, 3, 1)))
    yield call(*scoring(rng, 2, -rng.uniform(0.6, 3, 3)))
    # Long enough that hidden labels never repeat the visible ones by chance.
    yield call(*scoring(rng, 5, around(rng, 0, 30)))


def other_thresholds(rng: Rng) -> Cases:
    for m, n, low, high in ((4, 2, 0.7, 0.9), (5, 3, 0.1, 0.3), (7, 4, 0.95, 0.99)):
        t = round(rng.uniform(low, high), 2)
        cutoff = np.log(t / (1 - t))
        # The last score tells a threshold that is ignored from one that works backwards.
        scores = np.append(around(rng, cutoff, m - 1), -cutoff / 2)
        yield call(*scoring(rng, n, scores), threshold=t)


def ties(rng: Rng) -> Cases:
    """Whole numbers, so that the first row scores exactly 0 in any order of summation."""
    for m, n, kind in ((3, 2, float), (4, 3, int)):
        theta, X = whole_model(rng, m, n)
        theta[0] -= X[0] @ theta
        yield call(theta.astype(kind), X.astype(kind))


LIST_ADVICE = (
    "Your probabilities are in a Python list, which cannot do arithmetic or comparisons entry "
    "by entry. Turn it into a NumPy array first."
)

forward_pass = Code(
    "forward_pass",
    parts=[Part("single examples", single_examples)],
    hints=[
        "Follow the diagram: start from the intercept, then add each feature times its weight.",
        "`theta` is one longer than `measured`, so the first feature goes with the second weight.",
        "Squash once, at the very end.",
    ],
    mistakes=[
        Mistake(
            "score-not-squashed",
            "That is the score, which can be any number. It has yet to become a probability.",
            "return theta[0] + theta[1:] @ measured",
        ),
        Mistake(
            "bias-missing",
            "The intercept is missing from the score. Its input is the constant 1.",
            "return sigmoid(theta[1:] @ measured)",
        ),
        Mistake(
            "bias-last",
            "You have taken the last weight for the intercept. In this course it comes first.",
            "return sigmoid(theta[-1] + theta[:-1] @ measured)",
        ),
        Mistake(
            "weights-off-by-one",
            "Each feature has met the weight before its own. The first weight is the intercept, "
            "and belongs to no feature.",
            "return sigmoid(theta[0] + theta[:-1] @ measured)",
            "return sigmoid(theta[:-1] @ measured)",
        ),
        Mistake(
            "bias-outside",
            "The intercept is added after the sigmoid. It belongs to the score.",
            "return theta[0] + sigmoid(theta[1:] @ measured)",
        ),
        Mistake(
            "bias-for-each-feature",
            "The intercept is added once for every feature. It belongs in the score just once.",
            "return sigmoid(np.sum(theta[0] + theta[1:] * measured))",
        ),
        Mistake(
            "last-feature-only",
            "Only the last feature counts. Each term should be added to the score so far.",
            "return sigmoid(theta[0] + theta[-1] * measured[-1])",
        ),
        Mistake(
            "terms-not-summed",
            "There is one result for each feature. Add the terms into one score, then squash.",
            "return sigmoid(theta[0] + theta[1:] * measured)",
        ),
        Mistake(
            "lengths-differ",
            "There is one more weight than there are features. The constant 1 is not among "
            "them, so the intercept needs handling of its own.",
            "return sigmoid(theta @ measured)",
            says="mismatch in its core dimension",
        ),
        Mistake(
            "dot-lengths-differ",
            "Your dot product has one more weight than it has features. The intercept has no "
            "feature to meet, unless you supply the constant 1.",
            "return sigmoid(np.dot(theta, measured))",
            says="not aligned",
        ),
    ],
    also=[
        "return sigmoid(theta[0] + np.dot(theta[1:], measured))",
        "return float(1 / (1 + np.exp(-theta @ np.append(1, measured))))",
        "return sigmoid(theta[0] + sum(theta[j + 1] * x for j, x in enumerate(measured)))",
    ],
)


def ones_over_first_feature(X):
    X = X.copy()
    X[:, 0] = 1
    return X


def features_over_ones(X):
    result = np.ones((X.shape[0], X.shape[1] + 1))
    result[:, 1:] = X
    return result


add_bias = Code(
    "add_bias",
    parts=[Part("tables of features", tables)],
    hints=[
        "Make as many ones as there are rows, then join them to the left side of the table.",
        "NumPy can stack arrays as columns. Some of its functions need every piece to be 2-D.",
    ],
    mistakes=[
        Mistake(
            "bias-missing",
            "The table has come back as it was. NumPy's joining functions return a new array, "
            "and that is the one to hand back.",
            "np.insert(X, 0, 1, axis=1)\nreturn X",
        ),
        Mistake(
            "bias-last",
            "The ones are in the last column. They go first, to meet the intercept.",
            "return np.column_stack([X, np.ones(len(X))])",
        ),
        Mistake(
            "row-of-ones",
            "You have added a row, which is a new example. Each example needs a new entry.",
            "return np.vstack([np.ones(X.shape[1]), X])",
        ),
        Mistake(
            "zeros",
            "An input of 0 would wipe out the intercept. The constant input is 1.",
            "return np.column_stack([np.zeros(len(X)), X])",
        ),
        Mistake(
            "feature-overwritten",
            "The ones have replaced the first feature. The result needs one more column.",
            ones_over_first_feature,
            "X[:, 0] = 1\nreturn X",
        ),
        Mistake(
            "flattened",
            "The table has been flattened. Without an axis, NumPy joins arrays end to end.",
            "return np.insert(X, 0, 1)",
            "return np.append(np.ones((len(X), 1)), X)",
        ),
        Mistake(
            "ones-not-a-column",
            "Your ones have one axis and the table has two. This way of joining needs them as "
            "a 2-D array with a single column.",
            "return np.hstack([np.ones(len(X)), X])",
            says="same number of dimensions",
        ),
    ],
    also=[
        "return np.hstack([np.ones((X.shape[0], 1)), X])",
        "return np.insert(X, 0, 1, axis=1)",
        "return np.c_[np.ones(len(X)), X]",
        "return [[1, *row] for row in X]",
        features_over_ones,
    ],
)


def scores_by_loops(theta, X):
    scores = np.zeros(len(X))
    for i in range(X.shape[0]):
        for j in range(X.shape[1]):
            scores[i] += theta[j] * X[i, j]
    return sigmoid(scores)


predict_proba = Code(
    "predict_proba",
    parts=[Part("ordinary scores", models, weight=3), Part("the tails", tails, hint=IN_THE_TAILS)],
    needs=["forward_pass", "add_bias"],
    hints=[
        "Find all m scores first. Each is the dot product of one row with the weights.",
        "An (m, n) matrix times an (n,) vector has shape (m,). The sigmoid takes whole arrays.",
    ],
    mistakes=[
        Mistake(
            "score-not-squashed",
            "These are the scores, which can be any numbers. They have yet to be squashed.",
            "return X @ theta",
        ),
        Mistake(
            "squashed-too-soon",
            "The sigmoid is applied before the sum. Score first, and then squash.",
            "return sigmoid(X) @ theta",
            "return sigmoid(X * theta).sum(axis=1)",
        ),
        Mistake(
            "elementwise-product",
            "There is a result for every entry of X. `*` multiplies entry by entry, but a score "
            "also adds along its row.",
            "return sigmoid(X * theta)",
        ),
        Mistake(
            "wrong-sum",
            "The sum runs over the examples. Each row should keep a score of its own.",
            "return sigmoid(np.sum(X * theta))",
            "return sigmoid(np.sum(X * theta, axis=0))",
        ),
        Mistake(
            "bias-missing",
            "The intercept is missing from the scores. The column of ones is there to bring it in.",
            "return sigmoid(X[:, 1:] @ theta[1:])",
        ),
        Mistake(
            "bias-twice",
            "The intercept is counted twice. The column of ones already brings it in.",
            "return sigmoid(theta[0] + X @ theta)",
        ),
        Mistake(
            "bias-last",
            "You have taken the last weight for the intercept. In this course it comes first.",
            "return sigmoid(X[:, 1:] @ theta[:-1] + theta[-1])",
        ),
        Mistake(
            "other-class",
            "These are the probabilities of class 0. A higher score should favour class 1.",
            "return 1 / (1 + np.exp(X @ theta))",
        ),
        Mistake(
            "column-against-vector",
            "A column of shape (m, 1) has met a vector of shape (m,), and broadcast to (m, m). "
            "Keep every term of the score to one axis.",
            "return sigmoid(X[:, :1] * theta[0] + X[:, 1:] @ theta[1:])",
            "return sigmoid((X[:, :1] * theta[0] + X[:, 1:] @ theta[1:]).sum(axis=1))",
        ),
        Mistake(
            "ratio-overflows",
            "For a large score both halves of your fraction overflow, and inf/inf is nan. The "
            "supplied sigmoid has no such trouble.",
            "return np.exp(X @ theta) / (1 + np.exp(X @ theta))",
        ),
        Mistake(
            "squeezed",
            "With a single row your result loses its only axis. Squeezing removes every axis of "
            "length 1, even the one for the examples.",
            "return np.squeeze(sigmoid(X @ theta))",
        ),
    ],
    also=[
        "return 1 / (1 + np.exp(-X.dot(theta)))",
        "from scipy.special import expit\nreturn expit(np.einsum('ij,j->i', X, theta))",
        "return 0.5 + 0.5 * np.tanh(theta.T @ X.T / 2)",
        "return [forward_pass(theta, row[1:]) for row in X]",
        scores_by_loops,
    ],
)

class_probabilities = Code(
    "class_probabilities",
    parts=[Part("ordinary scores", models)],
    needs=["predict_proba"],
    hints=[
        "What should each row add up to? Find out which of the two columns is at fault.",
        "The complement rule is about probabilities. What does the draft subtract from 1?",
    ],
    mistakes=[
        Mistake(
            "complement-of-weights",
            "The weights are still being subtracted from 1. The complement rule is about "
            "probabilities, and a weight is not one.",
            "return np.column_stack([predict_proba(1 - theta, X), predict_proba(theta, X)])",
        ),
        Mistake(
            "complement-of-score",
            "The score is being subtracted from 1. The complement rule applies to a "
            "probability, after the sigmoid.",
            "z = X @ theta\nreturn np.column_stack([sigmoid(1 - z), sigmoid(z)])",
        ),
        Mistake(
            "columns-swapped",
            "The columns are the wrong way round. Column 0 is for class 0.",
            "z = X @ theta\nreturn np.column_stack([sigmoid(z), sigmoid(-z)])",
        ),
        Mistake(
            "classes-in-rows",
            "You have a row for each class. There should be a row for each example.",
            "z = X @ theta\nreturn np.array([sigmoid(-z), sigmoid(z)])",
        ),
        Mistake(
            "probability-negated",
            "A probability is never negative. The symmetry negates the score, not the sigmoid.",
            "z = X @ theta\nreturn np.column_stack([-sigmoid(z), sigmoid(z)])",
        ),
        Mistake(
            "wrong-column-mended",
            "The rows add up to 1, but you have mended the wrong column. Class 1 was right.",
            "h = predict_proba(1 - theta, X)\nreturn np.column_stack([h, 1 - h])",
        ),
        Mistake(
            "list-for-array",
            LIST_ADVICE,
            "h = list(predict_proba(theta, X))\nreturn np.column_stack([1 - h, h])",
            says="and 'list'",
        ),
    ],
    also=[
        "z = X @ theta\nreturn np.column_stack([sigmoid(-z), sigmoid(z)])",
        "return np.column_stack([predict_proba(-theta, X), predict_proba(theta, X)])",
        "return sigmoid(np.outer(X @ theta, [-1, 1]))",
        "return [[1 - h, h] for h in predict_proba(theta, X)]",
    ],
)

predict = Code(
    "predict",
    parts=[
        Part("the usual threshold", usual_threshold),
        Part("other thresholds", other_thresholds),
        Part("exact ties", ties),
    ],
    needs=["predict_proba", "class_probabilities"],
    picture=regions(call(np.array([0.45, 0.5, -0.35]), grid(), threshold=0.7)),
    hints=[
        "Start from the probabilities, which you already have a function for.",
        "Comparing an array with a number gives True or False for each entry. Which comparison "
        "sends a tie to class 1?",
    ],
    mistakes=[
        Mistake(
            "score-against-threshold",
            "You compare the raw score with the threshold, but the threshold is a probability. "
            "A score of 0.3 already favours class 1.",
            "return X @ theta >= threshold",
            "return X @ theta >= 0.5",
        ),
        Mistake(
            "threshold-ignored",
            "Your predictions are the same whatever threshold is passed in.",
            "return predict_proba(theta, X) >= 0.5",
            "return np.argmax(class_probabilities(theta, X), axis=1)",
        ),
        Mistake(
            "tie-to-zero",
            "A probability exactly equal to the threshold should predict 1.",
            "return predict_proba(theta, X) > threshold",
        ),
        Mistake(
            "classes-swapped",
            "Every label is the wrong way round. A high probability means class 1.",
            "return predict_proba(theta, X) < threshold",
        ),
        Mistake(
            "threshold-on-other-class",
            "Your threshold works backwards. Raising it should make class 1 harder to predict.",
            "return 1 - predict_proba(theta, X) <= threshold",
        ),
        Mistake(
            "probability-against-zero",
            "Everything is called class 1. It is the score that changes sign at the boundary: a "
            "probability is never negative.",
            "return predict_proba(theta, X) >= 0",
        ),
        Mistake(
            "no-decision",
            "These are still probabilities. Each has to become a label, 0 or 1.",
            "return predict_proba(theta, X)",
        ),
        Mistake(
            "truncated",
            "Everything is called class 0. Turning a probability into an integer drops its "
            "fraction, so make the comparison first.",
            "return predict_proba(theta, X).astype(int) >= threshold",
        ),
        Mistake(
            "list-for-array",
            LIST_ADVICE,
            "return list(predict_proba(theta, X)) >= threshold",
            says="instances of 'list'",
        ),
    ],
    also=[
        "return predict_proba(theta, X) >= threshold",
        "return np.where(sigmoid(X.dot(theta)) >= threshold, 1.0, 0.0)",
        "return (X @ theta >= np.log(threshold / (1 - threshold))).astype(int)",
        "return class_probabilities(theta, X)[:, 1] >= threshold",
        "return [0 if sigmoid(row @ theta) < threshold else 1 for row in X]",
    ],
)

# Of both signs, so that a stray absolute value shows, and never 0.
DIVISOR = one_of(-5, -3, -2, 2, 3, 4)

boundary_x2 = Derivation(
    "boundary_x2",
    symbols={
        "theta0": between(-4, 4),
        "theta1": between(-3, 3),
        "theta2": DIVISOR,
        "x1": between(-2, 6),
    },
    hints=[
        "Write the score out in full, with its three terms, and set it to its boundary value.",
        "Move the terms without x₂ to the other side, then divide by the weight of x₂.",
    ],
    mistakes=[
        Mistake(
            "sign-lost",
            "Both of the other terms change sign when they cross the equals sign.",
            "(theta0 + theta1 * x1) / theta2",
            "(-theta0 + theta1 * x1) / theta2",
            "(theta0 - theta1 * x1) / theta2",
        ),
        Mistake(
            "score-of-a-half",
            "On the boundary it is the probability that equals one half, not the score.",
            "(0.5 - theta0 - theta1 * x1) / theta2",
        ),
        Mistake(
            "bias-missing",
            "Your line always passes through the origin. The intercept is what moves it away.",
            "-theta1 * x1 / theta2",
        ),
        Mistake(
            "not-all-divided",
            "The weight of x₂ has to divide the whole of the other side.",
            "-theta0 - theta1 * x1 / theta2",
            "-theta0 / theta2 - theta1 * x1",
            "-theta0 - theta1 * x1",
        ),
    ],
    also=[
        "-theta0 / theta2 - theta1 / theta2 * x1",
        "sp.solve(theta0 + theta1 * x1 + theta2 * sp.Symbol('x2'), sp.Symbol('x2'))[0]",
    ],
)

boundary_shift = Derivation(
    "boundary_shift",
    symbols={"t": between(0.05, 0.95), "theta2": DIVISOR},
    needs=["boundary_x2"],
    hints=[
        "Which score has probability t? Lesson 1 had a function for going that way.",
        "Solve for x₂ again with that score in place of 0, and subtract your last answer.",
    ],
    mistakes=[
        Mistake(
            "threshold-taken-for-score",
            "The threshold is a probability. Turn it into a score before you solve for x₂.",
            "t / theta2",
            "(t - 0.5) / theta2",
        ),
        Mistake(
            "change-in-score",
            "That is how much the score has to change. How much x₂ does it take to do that?",
            "sp.log(t / (1 - t))",
        ),
        Mistake(
            "sign-reversed",
            "With a positive weight, a higher threshold should ask for a deeper bill.",
            "sp.log((1 - t) / t) / theta2",
        ),
        Mistake(
            "not-log-odds",
            "At a threshold of one half the shift must be 0. The score is the log of the odds.",
            "t / (1 - t) / theta2",
            "sp.log(t) / theta2",
        ),
    ],
    also=["-sp.log(1 / t - 1) / theta2", "(sp.log(t) - sp.log(1 - t)) / theta2"],
)

after_doubling = Question(
    "after_doubling",
    digits=2,
    hints=[
        "Doubling the weights doubles the score, and the score is the log of the odds.",
        "Turn 0.75 into odds. What happens to a number when its logarithm is doubled?",
    ],
    mistakes=[
        Mistake(
            "unchanged",
            "The predicted class stays the same, but the score has changed, and so has h.",
            "0.75",
        ),
        Mistake(
            "probability-doubled",
            "It is the score that doubles, not the probability, which must stay below 1.",
            "1.5",
            "1",
        ),
        Mistake(
            "odds-doubled",
            "You have doubled the odds. It is their logarithm that doubles.",
            "0.86",
        ),
        Mistake(
            "probability-taken-for-score",
            "0.75 is the probability, not the score. Go back to the score before you double.",
            "0.82",
        ),
        Mistake(
            "probability-squared",
            "Something is squared, but not the probability. A doubled score is more confident.",
            "0.56",
        ),
        Mistake("odds-given", "Those are the new odds. Turn them back into a probability.", "9"),
    ],
    also=["9 / 10", "sigmoid(2 * np.log(3))"],
)

steps_to_boundary = Derivation(
    "steps_to_boundary",
    symbols={"z": between(-5, 5), "theta1": between(-3, 3), "theta2": DIVISOR},
    hints=[
        "Put p − s w in place of p in the score, and multiply out. Two of the terms make up z.",
        "What is left is s times the dot product of w with itself. The new score must be 0.",
    ],
    mistakes=[
        Mistake(
            "distance-for-steps",
            "That is the length of the walk. s counts steps, and each step is as long as w.",
            "z / sp.sqrt(theta1**2 + theta2**2)",
        ),
        Mistake(
            "sign-reversed",
            "The minus sign is already in p − s w, so s is positive where the score is.",
            "-z / (theta1**2 + theta2**2)",
        ),
        Mistake(
            "dot-product-wrong",
            "The dot product of w with itself squares each entry first, and then adds.",
            "z / (theta1 + theta2) ** 2",
            "z / (theta1 + theta2)",
        ),
        Mistake(
            "upside-down",
            "A point with a score of 0 needs no steps at all, so z cannot be underneath.",
            "(theta1**2 + theta2**2) / z",
        ),
    ],
    also=["z / sp.Matrix([theta1, theta2]).norm() ** 2", "z * (theta1**2 + theta2**2) ** -1"],
)

signed_distance = Code(
    "signed_distance",
    parts=[Part("rows on both sides", models)],
    hints=[
        "You need each row's score, and one length that is the same for every row.",
        "The scores use all the weights. The length uses all but the first.",
    ],
    mistakes=[
        Mistake(
            "intercept-in-norm",
            "The intercept is inside your norm. It moves the boundary, but is no part of the "
            "direction w.",
            "return X @ theta / np.linalg.norm(theta)",
        ),
        Mistake(
            "unsigned",
            "The sizes are right, but the sign is lost. It should be negative where the score is.",
            "return np.abs(X @ theta) / np.linalg.norm(theta[1:])",
        ),
        Mistake(
            "score-for-distance",
            "That is the score, which doubles when the weights do. A distance must not.",
            "return X @ theta",
        ),
        Mistake(
            "root-missing",
            "That is the number of steps s. The length of w has a square root in it.",
            "return X @ theta / np.sum(theta[1:] ** 2)",
        ),
        Mistake(
            "bias-missing",
            "The intercept is left out of the length only. The score still needs it.",
            "return X[:, 1:] @ theta[1:] / np.linalg.norm(theta[1:])",
        ),
        Mistake(
            "bias-last",
            "The weight that you left out of the length is the last. The intercept is the first.",
            "return X @ theta / np.linalg.norm(theta[:-1])",
        ),
        Mistake(
            "probability-for-score",
            "The score has been squashed. Distance is geometry, and needs no sigmoid.",
            "return sigmoid(X @ theta) / np.linalg.norm(theta[1:])",
        ),
        Mistake(
            "two-features-only",
            "Your length has exactly two weights in it. There may be any number of features.",
            "return X @ theta / np.sqrt(theta[1] ** 2 + theta[2] ** 2)",
        ),
    ],
    also=[
        "w = theta[1:]\nreturn (theta[0] + X[:, 1:].dot(w)) / np.sqrt(w @ w)",
        "return np.einsum('ij,j', X, theta / np.sum(theta[1:] ** 2) ** 0.5)",
        "import math\nreturn [sum(row * theta) / math.hypot(*theta[1:]) for row in X]",
    ],
)

odds_ratio = Derivation(
    "odds_ratio",
    symbols={"theta1": between(-2, 2), "d": between(0.1, 2.5)},
    hints=[
        "Write the log-odds of each bird, one with x₁ and one with x₁ + d, and subtract.",
        "A difference of logarithms is the logarithm of a ratio. Undo the logarithm.",
    ],
    mistakes=[
        Mistake(
            "log-odds",
            "That is the change in the log-odds. The question is about the odds themselves.",
            "theta1 * d",
        ),
        Mistake(
            "one-unit-only",
            "That is right for exactly one kilogram. Each further kilogram multiplies the odds "
            "again, so the effects compound.",
            "sp.exp(theta1)",
            "d * sp.exp(theta1)",
        ),
        Mistake(
            "upside-down",
            "That is the lighter bird's odds over the heavier one's.",
            "sp.exp(-theta1 * d)",
        ),
        Mistake(
            "squashed",
            "The sigmoid turns log-odds into a probability. Odds need only the logarithm undone.",
            "1 / (1 + sp.exp(-theta1 * d))",
        ),
    ],
    also=["sp.exp(theta1) ** d", "sp.E ** (d * theta1)"],
)

bayes_score = Derivation(
    "bayes_score",
    symbols={"a": between(0.1, 2), "b": between(0.1, 2), "q": between(0.1, 0.9)},
    hints=[
        "The score that gives a probability is its log-odds. What is P(Y = 0 | x) here?",
        "The two probabilities share a denominator, which cancels in the odds.",
    ],
    mistakes=[
        Mistake(
            "odds-only",
            "Those are the odds. The score is their logarithm.",
            "q * a / ((1 - q) * b)",
        ),
        Mistake(
            "shares-missing",
            "That holds only if the classes are equally common. Their shares count as well.",
            "sp.log(a / b)",
        ),
        Mistake(
            "sign-reversed",
            "That is −z. The score should rise as x becomes more typical of males.",
            "sp.log((1 - q) * b / (q * a))",
        ),
        Mistake(
            "log-probability",
            "That is the log of the probability. The score is the log of the odds.",
            "sp.log(q * a / (q * a + (1 - q) * b))",
        ),
        Mistake(
            "denominator-not-bracketed",
            "b has ended up on top. Python works from left to right, so bracket a denominator.",
            "sp.log(q * a / (1 - q) * b)",
        ),
    ],
    also=[
        "sp.log(a) - sp.log(b) + sp.log(q / (1 - q))",
        "-sp.log((q * a + (1 - q) * b) / (q * a) - 1)",
    ],
)
