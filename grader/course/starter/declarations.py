"""How each exercise is checked. Its reference answer and its points are in the notebook."""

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
)


def measurements(rng: Rng) -> Cases:
    """The smallest case comes first, since the first to fail is the one that is shown."""
    for count in (2, 4, 7):
        days = np.cumsum(rng.integers(2, 6, count))
        yield call(days, np.cumsum(rng.uniform(0.5, 4, count)).round(1))


def one_by_one(days: np.ndarray, heights: np.ndarray) -> list[float]:
    steps = range(1, len(days))
    return [(heights[i] - heights[i - 1]) / (days[i] - days[i - 1]) for i in steps]


growth_rates = Code(
    "growth_rates",
    parts=[Part("uneven gaps between measurements", measurements)],
    hints=["A rate is one change divided by another.", "`np.diff` subtracts neighbours."],
    mistakes=[
        Mistake(
            "gain-only",
            "These are the gains in height. How many days did each one take?",
            "return np.diff(heights)",
        ),
    ],
    also=[one_by_one],
)

days_needed = Derivation(
    "days_needed",
    symbols={"h": between(1, 5), "H": between(6, 20), "r": between(0.2, 2)},
    hints=["How much height is still to come?"],
    mistakes=[Mistake("from-the-ground", "The seedling has a head start.", "H / r")],
)

fastest_rate = Question("fastest_rate", digits=2)
