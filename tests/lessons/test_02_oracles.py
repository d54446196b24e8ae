"""Lesson 02's references and quoted figures, against statsmodels, scikit-learn and SymPy."""

import numpy as np
import pytest
import statsmodels.api as sm
import sympy as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from tests.shipped import lesson, module, references

data = module("02", "data")

ID = "02_model"
PENGUINS = data.penguins()
MALE = PENGUINS["male"]
FEATURES = np.column_stack([PENGUINS["mass"] / 1000, PENGUINS["bill_depth"]])
X = sm.add_constant(FEATURES)


@pytest.fixture(scope="module")
def ours():
    found = references(ID)
    exec(lesson(ID).standalone(["theta", "naive_bayes"]), found)
    return found


@pytest.fixture(scope="module")
def fit():
    return sm.Logit(MALE, X).fit(disp=False)


def at(expression, **values):
    return float(expression.subs(values))


def test_the_published_fit_by_mass(ours):
    design = ours["add_bias"](PENGUINS["mass"][:, None])
    found = sm.Logit(MALE, design).fit(disp=False)
    assert len(design) == 333
    assert_allclose(found.params, [-5.1625416, 0.0012398], rtol=0, atol=5e-8)
    assert_allclose(found.bse, [0.7243906, 0.0001727], rtol=0, atol=5e-8)
    assert_allclose(ours["predict_proba"](found.params, design), found.predict())
    assert round(ours["forward_pass"](np.array([-5.1625, 0.0012398]), [4000]), 2) == 0.45


def test_the_given_weights_are_the_best_fit(ours, fit):
    assert_array_equal(ours["theta"], fit.params.round(3))
    assert np.sum(ours["predict"](ours["theta"], X) == MALE) == np.trace(fit.pred_table()) == 297


def test_probabilities_match_statsmodels(ours, fit):
    assert_array_equal(ours["add_bias"](FEATURES), X)
    assert_allclose(ours["predict_proba"](fit.params, X), fit.predict())
    assert_allclose([ours["forward_pass"](fit.params, row) for row in FEATURES], fit.predict())


def test_both_classes_and_the_decision_match_scikit_learn(ours):
    model = LogisticRegression().fit(FEATURES, MALE)
    theta = np.append(model.intercept_, model.coef_)
    assert_allclose(ours["class_probabilities"](theta, X), model.predict_proba(FEATURES))
    assert_array_equal(ours["predict"](theta, X), model.predict(FEATURES))


@pytest.mark.parametrize("t", [0.1, 0.5, 0.9])
def test_a_threshold_gives_statsmodels_errors_and_moves_the_boundary(ours, fit, t):
    predicted = ours["predict"](fit.params, X, t)
    assert_array_equal(np.bincount(2 * MALE + predicted).reshape(2, 2), fit.pred_table(t))
    weights = dict(zip(("theta0", "theta1", "theta2"), fit.params, strict=True))
    depth = brentq(lambda x2: fit.predict([1, 4.5, x2])[0] - t, 10, 25)
    height = ours["boundary_x2"] + ours["boundary_shift"]
    assert at(height, x1=4.5, t=t, **weights) == pytest.approx(depth)


def test_a_tie_predicts_one(ours):
    assert ours["predict"](np.array([-2.0, 1.0]), np.array([[1.0, 2.0]])) == [1]


@pytest.mark.parametrize("row", [0, 1, 200])
def test_the_distance_is_that_of_the_nearest_point_on_the_boundary(ours, fit, row):
    theta, point = fit.params, FEATURES[row]
    on_boundary = {"type": "eq", "fun": lambda p: theta[0] + theta[1:] @ p}
    foot = minimize(lambda p: np.sum((p - point) ** 2), point, constraints=on_boundary, tol=1e-12).x
    distance = np.sign(fit.fittedvalues[row]) * np.linalg.norm(point - foot)
    assert ours["signed_distance"](theta, X)[row] == pytest.approx(distance, abs=1e-5)
    s = at(ours["steps_to_boundary"], z=fit.fittedvalues[row], theta1=theta[1], theta2=theta[2])
    assert_allclose(point - s * theta[1:], foot, atol=1e-5)


def test_doubling_and_the_odds_ratio(ours, fit):
    assert expit(2 * logit(0.75)) == pytest.approx(ours["after_doubling"])
    lighter, heavier = logit(fit.predict([[1, 3.8, 18], [1, 4.1, 18]]))
    ratio = at(ours["odds_ratio"], theta1=fit.params[1], d=0.3)
    assert np.log(ratio) == pytest.approx(heavier - lighter)


def test_the_sigmoid_of_the_bayes_score_is_bayes_rule(ours):
    a, b, q = sp.symbols("a b q")
    posterior = q * a / (q * a + (1 - q) * b)
    assert sp.simplify(1 / (1 + sp.exp(-ours["bayes_score"])) - posterior) == 0


@pytest.mark.parametrize(("columns", "right"), [([0, 1], 293), ([0, 0, 1], 254)])
def test_the_supplied_naive_bayes_matches_scikit_learn(ours, columns, right):
    features = FEATURES[:, columns]
    model = GaussianNB(var_smoothing=0).fit(features, MALE)
    expected = model.predict_proba(features)[:, 1]
    assert_allclose(ours["naive_bayes"](features, MALE, features), expected)
    assert np.sum(model.predict(features) == MALE) == right
