"""Lesson 04's references and claims, against other libraries and the published fit."""

import numpy as np
import pytest
import statsmodels.api as sm
import sympy as sp
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn.linear_model import SGDClassifier
from sklearn.preprocessing import StandardScaler
from statsmodels.tools.numdiff import approx_fprime

from tests.shipped import module, references

data = module("04", "data")
separating_weights = module("04", "plots").separating_weights

OURS = references("04_gradient_ascent")
FLIGHTS, TUMOURS = data.challenger(), data.wisconsin()
DEGREES, DAMAGED = FLIGHTS["temperature"][:, None], FLIGHTS["damaged"]


def standardised(features):
    return sm.add_constant(StandardScaler().fit_transform(features))


def fit(features, y):
    X = sm.add_constant(OURS["standardise"](features))
    alpha = OURS["step_limit"](X) / 2
    beta, steps = OURS["ascend_until"](X, y, np.zeros(X.shape[1]), alpha, 1e-8, 10_000)
    assert steps < 10_000
    return OURS["unstandardise"](beta, features)


@pytest.fixture
def problem():
    rng = np.random.default_rng(4)
    return sm.add_constant(rng.normal(size=(12, 3))), rng.integers(0, 2, 12), rng.normal(size=4)


def test_standardising_climbing_and_mapping_back_gives_the_published_challenger_fit():
    theta = fit(DEGREES, DAMAGED)
    assert theta.round(4).tolist() == [15.0429, -0.2322]
    assert round(sm.Logit(DAMAGED, sm.add_constant(DEGREES)).loglike(theta), 6) == -10.157596


def test_a_fit_with_several_features_agrees_with_statsmodels():
    features, y = TUMOURS["features"][:, [0, 1, 4]], TUMOURS["malignant"]
    assert_allclose(fit(features, y), sm.Logit(y, sm.add_constant(features)).fit(disp=0).params)


def test_standardise_agrees_with_scikit_learn():
    features = TUMOURS["features"]
    assert_allclose(OURS["standardise"](features), standardised(features)[:, 1:], atol=1e-12)


def test_every_update_follows_the_numerical_gradient(problem):
    X, y, theta = problem
    path = OURS["ascent_path"](X, y, theta, 0.1, 3)
    slopes = [approx_fprime(each, sm.Logit(y, X).loglike, centered=True) for each in path[:-1]]
    assert_allclose(np.diff(path, axis=0), 0.1 * np.array(slopes), atol=1e-7)
    assert_allclose(OURS["step_with_loops"](theta, X, y, 0.1, np.ones(len(y))), path[1])
    assert_allclose(OURS["gradient_ascent"](X, y, theta, 0.1, 3), path[3])
    assert_allclose(OURS["minibatch_epoch"](theta, X, y, 0.1, len(y)), path[1])


def test_counts_act_as_the_frequency_weights_of_statsmodels(problem):
    X, y, theta = problem
    counts = np.resize([2, 0.5, 3], len(y))
    uphill = sm.GLM(y, X, sm.families.Binomial(), freq_weights=counts).score(theta)
    assert_allclose(OURS["step_with_loops"](theta, X, y, 0.1, counts), theta + 0.1 * uphill)


def test_batches_of_one_agree_with_scikit_learn(problem):
    X, y, _ = problem
    model = SGDClassifier(
        "log_loss",
        penalty=None,
        fit_intercept=False,
        shuffle=False,
        learning_rate="constant",
        eta0=0.1,
    ).partial_fit(X, y, classes=[0, 1])
    assert_allclose(OURS["minibatch_epoch"](np.zeros(4), X, y, 0.1, 1), model.coef_[0])


def test_a_step_below_the_limit_gains_at_least_what_is_guaranteed(problem):
    X, y, theta = problem
    model, limit = sm.Logit(y, X), OURS["step_limit"](X)
    assert limit == pytest.approx(2 / np.linalg.norm(model.hessian(np.zeros(4)), 2))
    for start in (0 * theta, theta, -5 * theta):
        for alpha in (0.1 * limit, 0.5 * limit, 0.99 * limit):
            point = {"alpha": alpha, "G": np.linalg.norm(model.score(start)), "lam": 8 / limit}
            gain = model.loglike(OURS["gradient_ascent"](X, y, start, alpha, 1)) - model.loglike(
                start
            )
            assert gain >= OURS["guaranteed_gain"].subs(point) > 0


def test_nineteen_standardised_steps_beat_a_hundred_thousand_raw_ones():
    top = sm.Logit(DAMAGED, sm.add_constant(DEGREES)).fit(disp=0).llf

    def shortfall(X, steps):
        theta = OURS["gradient_ascent"](X, DAMAGED, np.zeros(2), OURS["step_limit"](X) / 2, steps)
        return top - sm.Logit(DAMAGED, X).loglike(theta)

    X = standardised(DEGREES)
    assert round(OURS["step_limit"](X), 2) == OURS["standardised_limit"]
    assert shortfall(X, 19) < 1e-6 < shortfall(X, 18)
    assert round(shortfall(sm.add_constant(DEGREES), 100_000), 2) == 2.58


def test_the_tumours_are_separable_with_thirty_features_and_not_with_ten():
    signed = standardised(TUMOURS["features"]) * (2 * TUMOURS["malignant"] - 1)[:, None]
    assert (signed @ separating_weights()).min() > 0
    # With no example on the wrong side, none can be on the right side: not even quasi-separable.
    ten = signed[:, :11]
    best = linprog(-ten.sum(axis=0), A_ub=-ten, b_ub=np.zeros(len(ten)), bounds=(-1, 1))
    assert best.fun == pytest.approx(0, abs=1e-6)


def test_the_derivations_agree_with_sympy():
    alpha, x, label, z, a, c, s, G, lam = sp.symbols("alpha x label z a c s G lam")
    t0, t1, beta0, beta1, mu, sigma = sp.symbols("t0 t1 beta0 beta1 mu sigma")
    g = sp.Lambda(z, 1 / (1 + sp.exp(-z)))
    h = g(t0 + t1 * x)
    ell = label * sp.log(h) + (1 - label) * sp.log(1 - h)
    derived = {
        "score_change": alpha * (ell.diff(t0) + ell.diff(t1) * x),
        "guaranteed_gain": sp.integrate(G**2 + sp.integrate(-lam * G**2 / 4, s), (s, 0, alpha)),
        "stretch_slope": sp.log(g(c * a)).diff(c),
        "raw_intercept": (beta0 + beta1 * (x - mu) / sigma).subs(x, 0),
    }
    for name, expected in derived.items():
        assert sp.simplify(OURS[name].subs("h", h) - expected) == 0, name
