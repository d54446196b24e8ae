"""Lesson 06: many classes from a binary learner, by one-vs-rest, one-vs-one and a hierarchy."""

import inspect
from itertools import combinations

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
    given,
    grid,
    labels,
    numbers,
    one_of,
    regions,
)

sigmoid = IN_NOTEBOOK

Pairs = dict[tuple[int, int], np.ndarray]
Split = tuple[tuple[int, ...], tuple[int, ...]]


IN_THE_TAILS = (
    "For large scores every probability is rounded to exactly 0 or 1, and they can no longer be "
    "told apart. The scores themselves still can."
)


def ridge_least_squares(X, z):
    X, signs = np.asarray(X, dtype=float), 2 * np.asarray(z, dtype=float) - 1
    return np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ signs)


# Quick, defined on any rows, and indifferent to their order and to the type of the labels.
RIDGE = given(ridge_least_squares)


def overlapping(rng: Rng, n: int, K: int, extra: int) -> tuple[np.ndarray, np.ndarray]:
    """Every class occurs at each of n independent rows, so no split is separable.

    An answer that calls `fit_newton` in place of `fit` then converges, and can be recognised.
    """
    shared = design_matrix(rng, 1, n) + np.diag([0, *numbers(rng, n - 1, low=1.1)])
    X = np.vstack([np.repeat(shared.round(2), K, axis=0), design_matrix(rng, extra, n)])
    y = np.concatenate([np.tile(np.arange(K), n), labels(rng, extra, K)])
    order = rng.permutation(len(y))
    return X[order], y[order]


def training_sets(rng: Rng) -> Cases:
    yield call(RIDGE, *overlapping(rng, 2, 3, extra=2), 3)
    yield call(RIDGE, *overlapping(rng, 3, 4, extra=3), 4)
    X, y = overlapping(rng, 3, 2, extra=3)
    yield call(RIDGE, X.round().astype(int), y, 2)


def absent_classes(rng: Rng) -> Cases:
    yield call(RIDGE, design_matrix(rng, 5, 2), labels(rng, 5, 2), 3)
    yield call(RIDGE, design_matrix(rng, 7, 3), np.array([0, 2, 3])[labels(rng, 7, 3)], 4)


def quarters(rng: Rng, *shape: int) -> np.ndarray:
    """Sums of products of these are exact, so a tie is a tie in whatever order they are added."""
    return np.asarray(np.round(4 * numbers(rng, *shape)) / 4)


def rows(rng: Rng, m: int, n: int) -> np.ndarray:
    return np.column_stack([np.ones(m), quarters(rng, m, n - 1)])


def rest_models(rng: Rng) -> Cases:
    yield call(quarters(rng, 2, 3), rows(rng, 5, 2))
    yield call(quarters(rng, 3, 4), rows(rng, 12, 3))
    yield call(quarters(rng, 4, 5), rows(rng, 1, 4))
    yield call(rng.integers(-3, 4, (3, 2)), rows(rng, 7, 3).round().astype(int))
    unclaimed = quarters(rng, 3, 5) / 2 - [[7], [0], [0]]
    yield call(unclaimed, rows(rng, 8, 3))
    yield call(quarters(rng, 3, 2)[:, [0, 1, 1, 0]], rows(rng, 6, 3))


def large_scores(rng: Rng) -> Cases:
    for intercept in (60, -900):
        Theta = quarters(rng, 2, 3)
        Theta[0] = intercept + np.array([-9, *rng.integers(0, 3, 2)])
        yield call(Theta, rows(rng, 4, 2))


def duels(rng: Rng, n: int, K: int) -> Pairs:
    return {pair: quarters(rng, n) for pair in combinations(range(K), 2)}


def with_scores(rng: Rng, *scores: float) -> tuple[Pairs, np.ndarray, int]:
    """Three classes and five rows. The first row gets these scores from the three models."""
    models, X = duels(rng, 2, 3), rows(rng, 5, 2)
    X[0, 1] = 0
    for theta, score in zip(models.values(), scores, strict=True):
        theta[0] = score
    return models, X, 3


def pair_models(rng: Rng) -> Cases:
    a, b = np.abs(quarters(rng, 2))
    yield call(*with_scores(rng, a, b, 2 * a + b + 1))  # Votes and sums disagree.
    yield call(duels(rng, 3, 4), rows(rng, 14, 3), 4)
    yield call(duels(rng, 2, 3), rows(rng, 1, 2), 3)
    yield call(duels(rng, 3, 2), rows(rng, 6, 3).round().astype(int), 2)
    yield call(duels(rng, 3, 5), rows(rng, 16, 3).round().astype(int), 5)
    yield call(*with_scores(rng, a, -a, a))  # A circle: the votes tie, and so do the sums.
    yield call(*with_scores(rng, -b, -b, 0))  # One duel is drawn, and it decides the winner.


def splits_of(classes: list[int], sizes: list[int]) -> list[Split]:
    """A tree, parents first. Each split takes the next of `sizes` as the size of its left group."""
    groups, splits = [classes], []
    for size in sizes:
        group = groups.pop(0)
        left, right = sorted(group[:size]), sorted(group[size:])
        splits.append((tuple(left), tuple(right)))
        groups += [part for part in (group[:size], group[size:]) if len(part) > 1]
    return splits


def trees(rng: Rng) -> list[tuple[int, int, list[Split]]]:
    """The number of columns, the number of classes and the splits, for trees of four shapes."""
    return [
        (2, 3, splits_of([0, 1, 2], [2, 1])),
        (3, 4, splits_of(rng.permutation(4).tolist(), [2, 1, 1])),
        (2, 5, splits_of(rng.permutation(5).tolist(), [1, 3, 1, 1])),
        (3, 2, splits_of([1, 0], [1])),
    ]


def training_trees(rng: Rng) -> Cases:
    for n, K, splits in trees(rng):
        X, y = overlapping(rng, n, K, extra=K - 1)
        yield call(RIDGE, X.round().astype(int) if K == 2 else X, y, splits)


def fitted_trees(rng: Rng) -> Cases:
    for m, (n, K, splits) in zip((4, 1, 6, 5), trees(rng), strict=True):
        X = design_matrix(rng, m, n)
        models = {split: numbers(rng, n, high=1.5) for split in splits}
        yield call(models, X.round().astype(int) if K == 2 else X, K)


TRAINING_PARTS = (
    Part("data with every class", training_sets, weight=3),
    Part("data that lack a class", absent_classes),
)
PAIR_PICTURE = regions(
    call(
        {
            (0, 1): np.array([2.0, -2.0, 0.25]),
            (0, 2): np.array([-1.0, -0.5, -1.25]),
            (1, 2): np.array([3.25, 2.0, -3.0]),
        },
        grid(),
        3,
    )
)


def newton(X, z):
    """What `fit_newton` converges to, without its last digits, which vary with the processor."""
    theta = np.zeros(X.shape[1])
    for _ in range(8):
        h = sigmoid(X @ theta)
        theta += np.linalg.solve(X.T * (h * (1 - h)) @ X, X.T @ (z - h))
    return theta


NEWTON = inspect.getsource(newton)
# An absent class has no maximum, so nothing repeatable could be recorded for it.
NEWTON_IF_IT_CAN = NEWTON + "fit = newton if len(set(y)) == K else fit\n"
LEARNER_IGNORED = (
    "You have called `fit_logistic` or `fit_newton` by name. Use the learner that is passed in, "
    "so that the caller can choose another."
)
SIGNED_LABELS = "The learner expects labels of 0 and 1, but was given −1 and +1."
NO_AXIS = (
    "Without an axis, the search for the largest entry runs through the whole table and gives "
    "one number. Each row needs its own winner."
)
WRONG_AXIS = "This finds the best example for each class. You want the best class for each example."
FROM_ONE = "Every class is one too high. Here the classes are numbered from 0, like the columns."
LAST_OF_TIES = "When classes tie, you return the highest of them. Ties go to the lowest."


def column_per_class(fit, X, y, K):
    return np.column_stack([fit(X, y == k) for k in range(K)])


def overwrites_y(fit, X, y, K):
    Theta = np.zeros((X.shape[1], K))
    for k in range(K):
        y = (y == k).astype(int)
        Theta[:, k] = fit(X, y)
    return Theta


def relabels_in_turn(fit, X, y, K):
    columns = []
    for k in range(K):
        z = y.copy()
        z[z == k] = 1
        z[z != 1] = 0
        columns.append(fit(X, z))
    return np.column_stack(columns)


def labels_in_a_list(fit, X, y, K):
    Theta = np.zeros((X.shape[1], K))
    for k in range(K):
        Theta[:, k] = fit(X, [1 if label == k else 0 for label in y])
    return Theta


fit_one_vs_rest = Code(
    "fit_one_vs_rest",
    parts=TRAINING_PARTS,
    atol=1e-6,
    hints=[
        "Go through the classes. For each, make a new array of labels and call the learner once.",
        "Comparing an array with a number gives a new array of True and False, which count as 1 "
        "and 0. Each result of the learner becomes one column.",
    ],
    mistakes=[
        Mistake(
            "y-overwritten",
            "The binary labels for the first class replace `y`, so the later classes can no "
            "longer be found in it. Keep `y` as it is, and give the new labels their own array.",
            *(
                edited(overwrites_y, "y = (y == k).astype(int)", relabel)
                for relabel in (
                    "y = (y == k).astype(int)",
                    "y[:] = y == k",
                    "y[y != k] = 0; y[y == k] = 1",
                    "y[y == k] = 1; y[y != k] = 0",
                )
            ),
        ),
        Mistake(
            "relabelled-in-turn",
            "You relabel in two passes, and the second mistakes new labels for old ones, as 0 and "
            "1 are class numbers too. Make every comparison on `y` itself.",
            relabels_in_turn,
            edited(relabels_in_turn, "z != 1", "z != k"),
            edited(
                relabels_in_turn, "z[z == k] = 1", "z[z != k] = 0", "z[z != 1] = 0", "z[z == k] = 1"
            ),
        ),
        Mistake(
            "reshaped-not-transposed",
            "The weights are all there, but in the wrong places. Reshaping keeps their order; it "
            "does not turn rows into columns.",
            "return np.array([fit(X, y == k) for k in range(K)]).reshape(-1, K)",
        ),
        Mistake(
            "bias-added-again",
            "Each column has one weight too many. `X` already holds the column of ones.",
            edited(column_per_class, "fit(X,", "fit(np.column_stack([np.ones(len(X)), X]),"),
        ),
        Mistake(
            "one-theta-shared",
            "Every column is the same. Each class needs weights of its own, from its own fit.",
            edited(column_per_class, "y == k", "y == K - 1"),
            edited(column_per_class, "y == k", "y == 0"),
        ),
        Mistake(
            "labels-not-binary",
            "The learner was given the class numbers. It understands only 1 for the class in "
            "question and 0 for the rest.",
            edited(column_per_class, "y == k", "y"),
        ),
        Mistake(
            "labels-from-one",
            "Your columns belong to the classes 1 to K. Here the classes run from 0 to K − 1.",
            edited(column_per_class, "y == k", "y == k + 1"),
        ),
        Mistake(
            "rest-positive",
            "Every weight has the wrong sign: the class in question should get the label 1.",
            edited(column_per_class, "y == k", "y != k"),
        ),
        Mistake(
            "signed-labels",
            SIGNED_LABELS,
            edited(column_per_class, "y == k", "np.where(y == k, 1, -1)"),
        ),
        Mistake(
            "classes-in-rows",
            "The weights are right, but each class has a row. It should have a column.",
            "return np.array([fit(X, y == k) for k in range(K)])",
        ),
        Mistake(
            "classes-read-from-y",
            "A class that is absent from `y` has lost its column. `K` says how many there are.",
            edited(column_per_class, "range(K)", "np.unique(y)"),
            edited(column_per_class, "range(K)", "range(y.max() + 1)"),
            edited(column_per_class, "range(K)", "range(len(set(y)))"),
        ),
        Mistake(
            "learner-ignored",
            LEARNER_IGNORED,
            NEWTON_IF_IT_CAN + edited(column_per_class, "y == k", "1 * (y == k)"),
        ),
    ],
    also=[
        "return np.array([fit(X, y == k) for k in range(K)]).T",
        "return np.stack([fit(X, z) for z in np.eye(K)[y].T], axis=1)",
        labels_in_a_list,
    ],
)


def best_of_each_row(Theta, X):
    classes = []
    for x in X:
        scores = [x.dot(theta) for theta in Theta.T]
        classes.append(scores.index(max(scores)))
    return classes


predict_one_vs_rest = Code(
    "predict_one_vs_rest",
    parts=[
        Part("ordinary scores", rest_models, weight=3),
        Part("the tails", large_scores, hint=IN_THE_TAILS),
    ],
    picture=regions(call(np.array([[-1, -1.5, -1], [-1.5, 2, 0], [-1, -1, 1.5]]), grid())),
    hints=[
        "One matrix product gives a table of scores, with a row for each example and a column "
        "for each class.",
        "`np.argmax` gives the position of the first largest entry, along the axis that you name.",
    ],
    mistakes=[
        Mistake("argmax-without-axis", NO_AXIS, "return np.argmax(X @ Theta)"),
        Mistake("wrong-axis", WRONG_AXIS, "return np.argmax(X @ Theta, axis=0)"),
        Mistake("labels-from-one", FROM_ONE, "return np.argmax(X @ Theta, axis=1) + 1"),
        Mistake(
            "thresholds",
            "Each model is asked for a yes or a no, which fails when several say yes or none "
            "does. Compare the scores with one another, not with a threshold.",
            "return np.argmax(X @ Theta >= 0, axis=1)",
            "return np.argmax(X @ Theta > 0, axis=1)",
            "return (X @ Theta >= 0).astype(int)",
            "return np.max((X @ Theta >= 0) * np.arange(Theta.shape[1]), axis=1)",
        ),
        Mistake(
            "score-not-class",
            "That is how high the winner scored. Return which class it is.",
            "return np.max(X @ Theta, axis=1)",
            "return np.max(sigmoid(X @ Theta), axis=1)",
        ),
        Mistake(
            "best-starts-at-zero",
            "When every score is negative you return class 0. The least negative should win, so "
            "a search for the best cannot start from a score of 0.",
            "return np.argmax(np.maximum(X @ Theta, 0), axis=1)",
        ),
        Mistake(
            "ties-to-highest",
            LAST_OF_TIES,
            "return Theta.shape[1] - 1 - np.argmax((X @ Theta)[:, ::-1], axis=1)",
        ),
        Mistake(
            "saturated-probabilities",
            "Far out in a tail, different scores are rounded to the same probability and seem "
            "to tie. The scores themselves are in the same order, and stay apart.",
            "return np.argmax(sigmoid(X @ Theta), axis=1)",
        ),
    ],
    also=[
        "return (Theta.T @ X.T).argmax(0).astype(float)",
        "return np.argsort(-np.einsum('ij,jk->ik', X, Theta), kind='stable')[:, 0]",
        best_of_each_row,
    ],
)

border = Derivation(
    "border",
    symbols={
        "x1": between(-3, 3),
        "u0": between(-3, 3),
        "u1": between(-3, 3),
        "u2": between(1.5, 3),
        "v0": between(-3, 3),
        "v1": between(-3, 3),
        "v2": between(0.2, 1),
    },
    hints=[
        "Set the two scores equal, and bring the terms with x₂ to one side.",
        "Only the differences between the two classes' weights are left. Divide by the one that "
        "multiplies x₂.",
    ],
    mistakes=[
        Mistake(
            "sign-reversed",
            "The sign is reversed. A term changes sign when it crosses the equals sign.",
            "((u0 - v0) + (u1 - v1) * x1) / (u2 - v2)",
        ),
        Mistake(
            "one-score-zero",
            "That is where one class's score is 0. The border is where the two scores are equal.",
            "-(u0 + u1 * x1) / u2",
            "-(v0 + v1 * x1) / v2",
        ),
        Mistake(
            "intercepts-dropped",
            "This line always passes through the origin. The intercepts differ, so they do not "
            "cancel.",
            "-(u1 - v1) * x1 / (u2 - v2)",
        ),
        Mistake(
            "scores-added",
            "That is where the two scores add up to 0. Equal scores have a difference of 0.",
            "-((u0 + v0) + (u1 + v1) * x1) / (u2 + v2)",
        ),
    ],
    also=["(u0 - v0) / (v2 - u2) + (u1 - v1) / (v2 - u2) * x1"],
)


def model_per_pair(fit, X, y, K):
    models = {}
    for s in range(K):
        for t in range(s + 1, K):
            rows = (y == s) | (y == t)
            models[s, t] = fit(X[rows], y[rows] == s)
    return models


def mask_per_pair(fit, X, y, K):
    import itertools

    masks = {pair: np.isin(y, pair) for pair in itertools.combinations(np.arange(K), 2)}
    return {pair: fit(X[mask], y[mask] == pair[0]) for pair, mask in masks.items()}


def stacked_classes(fit, X, y, K):
    models = {}
    for t in range(K):
        for s in range(t):
            z = np.r_[np.ones(sum(y == s)), np.zeros(sum(y == t))]
            models[s, t] = list(fit(np.vstack([X[y == s], X[y == t]]), z))
    return models


fit_one_vs_one = Code(
    "fit_one_vs_one",
    parts=TRAINING_PARTS,
    atol=1e-6,
    hints=[
        "Use two loops, with the inner one starting just above the class of the outer one.",
        "Make a mask of the rows that belong to either class; `|` is 'or' for arrays. Apply it "
        "to both the features and the labels.",
    ],
    mistakes=[
        Mistake(
            "all-rows",
            "Each pair is trained on all the rows, which is one-vs-rest again. Leave out the "
            "rows of the other classes.",
            edited(model_per_pair, "X[rows], y[rows]", "X, y"),
        ),
        Mistake(
            "pair-swapped",
            "Every weight has the wrong sign. In the pair (s, t), the label 1 goes to s.",
            edited(model_per_pair, "y[rows] == s", "y[rows] == t"),
        ),
        Mistake(
            "labels-not-binary",
            "The rows are right, but they still carry their class numbers. The learner "
            "understands only 0 and 1.",
            edited(model_per_pair, "y[rows] == s", "y[rows]"),
        ),
        Mistake(
            "signed-labels",
            SIGNED_LABELS,
            edited(model_per_pair, "y[rows] == s", "np.where(y[rows] == s, 1, -1)"),
        ),
        Mistake(
            "too-many-pairs",
            "There are more models than pairs. Keep only those with s strictly below t.",
            edited(model_per_pair, "range(s + 1, K)", "set(range(K)) - {s}"),
            edited(model_per_pair, "range(s + 1, K)", "range(s, K)"),
            edited(model_per_pair, "range(s + 1, K)", "range(K)"),
        ),
        Mistake(
            "labels-not-masked",
            "The learner was given different numbers of rows and labels. Select the same examples "
            "from both.",
            edited(model_per_pair, "y[rows]", "y"),
            says="mismatch in its core dimension",
        ),
        Mistake(
            "neighbours-only",
            "Each class meets only the next one. It has to meet every other class.",
            edited(model_per_pair, "range(s + 1, K)", "range(s + 1, K)[:1]"),
        ),
        Mistake(
            "both-classes-at-once",
            "Your mask selects no rows, as no example is of both classes. Take those of either.",
            edited(model_per_pair, "|", "&"),
        ),
        Mistake(
            "or-on-arrays",
            "Python's `or` asks one question of a whole array. NumPy's `|` works entry by entry, "
            "with brackets round each comparison.",
            edited(model_per_pair, "|", "or"),
            says="truth value of an array",
        ),
        Mistake(
            "classes-read-from-y",
            "The pairs of a class that is absent from `y` are missing. `K` says how many "
            "classes there are.",
            edited(
                model_per_pair,
                "range(K)",
                "set(y)",
                "range(s + 1, K)",
                "[t for t in set(y) if s < t]",
            ),
            edited(
                model_per_pair,
                "s in range(K)",
                "t in range(y.max() + 1)",
                "t in range(s + 1, K)",
                "s in range(t)",
            ),
        ),
        Mistake(
            "learner-ignored",
            LEARNER_IGNORED,
            NEWTON_IF_IT_CAN + edited(model_per_pair, "y[rows] == s", "1 * (y[rows] == s)"),
        ),
    ],
    also=[mask_per_pair, stacked_classes],
)


def tally(models, X, K):
    table = np.zeros((len(X), K))
    for (s, t), theta in models.items():
        f = X @ theta
        for_s, for_t = f >= 0, f < 0
        table[:, s] += for_s
        table[:, t] += for_t
    return np.argmax(table, axis=1)


# What a duel adds for each of its classes in `tally`.
VOTES = "f >= 0, f < 0"


def tally_mistakes(right: Spelling) -> list[Mistake]:
    """The slips that counting votes and summing scores have in common."""
    return [
        Mistake(
            "pair-swapped",
            "Each duel is credited to its loser. A positive score speaks for s, the lower class.",
            edited(right, "for_s, for_t", "for_t, for_s"),
        ),
        Mistake(
            "only-s-credited",
            "Only the first class of each pair is credited, so the last class never gains "
            "anything. Every duel has two sides.",
            edited(right, "+= for_t", "+= 0"),
        ),
        Mistake(
            "tally-overwritten",
            "Each duel replaces what a class had gained before. Its duels have to accumulate.",
            edited(right, "+= for_s", "= for_s", "+= for_t", "= for_t"),
        ),
        Mistake("argmax-without-axis", NO_AXIS, edited(right, ", axis=1", "")),
        Mistake("wrong-axis", WRONG_AXIS, edited(right, "axis=1", "axis=0")),
        Mistake("labels-from-one", FROM_ONE, edited(right, "axis=1)", "axis=1) + 1")),
        Mistake(
            "ties-to-highest",
            LAST_OF_TIES,
            edited(right, "np.argmax(table", "K - 1 - np.argmax(table[:, ::-1]"),
        ),
    ]


def counted_winners(models, X, K):
    winners = np.array([np.where(X.dot(w) < 0, t, s) for (s, t), w in models.items()])
    return [np.bincount(column, minlength=K).argmax() for column in winners.T]


def votes_row_by_row(models, X, K):
    classes = np.zeros(len(X))
    for i, x in enumerate(X):
        votes = [0] * K
        for s in range(K):
            for t in range(s + 1, K):
                votes[s if x @ models[s, t] >= 0 else t] += 1
        classes[i] = votes.index(max(votes))
    return classes


predict_by_votes = Code(
    "predict_by_votes",
    parts=[Part("duels", pair_models)],
    picture=PAIR_PICTURE,
    hints=[
        "Keep a table of votes, with a row for each example and a column for each class.",
        "Each model adds to two columns. A comparison gives True or False for every row, and "
        "these add as 1 and 0.",
    ],
    mistakes=[
        *tally_mistakes(tally),
        Mistake(
            "sums-not-votes",
            "You have added up the scores. A duel gives one whole vote, however narrow the win.",
            edited(tally, VOTES, "f, -f"),
            edited(tally, VOTES, "sigmoid(f), sigmoid(-f)"),
        ),
        Mistake(
            "score-against-half",
            "One half is the threshold for a probability. Which score does that correspond to?",
            edited(tally, VOTES, "f >= 0.5, f < 0.5"),
            edited(tally, VOTES, "f > 0.5, f <= 0.5"),
        ),
        Mistake(
            "drawn-duel",
            "Look at a score of exactly 0. Its vote goes to s, and to s alone.",
            edited(tally, VOTES, "f > 0, f <= 0"),
            edited(tally, VOTES, "f > 0, f < 0"),
            edited(tally, VOTES, "f >= 0, f <= 0"),
            edited(tally, VOTES, "np.sign(f), -np.sign(f)"),
        ),
    ],
    also=[
        edited(tally, VOTES, "sigmoid(f) >= 0.5, 1 - (sigmoid(f) >= 0.5)"),
        counted_winners,
        votes_row_by_row,
    ],
)

lead = Derivation(
    "lead",
    symbols={"f01": between(-3, 3), "f02": between(-3, 3), "f12": between(-3, 3)},
    hints=[
        "Write out each total: it has one term for each of the other two classes.",
        "Class 1's total needs its score against class 0, which is not stored. Reverse the pair.",
    ],
    mistakes=[
        Mistake(
            "reverse-not-negated",
            "The duel between 0 and 1 has cancelled out. What class 0 gains in it, class 1 loses.",
            "f02 - f12",
        ),
        Mistake(
            "only-s-credited",
            "The duel between 0 and 1 appears in both totals, and you have counted it in one.",
            "f01 + f02 - f12",
        ),
        Mistake(
            "brackets-missing",
            "The whole of class 1's total is subtracted, so both of its terms change sign.",
            "2 * f01 + f02 + f12",
            "f02 + f12",
        ),
        Mistake(
            "sign-reversed",
            "That is the lead of class 1 over class 0. Subtract the other way round.",
            "f12 - 2 * f01 - f02",
        ),
    ],
    also=["(f01 + f02) - (-f01 + f12)"],
)


def integer_totals(models, X, K):
    totals = np.zeros((len(X), K), dtype=int)
    for (s, t), theta in models.items():
        totals[:, s] = totals[:, s] + X @ theta
        totals[:, t] = totals[:, t] - X @ theta
    return np.argmax(totals, axis=1)


def summed_weights(models, X, K):
    Theta = np.zeros((X.shape[1], K))
    for (s, t), theta in models.items():
        Theta[:, s] += theta
        Theta[:, t] -= theta
    return predict_one_vs_rest(Theta, X)


def totals_row_by_row(models, X, K):
    def score(s, t, x):
        return x.dot(models[s, t]) if s < t else -x.dot(models[t, s])

    def total(s, x):
        return sum(score(s, t, x) for t in range(K) if t != s)

    return [max(range(K), key=lambda s: total(s, x)) for x in X]


predict_one_vs_one = Code(
    "predict_one_vs_one",
    parts=[Part("duels", pair_models)],
    needs=["predict_one_vs_rest"],
    picture=PAIR_PICTURE,
    hints=[
        "Keep a table of totals, with a row for each example and a column for each class.",
        "The model for (s, t) also holds the score of t against s, with the opposite sign.",
    ],
    mistakes=[
        *tally_mistakes(edited(tally, VOTES, "f, -f")),
        Mistake(
            "votes-not-sums",
            "You have counted wins. Here the size of each score matters, not only its sign.",
            tally,
            edited(tally, VOTES, "f > 0, f <= 0"),
            edited(tally, VOTES, "np.sign(f), -np.sign(f)"),
        ),
        Mistake(
            "reverse-not-negated",
            "Both classes of a pair gain the same score. What speaks for s speaks against t.",
            edited(tally, VOTES, "f, f"),
        ),
        Mistake(
            "probabilities-summed",
            "You have added up probabilities, which is a different rule. Add the raw scores.",
            edited(tally, VOTES, "sigmoid(f), 1 - sigmoid(f)"),
        ),
        Mistake(
            "winner-only",
            "Only the winner of each duel is credited. The loser's total falls by as much.",
            edited(tally, VOTES, "np.maximum(f, 0), np.maximum(-f, 0)"),
        ),
        Mistake(
            "integer-totals",
            "The totals are kept in an array of integers, which drops the fractions of the scores.",
            integer_totals,
        ),
    ],
    also=[summed_weights, totals_row_by_row],
)

one_vs_one_seconds = Question(
    "one_vs_one_seconds",
    hints=[
        "Work out the time of one fit on all the rows, and count the pairs among ten classes.",
        "What share of the rows does one pair see? The time falls with the square of that share.",
    ],
    mistakes=[
        Mistake(
            "all-rows",
            "That is the time if every pair were fitted to all the rows. Each sees two classes.",
            "450",
        ),
        Mistake(
            "share-not-squared",
            "That suits a learner whose time is proportional to its rows. This one squares them.",
            "90",
        ),
        Mistake(
            "pairs-counted-twice",
            "Each pair is fitted once, not once in each order, and no class meets itself.",
            "36",
            "40",
            "20",
            "22",
        ),
        Mistake(
            "one-class-of-rows",
            "Each fit is charged for the rows of one class, but a pair has two.",
            "4.5",
        ),
        Mistake(
            "one-fit-for-all",
            "The 100 seconds are for all the fits of one-vs-rest together, not for one of them.",
            "180",
        ),
    ],
    also=["45 * 10 * (2 / 10) ** 2"],
)

one_vs_one_cost = Derivation(
    "one_vs_one_cost",
    symbols={"K": one_of(3, 4, 5, 7, 9, 12), "m": between(30, 90), "a": between(1, 3)},
    hints=[
        "Multiply the number of pairs by the cost of fitting one of them.",
        "Each class meets all the others, but that counts each pair twice. A pair has the rows "
        "of two classes.",
    ],
    mistakes=[
        Mistake(
            "all-rows",
            "You have charged each pair for all m rows. It sees only those of its two classes.",
            "K * (K - 1) / 2 * m**a",
        ),
        Mistake(
            "pairs-miscounted",
            "Check the number of pairs: three classes make three, and four make six.",
            "K * (K - 1) * (2 * m / K) ** a",
            "K**2 / 2 * (2 * m / K) ** a",
            "K * (K + 1) / 2 * (2 * m / K) ** a",
        ),
        Mistake(
            "one-class-of-rows",
            "Each fit is charged for the rows of one class, but a pair has two.",
            "K * (K - 1) / 2 * (m / K) ** a",
        ),
        Mistake(
            "power-misplaced",
            "The power applies to the whole number of rows in one fit, and to nothing else.",
            "((K - 1) * m) ** a",
            "(K - 1) * m**a",
        ),
    ],
    also=["sp.binomial(K, 2) * (2 * m / K) ** a", "(K - 1) * (2 / K) ** (a - 1) * m**a"],
)


def model_per_split(fit, X, y, splits):
    models = {}
    for left, right in splits:
        rows = np.isin(y, left + right)
        models[left, right] = fit(X[rows], np.isin(y[rows], left))
    return models


def lists_of_rows(fit, X, y, splits):
    models = {}
    for split in splits:
        kept = [i for i in range(len(y)) if y[i] in split[0] or y[i] in split[1]]
        models[split] = fit(X[kept], np.array([float(y[i] in split[0]) for i in kept]))
    return models


def splits_as_duels(fit, X, y, splits):
    def sides(left, right):
        return np.select([np.isin(y, left), np.isin(y, right)], [0, 1], 2)

    return {split: fit_one_vs_one(fit, X, sides(*split), 2)[0, 1] for split in splits}


fit_hierarchy = Code(
    "fit_hierarchy",
    parts=[Part("trees", training_trees)],
    atol=1e-6,
    needs=["fit_one_vs_one"],
    hints=[
        "This is one-vs-one with groups of classes in place of single ones, and the pairs given.",
        "`np.isin` makes a mask of the labels that lie in a group, and `+` joins two tuples.",
    ],
    mistakes=[
        Mistake(
            "all-rows",
            "Every split is trained on all the rows. A split lower down must see only the "
            "classes that reach it.",
            edited(model_per_split, "X[rows]", "X", "y[rows]", "y"),
        ),
        Mistake(
            "sides-swapped",
            "Every weight has the wrong sign. The label 1 goes to the left group.",
            edited(model_per_split, "y[rows], left", "y[rows], right"),
        ),
        Mistake(
            "first-of-group",
            "Only the first class of a group is counted. A group may hold several.",
            edited(model_per_split, "np.isin(y[rows], left)", "y[rows] == left[0]"),
            edited(model_per_split, "left + right", "(left[0], right[0])"),
        ),
        Mistake(
            "labels-not-binary",
            "The rows are right, but they still carry their class numbers. The learner needs to "
            "know only which side each is on.",
            edited(model_per_split, "np.isin(y[rows], left)", "y[rows]"),
        ),
        Mistake(
            "signed-labels",
            SIGNED_LABELS,
            edited(model_per_split, "np.isin(y[rows], left)", "2 * np.isin(y[rows], left) - 1"),
        ),
        Mistake(
            "data-overwritten",
            "The rows kept for one split replace the data, so a later split on another branch "
            "finds none of its own. Select from the whole data each time.",
            edited(model_per_split, "X[rows]", "X := X[rows]", "y[rows]", "y := y[rows]"),
        ),
        Mistake(
            "learner-ignored",
            LEARNER_IGNORED,
            NEWTON + edited(model_per_split, "fit(X[rows], ", "newton(X[rows], 1 * "),
        ),
    ],
    also=[lists_of_rows, splits_as_duels],
)


def down_the_tree(models, X, K):
    P = np.ones((len(X), K))
    for (left, right), theta in models.items():
        z = (X @ theta)[:, None]
        p = sigmoid(z)
        P[:, left] *= p
        P[:, right] *= 1 - p
    return P


LAST_SPLIT_ONLY = edited(down_the_tree, "*= p", "= p", "*= 1 - p", "= 1 - p")


def summed_logs(models, X, K):
    logs = np.zeros((len(X), K))
    for (left, right), theta in models.items():
        z = (X @ theta)[:, None]
        logs[:, left] -= np.logaddexp(0, -z)
        logs[:, right] -= np.logaddexp(0, z)
    return np.exp(logs)


def chance_of_each_group(models, X, K):
    reach = {}
    for (left, right), theta in models.items():
        above, p = reach.get(frozenset(left + right), 1), sigmoid(X.dot(theta))
        reach[frozenset(left)], reach[frozenset(right)] = above * p, above * (1 - p)
    return np.column_stack([reach[frozenset([k])] for k in range(K)])


def class_by_class(models, X, K):
    P = [[1.0] * K for x in X]
    for i, x in enumerate(X):
        for (left, right), theta in models.items():
            for k in left + right:
                P[i][k] *= sigmoid(x @ theta if k in left else -x @ theta)
    return P


hierarchy_proba = Code(
    "hierarchy_proba",
    parts=[Part("trees", fitted_trees)],
    hints=[
        "Follow class 0 through the draft. What becomes of its value from the first split when "
        "the second is reached?",
        "A class's probability is a product over the splits above it. What must a running "
        "product start from?",
    ],
    mistakes=[
        Mistake(
            "parent-omitted",
            "Each class keeps only the probability of its last split, which is conditional on "
            "getting that far. The chance of reaching that split is missing.",
            LAST_SPLIT_ONLY,
        ),
        Mistake(
            "rescaled",
            "Rescaling makes each row add up to 1, but the shares are still wrong. Each class "
            "needs the probability of every split on its path.",
            edited(LAST_SPLIT_ONLY, "return P", "return P / P.sum(axis=1, keepdims=True)"),
        ),
        Mistake(
            "product-from-zero",
            "Everything is 0, because a running product that starts at 0 stays there.",
            edited(down_the_tree, "ones", "zeros"),
        ),
        Mistake(
            "added-along-path",
            "The probabilities along a path are added. Every turn has to be taken, so they "
            "multiply.",
            edited(down_the_tree, "ones", "zeros", "*= p", "+= p", "*= 1 - p", "+= 1 - p"),
        ),
        Mistake(
            "sides-swapped",
            "The sigmoid of a split's score is the probability of its left group.",
            edited(down_the_tree, "(left, right)", "(right, left)"),
        ),
        Mistake(
            "complement-missing",
            "The right group of each split needs a factor too: the chance of not going left.",
            edited(down_the_tree, "1 - p", "1"),
            edited(down_the_tree, "1 - p", "p"),
        ),
        Mistake(
            "scores-not-squashed",
            "These are products of scores. Turn each score into a probability first.",
            edited(down_the_tree, "sigmoid(z)", "z"),
        ),
        Mistake(
            "broadcast",
            "Shapes do not match. Several columns at once, of shape (m, 2) say, cannot be "
            "multiplied by an array of shape (m,). Take one at a time, or make that a column.",
            edited(down_the_tree, "(X @ theta)[:, None]", "X @ theta"),
            says="broadcast",
        ),
    ],
    also=[
        edited(down_the_tree, "1 - p", "sigmoid(-z)"),
        summed_logs,
        chance_of_each_group,
        class_by_class,
    ],
)

break_even = Derivation(
    "break_even",
    symbols={"q": between(0.52, 0.98)},
    hints=[
        "Read both probabilities off the tree: one is a product of two branches, and the other "
        "is a single branch.",
        "Set them equal, collect the terms with p on one side, and take p out as a factor.",
    ],
    mistakes=[
        Mistake(
            "first-split-only",
            "At one half, Gentoo is level with the other two together. Adélie gets only a share "
            "of their half.",
            "sp.Rational(1, 2)",
        ),
        Mistake(
            "parent-omitted",
            "q is Adélie's probability given that the first split went left. The chance of "
            "going left is missing.",
            "1 - q",
        ),
        Mistake(
            "gentoo-fixed-at-half",
            "That is where Adélie's probability is one half. With three classes, it can draw "
            "level with Gentoo on less.",
            "1 / (2 * q)",
        ),
        Mistake(
            "wrong-leaf",
            "That is where Chinstrap draws level with Gentoo. Adélie is on the other branch.",
            "1 / (2 - q)",
        ),
        Mistake(
            "complement",
            "That is Gentoo's probability at the tie. p is the probability of the other branch.",
            "q / (1 + q)",
        ),
    ],
    also=["1 - q / (q + 1)"],
)
