"""Lesson 01: the sigmoid, its inverse, its slope and its tails."""

import numpy as np

from grader.exercises.declare import (
    Cases,
    Code,
    Derivation,
    Mistake,
    Part,
    Question,
    Rng,
    between,
    call,
    curve,
    numbers,
)

IN_THE_TAILS = (
    "Far from 0, a float cannot keep up: an exponential overflows, and a probability is rounded "
    "to exactly 0 or 1. A small constant, a clip or a patch for nan hides that and gives wrong "
    "values. Use a form that never makes the troublesome number."
)


def scores(rng: Rng) -> Cases:
    yield call(float(numbers(rng, 1, low=1.2, high=3)[0]))
    yield call(numbers(rng, 4, high=4))
    yield call(np.array([-rng.integers(1, 5), 0, rng.integers(1, 5)]))
    yield call(numbers(rng, 2, 3, high=4))
    yield call(numbers(rng, 2, low=6, high=9))
    yield call(0)


def tails(rng: Rng) -> Cases:
    yield call(np.array([-rng.integers(800, 1000), rng.integers(800, 1000)], dtype=float))
    yield call(numbers(rng, 4, low=40, high=60))
    yield call(float(rng.integers(2000, 9000)))
    yield call(-float(rng.integers(2000, 9000)))


def probabilities(rng: Rng) -> Cases:
    yield call(round(rng.uniform(0.6, 0.95), 2))
    yield call(rng.uniform([0.05, 0.3, 0.7], [0.25, 0.45, 0.95]).round(2))
    yield call(rng.uniform(0.05, 0.95, (2, 3)).round(2))
    yield call(np.array([rng.integers(1, 9) * 1e-14, 0.5, 1 - rng.integers(1, 9) * 1e-5]))


def temperatures(rng: Rng) -> Cases:
    def weights() -> tuple[float, float]:
        return round(rng.uniform(5, 8), 1), -round(rng.uniform(0.09, 0.14), 2)

    yield call(float(rng.integers(30, 50)), *weights())
    yield call(rng.integers(40, 85, 4), *weights())
    yield call(
        numbers(rng, 3, high=9), -round(rng.uniform(1, 2), 1), round(rng.uniform(0.2, 0.6), 2)
    )


SCORE_PARTS = (Part("ordinary scores", scores), Part("the tails", tails, hint=IN_THE_TAILS))
SCORES = call(np.linspace(-6, 6, 49))


def logit_by_entry(p):
    result = np.zeros(np.shape(p))
    for index, value in np.ndenumerate(p):
        result[index] = np.log(value) - np.log(1 - value)
    return result


logit = Code(
    "logit",
    parts=[Part("probabilities", probabilities)],
    picture=curve(call(np.linspace(0.02, 0.98, 49)), "p", "logit(p)"),
    hints=[
        "First form the odds: the chance that it happens over the chance that it does not.",
        "NumPy's `log` is the natural logarithm, and works on every entry of an array.",
    ],
    mistakes=[
        Mistake(
            "odds-only",
            "These are the odds, which are never negative. The logit is their logarithm.",
            "return p / (1 - p)",
        ),
        Mistake(
            "odds-against",
            "These are the log-odds against. A probability above one half has a positive logit.",
            "return np.log((1 - p) / p)",
        ),
        Mistake(
            "ratio-of-logs",
            "The log of a ratio is a difference of logs, not a ratio of logs.",
            "return np.log(p) / np.log(1 - p)",
        ),
        Mistake(
            "log-of-numerator",
            "The logarithm covers only the top of the fraction. It should cover all of the odds.",
            "return np.log(p) / (1 - p)",
        ),
        Mistake(
            "denominator-not-bracketed",
            "Python divides before it subtracts, so your odds are all 0. Bracket the denominator.",
            "return np.log(p / 1 - p)",
        ),
    ],
    also=[
        "return np.log(p) - np.log1p(-p)",
        "from scipy import special\nreturn special.logit(p)",
        logit_by_entry,
    ],
)

p_from_odds = Derivation(
    "p_from_odds",
    symbols={"r": between(1.5, 9)},
    hints=[
        "Multiply both sides by 1 − p, so that no fraction is left.",
        "Bring the terms with p to one side, and take p out as a factor.",
    ],
    mistakes=[
        Mistake(
            "complement",
            "That is 1 − p: it falls as the odds grow. Odds of 9 should give 0.9.",
            "1 / (1 + r)",
        ),
        Mistake(
            "sign-when-collecting",
            "This blows up at even odds. A term changes sign when it crosses the equals sign.",
            "r / (1 - r)",
            "r / (r - 1)",
        ),
        Mistake(
            "odds-taken-for-score",
            "`r` stands for the odds, not for their logarithm, so no exponential is needed yet.",
            "1 / (1 + sp.exp(-r))",
        ),
        Mistake(
            "denominator-not-bracketed",
            "Python divides before it adds, so the whole denominator needs brackets.",
            "r / 1 + r",
            "r / r + 1",
        ),
    ],
    also=["1 / (1 + 1 / r)", "1 - (r + 1) ** -1"],
)


def sigmoid_by_entry(z):
    result = np.zeros(np.shape(z))
    for index, value in np.ndenumerate(z):
        result[index] = 1 / (1 + np.exp(-value))
    return result


sigmoid = Code(
    "sigmoid",
    parts=SCORE_PARTS,
    picture=curve(SCORES, "z", "g(z)"),
    hints=[
        "Translate the formula piece by piece. NumPy's `exp` works on every entry of an array.",
        "Division binds more tightly than addition, so the whole denominator needs brackets.",
        "In the tails the exponential may become inf. 1/inf is 0, but inf/inf is nan.",
    ],
    mistakes=[
        Mistake(
            "denominator-not-bracketed",
            "Python divides before it adds, so only the 1 ended up in the denominator.",
            "return 1 / 1 + np.exp(-z)",
        ),
        Mistake(
            "minus-missing",
            "Your curve falls where it should rise. Look at the sign in the exponent.",
            "return 1 / (1 + np.exp(z))",
        ),
        Mistake(
            "one-inside-exponential",
            "The 1 has slipped inside the exponential. It is added after the exponential is taken.",
            "return 1 / np.exp(1 - z)",
        ),
        Mistake(
            "one-subtracted",
            "The exponential is subtracted from 1, so the result leaves the range from 0 to 1.",
            "return 1 / (1 - np.exp(-z))",
        ),
        Mistake(
            "ratio-overflows",
            "For a large score both halves of your fraction overflow, and inf/inf is nan. Use a "
            "form in which the exponential appears only once.",
            "return np.exp(z) / (1 + np.exp(z))",
        ),
    ],
    also=[
        "from scipy.special import expit\nreturn expit(z)",
        "return 0.5 * (1 + np.tanh(z / 2))",
        "return np.exp(-np.logaddexp(0, -z))",
        "return np.where(z >= 0, 1 / (1 + np.exp(-z)), np.exp(z) / (1 + np.exp(z)))",
        "print('z is', z)\nreturn (1 / (1 + np.exp(-np.clip(z, -500, 500)))).tolist()",
        sigmoid_by_entry,
    ],
)

g_of_minus_z = Derivation(
    "g_of_minus_z",
    symbols={"u": between(0.2, 5)},
    hints=[
        "Put −z in place of z in the definition of g. The exponential becomes e to the +z.",
        "If u is e to the −z, then e to the +z is the reciprocal of u.",
    ],
    mistakes=[
        Mistake(
            "sign-not-flipped",
            "That is g(z) itself. Replacing z by −z changes the exponential.",
            "1 / (1 + u)",
        ),
        Mistake(
            "exponential-negated",
            "Negating the exponent gives the reciprocal of u, not the negative of u.",
            "1 / (1 - u)",
        ),
        Mistake(
            "odd-function",
            "g(−z) is not −g(z): the sigmoid is never negative.",
            "-1 / (1 + u)",
        ),
    ],
    also=["1 / (1 + 1 / u)", "1 - 1 / (1 + u)"],
)

slope_in_u = Derivation(
    "slope_in_u",
    symbols={"u": between(0.2, 5)},
    hints=[
        "The chain rule has two factors here: dg/du and du/dz.",
        "g is 1 + u raised to the power −1. The derivative of u with respect to z is a multiple "
        "of u itself.",
    ],
    mistakes=[
        Mistake(
            "inner-derivative-missing",
            "That is the derivative with respect to u alone. It still needs the factor du/dz.",
            "-1 / (1 + u) ** 2",
            "1 / (1 + u) ** 2",
        ),
        Mistake(
            "one-minus-lost",
            "The sigmoid rises, so its slope is positive. Both factors carry a minus sign.",
            "-u / (1 + u) ** 2",
        ),
        Mistake(
            "power-not-lowered",
            "Differentiating a power of −1 gives a power of −2.",
            "u / (1 + u)",
        ),
    ],
    also=["sp.diff(1 / (1 + u), u) * -u", "1 / (u + 2 + 1 / u)"],
)

slope_in_g = Derivation(
    "slope_in_g",
    symbols={"g": between(0.05, 0.95)},
    hints=[
        "Split your last answer into two fractions, each with 1 + u underneath.",
        "One of the fractions is g. You met the other one in the section on symmetry.",
    ],
    mistakes=[
        Mistake(
            "factor-missing",
            "That is one of two factors. The slope has to vanish in both tails.",
            "1 - g",
            "g",
        ),
        Mistake(
            "sign-reversed",
            "For g between 0 and 1 this is negative, but the sigmoid always rises.",
            "g * (g - 1)",
        ),
        Mistake(
            "u-dropped",
            "The square of g accounts for the denominator. The u on top has to be rewritten too.",
            "g**2",
        ),
    ],
    also=["g - g**2", "sp.Rational(1, 4) - (g - 0.5) ** 2"],
)

sigmoid_derivative = Code(
    "sigmoid_derivative",
    parts=SCORE_PARTS,
    needs=["sigmoid"],
    picture=curve(SCORES, "z", "g′(z)"),
    hints=[
        "The argument is a score. Turn it into g first, with the function you have already.",
        "The form in g uses only numbers between 0 and 1, so it cannot overflow.",
    ],
    mistakes=[
        Mistake(
            "z-for-g",
            "You have used the score z where the formula has g(z). Apply the sigmoid first.",
            "return z * (1 - z)",
        ),
        Mistake(
            "ratio-overflows",
            "In one tail both halves of your fraction overflow, and inf/inf is nan. The form "
            "in g has no such trouble.",
            "return np.exp(-z) / (1 + np.exp(-z)) ** 2",
            "return np.exp(z) / (1 + np.exp(z)) ** 2",
        ),
        Mistake(
            "complement-inside",
            "The second factor is one minus the sigmoid, not the sigmoid of one minus z.",
            "return sigmoid(z) * sigmoid(1 - z)",
        ),
        Mistake(
            "brackets-missing",
            "Everything cancels. Python multiplies before it subtracts, so bracket the difference.",
            "return sigmoid(z) * 1 - sigmoid(z)",
        ),
        Mistake(
            "symbol-for-number",
            "Your result is a SymPy expression. The symbols of the derivations hold no numbers: "
            "work out g from the score, inside the function.",
            "g = sp.Symbol('g')\nreturn g * (1 - g)",
        ),
    ],
    also=["return sigmoid(z) * sigmoid(-z)", "return 0.25 / np.cosh(z / 2) ** 2"],
)

curvature_in_g = Derivation(
    "curvature_in_g",
    symbols={"g": between(0.05, 0.95)},
    needs=["slope_in_g"],
    hints=[
        "The slope is a function of g, and g is a function of z: use the chain rule again.",
        "Differentiate the slope with respect to g, then multiply by dg/dz, which you know.",
    ],
    mistakes=[
        Mistake(
            "inner-derivative-missing",
            "That is the derivative with respect to g. The one with respect to z also has a "
            "factor dg/dz.",
            "1 - 2 * g",
        ),
        Mistake(
            "product-rule-half",
            "Both factors of the slope depend on z, so the product rule gives two terms.",
            "g * (1 - g) ** 2",
            "-(g**2) * (1 - g)",
        ),
        Mistake(
            "sign-reversed",
            "Where g is small the curve bends upwards, so the second derivative is positive there.",
            "g * (1 - g) * (2 * g - 1)",
        ),
    ],
    also=["sp.diff(slope_in_g, g) * slope_in_g", "g - 3 * g**2 + 2 * g**3"],
)

first_exact_one = Question(
    "first_exact_one",
    hints=[
        "The sigmoid is exactly 1 as soon as the sum in its denominator is rounded to 1.",
        "Set e to the −z equal to 2 to the −53, solve for z, and go up to a whole number.",
    ],
    mistakes=[
        Mistake(
            "rounded-down",
            "Nearly. At that score the exponential is still a little too large to be lost.",
            "36",
        ),
        Mistake(
            "underflow-not-rounding",
            "That is where the exponential leaves the range of float64. It is lost beside the 1 "
            "long before.",
            "710",
            "745",
            "746",
        ),
        Mistake(
            "wrong-base",
            "That counts powers of 2 or of 10. The score is a power of e.",
            "53",
            "16",
        ),
    ],
    also=["np.ceil(53 * np.log(2))"],
)

log_sigmoid = Code(
    "log_sigmoid",
    parts=SCORE_PARTS,
    picture=curve(SCORES, "z", "log g(z)"),
    hints=[
        "The sigmoid is a reciprocal, so its logarithm is minus the logarithm of its denominator.",
        "That denominator is a sum of two exponentials, because 1 is e to the power 0.",
    ],
    needs=["sigmoid"],
    mistakes=[
        Mistake(
            "overflow-before-log",
            "For a very negative score the exponential overflows, and the sigmoid becomes 0, "
            "before the logarithm can help. Neither may be formed on the way.",
            "return np.log(sigmoid(z))",
            "return -np.log1p(np.exp(-z))",
        ),
        Mistake(
            "overflow-moved",
            "This form mends the negative tail, but its exponential now overflows for a large "
            "positive score. The exponent must never be positive.",
            "return z - np.log1p(np.exp(z))",
        ),
        Mistake(
            "epsilon-in-log",
            "A small constant inside the logarithm hides the infinity, but puts a floor under "
            "the result. The true value keeps falling with the score.",
            *(f"return np.log(sigmoid(z) + 1e-{k})" for k in (8, 9, 10, 12, 15, 16)),
            *(f"return np.log(np.maximum(sigmoid(z), 1e-{k}))" for k in (10, 12, 15)),
        ),
        Mistake(
            "sign-reversed",
            "The logarithm of a probability is never positive. A reciprocal brings a minus sign.",
            "return np.logaddexp(0, -z)",
        ),
        Mistake(
            "mirror-image",
            "This is log g(−z): it should approach 0 for large positive scores.",
            "return -np.logaddexp(0, z)",
        ),
        Mistake(
            "one-as-exponent",
            "`logaddexp` takes exponents, not the terms themselves. Which power of e equals 1?",
            "return -np.logaddexp(1, -z)",
        ),
        Mistake(
            "exponential-twice",
            "`logaddexp` takes the exponentials itself. Give it the two exponents.",
            "return -np.logaddexp(1, np.exp(-z))",
            "return -np.logaddexp(0, np.exp(-z))",
        ),
    ],
    also=[
        "return np.minimum(z, 0) - np.log1p(np.exp(-np.abs(z)))",
        "return np.where(z > 0, -np.log(1 + np.exp(-z)), z - np.log(1 + np.exp(z)))",
        "from scipy.special import log_expit\nreturn log_expit(z)",
    ],
)


def risk_by_temperature(t, theta0, theta1):
    if np.ndim(t) == 0:
        return sigmoid(theta0 + theta1 * t)
    return [sigmoid(theta0 + theta1 * each) for each in t]


damage_risk = Code(
    "damage_risk",
    parts=[Part("temperatures", temperatures)],
    needs=["sigmoid"],
    picture=curve(call(np.linspace(30, 90, 49), 15.0, -0.23), "temperature", "risk"),
    hints=[
        "The draft can return more than 1. What should be the last thing done to a probability?",
        "Work out the whole score, intercept included, before you apply the sigmoid.",
    ],
    mistakes=[
        Mistake(
            "intercept-outside",
            "The intercept is still added after the sigmoid. It belongs to the score.",
            "return theta0 + sigmoid(theta1 * t)",
        ),
        Mistake(
            "score-not-squashed",
            "That is the score, which can be any number. It has yet to become a probability.",
            "return theta0 + theta1 * t",
        ),
        Mistake(
            "slope-negated",
            "The slope carries its own sign, so the score adds it and does not subtract it.",
            "return sigmoid(theta0 - theta1 * t)",
        ),
        Mistake(
            "intercept-missing",
            "The intercept has gone. It was in the wrong place, but the score still needs it.",
            "return sigmoid(theta1 * t)",
        ),
        Mistake(
            "squashed-separately",
            "Each term is squashed by itself, so the sum can pass 1. Add first, then squash once.",
            "return sigmoid(theta0) + sigmoid(theta1 * t)",
        ),
        Mistake(
            "weights-swapped",
            "The weights have changed places. It is the slope that multiplies the temperature.",
            "return sigmoid(theta1 + theta0 * t)",
        ),
    ],
    also=[
        "return 1 / (1 + np.exp(-theta0 - t * theta1))",
        risk_by_temperature,
    ],
)
