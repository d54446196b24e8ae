"""The words in which a lesson declares its exercises. docs/authoring.md shows them in use."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from grader.kit.plain import Given
from grader.kit.spec import Case, Kind, Picture

__all__ = [
    "IN_NOTEBOOK",
    "Cases",
    "Code",
    "Derivation",
    "Given",
    "Mistake",
    "Part",
    "Question",
    "Rng",
    "Spelling",
    "between",
    "call",
    "curve",
    "design_matrix",
    "edited",
    "given",
    "grid",
    "labels",
    "numbers",
    "one_of",
    "regions",
]

Rng = np.random.Generator
Cases = Iterable[Case]
Sampler = Callable[[Rng, int], list[float]]
# What a student would type: a function's body or a right-hand side, or a function with that body.
Spelling = str | Callable[..., Any]
# For a name that only the notebook defines, so that a linter knows it: `sigmoid = IN_NOTEBOOK`.
IN_NOTEBOOK: Any = None


def spelled(spelling: Spelling) -> str:
    """As text. A function's body is run in the notebook, under the exercise's own signature."""
    if isinstance(spelling, str):
        return spelling
    source = textwrap.dedent(inspect.getsource(spelling))
    node = ast.parse(source).body[0]
    if not isinstance(node, ast.FunctionDef) or node.body[0].lineno == node.lineno:
        raise TypeError("an answer is a string, or a `def` with its body on lines of its own")
    first = node.body[ast.get_docstring(node) is not None]
    start = min(each.lineno for each in [first, *getattr(first, "decorator_list", [])])
    return textwrap.dedent("\n".join(source.splitlines()[start - 1 :]))


def edited(spelling: Spelling, *changes: str) -> str:
    """An answer with some text replaced: old, new, old, new... Each old text must be in it once."""
    text = spelled(spelling)
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        if text.count(old) != 1:
            raise ValueError(f"{old!r} is in the answer {text.count(old)} times, not once")
        text = text.replace(old, new)
    return text


def given(*functions: Callable[..., Any], **values: Any) -> Given:
    """The last of `functions`, to pass to an answer or to measure one.

    It ships as source, so it can use only `np`, the other functions and `values` (plain literals).
    """
    if not functions or any(each.__name__ == "<lambda>" for each in functions):
        raise TypeError('`given` takes one or more `def`s. For a lambda, use Given("lambda ...")')
    lines = [f"{name} = {value!r}\n" for name, value in values.items()]
    return Given("".join([*lines, *(textwrap.dedent(inspect.getsource(f)) for f in functions)]))


class Mistake:
    """A wrong answer that earns its own hint, in one or more spellings.

    If it raises, `says` is the part of the message that identifies it.
    """

    def __init__(self, id: str, hint: str, *spellings: Spelling, says: str = "") -> None:
        self.id, self.hint, self.says = id, hint, says
        self.spellings = tuple(map(spelled, spellings))


@dataclass(frozen=True)
class Part:
    """Cases that earn their share together. `label` completes "Right on ...".

    The hidden cases come from `cases` too, unless they need data that must not ship. `hint`
    is for any answer that is right on the parts before this one, and fails here in no known way.
    """

    label: str
    cases: Callable[[Rng], Cases]
    weight: float = 1.0
    hidden: Callable[[Rng], Cases] | None = None
    hint: str = ""


@dataclass(frozen=True)
class Exercise:
    """`also` are right answers unlike the reference. `needs` are the exercises it may build on."""

    kind: ClassVar[Kind]
    name: str
    _: KW_ONLY
    hints: Sequence[str] = ()
    mistakes: Sequence[Mistake] = ()
    also: Sequence[Any] = ()
    needs: Sequence[str] = ()

    def __post_init__(self) -> None:
        for field in ("hints", "also", "needs"):
            if isinstance(getattr(self, field), str):
                raise TypeError(f"`{field}` of {self.name} is a list: put it in square brackets")
        object.__setattr__(self, "also", [spelled(each) for each in self.also])


@dataclass(frozen=True, kw_only=True)
class Code(Exercise):
    """A function. With `measure`, it passes if it scores within `atol` of the reference or above.

    The measure is called as `measure(result, *args, **held)`, and ships with the lesson.
    An answer in float32 is allowed its rounding, unless the tolerances are tighter than these.
    `float32_atol` states that allowance where the one that is worked out does not suit.
    """

    kind = "code"
    parts: Sequence[Part]
    rtol: float = 1e-7
    atol: float = 1e-9
    float32_atol: float | None = None
    measure: Given | None = None
    measure_name: str = ""
    picture: Picture | None = None


@dataclass(frozen=True, kw_only=True)
class Derivation(Exercise):
    """A SymPy expression in `symbols`, compared at points drawn from their ranges."""

    kind = "derivation"
    symbols: Mapping[str, Sampler]


@dataclass(frozen=True, kw_only=True)
class Question(Exercise):
    """A letter, a word, a number, or a list of those.

    Numbers are rounded to `digits` decimals. Without it, a whole number has to be exact.
    """

    kind = "question"
    digits: int | None = None


def call(*args: Any, held: dict[str, Any] | None = None, **kwargs: Any) -> Case:
    return Case(args, kwargs, held or {})


def between(low: float, high: float) -> Sampler:
    """One value from each equal slice of the range, so that no region is missed."""

    def sample(rng: Rng, count: int) -> list[float]:
        shares = (rng.permutation(count) + rng.uniform(0.1, 0.9, count)) / count
        return [round(float(low + (high - low) * share), 3) for share in shares]

    return sample


def one_of(*values: int) -> Sampler:
    return lambda rng, count: [int(x) for x in rng.permutation(np.resize(values, count))]


def numbers(rng: Rng, *shape: int, low: float = 0.2, high: float = 2.0) -> np.ndarray:
    """Short decimals of both signs, between `low` and `high` in size."""
    signs = rng.permutation(np.resize([1.0, -1.0], int(np.prod(shape)))).reshape(shape)
    return np.asarray(np.round(signs * rng.uniform(low, high, shape), 2))


def design_matrix(rng: Rng, m: int, n: int) -> np.ndarray:
    return np.column_stack([np.ones(m), numbers(rng, m, n - 1)])


def labels(rng: Rng, m: int, classes: int = 2) -> np.ndarray:
    """Labels in random order, with every class present if `m` allows."""
    return rng.permutation(np.resize(rng.permutation(classes), m))


def curve(case: Case, xlabel: str, ylabel: str, along: int = 0) -> Picture:
    """On failure, plot the result against the 1-D argument number `along`."""
    return Picture("curve", case, along, (xlabel, ylabel))


def regions(case: Case, along: int = 1) -> Picture:
    """On failure, map the predicted classes over the `grid()` in argument number `along`."""
    return Picture("regions", case, along, ("x₁", "x₂"))


def grid() -> np.ndarray:
    axis = np.linspace(-3, 3, 15)
    return np.array([(1.0, x1, x2) for x1 in axis for x2 in axis])
