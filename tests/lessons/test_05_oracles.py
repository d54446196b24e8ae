"""Lesson 05's answers against statsmodels, SciPy, SymPy and the known fits."""

from types import SimpleNamespace

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import optimize
from statsmodels.discrete.discrete_model import Logit

from tests.shipped import module, references

data, tumours = module("05", "data"), module("04", "data").wisconsin


@pytest.fixture(scope="module")
def ours():
    return SimpleNamespace(**references("05_newton"))


def problem(ours, table, feature, label):
    return ours.add_bias(table[feature].reshape(len(table[label]), -1)), table[label]


def newton_move(f, x):
    return -f / f.diff(x)


def test_each_step_towards_a_root_is_scipys(ours):
    f = np.polynomial.Polynomial([2, -2, 0, 1])
    for steps in range(1, 5):
        theirs = optimize.newton(f, -3, f.deriv(), maxiter=steps, disp=False)
        assert ours.newton_root(f, f.deriv(), -3, steps) == pytest.approx(theirs)


def test_the_rates_follow_from_the_step(ours):
    x, r, d, k = sp.symbols("x r d k")
    assert sp.simplify(d + newton_move(x**2 - r**2, x).subs(x, r + d) - ours.next_error) == 0
    assert sp.simplify(1 + newton_move(x**k, x) / x - ours.error_ratio) == 0
    assert ours.error_ratio.subs(k, sp.Rational(1, 3)) ** 5 == ours.cube_root_guess


def test_the_intercept_moves_by_sinh_and_only_halving_saves_it_from_2_2(ours):
    t = sp.Symbol("t")
    g = 1 / (1 + sp.exp(-t))
    move = ours.intercept_move.subs("g", g)
    assert sp.simplify(move - newton_move((sp.log(g) + sp.log(1 - g)).diff(t), t)) == 0
    assert sp.simplify((move + sp.sinh(t)).rewrite(sp.exp)) == 0

    def distance(step, start):
        theta = np.array([start])
        for _ in range(5):
            theta = step(theta, np.ones((2, 1)), np.array([0, 1]))
        return abs(theta[0])

    assert distance(ours.newton_step, 2.1) < 0.01 < 10 < distance(ours.newton_step, 2.2)
    assert distance(ours.halved_step, 2.2) < 1e-9


def test_the_second_derivatives_are_sympys(ours):
    a, b, x_j, x_k, y, t = sp.symbols("a b x_j x_k y t")
    h = 1 / (1 + sp.exp(-a * x_j - b * x_k))
    height = y * sp.log(h) + (1 - y) * sp.log(1 - h)
    point = {a: 0.3, b: -0.8, x_j: 1.7, x_k: -0.6, y: 1, t: 0}
    entry = ours.hessian_entry.subs("h", h)
    assert abs((height.diff(a, b) - entry).subs(point)) < 1e-12
    bend = height.subs({a: a + 2 * t, b: b - 3 * t}).diff(t, 2)
    along = ours.curvature_along.subs({"w": h * (1 - h), "s": 2 * x_j - 3 * x_k})
    assert abs((bend - along).subs(point)) < 1e-12


def test_the_hessian_and_the_step_match_statsmodels_and_weighted_least_squares(ours):
    rng = np.random.default_rng(0)
    X, y = ours.add_bias(rng.normal(size=(30, 3))), rng.integers(0, 2, 30)
    theta, model = rng.normal(size=4) / 2, Logit(y, X)
    assert_allclose(ours.hessian(theta, X), model.hessian(theta))
    new = theta - np.linalg.inv(model.hessian(theta)) @ model.score(theta)
    assert_allclose(ours.newton_step(theta, X, y), new)
    h = model.predict(theta)
    w = h * (1 - h)
    targets = sp.lambdify(sp.symbols("z y h w"), ours.working_target)(X @ theta, y, h, w)
    assert_allclose(np.linalg.lstsq(X * np.sqrt(w)[:, None], targets * np.sqrt(w))[0], new)


@pytest.mark.parametrize(
    ("table", "feature", "label", "digits", "known"),
    [
        (data.challenger, "temperature", "damaged", 4, [15.0429, -0.2322, 7.3786, 0.1082]),
        (data.penguins, "mass", "male", 7, [-5.1625416, 0.0012398, 0.7243906, 0.0001727]),
    ],
)
def test_the_known_fits_are_reproduced(ours, table, feature, label, digits, known):
    X, y = problem(ours, table(), feature, label)
    theta = ours.fit_newton(X, y)
    assert np.round([*theta, *ours.standard_errors(theta, X)], digits).tolist() == known


def test_four_steps_reach_the_challenger_maximum(ours):
    X, y = problem(ours, data.challenger(), "temperature", "damaged")
    top = ours.log_likelihood(ours.fit_newton(X, y), X, y)
    assert round(top, 6) == -10.157596
    assert top - ours.log_likelihood(ours.fit_newton(X, y, max_steps=4), X, y) < 1e-8


def test_a_fit_on_ten_unscaled_features_matches_statsmodels(ours):
    X, y = problem(ours, tumours(), "features", "malignant")
    X = X[:, :11]
    theta, theirs = ours.fit_newton(X, y), Logit(y, X).fit(disp=False)
    assert_allclose(theta, theirs.params, rtol=1e-6)
    assert_allclose(ours.standard_errors(theta, X), theirs.bse, rtol=1e-6)


@pytest.mark.filterwarnings("ignore:overflow encountered in exp")
def test_separable_data_gives_finite_weights_that_separate_it(ours):
    rng = np.random.default_rng(0)
    problems = [problem(ours, tumours(), "features", "malignant")]
    for _ in range(100):
        X = ours.add_bias(rng.normal(size=(rng.integers(8, 200), rng.integers(1, 6))))
        problems.append((X, (X @ rng.normal(size=X.shape[1]) > 0).astype(int)))
    for X, y in problems:
        theta = ours.fit_newton(X, y)
        assert np.isfinite(theta).all()
        assert np.array_equal(X @ theta > 0, y)
