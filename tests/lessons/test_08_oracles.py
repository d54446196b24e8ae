"""Lesson 08 against scikit-learn, SymPy and finite differences, and the fairness of its bars."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import approx_fprime, linprog
from scipy.special import expit
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.multiclass import OneVsOneClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from grader.exercises.recording import record, record_with_hidden
from tests.shipped import declarations, lesson, module, references

data = module("08", "data")
held_back_digits = declarations("08")["held_back_digits"]

LESSON = "08_practice"


@pytest.fixture(scope="module")
def ours():
    return references(LESSON)


@pytest.fixture(scope="module")
def tumours(ours):
    """The lesson's training and validation rows, as X, y, X_val, y_val."""
    table = data.wisconsin()
    F, y = table["features"], table["malignant"]
    train, val, _ = np.split(np.random.default_rng(8).permutation(569), [169, 369])
    X, X_val = (ours["add_bias"](ours["standardise_like"](F[r], F[train])) for r in (train, val))
    return X, y[train], X_val, y[val]


def library_fit(X, y, lam):
    return LogisticRegression(C=1 / lam, solver="newton-cholesky", tol=1e-12).fit(X[:, 1:], y)


def is_separable(X, y):
    signed = (2 * y - 1)[:, None] * X
    return linprog(np.zeros(X.shape[1]), -signed, -np.ones(len(y)), bounds=(None, None)).success


@cache
def digits_case(secret=None):
    if secret is None:
        return record(lesson(LESSON), "classify_digits").cases[0]
    return record_with_hidden(lesson(LESSON), "classify_digits", f"oracle {secret}").cases[1]


def test_scaling_agrees_with_scikit_learn_even_on_blank_pixels(ours):
    train, new = np.split(data.digits()["features"], [100])
    expected = StandardScaler().fit(train).transform(new)
    np.testing.assert_allclose(ours["standardise_like"](new, train), expected, atol=1e-10)


def test_the_objective_and_its_gradient(ours, tumours):
    X, y, *_ = tumours
    theta, objective = np.linspace(-0.3, 0.2, 31), ours["penalised_log_likelihood"]
    loss = metrics.log_loss(y, expit(X @ theta), normalize=False)
    assert objective(theta, X, y, 3) == pytest.approx(-loss - 1.5 * theta[1:] @ theta[1:])
    slope = approx_fprime(theta, objective, 1e-7, X, y, 3)
    np.testing.assert_allclose(ours["penalised_gradient"](theta, X, y, 3), slope, atol=1e-4)


@pytest.mark.parametrize("lam", [0.001, 1, 300, 100_000])
def test_the_fit_and_its_validation_score_agree_with_scikit_learn(ours, tumours, lam):
    X, y, X_val, y_val = tumours
    model = library_fit(X, y, lam)
    expected = np.append(model.intercept_, model.coef_)
    np.testing.assert_allclose(ours["fit_penalised"](X, y, lam), expected, atol=1e-5)
    scores = (2 * y_val - 1) * model.decision_function(X_val[:, 1:])
    found = ours["validation_scores"](ours["fit_penalised"], [lam], *tumours)
    assert found == pytest.approx([-np.logaddexp(0, -scores).sum()], rel=1e-5)


def test_the_limiting_intercept(ours, tumours):
    X, y, *_ = tumours
    assert round(library_fit(X, y, 1e8).intercept_[0], 2) == ours["limiting_intercept"]


def test_the_data_are_separable_where_the_lesson_says_so(ours, tumours):
    assert is_separable(*tumours[:2])
    X, digit = ours["add_bias"](data.digits()["features"]), data.digits()["digit"]
    for pair in combinations(range(10), 2):
        rows = np.isin(digit, pair)
        assert is_separable(X[rows], digit[rows] == pair[0])


@pytest.mark.parametrize("threshold", [0, 0.2, 0.5, 1, 1.1])
def test_the_metrics_agree_with_scikit_learn_with_ties(ours, tumours, threshold):
    *_, X, y = tumours
    p = expit(2 * X[:, 1]).round(1)
    expected = metrics.precision_recall_fscore_support(
        y, p >= threshold, average="binary", zero_division=1
    )
    assert ours["precision_recall"](y, p, threshold) == pytest.approx(expected[:2])
    assert ours["auc"](y, p) == pytest.approx(metrics.roc_auc_score(y, p))


def test_the_derivations_agree_with_sympy(ours):
    w, lam, a, b, p = sp.symbols("w lam a b p")
    g = 1 / (1 + sp.exp(-w))
    slope = sp.diff(2 * sp.log(g) - lam * w**2 / 2, w)
    assert sp.simplify(ours["penalised_slope"].subs("g", g) - slope) == 0
    assert sp.solve((1 - p) * a - p * b, p) == [ours["cost_threshold"]]
    t0, t1, t2 = sp.symbols("t:3")
    assert ours["fourth_score"].subs({"z00": t0, "z01": t0 + t2, "z10": t0 + t1}) == t0 + t1 + t2


@pytest.mark.parametrize(("off", "on"), [(0, 1), (-5, 5), (3.3, 3.301), (-900, -2)])
def test_the_xor_weights_work_in_a_scikit_learn_network(ours, off, on):
    W = ours["xor_weights"](off, on)
    corners, lit = [[off, off], [off, on], [on, off], [on, on]], [0, 1, 1, 0]
    model = MLPClassifier((2,), activation="logistic").partial_fit(corners, lit, classes=[0, 1])
    model.coefs_, model.intercepts_ = [W[:2, 1:].T, W[2:, 1:].T], [W[:2, 0], W[2:, 0]]
    assert model.predict_proba(corners)[range(4), lit].min() >= 0.9


def test_the_digits_classifier_is_within_one_point_of_scikit_learn(ours):
    shipped, visible = data.digits(), digits_case()
    for pixels, y, new_pixels, truth in (
        (shipped["features"], shipped["digit"], *held_back_digits()),
        (*visible.args, visible.held["truth"]),
    ):
        model = LogisticRegression(max_iter=5000).fit(pixels, y)
        accuracy = np.mean(ours["classify_digits"](pixels, y, new_pixels) == truth)
        assert abs(accuracy - model.score(new_pixels, truth)) <= 0.01


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "passes_visible"),
    [
        (LogisticRegression(C=0.01), True),
        (make_pipeline(StandardScaler(), LogisticRegression(C=1000)), True),
        (OneVsOneClassifier(LogisticRegression(solver="liblinear")), True),
        (LinearDiscriminantAnalysis(), True),
        (KNeighborsClassifier(3), True),
        (make_pipeline(StandardScaler(), SGDClassifier("log_loss", random_state=0)), None),
        (RidgeClassifier(), None),
        (NearestCentroid(), False),
    ],
    ids=lambda value: type(value).__name__,
)
def test_classifiers_near_or_above_the_visible_bar_clear_the_hidden_one(model, passes_visible):
    def margin(case):
        return model.score(case.args[2], case.held["truth"]) - case.held["bar"]

    model.fit(*digits_case().args[:2])
    assert passes_visible in (None, margin(digits_case()) >= 0)
    assert margin(digits_case(0)) >= (0.04 if passes_visible else 0.01)


def test_the_secret_only_reorders_the_held_back_digits():
    held_back = np.unique(np.column_stack(held_back_digits()), axis=0)
    for case in (digits_case(0), digits_case(1)):
        np.testing.assert_equal(case.args[:2], digits_case().args[:2])
        asked = np.column_stack([case.args[2], case.held["truth"]])
        np.testing.assert_equal(np.unique(asked, axis=0), held_back)


def test_no_held_back_digit_is_in_the_shipped_data_or_the_visible_case():
    pixels, _, new_pixels = digits_case().args
    shipped = {row.tobytes() for row in np.vstack([data.digits()["features"], pixels, new_pixels])}
    assert shipped.isdisjoint(row.tobytes() for row in held_back_digits()[0])
