"""What a check knows about an exercise, and what it sees of an answer."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal

from .plain import Given

Kind = Literal["code", "derivation", "question"]


@dataclass(frozen=True)
class Case:
    """One call, or for a derivation one point. Only the judge sees `held`."""

    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    held: dict[str, Any] = field(default_factory=dict)
    part: int = 0


@dataclass(frozen=True)
class Observation:
    """What one call did. `changed` is the position of an argument that it altered, or -1."""

    value: Any = None
    error: str = ""
    detail: str = ""
    changed: int = -1
    printed: bool = False


@dataclass(frozen=True)
class Report:
    """All that was seen of one answer.

    `halt` says why there are no observations: unattempted, blocked (by another unfinished
    function), wrong_kind, wrong_symbols, broken, timed_out or died. `detail` says more of that, or
    else is any deprecation that the answer was warned of. The last four fields are clues from the
    function's code: notebook data that it reads, its whole-number literals, which of those are
    the size of an array in the notebook, and whether it works in single precision.
    """

    observations: tuple[Observation, ...] = ()
    halt: str = ""
    detail: str = ""
    borrowed: tuple[str, ...] = ()
    literals: tuple[int, ...] = ()
    sizes: tuple[int, ...] = ()
    single: bool = False


@dataclass(frozen=True)
class Known:
    """A known mistake and what it does on each case. `says` is part of its error message.

    `vocabulary` has the functions and operators that it is written with.
    """

    id: str
    hint: str
    says: str
    observations: tuple[Observation, ...]
    vocabulary: tuple[str, ...] = ()


@dataclass(frozen=True)
class Picture:
    """A call worth drawing when a check fails. Argument number `along` gives the axes."""

    kind: Literal["curve", "regions"]
    case: Case
    along: int
    labels: tuple[str, str]
    expected: Any = None


@dataclass(frozen=True)
class Spec:
    """An exercise as numbers. The first `shown` cases are visible; any others are hidden.

    `names` are a function's parameters or a derivation's symbols. `parts` pairs each part's
    label with its weight. `leeway` is the further error that each case allows an answer in
    single precision; it is empty if none is allowed. `digits` is None for exact whole numbers.
    `guidance` has what to say, for each part, of an answer that fails there first. `lesson_names`
    are the names that the lesson's own cells and its answers bind. Each of `landmarks` has,
    for every visible case, the value of one step of a right answer.
    """

    name: str
    kind: Kind
    names: tuple[str, ...]
    parts: tuple[tuple[str, float], ...]
    cases: tuple[Case, ...]
    shown: int
    expected: tuple[Observation, ...]
    mistakes: tuple[Known, ...]
    hints: tuple[str, ...]
    rtol: float = 0.0
    atol: float = 0.0
    leeway: tuple[float, ...] = ()
    digits: int | None = 0
    measure: Given | None = None
    measure_name: str = ""
    picture: Picture | None = None
    guidance: tuple[str, ...] = ("",)
    lesson_names: tuple[str, ...] = ()
    landmarks: tuple[tuple[Any, ...], ...] = ()


def flatten(value: Any) -> Any:
    """Replace each of this module's records by a dict, ready for `plain.encode`."""
    if is_dataclass(value) and type(value).__module__ == __name__:
        return {each.name: flatten(getattr(value, each.name)) for each in fields(value)}
    return tuple(flatten(item) for item in value) if isinstance(value, tuple) else value


def restore_spec(data: dict[str, Any]) -> Spec:
    def observations(items: Any) -> tuple[Observation, ...]:
        return tuple(Observation(**item) for item in items)

    picture = data["picture"]
    records: dict[str, Any] = {
        "cases": tuple(Case(**case) for case in data["cases"]),
        "expected": observations(data["expected"]),
        "mistakes": tuple(
            Known(**known | {"observations": observations(known["observations"])})
            for known in data["mistakes"]
        ),
        "picture": picture and Picture(**picture | {"case": Case(**picture["case"])}),
    }
    return Spec(**data | records)
