"""Lesson 07's references against SciPy, statsmodels, scikit-learn and SymPy."""

import numpy as np
import pytest
import statsmodels.api as sm
import sympy as sp
from numpy.testing import assert_allclose
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from statsmodels.tools.numdiff import approx_fprime

from tests.shipped import module, references

data = module("07", "data")
INPUTS = module("07", "plots").INPUTS


@pytest.fixture(scope="module")
def ours():
    return references("07_softmax")


@pytest.fixture(scope="module")
def anes(ours):
    """The raw inputs, the design matrix, the labels, and the fit that the lesson makes."""
    voters = data.anes()
    raw, y = np.column_stack([voters[name] for name in INPUTS]), voters["party"]
    X = ours["add_bias"](ours["standardise"](raw))
    return raw, X, y, ours["fit_softmax"](X, y, 7, 0.002, 400)


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    return rng.normal(size=(3, 4)), rng.normal(size=(12, 3)), np.arange(12) % 4


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
@pytest.mark.parametrize("scale", [1, 5000])
def test_softmax_and_its_logarithm_agree_with_scipy(ours, name, scale):
    Z = scale * np.random.default_rng(0).normal(size=(6, 4))
    assert_allclose(ours[name](Z), getattr(special, name)(Z, axis=1), atol=1e-12)


def test_the_log_likelihood_is_minus_the_summed_log_loss(ours, problem):
    Theta, X, y = problem
    loss = log_loss(y, special.softmax(X @ Theta, axis=1), normalize=False)
    assert_allclose(ours["softmax_log_likelihood"](Theta, X, y), -loss)


def test_the_gradient_agrees_with_finite_differences(ours, problem):
    Theta, X, y = problem

    def value(flat):
        return ours["softmax_log_likelihood"](flat.reshape(Theta.shape), X, y)

    measured = approx_fprime(Theta.ravel(), value, centered=True)
    assert_allclose(ours["softmax_gradient"](Theta, X, y).ravel(), measured, atol=1e-6)


def test_the_anes_fit_is_that_of_statsmodels(ours, anes):
    raw, X, y, Theta = anes
    theirs = sm.MNLogit(y, sm.add_constant(raw)).fit(disp=0)
    value = ours["softmax_log_likelihood"](Theta, X, y)
    assert f"{value:.6f}" == f"{theirs.llf:.6f}" == "-1461.922747"
    slopes = ours["with_reference"](Theta, 0)[1:, 1:] / raw.std(axis=0)[:, None]
    assert_allclose(slopes, theirs.params[1:], atol=1e-6)


def test_the_anes_probabilities_are_those_of_scikit_learn(ours, anes):
    _, X, y, Theta = anes
    theirs = LogisticRegression(C=1e12, tol=1e-10, max_iter=1000).fit(X[:, 1:], y)
    assert_allclose(ours["softmax"](X @ Theta), theirs.predict_proba(X[:, 1:]), atol=1e-5)


def test_the_probabilities_follow_from_the_log_odds(ours):
    a, b, z0, z1, p0, p1, p2 = sp.symbols("a b z0 z1 p0 p1 p2")
    solved = sp.solve([p1 - p0 * sp.exp(a), p2 - p0 * sp.exp(b), p0 + p1 + p2 - 1], [p0, p1, p2])
    assert sp.simplify(solved[p2] - ours["p_from_scores"]) == 0
    squashed = 1 / (1 + sp.exp(-ours["binary_score"]))
    assert sp.simplify(squashed - sp.exp(z1) / (sp.exp(z0) + sp.exp(z1))) == 0


def test_the_slopes_agree_with_sympy(ours):
    z, speeds = sp.symbols("z0:3"), sp.symbols("v0:3")
    t, p, x, v, w, weight = sp.symbols("t p x v w weight")
    total = sum(map(sp.exp, z))
    shares = [sp.exp(score) / total for score in z]
    assert sp.simplify(sp.log(total).diff(z[1]) - ours["log_sum_slope"]) == 0

    for true_class in range(3):
        slope = sp.log(shares[true_class]).subs(z[1], z[1] + weight * x).diff(weight)
        claimed = ours["weight_slope"].subs({t: int(true_class == 1), p: shares[1]})
        assert sp.simplify(slope.subs(weight, 0) - claimed) == 0

    def rate(expression):
        return sum(expression.diff(score) * speed for score, speed in zip(z, speeds, strict=True))

    claimed = ours["probability_slope"].subs({p: shares[1], v: speeds[1], w: rate(sp.log(total))})
    assert sp.simplify(rate(shares[1]) - claimed) == 0


def test_the_prediction_is_what_happens(ours):
    after = special.softmax(2 * np.log([0.2, 0.3, 0.5]) + 100)
    assert round(after[-1], 2) == ours["doubled_and_raised"]
