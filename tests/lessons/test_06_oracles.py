"""Lesson 06's reference answers and stated results, against independent implementations."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
import sympy as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier

from grader.exercises.recording import record_with_hidden, try_spelling
from grader.kit.judge import judge
from tests.shipped import lesson, module, references

data = module("06", "data")

ID = "06_reductions"
GENTOO_FIRST = [((0, 1), (2,)), ((0,), (1,))]


@pytest.fixture(scope="module")
def ours():
    return references(ID)


def penguins():
    birds = data.penguins()
    features = np.column_stack([birds["bill_length"], birds["flipper_length"]])
    return sm.add_constant(features), birds["species"], 3


def blobs():
    features, y = make_blobs(400, 3, centers=5, center_box=(-1.5, 1.5), random_state=0)
    return sm.add_constant(features), y, 5


def unpenalised():
    return LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12, fit_intercept=False)


each_data_set = pytest.mark.parametrize(("X", "y", "K"), [penguins(), blobs()], ids=["3", "5"])


@each_data_set
def test_one_vs_rest_agrees_with_scikit_learn(ours, X, y, K):
    theirs = OneVsRestClassifier(unpenalised()).fit(X, y)
    Theta = ours["fit_one_vs_rest"](ours["fit_newton"], X, y, K)
    assert_allclose(Theta.T, [each.coef_[0] for each in theirs.estimators_], rtol=1e-6)
    assert_array_equal(ours["predict_one_vs_rest"](Theta, X), theirs.predict(X))


@each_data_set
def test_one_vs_one_agrees_with_scikit_learn(ours, X, y, K):
    theirs = OneVsOneClassifier(unpenalised()).fit(X, y)
    models = ours["fit_one_vs_one"](ours["fit_newton"], X, y, K)
    for pair, estimator in zip(combinations(range(K), 2), theirs.estimators_, strict=True):
        # Their positive class is the higher of the pair.
        assert_allclose(models[pair], -estimator.coef_[0], rtol=1e-6)
    # They report the votes plus the summed scores, squeezed in order into (-1/3, 1/3).
    both = theirs.decision_function(X)
    votes = both.round()
    assert_array_equal(ours["predict_by_votes"](models, X, K), votes.argmax(axis=1))
    assert_array_equal(ours["predict_one_vs_one"](models, X, K), (both - votes).argmax(axis=1))


def test_votes_and_sums_can_disagree(ours):
    models, X = {(0, 1): [0.1], (0, 2): [0.1], (1, 2): [5.0]}, np.ones((1, 1))
    assert ours["predict_by_votes"](models, X, 3) == [0]
    assert ours["predict_one_vs_one"](models, X, 3) == [1]


def test_the_hierarchy_is_a_product_of_statsmodels_fits(ours):
    X, y, K = penguins()
    p = sm.Logit(y < 2, X).fit(disp=False).predict(X)
    q = sm.Logit(y[y < 2] == 0, X[y < 2]).fit(disp=False).predict(X)
    models = ours["fit_hierarchy"](ours["fit_newton"], X, y, GENTOO_FIRST)
    expected = np.column_stack([p * q, p * (1 - q), 1 - p])
    assert_allclose(ours["hierarchy_proba"](models, X, K), expected, atol=1e-7)


def test_a_deeper_tree_of_intercepts_gives_the_class_frequencies(ours):
    y, X = np.repeat(np.arange(5), [3, 8, 4, 6, 9]), np.ones((30, 1))
    splits = [((1, 4), (0, 2, 3)), ((4,), (1,)), ((2,), (0, 3)), ((0,), (3,))]
    models = ours["fit_hierarchy"](ours["fit_newton"], X, y, splits)
    assert_allclose(ours["hierarchy_proba"](models, X[:1], 5)[0], np.bincount(y) / 30, rtol=1e-6)


@pytest.mark.parametrize("kind", [bool, int, float])
def test_the_supplied_learners_reach_their_optimum_on_every_penguin_split(ours, kind):
    supplied = {}
    exec(lesson(ID).standalone(["fit_svm"]), supplied)

    def compare(X, z):
        logistic = sm.Logit(z, X).fit(disp=False).params
        assert_allclose(ours["fit_newton"](X, z.astype(kind)), logistic, rtol=1e-6)

        def objective(theta):
            shortfall = np.maximum(0, 1 - (2 * z - 1) * (X @ theta))
            return shortfall @ shortfall + theta[1:] @ theta[1:]

        theta = supplied["fit_svm"](X, z.astype(kind))
        # The objective is convex, so a search from anywhere would find a better point.
        assert minimize(objective, theta, method="Nelder-Mead").fun > objective(theta) - 1e-9
        return theta

    ours["fit_one_vs_rest"](compare, *penguins())
    ours["fit_one_vs_one"](compare, *penguins())


@pytest.mark.parametrize("name", ["fit_one_vs_rest", "fit_one_vs_one", "fit_hierarchy"])
def test_calling_the_real_fit_newton_in_place_of_the_learner_is_recognised(name):
    spelling = lesson(ID).reference(name).replace("fit(", "fit_newton(")
    for secret in "abcde":
        spec = record_with_hidden(lesson(ID), name, secret)
        seen = try_spelling(lesson(ID), name, spelling, spec.cases)
        assert judge(spec, seen).mistake == "learner-ignored"


def test_the_derivations_solve_their_equations(ours):
    x1, x2, u0, u1, u2, v0, v1, v2, p, q = sp.symbols("x1 x2 u0 u1 u2 v0 v1 v2 p q")
    (border,) = sp.solve(sp.Eq(u0 + u1 * x1 + u2 * x2, v0 + v1 * x1 + v2 * x2), x2)
    assert border.equals(ours["border"])
    assert sp.solve(sp.Eq(p * q, 1 - p), p) == [ours["break_even"]]
    upper = sp.Matrix(3, 3, lambda s, t: sp.Symbol(f"f{s}{t}") if s < t else 0)
    totals = (upper - upper.T) * sp.ones(3, 1)
    assert totals[0] - totals[1] == ours["lead"]


@pytest.mark.parametrize(("K", "a"), [(3, 1), (10, 2), (6, 3)])
def test_the_cost_is_what_the_fits_add_up_to(ours, K, a):
    problem = (lambda X, z: [len(X) ** a], np.ones((60, 1)), np.arange(60) % K, K)
    cost = np.sum([*ours["fit_one_vs_one"](*problem).values()])
    assert ours["one_vs_one_cost"].subs({"K": K, "m": 60, "a": a}) == cost
    if (K, a) == (10, 2):
        assert 100 * cost / ours["fit_one_vs_rest"](*problem).sum() == ours["one_vs_one_seconds"]
