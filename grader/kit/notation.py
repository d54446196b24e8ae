"""What to type instead, when mathematics is written in a way that Python does not read."""

import re

from . import symptoms

_CARET = "In Python a power is written `**`, as in `x**2`. The sign `^` means something else."
_LATEX = "Python does not read LaTeX. Type a fraction as `a / (b + c)` and a power as `x**2`."
_EQUATION = "Give one side only, with no `sp.Eq` and no `==`: what follows the `=` is your answer."
_SOLUTIONS = (
    "Give one expression, not a collection. `sp.solve` returns all the solutions: take the one "
    "that you want out of it, as in `sp.solve(...)[0]`."
)
_TIMES = "Python needs a `*` for every product, as in `2 * x` and `x * (1 + x)`."

# By the name of the value's type.
_BY_TYPE = {
    "Equality|bool|Boolean(True|False)": _EQUATION,
    "str": "Type the formula without quotes, which make it a piece of text.",
    "str with LaTeX": f"{_LATEX} Leave out the quotes.",
    "list|dict|set|FiniteSet": _SOLUTIONS,
    "tuple": "A comma makes several values. Give one expression, with `.` as the decimal point.",
    "ndarray": "It uses one of the notebook's arrays. Use only the symbols in the question.",
    "Not|Xor": _CARET,
    "function": "Type the formula itself after the `=`, with no `def` or `lambda`.",
}
# `{lib}` is the library for the kind of exercise.
_BY_ERROR = {
    "caret-for-power": (r"for \^|bitwise_xor|'(Not|Xor)'|bool or Boolean", _CARET),
    "bare-e": (
        r"name '[eE]' is not defined|'sympy' has no attribute 'e'",
        "Python has no `e`. For e to the power x, type `{lib}.exp(x)`.",
    ),
    "math-module": (
        r"name 'math' is not defined|Cannot convert expression to float",
        "`math` works only on single numbers, and has to be imported. Use `{lib}.exp`, "
        "`{lib}.log` and the like.",
    ),
    "no-prefix": (
        r"name '(exp|log|ln|sqrt)' is not defined",
        "A function needs its library's prefix, as in `{lib}.exp(x)` and `{lib}.log(x)`.",
    ),
    "latex": (r"after line continuation character", _LATEX),
    "missing-times": (
        r"invalid decimal literal|'(Symbol|Add|Mul|Pow|int|float)' object is not callable",
        _TIMES,
    ),
    "pasted-sign": (
        r"invalid character",
        "Type the signs from the keyboard: `-`, `*`, `/` and `**`.",
    ),
    "cut-short": (
        r"incomplete input",
        "The cell ends too soon. Look for brackets that are not closed, or a missing last line.",
    ),
    "unpaired-bracket": (
        r"was never closed|unmatched '|does not match opening",
        "The brackets do not pair up. Count the opening and the closing ones.",
    ),
}


def for_value(type_name: str) -> str:
    """For a derivation whose value is not an expression."""
    return next((text for names, text in _BY_TYPE.items() if re.fullmatch(names, type_name)), "")


def for_error(error: str, kind: str) -> tuple[str | None, str]:
    """The mistake and the advice, for a cell that raised. Nothing of `error` is repeated."""
    if mistake := symptoms.named_by_error(error):
        return mistake, symptoms.HINTS[mistake]
    for id, (sign, text) in _BY_ERROR.items():
        if re.search(sign, error):
            return id, text.format(lib="sp" if kind == "derivation" else "np")
    return None, ""
