"""Lesson 03's references against statsmodels, scikit-learn, SymPy and the published fit."""

from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
import sympy as sp
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import bernoulli
from sklearn.metrics import log_loss

from grader.exercises.recording import record_with_hidden, try_spelling
from grader.kit.judge import judge
from tests.shipped import lesson, module, references

data = module("03", "data")

ID = "03_likelihood"
h, y, z = sp.symbols("h y z")


@pytest.fixture(scope="module")
def ours():
    return SimpleNamespace(**references(ID))


@pytest.fixture(params=range(3))
def problem(request):
    rng = np.random.default_rng(request.param)
    return rng.normal(size=4), sm.add_constant(rng.normal(size=(30, 3))), rng.integers(0, 2, 30)


@pytest.fixture
def flights():
    table = data.challenger()
    return sm.add_constant((table["temperature"] - 70) / 10), table["damaged"]


def test_likelihoods_and_gradient_match_statsmodels(ours, problem):
    theta, X, labels = problem
    model = sm.Logit(labels, X)
    assert_allclose(ours.likelihood(*problem), np.exp(model.loglike(theta)))
    assert_allclose(ours.log_likelihood(*problem), model.loglike(theta))
    assert_allclose(ours.log_likelihood_signed(theta, X, 2 * labels - 1), model.loglike(theta))
    assert_allclose(ours.gradient(*problem), model.score(theta))
    assert_allclose(ours.numerical_gradient(model.loglike, theta), model.score(theta), atol=1e-7)


def test_the_mean_loss_is_minus_the_log_likelihood_over_m(ours, problem):
    theta, X, labels = problem
    assert_allclose(-ours.log_likelihood(*problem) / len(X), log_loss(labels, expit(X @ theta)))


@pytest.mark.parametrize("score", [-5000, -40, 40, 5000])
@pytest.mark.parametrize("label", [0, 1])
def test_the_tails_match_exact_arithmetic(ours, score, label):
    exact = -float(sp.log(1 + sp.exp(-score if label else score)).evalf(50))
    flight = np.array([float(score)]), np.ones((1, 1))
    assert_allclose(ours.log_likelihood(*flight, np.array([label])), exact, atol=1e-30)
    signed = ours.log_likelihood_signed(*flight, np.array([2 * label - 1]))
    assert_allclose(signed, exact, atol=1e-30)


@pytest.mark.parametrize("label", [0, 1])
def test_both_one_line_forms_are_the_bernoulli_mass(ours, label):
    mass = bernoulli.pmf(label, expit(0.7))
    assert_allclose(float(ours.bernoulli_mass.subs({h: expit(0.7), y: label})), mass)
    assert_allclose(float(ours.signed_mass.subs({z: 0.7, "s": 2 * label - 1})), mass)


@pytest.mark.parametrize("labels", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_the_log_of_the_product(ours, labels):
    outputs = np.array([0.3, 0.8])
    values = [*labels, *np.log(outputs), *np.log(1 - outputs)]
    point = dict(zip(sp.symbols("y1 y2 a1 a2 b1 b2"), values, strict=True))
    expected = np.log(bernoulli.pmf(labels, outputs).prod())
    assert_allclose(float(ours.log_of_product.subs(point)), expected)


def test_each_link_and_their_product_match_sympy(ours):
    theta0, theta1, theta2, x1, x2 = sp.symbols("theta0 theta1 theta2 x1 x2")
    term, output = y * sp.log(h) + (1 - y) * sp.log(1 - h), 1 / (1 + sp.exp(-z))
    score = theta0 + theta1 * x1 + theta2 * x2
    assert sp.simplify(ours.dl_dh - term.diff(h)) == 0
    assert sp.simplify(ours.dh_dz.subs(h, output) - output.diff(z)) == 0
    assert ours.dz_dtheta == score.diff(theta2)
    assert sp.simplify(ours.dl_dtheta - term.subs(h, output).diff(z) * score.diff(theta2)) == 0


def test_the_best_constant_is_the_stationary_point(ours):
    k, m, p = sp.symbols("k m p")
    assert sp.solve((k * sp.log(p) + (m - k) * sp.log(1 - p)).diff(p), p) == [ours.best_constant]


def test_the_prediction_is_where_the_product_first_underflows(ours, flights):
    X, labels = flights

    def stacked(copies):
        theta = np.array([-1.21, -2.32])
        return ours.likelihood(theta, np.tile(X, (copies, 1)), np.tile(labels, copies))

    assert stacked(ours.copies_to_zero - 1) > stacked(ours.copies_to_zero) == 0


def test_the_search_reproduces_the_published_challenger_fit(ours, flights):
    X, labels = flights
    namespace = {}
    exec(lesson(ID).standalone(["grid_search"]), namespace)
    best = namespace["grid_search"](lambda theta: ours.log_likelihood(theta, X, labels))
    assert np.round([best[0] - 7 * best[1], best[1] / 10], 4).tolist() == [15.0429, -0.2322]
    height = ours.log_likelihood(best, X, labels)
    assert round(height, 6) == -10.157596
    assert_allclose(ours.gradient(best, X, labels), 0, atol=1e-5)
    assert round(np.exp(height - sm.Logit(labels, X).fit(disp=False).llnull)) == 53


@pytest.mark.parametrize("name", ["log_likelihood", "log_likelihood_signed"])
def test_failing_only_in_the_tails_keeps_half_of_the_marks(name):
    in_tails = {
        "saturated-probability",
        "epsilon-in-log",
        "log-of-product",
        "exponential-overflows",
    }
    spec = record_with_hidden(lesson(ID), name, "tails")
    for mistake in lesson(ID).exercises[name].mistakes:
        for spelling in mistake.spellings:
            verdict = judge(spec, try_spelling(lesson(ID), name, spelling, spec.cases))
            assert verdict.fraction == (0.5 if mistake.id in in_tails else 0), spelling
