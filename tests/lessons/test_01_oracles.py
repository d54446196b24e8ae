"""Lesson 01's references and quoted figures, against SciPy, statsmodels and SymPy."""

import numpy as np
import pytest
import statsmodels.api as sm
import sympy as sp
from numpy.testing import assert_allclose
from scipy import special, stats

from tests.shipped import module, references

data = module("01", "data")

FLIGHTS = data.challenger()
SCORES = np.concatenate([[-5000, -800], np.linspace(-60, 60, 241), [800, 5000]])
Z = sp.Symbol("z", real=True)
G = 1 / (1 + sp.exp(-Z))


@pytest.fixture(scope="module")
def ours():
    return references("01_sigmoid")


@pytest.mark.parametrize(
    ("name", "oracle", "atol"),
    [
        ("sigmoid", special.expit, 0),
        ("sigmoid_derivative", stats.logistic.pdf, 1e-15),
        ("log_sigmoid", special.log_expit, 0),
    ],
)
def test_functions_of_the_score(ours, name, oracle, atol):
    with np.errstate(over="ignore"):
        assert_allclose(ours[name](SCORES), oracle(SCORES), rtol=1e-12, atol=atol)


def test_logit(ours):
    p = np.array([1e-14, 0.1, 0.5, 0.9, 0.99999])
    assert_allclose(ours["logit"](p), special.logit(p), rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "truth"),
    [
        ("p_from_odds", G),
        ("g_of_minus_z", G.subs(Z, -Z)),
        ("slope_in_u", G.diff(Z)),
        ("slope_in_g", G.diff(Z)),
        ("curvature_in_g", G.diff(Z, 2)),
    ],
)
def test_derivations(ours, name, truth):
    in_z = ours[name].subs({"r": sp.exp(Z), "u": sp.exp(-Z), "g": G})
    assert sp.cancel(in_z - truth) == 0


def test_where_the_sigmoid_reaches_one(ours):
    sigmoid, first = ours["sigmoid"], ours["first_exact_one"]
    assert sigmoid(first - 1) < sigmoid(first) == 1
    assert sigmoid(36.73) < sigmoid(36.74) == 1


def test_the_published_fit_and_its_forecast(ours):
    fit = sm.Logit(FLIGHTS["damaged"], sm.add_constant(FLIGHTS["temperature"])).fit(disp=False)
    assert_allclose(fit.params, [15.0429, -0.2322], atol=5e-5)
    assert_allclose(ours["damage_risk"](FLIGHTS["temperature"], *fit.params), fit.predict())
    assert round(ours["damage_risk"](31, 15.0429, -0.2322), 4) == 0.9996
